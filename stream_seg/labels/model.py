"""A recording's sections, and how the spans and points of a label file become them."""

import math
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

from stream_seg.errors import InputError, SettingsError
from stream_seg.text import one_line

MAX_SECONDS = 1e8  # three years; a larger number is a date or a sample count
# Times this close are one edge. Files that round a start and a duration to milliseconds are off by up to 1.5 ms.
SAME_TIME_SECONDS = 0.002


@dataclass(frozen=True, slots=True)
class Labels:
    """Sections that follow one another, in seconds. `end` is None where a file does not say when the last one ends."""

    starts: tuple[float, ...]
    names: tuple[str, ...]
    end: float | None = None

    def __post_init__(self) -> None:
        if len(self.starts) != len(self.names):
            raise SettingsError(f"{len(self.starts)} sections need as many names, not {len(self.names)}")
        edges = self.edges
        if not all(0 <= edge < math.inf for edge in edges) or any(a >= b for a, b in pairwise(edges)):
            raise SettingsError("the edges of sections must be finite, not negative, and rising")

    @classmethod
    def from_edges(cls, edges: Iterable[float], names: Iterable[str] | None = None) -> Self:
        """From edges that include both ends. Sections without length are left out."""
        times = [float(edge) for edge in edges]
        spans = list(pairwise(times))
        given = [""] * len(spans) if names is None else list(names)
        if len(given) != len(spans):
            raise SettingsError(f"{len(spans)} sections need as many names, not {len(given)}")
        kept = [(start, name) for (start, end), name in zip(spans, given, strict=True) if start != end]
        return cls(tuple(start for start, _ in kept), tuple(name for _, name in kept), times[-1] if times else None)

    @property
    def edges(self) -> tuple[float, ...]:
        """The starts, and the end if it is known."""
        return self.starts if self.end is None else (*self.starts, self.end)

    @property
    def boundaries(self) -> tuple[float, ...]:
        """The times at which one section gives way to the next."""
        return self.starts[1:]

    def sections(self) -> Iterator[tuple[float, float, str]]:
        """Start, end and name of each section. One whose end is unknown ends where it starts."""
        ends = (*self.edges[1:], *self.starts[-1:])
        return zip(self.starts, ends, self.names, strict=False)

    def until(self, duration_seconds: float) -> Self:
        """The same sections over exactly this duration: cut off, or with unnamed ones added at either end."""
        count = bisect_left(self.starts, duration_seconds)
        edges, names = list(self.starts[:count]), list(self.names[:count])
        if not edges or edges[0] > 0:
            edges, names = [0.0, *edges], ["", *names]
        if self.starts and self.end is not None and self.end < duration_seconds - SAME_TIME_SECONDS:
            edges, names = [*edges, self.end], [*names, ""]
        return self.from_edges([*edges, duration_seconds], names)


class Entry(NamedTuple):
    """A span or, if it has no length, a point. `place` is where it stands in its file, for messages."""

    start: float
    end: float
    name: str
    place: str


def assemble(entries: Iterable[Entry], end_name: str | None = "end") -> Labels:
    """Make sections of spans and points in any order. A point starts one, unless it is the last and has `end_name`."""
    spans: list[Entry] = []
    points: list[Entry] = []
    for entry in sorted(entries, key=lambda entry: entry.start):
        if not (0 <= entry.start <= MAX_SECONDS and 0 <= entry.end <= MAX_SECONDS):
            raise InputError(f"{entry.place}: times must be seconds from 0 to {MAX_SECONDS:,.0f}")
        if entry.end < entry.start - SAME_TIME_SECONDS:
            raise InputError(f"{entry.place}: the end, {entry.end:g}, lies before the start, {entry.start:g}")
        (spans if entry.end > entry.start + SAME_TIME_SECONDS else points).append(entry)
    if not spans and not points:
        raise InputError("it holds no sections")

    named = _span_edges(spans)
    taken = [time for time, _ in named]
    end = named.pop()[0] if named else None
    free = [point for point in points if not _is_near(taken, point.start)]
    # A named point at the very end is how a last section with no known end is written.
    if end and points and _is_near([end], points[-1].start) and points[-1].name.casefold() not in ("", end_name):
        free.append(points[-1]._replace(start=end))
    if free and end is not None and free[-1].start >= end:
        named.append((end, ""))
        end = None
    if free and end is None and free[-1].name.casefold() == end_name:
        end = free.pop().start
    named = sorted([*named, *((point.start, point.name) for point in free)], key=lambda pair: pair[0])
    if not spans and (not named or named[0][0] > 0):
        named.insert(0, (0.0, ""))
    # Of points at one time the last counts, as in SALAMI's "0.0 silence" before "0.0 A".
    following = [*(time for time, _ in named[1:]), math.inf if end is None else end]
    kept = [pair for pair, then in zip(named, following, strict=True) if then > pair[0]]
    # An accent may be saved as part of its letter or after it, and both must be one name.
    names = tuple(unicodedata.normalize("NFC", one_line(name)) for _, name in kept)
    return Labels(tuple(time for time, _ in kept), names, end)


def _span_edges(spans: list[Entry]) -> list[tuple[float, str]]:
    """Each edge with the name of what follows it. A gap is unnamed, and of two that overlap the later one counts."""
    edges: list[tuple[float, str]] = []
    previous = None
    for span in spans:
        if previous and span[:3] == previous[:3]:
            continue
        if previous and (span.end <= previous.end or span.start <= previous.start + SAME_TIME_SECONDS):
            raise InputError(f"{span.place} and {previous.place} lie one inside the other; keep one level of sections")
        if previous and span.start <= previous.end + SAME_TIME_SECONDS:
            edges.pop()
        edges += [(span.start, span.name), (span.end, "")]
        previous = span
    return edges


def _is_near(times: list[float], time: float) -> bool:
    return bisect_right(times, time + SAME_TIME_SECONDS) > bisect_left(times, time - SAME_TIME_SECONDS)
