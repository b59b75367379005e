"""The as-run log: what each source had on air, item by item, and what went wrong."""

import math
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from stream_seg.journal.format import ALIVE_SECONDS, BURST_SECONDS, LATEST_TIME, clip_name, spoken_duration
from stream_seg.journal.items import SHORTEST_SECONDS, Programme, main_content
from stream_seg.journal.session import Fault, Play, Session
from stream_seg.journal.timeline import Interval, between, length, merged, within

# When listeners got no programme, or nobody knows what they got.
OUTAGES = ("offline", "dead_air", "noise", "tone", "loop", "gap")
_WHOLE_SHARE = 0.9  # of a known recording; a spot that was cut shorter is no proof of a play
RESTART_SECONDS = 600.0  # a title or a fault that the next run finds within this time is still the same one
_FOUND_AGAIN_SECONDS = 70.0  # a loop is dated from its first repeat
_LATE_SECONDS, _SPEED_TOLERANCE = 2.0, 0.005  # less is within the error of finding a recording


@dataclass(slots=True)
class Row:
    """`start` and `end` are what the wall clock showed, and `seconds` is the true length."""

    kind: Literal["item", "known", "alarm", "gap", "unmonitored", "clock_step"]
    start: float
    end: float
    seconds: float
    run: str = ""
    what: str = ""  # an item's main content, the alarm, or whether a known recording was played `whole` or in `part`
    title: str = ""
    content_seconds: dict[str, float] = field(default_factory=dict)
    loudness_lufs: float | None = None
    detail: str = ""
    clip: str = ""  # the name that an alarm's audio has, if it was kept
    stream: float = 0.0  # the stream time of its start; for a fault, roughly
    began_earlier: bool = False  # than the span, or than a restart

    def covers(self, moment: float) -> bool:
        return self.kind != "clock_step" and self.start <= moment < max(self.end, self.start + self.seconds)


class Watch(NamedTuple):
    """A session, and in steady time the parts of it that lie in the span, and its outages."""

    session: Session
    programme: Programme
    windows: list[Interval]
    outages: list[Interval]
    outage_starts: list[float]  # without one that goes on from before a restart


@dataclass(slots=True)
class SourceLog:
    node: str
    source: str
    run: str = ""  # only where runs overlap, and each has its own log
    rows: list[Row] = field(default_factory=list)
    watches: list[Watch] = field(default_factory=list)

    @property
    def monitored_seconds(self) -> float:
        return sum(length(watch.windows) for watch in self.watches)

    @property
    def outage_seconds(self) -> float:
        return sum(length(within(watch.outages, *window)) for watch in self.watches for window in watch.windows)

    @property
    def start(self) -> float:
        return min(min(row.start, row.end) for row in self.rows)

    @property
    def end(self) -> float:
        return max(max(row.start, row.end) for row in self.rows)

    @property
    def heard_seconds(self) -> float:
        return sum(row.seconds for row in self.rows if row.kind == "item")

    @property
    def content_seconds(self) -> dict[str, float]:
        total: dict[str, float] = defaultdict(float)
        for row in self.rows:
            for content, seconds in row.content_seconds.items():
                total[content] += seconds
        return total


def percent(content_seconds: dict[str, float], content: str) -> float | None:
    """The share of the time whose content is known."""
    total = sum(content_seconds.values())
    return 100 * content_seconds.get(content, 0.0) / total if total else None


def as_run(sessions: Iterable[Session], start: float, end: float) -> list[SourceLog]:
    """One log for each source on each node. What reaches over an end of the span is cut there."""
    by_source: dict[tuple[str, str], list[Session]] = defaultdict(list)
    for session in sorted(sessions, key=lambda session: session.taken_up):
        by_source[session.source, session.node].append(session)
    return [log for _, own in sorted(by_source.items()) for log in _logs(own, start, end)]


