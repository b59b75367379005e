"""Keeps the journal, on a thread of its own, so that a slow or full disk holds up nothing."""

import asyncio
import errno
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from stream_seg.audio import Chunk
from stream_seg.clocks import steady, wall
from stream_seg.errors import OutputError
from stream_seg.events import Alarm, AnyEvent
from stream_seg.file_names import refuse_unfit
from stream_seg.files import try_writing
from stream_seg.journal.format import ALIVE_SECONDS, EPOCH_TOLERANCE_SECONDS, Mark, folder_of, to_timestamp
from stream_seg.journal.loudness import Loudness
from stream_seg.journal.writer import JournalWriter, make_folder
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sinks.station.clips import Clip, Clipper
from stream_seg.sinks.station.loudness import LoudnessLog

if TYPE_CHECKING:
    from stream_seg.sinks.station.audio_log import AudioLog

log = logging.getLogger(__name__)

ALARM_SOURCE = "journal"
ALARMS = ("disk_full", "write_failed")
QUEUE_RECORDS = 50_000  # what waits for a full disk: some hours of a hundred stations
_QUEUE_CLIPS, _QUEUE_CLIPS_IN_TROUBLE = 200, 20  # of up to 6 MB each
_FAST_BACKLOG, _FAST_BACKLOG_BYTES = 1_000, 8e6
_GATHER_SECONDS = 1.0  # how much audio a kill can lose; less costs more writes
_RETRY_SECONDS = 1.0
_SHOW_EVENTS = ("cue", "cancel", "upcoming", "beat", "energy")  # worth replaying at a gig; bulk for a station
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _now(source: SourceStatus) -> float:
    """An archive is journalled at the time when it was on air."""
    return source.epoch + source.time if source.settings.input.start else wall.now()


