"""Keeps the metering process going while a browser looks at the inputs, and no longer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec

from stream_seg.children.child import Child
from stream_seg.clocks import steady

_UNWATCHED_SECONDS = 2.0
_HUNG_SECONDS = 30.0
_MAX_REPORT_BYTES = 2**20


class Input(msgspec.Struct):
    name: str
    title: str  # plain words to show in place of the name, if any
    is_default: bool
    channels: int
    used_as: str | None  # the name by which a source is listening to it
    obstacle: str
    peaks: list[float]  # from 0 to 1; empty where it could not be opened
    refused_advice: str  # for when it could not be opened
    zeros_advice: str  # for when it gives exact zeros, on a system where that has a usual cause


class Report(msgspec.Struct):
    inputs: list[Input] | None = None  # None: not known yet
    trouble: str = ""


class InputMeters:
    def __init__(self) -> None:
        self.report = Report()
        self._task: asyncio.Task[None] | None = None
        self._watched = 0.0
        self._is_paused = False

    def watch(self, names_in_use: list[str]) -> None:
        """Call it at least once a second. After a failure, the process stays off until the next pause or visit."""
        is_new_visit, self._watched = steady() - self._watched > _UNWATCHED_SECONDS, steady()
        if not self._is_paused and (self._task is None or (self._task.done() and is_new_visit)):
            self._task = asyncio.create_task(self._follow(names_in_use))

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Frees every card, since most take only one program. The inputs are listed anew afterwards."""
        self._is_paused = True
        try:
            await self._end()
            yield
        finally:
            self._is_paused = False

    async def close(self) -> None:
        self._is_paused = True
        await self._end()

    async def _end(self) -> None:
        task, self._task = self._task, None
        if task:
            task.cancel()
            await asyncio.wait([task])

    async def _follow(self, names_in_use: list[str]) -> None:
        child = await Child.start("stream_seg.sources.device.meter", names_in_use, limit=_MAX_REPORT_BYTES)
        try:
            while steady() - self._watched < _UNWATCHED_SECONDS:
                async with asyncio.timeout(_HUNG_SECONDS):  # Python 3.11's wait_for can swallow a cancellation
                    line = await child.output.readline()
                self.report = msgspec.json.decode(line, type=Report)
                if self.report.trouble:
                    return
            self._task = None
        except TimeoutError:
            self.report = Report(trouble="the audio system does not answer")
        except msgspec.DecodeError:
            self.report = Report(trouble="the audio driver crashed")
        finally:
            await child.end()
