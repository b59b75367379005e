"""Carries one source's audio through the analysis, and keeps its time."""

import asyncio
import logging
import secrets
from collections.abc import Mapping
from contextlib import ExitStack, aclosing
from typing import TYPE_CHECKING, Protocol

import msgspec

from stream_seg.analysis.known import Index
from stream_seg.analysis.mixdown import SILENCE_DBFS, Mixdown
from stream_seg.analysis.programme_watch import ProgrammeWatch
from stream_seg.analysis.segmenter import Segmenter
from stream_seg.analysis.watch import Watch
from stream_seg.audio import SAMPLE_RATE, Chunk, Samples, joined
from stream_seg.clocks import steady, suspended_seconds
from stream_seg.commands import BeatOne, Command, Sensitivity, Tap
from stream_seg.errors import InputError
from stream_seg.events import Alarm, AnyEvent, Change, Title
from stream_seg.pipeline.watchdog import Watchdog
from stream_seg.sinks.base import SourceState, SourceStatus
from stream_seg.sources.base import Loss, Source, StreamTitle, Trouble

if TYPE_CHECKING:
    from stream_seg.pipeline.libraries import SharedLibrary

log = logging.getLogger(__name__)

# The analysis gets each chunk at once. Meters and sinks can wait this long, which saves most of what they cost.
_TAP_SECONDS = 0.2
# Gathering chunks of this size would save nothing, and take much memory.
_LARGE_CHUNK_SAMPLES = 2**16
_SUSPEND_SECONDS = 1.0  # less could be a moment without the processor, between reading two clocks


class Outlet(Protocol):
    """Where a stream's audio and events go."""

    @property
    def fast(self) -> bool: ...

    def emit(self, event: AnyEvent) -> None: ...

    def emit_audio(self, source: SourceStatus, chunk: Chunk) -> None: ...

    def emit_state(self, source: SourceStatus) -> None: ...

    def programme_of(self, name: str) -> ProgrammeWatch | None: ...

    async def catch_up(self, source: SourceStatus) -> None: ...


