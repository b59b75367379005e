"""The as-run log: what each source had on air, item by item, and what went wrong."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from stream_seg.journal.format import clip_name, spoken_duration
from stream_seg.journal.sessions import Fault, Session

OUTAGES = ("offline", "dead_air", "noise", "gap")  # when listeners got no programme, or nobody knows what they got

_ITEM_GAP_SECONDS = 5.0  # a longer gap ends the item
_SHORTEST_SECONDS = 0.5  # less is rounding between two clocks
_TITLE_LEAD_SECONDS = 15.0  # playout systems change the title about this near an item's start

Interval = tuple[float, float]


@dataclass(slots=True)
class Row:
    kind: Literal["item", "alarm", "gap", "unmonitored"]
    start: float
    end: float
    what: str = ""  # an item's main content, or the alarm
    title: str = ""
    content_seconds: dict[str, float] = field(default_factory=dict)
    loudness_lufs: float | None = None
    detail: str = ""
    clip: str = ""  # the name that an alarm's audio has, if it was kept

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(slots=True)
class SourceLog:
    node: str
    source: str
    rows: list[Row] = field(default_factory=list)
    monitored_seconds: float = 0.0

    @property
    def start(self) -> float:
        return self.rows[0].start

    @property
    def end(self) -> float:
        return max(row.end for row in self.rows)

    @property
    def content_seconds(self) -> dict[str, float]:
        total: dict[str, float] = defaultdict(float)
        for row in self.rows:
            for content, seconds in row.content_seconds.items():
                total[content] += seconds
        return total

    @property
    def outages(self) -> list[Interval]:
        return _merged((row.start, row.end) for row in self.rows if row.kind != "item" and row.what in OUTAGES)

    @property
    def outage_seconds(self) -> float:
        return sum(end - start for start, end in self.outages)


def percent(content_seconds: dict[str, float], content: str) -> float | None:
    """The share of the time whose content is known."""
    total = sum(content_seconds.values())
    return 100 * content_seconds.get(content, 0.0) / total if total else None


def as_run(sessions: Iterable[Session], start: float, end: float) -> list[SourceLog]:
    """One log for each source on each node. What reaches over an end of the span is cut there."""
    by_source: dict[tuple[str, str], list[Session]] = defaultdict(list)
    for session in sessions:
        by_source[session.source, session.node].append(session)
    logs = []
    for (source, node), own in sorted(by_source.items()):
        log = SourceLog(node, source)
        for session in own:
            if (first := max(start, session.start)) < (last := min(end, session.end)):
                log.rows += [*_items(session, first, last), *_faults(session, first, last)]
        covered = _merged((session.start, session.end) for session in own)
        log.monitored_seconds = sum(max(0.0, min(end, last) - max(start, first)) for first, last in covered)
        for (_, stopped), (resumed, _) in pairwise(covered):
            if min(end, resumed) - max(start, stopped) >= _SHORTEST_SECONDS:
                log.rows.append(Row("unmonitored", max(start, stopped), min(end, resumed)))
        log.rows.sort(key=lambda row: row.start)
        logs += [log] if log.rows else []
    return logs


def _merged(intervals: Iterable[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _time(entry: tuple[float, object]) -> float:
    return entry[0]


def _unheard(session: Session) -> list[Interval]:
    """A gap is written when audio returns, so an outage that outlasted the session has only its alarm."""
    lasting = [fault for fault in session.alarms if fault.alarm == "offline" and fault.end >= session.end - 0.05]
    long_gaps = [gap for gap in session.gaps if gap.end - gap.start > _ITEM_GAP_SECONDS]
    return _merged((fault.start, fault.end) for fault in (*lasting, *long_gaps))


def _items(session: Session, first: float, last: float) -> Iterator[Row]:
    contents, titles = sorted(session.contents, key=_time), sorted(session.titles, key=_time)
    loudness = sorted(session.loudness, key=_time)
    unheard = _unheard(session)
    cuts = sorted({session.start, session.end, *session.boundaries, *(edge for gap in unheard for edge in gap)})
    for began, ended in pairwise(cuts):
        row, middle = Row("item", max(began, first), min(ended, last)), (began + ended) / 2
        gap = bisect_right(unheard, middle, key=_time) - 1
        if row.seconds < _SHORTEST_SECONDS or (gap >= 0 and middle <= unheard[gap][1]):
            continue
        row.content_seconds = _content_seconds(contents, row.start, row.end)
        row.what = max(row.content_seconds, key=row.content_seconds.__getitem__, default="")
        if index := bisect_right(titles, middle, key=_time):
            # The last song's title usually stays up through the talk after it.
            since, title = titles[index - 1]
            row.title = title if row.what in ("music", "") or since >= began - _TITLE_LEAD_SECONDS else ""
        if (index := bisect_left(loudness, began, key=_time)) < len(loudness) and loudness[index][0] < ended:
            row.loudness_lufs = loudness[index][1]
        yield row


def _content_seconds(contents: list[tuple[float, str]], start: float, end: float) -> dict[str, float]:
    seconds: dict[str, float] = {}
    changes = contents[max(0, bisect_right(contents, start, key=_time) - 1) : bisect_left(contents, end, key=_time)]
    for (since, content), (until, _) in pairwise([*changes, (end, "")]):
        seconds[content] = seconds.get(content, 0.0) + until - max(since, start)
    return seconds


def _faults(session: Session, first: float, last: float) -> Iterator[Row]:
    offline = sorted((fault for fault in session.alarms if fault.alarm == "offline"), key=lambda fault: fault.start)
    lost: dict[float, float] = defaultdict(float)  # by the start of the offline alarm that they belong to
    faults = list(session.alarms)
    for gap in session.gaps:
        index = bisect_right(offline, gap.end, key=lambda fault: fault.start) - 1
        if index >= 0 and gap.start < offline[index].end:
            lost[offline[index].start] += gap.end - gap.start
        else:
            faults.append(gap)
    for fault in faults:
        if fault.start < last and fault.end > first:
            yield _fault_row(session, fault, first, last, lost.get(fault.start) if fault.alarm == "offline" else None)


def _fault_row(session: Session, fault: Fault, first: float, last: float, lost_seconds: float | None) -> Row:
    notes = [fault.detail]
    if lost_seconds:
        notes.append(f"{spoken_duration(lost_seconds)} of audio lost")
    if fault.start < first:
        notes.append("began earlier")
    if fault.end > last:
        notes.append("had not ended" if fault.end == math.inf else "ended later")
    row = Row("gap" if fault.alarm == "gap" else "alarm", max(fault.start, first), min(fault.end, last), fault.alarm)
    row.detail = "; ".join(filter(None, notes))
    row.clip = clip_name(fault.start, session.node, session.source, fault.alarm) if row.kind == "alarm" else ""
    return row
