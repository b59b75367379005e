"""The parent, as a child process sees it. This imports little, so that a child starts fast."""

import json
import os
import select
import socket
import sys
from contextlib import suppress
from typing import Any, NoReturn

from stream_seg import system

_FAREWELL_SECONDS = 2.0


class Parent:
    """Make one, first thing, in a process that `Child.start` has started."""

    def __init__(self) -> None:
        self.request: Any = json.loads(sys.argv[1])
        self._line = system.line_to_parent()
        self._line.setblocking(True)
        system.end_with_parent()
        system.sharpen_timers()

    def receive(self, timeout_seconds: float, most_bytes: int = 4096) -> bytes | None:
        """None if nothing comes in that time. No bytes once the parent has hung up or gone."""
        if not select.select([self._line], [], [], timeout_seconds)[0]:
            return None
        try:
            return self._line.recv(most_bytes)
        except ConnectionError:
            return b""

    def send(self, data: bytes | bytearray) -> None:
        """Waits while the parent is behind. Ends this process if the parent has gone."""
        try:
            self._line.sendall(data)
        except ConnectionError:
            os._exit(0)

    def leave(self) -> NoReturn:
        """End this process without closing any driver."""
        # Windows drops what the parent has not read yet when a process ends, so the parent gets time to end this one.
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
            while self.receive(_FAREWELL_SECONDS):
                pass
        os._exit(0)
