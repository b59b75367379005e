"""Deletes each of a journal's files under the limits that it was written with, and doubts the clock in doing so.

A clock that is wrong looks just like a long pause between two files. So a pause counts towards the age of the files
before it only once several runs, on different days, have agreed that it is over.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from stream_seg.errors import InputError
from stream_seg.journal.format import CLIP_FOLDER, Keeping, named_time, unfinished_file
from stream_seg.journal.reader import open_file

_CLIP_SHARE = 0.5  # of the size limit, so that a flapping alarm's audio cannot push out the record itself
_DAY_SECONDS = 86_400.0
_PAUSE_SECONDS = 3_600.0  # a shorter one is believed at once
_WITNESSES = 3  # more would outlast a clock that stays wrong for longer, and keep a seldom used journal for longer


class Kept(NamedTuple):
    written: float
    began: float
    path: Path
    size: int
    keeping: Keeping

    @property
    def is_clip(self) -> bool:
        return self.path.suffix == ".flac"

    def dated(self, now: float) -> "Kept":
        """If the files that its clock lagged behind are still in the future, theirs was the wrong clock."""
        shift = self.keeping.clock_behind * (self.began + self.keeping.clock_behind < now + 2 * _DAY_SECONDS)
        return self._replace(written=max(self.began + shift, self.written), began=self.began + shift)


class Retention:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stated: dict[Path, Keeping] = {}  # a file's limits never change, so they are read once
        self.files: list[Kept] = []  # as they were before the last pruning

    def seconds_behind(self, now: float) -> float:
        """How far `now` lies before the end of the newest file's day, if it is well before that file's start."""
        names = (path.name for path in self._folder.glob("*.journal.jsonl"))
        newest = max(filter(None, map(named_time, names)), default=now)
        return round(newest + _DAY_SECONDS - now) if newest - now > _PAUSE_SECONDS else 0.0

    def prune(self, run: str, spare: Path | None) -> None:
        """Never `spare`, nor a file that states no limits: nobody knows how long that was meant to last."""
        now = time.time()
        files = sorted([*self._files(self._folder, now), *self._files(self._folder / CLIP_FOLDER, now)], reverse=True)
        self._stated = {file.path: file.keeping for file in files}
        self.files = files
        kept_bytes = clip_bytes = 0
        for file, age in zip(files, ages(files, files, run, now), strict=True):
            limit_bytes = file.keeping.megabytes * 1e6
            has_room = kept_bytes + file.size <= limit_bytes
            if file.is_clip:
                has_room = has_room and clip_bytes + file.size <= _CLIP_SHARE * limit_bytes
            if file.path != spare and (age > file.keeping.days * _DAY_SECONDS or not has_room):
                with suppress(OSError):  # such as another user's, which must not stop our writing
                    unfinished_file(file.path).unlink(missing_ok=True)
                    file.path.unlink()
            # What is deleted counts too, so that no older file outlasts it.
            clip_bytes += file.size * file.is_clip
            kept_bytes += file.size * (not file.is_clip or clip_bytes <= _CLIP_SHARE * limit_bytes)

    def _files(self, folder: Path, now: float) -> list[Kept]:
        files = []
        with suppress(FileNotFoundError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):  # another process prunes here too
                    path, began = Path(entry.path), named_time(entry.name)
                    if began is None or not entry.is_file(follow_symlinks=False):
                        continue
                    if keeping := self._stated.get(path) or _stated_limits(path):
                        status = path.stat()  # on Windows, the entry's own is stale while the file is open
                        files.append(Kept(status.st_mtime, began, path, status.st_size, keeping).dated(now))
        return files


def _stated_limits(path: Path) -> Keeping | None:
    if path.suffix == ".jsonl":
        with suppress(InputError):  # a later release's
            return file.header.keep if (file := open_file(path)) else None
        return None
    import soundfile

    try:
        with soundfile.SoundFile(path) as clip:
            return msgspec.json.decode(clip.comment, type=Keeping)
    except (soundfile.SoundFileError, ValueError):
        return None


def ages(files: list[Kept], witnesses: list[Kept], run: str, now: float) -> list[float]:
    """In seconds, without the pauses that the `witnesses` leave in doubt."""
    pauses = _doubtful_pauses(witnesses, run, now)
    return [now - file.written - sum(end - start for start, end in pauses if end > file.began) for file in files]


def _doubtful_pauses(files: list[Kept], run: str, now: float) -> list[tuple[float, float]]:
    """The times in which nothing was written, and since which too few runs have begun."""
    # A file lasts a day at most, whatever the clock said when it was last touched.
    spans = [
        (file.began, min(file.written, file.began + _DAY_SECONDS, now), file.keeping.run)
        for file in files
        if file.began <= now and not file.is_clip
    ]
    spans = sorted([*spans, (now, now, run)])
    first_heard_of = {name: began for began, _, name in reversed(spans)}
    witnesses: list[float] = []
    for began in sorted(first_heard_of.values(), reverse=True):
        if not witnesses or began // _DAY_SECONDS < witnesses[-1] // _DAY_SECONDS:
            witnesses.append(began)
    agreed_until = witnesses[_WITNESSES - 1] if len(witnesses) >= _WITNESSES else 0.0
    pauses, reached = [], min([now, *(file.written for file in files)])
    for began, written, _ in spans:
        if began - reached > _PAUSE_SECONDS and began > agreed_until:
            pauses.append((reached, began))
        reached = max(reached, written)
    return pauses
