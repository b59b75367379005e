import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from msgspec.structs import astuple

from stream_seg.analysis.kernels import ffi, lib
from stream_seg.analysis.merging import COSTS, merge_order, score_edges
from stream_seg.errors import SettingsError
from tests.engine import oracle

costs = st.sampled_from(list(COSTS))
small_integers = arrays(np.float32, st.tuples(st.integers(1, 24), st.integers(1, 5)), elements=st.integers(-2, 2))


@st.composite
def random_walks(draw, longest=150):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, longest)), draw(st.integers(1, 9))
    return (rng.normal(size=shape).cumsum(axis=0) + 3 * rng.normal(size=shape)).astype(np.float32)


class OnlineMerge:
    def __init__(self, dimensions, horizon, working_set, cost):
        self.handle = ffi.gc(lib.ss_merge_new(dimensions, horizon, working_set, COSTS[cost]), lib.ss_merge_free)

    def push(self, frames):
        for frame in frames:
            lib.ss_merge_push(self.handle, ffi.from_buffer("float[]", frame))

    def best(self, segments):
        edges = ffi.new("int64_t[]", segments + 1)
        return list(edges[0 : lib.ss_merge_best(self.handle, segments, edges, ffi.NULL) + 1])


@given(small_integers, st.integers(1, 8), costs)
def test_whole_merge_takes_the_earliest_pair_on_a_tie(frames, segments, cost):
    expected = oracle.merged(oracle.exact(frames), range(len(frames) + 1), segments, cost)
    assert merge_order(frames, cost).edges(segments).tolist() == expected


@given(random_walks(60), st.integers(1, 12), costs)
def test_whole_merge_equals_brute_force(frames, segments, cost):
    expected = oracle.merged(frames.astype(float), range(len(frames) + 1), segments, cost)
    assert merge_order(frames, cost).edges(segments).tolist() == expected


@given(random_walks())
def test_wards_costs_add_up_to_the_squared_error(frames):
    error = frames.astype(float).var(axis=0).sum() * len(frames)
    assert merge_order(frames).costs.sum() == pytest.approx(error)


@given(random_walks(), st.lists(st.floats(0, 1), min_size=2, max_size=9))
def test_score_equals_its_definition(frames, shares):
    edges = np.sort(np.round(shares, 3)) * len(frames)
    assert astuple(score_edges(frames, edges))[:2] == pytest.approx(oracle.score(frames, edges)[:2], 1e-5, 1e-5)


def test_score_by_hand():
    assert astuple(score_edges([0, 0, 0, 4], [0, 3, 4])) == (0, 4, 1)
    assert astuple(score_edges([0, 0, 4, 4], [0, 3, 4])) == pytest.approx((16 / 3, 0, -1))
    assert astuple(score_edges([0, 0, 3, 6], [0, 3, 4])) == pytest.approx((4, 3, -0.25))
    assert astuple(score_edges(np.full((1000, 3), 0.1), [0, 10.5, 77, 1000])) == (0, 0, 0)


@given(random_walks(90), st.integers(2, 70), st.integers(4, 12), st.integers(1, 6), costs)
def test_online_merge_equals_brute_force(frames, horizon, working_set, segments, cost):
    merge, values, edges, trimmed = (
        OnlineMerge(frames.shape[1], horizon, working_set, cost),
        frames.astype(float),
        [0],
        0,
    )
    for end in range(1, len(frames) + 1):
        if end > horizon:
            trimmed = int(edges[0] + 1 < edges[1])
            edges = sorted({edges[0] + 1, *edges[1:]})
        edges = [*oracle.merged(values, edges, working_set - 1, cost, fixed=trimmed), end]
    merge.push(frames)
    assert merge.best(working_set) == edges
    assert merge.best(segments) == oracle.merged(values, edges, segments, cost)
    assert edges[0] == max(0, len(frames) - horizon)


@given(random_walks(), st.integers(4, 60), st.integers(1, 12), costs)
def test_online_merge_is_the_whole_merge_where_the_working_set_holds_the_horizon(frames, horizon, segments, cost):
    merge = OnlineMerge(frames.shape[1], horizon, horizon, cost)
    merge.push(frames)
    expected = merge_order(frames[-horizon:], cost).edges(segments) + max(0, len(frames) - horizon)
    assert merge.best(segments) == expected.tolist()


def test_huge_values_leave_no_trace_once_they_are_past_the_horizon():
    merge = OnlineMerge(1, 100, 8, "ward")
    merge.push(np.array([1e30, np.nan, -np.inf] * 40 + [1e-3] * 170 + [2e-3] * 30, np.float32)[:, None])
    assert merge.best(2) == [220, 290, 320]


@pytest.mark.parametrize(
    "call",
    [
        lambda: merge_order(np.zeros((0, 3))),
        lambda: merge_order(np.zeros((2, 2, 2))),
        lambda: merge_order([1, 2], "wart"),
        lambda: merge_order([1, 2]).edges(0),
        lambda: score_edges([1, 2], [0, 3]),
        lambda: score_edges([1, 2], [0, np.nan, 2]),
        lambda: score_edges([1, 2], [2]),
    ],
)
def test_wrong_arguments_are_refused(call):
    with pytest.raises(SettingsError):
        call()