def _logs(sessions: list[Session], start: float, end: float) -> list[SourceLog]:
    node, source = sessions[0].node, sessions[0].source
    logs: dict[str, SourceLog] = {"": SourceLog(node, source)}
    blocks: dict[str, list[list[Row]]] = defaultdict(list)  # rows that stay together, whatever the clock did
    watching = [session for session in sessions if length([session.watched]) > 0]
    previous: dict[str, Session] = {}
    for session, run, repeated_seconds in _told_apart(watching):
        first, last = session.watched
        span = list(within(session.to_unix.showing([(start, min(end, LATEST_TIME))]), first, last))
        windows = list(within(span, first + repeated_seconds, last))
        faults, programme, audio = _faults(session), Programme(session), session.to_steady.showing(windows)
        if before := previous.get(run):
            _mark_what_goes_on(faults, before, session)
        previous[run] = session
        rows = [*_step_rows(session, start, end), *_item_rows(session, programme, audio)]
        with_burst = session.to_steady.showing(span)
        for play in session.plays:
            # It takes seconds to recognise a play, so one that began just before a restart is in this session alone.
            missed = before and play.start < BURST_SECONDS and _missed(before, play, session)
            rows += _known_rows(session, play, with_burst if missed else audio)
        rows += _fault_rows(session, faults, windows)
        if rows:
            log = logs.setdefault(run, SourceLog(node, source, run))
            outages = merged((fault.start, fault.end) for fault in faults if fault.name in OUTAGES)
            inherited = {fault.start for fault in faults if fault.goes_on}
            starts = [since for since, _ in outages if since not in inherited]
            log.watches.append(Watch(session, programme, windows, outages, starts))
            blocks[run].append([row for _, row in sorted(rows, key=lambda timed: timed[0])])
    if blocks or (sessions[0].taken_up < end and _last_seen(sessions) > start):
        blocks[next(iter(blocks), "")] += ([row] for row in _unmonitored_rows(sessions, watching, start, end))
    for run, own in blocks.items():
        logs[run].rows = [row for block in sorted(own, key=lambda block: block[0].start) for row in block]
    return [logs[run] for run in blocks if logs[run].rows]


def _told_apart(sessions: list[Session]) -> Iterator[tuple[Session, str, float]]:
    """Each session; its run, if another was at it too; and how much of its opening burst the one before had heard."""
    overlapping: set[str] = set()
    repeated: list[float] = []
    reached, latest_run = -math.inf, ""
    for session in sessions:
        first, last = session.watched
        overlaps = session.taken_up < reached - SHORTEST_SECONDS and session.run != latest_run
        overlapping.update([session.run, latest_run] if overlaps else [])
        repeated.append(max(reached - first, 0.0) if session.taken_up >= reached - SHORTEST_SECONDS else 0.0)
        reached, latest_run = max((reached, latest_run), (session.to_unix.ending(last), session.run))
    for session, seconds in zip(sessions, repeated, strict=True):
        yield session, session.run if session.run in overlapping else "", seconds


def _unmonitored_rows(sessions: list[Session], watching: list[Session], start: float, end: float) -> Iterator[Row]:
    """An open end of the span lies where the record does, and no span reaches into the future."""
    covered = merged(map(_covered, watching))
    now = time.time()
    sessions = [session for session in sessions if session.taken_up <= now] or sessions  # the rest had a wrong clock
    recorded = _last_seen(sessions)
    goes_on = not sessions[-1].stopped and now - recorded < 2 * ALIVE_SECONDS
    if (goes_on or sessions[-1].state == "listening") and covered and recorded - covered[-1][1] < ALIVE_SECONDS:
        recorded = covered[-1][1]  # the latest audio was still on its way
    last = min(end, now, recorded if end == math.inf or goes_on else now)
    ended = {_covered(session)[1]: session.cause for session in watching if session.state == "ended"}
    for since, until in between(covered, start or (covered[0][0] if covered else last), last):
        if until - since >= 2 * SHORTEST_SECONDS:
            detail = (ended[since] or "the source had ended") if since in ended else ""
            yield Row("unmonitored", since, until, until - since, detail=detail)


def _last_seen(sessions: list[Session]) -> float:
    return max(session.to_unix.ending(session.last_seen) for session in sessions)


def _covered(session: Session) -> Interval:
    """With the time that the clock skipped, for which there is a row of its own."""
    first, last = session.watched
    readings = [session.to_unix.starting(first), session.to_unix.ending(last)]
    readings += [reading for when, *both in session.to_unix.jumps() if first <= when <= last for reading in both]
    return max(min(readings), 0.0), max(readings)


def _step_rows(session: Session, start: float, end: float) -> Iterator[tuple[float, Row]]:
    """Like the other rows of a session, each with the steady time by which it is sorted."""
    first, last = session.watched
    for when, before, after in session.to_unix.jumps():
        earlier, later = sorted((before, after))
        if first <= when <= last and 0 <= earlier < end and start < later < LATEST_TIME:
            detail = (
                f"the clock was set {'forward' if after > before else 'back'} by {spoken_duration(later - earlier)}"
            )
            yield (
                when,
                Row("clock_step", before, after, 0.0, session.run, detail=detail, stream=_stream_time(session, when)),
            )


def _stream_time(session: Session, steady: float) -> float:
    return steady - session.to_steady.latest


def _heard_row(session: Session, kind: Literal["item", "known"], first: float, last: float) -> tuple[float, Row]:
    """For the audio between two stream times."""
    began = session.to_steady.starting(first)
    start, end = session.to_unix.starting(began), session.to_unix.ending(session.to_steady.ending(last))
    return began, Row(kind, start, end, last - first, session.run, stream=first)


