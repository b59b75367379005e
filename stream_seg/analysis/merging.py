"""The greedy merge and the DS score of whole arrays, by the kernels that the live analysis uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stream_seg.analysis.kernels import ffi, lib
from stream_seg.errors import SettingsError, suggestion
from stream_seg.events import Score

Cost = Literal["ward", "greedy"]
COSTS: dict[str, int] = {"ward": lib.SS_COST_WARD, "greedy": lib.SS_COST_GREEDY}


@dataclass(frozen=True)
class MergeOrder:
    """A merge down to one segment: step i removed the edge before frame `removed[i]` at `costs[i]`."""

    removed: NDArray[np.int32]
    costs: NDArray[np.float64]

    def edges(self, segments: int) -> NDArray[np.int64]:
        """The edges in frames, both ends included, when `segments` were left (or all frames, if they are fewer)."""
        if segments < 1:
            raise SettingsError(f"segments must be at least 1, not {segments}")
        frame_count = len(self.removed) + 1
        inner = np.sort(self.removed[max(frame_count - segments, 0) :])
        return np.concatenate([[0], inner, [frame_count]], dtype=np.int64)


def merge_order(frames: ArrayLike, cost: Cost = "ward") -> MergeOrder:
    """Merge frames shaped (count, dimensions), always the cheapest neighbours and the earliest on a tie."""
    if cost not in COSTS:
        raise SettingsError(f"unknown cost {cost!r}; {suggestion(cost, COSTS)}")
    matrix = _as_matrix(frames)
    order = MergeOrder(np.empty(len(matrix) - 1, np.int32), np.empty(len(matrix) - 1))
    outputs = ffi.from_buffer("int32_t[]", order.removed), ffi.from_buffer("double[]", order.costs)
    if not lib.ss_merge_all(ffi.from_buffer("float[]", matrix), *matrix.shape, COSTS[cost], *outputs):
        raise MemoryError
    return order


def online_edges(frames: ArrayLike, cost: Cost, counts: Iterable[int]) -> dict[int, NDArray[np.int64]]:
    """For each count of segments, the live merge's edges once its horizon holds all the frames."""
    matrix = _as_matrix(frames)
    if not (merge := lib.ss_merge_new(matrix.shape[1], len(matrix), lib.SS_ENGINE_WORKING_SET, COSTS[cost])):
        raise MemoryError
    rows, found = ffi.from_buffer("float[]", matrix), {}
    with ffi.gc(merge, lib.ss_merge_free):
        for offset in range(0, matrix.size, matrix.shape[1]):
            lib.ss_merge_push(merge, rows + offset)
        for count in counts:
            edges = np.empty(count + 1, np.int64)
            found[count] = edges[: lib.ss_merge_best(merge, count, ffi.from_buffer("int64_t[]", edges), ffi.NULL) + 1]
    return found


def score_edges(frames: ArrayLike, edges: ArrayLike) -> Score:
    """Score a segmentation. Its edges are in frames, include both ends, and may cut frames."""
    matrix, places = _as_matrix(frames), np.ascontiguousarray(edges, np.float64)
    if places.ndim != 1 or len(places) < 2 or not (np.diff(places, prepend=0, append=len(matrix)) >= 0).all():
        raise SettingsError(f"edges must be two or more rising frame numbers from 0 to {len(matrix)}")
    score = ffi.new("ss_score *")
    if not lib.ss_score_edges(
        ffi.from_buffer("float[]", matrix), *matrix.shape, ffi.from_buffer("double[]", places), len(places) - 1, score
    ):
        raise MemoryError
    return Score(score.ds, score.ds_static, score.di)


def _as_matrix(frames: ArrayLike) -> NDArray[np.float32]:
    matrix = np.ascontiguousarray(frames, np.float32)
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or not matrix.size or matrix.shape[1] > lib.SS_MERGE_MAX_DIMENSIONS:
        raise SettingsError(
            f"frames must be shaped (1 or more, 1 to {lib.SS_MERGE_MAX_DIMENSIONS} dimensions), not {matrix.shape}"
        )
    return matrix
