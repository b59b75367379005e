"""The running process: its streams, its sinks, and what passes between them."""

import asyncio
import itertools
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from stream_seg.analysis.programme_watch import ProgrammeWatch
from stream_seg.audio import Chunk
from stream_seg.clocks import wall
from stream_seg.commands import Acknowledge, Command, Mute, Sensitivity
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.config.unwatched import unwatched_programmes
from stream_seg.errors import InputError, StreamSegError
from stream_seg.events import Alarm, AnyEvent, Record
from stream_seg.journal.format import to_timestamp
from stream_seg.pipeline.carried_alarms import CarriedAlarms
from stream_seg.pipeline.libraries import Libraries, SharedLibrary
from stream_seg.pipeline.operator import Operator
from stream_seg.pipeline.sinks import SinkGroup
from stream_seg.pipeline.stream import Stream
from stream_seg.sinks import show
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sinks.show.checks import check_show
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.router import Router
from stream_seg.sources.registry import create_source

if TYPE_CHECKING:
    from stream_seg.sinks.mqtt.sink import MqttSink

log = logging.getLogger(__name__)

# A source that has neither failed nor delivered by now is slow, not wrong.
_OPENING_SECONDS = 3.0
_TICK_SECONDS = 1.0
_LEAD_SECONDS = 1.0

SinkFactory = Callable[[Hub], Sequence[Sink]]


