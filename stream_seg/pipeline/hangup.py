"""SIGHUP means both "reload" and "your terminal has closed". This tells the two apart."""

import asyncio
import math
from collections.abc import Callable

from stream_seg.clocks import steady
from stream_seg.system import has_terminal

_LOOK_SECONDS = 0.5
# The signal may come just before the terminal goes, or just after. A disowned process gets none at that time.
_TOGETHER_SECONDS = 2.0


class TerminalWatch:
    def __init__(self, stop: Callable[[], None]) -> None:
        self._stop = stop
        self._signalled = -math.inf

    def note_signal(self) -> None:
        self._signalled = steady()

    async def run(self) -> None:
        if not has_terminal():
            return
        while has_terminal():  # noqa: ASYNC110 - nothing announces its end but the ambiguous signal
            await asyncio.sleep(_LOOK_SECONDS)
        closed = steady()
        while steady() - closed < _TOGETHER_SECONDS:
            if closed - self._signalled < _TOGETHER_SECONDS:
                self._stop()
                return
            await asyncio.sleep(_LOOK_SECONDS)
