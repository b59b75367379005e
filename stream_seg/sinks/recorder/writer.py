"""The recorder's thread, which takes encoding and a slow disk out of the audio's path."""

import logging
import threading
from collections import deque
from dataclasses import replace

import numpy as np

from stream_seg.audio import Chunk
from stream_seg.errors import OutputError
from stream_seg.events import Boundary, Known, Title
from stream_seg.sinks.recorder.pieces import PieceStart
from stream_seg.sinks.recorder.take import MIN_GAP_SECONDS, Take

log = logging.getLogger(__name__)

SAVE_SECONDS = 0.25  # what a crash may lose, against the cost of waking
BATCH_BYTES = 2**21


Job = Chunk | Boundary | Known | PieceStart | Title | None  # None ends a take


class Writer(threading.Thread):
    """While the disk refuses audio, jobs wait, so that a short failure loses nothing."""

    def __init__(self) -> None:
        super().__init__(name="recorder", daemon=True)  # a hung disk must not keep the process alive
        self._jobs: deque[tuple[Take, Job]] = deque()
        self._takes: list[Take] = []
        self._wake = threading.Event()
        self._stopping = False
        self._put_bytes = 0
        self.taken_bytes = 0  # each counter has one thread that writes it
        self.audio_failure = self.marks_failure = ""

    @property
    def waiting_bytes(self) -> int:
        return self._put_bytes - self.taken_bytes

    @property
    def progress(self) -> int:
        """A count that changes for as long as the disk takes anything."""
        return self.taken_bytes + sum(take.widened_frames for take in self._takes[:])

    def put(self, take: Take, job: Job) -> None:
        self._put_bytes += _size(job)
        self._jobs.append((take, job))
        if self.waiting_bytes >= BATCH_BYTES and not self.audio_failure:
            self._wake.set()

    def ask_to_stop(self) -> None:
        """The thread ends once all jobs are saved, or the disk has refused once more."""
        self._stopping = True
        self._wake.set()

    def run(self) -> None:
        try:
            while not self._stopping:
                self._wake.wait(SAVE_SECONDS)
                self._wake.clear()
                self._work()
            self._work()
        except Exception as error:
            log.debug("the recorder failed", exc_info=True)
            self.audio_failure = f"the recorder has stopped: {error}"
        finally:
            for take in self._takes:
                take.close()

    def _work(self) -> None:
        if self.audio_failure or not self._jobs:
            self._save()
        while self._jobs and not self.audio_failure:
            self._encode_batch()
            self._save()

    def _encode_batch(self) -> None:
        batch: dict[Take, list[Job]] = {}
        limit = self.taken_bytes + BATCH_BYTES
        for _ in range(len(self._jobs)):
            take, job = self._jobs.popleft()
            batch.setdefault(take, []).append(job)
            self.taken_bytes += _size(job)
            if self.taken_bytes >= limit:
                break
        for take, jobs in batch.items():
            if take not in self._takes:
                self._takes.append(take)
            take.look_for_lost_files()
            for audio in _joined([job for job in jobs if isinstance(job, Chunk)]):
                take.add(audio)
            for job in jobs:
                if job is None:
                    take.finish()
                elif not isinstance(job, Chunk):
                    take.mark(job)

    def _save(self) -> None:
        audio_failure = marks_failure = ""
        for take in self._takes[:]:
            try:
                take.save_audio()
                take.save_marks()
            except OutputError as error:
                marks_failure = str(error)
            except OSError as error:
                audio_failure = f"cannot write the recording: {error.strerror or error}"
            else:
                if take.finished:
                    self._takes.remove(take)
        self.audio_failure, self.marks_failure = audio_failure, marks_failure


def _size(job: Job) -> int:
    return job.samples.nbytes if isinstance(job, Chunk) else 0


def _joined(pieces: list[Chunk]) -> list[Chunk]:
    """Join chunks that follow one another, since a call to the encoder costs more than a small chunk does."""
    runs: list[list[Chunk]] = []
    for piece in pieces:
        last = runs[-1][-1] if runs else None
        if (
            last
            and (last.rate, last.channels) == (piece.rate, piece.channels)
            and piece.start - last.start - last.seconds < MIN_GAP_SECONDS
        ):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [replace(run[0], samples=np.concatenate([piece.samples for piece in run])) for run in runs]
