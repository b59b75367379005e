"""What the routes of the study and of the editor share."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from aiohttp import web

from stream_seg.errors import StreamSegError
from stream_seg.evaluation.study import ListenerNumber
from stream_seg.text import printable
from stream_seg.web.guard import Handler

Name = Annotated[str, msgspec.Meta(max_length=200)]
_Request = TypeVar("_Request")
# Not guessed: the registry of Windows often calls a script plain text, and then no browser runs it.
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}


class About(msgspec.Struct, kw_only=True):
    """A request may be old, and so says which notebook and whom it was made for."""

    number: ListenerNumber
    song: str
    notebook: str | None = None
    listener: Name | None = None


class Refusal(StreamSegError):
    """A change that can never be made. After any other error the page keeps it, and tries again."""


def file_route(name: str) -> web.RouteDef:
    async def handle(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(Path(__file__).parent / name, headers={"Content-Type": _TYPES[Path(name).suffix]})

    return web.get(f"/{name}", handle)


def json_handler(kind: type[_Request], answer: Callable[[_Request], Awaitable[object]]) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            answered = await answer(msgspec.json.decode(await request.read(), type=kind))
        except (Refusal, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=printable(str(error))) from None
        except (StreamSegError, OSError) as error:
            raise web.HTTPConflict(text=printable(str(error))) from None
        return web.Response(body=msgspec.json.encode(answered), content_type="application/json")

    return handle
