"""Where each track of a tracklist starts in the recording."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from stream_seg.errors import InputError
from stream_seg.labels.model import Labels
from stream_seg.labels.setlist import ListedTrack


def named_sections(tracks: Sequence[ListedTrack], found: Labels) -> Labels:
    """A section for each track. Its own time counts; one without takes a boundary of `found`, which has an end."""
    end = found.edges[-1]
    given = [(index, track.start) for index, track in enumerate(tracks) if index and track.start is not None]
    if given and given[-1][1] >= end:
        late = next(tracks[index] for index, start in given if start >= end)
        raise InputError(f"line {late.line} of the tracklist starts after the recording has ended, at {end:.0f} s")
    if not given and len(tracks) != len(found.starts):
        raise InputError(f"the tracklist has {len(tracks)} tracks, and there are {len(found.starts)} sections")
    starts: list[float] = []
    for (first, start), (last, stop) in pairwise([(0, 0.0), *given, (len(tracks), end)]):
        between = found.boundaries[bisect_right(found.boundaries, start) : bisect_left(found.boundaries, stop)]
        edges = [start, *between, stop]
        if len(edges) - 1 < last - first:
            raise InputError(f"no start was found for line {tracks[first + 1].line} of the tracklist; give it a time")
        # One beside a given time is that same change, so those go that leave the shortest sections.
        while len(edges) - 1 > last - first:
            del edges[min(range(1, len(edges) - 1), key=lambda at: _room(edges[at - 1 : at + 2]))]
        starts += edges[:-1]
    return Labels.from_edges([*starts, end], [track.name for track in tracks])


def _room(three: Sequence[float]) -> float:
    return (three[1] - three[0]) * (three[2] - three[1])
