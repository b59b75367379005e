"""Compares the online merge with the offline one on the same horizon, and times the offline one on six hours.

python benchmarks/merge.py CORPUS
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from stream_seg import Segmenter
from stream_seg.analysis.merging import merge_order, score_edges
from stream_seg.analysis.mixture import mixture_frames
from stream_seg.audio import BLOCK_SECONDS, Samples
from stream_seg.events import Segments
from stream_seg.sources.decode import read_mono

# The offline merge is run afresh for every so many of the online one's results.
EVERY = 15


def di_pairs(samples: Samples, **settings: object) -> list[tuple[float, float]]:
    """The online di and that of the offline Ward merge of the same frames."""
    segmenter, frames = Segmenter(feature="mfcc", **settings), mixture_frames(samples, "mfcc")
    reviews = [event for event in segmenter.push(samples) + segmenter.finish() if isinstance(event, Segments)]
    pairs = []
    for review in reviews[:EVERY:-EVERY]:
        horizon = frames[round(review.edges[0] / BLOCK_SECONDS) : round(review.edges[-1] / BLOCK_SECONDS)]
        pairs.append((review.score.di, score_edges(horizon, merge_order(horizon).edges(len(review.edges) - 1)).di))
    return pairs


def time_six_hours() -> None:
    frames = np.random.default_rng(0).standard_normal((round(6 * 3600 / BLOCK_SECONDS), 13), np.float32)
    start = time.process_time()
    score_edges(frames, merge_order(frames).edges(100))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Six hours of 13 values, offline: {time.process_time() - start:.1f} s, {megabytes:.0f} MB at the peak\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    paths = sorted(path for path in (parser.parse_args().corpus / "sections").iterdir() if path.suffix != ".lab")
    time_six_hours()
    tracks = [np.concatenate(list(read_mono(path))) for path in paths]
    print("| Online merge | Online di | Offline Ward di | Share |\n| --- | --- | --- | --- |")
    for name, recordings, settings in (
        ("Ward, 120 s, each track", tracks, {}),
        ("Greedy, 120 s, each track", tracks, {"cost": "greedy"}),
        ("Ward, 1,200 s, all tracks in a row", [np.concatenate(tracks)], {"horizon_seconds": 1200}),
    ):
        online, offline = np.mean([np.mean(di_pairs(samples, **settings), axis=0) for samples in recordings], axis=0)
        print(f"| {name} | {online:.3f} | {offline:.3f} | {online / offline:.1%} |")


if __name__ == "__main__":
    main()
