"""Deletes the audio log's files under the limits that they were written with, and doubts the clock as the journal does.

A hundred stations leave 400,000 files in 90 days. So all that one run wrote in one hour is judged as one, and a day's
folder is looked through again only when it has changed.
"""

import logging
import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stream_seg.errors import InputError
from stream_seg.journal.format import local_time, spoken_duration
from stream_seg.journal.log.index import DAY_FOLDER, FOLDER, INDEX_SUFFIX, index_of, parse_name, read_index
from stream_seg.journal.retention import Kept, ages

log = logging.getLogger(__name__)

_IN_USE_SECONDS = 120.0  # a file that has grown since then is still being written
_SETTLED_SECONDS = 7_200.0  # and one that has not, never will again


class _Day(NamedTuple):
    changed: int  # the folder's own time, which tells of files that come or go
    hours: dict[tuple[str, str], Kept]


def _hours_in(day: Path) -> dict[tuple[str, str], list[os.DirEntry[str]]]:
    hours = defaultdict(list)
    with os.scandir(day) as entries:
        for entry in entries:
            if (name := parse_name(entry.name)) and entry.is_file(follow_symlinks=False):
                hours[entry.name[:11] + entry.name[15:20], name.run].append(entry)
    return hours


def _as_one(day: Path, entries: list[os.DirEntry[str]]) -> Kept | None:
    """None if no index states their limits."""
    indexes = (entry.name.removesuffix(INDEX_SUFFIX) for entry in entries if entry.name.endswith(INDEX_SUFFIX))
    with suppress(InputError, OSError):  # a later release's, or another process prunes here too
        if header := next((index[0] for name in indexes if (index := read_index(day / name))), None):
            stats = [entry.stat() for entry in entries]
            written, size = max(stat.st_mtime for stat in stats), sum(stat.st_size for stat in stats)
            return Kept(written, header.made, day, size, header.keep)
    return None


class LogRetention:
    def __init__(self, journal: Path) -> None:
        self._folder = journal / FOLDER
        self._days: dict[Path, _Day] = {}
        self._warned = False

    def prune(self, run: str, journal_files: list[Kept]) -> None:
        """The journal's files bear witness to the times in which a run went on without audio."""
        now = time.time()
        days = [day for day in self._folder.glob("*") if DAY_FOLDER.fullmatch(day.name) and not day.is_symlink()]
        self._days = {day: found for day in days if (found := self._look(day, now))}
        hours = [(kept.dated(now), key) for day in self._days.values() for key, kept in day.hours.items()]
        hours.sort(key=lambda hour: (hour[0].written, hour[1]), reverse=True)
        files = [kept for kept, _ in hours]
        doomed: dict[Path, list[tuple[str, str]]] = defaultdict(list)
        kept_bytes = 0
        for (kept, key), age in zip(hours, ages(files, [*files, *journal_files], run, now), strict=True):
            kept_bytes += kept.size  # what is deleted counts too, so that no older file outlasts it
            is_old, is_over = age > kept.keeping.days * 86_400, kept_bytes > kept.keeping.megabytes * 1e6
            if (is_old or is_over) and abs(now - self._days[kept.path].hours[key].written) > _IN_USE_SECONDS:
                doomed[kept.path].append(key)
                if not is_old and not self._warned:
                    self._warned = True
                    log.warning("log_max_megabytes is reached: audio is deleted after %s", spoken_duration(max(age, 0)))
        for day, keys in doomed.items():
            with suppress(OSError):  # the folder goes only once it is empty
                del self._days[day]
                listed = _hours_in(day)
                for name in {entry.name.removesuffix(INDEX_SUFFIX) for key in keys for entry in listed[key]}:
                    with suppress(OSError):  # a player has it open, and the next pruning tries again
                        (day / name).unlink(missing_ok=True)
                        index_of(day / name).unlink(missing_ok=True)  # last: audio without one would stay for ever
                day.rmdir()

    def _look(self, day: Path, now: float) -> _Day | None:
        try:
            changed, known = day.stat().st_mtime_ns, self._days.get(day)
            if known and known.changed == changed:
                return known
            hours = {key: kept for key, entries in _hours_in(day).items() if (kept := _as_one(day, entries))}
        except OSError:
            return None
        # On a FAT disk a folder's time stays as it is, so today's is always looked through.
        is_settled = day.name != f"{local_time(now):%Y-%m-%d}"
        is_settled = is_settled and all(now - kept.written > _SETTLED_SECONDS for kept in hours.values())
        return _Day(changed if is_settled else -1, hours)
