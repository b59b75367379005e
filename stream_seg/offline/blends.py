"""Where a known track gives way to an unknown one.

The recogniser follows a track for as long as any of it is heard, and by chance a little longer, so a play spans its
blends. The prints show where in a blend the track is the greater part of the sound.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stream_seg.analysis.known import STEP_SECONDS, Fingerprinter, Place
from stream_seg.audio import SAMPLE_RATE, Samples
from stream_seg.labels.tracklist import Play
from stream_seg.offline.arrays import Floats, prefix_sums

# So much of either end of a play is compared. Its inner half is taken for the track alone.
COMPARED_SECONDS = 60.0
# A track leads while it keeps this share of the similarity that it has alone. More cuts deeper into it.
LEADING_SHARE = 0.45
# A print remembers the last second, so after a clean cut it takes up to this long to match.
SHORTEST_BLEND_SECONDS = 1.0


class Blends:
    """Takes a set in pieces, each with the recogniser's place at its end, and can be asked after the last."""

    def __init__(self) -> None:
        self._printer, self._seconds = Fingerprinter(), 0.0
        self._places: list[tuple[float, Place]] = []

    def push(self, samples: Samples, place: Place | None) -> None:
        self._printer.push(samples)
        self._seconds += len(samples) / SAMPLE_RATE
        if place and (not self._places or self._seconds >= self._places[-1][0] + 1):
            self._places.append((self._seconds, place))

    def leading(self, play: Play) -> Play:
        """The part of a play in which its recording is the greater part of the sound."""
        during = ((at, place) for at, place in self._places if play.start < at < play.end)
        if not (places := [(at, place) for at, place in during if place.recording.name == play.name]):
            return play
        reach = min(COMPARED_SECONDS, (play.end - play.start) / 2)
        return play._replace(
            start=play.start + _blended_seconds(self._heard, places, play.start, reach),
            end=play.end - _blended_seconds(self._heard, places, play.end, -reach),
        )

    @cached_property
    def _heard(self) -> NDArray[np.uint8]:
        return self._printer.finish().prints


def _blended_seconds(
    heard: NDArray[np.uint8], places: Sequence[tuple[float, Place]], edge: float, reach: float
) -> float:
    """For how long from this edge of a play other sound leads. `reach` is in seconds, and negative from its end."""
    times = edge + np.arange(0, reach, np.copysign(STEP_SECONDS, reach))
    similarity = _similarity(heard, places, times)
    outer, inner = np.split(similarity, [len(times) // 2])
    seconds = float(prefix_sums(LEADING_SHARE * np.median(inner) - outer).argmax() * STEP_SECONDS)
    return seconds if seconds > SHORTEST_BLEND_SECONDS else 0.0


def _similarity(heard: NDArray[np.uint8], places: Sequence[tuple[float, Place]], times: Floats) -> Floats:
    """Of the set to the recording at each time, as a cosine."""
    stored = places[0][1].recording.prints
    at, positions, speeds = np.array([(at, place.position, place.speed) for at, place in places]).T
    own = np.searchsorted(at, times).clip(max=len(at) - 1)
    speed = np.median(speeds)
    steps = (times / STEP_SECONDS).astype(np.intp)
    wanted = (positions[own] + (steps * STEP_SECONDS - at[own]) * speed) / STEP_SECONDS
    played = _semitones(heard[steps.clip(0, len(heard) - 1)])
    original = _semitones(stored[np.rint(wanted).astype(np.intp).clip(0, len(stored) - 1)])
    pitches = np.arange(original.shape[1])
    readings = []
    for shift in (0, 12 * np.log2(speed)):  # with key lock, and without
        shifted = original @ np.maximum(1 - np.abs(pitches[:, None] + shift - pitches), 0)
        lengths = np.linalg.norm(played, axis=1) * np.linalg.norm(shifted, axis=1)
        readings.append(np.vecdot(played, shifted) / np.maximum(lengths, 1e-9))
    return np.asarray(max(readings, key=np.sum))


def _semitones(prints: NDArray[np.uint8]) -> Floats:
    """A print has two signed semitones in a byte: the lower half of the spectrum in the low bits."""
    return (np.hstack([prints & 15, prints >> 4]) ^ 8) - 8.0
