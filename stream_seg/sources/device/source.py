"""Starts the capturing process, reads it, and replaces it whenever its device is lost."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing

import numpy as np

from stream_seg import system
from stream_seg.audio import STEP_SECONDS, Chunk, check_format
from stream_seg.backoff import Backoff
from stream_seg.children.child import Child
from stream_seg.config.names import DEVICE_PREFIX
from stream_seg.config.source import SourceSettings
from stream_seg.errors import InputError
from stream_seg.sources.base import Delivery, Loss, Source, Trouble
from stream_seg.sources.device import protocol

log = logging.getLogger(__name__)

# The child notices a dead stream itself. This catches it hanging inside PortAudio, mostly while opening.
_HUNG_SECONDS = 8
# A real input has noise, so one that begins with this long a run of exact zeros is probably being withheld.
ZEROS_SECONDS = 3.0


class _HungError(InputError):
    pass


class DeviceSource(Source):
    urgent = True

    def __init__(self, settings: SourceSettings) -> None:
        super().__init__(settings)
        self._name = settings.url[len(DEVICE_PREFIX) :]
        self._opened_before = False
        self._server_input: str | None = None
        self._messages = 0
        self._zeros_seconds = 0.0 if system.ZEROS_ADVICE else None  # None: not watched for, or no longer

    async def read(self) -> AsyncGenerator[Delivery, None]:
        backoff = Backoff(0.25, 2.0)
        while True:
            try:
                async with aclosing(self._capture()) as deliveries:
                    async for delivery in deliveries:
                        backoff.reset()
                        yield delivery
            except InputError as error:
                if not self._opened_before and not isinstance(error, _HungError):
                    raise
                yield Trouble(str(error))
                yield Loss("device lost")
            await asyncio.sleep(backoff.next_seconds())

    async def _capture(self) -> AsyncGenerator[Delivery, None]:
        request = {
            "name": self._name,
            "again": self._opened_before,
            "server_input": self._server_input,
            "rate": self.settings.input.rate,
            "channels": max(self.settings.input.channels, default=0),
            "step_seconds": STEP_SECONDS,
        }
        child = await Child.start("stream_seg.sources.device.capture", request)
        guard = asyncio.create_task(self._kill_when_hung(child))
        try:
            rate, channels, rhythm = 0, 0, protocol.Rhythm(1)
            while True:
                kind, size = protocol.HEADER.unpack(await child.output.readexactly(protocol.HEADER.size))
                body = await child.output.readexactly(size)
                self._messages += 1
                if kind == protocol.AUDIO:
                    samples = np.frombuffer(body, np.float32).reshape(-1, channels)
                    rhythm.count(len(samples))
                    chunk = Chunk(samples, rate)
                    if self._zeros_seconds is not None:
                        self._watch_for_zeros(chunk)
                    yield chunk
                    child.send(rhythm.correct(self.wanted_seconds * rate))
                elif kind == protocol.LOST:
                    yield Loss(**json.loads(body))
                elif kind == protocol.INPUT:
                    self._server_input = body.decode()
                elif kind == protocol.OPENED:
                    opened = json.loads(body)
                    check_format(rate := opened["rate"], channels := opened["channels"])
                    self._name, self._opened_before = opened["name"], True
                    rhythm = protocol.Rhythm(STEP_SECONDS * rate)
                else:
                    raise InputError(body.decode())
        except asyncio.IncompleteReadError:
            if guard.done():
                raise _HungError("the audio system does not answer") from None
            raise InputError("the audio driver crashed") from None
        finally:
            guard.cancel()
            await child.end()

    def _watch_for_zeros(self, chunk: Chunk) -> None:
        assert self._zeros_seconds is not None
        self._zeros_seconds += len(chunk.samples) / chunk.rate
        if chunk.samples.any():
            self._zeros_seconds = None
        elif self._zeros_seconds >= ZEROS_SECONDS:
            self._zeros_seconds = None
            log.warning("%s gives nothing but zeros: %s", self.settings.name, system.ZEROS_ADVICE)

    async def _kill_when_hung(self, child: Child) -> None:
        quiet_seconds, seen = 0, self._messages
        while quiet_seconds < _HUNG_SECONDS:
            await asyncio.sleep(1)
            quiet_seconds, seen = quiet_seconds + 1 if seen == self._messages else 0, self._messages
        child.kill()
