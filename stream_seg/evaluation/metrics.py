"""An estimate's scores against a reference, as mir_eval defines them."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_seg.errors import InputError, needs_extra
from stream_seg.labels import Labels

with needs_extra("eval"):
    from mir_eval import segment, util

TIMER_SECONDS = 8.0
FRAME_SECONDS = 0.1
MAX_SECTIONS = 2_000  # mir_eval holds the distance of every boundary to every other
MAX_HOURS = 24
# Adjusted mutual information takes a step per frame and name. Frames grow past this many steps; they take seconds.
MAX_FRAME_STEPS = 2_000_000
# A last point this near the other file's end marks the end, and starts no section.
END_TOLERANCE_SECONDS = 1.0

Scores = dict[str, float]
_Intervals = NDArray[np.float64]


@dataclass(frozen=True)
class Evaluation:
    """Scores under the keys of `mir_eval.segment.evaluate`. One that is not defined is NaN.

    The trimmed ones leave out the start and end of the recording, which any method gets right. The timer's are those
    of a boundary every 8 s, placed without listening; it names no sections, so it has boundary scores only.
    """

    duration_seconds: float
    frame_seconds: float
    untrimmed: Scores
    trimmed: Scores
    timer_untrimmed: Scores
    timer_trimmed: Scores


def score(reference: Labels, estimate: Labels) -> Evaluation:
    """Score `estimate` over the reference's duration; raises `InputError` past the limits above."""
    duration = _duration(reference, estimate)
    if max(len(reference.starts), len(estimate.starts)) > MAX_SECTIONS or duration > MAX_HOURS * 3600:
        raise InputError(f"the limit is {MAX_SECTIONS:,} sections and {MAX_HOURS} hours; are the times in seconds?")
    if duration < 2 * FRAME_SECONDS:
        raise InputError(f"the reference lasts {duration:g} s, too short to score")
    truth, true_names = _intervals(reference, duration)
    found, found_names = _intervals(estimate, duration)
    timer, _ = _intervals(Labels.from_edges([*np.arange(0, duration, TIMER_SECONDS), duration]), duration)
    frame = max(FRAME_SECONDS, duration * min(len(set(true_names)), len(set(found_names))) / MAX_FRAME_STEPS)
    with warnings.catch_warnings(action="ignore"):  # about files of one section, which score 0 or NaN
        naming = _naming_scores(truth, true_names, found, found_names, frame)
        return Evaluation(
            duration,
            frame,
            untrimmed=_boundary_scores(truth, found, trim=False) | naming,
            trimmed=_boundary_scores(truth, found, trim=True) | naming,
            timer_untrimmed=_boundary_scores(truth, timer, trim=False),
            timer_trimmed=_boundary_scores(truth, timer, trim=True),
        )


def _duration(reference: Labels, estimate: Labels) -> float:
    if reference.end is not None:
        return reference.end
    last = max(reference.starts, default=0.0)
    if estimate.end is not None:
        return estimate.end if estimate.end > last + END_TOLERANCE_SECONDS else last
    # Neither says where the recording ends, so the last section is given the reference's mean length.
    last = max((last, *estimate.starts))
    return last + last / max(len(reference.boundaries), 1)


def _intervals(labels: Labels, duration: float) -> tuple[_Intervals, list[str]]:
    if labels.end is None:
        count = sum(start < duration - END_TOLERANCE_SECONDS for start in labels.starts)
        labels = Labels(labels.starts[:count], labels.names[:count], duration)
    # A section without a name is like no other.
    names = [name or f"\n{number}" for number, name in enumerate(labels.names)]
    spans = np.array([(start, end) for start, end, _ in labels.sections()]).reshape(-1, 2)
    spans, names = util.adjust_intervals(spans, names, t_min=0.0, t_max=duration)
    kept = spans[:, 1] > spans[:, 0]
    return spans[kept], [name for name, keep in zip(names, kept, strict=True) if keep]


def _named(keys: Iterable[str], values: Iterable[float]) -> Scores:
    return {key: float(value) for key, value in zip(keys, values, strict=True)}


def _boundary_scores(truth: _Intervals, found: _Intervals, *, trim: bool) -> Scores:
    scores: Scores = {}
    for window in (0.5, 3.0):
        keys = (f"{name}@{window}" for name in ("Precision", "Recall", "F-measure"))
        scores |= _named(keys, segment.detection(truth, found, window=window, trim=trim))
    return scores | _named(("Ref-to-est deviation", "Est-to-ref deviation"), segment.deviation(truth, found, trim=trim))


def _naming_scores(
    truth: _Intervals, true_names: list[str], found: _Intervals, found_names: list[str], frame: float
) -> Scores:
    both = (truth, true_names, found, found_names)
    information = ("Mutual Information", "Adjusted Mutual Information", "Normalized Mutual Information")
    return (
        _pair_scores(_frames(truth, true_names, frame), _frames(found, found_names, frame))
        | {"Adjusted Rand Index": float(segment.ari(*both, frame_size=frame))}
        | _named(information, segment.mutual_information(*both, frame_size=frame))
        | _named(("NCE Over", "NCE Under", "NCE F-measure"), segment.nce(*both, frame_size=frame))
        | _named(("V Precision", "V Recall", "V-measure"), segment.vmeasure(*both, frame_size=frame))
    )


def _frames(spans: _Intervals, names: list[str], frame: float) -> list[int]:
    indices: list[int] = util.index_labels(util.intervals_to_samples(spans, names, sample_size=frame)[1])[0]
    return indices


def _pair_scores(truth: list[int], found: list[int]) -> Scores:
    """mir_eval's pairwise scores and Rand index, from counts. Its own lists every pair: 4 GB for an hour's mix."""

    def alike(frames: Iterable[object]) -> int:
        return sum(math.comb(count, 2) for count in Counter(frames).values())

    in_truth, in_found, in_both = alike(truth), alike(found), alike(zip(truth, found, strict=True))
    precision, recall = (in_both / pairs if pairs else math.nan for pairs in (in_found, in_truth))
    return {
        "Pairwise Precision": precision,
        "Pairwise Recall": recall,
        "Pairwise F-measure": float(util.f_measure(precision, recall)),
        "Rand Index": 1 - (in_truth + in_found - 2 * in_both) / max(math.comb(len(truth), 2), 1),
    }
