"""Known recordings as the kernels take them (`cext/api/known.h`): fingerprints, marks, and the index of all."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stream_seg.analysis.kernels import ffi, lib
from stream_seg.analysis.labeller import letters
from stream_seg.audio import BLOCK_SIZE, SAMPLE_RATE, Samples

STEP_SAMPLES: int = lib.SS_STEP_BLOCKS * BLOCK_SIZE
STEP_SECONDS = STEP_SAMPLES / SAMPLE_RATE
INDEX_FORMAT: int = lib.SS_INDEX_FORMAT

_LEVELS = ffi.sizeof("ss_step_levels") // ffi.sizeof("float")
# A mark this near to the end only says that the recording ends.
_LAST_SECONDS = 1.0
_NAMED_KINDS = {"drop": "DROP", "break": "BREAK", "breakdown": "BREAK", "build": "BUILD", "buildup": "BUILD"}


class Fingerprint(NamedTuple):
    """`prints` and `levels` have a row for each step up to the last that sounds."""

    prints: NDArray[np.uint8]
    landmarks: NDArray[np.uint32]
    levels: NDArray[np.float32]

    @property
    def seconds(self) -> float:
        return len(self.prints) * STEP_SECONDS

    @classmethod
    def from_bytes(cls, prints: bytes, landmarks: bytes, levels: bytes) -> Self:
        """Raises `ValueError` for parts that the kernels could not take."""
        found = cls(
            np.frombuffer(prints, np.uint8).reshape(-1, lib.SS_PRINT_BYTES),
            np.frombuffer(landmarks, np.uint32).reshape(-1, 2),
            np.frombuffer(levels, np.float32).reshape(-1, _LEVELS),
        )
        steps = len(found.prints)
        if not 0 < steps == len(found.levels) or (found.landmarks[:, 0] >= steps).any():
            raise ValueError("the parts of a fingerprint do not fit each other")
        return found


class Fingerprinter:
    """Takes one recording, as mono samples at 44.1 kHz in pieces of any length."""

    def __init__(self) -> None:
        if not (indexer := lib.ss_indexer_new()):
            raise MemoryError
        self._indexer = ffi.gc(indexer, lib.ss_indexer_free)
        self._parts = [_blank(0)]
        self._rest = np.zeros(0, np.float32)

    def push(self, piece: Samples) -> None:
        samples = np.concatenate([self._rest, piece], dtype=np.float32)
        steps = len(samples) // STEP_SAMPLES
        self._rest, part = samples[steps * STEP_SAMPLES :], _blank(steps)
        count = lib.ss_indexer_push(
            self._indexer,
            ffi.from_buffer("float[]", samples),
            steps,
            ffi.from_buffer("ss_print[]", part.prints),
            ffi.from_buffer("ss_step_levels[]", part.levels),
            ffi.from_buffer("ss_landmark[]", part.landmarks),
        )
        self._parts.append(part._replace(landmarks=part.landmarks[:count].copy()))

    def finish(self) -> Fingerprint:
        prints, landmarks, levels = map(np.concatenate, zip(*self._parts, strict=True))
        steps = int(np.flatnonzero(prints.any(axis=1)).max(initial=-1)) + 1
        return Fingerprint(prints[:steps], landmarks[landmarks[:, 0] < steps], levels[:steps])


def _blank(steps: int) -> Fingerprint:
    return Fingerprint(
        np.zeros((steps, lib.SS_PRINT_BYTES), np.uint8),
        np.zeros((steps * lib.SS_LANDMARKS_PER_STEP, 2), np.uint32),
        np.zeros((steps, _LEVELS), np.float32),
    )


class Mark(NamedTuple):
    """Where a section begins, in seconds of its recording."""

    start: float
    name: str


class KnownRecording:
    """`marks` are in order of time. Those at or beyond the sound's end are left out, and the first is put at 0."""

    def __init__(self, name: str, sound: Fingerprint, marks: Sequence[Mark] = ()) -> None:
        self.name, self.seconds, self.landmark_count = name, sound.seconds, len(sound.landmarks)
        inner = [mark for mark in marks if STEP_SECONDS <= mark.start < self.seconds - _LAST_SECONDS]
        opening = [mark.name for mark in marks if mark.start < STEP_SECONDS]
        self.marks = [Mark(0.0, opening[-1] if opening else ""), *inner]

        self._texts = [
            ffi.new("char[]", text.encode(errors="replace")) for text in (name, *(m.name for m in self.marks))
        ]
        self.prints = sound.prints
        self._prints = ffi.from_buffer("ss_print[]", sound.prints)
        self._landmarks = ffi.from_buffer("ss_landmark[]", sound.landmarks)
        self._marks = ffi.new("ss_mark[]", len(self.marks))
        levels, seen = ffi.from_buffer("ss_step_levels[]", sound.levels), set()
        for own, mark, text, label in zip(self._marks, self.marks, self._texts[1:], _labels(self.marks), strict=True):
            own.block, own.name, own.label, own.repeat = (
                mark.start * SAMPLE_RATE / BLOCK_SIZE,
                text,
                label,
                label in seen,
            )
            seen.add(label)
            lib.ss_mark_describe(ffi.addressof(own), levels, len(levels))
            if kind := _NAMED_KINDS.get(re.sub(r"[\W\d_]", "", mark.name.casefold())):
                own.kind, own.strength = getattr(lib, f"SS_KIND_{kind}"), 1
        counts = len(sound.prints), self.landmark_count, len(self.marks)
        self.pointer = ffi.new("ss_recording *", (self._texts[0], self._prints, self._landmarks, self._marks, *counts))


