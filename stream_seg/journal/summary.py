"""Sums up a source's as-run log by the hour or the day."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Literal, NamedTuple

from stream_seg.config.schedule import unix_time
from stream_seg.errors import SettingsError
from stream_seg.journal.as_run import RESTART_SECONDS, Row, SourceLog, Watch
from stream_seg.journal.format import local_time
from stream_seg.journal.loudness import Loudness, Measured
from stream_seg.journal.timeline import length, within

Unit = Literal["hour", "day"]

MAX_PERIODS = 100_000
TOLERANCE_LU = 1.0  # EBU R128's for live programmes


class Target(NamedTuple):
    lufs: float = -23.0
    peak_dbtp: float = -1.0

    def verdict(self, measured: Measured) -> str:
        """By the figures as they are shown."""
        if measured.integrated_lufs is None or measured.true_peak_dbtp is None:
            return ""
        off = round(measured.integrated_lufs - self.lufs, 1)
        faults = {
            "too loud": off > TOLERANCE_LU,
            "too quiet": off < -TOLERANCE_LU,
            "peaks too high": round(measured.true_peak_dbtp, 1) > self.peak_dbtp,
        }
        return ", ".join(fault for fault, found in faults.items() if found) or "ok"


@dataclass(slots=True)
class Period:
    """An outage, an alarm or a play is counted where it begins."""

    start: float
    end: float
    monitored_seconds: float = 0.0
    heard_seconds: float = 0.0
    content_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    outage_seconds: float = 0.0
    outages: int = 0
    alarms: int = 0
    plays: Counter[tuple[str, str]] = field(default_factory=Counter)  # by `title`, `whole` or `part`, and name
    loudness: list[Loudness] = field(default_factory=list)


def edges(start: float, end: float, unit: Unit, zone: tzinfo | None) -> list[float]:
    """Where the clock's hours or days begin, from the last one by `start` to the first one from `end` on."""
    if (end - start) / (3_600 if unit == "hour" else 86_400) > MAX_PERIODS:
        raise SettingsError(f"that is over the limit of {MAX_PERIODS} {unit}s; give a shorter span")

    def clock(time: float) -> datetime:
        """Without an offset, which would not follow summer time; `fold` marks the hour that comes twice."""
        moment = local_time(time, zone).replace(tzinfo=None, fold=0)
        return moment.replace(fold=int(unix_time(moment, zone) < time - 1))

    moment = clock(start).replace(minute=0, second=0, microsecond=0)
    found = [unix_time(moment if unit == "hour" else moment.replace(hour=0, fold=0), zone)]
    while found[-1] < end or len(found) < 2:
        if unit == "hour":
            following = clock(found[-1] + 5_400).replace(minute=0)
        else:
            following = (clock(found[-1]) + timedelta(days=1)).replace(hour=0, fold=0)
        found.append(max(unix_time(following, zone), found[-1] + 1_800))
    return found


def summarise(log: SourceLog, unit: Unit, zone: tzinfo | None) -> list[Period]:
    """From the first that was monitored to the last."""
    if not (rows := [row for row in log.rows if row.kind not in ("unmonitored", "clock_step")]):
        return []
    times = [time for row in rows for time in (row.start, row.end)]
    starts = edges(min(times), max(times), unit, zone)
    periods = [Period(start, end) for start, end in pairwise(starts)]
    for watch in log.watches:
        _add_watch(watch, periods, starts)
    for row in _beginnings(rows):
        period = periods[min(bisect_right(starts, row.start), len(periods)) - 1]
        if row.kind == "alarm":
            period.alarms += 1
        else:
            period.plays["title" if row.kind == "item" else row.what, row.title] += 1
    return periods


def together(periods: list[Period]) -> Period:
    total = Period(periods[0].start, periods[-1].end)
    for period in periods:
        total.monitored_seconds += period.monitored_seconds
        total.heard_seconds += period.heard_seconds
        total.outage_seconds += period.outage_seconds
        total.outages += period.outages
        total.alarms += period.alarms
        total.plays.update(period.plays)
        total.loudness += period.loudness
        for content, seconds in period.content_seconds.items():
            total.content_seconds[content] += seconds
    return total


def _beginnings(rows: list[Row]) -> Iterator[Row]:
    last_title: Row | None = None
    for row in rows:
        is_new = not row.began_earlier and (row.kind == "alarm" or bool(row.title))
        if row.kind == "item" and row.title:
            if last_title and last_title.title == row.title and last_title.run != row.run:
                is_new &= row.start - last_title.end > RESTART_SECONDS
            last_title = row
        if is_new:
            yield row


def _add_watch(watch: Watch, periods: list[Period], starts: list[float]) -> None:
    session, (first, last) = watch.session, watch.session.watched
    readings = [session.to_unix.starting(first), session.to_unix.ending(last)]
    readings += [reading for _, *both in session.to_unix.jumps() for reading in both]
    near = periods[max(bisect_right(starts, min(readings)) - 1, 0) : bisect_left(starts, max(readings))]
    steady = [
        (since, until, period)
        for start, end, period in session.to_unix.showing_each([(each.start, each.end, each) for each in near])
        for since, until in within(watch.windows, start, end)
    ]
    outage_starts = watch.outage_starts
    for since, until, period in steady:
        period.monitored_seconds += until - since
        period.outage_seconds += length(within(watch.outages, since, until))
        # One that was under way as the monitoring began has no earlier period to be counted in.
        period.outages += bisect_left(outage_starts, until) - bisect_left(outage_starts, since) * (since > first)
    records = sorted(session.loudness, key=_middle)
    for since, until, period in session.to_steady.showing_each(steady):
        period.heard_seconds += watch.programme.seconds(since, until)
        for content, seconds in watch.programme.content_seconds(since, until).items():
            period.content_seconds[content] += seconds
        period.loudness += records[bisect_left(records, since, key=_middle) : bisect_left(records, until, key=_middle)]


def _middle(record: Loudness) -> float:
    return record.time + record.seconds / 2
