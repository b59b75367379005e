"""Exact tempi: lines through the attacks in the waveform, as few as will do."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stream_seg.offline.arrays import Floats, prefix_sums, running_mean, window_means
from stream_seg.offline.crate.pulse import Pulse
from stream_seg.offline.rhythm import HOP_SECONDS

# An attack is a rise over so many hops, and is sought this far from a rough beat.
RISE_HOPS, REACH_SECONDS = 5, 0.03
# Music is made at round tempi. One is taken where it moves the ends of the grid by less than this.
BPM_STEPS, ROUNDING_SECONDS = (1, 0.5, 0.1, 0.01), 0.003
# What a marker must save in squared seconds, summed over beats. Less follows a band more closely, and its slips too.
MARKER_COST = 0.006
SHORTEST_STRETCH_BEATS, SHORTEST_BEAT_SECONDS = 4, 0.125
# A tempo of its own must meet this share more of the attacks than its neighbour's would, and so many beats' worth.
LEAST_GAIN, CHANCE_GAIN = 0.2, 3
SAME_BPM = 0.25
# A change is sought so far from where the rough beats have it.
SETTLING_BEATS = 12
# A tempo is bent to meet the next one's first beat if it misses by less.
LARGEST_BEND_SECONDS = 0.015

_LAGS = np.arange(-REACH_SECONDS, REACH_SECONDS, HOP_SECONDS)


class Stretch(NamedTuple):
    """A tempo, from the beat of this number on, which falls at `time`."""

    first_beat: int
    time: float
    bpm: float


def fit_stretches(pulse: Pulse, envelope: Floats) -> list[Stretch]:
    """Each begins exactly on a beat of the one before, and the tempi have two decimals, as rekordbox's do."""
    rises = _rises(envelope)
    constant = _constant(pulse.constant, rises)
    stretches = [constant] if pulse.is_constant else _changing(pulse, rises)
    # The constant tempo is the more exact, since it also fits what lies between the beats.
    return [constant] if len(stretches) == 1 and abs(stretches[0].bpm - constant.bpm) < SAME_BPM else stretches


def beat_times(stretches: list[Stretch], numbers: Floats) -> Floats:
    """The first tempo also holds before its beat."""
    first_beats, times, tempi = np.array(stretches).T
    own = np.maximum(np.searchsorted(first_beats, numbers, "right") - 1, 0)
    return np.asarray(times[own] + (numbers - first_beats[own]) * 60 / tempi[own])


def _rises(envelope: Floats) -> Floats:
    """How much louder it gets at the start of each hop, overall and in the treble."""
    loudness = np.sqrt(envelope)
    before = window_means(loudness, -3 * RISE_HOPS, 0)  # longer, so that a wave of the bass is no attack
    rises = np.maximum(window_means(loudness, 0, RISE_HOPS) - before, 0)
    return np.asarray((rises / (rises.std(axis=0) + 1e-9)).sum(axis=1))


def _around(beats: Floats, rises: Floats) -> Floats:
    """A row for each beat, and a column for each of `_LAGS`."""
    hops = np.rint((beats[:, None] + _LAGS) / HOP_SECONDS).astype(np.intp)
    return np.asarray(rises[hops.clip(0, len(rises) - 1)])


def _roundest(bpm: float, seconds: float) -> float:
    """For a grid that runs so far from where it is right."""
    rounded = [round(round(bpm / step) * step, 2) for step in BPM_STEPS]
    return next((each for each in rounded if abs(each / bpm - 1) * seconds < ROUNDING_SECONDS), rounded[-1])


def _constant(rough: Floats, rises: Floats) -> Stretch:
    middle, reach = (rough[0] + rough[-1]) / 2, (rough[-1] - rough[0]) / 2
    bpm = _roundest(float(60 / (rough[1] - rough[0])), reach)
    beats = middle + (np.arange(len(rough)) - (len(rough) - 1) / 2) * 60 / bpm
    return Stretch(0, float(beats[0] + _LAGS[_around(beats, rises).sum(axis=0).argmax()]), bpm)


def _changing(pulse: Pulse, rises: Floats) -> list[Stretch]:
    around = _around(pulse.free, rises)
    usual = _LAGS[around.sum(axis=0).argmax()]
    near = running_mean(around.T, 3).T * np.exp(-0.5 * ((_LAGS - usual) / 0.015) ** 2)
    beats, attacks = pulse.free + _LAGS[near.argmax(axis=1)], near.max(axis=1)
    weights = pulse.trust * np.minimum(attacks / (np.median(attacks) + 1e-9), 1) + 1e-4
    weights /= weights.mean()
    runs = [slice(first, end) for first, end in pairwise(_partition(beats, weights))]
    found = [_Line(np.arange(run.stop - run.start, dtype=float), beats[run], weights[run]) for run in runs]
    lines: list[_Line] = []
    for line in _borne_out(found, pulse, usual):
        lines = _with_line(lines, line)
    for line, later in pairwise(lines):
        _settle(line, later, rises)
    return _chained(lines)


