"""A track's beat grid, from its first beat to its end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stream_seg.analysis.frontend import beat_states
from stream_seg.analysis.networks import load_networks
from stream_seg.labels.collection import GridMarker
from stream_seg.offline.arrays import Floats, running_mean
from stream_seg.offline.crate.bars import bar_places
from stream_seg.offline.crate.pulse import TempoRange, find_pulse
from stream_seg.offline.crate.tempo import beat_times, fit_stretches
from stream_seg.offline.rhythm import HOP_SECONDS, Rhythm

USUAL_TEMPO_RANGE = (70.0, 200.0)
# The music begins and ends where it is within this of its loud parts.
AUDIBLE_DB = 50
# A beat that falls this little before the music is its first. The grid moves by less, to bring it into the file.
EARLY_SECONDS, LARGEST_NUDGE_SECONDS = 0.04, 0.008
MOST_BEATS_A_SECOND, FEWEST_BEATS = 8, 8


@dataclass(frozen=True)
class BeatGrid:
    """`beats` and `downbeats` are those that the markers give, in seconds, for as long as the music sounds."""

    markers: list[GridMarker]
    beats: Floats
    downbeats: Floats


def find_grid(
    rhythm: Rhythm, boundaries: Sequence[float] = (), tempo_range: TempoRange | None = None, models: str | None = None
) -> BeatGrid | None:
    """None for what has no pulse. `boundaries` are where sections begin, which is mostly on a downbeat."""
    networks = load_networks(models)
    states = beat_states(rhythm.frames, networks)
    pulse = find_pulse(rhythm.frames, states, tempo_range or USUAL_TEMPO_RANGE)
    if pulse is None or min(len(pulse.constant), len(pulse.free)) < FEWEST_BEATS:
        return None
    stretches = fit_stretches(pulse, rhythm.envelope)
    start, end = _sounding(rhythm.envelope[:, 0])
    numbers = np.arange(-end * MOST_BEATS_A_SECOND // 1, end * MOST_BEATS_A_SECOND)
    beats = beat_times(stretches, numbers)
    inside = (beats > start - EARLY_SECONDS) & (beats < end)
    numbers, beats = numbers[inside], beats[inside]
    if len(beats) < FEWEST_BEATS:
        return None
    trust = np.interp(beats, pulse.free, running_mean(pulse.trust, 8))
    places, count = bar_places(rhythm.frames, states, networks, beats, trust, boundaries, len(stretches) == 1)
    inside = beats > -LARGEST_NUDGE_SECONDS
    numbers, beats, places = numbers[inside], beats[inside] - min(beats[inside][0], 0), places[inside]

    first_beats = [stretch.first_beat for stretch in stretches]
    is_marked = np.isin(numbers, first_beats[1:]) | np.append(True, np.diff(places) % count != 1)
    markers = []
    for index in np.flatnonzero(is_marked):
        own = stretches[max(int(np.searchsorted(first_beats, numbers[index], "right")) - 1, 0)]
        markers.append(GridMarker(float(beats[index]), own.bpm, int(places[index]) + 1, count))
    return BeatGrid(markers, beats, beats[places == 0])


def _sounding(rms: Floats) -> tuple[float, float]:
    smooth = running_mean(rms, 8)
    audible = np.flatnonzero(smooth >= np.percentile(smooth[::16], 99) * 10 ** (-AUDIBLE_DB / 20))
    return audible[0] * HOP_SECONDS, audible[-1] * HOP_SECONDS