def _labels(marks: Sequence[Mark]) -> list[int]:
    """Sections of one name share a letter. One that is named by a letter keeps it, and the rest take the free ones."""
    own = {letters(label).casefold(): label for label in range(lib.SS_ALPHABET)}
    keys = [mark.name.casefold() or number for number, mark in enumerate(marks)]
    labels: dict[str | int, int] = {key: own[key] for key in keys if isinstance(key, str) and key in own}
    taken = set(labels.values())
    free = (label for label in range(len(keys) + len(taken)) if label not in taken)
    return [labels[key] if key in labels else labels.setdefault(key, next(free)) for key in keys]


class Place(NamedTuple):
    """Where a stream is in a known recording. `position` is in its seconds."""

    recording: KnownRecording
    position: float
    speed: float

    @property
    def section(self) -> Mark:
        """The last mark passed."""
        return self.recording.marks[self._marks_passed() - 1]

    @property
    def next_mark(self) -> Mark | None:
        return next(iter(self.recording.marks[self._marks_passed() :]), None)

    def seconds_to(self, mark: Mark) -> float:
        """In seconds of the stream."""
        return (mark.start - self.position) / self.speed

    def _marks_passed(self) -> int:
        return max(bisect_right(self.recording.marks, self.position, key=lambda mark: mark.start), 1)


class Index:
    """Recordings that can be searched. It never changes, and any number of segmenters can share it.

    Of two recordings that sound the same, the earlier one is named.
    """

    def __init__(self, recordings: Sequence[KnownRecording]) -> None:
        self.recordings = tuple(recordings)
        self._by_pointer = {recording.pointer: recording for recording in recordings}
        self._tables = (
            ffi.new("const ss_recording *[]", [recording.pointer for recording in recordings]),
            ffi.new("uint32_t[]", len(recordings) + 1),
            ffi.new("uint32_t[]", lib.SS_LANDMARK_KEYS + 1),
            ffi.new("ss_landmark[]", sum(recording.landmark_count for recording in recordings)),
        )
        self.pointer = ffi.new("ss_library *", (len(recordings), *self._tables))
        lib.ss_library_index(self.pointer)

    def original_of(self, number: int) -> KnownRecording | None:
        """The first earlier recording that sounds like this one from beginning to end."""
        found = lib.ss_library_find_original(self.pointer, number)
        return self.recordings[found] if found >= 0 else None

    def place(self, found: Any) -> Place | None:
        """Of an `ss_place`."""
        if not found.recording:
            return None
        return Place(self._by_pointer[found.recording], found.block * BLOCK_SIZE / SAMPLE_RATE, found.speed)
