"""The event loop. It is of the selector kind on every system, since the MQTT client needs that."""

import asyncio
import time

from stream_seg import system


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        super().__init__(system.Selector())
        # asyncio runs a timer early by up to this much.
        self._clock_resolution = time.get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return time.perf_counter()


def new_loop() -> asyncio.AbstractEventLoop:
    system.sharpen_timers()
    return _Loop()
