"""One event a line on standard output."""

import asyncio
import logging
import queue
import threading
from collections.abc import Callable

from stream_seg import system
from stream_seg.errors import OutputError
from stream_seg.events import AnyEvent
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sinks.terminal.text import describe

log = logging.getLogger(__name__)

_MOST_LINES = 50_000
_FAST_BACKLOG = 5_000
_POLL_SECONDS = 0.01
# How long a shutdown waits for a reader that takes nothing.
_FAREWELL_SECONDS = 1.0


def json_line(event: AnyEvent, _source: SourceStatus | None) -> bytes | None:
    return event.to_json()


def plain_line(event: AnyEvent, source: SourceStatus | None) -> bytes | None:
    text = describe(event, source)
    return f"{event.source}  {text}".encode(errors="replace") if text else None


class Lines(Sink):
    """Writes on a thread, so that a reader that stalls holds up nothing. A reader that leaves ends the run."""

    def __init__(self, hub: Hub, line_for: Callable[[AnyEvent, SourceStatus | None], bytes | None]) -> None:
        super().__init__(hub)
        self._line_for = line_for
        self._status = OutputStatus("stdout")
        self.outputs = [self._status]
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._queued = 0
        self._failed = asyncio.Event()
        self._error: OSError | None = None

    def on_event(self, event: AnyEvent) -> None:
        if (line := self._line_for(event, self.hub.sources.get(event.source))) is None:
            return
        if self._backlog < _MOST_LINES:
            self._queued += 1
            self._lines.put(line)
            return
        if not self._status.dropped:
            log.warning("standard output is not being read, so events are dropped from it")
        self._status.dropped += 1

    async def start(self) -> None:
        threading.Thread(target=self._write, args=[asyncio.get_running_loop()], name="stdout", daemon=True).start()

    async def run(self) -> None:
        await self._failed.wait()
        if self._error and system.is_broken_pipe(self._error):
            self.hub.stop()
        elif self._error:
            raise OutputError(f"cannot write to standard output: {self._error.strerror}")

    async def catch_up(self) -> None:
        while self._backlog > _FAST_BACKLOG and not self._error:  # noqa: ASYNC110 - the writer is a thread
            await asyncio.sleep(_POLL_SECONDS)

    async def stop(self) -> None:
        waited = 0.0
        while self._backlog and not self._failed.is_set() and (self.hub.fast or waited < _FAREWELL_SECONDS):
            await asyncio.sleep(_POLL_SECONDS)
            waited += _POLL_SECONDS

    @property
    def _backlog(self) -> int:
        return self._queued - self._status.sent

    def _write(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            # Unlike os.write, this gives a Windows console the letters and not the bytes.
            with open(1, "wb", closefd=False) as stdout:
                while True:
                    lines = [self._lines.get(), *(self._lines.get() for _ in range(self._lines.qsize()))]
                    stdout.write(b"\n".join(lines) + b"\n")
                    stdout.flush()
                    self._status.sent += len(lines)
        except OSError as error:
            self._error = error
            loop.call_soon_threadsafe(self._failed.set)
