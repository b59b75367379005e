"""Writes one process's part of a journal. Every method may block, and may raise `OSError`."""

import io
import os
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from stream_seg.config.station import JournalSettings
from stream_seg.events import Alarm, AnyEvent, Content, Title
from stream_seg.journal.format import CLIP_FOLDER, VERSION, Header, Mark, journal_name, to_timestamp
from stream_seg.journal.retention import prune

_SYNC_SECONDS = 5.0  # what a power cut can take; less wears a memory card
_PRUNE_SECONDS = 3_600.0
_MAX_FILE_BYTES = 16e6  # a report reads whole files
_FILES_PER_LIMIT = 20  # retention deletes whole files too


def make_folder(folder: Path) -> None:
    """Closed to other users, since an alarm's audio may come from a microphone."""
    folder.mkdir(mode=0o750, parents=True, exist_ok=True)


class JournalWriter:
    def __init__(self, folder: Path, settings: JournalSettings, node: str) -> None:
        self._folder, self._settings, self._node = folder, settings, node
        self._file_limit_bytes = min(_MAX_FILE_BYTES, settings.max_megabytes * 1e6 / _FILES_PER_LIMIT)
        self._run = secrets.token_hex(4)
        self._file: io.FileIO | None = None
        self._path: Path | None = None
        self._files = self._day = self._file_bytes = self._unpruned_bytes = 0
        self._unwritten = b""
        self._unsynced = False
        self._sync_due = self._prune_due = 0.0
        self._sources: dict[str, None] = {}
        self._state: dict[tuple[str, str], AnyEvent] = {}

    def write(self, records: Iterable[AnyEvent | Mark]) -> None:
        """Take records one by one. After a failure, the next call goes on at the very byte where this one stopped."""
        self._flush()
        if self._is_due_for_a_new_file():
            self._begin_file()
        for record in records:
            self._remember(record)
            self._unwritten = msgspec.json.encode(record) + b"\n"
            self._flush()
            if self._file_bytes >= self._file_limit_bytes:
                self._begin_file()
        if time.monotonic() >= self._sync_due:
            self._sync()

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
            prune(self._folder, self._settings, spare=self._path)

    def close(self) -> None:
        if self._file:
            with self._file:
                try:
                    self._sync()
                finally:
                    self._file = None

    def _is_due_for_a_new_file(self) -> bool:
        return not self._file or time.time() // 86_400 != self._day or not os.fstat(self._file.fileno()).st_nlink

    def _begin_file(self) -> None:
        self.close()
        now = time.time()
        make_folder(self._folder)
        self._path = self._folder / journal_name(now, self._node, self._run, self._files)
        self._file = self._path.open("xb", buffering=0)
        state = tuple(event.to_dict() for event in self._state.values())
        header = Header(VERSION, self._node, self._run, to_timestamp(now), tuple(self._sources), state)
        self._unwritten = msgspec.json.encode(header) + b"\n"
        self._files, self._day, self._file_bytes = self._files + 1, int(now // 86_400), -len(self._unwritten)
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
        match record:
            case Mark(mark="start"):
                self._sources[record.source] = None
            case Mark(mark="stop"):
                self._sources.pop(record.source, None)
                self._state = {key: event for key, event in self._state.items() if event.source != record.source}
            case Alarm(active=False):
                self._state.pop((record.source, record.alarm), None)
            case Alarm():
                self._state[record.source, record.alarm] = record
            case Content() | Title():
                self._state[record.source, record.event_type] = record
