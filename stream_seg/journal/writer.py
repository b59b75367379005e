"""Writes one process's part of a journal. Every method may block, and may raise `OSError`."""

import io
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from stream_seg.config.station import JournalSettings
from stream_seg.events import Alarm, AnyEvent, Content, Known, Title
from stream_seg.files import patiently
from stream_seg.journal.format import (
    CLIP_FOLDER,
    VERSION,
    Header,
    Keeping,
    Mark,
    from_timestamp,
    journal_name,
    to_timestamp,
    unfinished_file,
)
from stream_seg.journal.retention import Kept, Retention

_SYNC_SECONDS = 5.0  # what a power cut can take; less wears a memory card
_PRUNE_SECONDS = 3_600.0
_MAX_FILE_BYTES = 16e6  # a report reads whole files
_FILES_PER_LIMIT = 20  # retention deletes whole files too


def make_folder(folder: Path) -> None:
    """Closed to other users, since an alarm's audio may come from a microphone."""
    folder.mkdir(mode=0o750, parents=True, exist_ok=True)


class JournalWriter:
    def __init__(self, folder: Path, settings: JournalSettings, node: str, archive_start: float | None = None) -> None:
        """An archive's files are dated by its audio in their headers, and by the clock in their names and age."""
        self._archive_time = archive_start
        self._folder, self._settings, self._node = folder, settings, node
        self._file_limit_bytes = min(_MAX_FILE_BYTES, settings.max_megabytes * 1e6 / _FILES_PER_LIMIT)
        self._run = secrets.token_hex(4)
        self._retention = Retention(folder)
        self._clock_behind = 0.0
        self._file: io.FileIO | None = None
        self._path: Path | None = None
        self._files = self._day = self._file_bytes = self._unpruned_bytes = 0
        self._held: list[AnyEvent | Mark] = []  # a record that waits for its file to be made
        self._unfinished: list[Mark] = []
        self._unfinished_path: Path | None = None
        self._stepped = False
        self._skipped_until = 0.0
        self._unwritten = b""
        self._unsynced = False
        self._sync_due = self._prune_due = 0.0
        self._sources: dict[str, None] = {}
        self._state: dict[tuple[str, str], AnyEvent | Mark] = {}

    @property
    def keeping(self) -> Keeping:
        return Keeping(self._settings.keep_days, self._settings.max_megabytes, self._run, self._clock_behind)

    @property
    def files(self) -> list[Kept]:
        return self._retention.files

    def write(self, records: Iterable[AnyEvent | Mark]) -> None:
        """Take records one by one. After a failure, the next call goes on at the very byte where this one stopped."""
        try:
            self._flush()
            if not self._has_file():
                self._begin_file()
            self._write_held()
            for record in records:
                self._held.append(record)
                self._write_held()
            if time.monotonic() >= self._sync_due:
                self._sync()
        except OSError:
            self._reopen()
            raise

    def write_unfinished(self, marks: list[Mark]) -> None:
        """These replace the last ones. In the journal itself, they would swell its size and a report's time."""
        path = unfinished_file(self._path) if self._path and marks else None
        with suppress(PermissionError):  # a report or a backup has one open, and the next call tries again
            if path and (path != self._unfinished_path or marks is not self._unfinished):
                path.write_bytes(msgspec.json.Encoder().encode_lines(marks))
            if (old := self._unfinished_path) and old != path:
                patiently(lambda: old.unlink(missing_ok=True))
            self._unfinished, self._unfinished_path = marks, path

    def skip(self, record: AnyEvent | Mark) -> None:
        """Give up a record for which there is no room. A file's number is left out, so that readers see the hole."""
        self._remember(record)
        self._skipped_until = max(self._skipped_until, from_timestamp(record.timestamp))

    def write_clip(self, name: str, flac: bytes) -> None:
        path = self._folder / CLIP_FOLDER / name
        path.parent.mkdir(exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(flac)
        except FileExistsError:  # the same alarm, twice within a second
            return
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self._unpruned_bytes += len(flac)

    def tidy(self) -> None:
        """Apply the retention limits, if it is time."""
        if time.monotonic() >= self._prune_due or self._unpruned_bytes >= self._file_limit_bytes:
            self._prune_due, self._unpruned_bytes = time.monotonic() + _PRUNE_SECONDS, 0
            self._retention.prune(self._run, spare=self._path)

    def close(self) -> None:
        if self._file:
            with self._file:
                try:
                    self._sync()
                finally:
                    self._file = None

    def _has_file(self) -> bool:
        """Not once it is deleted. Some shares count no links to any file, so its name is looked for too."""
        return bool(self._file and self._path and (os.fstat(self._file.fileno()).st_nlink or self._path.exists()))

    def _reopen(self) -> None:
        """An open file stays dead after its disk or share was away, though its name works again."""
        if (old := self._file) and self._path:
            with suppress(OSError):
                self._file = self._path.open("r+b", buffering=0)
                self._file.seek(0, os.SEEK_END)
                old.close()

    def _write_held(self) -> None:
        """A step of the clock is its file's last line, so that all times in a file are by one clock."""
        while self._held:
            is_step = isinstance(record := self._held[0], Mark) and record.mark == "clock_step"
            is_due = self._file_bytes >= self._file_limit_bytes or time.time() // 86_400 != self._day
            if self._stepped or self._skipped_until or (is_due and not is_step):
                self._begin_file()
            self._remember(self._held.pop())
            self._unwritten, self._stepped = msgspec.json.encode(record) + b"\n", is_step
            self._flush()

    def _begin_file(self) -> None:
        self.close()
        now = time.time()
        make_folder(self._folder)
        self._clock_behind = max(self._clock_behind, self._retention.seconds_behind(now))
        began, number = (self._skipped_until, self._files + 1) if self._skipped_until else (now, self._files)
        self._path = self._folder / journal_name(began, self._node, self._run, number)
        self._file = self._path.open("xb", buffering=0)
        self._stepped, self._skipped_until = False, 0.0
        state = tuple(msgspec.to_builtins(record) for record in self._state.values())
        timestamp = to_timestamp(self._archive_time or began)
        header = Header(VERSION, self._node, self._run, timestamp, tuple(self._sources), state, self.keeping)
        self._unwritten = msgspec.json.encode(header) + b"\n"
        self._files, self._day, self._file_bytes = number + 1, int(now // 86_400), -len(self._unwritten)
        self._flush()

    def _flush(self) -> None:
        while self._unwritten and self._file:
            count = self._file.write(self._unwritten)
            self._unwritten, self._unsynced = self._unwritten[count:], True
            self._file_bytes += count
            self._unpruned_bytes += count

    def _sync(self) -> None:
        if self._file and self._unsynced:
            self._sync_due, self._unsynced = time.monotonic() + _SYNC_SECONDS, False
            os.fsync(self._file.fileno())

    def _remember(self, record: AnyEvent | Mark) -> None:
        if self._archive_time and isinstance(record, Mark) and record.mark == "alive":
            self._archive_time = from_timestamp(record.timestamp)
        match record:
            case Mark(mark="start"):
                self._sources[record.source] = None
            case Mark(mark="stop"):
                self._sources.pop(record.source, None)
                self._state = {key: event for key, event in self._state.items() if event.source != record.source}
            case Mark(mark="state"):
                self._state[record.source, record.mark] = record
            case Alarm(active=False):
                self._state.pop((record.source, record.alarm), None)
            case Alarm():
                self._state[record.source, record.alarm] = record
            case Known(active=False):
                self._state.pop((record.source, f"known {record.name}"), None)
            case Known():
                self._state[record.source, f"known {record.name}"] = record
            case Content() | Title():
                self._state[record.source, record.event_type] = record
