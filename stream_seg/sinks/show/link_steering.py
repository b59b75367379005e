"""Brings a Link session onto the beat grid: by bending its tempo a little, and by a jump only when it is far off."""

import math
from collections import deque
from dataclasses import dataclass

from stream_seg.events import Beat
from stream_seg.sinks.show.live_grid import GridKeeper, LiveGrid

# A small error is made good over EASY_SECONDS, which keeps the tempo true. What exceeds it goes in FIRM_SECONDS.
SMALL_ERROR_SECONDS, EASY_SECONDS, FIRM_SECONDS = 0.02, 40.0, 1.1
MOST_BEND = 0.04
MOST_BPM_PER_SECOND = 8.0  # a slower glide comes too late, overshoots, and sets the tempo swinging
LEAST_BPM_STEP = 0.01  # less would only make the peers' displays flicker
FAR_SECONDS = 0.1
FAR_AT_FIRST_SECONDS = 0.02  # a new song is expected to bring a jump
FAR_FOR_SECONDS = 1.0  # an input that stalls and catches up is back in its place by then
QUIET_BEATS = 2.5  # with nothing learnt for so long, the session runs on by itself
OLDEST_BEAT_SECONDS = 10.0  # a stream that comes in segments is this late by nature; older beats are a backlog
WAITING_BEATS = 1_024  # several times what the longest delay holds


@dataclass(frozen=True, slots=True)
class Session:
    """`phase` counts beats from the start of a bar of `Steering.bar_beats`."""

    bpm: float
    phase: float


@dataclass(frozen=True, slots=True)
class Correction:
    bpm: float
    phase: float | None = None  # to jump to


class Steering:
    """Has no clock: `now` is the stream time that the peers should be at."""

    def __init__(self) -> None:
        self._keeper = GridKeeper()
        self._waiting: deque[tuple[Beat, bool]] = deque(maxlen=WAITING_BEATS)
        self._learnt_time = self._steered_time = self._bent_time = -math.inf
        self._bend = 0.0
        self._far_since = math.inf
        self._steered_grid: LiveGrid | None = None  # the last
        self._is_steering = False

    @property
    def bar_beats(self) -> int:
        return self._keeper.grid.bar_beats if self._keeper.grid else 4

    @property
    def bpm(self) -> float | None:
        """The music's tempo, while the session is held to it."""
        return self._steered_grid.bpm if self._steered_grid and self._is_steering else None

    def on_beat(self, beat: Beat, *, is_talk: bool = False) -> None:
        if beat.bpm > 0:
            self._waiting.append((beat, is_talk))

    def on_tap(self, time: float) -> None:
        self._keeper.note_tap(time)

    def advance(self, now: float) -> None:
        while self._waiting and self._waiting[0][0].time <= now:
            beat, is_talk = self._waiting.popleft()
            if self._keeper.hear(beat, is_talk=is_talk) and now - beat.time < OLDEST_BEAT_SECONDS:
                self._learnt_time = now

    def steer(self, now: float, session: Session) -> Correction | None:
        grid = self._keeper.grid
        if grid is None or now - self._learnt_time > QUIET_BEATS * grid.period:
            return self.let_go()
        phase = grid.beats_at(now) % grid.bar_beats
        behind_seconds = math.remainder(phase - session.phase, grid.bar_beats) * grid.period
        is_first, self._steered_grid, self._is_steering = self._steered_grid is not grid, grid, True
        elapsed, self._steered_time = min(max(now - self._steered_time, 0.0), 1.0), now
        if abs(behind_seconds) > (FAR_AT_FIRST_SECONDS if is_first else FAR_SECONDS):
            self._far_since = min(self._far_since, now)
            if is_first or now - self._far_since >= FAR_FOR_SECONDS:
                self._far_since, self._bend = math.inf, 0.0
                return Correction(grid.bpm, phase)
            behind_seconds = 0.0
        else:
            self._far_since = math.inf
        # A bend is held until the next beat, or until it has done its work. One that eased off would make a sawtooth.
        if self._learnt_time > self._bent_time or not 0 <= now - self._bent_time < FIRM_SECONDS:
            self._bend, self._bent_time = _bend(behind_seconds, grid.steadiness), now
        change = grid.bpm * (1 + self._bend) - session.bpm
        # From a tempo that is far off, which is another song's or a peer's, a glide would lose the beat.
        if not is_first and grid.has_tempo(session.bpm, 2 * MOST_BEND):
            change = math.copysign(min(abs(change), MOST_BPM_PER_SECOND * elapsed), change)
        return Correction(session.bpm + change) if abs(change) >= LEAST_BPM_STEP else None

    def let_go(self) -> Correction | None:
        """Take the bend out of the tempo, once. After that, it is the peers' to change."""
        was_steering, self._is_steering, self._far_since = self._is_steering, False, math.inf
        return Correction(self._steered_grid.resting_bpm) if was_steering and self._steered_grid else None


def _bend(behind_seconds: float, steadiness: float) -> float:
    size = abs(behind_seconds)
    # A less steady grid has no true tempo to keep, so a small error is smaller there.
    excess = max(size - SMALL_ERROR_SECONDS * steadiness, 0.0)
    bend = size / EASY_SECONDS + excess / FIRM_SECONDS
    return math.copysign(min(bend, MOST_BEND), behind_seconds)