class Journal(Sink):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._settings = settings = hub.settings.journal
        self._folder = folder_of(settings)
        if settings.path:
            refuse_unfit(self._folder)
        if settings.path and self._folder.exists() and not self._folder.is_dir():
            raise OutputError(f"the journal is a folder, and {self._folder} is a file; choose another path")
        starts = [source.input.start.timestamp() for source in hub.settings.sources if source.input.start]
        self._writer = JournalWriter(self._folder, settings, hub.settings.node, min(starts, default=None))
        wants_clips = not settings.log_audio if settings.alarm_audio is None else settings.alarm_audio
        self._clipper = Clipper(hub, self._queue_clip) if wants_clips else None
        self._wake = threading.Event()
        self._log: AudioLog | None = None
        if settings.log_audio:
            from stream_seg.sinks.station import audio_log

            self._log = audio_log.AudioLog(self._folder, hub.settings, self._writer, self._wake.set)
        self._loudness: dict[str, LoudnessLog] = {}
        self._unfinished: list[Mark] = []  # replaced and never changed, since the thread reads it
        self._status = OutputStatus("journal", detail=str(self._folder))
        self.outputs = (self._status,)
        self._records: deque[AnyEvent | Mark] = deque(maxlen=2 * QUEUE_RECORDS)  # should the disk hang
        self._clips: deque[Clip] = deque()
        self._encoded: bytes | None = None  # the first of them, kept between tries
        self._epochs: dict[str, float] = {}  # as last noted
        self._closing = False
        self._thread: threading.Thread | None = None
        self._progress, self._closed = asyncio.Event(), asyncio.Event()
        self._failure: tuple[str, float] | None = None  # the alarm, and when it began

    async def start(self) -> None:
        # Trouble with the default folder becomes an alarm: nobody asked for it, so it must not stop a show.
        if self._settings.path:
            try:
                make_folder(self._folder)
                try_writing(self._folder)
            except OSError as error:
                if error.errno not in _NO_ROOM:
                    raise OutputError(f"cannot keep the journal in {self._folder}: {error.strerror}") from None

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._show_life())
            while self._log:
                await asyncio.sleep(_GATHER_SECONDS)
                self._log.hand_over()

    async def _show_life(self) -> None:
        while True:
            await asyncio.sleep(ALIVE_SECONDS)
            heard = {name: round(source.time, 3) for name, source in self.hub.sources.items()}
            now = min(map(_now, self.hub.sources.values()), default=wall.now())
            self._unfinished = [
                Mark("loudness", to_timestamp(now), name, loudness=so_far)
                for name, loudness in self._loudness.items()
                if (so_far := loudness.so_far())
            ]
            self._queue(Mark("alive", to_timestamp(now), heard=heard))

    async def catch_up(self) -> None:
        while self._status.healthy and (
            len(self._records) > _FAST_BACKLOG
            or self._clips
            or (self._log and self._log.waiting_bytes > _FAST_BACKLOG_BYTES)
        ):
            self._progress.clear()
            await self._progress.wait()

    async def stop(self) -> None:
        for source in self.hub.sources.values():
            self.on_source_removed(source)
        if self._thread:
            self._closing = True
            self._wake.set()
            await self._closed.wait()
            if lost := len(self._records) + self._status.dropped:
                log.warning("%d records never reached the journal", lost)
            if self._log:
                self._log.warn_of_loss()

    def on_source_added(self, source: SourceStatus) -> None:
        self._queue(Mark("start", to_timestamp(_now(source)), source.name))
        self._loudness[source.name] = LoudnessLog(source, lambda loudness: self._note_loudness(source, loudness))
        self.on_source_state(source)
        # A reader begins afresh at each `start`, so it is told again of the alarms that outlast a reload.
        for alarm in filter(self._is_wanted, source.alarms.values()):
            self._queue(replace(alarm, time=0.0, decided=0.0, duration=0.0, timestamp=to_timestamp(source.epoch)))
        if self._clipper:
            self._clipper.take_up(source)

    def on_source_state(self, source: SourceStatus) -> None:
        self._epochs[source.name] = epoch = round(source.epoch, 3)
        now, heard = to_timestamp(_now(source)), {source.name: round(source.time, 3)}
        self._queue(Mark("state", now, source.name, source.state, source.cause, heard, epoch))
        if source.state == "ended":
            self._loudness[source.name].close()
            if self._log:
                self._log.release(source.name)

    def on_clock_step(self, seconds: float) -> None:
        self._queue(Mark("clock_step", to_timestamp(wall.now() - seconds), seconds=round(seconds, 3)))
        if self._log:
            self._log.hand_over(seconds)
        for source in self.hub.sources.values():
            self.on_source_state(source)

    def on_source_removed(self, source: SourceStatus) -> None:
        # With --fast, the audio's last timestamp lies ahead of the clock.
        now = wall.now() if source.paced else max(_now(source), source.epoch + source.time)
        self._loudness.pop(source.name).close()
        self._unfinished = [mark for mark in self._unfinished if mark.source != source.name]
        if self._log:
            self._log.release(source.name)
        self._queue(Mark("stop", to_timestamp(now), source.name, heard={source.name: round(source.time, 3)}))
        self._epochs.pop(source.name, None)
        if self._clipper:
            self._clipper.release(source.name)

    def on_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        self._begin()
        if abs(source.epoch - self._epochs.get(source.name, 0.0)) > EPOCH_TOLERANCE_SECONDS:
            self.on_source_state(source)
        if self._clipper:
            self._clipper.hear(source, chunk)
        if self._log:
            self._log.hear(source, chunk)
        self._loudness[source.name].hear(chunk)

    def on_event(self, event: AnyEvent) -> None:
        self._begin()
        if self._is_wanted(event):
            self._queue(event)
        if self._clipper and isinstance(event, Alarm) and event.active:
            self._clipper.request(event)

    def _note_loudness(self, source: SourceStatus, loudness: Loudness) -> None:
        self._queue(Mark("loudness", to_timestamp(_now(source)), source.name, loudness=loudness))

    def _is_wanted(self, event: AnyEvent) -> bool:
        if self._settings.events is not None:
            # Without its gaps, a report would count time that was not heard.
            return event.event_type in self._settings.events or event.event_type == "gap"
        if event.event_type in _SHOW_EVENTS:
            source = self.hub.sources.get(event.source)
            return not source or source.settings.analysis.detect != "items"
        return event.event_type != "segments"

    def _queue(self, record: AnyEvent | Mark) -> None:
        self._status.dropped += len(self._records) == self._records.maxlen
        self._records.append(record)
        self._wake.set()

    def _queue_clip(self, clip: Clip) -> None:
        if len(self._clips) < (_QUEUE_CLIPS if self._status.healthy else _QUEUE_CLIPS_IN_TROUBLE):
            self._clips.append(clip)
            self._wake.set()

    def _begin(self) -> None:
        """Only once there is something to record, so that a run with a mistyped source leaves no file."""
        if not self._thread:
            self._thread = threading.Thread(
                target=self._work, args=(asyncio.get_running_loop(),), name="journal", daemon=True
            )
            self._thread.start()

    def _work(self, loop: asyncio.AbstractEventLoop) -> None:
        def tell(callback: Callable[..., None], *arguments: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(callback, *arguments)

        closing = False
        try:
            while not closing:
                self._wake.clear()
                closing = self._closing
                error = self._write(closing)
                tell(self._report, error)
                if not closing:
                    self._wake.wait(_RETRY_SECONDS)
        finally:
            tell(self._closed.set)

    def _write(self, closing: bool) -> OSError | None:
        try:
            self._writer.tidy()
            if self._log:
                self._log.tidy()
            self._writer.write(self._waiting())
            while self._clips:
                self._write_first_clip()
                self._writer.write(self._waiting())
            self._writer.write_unfinished(self._unfinished)
            if self._log:
                self._log.write()
            if closing:
                self._writer.tidy()
                self._writer.close()
        except OSError as error:
            while len(self._records) > QUEUE_RECORDS:
                self._writer.skip(self._records.popleft())
                self._status.dropped += 1
            return error
        return None

    def _write_first_clip(self) -> None:
        clip = self._clips[0]
        self._encoded = self._encoded or clip.to_flac(self._writer.keeping)
        try:
            self._writer.write_clip(clip.name, self._encoded)
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise
            log.warning("cannot save %s: %s", clip.name, error.strerror)
        self._encoded = None
        self._clips.popleft()

    def _waiting(self) -> Iterator[AnyEvent | Mark]:
        for _ in range(len(self._records)):
            self._status.sent += 1
            yield self._records.popleft()

    def _report(self, error: OSError | None) -> None:
        self._progress.set()
        self._status.healthy = error is None
        self._status.detail = f"{self._folder}: {error.strerror}" if error else str(self._folder)
        if error and not self._failure:
            log.error("cannot write the journal in %s; the monitoring goes on", self._status.detail)
            self._failure = ALARMS[error.errno not in _NO_ROOM], steady()
            self._emit(self._failure[0], True, 0.0, self._status.detail)
        elif self._failure and not error:
            log.info("the journal is being written again")
            (alarm, began), self._failure = self._failure, None
            self._emit(alarm, False, round(steady() - began, 3), "")

    def _emit(self, alarm: str, active: bool, seconds: float, detail: str) -> None:
        self.hub.emit(
            Alarm(
                source=ALARM_SOURCE, time=0.0, decided=0.0, alarm=alarm, active=active, duration=seconds, detail=detail
            )
        )