def _item_rows(session: Session, programme: Programme, audio: list[Interval]) -> Iterator[tuple[float, Row]]:
    for item in programme.items:
        for first, last in within(audio, item.start, item.end):
            if (seconds := programme.seconds(first, last)) >= SHORTEST_SECONDS / 2:
                began, row = _heard_row(session, "item", first, last)
                row.seconds, row.content_seconds = seconds, programme.content_seconds(first, last)
                row.what, row.title, row.loudness_lufs = (
                    main_content(row.content_seconds),
                    item.title,
                    item.loudness_lufs,
                )
                row.began_earlier = first - item.start >= SHORTEST_SECONDS / 2
                yield began, row


def _missed(before: Session, play: Play, session: Session) -> bool:
    """Whether the session before has no record of this play."""
    since = session.to_unix.starting(session.to_steady.starting(play.start)) - BURST_SECONDS
    ends = (min(other.end, before.heard[1]) for other in before.plays if other.name == play.name)
    return all(before.to_unix.ending(before.to_steady.ending(end)) < since for end in ends)


def _known_rows(session: Session, play: Play, audio: list[Interval]) -> Iterator[tuple[float, Row]]:
    for first, last in within(audio, play.start, min(play.end, session.heard[1])):
        began, row = _heard_row(session, "known", first, last)
        row.title, row.began_earlier = play.name, first - play.start >= SHORTEST_SECONDS / 2
        row.what = "whole" if play.share >= _WHOLE_SHARE else "part"
        notes = {
            f"{play.share:.0%} of it": row.what == "part" and play.end < math.inf,
            f"from {spoken_duration(play.position)} into it": play.position > _LATE_SECONDS,
            f"at {play.speed:.1%} of its speed": abs(play.speed - 1) > _SPEED_TOLERANCE,
            "began earlier": row.began_earlier,
            "had not ended" if play.end == math.inf else "ended later": play.end > last + SHORTEST_SECONDS,
        }
        row.detail = "; ".join(note for note, holds in notes.items() if holds)
        if row.seconds >= SHORTEST_SECONDS / 2:
            yield began, row


def _faults(session: Session) -> list[Fault]:
    """The alarms, and the audio that was lost without one."""
    offline = sorted((fault for fault in session.alarms if fault.name == "offline"), key=lambda fault: fault.start)
    lost: dict[int, float] = defaultdict(float)  # by the offline alarm that it belongs to
    resumed: dict[int, float] = {}  # a server's opening burst brings audio from before the alarm's end
    faults = [fault for fault in session.alarms if fault.name != "offline"]
    gaps = list(session.gaps)
    if session.state == "trouble" and not (offline and offline[-1].end >= session.watched[1] - SHORTEST_SECONDS):
        gaps.append(Fault("gap", session.to_steady.ending(session.heard[1]), math.inf, session.cause))
    for gap in gaps:
        index = bisect_right(offline, gap.end, key=lambda fault: fault.start) - 1
        if index >= 0 and gap.start < offline[index].end and gap.end < math.inf:
            lost[index] += gap.end - gap.start
            resumed[index] = gap.end
        else:
            faults.append(gap)
    for index, fault in enumerate(offline):
        notes = [fault.detail, f"{spoken_duration(lost[index])} of audio lost" if lost[index] else ""]
        end = fault.end if fault.end == math.inf else min(fault.end, resumed.get(index, math.inf))
        faults.append(Fault(fault.name, fault.start, end, "; ".join(filter(None, notes)), fault.stamped))
    return faults


def _mark_what_goes_on(faults: list[Fault], previous: Session, session: Session) -> None:
    first = session.watched[0]
    if session.to_unix.starting(first) - previous.to_unix.ending(previous.watched[1]) <= RESTART_SECONDS:
        left_open = {fault.name for fault in previous.alarms if fault.end == math.inf or fault.ended_by_reload}
        for fault in faults:
            fault.goes_on = fault.name in left_open and fault.start <= first + _FOUND_AGAIN_SECONDS
            left_open.discard(fault.name)


def _fault_rows(session: Session, faults: list[Fault], windows: list[Interval]) -> Iterator[tuple[float, Row]]:
    for fault in faults:
        for first, last in within(windows, fault.start, fault.end):
            notes = [fault.detail, "goes on after a restart" * fault.goes_on]
            if fault.start < first - SHORTEST_SECONDS:
                notes.append("began earlier")
            if fault.end > last + SHORTEST_SECONDS:
                notes.append("had not ended" if fault.end == math.inf else "ended later")
            start, end = session.to_unix.starting(first), session.to_unix.ending(last)
            row = Row("gap" if fault.name == "gap" else "alarm", start, end, last - first, session.run, fault.name)
            row.stream, row.began_earlier = _stream_time(session, first), fault.goes_on or "began earlier" in notes
            row.detail = "; ".join(filter(None, notes))
            row.clip = clip_name(fault.stamped, session.node, session.source, fault.name) if row.kind == "alarm" else ""
            yield first, row
