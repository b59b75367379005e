"""Self-similarity matrices, and what is read from them."""

import numpy as np

from stream_seg.offline.arrays import Floats


def squared_distances(rows: Floats) -> Floats:
    centred = np.asarray(rows - rows.mean(axis=0), np.float32)
    squares = (centred**2).sum(axis=1)
    return np.asarray(np.maximum(squares[:, None] + squares - 2 * centred @ centred.T, 0))


def along_diagonals(matrix: Floats, width: int) -> tuple[Floats, Floats]:
    """The means of the `width` cells up the diagonal from each cell, and down from it. `width` is a power of two.

    They compare the passages that end at two places, and those that begin there.
    """
    sums, span = np.pad(matrix / width, width, mode="edge"), 1
    while span < width:
        sums, span = sums[:-span, :-span] + sums[span:, span:], 2 * span
    size = len(matrix)
    return sums[:size, :size], sums[width : width + size, width : width + size]


def checkerboard_taper(reach: int) -> Floats:
    """A Gaussian over `reach` rows on either side, negative before. Its outer square is Foote's kernel."""
    offsets = np.arange(-reach, reach) + 0.5
    taper = np.sign(offsets) * np.exp(-((offsets / reach) ** 2))
    return np.asarray(taper / np.abs(taper).sum(), np.float32)


def checkerboard(similarity: Floats, reach: int) -> Floats:
    """Foote's novelty at the start of each row."""
    taper = checkerboard_taper(reach)
    padded = np.pad(similarity, reach, mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * reach, 2 * reach))
    rows = np.arange(len(similarity))
    return np.asarray(windows[rows, rows] @ taper @ taper)


def relative_distances(rows: Floats, audible: float) -> Floats:
    """`audible` is the least difference per column that counts, so that a steady sound's ripple is not blown up."""
    distances, least = squared_distances(rows), audible**2 * rows.shape[1]
    return np.asarray((distances + least) / np.float32(np.median(distances[::3, ::2]) + least))


def contrast(distances: Floats, reaches: tuple[int, ...]) -> Floats:
    """Both sides are alike within, and unlike each other."""
    similarity = np.exp(-2 * distances)
    return np.asarray(np.mean([np.sqrt(np.maximum(checkerboard(similarity, reach), 0)) for reach in reaches], axis=0))
