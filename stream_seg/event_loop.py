"""The event loop. It is of the selector kind on every system, since the MQTT client needs that."""

import asyncio
import select
import selectors
import time

from stream_seg import system


class _SelectorInTurns(selectors.SelectSelector):
    """More sockets than `select` takes would end the run, so those are looked at in turns."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def _select(self, r: set[int], w: set[int], _: object, timeout: float | None = None) -> tuple[list[int], ...]:
        most = self._most
        if max(len(r), len(w)) > most:
            timeout = 0.001 if timeout is None else min(timeout, 0.001)
        readers, writers, readable, writable = list(r), list(w), [], []
        while readers or writers:
            ready = select.select(readers[:most], writers[:most], writers[:most], timeout)
            readable += ready[0]
            writable += ready[1] + ready[2]  # a connection that has failed shows in the last
            readers, writers, timeout = readers[most:], writers[most:], 0
        return readable, writable, []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        most = system.MOST_SELECTED_SOCKETS
        super().__init__(_SelectorInTurns(most) if most else selectors.DefaultSelector())
        # asyncio runs a timer early by up to this much.
        self._clock_resolution = time.get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return time.perf_counter()


def new_loop() -> asyncio.AbstractEventLoop:
    system.sharpen_timers()
    return _Loop()
