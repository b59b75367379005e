"""A steady beat grid for a whole piece.

Segmentation needs a pulse that divides the phrases evenly more than it needs the beat that a listener would tap. So
the period is the one whose doublings the music repeats at, always within one octave, and the beats follow the onsets
only as far as a nearly constant tempo allows.
"""

import numpy as np

from stream_seg.audio import BLOCK_SECONDS
from stream_seg.offline.arrays import Floats, Indices, running_mean
from stream_seg.offline.profile import FRAME_BLOCKS, Profile

# Beats at most this long keep an edge within half a second even where the grid sits on the off-beat.
SHORTEST_BEAT_SECONDS = 0.33
TICKS_PER_BEAT = 48
MAX_STRETCH_TICKS = 6
# What one tick of stretch costs, in standard deviations of onset strength: steadiness against following a drift.
STIFFNESS = 0.5


def _autocorrelation(rows: Floats, lags: int) -> Floats:
    """Summed over columns, and 1 at lag 0."""
    size = 1 << (len(rows) + lags).bit_length()
    power = (np.abs(np.fft.rfft(rows, size, axis=0)) ** 2).sum(axis=1)
    products = np.fft.irfft(power)[:lags]
    return np.asarray(products / (products[0] + 1e-12))


def onset_strength(onset: Floats) -> Floats:
    """Each band's onset strength per block, above its surroundings."""
    rises = onset - running_mean(onset, round(1 / BLOCK_SECONDS))
    return np.asarray(running_mean(rises / (rises.std(axis=0) + 1e-3), 3))


def _beat_period(profile: Profile) -> float:
    """In blocks, from SHORTEST_BEAT_SECONDS to twice that."""
    periods = SHORTEST_BEAT_SECONDS / BLOCK_SECONDS * 2 ** np.linspace(0, 1, 1500)
    multiples = np.array([0.5, 1, 2, 4, 8, 16, 32])
    lags = int(periods[-1] * multiples[-1]) + 2 * FRAME_BLOCKS
    rhythm = _autocorrelation(onset_strength(profile.onset), lags)
    fit = np.interp(np.outer(periods, multiples), np.arange(lags), rhythm).sum(axis=1)

    harmony = _autocorrelation(profile.chroma - running_mean(profile.chroma, 64), lags // FRAME_BLOCKS)
    fit += np.interp(np.outer(periods, multiples[3:]) / FRAME_BLOCKS, np.arange(len(harmony)), harmony).sum(axis=1)
    return float(periods[fit.argmax()])


def beat_grid(profile: Profile) -> Floats:
    """The beats' positions in blocks, from the start of the profile to its end."""
    if not profile.blocks:
        return np.zeros(1)
    tick_blocks = _beat_period(profile) / TICKS_PER_BEAT
    positions = np.arange(0, profile.blocks, tick_blocks)
    strength = np.interp(positions, np.arange(profile.blocks), onset_strength(profile.onset) @ [1, 1, 1, 0.5])
    return np.asarray(positions[best_beats(strength)])


def best_beats(strength: Floats) -> Indices:
    """The ticks, about TICKS_PER_BEAT apart, that gather the most strength."""
    stretches = np.arange(-MAX_STRETCH_TICKS, MAX_STRETCH_TICKS + 1)
    intervals, costs = TICKS_PER_BEAT + stretches, STIFFNESS * stretches**2
    total, previous = strength / (strength.std() + 1e-6), np.full(len(strength), -1)
    # No tick depends on those less than the shortest interval before it, so that many are decided at once.
    for first in range(intervals[-1], len(total), intervals[0]):
        ticks = np.arange(first, min(first + intervals[0], len(total)))
        options = total[ticks[:, None] - intervals] - costs
        total[ticks] += options.max(axis=1)
        previous[ticks] = ticks - intervals[options.argmax(axis=1)]

    tail = max(len(total) - TICKS_PER_BEAT, 0)
    beats = [tail + int(total[tail:].argmax())]
    while previous[beats[-1]] >= 0:
        beats.append(previous[beats[-1]])
    return np.array(beats[::-1])
