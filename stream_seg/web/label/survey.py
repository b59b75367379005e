"""What the editor draws of a recording: its waveform, then its bars and what `analyze` finds. All of it is cached."""

import asyncio
import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import platformdirs

from stream_seg.analysis.segmenter import Segmenter
from stream_seg.audio import BLOCK_SIZE, SAMPLE_RATE, Samples
from stream_seg.clocks import steady
from stream_seg.config.load import load_analysis
from stream_seg.errors import OutputError
from stream_seg.events import Beat
from stream_seg.files import new_file
from stream_seg.offline import Failure, Request
from stream_seg.offline.crate.track import prepare
from stream_seg.offline.job import attempt
from stream_seg.sources.decode import read_mono

MAX_SURVEYS = 8  # in memory
# Work on a recording stops once another is open, and no page has asked about it for this long.
_FORSAKEN_SECONDS = 3.0


class Findings(msgspec.Struct):
    stamp: tuple[str, int, int]
    """The program's version, and the recording's size and time of change."""
    levels: bytearray = msgspec.field(default_factory=bytearray)
    """255 times the square root of each block's RMS. Peaks would draw most mastered music as one solid bar."""
    has_levels: bool = False
    beats: list[float] | None = None
    bars: list[float] = []
    sections: dict[str, list[tuple[float, str]]] = {}
    """By preset, and under "cues" those of a DJ's collection."""


class _ForsakenError(Exception):
    pass


class Survey:
    """A worker fills `findings` in while the page reads them."""

    def __init__(self, recording: Path, stamp: tuple[str, int, int]) -> None:
        name = hashlib.sha256(os.fsencode(recording.resolve())).hexdigest()[:24]
        self._cache = platformdirs.user_cache_path("stream-seg", appauthor=False) / "editor" / name
        self.findings = Findings(stamp)
        with suppress(OSError, msgspec.DecodeError):
            if (cached := msgspec.msgpack.decode(self._cache.read_bytes(), type=Findings)).stamp == stamp:
                self.findings = cached
        self.analysed_seconds = 0.0
        self.deadline = float("inf")
        self.work: asyncio.Future[None] | None = None
        self.failure: Failure | None = None

    def complete(self, recording: Path, preset: str) -> None:
        def steps(path: Path) -> None:
            with suppress(_ForsakenError):
                if not self.findings.has_levels:
                    self._measure(path)
                    self._save()
                self._analyse(path, preset)
                self._save()

        self.failure = attempt(steps, recording)

    def _pieces(self, recording: Path) -> Iterator[Samples]:
        for samples in read_mono(recording):
            if steady() > self.deadline:
                raise _ForsakenError
            yield samples

    def _measure(self, recording: Path) -> None:
        rest, done = np.zeros(0, np.float32), 0
        for samples in self._pieces(recording):
            samples = np.concatenate([rest, samples])
            whole, rest = np.split(samples, [len(samples) - len(samples) % BLOCK_SIZE])
            power = np.square(np.clip(np.nan_to_num(whole), -1, 1)).reshape(-1, BLOCK_SIZE).mean(axis=1)
            self.findings.levels[done : done + len(power)] = (255 * power**0.25).astype(np.uint8).tobytes()
            done += len(power)
        self.findings.has_levels = True

    def _analyse(self, recording: Path, preset: str) -> None:
        tracker = Segmenter() if self.findings.beats is None else None
        beats: list[Beat] = []

        def pieces() -> Iterator[Samples]:
            self.analysed_seconds = 0.0
            for samples in self._pieces(recording):
                if tracker:
                    beats.extend(event for event in tracker.push(samples) if isinstance(event, Beat))
                self.analysed_seconds += len(samples) / SAMPLE_RATE
                yield samples

        for_dj = preset == "cues"
        request = Request(settings=load_analysis(flags={"preset": "live" if for_dj else preset}))
        heard = request.listen(pieces(), rhythm=for_dj)
        if tracker:
            self.findings.bars = [round(beat.time, 3) for beat in beats if beat.beat == 1]
            self.findings.beats = [round(beat.time, 3) for beat in beats]
        found = request.segment(heard).to_labels()
        marks = [(start, name) for start, _, name in found.sections()]
        if for_dj:
            cues = prepare(recording, heard.rhythm, found, request.settings).cues
            # The first mark is always at 0, and stands for the first downbeat.
            marks = [(cue.time if number else 0.0, cue.name) for number, cue in enumerate(cues)]
        self.findings.sections[preset] = [(round(start, 3), name) for start, name in marks]

    def _save(self) -> None:
        # Without a cache, all is only found again at the next start.
        with suppress(OutputError), new_file(self._cache, overwrite=True) as temporary:
            temporary.write_bytes(msgspec.msgpack.encode(self.findings))


class Surveys:
    def __init__(self) -> None:
        self._workers = ThreadPoolExecutor(2)
        self._version = version("stream-seg")
        self._surveys: dict[Path, Survey] = {}  # the latest that was asked for last

    def get(self, recording: Path, preset: str, *, renew: bool = True) -> Survey:
        """The survey as far as it has come. Asking starts the rest of the work, and keeps it going.

        Only with `renew` does a changed file get a new one, or that of a set still being recorded would never end.
        """
        status = recording.stat()
        stamp = (self._version, status.st_size, status.st_mtime_ns)
        for other in self._surveys.values():
            other.deadline = min(other.deadline, steady() + _FORSAKEN_SECONDS)
        survey = self._surveys.pop(recording, None)
        if survey is None or (renew and survey.findings.stamp != stamp):
            survey = Survey(recording, stamp)
        survey.deadline = float("inf")
        self._surveys = dict([*self._surveys.items(), (recording, survey)][-MAX_SURVEYS:])
        is_idle = survey.work is None or survey.work.done()
        if is_idle and not survey.failure and preset not in survey.findings.sections:
            survey.work = asyncio.get_running_loop().run_in_executor(self._workers, survey.complete, recording, preset)
        return survey

    async def close(self) -> None:
        for survey in self._surveys.values():
            survey.deadline = -float("inf")
        await asyncio.to_thread(self._workers.shutdown, cancel_futures=True)
