"""A session: what one process heard of one source, gathered from the journal's lines.

It has three kinds of time. What was heard is kept in stream time, so that its length is that of its audio. What went
wrong is kept in steady time: Unix time as the wall clock would have gone on, had nobody set it. Unix time is for show.
"""

import math
from dataclasses import dataclass

from stream_seg.events import Alarm, AnyEvent, Boundary, Content, Gap, Item, Known, Title
from stream_seg.journal.format import ALIVE_SECONDS, BURST_SECONDS, EPOCH_TOLERANCE_SECONDS, Mark
from stream_seg.journal.loudness import Loudness
from stream_seg.journal.timeline import Interval, Offsets

_LONGEST_SECONDS = 1e9  # beyond this, a stream time or a length is damage
# Where marks do not say so, timestamps that jump by more than any burst or short stall show that the clock was set.
_UNMARKED_STEP_SECONDS = 120.0
_ROUNDING_SECONDS = 0.002
_RELOADED = "the source was reloaded"  # older journals end an alarm with this `detail`, though its fault may go on


@dataclass(slots=True)
class Fault:
    """An alarm or a gap, in steady time."""

    name: str
    start: float
    end: float  # infinite if the session ended first
    detail: str
    stamped: float = 0.0  # the Unix time on its event, by which its audio is named
    goes_on: bool = False  # from before a restart
    ended_by_reload: bool = False


@dataclass(slots=True)
class Play:
    """Of a known recording, in stream time."""

    name: str
    start: float
    end: float  # infinite if the session ended first
    position: float  # where in the recording it began
    speed: float
    share: float = 0.0  # of the recording that was heard, once it has ended


