"""Boundaries on which listeners agree, and how alike two lists of them are."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from statistics import fmean, median

from stream_seg.errors import InputError, SettingsError

WINDOWS_MS = range(1000, 3001, 10)
MIN_SALIENCY = Fraction(1, 3)
CORRELATION_WINDOW_SECONDS = 3.0
MAX_MARKS = 10_000  # for one song under one instruction
MAX_MARKS_PER_WINDOW = 500

_Mark = tuple[int, int]  # milliseconds, which compare exactly with a window's length, and the listener


@dataclass(frozen=True)
class SalientBoundary:
    time: float
    saliency: float  # the share of the listeners who marked it


@dataclass(frozen=True)
class Consensus:
    """`listeners` counts those who marked anything, and `agreement` is the boundaries' mean saliency."""

    boundaries: list[SalientBoundary]
    listeners: int
    window_seconds: float
    agreement: float


def find_consensus(marks: Iterable[Iterable[float]], window_seconds: float | None = None) -> Consensus:
    """The consensus of listeners, each given as their marks in seconds.

    Without a window, that of 1 to 3 s is taken which has the highest agreement, and then the fewest boundaries.
    """
    if window_seconds is not None and not 0.001 <= window_seconds <= 60:
        raise SettingsError(f"the window must be from 0.001 to 60 seconds, not {window_seconds}")
    windows = WINDOWS_MS if window_seconds is None else [round(window_seconds * 1000)]
    pooled = sorted({(round(time * 1000), listener) for listener, own in enumerate(marks) for time in own})
    times = [time for time, _ in pooled]
    crowd = max((bisect_right(times, time + windows[-1]) - index for index, time in enumerate(times)), default=0)
    if len(pooled) > MAX_MARKS or crowd > MAX_MARKS_PER_WINDOW:
        raise InputError(f"the limit is {MAX_MARKS:,} marks a song, and {MAX_MARKS_PER_WINDOW:,} in one window")
    listeners = len({listener for _, listener in pooled})
    runs = [_Run(run, listeners) for run in _apart(pooled, windows[-1])]

    def merit(window: int) -> tuple[Fraction, int]:
        counts = [count for run in runs for _, _, count in run.gatherings(window)]
        return Fraction(sum(counts), len(counts) * listeners or 1), -len(counts)

    best = max(windows, key=merit)
    boundaries = [
        SalientBoundary(_centre(run.marks[first:last]), count / listeners)
        for run in runs
        for first, last, count in sorted(run.gatherings(best))
    ]
    return Consensus(boundaries, listeners, best / 1000, float(merit(best)[0]))


def _apart(marks: list[_Mark], window_ms: int) -> Iterator[list[_Mark]]:
    """Cut the marks wherever no window can reach across."""
    cuts = [index for index in range(1, len(marks)) if marks[index][0] - marks[index - 1][0] > window_ms]
    return (marks[first:last] for first, last in pairwise([0, *cuts, len(marks)]) if first < last)


class _Run:
    """Marks that follow one another closely. Most window lengths gather them as the length before did."""

    def __init__(self, marks: list[_Mark], listeners: int) -> None:
        self.marks = marks
        self._times = [time for time, _ in marks]
        self._listeners = [listener for _, listener in marks]
        self._quorum = -(-listeners * MIN_SALIENCY.numerator // MIN_SALIENCY.denominator)
        self._ends: list[int] = []
        self._gatherings: list[tuple[int, int, int]] = []

    def gatherings(self, window_ms: int) -> list[tuple[int, int, int]]:
        """The first mark, the one past the last, and the number of listeners, of each window that is taken."""
        ends = [bisect_right(self._times, time + window_ms) for time in self._times]
        if ends != self._ends:
            self._ends, self._gatherings = ends, list(self._gather(ends))
        return self._gatherings

    def _rank(self, first: int, last: int) -> tuple[int, int, int, int]:
        """Most listeners first; then the closest marks, then the earliest."""
        return -len(set(self._listeners[first:last])), self._times[last - 1] - self._times[first], first, last

    def _gather(self, ends: list[int]) -> Iterator[tuple[int, int, int]]:
        ranks = [self._rank(first, last) for first, last in enumerate(ends)]
        waiting = sorted(ranks)
        taken = [False] * len(ends)
        while waiting and -waiting[0][0] >= self._quorum:
            rank = heapq.heappop(waiting)
            count, _, first, last = rank
            if taken[first] or rank != ranks[first]:
                continue
            yield first, last, -count
            taken[first:last] = [True] * (last - first)
            for earlier in range(bisect_right(ends, first), first):  # the windows that reached into this one
                if not taken[earlier] and ranks[earlier][3] > first:
                    ranks[earlier] = self._rank(earlier, first)
                    heapq.heappush(waiting, ranks[earlier])


def _centre(marks: list[_Mark]) -> float:
    """The mean in seconds, in which each listener counts once, with their mark nearest the middle."""
    middle = median(time for time, _ in marks)
    nearest_last = sorted(marks, key=lambda mark: (abs(mark[0] - middle), mark[0]), reverse=True)
    return fmean({listener: time for time, listener in nearest_last}.values()) / 1000


def correlate(first: Sequence[SalientBoundary], second: Sequence[SalientBoundary]) -> float | None:
    """The thesis's Correl: 1 for equal lists and 0 for lists with nothing within 3 s. None if either is empty."""
    if not first or not second:
        return None
    return fmean(_one_way(a, b) / _one_way(a, a) for a, b in ((first, second), (second, first)))


def _one_way(these: Sequence[SalientBoundary], those: Sequence[SalientBoundary]) -> float:
    those = sorted(those, key=lambda boundary: boundary.time)

    def weight(this: SalientBoundary) -> float:
        after = bisect_left(those, this.time, key=lambda boundary: boundary.time)
        match = min(those[max(after - 1, 0) : after + 1], key=lambda boundary: abs(boundary.time - this.time))
        return (this.saliency + match.saliency) * max(CORRELATION_WINDOW_SECONDS - abs(match.time - this.time), 0)

    return fmean(map(weight, these))


Matrix = dict[str, dict[str, float | None]]


def correlation_matrix(songs: Iterable[Mapping[str, Consensus]], instructions: Sequence[str]) -> Matrix:
    """The correlation of each two instructions, as the mean over the songs that have boundaries under both."""
    songs = list(songs)

    def mean(a: str, b: str) -> float | None:
        each = (correlate(song[a].boundaries, song[b].boundaries) for song in songs if a in song and b in song)
        known = [value for value in each if value is not None]
        return fmean(known) if known else None

    return {a: {b: mean(a, b) for b in instructions} for a in instructions}
