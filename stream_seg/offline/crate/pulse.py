"""Where the beats of a track roughly are. The live tracker says how they are counted, and hindsight mends its slips."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_seg.analysis.frontend import Records
from stream_seg.audio import BLOCK_SECONDS
from stream_seg.offline.arrays import Floats, running_mean
from stream_seg.offline.grid import TICKS_PER_BEAT, best_beats, onset_strength

TempoRange = tuple[float, float]

# The tracker must be sure for so long, and for this share of what is not silence. Less would give speech a grid.
LEAST_SURE_SECONDS, LEAST_SURE_SHARE = 3.0, 0.3
# The tracker hears a new tempo about this much later, and one that lasts less than half of the span is its slip.
TRACKER_LAG_SECONDS, TEMPO_SPAN_SECONDS = 2.0, 15
# An attack is strongest in the onsets of the block that starts this long after it.
ONSET_DELAY_SECONDS = 0.004
# The constant tempo is sought within this share of the tracker's.
TEMPO_DOUBT = 0.025
# A constant grid is lost where, over so many beats, it meets less than this share of what free beats meet.
JUDGED_BEATS, LOST_SHARE = 16, 0.6
# It is given up if it is lost for this share of the beats, or this many in a row. More keeps it through a real change.
MOST_LOST_SHARE, MOST_LOST_BEATS = 0.15, 40
_PHASES = 96


@dataclass(frozen=True)
class Pulse:
    """Beats in seconds, within some 20 ms. `trust` is from 0 to 1 for each free one, and low where nothing is heard."""

    constant: Floats
    free: Floats
    trust: Floats
    is_constant: bool
    onsets: Floats  # for each block, in standard deviations

    def onsets_at(self, times: Floats) -> Floats:
        return np.asarray(
            np.interp((times + ONSET_DELAY_SECONDS) / BLOCK_SECONDS, np.arange(len(self.onsets)), self.onsets)
        )


def find_pulse(frames: Records, states: Records, tempo_range: TempoRange) -> Pulse | None:
    """None where the music has none."""
    sure = states["is_sure"]
    sounding = np.count_nonzero(frames["level_dbfs"] > frames["level_dbfs"].max(initial=0) - 60)
    if sure.sum() < max(LEAST_SURE_SECONDS / BLOCK_SECONDS, LEAST_SURE_SHARE * sounding):
        return None
    times = np.arange(len(frames)) * BLOCK_SECONDS - ONSET_DELAY_SECONDS
    bpm = _in_range(_commonest(states["bpm"][sure]), tempo_range)
    onsets = onset_strength(frames["onset"])
    attacks = _standard(onsets @ [1, 1, 1, 0.5])
    strength = attacks + _tracked_beats(states)

    counted = np.cumsum(_local_tempo(states, bpm)) * BLOCK_SECONDS / 60
    ticks = np.interp(np.arange(0, counted[-1], 1 / TICKS_PER_BEAT), counted, times)
    free = ticks[best_beats(np.interp(ticks, times, strength))]
    met = np.maximum(np.interp(free, times, attacks), 0)
    trust = np.interp(free, times, sure) * np.minimum(met / (np.median(met) + 1e-6), 1)

    period = _constant_period(onsets, bpm)
    first = _phase(times, strength, period)
    is_constant = _holds(free, trust > 0, times, attacks, first, period)
    return Pulse(np.arange(first, times[-1], period), free, trust, is_constant, attacks)


def _standard(values: Floats) -> Floats:
    return np.asarray(values / (values.std() + 1e-6))


def _commonest(tempi: Floats) -> float:
    """Counts at half and double time agree on the tempo, and the commonest of them says how it is counted."""
    octaves = np.log2(tempi[::8])
    tried = np.arange(0, 1, 0.005)
    agreeing = np.abs((octaves - tried[:, None] + 0.5) % 1 - 0.5) < 0.02
    agreed = np.sort(octaves[agreeing[agreeing.sum(axis=1).argmax()]])
    return float(2 ** agreed[len(agreed) // 2])


def _in_range(bpm: float, tempo_range: TempoRange) -> float:
    """Doubled or halved as seldom as brings it nearest. One that rounds to an end of the range is inside."""
    slowest, fastest = tempo_range[0] - 0.5, tempo_range[1] + 0.5
    return min((bpm * factor for factor in (1, 2, 0.5, 4, 0.25)), key=lambda x: max(slowest / x, x / fastest, 1))


def _tracked_beats(states: Records) -> Floats:
    """A hump at each beat that the tracker was sure of. Those on 1 and 3 are higher, and so survive half time."""
    sent = states[states["is_beat"] & states["is_sure"]]
    blocks = np.rint(sent["position"] + ONSET_DELAY_SECONDS / BLOCK_SECONDS).astype(int).clip(0, len(states) - 1)
    heights = np.bincount(blocks, sent["confidence"] * np.where(sent["beat"] % 2, 1.5, 0.5), len(states))
    return 4 * np.convolve(heights, [0.3, 0.7, 1, 0.7, 0.3], "same")


def _local_tempo(states: Records, bpm: float) -> Floats:
    """For each block, within half an octave of `bpm`."""
    sure = np.flatnonzero(states["is_sure"])[::8]
    octaves = (np.log2(states["bpm"][sure] / bpm) + 0.5) % 1 - 0.5
    half = round(TEMPO_SPAN_SECONDS / BLOCK_SECONDS / 16)
    spans = np.lib.stride_tricks.sliding_window_view(np.pad(octaves, half, "reflect"), 2 * half + 1)
    heard = np.arange(len(states)) + TRACKER_LAG_SECONDS / BLOCK_SECONDS
    return np.asarray(bpm * 2 ** np.interp(heard, sure, np.median(spans, axis=1)))


def _constant_period(onsets: Floats, bpm: float) -> float:
    """In seconds: the one with whose subdivisions the whole track's onsets keep step best."""
    size = 1 << (16 * len(onsets)).bit_length()
    power = sum(np.abs(np.fft.rfft(band, size)) ** 2 for band in onsets.T)
    bins = bpm / 60 * BLOCK_SECONDS * size
    tried = np.arange(bins * (1 - TEMPO_DOUBT), bins * (1 + TEMPO_DOUBT), 0.125)
    fit = np.interp(np.outer(tried, [1, 2, 3, 4, 6, 8]), np.arange(size // 2 + 1), power).sum(axis=1)
    return float(BLOCK_SECONDS * size / tried[fit.argmax()])


def _phase(times: Floats, strength: Floats, period: float) -> float:
    firsts = np.arange(_PHASES) / _PHASES * period
    met = np.interp(firsts[:, None] + np.arange(0, times[-1], period), times, strength, right=0)
    return float(firsts[met.sum(axis=1).argmax()])


def _holds(free: Floats, heard: NDArray[np.bool_], times: Floats, attacks: Floats, first: float, period: float) -> bool:
    """Whether the constant grid meets attacks wherever the free beats do. A passage may stress the off-beat."""
    free = free[heard]
    if len(free) < JUDGED_BEATS:
        return True

    def met(beats: Floats) -> Floats:
        return running_mean(np.interp(beats, times, attacks), JUDGED_BEATS)

    nearest = first + np.rint((free - first) / period) * period
    nearest_half = first + np.rint((free - first) / period * 2) * period / 2
    lost = np.maximum(met(nearest), met(nearest_half)) < LOST_SHARE * met(free)
    longest = np.diff(np.flatnonzero(~np.r_[False, lost, False])).max() - 1
    return bool(lost.mean() < MOST_LOST_SHARE and longest < MOST_LOST_BEATS)