class _Line:
    """A constant tempo through some beats, which are numbered from 0."""

    def __init__(self, numbers: Floats, times: Floats, weights: Floats) -> None:
        self._numbers, self._times, self._weights = numbers, times, weights
        self.period, self.start = np.polyfit(numbers, times, 1, w=np.sqrt(weights)).tolist()
        self.last = int(numbers[-1])
        self._misfit = weights @ (self.start + numbers * self.period - times) ** 2

    @property
    def end(self) -> float:
        return float(self.start + self.last * self.period)

    def between(self, start: float, end: float) -> Floats:
        first, last = (round((time - self.start) / self.period) for time in (start, end))
        return np.asarray(self.start + np.arange(first, last + 1) * self.period)

    def beats_until(self, later: "_Line") -> int:
        return max(round((later.start - self.start) / self.period), self.last + 1)

    def joined(self, later: "_Line") -> "_Line | None":
        """One line for both, if that will do. They were apart for a passage in which the beats went astray."""
        both = _Line(
            np.append(self._numbers, later._numbers + self.beats_until(later)),
            np.append(self._times, later._times),
            np.append(self._weights, later._weights),
        )
        return both if both._misfit < self._misfit + later._misfit + 2 * MARKER_COST else None


def _borne_out(lines: list[_Line], pulse: Pulse, lag: float) -> list[_Line]:
    """Without those through which a stronger neighbour's tempo could as well go on. Attacks follow onsets by `lag`."""
    met = {line: pulse.onsets_at(line.between(line.start, line.end) - lag) for line in lines}
    kept = list(lines)
    for line in sorted(lines, key=lambda line: met[line].sum()):
        index = kept.index(line)
        stronger = [each for each in kept[max(index - 1, 0) : index + 2] if met[each].sum() > met[line].sum()]
        instead = max(
            (pulse.onsets_at(each.between(line.start, line.end) - lag).mean() for each in stronger), default=None
        )
        if instead is not None and instead >= met[line].mean() * (1 - LEAST_GAIN - CHANCE_GAIN / len(met[line])):
            kept.remove(line)
    return kept


def _with_line(lines: list[_Line], line: _Line) -> list[_Line]:
    """A line that takes up an earlier one replaces what lay between, if that is short beside them."""
    for index in reversed(range(len(lines))):
        earlier, between = lines[index], lines[index + 1 :]
        if 2 * sum(each.last for each in between) < earlier.last + line.last and (joined := earlier.joined(line)):
            # Beats that have gained or lost a whole one were in another tempo.
            slips = [(each.end - each.start) / joined.period - each.last for each in between]
            if abs(sum(slips)) < 0.5:
                return _with_line(lines[:index], joined)
    return [*lines, line]


def _settle(line: _Line, later: _Line, rises: Floats) -> None:
    """Move the change to where the attacks leave one line for the other, since rough beats go astray around it."""
    earliest = line.start + max(line.last - SETTLING_BEATS, SHORTEST_STRETCH_BEATS) * line.period
    shifts = np.arange(min(np.ceil((earliest - later.start) / later.period), 0), min(SETTLING_BEATS, later.last - 2))
    ours, theirs = np.arange(line.start, later.start + shifts[-1] * later.period, line.period), shifts * later.period
    theirs += later.start

    def gathered(beats: Floats) -> Floats:
        attacks = _around(beats, rises)[:, np.abs(_LAGS) < LARGEST_BEND_SECONDS].max(axis=1)
        return prefix_sums(np.sqrt(attacks))

    counts = np.rint((theirs - line.start) / line.period).astype(np.intp).clip(2, len(ours))
    gap = np.abs(line.start + counts * line.period - theirs)
    # By the second, or the faster tempo would win by having more beats. Where both lines meet, no bar is bent.
    met = gathered(ours)[counts] * line.period - gathered(theirs)[:-1] * later.period
    bar = 4 * gathered(ours)[-1] / len(ours) * line.period
    best = int((met - bar * np.minimum(gap / LARGEST_BEND_SECONDS / 2, 1)).argmax())
    line.last, later.last, later.start = int(counts[best]) - 1, later.last - int(shifts[best]), float(theirs[best])


def _chained(lines: list[_Line]) -> list[Stretch]:
    """A line that misses the next one's start by much has a last beat of another length, as at an edit."""
    legs = []  # the beats in each, and when it should end
    for line, later in pairwise(lines):
        count = line.beats_until(later)
        if abs(line.start + count * line.period - later.start) > LARGEST_BEND_SECONDS:
            legs += [(count - 1, line.start + (count - 1) * line.period), (1, later.start)]
        else:
            legs.append((count, later.start))
    legs.append((lines[-1].last, lines[-1].end))
    stretches, number, time = [], 0, lines[0].start
    for count, end in legs:
        seconds = max(end - time, count * SHORTEST_BEAT_SECONDS)
        stretches.append(Stretch(number, time, bpm := _roundest(60 * count / seconds, seconds)))
        number, time = number + count, time + count * 60 / bpm
    return stretches


def _partition(beats: Floats, weights: Floats) -> list[int]:
    """The edges of the runs of beats that lines fit at the least total cost."""
    x = np.arange(len(beats), dtype=float)
    y = beats - np.polyval(np.polyfit(x, beats, 1), x)
    sums = prefix_sums(weights[:, None] * np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]))
    costs, previous = np.full(len(sums), np.inf), np.zeros(len(sums), int)
    costs[0] = 0
    for end in range(SHORTEST_STRETCH_BEATS, len(sums)):
        w, sx, sy, sxx, sxy, syy = (sums[end] - sums[: end + 1 - SHORTEST_STRETCH_BEATS]).T
        misfit = syy - sy**2 / w - (sxy - sx * sy / w) ** 2 / np.maximum(sxx - sx**2 / w, 1e-4)
        totals = costs[: len(misfit)] + misfit + MARKER_COST
        costs[end], previous[end] = totals.min(), totals.argmin()
    edges = [len(beats)]
    while edges[-1]:
        edges.append(int(previous[edges[-1]]))
    return edges[::-1]
