"""The tracklist of a recording in which known recordings were heard."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from stream_seg.events import Known
from stream_seg.labels.model import Labels

# An unknown stretch that is shorter than this is only the way from one entry to the next.
SHORTEST_TRACK_SECONDS = 30.0
SHORTEST_ITEM_SECONDS = 3.0


class Play(NamedTuple):
    start: float
    end: float
    name: str


def plays_of(events: Iterable[Known]) -> list[Play]:
    """In order of their starts. One that goes on has no end."""
    plays: list[Play] = []
    going_on: dict[str, int] = {}
    for event in events:
        if event.active:
            going_on[event.name] = len(plays)
            plays.append(Play(event.time, math.inf, event.name))
        elif (number := going_on.pop(event.name, None)) is not None:
            plays[number] = plays[number]._replace(end=event.time)
    return sorted(plays)


def _one_after_another(plays: Sequence[Play], joining_seconds: float) -> list[Play]:
    """A blend is cut in its middle, and what is played wholly over another is left out."""
    kept: list[Play] = []
    for play in plays:
        last = kept[-1] if kept else None
        if last is None:
            kept.append(play)
        elif play.name == last.name and joining_seconds and play.start - last.end < joining_seconds:
            kept[-1] = last._replace(end=max(last.end, play.end))
        elif play.end > last.end:
            cut = max((play.start + last.end) / 2, last.start)
            if play.start < last.end:
                kept[-1], play = last._replace(end=cut), play._replace(start=cut)
            kept.append(play)
    return kept


def tracklist(
    guessed: Labels,
    plays: Sequence[Play],
    *,
    of_items: bool = False,
    lead_seconds: float = 0.0,
    leading: Callable[[Play], Play] | None = None,
) -> Labels:
    """Each play is one section with its recording's name, and the guessed sections fill the stretches between.

    `guessed` runs from 0 to the end. A track that is lost and found again, or loops, is one entry; an item that is
    played twice is two. The first `lead_seconds` are silent, and belong to the first entry. `leading` narrows a play
    to where it outweighs an unknown track that it is blended with.
    """
    end, shortest = guessed.edges[-1], SHORTEST_ITEM_SECONDS if of_items else SHORTEST_TRACK_SECONDS
    inside = [Play(max(play.start, 0), min(play.end, end), play.name) for play in plays]
    known = _one_after_another([play for play in inside if play.start < play.end], 0 if of_items else shortest)
    if not known:
        return guessed
    starts: list[tuple[float, str]] = []
    for before, after in pairwise([Play(0, lead_seconds, ""), *known, Play(end, end, "")]):
        cut = after.start
        if after.start - before.end >= shortest:
            first, last = before.end + shortest / 2 * bool(before.name), after.start - shortest / 2 * bool(after.name)
            opening = leading(before).end if leading and before.name else before.end
            cut = leading(after).start if leading and after.name else after.start
            edges = [opening, *(at for at in guessed.boundaries if first < at < last), cut]
            starts += [(a, guessed.names[bisect_right(guessed.starts, (a + b) / 2) - 1]) for a, b in pairwise(edges)]
        if after.name:
            starts.append((cut, after.name))
    numbered = {name for name in guessed.names if re.fullmatch(r"Track \d+", name)} - {play.name for play in known}
    names = [f"Track {place}" if name in numbered else name for place, (_, name) in enumerate(starts, 1)]
    return Labels.from_edges([0.0, *(at for at, _ in starts[1:]), end], names)
