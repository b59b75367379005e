"""Reads a journal, also while it is written, and after a crash or a full disk tore a line."""

import logging
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import msgspec

from stream_seg.errors import InputError
from stream_seg.events import AnyEvent, from_json
from stream_seg.journal.format import (
    LATEST_TIME,
    MAX_LINE_BYTES,
    VERSION,
    Header,
    Mark,
    default_folder,
    from_timestamp,
    unfinished_file,
)

log = logging.getLogger(__name__)

_DAMAGE = (ValueError, OverflowError, RecursionError, OSError)  # the last is Windows' answer to some dates
_TAIL_BYTES = 65_536  # enough lines to hold the file's latest time
_marks = msgspec.json.Decoder(Mark)


@dataclass(frozen=True, slots=True)
class JournalFile:
    path: Path
    header: Header
    start: float  # Unix time

    @property
    def number(self) -> int:
        """Its place among the files of its run, which the clock cannot be trusted to give."""
        return int(match[1]) if (match := re.search(r"_(\d{6,9})\.journal\.jsonl$", self.path.name)) else 0

    def opening_sources(self) -> list[str]:
        """A run's first header is written before its sources start, so the marks after it name them."""
        marks = takewhile(lambda entry: isinstance(entry[1], Mark), self.entries()) if self.number == 0 else ()
        return list(dict.fromkeys([*self.header.sources, *(mark.source for _, mark in marks if mark.source)]))

    def end(self) -> float:
        """The latest Unix time among the last lines."""
        return max((when for when, _ in self._tail()), default=self.start)

    def step_seconds(self) -> float:
        """How far the clock was set forward, if that is why the file ends."""
        return sum(record.seconds for _, record in self._tail()[-1:] if isinstance(record, Mark))

    def _tail(self) -> list[tuple[float, AnyEvent | Mark]]:
        with self.path.open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
            return [entry for line in file if (entry := _entry(line))]

    def state(self) -> list[tuple[float, AnyEvent | Mark]]:
        """The events and marks that were in force as the file began, each with its Unix time."""
        return [entry for fields in self.header.state if (entry := _entry(msgspec.json.encode(fields)))]

    def unfinished(self) -> list[Mark]:
        """What its run was still measuring, if that goes on or was killed."""
        try:
            with unfinished_file(self.path).open("rb") as file:
                return [entry[1] for line in file if (entry := _entry(line)) and isinstance(entry[1], Mark)]
        except FileNotFoundError:
            return []

    def entries(self) -> Iterator[tuple[float, AnyEvent | Mark]]:
        """Each event and mark with its Unix time, as written. Damaged lines are counted and skipped."""
        damaged = 0
        with self.path.open("rb") as file:
            file.readline(MAX_LINE_BYTES)
            while line := file.readline(MAX_LINE_BYTES):
                if entry := _entry(line):
                    yield entry
                elif line.strip() and line.endswith(b"\n"):
                    damaged += 1
        if damaged:
            log.warning("%s: skipped %d damaged or unknown line%s", self.path.name, damaged, "s" * (damaged > 1))


def _entry(line: bytes) -> tuple[float, AnyEvent | Mark] | None:
    try:
        record = from_json(line) if b'"event_type"' in line else _marks.decode(line)
        when = from_timestamp(record.timestamp)
    except _DAMAGE:
        return None
    return (when, record) if 0 <= when < LATEST_TIME else None


def open_file(path: Path) -> JournalFile | None:
    """None if its first line is no header."""
    with path.open("rb") as file:
        line = file.readline(MAX_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")
    if (version := re.match(rb'\{"journal": ?(\d{1,9})', line)) and int(version[1]) > VERSION:
        raise InputError(f"{path} has journal format {int(version[1])}; upgrade stream-seg to read it")
    try:
        header = msgspec.json.decode(line, type=Header)
        start = from_timestamp(header.timestamp)
    except _DAMAGE:
        return None
    return JournalFile(path, header, start) if 0 <= start < LATEST_TIME else None


def journal_files(path: Path | None = None) -> list[JournalFile]:
    """The files of a journal, oldest first. `path` is its folder or one file; without it, the default folder."""
    path = path or default_folder()
    if path.is_file():
        if file := open_file(path):
            return [file]
        raise InputError(f"{path} is not a stream-seg journal; give the journal's folder or one of its .jsonl files")
    files = []
    for candidate in path.glob("[!.]*.jsonl"):  # macOS puts a `._` file beside each on a foreign disk
        try:
            if file := open_file(candidate):
                files.append(file)
            elif candidate.name.endswith(".journal.jsonl") and candidate.stat().st_size:
                log.warning("%s: skipped, since its first line is damaged", candidate.name)
        except FileNotFoundError:  # retention was quicker
            continue
    if not files:
        raise InputError(f"no journal in {path}; `stream-seg run` writes one, and --journal says where")
    return sorted(files, key=lambda file: (file.start, file.path.name))


def read_events(path: Path | None = None, start: float = 0.0, end: float = math.inf) -> Iterator[AnyEvent]:
    """The events whose timestamps lie from `start` up to `end` (Unix times), run by run, as they were sent."""
    for run in runs(path):
        for file in run:
            if file.end() >= start:
                for when, record in file.entries():
                    if start <= when < end and not isinstance(record, Mark):
                        yield record


def runs(path: Path | None = None) -> list[list[JournalFile]]:
    """The files of each process that wrote to the journal, oldest first."""
    by_run: dict[tuple[str, str], list[JournalFile]] = {}
    for file in journal_files(path):
        by_run.setdefault((file.header.node, file.header.run), []).append(file)
    return [sorted(run, key=lambda file: file.number) for run in by_run.values()]
