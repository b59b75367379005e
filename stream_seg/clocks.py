"""The three kinds of time, and what ties them together. docs/research/architecture.md explains the design.

Stream time counts samples. The steady clock measures waits and lateness. The wall clock only labels moments, since
it may be set to anything at any time.
"""

import math
import time
from collections import deque
from dataclasses import dataclass

from stream_seg import system
from stream_seg.system import steady as steady

_STEP_SECONDS = 0.5  # a smaller correction of the wall clock is followed without a word
_READING_SECONDS = 0.002  # how far apart two clocks may be read, and still be compared
_WALL_TICK_SECONDS = time.get_clock_info("time").resolution  # up to 16 ms on Windows

# Longer than any burst or HLS segment. A shorter window would follow a slow source's drift more closely.
_WINDOW_SECONDS = 30.0
_JITTER_SECONDS = 0.1  # lag below this harms no beat
# Lag stays if audio keeps the clock's pace for this long, in this many arrivals. Less would mistake a slow burst.
_SETTLE_SECONDS, _SETTLE_ARRIVALS = 0.2, 3
_REMEMBERED_LAGS = 256


def suspended_seconds() -> float:
    """Grows by the length of each suspend."""
    return steady() - system.awake_seconds()


class WallClock:
    """Unix time as the steady clock plus an offset, so that it jumps only when `follow` says so."""

    def __init__(self) -> None:
        self.offset = time.time() - steady()

    def now(self) -> float:
        return steady() + self.offset

    def follow(self) -> float:
        """Take over the system's time. Returns the seconds by which it has stepped, which are mostly 0."""
        before, unix_time, after = steady(), time.time(), steady()
        change = unix_time - after - self.offset
        if after - before > _READING_SECONDS or abs(change) < _READING_SECONDS + _WALL_TICK_SECONDS:
            return 0.0
        self.offset += change
        return change if abs(change) >= _STEP_SECONDS else 0.0


wall = WallClock()


@dataclass(slots=True)
class _Lag:
    """Audio that has come late since `stream_time`, and has not gained on the clock since `arrival`."""

    stream_time: float
    arrival: float
    least: float
    first: float
    paced_arrivals: int = 0
    shortest_wait: float = math.inf


class StreamClock:
    """Finds a stream's origin: the steady time of its stream time 0.

    Audio can arrive late but never before it was made, so the best estimate is the least of (arrival − stream time).
    Taking the least over recent arrivals only lets it follow a sound card or an encoder whose clock drifts.

    Late audio that comes in a rush is a backlog, and is late indeed. Late audio at the clock's pace is what a listener
    now hears, so the origin moves to it.
    """

    def __init__(self) -> None:
        self._earlier: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED_LAGS)  # until when which origin held
        self.set(0.0)

    @property
    def now(self) -> float:
        return steady() - self.origin

    def set(self, stream_time: float) -> None:
        """Declare that it is `stream_time` just now. The next arrival overrules that."""
        self.origin = steady() - stream_time
        self._earlier.clear()
        self._least = self._least_before = math.inf
        self._window_began = -math.inf
        self._last = self._checkpoint = (-math.inf, -math.inf)
        self._lag: _Lag | None = None

    def origin_at(self, stream_time: float) -> float:
        """The origin that held at that time, before any later lag."""
        origin = self.origin
        for until, earlier in reversed(self._earlier):
            if stream_time > until:
                break
            origin = earlier
        return origin

    def observe(self, stream_time: float, arrival: float) -> None:
        """Audio up to `stream_time` had come by the steady time `arrival`."""
        offset = arrival - stream_time
        # Windows are measured in stream time, so that a pause alone forgets nothing.
        if stream_time - self._window_began > _WINDOW_SECONDS:
            self._least_before, self._least, self._window_began = self._least, math.inf, stream_time
        self._least = min(self._least, offset)
        self.origin = min(self._least, self._least_before)
        if offset - self.origin > _JITTER_SECONDS:
            self._weigh_lag(stream_time, arrival)
        else:
            self._lag = None
            if self._earlier:
                self._forget_lag_if_rushing(stream_time, arrival)
        self._last = stream_time, arrival

    def _weigh_lag(self, stream_time: float, arrival: float) -> None:
        lag, offset = self._lag, arrival - stream_time
        seconds, wait = stream_time - self._last[0], arrival - self._last[1]
        if lag is None or offset < lag.first - _JITTER_SECONDS / 2:
            self._lag = _Lag(lag.stream_time if lag else self._last[0], arrival, offset, offset)
            return
        lag.least = min(lag.least, offset)
        if wait > seconds / 2:
            lag.paced_arrivals += 1
            lag.shortest_wait = min(lag.shortest_wait, wait)
        # A source that delivers seldom is that much late by nature, and to follow it would make timestamps wander.
        lasting = lag.paced_arrivals >= _SETTLE_ARRIVALS and arrival - lag.arrival >= _SETTLE_SECONDS
        if lasting and lag.least - self.origin > lag.shortest_wait:
            self._earlier.append((lag.stream_time, self.origin))
            self.origin = self._least = self._least_before = lag.least
            self._window_began, self._checkpoint, self._lag = stream_time, (arrival, lag.least), None

    def _forget_lag_if_rushing(self, stream_time: float, arrival: float) -> None:
        """A source that seemed to stay behind may catch up after all, and what it then hurries through is old."""
        checked, origin_then = self._checkpoint
        if arrival - checked > _SETTLE_SECONDS:
            self._checkpoint = arrival, self.origin
        elif self.origin < origin_then - _JITTER_SECONDS:
            while self._earlier and stream_time - self._earlier[-1][0] < _WINDOW_SECONDS:
                self.origin = self._least = min(self.origin, self._earlier.pop()[1])
