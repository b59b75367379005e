"""A steady grid from the tracker's beats, whose own tempo jitters and whose count sometimes flips. In stream time."""

import math
from collections import deque
from statistics import median

from stream_seg.events import Beat

# The tempo is that of a least-squares line through about this many beats. More is steadier, and slower to see a ramp.
FEWEST_BEATS, MOST_BEATS = 9.0, 64.0
DRIFT_SECONDS = 0.016  # beats that stay this far to one side mean a new tempo; less would follow the tracker's wander
LOOK_AHEAD_SECONDS = 2.5  # drift is judged this far ahead by the tracker's tempo, which tells a ramp from a wander
DRIFT_WEIGHT = 0.25  # of the latest beat in that judgement
FORGETTING = 0.6  # what is left of the line's beats after each one that drifts
ON_GRID_BEATS, ON_GRID_TEMPO = 0.15, 0.05
SAME_TEMPO = 0.003

SURE_CONFIDENCE = 0.95  # the tracker sinks below this as it coasts through a break or past a song's end
DOUBT_SECONDS = 32.0  # longer than it coasts, so doubtful beats that go on for so long are music
NEW_GRID_BEATS = 4
FLIP_SECONDS = 8.0  # half or double time must last this long
PAUSE_SECONDS = 3.0  # more than two of the slowest beats
TAPPED_SECONDS = 15.0  # taps keep a pulse going for nearly this long
NEW_BAR_BEATS, NEW_METER_BEATS = 4, 8  # a bar of four that shifts once can look like 3/4 for six beats


class LiveGrid:
    """Has the tempo of the line, but the phase of the latest beat, which the tracker has smoothed already."""

    def __init__(self, beat: Beat) -> None:
        self.time, self.period = beat.time, 60 / beat.bpm  # of the latest beat, and from one to the next
        self.bar_beats = 4
        self.heard = 1
        self._count = beat.beat - 1  # of the latest beat; a multiple of `bar_beats` is a downbeat
        self._memory_beats = FEWEST_BEATS
        self._line_time = beat.time  # where the line has the latest beat
        self._drift_seconds = 0.0
        self._places = deque([(self._count, beat.beat)], maxlen=NEW_METER_BEATS)
        self._periods = deque([self.period], maxlen=9)

    @property
    def bpm(self) -> float:
        return 60 / self.period

    @property
    def resting_bpm(self) -> float:
        """For when the beats stop. The last few are often astray, since the tracker is slow to lose confidence."""
        return 60 / median(self._periods)

    @property
    def steadiness(self) -> float:
        """From near 0 while the tempo moves, to 1."""
        return self._memory_beats / MOST_BEATS

    def beats_at(self, time: float) -> float:
        return self._count + (time - self.time) / self.period

    def fits(self, beat: Beat) -> bool:
        beats = self.beats_at(beat.time) - self._count
        return beats > 0.5 and abs(beats - round(beats)) < ON_GRID_BEATS and self.has_tempo(beat.bpm)

    def has_tempo(self, bpm: float, tolerance: float = ON_GRID_TEMPO) -> bool:
        return abs(bpm / self.bpm - 1) < tolerance

    def add(self, beat: Beat) -> None:
        """For a beat that `fits`."""
        steps = round((beat.time - self.time) / self.period)
        error = beat.time - self._line_time - steps * self.period
        drift = error + LOOK_AHEAD_SECONDS * (self.bpm / beat.bpm - 1)
        self._drift_seconds += DRIFT_WEIGHT * (drift - self._drift_seconds)
        # A short line lags less behind a ramp, so less drift must keep it short.
        is_moving = abs(self._drift_seconds) > DRIFT_SECONDS * math.sqrt(self.steadiness)
        memory = self._memory_beats * FORGETTING if is_moving else self._memory_beats + 1
        memory = self._memory_beats = min(max(memory, FEWEST_BEATS), MOST_BEATS)
        self.time = beat.time
        self._line_time += steps * self.period + error * 2 * (2 * memory - 1) / (memory * (memory + 1))
        self.period += error / steps * 6 / (memory * (memory + 1))
        self._periods.append(self.period)
        self._count += steps
        self.heard += 1
        self._follow_bar(beat.beat)

    def inherit_tempo(self, earlier: "LiveGrid") -> None:
        """Where only the phase has moved, the tempo that took many beats to find still holds."""
        if self.has_tempo(earlier.bpm, SAME_TEMPO):
            self.period, self._memory_beats = earlier.period, max(earlier._memory_beats / 2, self._memory_beats)

    def _follow_bar(self, place: int) -> None:
        self._places.append((self._count, place))
        for meter in (self.bar_beats, 7 - self.bar_beats):
            needed = NEW_BAR_BEATS if meter == self.bar_beats else NEW_METER_BEATS
            latest = list(self._places)[-needed:]
            shifts = {(place - 1 - count) % meter for count, place in latest}
            if len(latest) == needed and len(shifts) == 1 and all(place <= meter for _, place in latest):
                self._shift(shifts.pop())
                self.bar_beats = meter
                return
        if self.heard <= NEW_GRID_BEATS:  # not in use yet, so the latest word is the best
            self._shift((place - 1 - self._count) % self.bar_beats)

    def _shift(self, beats: int) -> None:
        self._count += beats
        self._places = deque(((count + beats, place) for count, place in self._places), maxlen=NEW_METER_BEATS)


class GridKeeper:
    """Keeps one grid through breaks, talk and short flips, and replaces it when the music has another."""

    def __init__(self) -> None:
        self.grid: LiveGrid | None = None
        self._rival: LiveGrid | None = None
        self._rival_began = self._doubt_began = math.inf
        self._last_time = self._tapped_time = -math.inf

    def note_tap(self, time: float) -> None:
        self._tapped_time = time

    def hear(self, beat: Beat, *, is_talk: bool = False) -> bool:
        """Whether the grid has learnt from this beat."""
        if not 0 < beat.time - self._last_time < PAUSE_SECONDS:
            self._rival, self._doubt_began = None, math.inf
        self._last_time = beat.time
        fits = self.grid is not None and self.grid.fits(beat)
        is_tapped = 0 <= beat.time - self._tapped_time < TAPPED_SECONDS
        if is_tapped or (beat.confidence >= SURE_CONFIDENCE and (fits or not is_talk)):
            self._doubt_began = math.inf
        else:
            self._doubt_began = min(self._doubt_began, beat.time)
            if beat.time - self._doubt_began < DOUBT_SECONDS:
                return False
        if self.grid and fits:
            self.grid.add(beat)
            self._rival = None
            return True
        if self._rival and self._rival.fits(beat):
            self._rival.add(beat)
        else:
            self._rival, self._rival_began = LiveGrid(beat), beat.time
        if self._rival.heard < NEW_GRID_BEATS or (not is_tapped and self._may_be_flip(self._rival)):
            return False
        if self.grid:
            self._rival.inherit_tempo(self.grid)
        self.grid, self._rival = self._rival, None
        return True

    def _may_be_flip(self, rival: LiveGrid) -> bool:
        return (
            self.grid is not None
            and (self.grid.has_tempo(2 * rival.bpm) or self.grid.has_tempo(rival.bpm / 2))
            and self._rival_began - self.grid.time < PAUSE_SECONDS
            and rival.time - self._rival_began < FLIP_SECONDS
        )
