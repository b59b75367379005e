"""Null sinks as sound cards, and a source that is listened to in the background."""

import asyncio
import re
import subprocess
from contextlib import aclosing, asynccontextmanager

import numpy as np
import soundfile

from stream_seg.audio import Chunk
from stream_seg.config.source import SourceSettings
from stream_seg.sources.registry import create_source
from tests.support.programs import running

_STEP = 2**-20


def pactl(server, *arguments):
    return subprocess.check_output(["pactl", *arguments], env=server.env, encoding="utf-8").strip()


def plug_in(server, sink, description, rate=48000, channels=2, names="front-left,front-right,rear-left,rear-right"):
    """Returns what `unplug` takes."""
    properties = f"sink_properties='device.description=\"{description}\"'"
    settings = [f"sink_name={sink}", f"rate={rate}", f"channels={channels}", "format=float32le", "norewinds=1"]
    settings.append(f"channel_map={','.join(names.split(',')[:channels])}")
    return pactl(server, "load-module", "module-null-sink", *settings, properties)


def unplug(server, module):
    pactl(server, "unload-module", module)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


class Listener:
    def __init__(self):
        self.chunks, self.mishaps = [], []

    async def hears_exactly(self, server, sink, folder):
        """Plays a second in which every sample differs, and checks that each of them arrives."""
        await self.goes_on()
        first, rate, channels = len(self.chunks), self.chunks[-1].rate, self.chunks[-1].channels
        ramp = np.arange(1, rate * channels + 1, dtype=np.float32).reshape(-1, channels) * _STEP
        soundfile.write(path := folder / "ramp.wav", ramp, rate, "FLOAT")
        names = re.search(rf"Name: {sink}\s.*?Channel Map: (\S+)", pactl(server, "list", "sinks"), re.DOTALL)[1]
        with running(["paplay", "-d", sink, f"--channel-map={names}", "--latency-msec=2000", path], env=server.env):
            await until(lambda: any(ramp[-1, -1] in chunk.samples for chunk in self.chunks[first:]))
        heard = np.concatenate([chunk.samples for chunk in self.chunks[first:]])
        assert np.array_equal(heard[np.flatnonzero(heard[:, 0])[0] :][:rate], ramp)

    async def goes_on(self, seconds=0.0):
        first = len(self.chunks)
        await until(lambda: sum(len(chunk.samples) / chunk.rate for chunk in self.chunks[first:]) > seconds)


@asynccontextmanager
async def listening(url):
    listener, source = Listener(), create_source(SourceSettings(url=url, name="card"), fast=False)
    source.wanted_seconds = 0.05

    async def listen():
        async with aclosing(source.read()) as deliveries:
            async for delivery in deliveries:
                (listener.chunks if isinstance(delivery, Chunk) else listener.mishaps).append(delivery)

    task = asyncio.create_task(listen())
    try:
        await until(lambda: listener.chunks or (task.done() and task.result()))
        yield listener
    finally:
        task.cancel()
        await asyncio.wait([task])
