"""Small array tools that the whole-file segmenters share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]


class GrowingRows:
    """A float32 matrix that grows in place, where joining a list of pieces would need twice the memory."""

    def __init__(self, columns: int) -> None:
        self._columns, self._bytes = columns, bytearray()

    def append(self, rows: ArrayLike) -> None:
        self._bytes += np.asarray(rows, np.float32).tobytes()

    @property
    def rows(self) -> NDArray[np.float32]:
        """A view; nothing can be appended while it lives."""
        return np.frombuffer(self._bytes, np.float32).reshape(-1, self._columns)


def prefix_sums(rows: Floats) -> Floats:
    """Row i is the sum of the rows before i, in float64."""
    sums = np.zeros((len(rows) + 1, *rows.shape[1:]))
    np.cumsum(rows, axis=0, dtype=np.float64, out=sums[1:])
    return sums


def window_means(rows: Floats, first: int, end: int) -> Floats:
    """For each row i, the mean from i + first up to i + end; past either end, the rows are mirrored."""
    margin = max(abs(first), abs(end))
    sums = prefix_sums(np.pad(rows, [(margin, margin)] + [(0, 0)] * (rows.ndim - 1), mode="symmetric"))
    spans = sums[margin + end :][: len(rows)] - sums[margin + first :][: len(rows)]
    return np.asarray(spans / (end - first), np.float32)


def running_mean(rows: Floats, width: int) -> Floats:
    return window_means(rows, -(width // 2), width - width // 2)


def span_means(rows: Floats, edges: ArrayLike) -> Floats:
    """The mean between each pair of rising edges, which are rounded to rows; an empty span takes its nearest row."""
    bounds = np.rint(edges).astype(np.intp)
    starts = np.clip(bounds[:-1], 0, len(rows) - 1)
    ends = np.clip(bounds[1:], starts + 1, len(rows))
    means = np.empty((len(starts), *rows.shape[1:]))
    if len(starts) and ends[-1] - starts[0] > 16 * len(starts):  # long spans: spare the copy of all rows
        for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
            means[index] = rows[start:end].mean(axis=0, dtype=np.float64)
        return means
    sums = prefix_sums(rows)
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts).reshape(-1, *[1] * (rows.ndim - 1)))


def strongest_peaks(strength: Floats, positions: Floats, spacing: float) -> list[int]:
    """Indices from the strongest down, each at least `spacing` in position from all before it."""
    free = np.ones(len(strength), bool)
    peaks = []
    for index in np.argsort(-strength, kind="stable"):
        if free[index]:
            peaks.append(int(index))
            low = np.searchsorted(positions, positions[index] - spacing, "right")
            free[low : np.searchsorted(positions, positions[index] + spacing)] = False
    return peaks
