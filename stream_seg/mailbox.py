"""How `stream-seg reload` and `stop` reach a run: by files in the user's own folder, named after its settings.

That takes no signal, terminal or port, and no other user or machine can write there.
"""

import hashlib
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
import platformdirs

from stream_seg.errors import InputError
from stream_seg.files import write_text

LOOK_SECONDS = 1.0  # between a run's looks for a request
_HEARING_SECONDS = 5.0
_DOING_SECONDS = 60.0

Action = Literal["reload", "stop"]
T = TypeVar("T")


class Request(msgspec.Struct, frozen=True):
    id: str
    action: Action


class Answer(msgspec.Struct, frozen=True):
    id: str  # the request's
    state: Literal["heard", "done", "failed"]
    text: str = ""


class Mailbox:
    def __init__(self, settings_file: Path) -> None:
        self._settings_file = settings_file
        # The file itself may be a link that is pointed at each new version.
        place = os.path.normcase(settings_file.parent.resolve() / settings_file.name)
        name = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
        folder = platformdirs.user_data_path("stream-seg", appauthor=False) / "requests"
        self._request, self._answer = folder / f"{name}.request", folder / f"{name}.answer"

    def ask(self, action: Action) -> str:
        """Wait until the run has done it, and return what it says. Every run with this settings file obeys."""
        request, began = Request(secrets.token_hex(8), action), time.monotonic()
        self._request.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(self._request, request)
        is_heard = False
        while time.monotonic() - began < (_DOING_SECONDS if is_heard else _HEARING_SECONDS):
            time.sleep(0.05)
            if (answer := _read(self._answer, Answer)) and answer.id == request.id:
                if answer.state == "failed":
                    raise InputError(answer.text)
                if answer.state == "done":
                    return answer.text
                is_heard = True
        if is_heard:
            raise InputError(f"the run has begun to {action}, but is not done after {_DOING_SECONDS:g} s")
        self._request.unlink(missing_ok=True)  # or a run that was only held up would obey at some later time
        raise InputError(
            f"no run with the settings in {self._settings_file} answers; "
            "give the --config that it was started with, as the user who started it"
        )

    def latest_request(self) -> Request | None:
        return _read(self._request, Request)

    def answer(self, answer: Answer) -> None:
        _write(self._answer, answer)


def _write(path: Path, content: Request | Answer) -> None:
    write_text(path, msgspec.json.encode(content).decode(), overwrite=True)


def _read(path: Path, kind: type[T]) -> T | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    return None
