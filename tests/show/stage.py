"""The show's sinks on a made-up hub, with made-up events and receivers on loopback."""

import asyncio
import json
import time
import tomllib
from contextlib import asynccontextmanager

from pythonosc.osc_message import OscMessage

from stream_seg import events
from stream_seg.commands import Mute
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.config.table import convert
from stream_seg.sinks import show
from stream_seg.sinks.base import SourceStatus


def settings_from(text):
    return convert({"node": "test", **tomllib.loads(text)}, Settings)


def upcoming(time, id="1", kind="drop", label="B", confidence=0.9, notice=4.0, source="deck"):
    fields = {"id": id, "kind": kind, "label": label, "confidence": confidence}
    return events.Upcoming(source=source, time=time, decided=time - notice, **fields)


def cue(time, id="1", kind="drop", label="B", strength=0.9, source="deck"):
    return events.Cue(source=source, time=time, decided=time + 0.2, id=id, kind=kind, label=label, strength=strength)


def boundary(time, id="1", kind="drop", label="B", strength=0.9, repeat=False):
    fields = {"id": id, "kind": kind, "label": label, "strength": strength, "repeat": repeat}
    return events.Boundary(source="deck", time=time, decided=time + 3, score=events.Score(2, 1, 0.5), **fields)


def cancel(time, id="1"):
    return events.Cancel(source="deck", time=time, decided=time + 3, id=id)


def beats(start, count, first=1, bpm=120.0, bar=4):
    moments = [(start + index * 60 / bpm, (first - 1 + index) % bar + 1) for index in range(count)]
    return [events.Beat(source="deck", time=at, decided=at, bpm=bpm, beat=beat, confidence=0.9) for at, beat in moments]


def energy(time, value):
    tier = ("calm", "medium", "peak")[(value >= 0.4) + (value >= 0.8)]
    return events.Energy(source="deck", time=time, decided=time, value=value, tier=tier, bass=1, mid=1, treble=1)


def content(time, name):
    return events.Content(source="deck", time=time - 2, decided=time, content=name)


def title(text):
    return events.Title(source="deck", time=0, decided=0, title=text)


async def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        await asyncio.sleep(0.005)


class Stage:
    """Plays the hub's part."""

    def __init__(self, text, fast):
        self.settings, self.fast = settings_from(text), fast
        self.sources = {
            name: SourceStatus(SourceSettings(name=name, url="-"), paced=not fast) for name in ("deck", "other")
        }
        self.published = []
        self.under_way = asyncio.Event()
        self.under_way.set()
        self.sinks = show.create(self)
        self.outputs = [status for sink in self.sinks for status in sink.outputs]

    def status(self, name):
        return next(status for status in self.outputs if status.name == name)

    def publish(self, topic, payload, *, retain=False):
        self.published.append((topic, payload, retain))

    def command(self, command):
        for source in self.sources.values():
            if isinstance(command, Mute) and command.concerns(source.name):
                source.muted = command.muted
        for sink in self.sinks:
            sink.on_command(command)

    def send(self, event, late_seconds=0.0):
        """As if the event had been decided just now, or that long ago."""
        self.sources[event.source].clock.set(event.decided + late_seconds)
        for sink in self.sinks:
            sink.on_event(event)

    async def play(self, *happenings):
        """Commands and events at full speed, each delivered before the next."""
        for happening in happenings:
            (self.send if isinstance(happening, events.Event) else self.command)(happening)
            for sink in self.sinks:
                await sink.catch_up()


@asynccontextmanager
async def staged(text, fast=False):
    stage = Stage(text, fast)
    for sink in stage.sinks:
        await sink.start()
    tasks = [asyncio.create_task(sink.run()) for sink in stage.sinks]
    try:
        yield stage
    finally:
        for sink in stage.sinks:
            await sink.stop()
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
        assert not [result for result in results if isinstance(result, Exception)]


class OscReceiver(asyncio.DatagramProtocol):
    def __init__(self):
        self.messages, self.times = [], []

    def datagram_received(self, data, address):
        message = OscMessage(data)
        self.messages.append((message.address, *message.params))
        self.times.append(time.monotonic())

    def values(self, address):
        return [message[1] for message in self.messages if message[0] == address]


@asynccontextmanager
async def osc_receiver(port=0):
    loop = asyncio.get_running_loop()
    transport, receiver = await loop.create_datagram_endpoint(OscReceiver, local_addr=("127.0.0.1", port))
    receiver.to = f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"
    try:
        yield receiver
    finally:
        transport.close()


@asynccontextmanager
async def os2l_receiver(port, host="127.0.0.1"):
    """Keeps each read apart, as QLC+ does."""
    reads, writers = [], []

    async def serve(reader, writer):
        writers.append(writer)
        while data := await reader.read(4096):
            reads.append(json.loads(data))

    server = await asyncio.start_server(serve, host, port)
    try:
        yield reads
    finally:
        server.close()
        for writer in writers:
            writer.close()
            await writer.wait_closed()
