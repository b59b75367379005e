"""Keeps the index of a folder in step with its files."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import filterfalse
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from stream_seg.analysis.known import Index, KnownRecording, Mark
from stream_seg.errors import InputError
from stream_seg.labels import Labels, read_labels
from stream_seg.library.cache import Cache
from stream_seg.library.indexing import Indexed, index_file
from stream_seg.library.listing import Listed, Version, list_folder
from stream_seg.offline import Failure
from stream_seg.offline.jobs import run_jobs
from stream_seg.text import printable

log = logging.getLogger(__name__)

MAX_HOURS = 250
# While files are being indexed, those that are done join the index this often.
_JOINING_SECONDS = 10.0

Progress = Callable[[int, int], None]
"""Hears how many files are indexed, and of how many."""


class Entry(NamedTuple):
    """`labels` is None where `analyze` supplied the marks."""

    recording: KnownRecording
    audio: Path
    labels: Path | None


class _Marks(NamedTuple):
    path: Path
    labels: Labels


class Library:
    """It is empty until `update` is called. Other threads may read `index` meanwhile.

    A bad file is logged as a warning, once for each version of it, and left out.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.index = Index([])
        self.entries: list[Entry] = []
        self._cache = Cache(self.folder)
        self._listing: list[Listed] = []
        self._seconds = 0.0
        self._read: dict[Listed, Entry | None] = {}  # None for one that is left out
        self._locked: set[Listed] = set()

    @property
    def skipped(self) -> list[Path]:
        return [listed.audio.path for listed, entry in self._read.items() if entry is None]

    def update(self, progress: Progress | None = None, *, jobs: int | None = 1, apart: bool = False) -> None:
        """Take in the files that were added, changed or removed. `jobs` and `apart` are those of `run_jobs`."""
        listing = list_folder(self.folder)
        self._locked &= set(listing)
        for listed in list(filterfalse(_is_locked, self._locked)):
            self._locked.remove(listed)
            self._read.pop(listed, None)
        if listing == self._listing and len(self._read) == len(listing):
            return
        self._listing = listing
        self._read = {listed: self._read[listed] for listed in listing if listed in self._read}
        self._seconds = sum(entry.recording.seconds for entry in self._read.values() if entry)
        missing = list(self._read_cached())
        self._join()
        work = [(partial(index_file, analyze=marks is None), listed.audio.path) for listed, marks in missing]
        joined = time.monotonic()
        if progress:
            progress(0, len(work))
        with closing(run_jobs(work, jobs=jobs, apart=apart)) as results:
            for done, ((listed, marks), result) in enumerate(zip(missing, results, strict=True), 1):
                if isinstance(result, Failure):
                    self._leave_out(listed, result.message)
                else:
                    self._cache.write(listed.audio, result)
                    self._take(listed, marks, result)
                if done == len(work) or time.monotonic() - joined > _JOINING_SECONDS:
                    self._join()
                    joined = time.monotonic()
                if progress:
                    progress(done, len(work))
        # An empty folder is most likely a disk that is not mounted.
        if listing:
            self._cache.keep_only(listed.audio for listed in listing)

    def duplicates(self) -> dict[Entry, Entry]:
        """Each recording that is a copy, with the one that is named when either plays."""
        entry_of = {entry.recording: entry for entry in self.entries}
        originals = map(self.index.original_of, range(len(self.entries)))
        return {entry: entry_of[original] for entry, original in zip(self.entries, originals, strict=True) if original}

    def _read_cached(self) -> Iterator[tuple[Listed, _Marks | None]]:
        """Yields those that must be indexed."""
        for listed in self._listing:
            if listed not in self._read:
                if _is_locked(listed):
                    self._locked.add(listed)
                marks, indexed = _read_marks(listed.labels), self._cache.read(listed.audio)
                if indexed and (marks or indexed.sections is not None):
                    self._take(listed, marks, indexed)
                else:
                    yield listed, marks

    def _take(self, listed: Listed, marks: _Marks | None, indexed: Indexed) -> None:
        sound = indexed.fingerprint()
        if self._seconds + sound.seconds > MAX_HOURS * 3600:
            self._leave_out(listed, f"{listed.audio.path} would take the library past its limit of {MAX_HOURS} hours")
            return
        sections = indexed.sections or []
        if marks:
            labels = marks.labels.until(sound.seconds)
            sections = list(zip(labels.starts, labels.names, strict=True))
            if min(marks.labels.boundaries, default=-math.inf) > sound.seconds:
                _warn(f"{marks.path}: all its marks lie past the recording's end; are its times in seconds?")
        recording = KnownRecording(listed.name, sound, [Mark(*section) for section in sections])
        self._seconds += sound.seconds
        self._read[listed] = Entry(recording, listed.audio.path, marks.path if marks else None)

    def _leave_out(self, listed: Listed, message: str) -> None:
        self._read[listed] = None
        _warn(f"{message}; it is left out of the library")

    def _join(self) -> None:
        entries = [entry for listed in self._listing if (entry := self._read.get(listed))]
        if entries != self.entries:
            self.entries, self.index = entries, Index([entry.recording for entry in entries])


def read_names(folder: Path) -> list[tuple[str, Sequence[str]]]:
    """Each recording's name and those of its sections, with no audio read. Unmarked ones may get any letter."""
    marked = [(listed.name, _read_marks(listed.labels)) for listed in list_folder(folder)]
    return [(name, marks.labels.names if marks else tuple(ascii_uppercase)) for name, marks in marked]


def _is_locked(listed: Listed) -> bool:
    """As on Windows while a file is copied or edited. Its release makes no new version, so it must be watched for."""
    try:
        for file in (listed.audio, *listed.labels):
            file.path.open("rb").close()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _read_marks(files: Sequence[Version]) -> _Marks | None:
    found = []
    for file in files:
        try:
            found.append(_Marks(file.path, read_labels(file.path)))
        except InputError as error:
            _warn(f"{error}; this label file is not used")
    if edited := [marks for marks in found if marks.path.suffix.lower() == ".txt"]:
        return edited[0]  # the editor's and Audacity's file, from which the others are made
    if not all(_agree(found[0].labels, other.labels) for other in found):
        _warn(f"{' and '.join(str(marks.path) for marks in found)} differ, so neither is used; keep one")
        return None
    return found[0] if found else None


def _agree(one: Labels, other: Labels) -> bool:
    """A CUE sheet rounds its times to 13 ms."""
    return one.names == other.names and all(abs(a - b) < 0.02 for a, b in zip(one.starts, other.starts, strict=True))


def _warn(message: str) -> None:
    log.warning("%s", printable(message))