class Pipeline:
    """The `Hub` of all sinks. Its constructor checks every setting and opens nothing.

    MQTT follows from the settings; `create_sinks` makes all other sinks. With a `remedy`, the process outlasts the
    failure of its last source, and tells the user this way to mend it.
    """

    def __init__(
        self,
        settings: Settings,
        create_sinks: SinkFactory,
        *,
        fast: bool = False,
        operator: Operator | None = None,
        remedy: str = "",
    ) -> None:
        self.settings, self.fast = settings, fast
        self.sources: dict[str, SourceStatus] = {}
        self._libraries = Libraries(fast=fast)
        self._streams: dict[str, Stream] = {}
        self._streams |= {source.name: self._create_stream(source) for source in settings.sources}
        self._compared: dict[str, set[str]] = {}  # for each source, those that carry the same programme
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._failures: list[StreamSegError] = []
        self._stopping = asyncio.Event()
        self._reloading = asyncio.Lock()
        self._operator = operator or Operator()
        self._sinks_alarms: set[tuple[str, str]] = set()  # active, and of no source
        self._carried: dict[str, CarriedAlarms] = {}  # for each source that a reload has opened anew
        self._record_ids = (f"{prefix}-{number}" for prefix in [secrets.token_hex(6)] for number in itertools.count(1))
        self._remedy = remedy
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
        wall.follow()
        ticker = asyncio.create_task(self._tick())
        try:
            self._operator.load()
            await self._sinks.start()
            if not script:
                self._warn_of_unwatched()
            for stream in list(self._streams.values()):
                self._start_stream(stream)
            if script:
                self._tasks[""] = asyncio.create_task(self._follow(script))
            asyncio.get_running_loop().call_later(_OPENING_SECONDS, self.under_way.set)
            await self._stopping.wait()
        finally:
            self._stopping.set()
            async with self._reloading:
                await _cancel([ticker, *self._tasks.values()])
            await self._operator.close()
            await self._sinks.stop(patiently=self.fast and not self._interrupted)
        if self._failures:
            raise self._failures[-1]

    def stop(self) -> None:
        self._interrupted = True
        self._stopping.set()

    async def reload(self, settings: Settings, commit: Callable[[], Awaitable[None]] | None = None) -> None:
        """Take over new sources and show control. A source goes on unbroken if at most its library differs.

        `commit` is awaited once all is checked. An error up to there, or from it, changes nothing.
        """
        async with self._reloading:
            wanted = {source.name: source for source in settings.sources}
            kept = {name: self._library(source) for name, source in wanted.items() if self._can_keep(source)}
            added = {name: self._create_stream(source) for name, source in wanted.items() if name not in kept}
            taken = msgspec.structs.replace(self.settings, sources=settings.sources, show=settings.show)
            new_show = self._create_show(taken)
            if commit:
                await commit()
            removed = [name for name in self._tasks if name not in kept]
            await _cancel([self._tasks[name] for name in removed])
            if self._stopping.is_set():
                return
            for name in removed:
                self._remove_stream(name, added.get(name))
            self._failures.clear()
            self._remedy = self._remedy or "mend that, and reload again"
            self.settings = taken
            for name, library in kept.items():
                if self.sources[name].settings != wanted[name] and not self._tasks[name].done():
                    self.sources[name].settings = wanted[name]
                    self._streams[name].use_library(library)
            for stream in added.values():
                self._start_stream(stream)
            if new_show is not None:
                await self._sinks.replace([sink for sink in self._sinks.sinks if _is_show(sink)], new_show)
            log.info(
                "reloaded: %d source%s kept, %d stopped, %d started%s",
                *(len(kept), "s" * (len(kept) != 1), len(removed), len(added)),
                "" if new_show is None else "; show control is new",
            )
            if waiting := settings.waiting_note(taken):
                log.warning("%s", waiting)
            self._warn_of_unwatched()

    def command(self, command: Command) -> None:
        concerned = [status for status in self.sources.values() if command.concerns(status.name)]
        if isinstance(command, Mute):
            self._operator.mute(command, concerned)
        elif isinstance(command, Sensitivity):
            self._operator.set_sensitivity(command.value, concerned)
        elif isinstance(command, Acknowledge):
            active = {(status.name, alarm) for status in concerned for alarm in status.alarms} | self._sinks_alarms
            self._operator.acknowledge(command, active)
        for status in concerned:
            if status.name in self._streams and status.state != "ended":
                self._streams[status.name].obey(command)
        self._sinks.tell(lambda sink: sink.on_command(command))

    def is_acknowledged(self, alarm: Alarm) -> bool:
        return alarm.alarm in self._operator.acknowledged(alarm.source)

    def emit(self, event: AnyEvent) -> None:
        if isinstance(event, Alarm) and (carried := self._carried.get(event.source)):
            if not (news := carried.follow(self.sources[event.source], event)):
                return
            event = news
        if isinstance(event, Alarm) and not event.active:
            self._operator.forget_acknowledgement(event.source, event.alarm)
        self._send(event)

    def emit_state(self, source: SourceStatus) -> None:
        self._follow_wall_clock()
        self._sinks.tell(lambda sink: sink.on_source_state(source))

    def emit_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        self.under_way.set()
        self._sinks.send_audio(source, chunk)
        if carried := self._carried.get(source.name):
            for ended in carried.hear(source, chunk.seconds):
                self.emit(ended)

    def programme_of(self, name: str) -> ProgrammeWatch | None:
        return stream.programme if (stream := self._streams.get(name)) else None

    async def catch_up(self, source: SourceStatus | None = None) -> None:
        """With `--fast`, wait for the sinks, and for any source whose programme is compared with this one's."""
        await self._sinks.catch_up()
        while source and self._is_ahead(source):  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        if self._mqtt:
            self._mqtt.publish(topic, payload, retain=retain)

    def subscribe(self, topic: str, receive: Callable[[bytes], None]) -> None:
        if self._mqtt:
            self._mqtt.subscribe(topic, receive)

    def add_source(self, status: SourceStatus) -> None:
        """Make a source known to the sinks; a script does this for the sources whose events it sends."""
        self._operator.restore(status)
        self.sources[status.name] = status
        self._sinks.tell(lambda sink: sink.on_source_added(status))

    def _warn_of_unwatched(self) -> None:
        if not self.fast and (unwatched := unwatched_programmes(self.settings)):
            log.warning("%s", unwatched)

    def _send(self, event: AnyEvent) -> None:
        self._follow_wall_clock()
        status = self.sources.get(event.source)
        stamps = {"timestamp": to_timestamp(status.unix_time(event.time) if status else wall.now())}
        if isinstance(event, Record):
            stamps["id"] = next(self._record_ids)
        event = msgspec.structs.replace(event, **stamps)
        if status:
            status.latest[event.event_type] = event
        if isinstance(event, Alarm):
            self._note_alarm(event, status)
        self._sinks.send_event(event)

    def _note_alarm(self, alarm: Alarm, status: SourceStatus | None) -> None:
        if status is None:
            (self._sinks_alarms.add if alarm.active else self._sinks_alarms.discard)((alarm.source, alarm.alarm))
        elif alarm.active:
            status.alarms[alarm.alarm] = alarm
        else:
            status.alarms.pop(alarm.alarm, None)

    def _follow_wall_clock(self) -> None:
        if not self.fast and (seconds := wall.follow()):
            log.warning("the system's clock was set %s by %.1f s", "forward" if seconds > 0 else "back", abs(seconds))
            self._sinks.tell(lambda sink: sink.on_clock_step(seconds))

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._follow_wall_clock()
            self._operator.review(self.sources, self._sinks_alarms)

    def _is_ahead(self, source: SourceStatus) -> bool:
        others = filter(None, map(self.sources.get, self._compared.get(source.name, ())))
        return any(other.state != "ended" and source.time > other.time + _LEAD_SECONDS for other in others)

    def _create_stream(self, source: SourceSettings) -> Stream:
        return Stream(create_source(source, fast=self.fast), self, self._library(source))

    def _can_keep(self, source: SourceSettings) -> bool:
        if (task := self._tasks.get(source.name)) is None or task.done():
            return False
        return source == msgspec.structs.replace(self.sources[source.name].settings, library=source.library)

    def _create_show(self, settings: Settings) -> list[Sink] | None:
        """None if the present sinks can stay. Either way, the show is checked against the new sources."""
        if settings.show == self.settings.show:
            check_show(settings)
            return None
        present, self.settings = self.settings, settings
        try:
            return show.create(self)
        finally:
            self.settings = present

    def _library(self, source: SourceSettings) -> SharedLibrary | None:
        if not (folder := source.library):
            return None
        if (present := self._streams.get(source.name)) and present.status.settings.library == folder:
            return present.library  # a folder that is away for now must not stop other changes
        return self._libraries.of(folder)

    def _start_stream(self, stream: Stream) -> None:
        name = stream.status.name
        self._streams[name] = stream
        if other := stream.status.settings.alarms.same_programme_as:
            self._compared.setdefault(name, set()).add(other)
            self._compared.setdefault(other, set()).add(name)
        self.add_source(stream.status)
        stream.obey(Sensitivity(value=stream.status.sensitivity))
        self._tasks[name] = asyncio.create_task(self._run_stream(stream))
        self._tasks[name].add_done_callback(self._stop_after_last)

    def _remove_stream(self, name: str, successor: Stream | None) -> None:
        """Its alarms stay open for a `successor` that watches for them, since a reload mends no fault."""
        status, carried = self.sources[name], self._carried.setdefault(name, CarriedAlarms())
        for ended in carried.carry(status, successor.status.settings.alarms if successor else None):
            self.emit(ended)
        if successor:
            successor.take_over(status.alarms)
        else:
            del self._carried[name]
        self._sinks.tell(lambda sink: sink.on_source_removed(status))
        del self.sources[name], self._streams[name], self._tasks[name]

    async def _run_stream(self, stream: Stream) -> None:
        name, failure = stream.status.name, None
        try:
            await stream.run()
        except StreamSegError as error:
            failure = error
        except Exception as error:
            log.exception("%s failed", name)
            failure = InputError(f"{name} stopped on an unexpected {type(error).__name__}")
        others = sum(not task.done() for task in self._tasks.values()) > 1
        if failure:
            self._failures.append(failure)
            if others or self._remedy:
                self.under_way.set()
                log.error("%s; %s", failure, "the other sources go on" if others else self._remedy)
            stream.end(str(failure), alarm=others or bool(self._remedy))
        elif others and stream.live and stream.status.settings.preset == "broadcast":
            log.error("%s has ended; the other sources go on", name)
            stream.end("its input has ended", alarm=True)
        else:
            stream.end("", alarm=False)

    async def _follow(self, script: Callable[[], Awaitable[None]]) -> None:
        try:
            await script()
        except StreamSegError as error:
            self._failures.append(error)
        finally:
            self._stopping.set()

    def _stop_after_last(self, ended: asyncio.Task[None]) -> None:
        # A mistake that came with a reload is mended by the next one, so the process waits for that.
        waiting = self._remedy and self._failures
        if not ended.cancelled() and not waiting and all(task.done() for task in self._tasks.values()):
            self._stopping.set()

    def _fail(self, error: StreamSegError) -> None:
        self._failures.append(error)
        self.stop()


def _is_show(sink: Sink) -> bool:
    return isinstance(sink, Router | Output)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome
