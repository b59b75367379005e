"""The running process: its streams, its sinks, and what passes between them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from stream_seg.audio import Chunk
from stream_seg.commands import Command, Mute
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.errors import InputError, StreamSegError
from stream_seg.events import Alarm, AnyEvent
from stream_seg.journal.format import to_timestamp
from stream_seg.pipeline.sinks import SinkGroup
from stream_seg.pipeline.stream import Stream
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sources.registry import create_source

if TYPE_CHECKING:
    from stream_seg.sinks.mqtt.sink import MqttSink

log = logging.getLogger(__name__)

# A source that has neither failed nor delivered by now is slow, not wrong.
_OPENING_SECONDS = 3.0

SinkFactory = Callable[[Hub], Sequence[Sink]]


class Pipeline:
    """The `Hub` of all sinks. Its constructor checks every setting and opens nothing.

    MQTT follows from the settings; `create_sinks` makes all other sinks.
    """

    def __init__(self, settings: Settings, create_sinks: SinkFactory, *, fast: bool = False) -> None:
        self.settings, self.fast = settings, fast
        self.sources: dict[str, SourceStatus] = {}
        self._streams = {source.name: self._create_stream(source) for source in settings.sources}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._failures: list[StreamSegError] = []
        self._stopping = asyncio.Event()
        self._reloading = asyncio.Lock()
        self._all_muted = False
        self._interrupted = False
        self.under_way = asyncio.Event()
        self._mqtt: MqttSink | None = None
        if settings.mqtt.broker != "none":
            from stream_seg.sinks.mqtt import sink

            self._mqtt = sink.MqttSink(self)
        self._sinks = SinkGroup([*filter(None, [self._mqtt]), *create_sinks(self)], self._fail)

    @property
    def outputs(self) -> Sequence[OutputStatus]:
        return [output for sink in self._sinks.sinks for output in sink.outputs]

    async def run(self, script: Callable[[], Awaitable[None]] | None = None) -> None:
        """Run until every source has ended, or `stop` is called.

        A `script` stands in for audio: it runs once the sinks are up, calls `emit`, and its end ends the run.
        """
        try:
            await self._sinks.start()
            for stream in list(self._streams.values()):
                self._start_stream(stream)
            if script:
                self._tasks[""] = asyncio.create_task(self._follow(script))
            asyncio.get_running_loop().call_later(_OPENING_SECONDS, self.under_way.set)
            await self._stopping.wait()
        finally:
            self._stopping.set()
            await _cancel(list(self._tasks.values()))
            await self._sinks.stop(patiently=self.fast and not self._interrupted)
        if self._failures:
            raise self._failures[-1]

    def stop(self) -> None:
        self._interrupted = True
        self._stopping.set()

    async def reload(self, settings: Settings) -> None:
        """Take over a new list of sources. Those whose settings are the same go on untouched."""
        async with self._reloading:
            wanted = {source.name: source for source in settings.sources}
            kept = {
                name
                for name, task in self._tasks.items()
                if not task.done() and wanted.get(name) == self.sources[name].settings
            }
            added = [self._create_stream(source) for name, source in wanted.items() if name not in kept]
            removed = [name for name in self._tasks if name not in kept]
            await _cancel([self._tasks[name] for name in removed])
            if self._stopping.is_set():
                return
            for name in removed:
                self._remove_stream(name)
            self._failures.clear()
            self.settings = msgspec.structs.replace(self.settings, sources=settings.sources)
            for stream in added:
                self._start_stream(stream)
            log.info("reloaded: %d sources kept, %d stopped, %d started", len(kept), len(removed), len(added))
            if settings != self.settings:
                log.warning("settings other than those of the sources take effect at the next start")

    def command(self, command: Command) -> None:
        if isinstance(command, Mute) and command.source is None:
            self._all_muted = command.muted
        for name, status in self.sources.items():
            if command.concerns(name):
                if isinstance(command, Mute):
                    status.muted = command.muted
                elif name in self._tasks and not self._tasks[name].done():
                    self._streams[name].obey(command)
        self._sinks.tell(lambda sink: sink.on_command(command))

    def emit(self, event: AnyEvent) -> None:
        status = self.sources.get(event.source)
        event = msgspec.structs.replace(
            event, timestamp=to_timestamp(status.epoch + event.time if status else time.time())
        )
        if status:
            status.latest[event.event_type] = event
            if isinstance(event, Alarm) and event.active:
                status.alarms[event.alarm] = event
            elif isinstance(event, Alarm):
                status.alarms.pop(event.alarm, None)
        self._sinks.send_event(event)

    def emit_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        self.under_way.set()
        self._sinks.send_audio(source, chunk)

    async def catch_up(self) -> None:
        await self._sinks.catch_up()

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        if self._mqtt:
            self._mqtt.publish(topic, payload, retain=retain)

    def subscribe(self, topic: str, receive: Callable[[bytes], None]) -> None:
        if self._mqtt:
            self._mqtt.subscribe(topic, receive)

    def add_source(self, status: SourceStatus) -> None:
        """Make a source known to the sinks; a script does this for the sources whose events it sends."""
        status.muted = self._all_muted
        self.sources[status.name] = status
        self._sinks.tell(lambda sink: sink.on_source_added(status))

    def _create_stream(self, source: SourceSettings) -> Stream:
        return Stream(create_source(source, fast=self.fast), self)

    def _start_stream(self, stream: Stream) -> None:
        name = stream.status.name
        self._streams[name] = stream
        self.add_source(stream.status)
        self._tasks[name] = asyncio.create_task(self._run_stream(stream))
        self._tasks[name].add_done_callback(self._stop_after_last)

    def _remove_stream(self, name: str) -> None:
        status = self.sources[name]
        now = max(status.time, time.time() - status.epoch)
        for alarm in list(status.alarms.values()):
            ended = {"time": now, "decided": now, "duration": now - alarm.time, "detail": "the source was reloaded"}
            self.emit(msgspec.structs.replace(alarm, active=False, **ended))
        self._sinks.tell(lambda sink: sink.on_source_removed(status))
        del self.sources[name], self._streams[name], self._tasks[name]

    async def _run_stream(self, stream: Stream) -> None:
        try:
            await stream.run()
            return
        except StreamSegError as error:
            failure = error
        except Exception as error:
            log.exception("%s failed", stream.status.name)
            failure = InputError(f"{stream.status.name} stopped on an unexpected {type(error).__name__}")
        if sum(not task.done() for task in self._tasks.values()) > 1:
            self.under_way.set()
            log.error("%s; the other sources go on", failure)
            stream.give_up(str(failure))
        self._failures.append(failure)

    async def _follow(self, script: Callable[[], Awaitable[None]]) -> None:
        try:
            await script()
        except StreamSegError as error:
            self._failures.append(error)
        finally:
            self._stopping.set()

    def _stop_after_last(self, ended: asyncio.Task[None]) -> None:
        if not ended.cancelled() and all(task.done() for task in self._tasks.values()):
            self._stopping.set()

    def _fail(self, error: StreamSegError) -> None:
        self._failures.append(error)
        self.stop()


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome
