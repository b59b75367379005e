"""Serves the live page, and feeds each browser over a WebSocket."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from stream_seg import commands
from stream_seg.audio import Chunk
from stream_seg.config.secrets import read_secret
from stream_seg.events import AnyEvent
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.web.live.history import Cursor, History, summary
from stream_seg.web.server import TOKEN_VARIABLE, Server

log = logging.getLogger(__name__)

DEFAULT_PORTS = range(8642, 8742)
MAX_BROWSERS = 32
_STATIC = Path(__file__).parent / "static"
_SOURCE_TICK_SECONDS, _OVERVIEW_TICK_SECONDS = 0.1, 0.5
# A browser that takes nothing for this long is cut off; it reconnects when it wakes.
_STALLED_SECONDS = 10.0
_MAX_COMMAND_BYTES = 4096


class LivePage(Sink):
    """`more_routes` share the page's address and its guards."""

    def __init__(self, hub: Hub, more_routes: Iterable[web.AbstractRouteDef] = ()) -> None:
        super().__init__(hub)
        settings = hub.settings.web
        self._token = read_secret(settings.token_file, TOKEN_VARIABLE)
        self._server = Server(settings.host, self._token)
        self._ports = [settings.port] if isinstance(settings.port, int) else DEFAULT_PORTS
        self._more_routes = more_routes
        self._histories: dict[str, History] = {}
        self._browsers = 0
        self._status = OutputStatus("page")
        self.outputs = [self._status]

    async def start(self) -> None:
        routes = [web.get("/", self._index), web.get("/feed", self._feed), web.static("/static", _STATIC)]
        await self._server.start([*routes, *self._more_routes], self._ports)
        self._status.detail = self._server.url
        log.info("live page at %s%s", self._server.url, "?token=YOUR-TOKEN" if self._token else "")

    async def stop(self) -> None:
        await self._server.stop()

    def on_source_added(self, source: SourceStatus) -> None:
        self._histories[source.name] = History(source, len(self.hub.settings.sources))

    def on_source_removed(self, source: SourceStatus) -> None:
        del self._histories[source.name]

    def on_event(self, event: AnyEvent) -> None:
        if history := self._histories.get(event.source):
            history.add(event)

    def on_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        self._histories[source.name].spectrogram.add(chunk.choose(source.settings.input.channels), source.time)

    async def _index(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def _feed(self, request: web.Request) -> web.StreamResponse:
        if self._browsers >= MAX_BROWSERS:
            raise web.HTTPServiceUnavailable(text=f"At most {MAX_BROWSERS} browsers can watch at once.")
        socket = web.WebSocketResponse(compress=False, heartbeat=_STALLED_SECONDS, max_msg_size=_MAX_COMMAND_BYTES)
        await socket.prepare(request)
        self._browsers += 1
        sender = asyncio.create_task(self._send_views(socket, request))
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    with suppress(msgspec.DecodeError, RecursionError):
                        self.hub.command(commands.from_json(message.data))
                await asyncio.sleep(0)  # a flood of commands must leave the audio its turn
        finally:
            self._browsers -= 1
            sender.cancel()
        return socket

    async def _send_views(self, socket: web.WebSocketResponse, request: web.Request) -> None:
        wanted, cursor = request.query.get("source"), None
        try:
            while True:
                only = next(iter(self._histories.values())) if len(self._histories) == 1 else None
                history = self._histories.get(wanted or "", only)
                if history is not (cursor and cursor.history):
                    cursor = Cursor(history) if history else None
                async with asyncio.timeout(_STALLED_SECONDS):
                    await socket.send_frame(msgspec.json.encode(self._view(cursor)), WSMsgType.TEXT)
                await asyncio.sleep(_SOURCE_TICK_SECONDS if cursor else _OVERVIEW_TICK_SECONDS)
        except (TimeoutError, ConnectionError):
            if request.transport:
                request.transport.abort()

    def _view(self, cursor: Cursor | None) -> dict[str, Any]:
        sources = self.hub.sources.values()
        view = {
            "node": self.hub.settings.node,
            "outputs": [output for output in self.hub.outputs if output is not self._status],
            "count": len(sources),
            "faults": sum(bool(source.alarms or source.trouble) for source in sources),
        }
        if cursor:
            return {**view, "source": summary(cursor.history.source), **cursor.news()}
        return {**view, "sources": [summary(source) for source in sources]}
