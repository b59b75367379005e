"""Sorts a journal's lines into sessions: what one process heard of one source."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from stream_seg.errors import InputError, suggestion
from stream_seg.events import Alarm, AnyEvent, Boundary, Content, Gap, Item, Title
from stream_seg.journal.format import Mark
from stream_seg.journal.reader import JournalFile, runs

# An item is written when it ends, so files this near the span are read too.
_MARGIN_SECONDS = 3_600.0


@dataclass(slots=True)
class Fault:
    alarm: str
    start: float
    end: float  # infinite if the session ended first
    detail: str


@dataclass(slots=True)
class Session:
    """All times are Unix times."""

    node: str
    source: str
    start: float
    end: float
    boundaries: list[float] = field(default_factory=list)
    contents: list[tuple[float, str]] = field(default_factory=list)
    titles: list[tuple[float, str]] = field(default_factory=list)
    loudness: list[tuple[float, float | None]] = field(default_factory=list)  # by the middle of each item
    gaps: list[Fault] = field(default_factory=list)
    alarms: list[Fault] = field(default_factory=list)
    _active: dict[str, Fault] = field(default_factory=dict)

    def add(self, when: float, event: AnyEvent) -> None:
        until = when
        match event:
            case Boundary():
                self.boundaries.append(when)
            case Content():
                self.contents.append((when, event.content))
            case Title():
                self.titles.append((when, event.title))
            case Item():
                until += event.duration
                self.loudness.append((when + event.duration / 2, event.loudness_lufs))
            case Gap():
                until += event.duration
                self.gaps.append(Fault("gap", when, until, event.cause))
            case Alarm(active=True):
                if event.alarm not in self._active:
                    self._active[event.alarm] = Fault(event.alarm, when, math.inf, event.detail)
                    self.alarms.append(self._active[event.alarm])
                until += event.duration
            case Alarm():
                if fault := self._active.pop(event.alarm, None):
                    fault.end = when
            case _:
                return
        # A server's opening burst is audio from before the source was taken up.
        self.start = min(self.start, when)
        self.end = max(self.end, min(until, when + 1e9))


def read_sessions(path: Path | None, start: float, end: float, sources: Collection[str] = ()) -> list[Session]:
    """The sessions in and near a span, of these sources or of all."""
    sessions: list[Session] = []
    known: set[str] = set()
    for run in runs(path):
        known.update(name for file in run for name in file.header.sources)
        near = [file for file in run if file.start < end + _MARGIN_SECONDS and file.end() > start - _MARGIN_SECONDS]
        sessions += _sessions_of(near, sources, known)
    for name in sources:
        if name not in known and known:
            raise InputError(f"the journal has no source {name!r} in that span; {suggestion(name, sorted(known))}")
    return sessions


def _sessions_of(files: list[JournalFile], sources: Collection[str], known: set[str]) -> list[Session]:
    sessions: list[Session] = []
    current: dict[str, Session] = {}

    def begin(name: str, when: float) -> None:
        known.add(name)
        if not sources or name in sources:
            current[name] = Session(files[0].header.node, name, when, when)
            sessions.append(current[name])

    for file in files:
        resumed = set(file.header.sources) - set(current)
        for name in resumed:
            begin(name, file.start)
        for when, event in file.state():
            if event.source in resumed and event.source in current and not isinstance(event, Mark):
                current[event.source].add(when, event)
                current[event.source].start = file.start  # what came before is not known
        for when, record in file.entries():
            if not isinstance(record, Mark):
                if session := current.get(record.source):
                    session.add(when, record)
            elif record.mark == "start":
                begin(record.source, when)
            else:
                stopped = current.pop(record.source, None)
                for session in current.values() if record.mark == "alive" else filter(None, [stopped]):
                    session.end = max(session.end, when)
    return sessions
