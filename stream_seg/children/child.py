"""A child process, as its parent sees it."""

import asyncio
import json
import os
import socket
import subprocess
from contextlib import suppress
from typing import Self

from stream_seg import system

_BUFFER_BYTES = 2**16  # macOS would give 8 kB
_DYING_SECONDS, _LOOK_SECONDS = 0.5, 0.005


class _Protocol(asyncio.StreamReaderProtocol):
    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(None)  # a child that dies may reset its socket, and that is an end like any other


class Child:
    """`output` gives what the child sends, and ends when the child does. Always finish with `end`."""

    def __init__(self, process: "subprocess.Popen[bytes]", output: asyncio.StreamReader, line: asyncio.Transport):
        self._process, self.output, self._line = process, output, line
        self._has_hung_up = False

    @classmethod
    async def start(cls, program: str, request: object, *, chatter: bool = False, limit: int = 2**16) -> Self:
        """Run a module, or a file whose package is slow to import. It finds `request` in its `Parent`.

        With `chatter`, `output` may also hold what the child's libraries print. `limit` is its longest line, in bytes.
        """
        arguments = ["-P", *([program] if program.endswith(".py") else ["-m", program]), json.dumps(request)]
        ours, theirs = socket.socketpair()
        with theirs:
            for end in (ours, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
                if end.family in (socket.AF_INET, socket.AF_INET6):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            output = asyncio.StreamReader(limit)
            line, _ = await asyncio.get_running_loop().create_connection(lambda: _Protocol(output), sock=ours)
            environment = {"JACK_NO_START_SERVER": "1", **os.environ}
            try:
                return cls(system.start_python(arguments, environment, theirs, chatter=chatter), output, line)
            except OSError:
                line.abort()
                raise

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_stuck(self) -> bool:
        """Whether it has left so much unread that the system takes no more."""
        return self._line.get_write_buffer_size() > 0

    def send(self, data: bytes) -> None:
        """Never waits, and does nothing once the child has gone."""
        if not (self._has_hung_up or self._line.is_closing()):
            self._line.write(data)

    def hang_up(self) -> None:
        """Ask it to leave, once it has read all that was sent."""
        self._has_hung_up = True
        with suppress(OSError):
            self._line.write_eof()

    def kill(self) -> None:
        self._process.kill()

    async def end(self) -> None:
        """Kill it, and wait a little for the system to free its device."""
        self.kill()
        self._line.abort()
        for _ in range(round(_DYING_SECONDS / _LOOK_SECONDS)):
            if self._process.poll() is not None:
                return
            await asyncio.sleep(_LOOK_SECONDS)
