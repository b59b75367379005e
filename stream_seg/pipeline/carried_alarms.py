"""Keeps a source's alarms open through a reload, so that each fault has one beginning and one end."""

from msgspec.structs import replace

from stream_seg.config.station import PROGRAMME_ALARMS, AlarmSettings
from stream_seg.events import Alarm
from stream_seg.sinks.base import GRACE_SECONDS, SourceStatus

_UNWATCHED = "it is no longer watched, so the fault may still be there"
_NOT_FOUND = "it was not found again after a reload"


class CarriedAlarms:
    """Those of one source, under whatever settings it has. Each end gets the duration of the whole fault."""

    def __init__(self) -> None:
        self._began: dict[str, float] = {}  # on the steady clock, since stream time starts anew
        # For alarms that the new stream would not end by itself: how much more audio disproves them.
        self._seconds_left: dict[str, float] = {}

    def carry(self, old: SourceStatus, rules: AlarmSettings | None) -> list[Alarm]:
        """Returns the ends of the alarms that these rules do not raise. Without rules, the source is gone."""
        now, ends = max(old.time, old.now), []
        self._seconds_left.clear()
        for name, alarm in old.alarms.items():
            self._began.setdefault(name, _steady_time(old, alarm.time))
            if rules is None or not rules.can_raise(name):
                ends.append(replace(alarm, active=False, time=now, decided=now, detail=_UNWATCHED))
            elif name == "offline":
                self._seconds_left[name] = 0.0
            elif name in PROGRAMME_ALARMS:  # their detectors must listen for a while before they find anything
                self._seconds_left[name] = rules.longest_delay_seconds(name) + GRACE_SECONDS
        return ends

    def hear(self, source: SourceStatus, seconds: float) -> list[Alarm]:
        """Returns the ends that this much more audio proves. They date from the reload."""
        self._seconds_left = {name: left - seconds for name, left in self._seconds_left.items()}
        over = [source.alarms[name] for name, left in self._seconds_left.items() if left <= 0]
        return [
            replace(alarm, active=False, time=0.0, decided=source.time, detail=_NOT_FOUND * (alarm.alarm != "offline"))
            for alarm in over
        ]

    def follow(self, source: SourceStatus, alarm: Alarm) -> Alarm | None:
        """What to send for this event of the source: nothing if it only finds again what is still open."""
        if alarm.alarm not in self._began:
            return alarm
        self._seconds_left.pop(alarm.alarm, None)
        if alarm.active:
            return None
        seconds = _steady_time(source, alarm.time) - self._began.pop(alarm.alarm)
        return replace(alarm, duration=round(max(seconds, 0.0), 3))


def _steady_time(source: SourceStatus, stream_time: float) -> float:
    return source.clock.origin_at(stream_time) + stream_time