class Stream:
    def __init__(self, source: Source, outlet: Outlet, library: "SharedLibrary | None" = None) -> None:
        settings = source.settings
        self.status = SourceStatus(settings, paced=not outlet.fast, sensitivity=settings.analysis.sensitivity)
        self._source, self._outlet = source, outlet
        self.library = self.status.library = library
        self._library_use = ExitStack()
        self._index: Index | None = None
        self._mixdown = Mixdown(prompt=source.urgent)
        self._segmenter = Segmenter(settings.preset, settings=settings.analysis)
        self._watch = Watch(settings, outlet.programme_of)
        self.status.loudness_steps = self._watch.loudness.steps
        self._watchdog = Watchdog(source, self.status, self._emit, self._miss_audio)
        self._id_prefix = secrets.token_hex(6)
        self._losses: list[Loss] = []
        self._unwatched: list[AnyEvent] = []
        self._untapped: list[Chunk] = []
        self._untapped_began = 0.0
        self._heard = False
        self._suspended_seconds = 0.0
        self._layout: tuple[str, ...] = ()
        self._analysed_samples = 0
        self._tempo_tap_sample: int | None = None
        # Time is a whole count of frames since the last gap or change of rate, so that no rounding builds up.
        self._rate, self._channels, self._frames, self._frames_began = SAMPLE_RATE, 0, 0, 0.0

    async def run(self) -> None:
        """Until the source ends, fails or is cancelled; in each case the analysis gets to say its last words."""
        with self._library_use:
            self.use_library(self.library)
            # At full speed nothing is lost by waiting, and the events are then the same each time.
            if self.library and self._outlet.fast:
                await self.library.indexed()
            await self._listen()

    def take_over(self, alarms: Mapping[str, Alarm]) -> None:
        """Before it runs: these are still open from the stream that it replaces."""
        self.status.alarms.update(alarms)
        self._watch.resume(alarms)
        if "offline" in alarms:
            self._source.doubt()

    def use_library(self, library: "SharedLibrary | None") -> None:
        """While it runs. The audio goes on unbroken, and so do the beat and a recording."""
        self._library_use.close()
        self.library = self.status.library = library
        if library:
            self._library_use.enter_context(library.in_use())
        elif self._index:
            self._index = self.status.place = None
            self._pass_on(self._segmenter.recognise(Index([])))

    async def _listen(self) -> None:
        self.status.clock.set(0.0)
        watchdog = asyncio.create_task(self._watchdog.run()) if self.live else None
        try:
            async with aclosing(self._source.read()) as deliveries:
                async for delivery in deliveries:
                    if isinstance(delivery, Chunk):
                        self._take_chunk(delivery)
                        if self._outlet.fast:
                            await self._outlet.catch_up(self.status)
                    else:
                        self._take_news(delivery)
        finally:
            if watchdog:
                watchdog.cancel()
            self._finish()

    @property
    def live(self) -> bool:
        return self._source.live and not self._outlet.fast

    @property
    def programme(self) -> ProgrammeWatch | None:
        return self._watch.programme

    def end(self, cause: str, *, alarm: bool) -> None:
        """The source will not come back. If the process goes on, nobody should have to find that out from a log."""
        self._enter("ended", cause)
        if alarm:
            self._watchdog.raise_alarm()

    def obey(self, command: Command) -> None:
        if isinstance(command, Tap):
            # The source may be gathering the audio that the operator hears.
            heard = min(self.status.clock.now, self._segmenter.next_due)
            self._tempo_tap_sample = round(heard * SAMPLE_RATE)
        elif isinstance(command, BeatOne):
            self._segmenter.beat_one()
        elif isinstance(command, Sensitivity):
            self._segmenter.sensitivity = self.status.sensitivity = command.value

    def _enter(self, state: SourceState, cause: str = "") -> None:
        status = self.status
        if (state, cause) != (status.state, status.cause):
            self._pass_on([])
            status.state, status.cause = state, cause
            if state != "listening":
                status.level_dbfs = SILENCE_DBFS
            self._outlet.emit_state(status)

    def _miss_audio(self) -> None:
        self._enter("trouble", self.status.cause or "no audio arrives")

    def _take_news(self, news: Loss | Trouble | StreamTitle) -> None:
        status = self.status
        self._pass_on([])
        if isinstance(news, StreamTitle):
            self._emit(Title(title=news.text, time=status.time, decided=status.time))
        elif isinstance(news, Trouble):
            if news.cause != status.cause:
                log.warning("%s: %s; trying again", status.name, news.cause)
            self._enter("trouble", news.cause)
        elif self._losses and self._losses[-1].seconds is not None and news.seconds is not None:
            self._losses[-1] = Loss(news.cause, self._losses[-1].seconds + news.seconds)
        elif not self._losses or self._losses[-1].seconds is not None:
            self._losses.append(news)

    def _take_chunk(self, chunk: Chunk) -> None:
        status, arrival, first = self.status, steady(), not self._heard
        try:
            chosen = chunk.choose(status.settings.input.channels)
        except InputError as error:
            if first or not self.live:
                raise InputError(f"{status.name}: {error}") from None
            # A station that has fallen back to mono will most likely return to what it was.
            self._take_news(Trouble(str(error)))
            self._take_news(Loss(str(error), chunk.seconds))
            return
        if first:
            self._begin(chunk)
        elif (suspended := suspended_seconds()) > self._suspended_seconds + _SUSPEND_SECONDS:
            self._suspended_seconds = suspended
            if self.live and not self._source.measures_outages:
                self._take_news(Loss("the machine was suspended"))
        while self._losses:
            loss = self._losses.pop(0)
            by_clock = status.clock.now - chunk.seconds - status.time
            self._skip(by_clock if loss.seconds is None else loss.seconds, loss.cause)
        self._watchdog.feed()
        if status.state != "listening":
            if status.cause:
                log.info("%s: audio is arriving", status.name)
            self._enter("listening")

        frames, channels = chunk.samples.shape
        if chunk.rate != self._rate or channels != self._channels or chunk.layout != self._layout:
            self._pass_on([])
            self._layout = chunk.layout
            self._rate, self._channels, self._frames, self._frames_began = chunk.rate, channels, 0, status.time
        if not self._untapped:
            self._untapped_began = status.time
        self._untapped.append(chunk)
        self._frames += frames
        status.time = self._frames_began + self._frames / self._rate
        if status.paced:
            status.clock.observe(status.time, arrival)
        events = self._analyse(self._mixdown.push(chosen))
        self._source.wanted_seconds = self._segmenter.next_due - status.time
        if events and self._source.urgent:
            # The sinks' work on the audio would stand between a cue and the wire, so it waits for the next chunk.
            self._unwatched += events
            for event in events:
                self._emit(event)
        elif (
            events
            or first
            or chunk.samples.size >= _LARGE_CHUNK_SAMPLES
            or status.time - self._untapped_began >= _TAP_SECONDS
        ):
            self._pass_on(events)

    def _begin(self, first: Chunk) -> None:
        self._heard, self._suspended_seconds = True, suspended_seconds()
        self.status.duration_seconds = self._source.duration_seconds
        self._losses = [loss for loss in self._losses if loss.seconds is not None]
        if self._watchdog.raised:
            # The alarm has put time 0 at the start of the wait, so the wait is lost time.
            self._losses = [Loss(self.status.cause or "offline")]
        elif self.status.paced:
            self.status.clock.set(first.seconds)

    def _skip(self, seconds: float, cause: str) -> None:
        self._pass_on(self._analyse(self._mixdown.flush()))
        resumes_at = round((self.status.time + max(seconds, 0.0)) * SAMPLE_RATE)
        if (lost := resumes_at - self._analysed_samples) > 0:
            self._analysed_samples = resumes_at
            self._frames, self._frames_began = 0, resumes_at / SAMPLE_RATE
            self.status.time = self._frames_began
            self._pass_on(self._segmenter.gap(lost, cause))

    def _analyse(self, samples: Samples) -> list[AnyEvent]:
        if self._tempo_tap_sample is not None and self._tempo_tap_sample <= self._analysed_samples + len(samples):
            before, self._tempo_tap_sample = max(self._tempo_tap_sample - self._analysed_samples, 0), None
            events = self._analyse(samples[:before])
            self._segmenter.tap()
            return events + self._analyse(samples[before:])
        self._analysed_samples += len(samples)
        if self.library and (index := self.library.library.index) is not self._index:
            self._index = index
            return self._segmenter.recognise(index) + self._segmenter.push(samples)
        return self._segmenter.push(samples)

    def _pass_on(self, events: list[AnyEvent]) -> None:
        """Give the sinks the audio so far and then its events, and let the channel meters have their say on both."""
        status, audio = self.status, None
        if self.library:
            status.place = self._segmenter.place
        if pieces := self._untapped:
            audio, self._untapped = joined(pieces, self._untapped_began), []
            status.level_dbfs = self._mixdown.level_dbfs
            self._outlet.emit_audio(status, audio)
        self._unwatched += events
        if audio:
            chosen, heard, self._unwatched = audio.choose(status.settings.input.channels), self._unwatched, []
            events = events + self._watch.push(chosen, self._untapped_began, status.epoch, heard)
        for event in events:
            self._emit(event)

    def _finish(self) -> None:
        if self._heard:
            self._pass_on(self._analyse(self._mixdown.flush()) + self._segmenter.finish())
            for event in self._watch.finish(self._unwatched):
                self._emit(event)

    def _emit(self, event: AnyEvent) -> None:
        if isinstance(event, Change):
            event = msgspec.structs.replace(event, id=f"{self._id_prefix}-{event.id}")
        self._outlet.emit(msgspec.structs.replace(event, source=self.status.name))