class Session:
    def __init__(self, node: str, run: str, source: str, taken_up: float) -> None:
        self.node, self.run, self.source, self.taken_up = node, run, source, taken_up
        self.to_steady = Offsets(taken_up)  # from stream time
        self.to_unix = Offsets()  # from steady time
        self.state, self.cause = "", ""  # empty where the journal has no marks of state
        self.last_seen = taken_up  # the steady time of the process's last sign of life
        self.stopped = False
        self.boundaries: list[float] = []
        self.contents: list[tuple[float, str]] = []
        self.titles: list[tuple[float, str]] = []
        self.items: list[tuple[float, float, float | None]] = []  # start, end and loudness
        self.loudness: list[Loudness] = []
        self.plays: list[Play] = []
        self.lost: list[Interval] = []
        self.gaps: list[Fault] = []
        self.alarms: list[Fault] = []
        self._active: dict[str, Fault] = {}
        self._playing: dict[str, Play] = {}
        self._earliest, self._heard_until = math.inf, 0.0
        self._resumed = self._placed = self._finished = False
        self._stalled_seconds = 0.0
        self._last_alive, self._is_regular, self._leapt_seconds = taken_up, False, 0.0

    @property
    def heard(self) -> Interval:
        """From when until when there was audio, in stream time and with its gaps."""
        first = max(self.taken_up - self.to_steady.starting(0.0), 0.0)
        first = first if self._resumed else min(first, self._earliest)
        if offline := self._active.get("offline"):
            last = self._heard_until if self.state else offline.start - self.to_steady.latest
        elif self.state or self._finished:
            last = self._heard_until
        else:
            last = max(self._heard_until, self.last_seen - self.to_steady.latest)
        return first, max(first, min(last, self._heard_until) if self._finished else last)

    @property
    def watched(self) -> Interval:
        """From when until when the source was heard or was being tried, in steady time."""
        first, last = self.heard
        end = self.to_steady.ending(last)
        if self.state == "trouble" or "offline" in self._active:
            end = max(end, self.last_seen)
        return self.to_steady.starting(first), end

    def resume(self, state: list[tuple[float, AnyEvent | Mark]]) -> None:
        """Take up from a file's header, with what was in force then."""
        for when, record in sorted(state, key=lambda entry: isinstance(entry[1], Mark)):
            self._placed = False  # those epochs may be old, so any later one overrules them
            self.add(min(when, self.taken_up) if isinstance(record, Alarm) else when, record)
        self._resumed, self._placed, self.last_seen = True, False, self.taken_up

    def add(self, when: float, record: AnyEvent | Mark) -> None:
        """Take the next line that concerns this source, and the Unix time on it."""
        if isinstance(record, Mark):
            self._add_mark(when - self.to_unix.latest, record)
        elif 0 <= record.time < _LONGEST_SECONDS and 0 <= record.decided < _LONGEST_SECONDS:
            if not self.state and not (self._placed and isinstance(record, Alarm) and record.alarm == "offline"):
                self._infer_epoch(record.decided, when - record.time)
            self._earliest = min(self._earliest, record.time)
            if isinstance(record, Alarm):
                self._add_alarm(when, record)
            else:
                self._add_heard(when - self.to_unix.latest, record)

    def add_unfinished(self, loudness: Loudness) -> None:
        """Unless those minutes have been journalled whole since."""
        if not self.loudness or self.loudness[-1].time < loudness.time:
            self.loudness.append(loudness)

    def _add_mark(self, steady: float, mark: Mark) -> None:
        self.last_seen, self.stopped = steady, mark.mark == "stop"
        if not self.state:
            self._discount_leaps(steady, mark)
        if mark.loudness:
            self.loudness.append(mark.loudness.packed())
        if mark.mark == "clock_step":
            self.to_unix.change(steady, self.to_unix.latest + mark.seconds)
        if (time := mark.heard.get(self.source)) is not None:
            self._heard_until = time
            if mark.mark == "state":
                self.state, self.cause, self._earliest = mark.state, mark.cause, min(self._earliest, time)
                self._place(time, mark.epoch - self.to_unix.latest)

    def _discount_leaps(self, steady: float, mark: Mark) -> None:
        """Signs of life come at a fixed pace, so a leap between two is a step that no event has shown yet."""
        if mark.mark == "alive":
            leap, self._last_alive = steady - self._last_alive - ALIVE_SECONDS, steady
            if abs(leap) > _UNMARKED_STEP_SECONDS:
                self._leapt_seconds += leap
            elif abs(leap) < ALIVE_SECONDS / 10:
                self._is_regular = True
        self.last_seen -= self._leapt_seconds * self._is_regular

    def _infer_epoch(self, time: float, epoch: float) -> None:
        jump = epoch - self.to_unix.latest - self.to_steady.latest
        if self._placed and not -_UNMARKED_STEP_SECONDS < jump < _UNMARKED_STEP_SECONDS + self._stalled_seconds:
            self.to_unix.change(time + self.to_steady.latest, self.to_unix.latest + jump)
        else:
            self._place(time, epoch - self.to_unix.latest)

    def _place(self, time: float, origin: float) -> None:
        """From stream time `time` on, stream time 0 lies at the steady time `origin`."""
        if not self._placed or time == 0 or (time < BURST_SECONDS and origin < self.to_steady.starting(0.0)):
            self.to_steady, self._placed = Offsets(origin), True
        elif abs(origin - self.to_steady.latest) > EPOCH_TOLERANCE_SECONDS:
            self.to_steady.change(time, origin)

    def _add_alarm(self, when: float, alarm: Alarm) -> None:
        steady = when - self.to_unix.latest
        if alarm.alarm != "offline" and not self._finished:
            self._heard_until = max(self._heard_until, alarm.decided)
        if alarm.active and alarm.alarm not in self._active:
            self._active[alarm.alarm] = Fault(alarm.alarm, steady, math.inf, alarm.detail, when)
            self.alarms.append(self._active[alarm.alarm])
            self.last_seen = max(self.last_seen, steady + _clamped(alarm.duration))
        elif not alarm.active and (fault := self._active.get(alarm.alarm)):
            fault.end, fault.ended_by_reload = steady, alarm.detail == _RELOADED
            self.last_seen = max(self.last_seen, steady)
            # A reload ends the alarm, but has brought no audio.
            if alarm.alarm != "offline" or not self._finished:
                del self._active[alarm.alarm]
            if alarm.alarm == "offline":
                self._stalled_seconds = fault.end - fault.start

    def _add_heard(self, steady: float, event: AnyEvent) -> None:
        until, finished = event.decided, False
        match event:
            case Boundary():
                self.boundaries.append(event.time)
            case Content():
                self.contents.append((event.time, event.content))
            case Title():
                self.titles.append((event.time, event.title))
            case Known(active=True):
                self._playing[event.name] = Play(event.name, event.time, math.inf, event.position, event.speed)
                self.plays.append(self._playing[event.name])
            case Known():
                finished = self._finished  # the stream's end ends a play too
                if play := self._playing.pop(event.name, None):
                    play.end, play.speed = event.time, event.speed
                    play.share = (event.position - play.position) / event.length if event.length > 0 else 0.0
            case Item():
                end = event.time + _clamped(event.duration)
                self.items.append((event.time, end, event.loudness_lufs))
                # Only the stream's end closes an item on the spot, and without a boundary.
                bounded = self.boundaries and abs(self.boundaries[-1] - end) < _ROUNDING_SECONDS
                until, finished = max(until, end), abs(end - until) < _ROUNDING_SECONDS and not bounded
            case Gap():
                seconds = _clamped(event.duration)
                self.lost.append((event.time, event.time + seconds))
                self.gaps.append(Fault("gap", steady, steady + seconds, event.cause))
                until = max(until, event.time + seconds)
        self._heard_until, self._finished = max(self._heard_until, until), finished


def _clamped(seconds: float) -> float:
    return min(max(seconds, 0.0), _LONGEST_SECONDS)
