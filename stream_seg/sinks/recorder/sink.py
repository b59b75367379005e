"""The recorder as a sink: it hands audio and marks to the writer, and reports a disk that fails."""

import asyncio
import logging
import re
import time
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from stream_seg.audio import Chunk
from stream_seg.errors import OutputError, SettingsError
from stream_seg.events import Alarm, AnyEvent, Boundary, Known, Title
from stream_seg.file_names import refuse_unfit, safe_name
from stream_seg.files import try_writing
from stream_seg.labels import Labels, render_labels
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sinks.recorder.pieces import PieceFinder
from stream_seg.sinks.recorder.take import Take, names_in_use
from stream_seg.sinks.recorder.writer import BATCH_BYTES, Writer

log = logging.getLogger(__name__)

ALARM = "recording_failed"
MAX_WAITING_BYTES = 128 * 2**20  # nearly six minutes of stereo at 48 kHz: time to free some room, against memory
STALL_SECONDS = 10.0  # a disk that takes nothing for this long is reported, and at the end given up
WATCH_SECONDS = 0.5
_NO_FOLDER = re.compile(r"(device|https?):.*|.*\.(wav|w64|aiff?|mp3|m4a|aac|ogg|opus|cue|txt)", re.IGNORECASE)


class Recorder(Sink):
    """`target` is a .flac file, or a folder in which each recording is named by its source and the time."""

    def __init__(self, hub: Hub, target: Path) -> None:
        super().__init__(hub)
        self._file = target if target.suffix.lower() == ".flac" and not target.is_dir() else None
        self._folder = target.parent if self._file else target
        if not self._file and not target.is_dir() and (target.exists() or _NO_FOLDER.fullmatch(str(target))):
            raise SettingsError("--record takes a folder or a name that ends in .flac; put the source before it")
        refuse_unfit(target)
        if self._file:  # refuses a name that a CUE sheet cannot hold
            render_labels(self._file.with_suffix(".cue"), Labels((), ()), audio=self._file)
        self._status = OutputStatus("recorder")
        self.outputs = (self._status,)
        self._writer = Writer()
        self._takes: dict[str, Take] = {}
        self._finders: defaultdict[str, PieceFinder] = defaultdict(PieceFinder)
        self._alarms: dict[str, Alarm] = {}
        self._dropping = False
        self._dropped_seconds = 0.0
        self._progress = (0, time.monotonic())

    async def start(self) -> None:
        for source in self.hub.settings.sources if self._file else ():
            if taken := next(names_in_use(self._path(source.name)), None):
                raise OutputError(f"{taken} exists; record to another name, or to a folder")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            try_writing(self._folder)
        except OSError as error:
            raise OutputError(f"cannot record into {self._folder}: {error.strerror}") from None
        self._writer.start()

    def _path(self, source_name: str) -> Path:
        name = re.sub(r"[^\w.-]+", "-", source_name)[:50]
        if not self._file:
            return self._folder / (safe_name(f"{name}-{datetime.now():%Y-%m-%d-%H%M%S}", 250) + ".flac")
        several = len(self.hub.settings.sources) > 1
        return self._file.with_stem(f"{self._file.stem}-{name}") if several else self._file

    def _take(self, source_name: str) -> Take:
        if source_name not in self._takes:
            source = self.hub.sources.get(source_name)
            detect = source.settings.analysis.detect if source else "sections"
            self._takes[source_name] = Take(self._path(source_name), detect=detect)
        return self._takes[source_name]

    def on_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        # Once full, wait until half is free: one long hole is better than a stutter.
        self._dropping = self._writer.waiting_bytes > MAX_WAITING_BYTES // (2 if self._dropping else 1)
        if self._dropping:
            self._status.dropped += 1
            self._dropped_seconds += chunk.seconds
        elif len(chunk.samples):
            self._writer.put(self._take(source.name), replace(chunk, samples=chunk.samples.copy()))
            self._status.sent += 1

    def on_event(self, event: AnyEvent) -> None:
        if not (source := self.hub.sources.get(event.source)):
            return
        if isinstance(event, Boundary | Known | Title):
            self._writer.put(self._take(event.source), event)
        if source.settings.analysis.detect == "sections" and (start := self._finders[event.source].follow(event)):
            self._writer.put(self._take(event.source), start)

    def on_source_removed(self, source: SourceStatus) -> None:
        if ALARM not in source.alarms:
            self._alarms.pop(source.name, None)
        self._finders.pop(source.name, None)
        if take := self._takes.pop(source.name, None):
            self._writer.put(take, None)

    async def catch_up(self) -> None:
        while self._writer.waiting_bytes > 4 * BATCH_BYTES and not self._writer.audio_failure:  # noqa: ASYNC110
            await asyncio.sleep(0.005)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            self._report(self._trouble())

    async def stop(self) -> None:
        while self._takes:
            self._writer.put(self._takes.popitem()[1], None)
        self._writer.ask_to_stop()
        self._progress = (self._writer.progress, time.monotonic())
        while self._writer.is_alive() and not self._is_stalled():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        failure = "the disk does not answer" if self._writer.is_alive() else self._writer.audio_failure
        if failure := failure or self._writer.marks_failure:
            raise OutputError(f"the recording is incomplete: {failure}")
        self._report("")

    def _is_stalled(self) -> bool:
        """Whether the writer has long taken no audio."""
        if self._progress[0] != self._writer.progress:
            self._progress = (self._writer.progress, time.monotonic())
        return time.monotonic() - self._progress[1] > STALL_SECONDS

    def _trouble(self) -> str:
        if not self._writer.waiting_bytes:
            self._progress = (self._writer.progress, time.monotonic())
        slow = self._is_stalled() or self._dropping
        return self._writer.audio_failure or self._writer.marks_failure or "the disk is too slow" * slow

    def _report(self, trouble: str) -> None:
        if trouble and self._status.healthy:
            only_marks = trouble == self._writer.marks_failure
            log.error("%s; %s", trouble, "the audio is still saved" if only_marks else "audio waits in memory for now")
        elif not trouble and (self._dropped_seconds or not self._status.healthy):
            lost = f"{self._dropped_seconds:.1f} s were lost" if self._dropped_seconds else "nothing was lost"
            log.warning("the disk takes the recording again; %s", lost)
            self._dropped_seconds = 0.0
        self._status.healthy, self._status.detail = not trouble, trouble
        for name, source in self.hub.sources.items():
            if bool(trouble) != (name in self._alarms):
                began = self._alarms.pop(name, None)
                alarm = Alarm(
                    source=name,
                    time=source.time,
                    decided=source.time,
                    alarm=ALARM,
                    active=began is None,
                    duration=source.time - began.time if began else 0.0,
                    detail=trouble,
                )
                if alarm.active:
                    self._alarms[name] = alarm
                self.hub.emit(alarm)
