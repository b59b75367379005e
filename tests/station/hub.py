"""Runs the station sinks in the real pipeline, on events that a test makes up."""

import asyncio

import msgspec

from stream_seg.config.load import load_settings
from stream_seg.event_loop import new_loop
from stream_seg.events import Alarm
from stream_seg.pipeline import Pipeline
from stream_seg.sinks import station
from stream_seg.sinks.base import SourceStatus


def play(script, *, names=("one",), fast=False, **tables):
    """Await `script(hub)` with these sources known."""
    settings = load_settings(None, ["-"], {"node": "test", "preset": "broadcast", "mqtt": {"broker": "none"}} | tables)

    async def main():
        hub = Pipeline(msgspec.structs.replace(settings, sources=()), station.create, fast=fast)

        async def begin():
            for name in names:
                source = msgspec.structs.replace(settings.sources[0], name=name)
                hub.add_source(SourceStatus(source, state="listening"))
            await script(hub)

        await hub.run(begin)

    run_on_our_loop(main())


def run_on_our_loop(coroutine):
    """On Windows, MQTT does not work on the loop of `asyncio.run`."""
    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(coroutine)


async def until(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return value


def alarm(name="dead_air", active=True, source="one", time=0.0, duration=20.0, **more):
    return Alarm(source=source, alarm=name, active=active, time=time, decided=time + 20, duration=duration, **more)
