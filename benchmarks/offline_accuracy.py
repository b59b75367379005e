"""Hit rates and CPU time of `analyze` on the corpus, beside MSAF's.

    python -m benchmarks.offline_accuracy CORPUS [--msaf FILE] [--method NAME ...] [--set sections|mix|broadcast]

FILE is what msaf_peer.py printed. Times include decoding. Boundaries in the first and last second do not count.
"""

import argparse
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mir_eval.util import match_events

from stream_seg.evaluation.metrics import TIMER_SECONDS, score
from stream_seg.labels import Labels, read_labels
from stream_seg.offline import analyze, find_recordings
from stream_seg.offline.methods import METHODS


@dataclass(frozen=True)
class Estimate:
    edges: Sequence[float]
    labels: Sequence[str] | None = None
    cpu_seconds: float | None = None


def figures(reference: Labels, estimate: Estimate, windows: Sequence[float]) -> list[float]:
    """F, precision and recall in the first window, F in the second, pairwise F, and CPU seconds."""
    true = np.array(reference.boundaries)
    found = np.array([edge for edge in estimate.edges if 1 < edge < reference.edges[-1] - 1])
    wide, narrow = (len(match_events(true, found, window)) for window in windows)
    pairwise = np.nan
    if estimate.labels:
        pairwise = score(reference, Labels.from_edges(estimate.edges, estimate.labels)).trimmed["Pairwise F-measure"]
    total = len(true) + len(found)
    rates = [2 * wide / total, wide / max(len(found), 1), wide / len(true), 2 * narrow / total]
    return [*rates, pairwise, estimate.cpu_seconds or np.nan]


def timed(path: Path, method: str, preset: str) -> Estimate:
    started = time.process_time()
    found = analyze(path, method, preset=preset)
    return Estimate(found.edges, found.labels, time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--msaf", type=Path)
    parser.add_argument("--method", nargs="*", default=list(METHODS))
    parser.add_argument("--set", default="sections", choices=("sections", "mix", "broadcast"))
    arguments = parser.parse_args()
    songs = find_recordings([arguments.corpus / arguments.set])
    references = {song: read_labels(path.with_suffix(".lab")) for song, path in songs.items()}
    preset = "live" if arguments.set == "sections" else arguments.set
    wide, narrow = windows = (12, 3) if arguments.set == "mix" else (3, 0.5)

    def report(name: str, estimates: dict[str, Estimate]) -> None:
        means = np.mean([figures(references[song], estimates[song], windows) for song in songs], axis=0)
        print("", name, *("" if np.isnan(mean) else f"{mean:.2f}" for mean in means), "", sep=" | ", flush=True)

    print(f" | Method | F{wide} | P{wide} | R{wide} | F{narrow} | Pairwise F | CPU s a file |")
    for method in arguments.method:
        report(f"`{method}`", {song: timed(path, method, preset) for song, path in songs.items()})
    rows = [json.loads(line) for line in arguments.msaf.read_text().splitlines()] if arguments.msaf else []
    for method in dict.fromkeys(row["method"] for row in rows):
        own = (row for row in rows if row["method"] == method)
        report(
            f"MSAF {method}", {row["song"]: Estimate(row["edges"], row["labels"], row["cpu_seconds"]) for row in own}
        )
    timers = {song: Estimate(np.arange(0, labels.edges[-1], TIMER_SECONDS)) for song, labels in references.items()}
    report(f"A deaf timer, every {TIMER_SECONDS:g} s", timers)


if __name__ == "__main__":
    main()
