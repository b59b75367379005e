"""An `[[alarms.planned_silence]]` entry: when a station is meant to be silent."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from msgspec import field

from stream_seg.config.table import Table
from stream_seg.errors import suggestion

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class PlannedSilence(Table, frozen=True):
    """Two times of day, which repeat, or two dates with times. Each is text or one of TOML's own time values."""

    start: Any = field(name="from")
    end: Any = field(name="to")
    days: tuple[str, ...] = ()  # the days on which it begins; none: every day
    timezone: str | None = None  # None: this machine's

    def __post_init__(self) -> None:
        start, end = _moment(str(self.start)), _moment(str(self.end))
        zone = time_zone(self.timezone)
        for day in self.days:
            weekday(day)
        if isinstance(start, time) and isinstance(end, time):
            if start == end != time(0):
                raise ValueError('from and to are the same; a whole day is from "00:00" to "24:00"')
        elif isinstance(start, time) or isinstance(end, time) or self.days:
            raise ValueError("give from and to as two times of day, or as two dates with times and no days")
        elif unix_time(start, zone) >= unix_time(end, zone):
            raise ValueError("to must come after from")

    def covers(self, when: float) -> bool:
        """Whether this Unix time falls inside. Times of day follow the zone's clocks through daylight saving."""
        start, end = _moment(str(self.start)), _moment(str(self.end))
        zone = time_zone(self.timezone)
        if isinstance(start, datetime) or isinstance(end, datetime):
            assert isinstance(start, datetime)
            assert isinstance(end, datetime)
            return unix_time(start, zone) <= when < unix_time(end, zone)
        now = datetime.fromtimestamp(when, zone)
        if now.time() >= start and (now.time() < end or end <= start):
            began = now
        elif now.time() < end <= start:
            began = now - timedelta(days=1)
        else:
            return False
        return not self.days or began.weekday() in map(weekday, self.days)


def unix_time(moment: datetime, zone: tzinfo | None) -> float:
    """`moment` is read in `zone`, or in this machine's, unless it has an offset of its own."""
    try:
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (OSError, OverflowError):  # Windows knows its own zone only from 1970 to 3000
        return moment.replace(tzinfo=UTC).timestamp()


@cache
def time_zone(name: str | None) -> ZoneInfo | None:
    """The zone of this name, in any letter case."""
    if name is None:
        return None
    names = {known.lower(): known for known in available_timezones()}
    if name.lower() not in names:
        raise ValueError(f"unknown time zone {name!r}; give one such as Europe/Berlin or UTC")
    return ZoneInfo(names[name.lower()])


@cache
def weekday(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 2 and day.startswith(name.lower()):
            return number
    raise ValueError(f"unknown day {name!r}; {suggestion(name, _DAYS)}")


def time_of_day(text: str) -> time | None:
    """Reads 6:00, 06.00, 18:00:30, 6pm and 6:30 PM. 24:00 is midnight."""
    match = re.fullmatch(r"(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m\.?)?", text.strip().lower())
    if not match or not (match[2] or match[4]):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (match[4] == "p")
    return (
        time(hour % 24, minute, second) if (hour, minute, second) <= (24, 0, 0) and max(minute, second) < 60 else None
    )


@cache
def _moment(text: str) -> time | datetime:
    if (clock := time_of_day(text)) is not None:
        return clock
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f'{text!r} is not a time; write it as "23:30" or "2026-12-24 23:30"') from None
