"""Loops a programme through one Segmenter for hours or weeks of audio, and checks memory, times and DS.

python benchmarks/endurance.py CORPUS --preset live --hours 10
python benchmarks/endurance.py CORPUS --preset broadcast --hours 720
"""

import argparse
import math
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil

from stream_seg import Segmenter
from stream_seg.analysis.mixture import mixture_frames
from stream_seg.audio import BLOCK_SIZE, SAMPLE_RATE, Samples
from stream_seg.config.presets import PRESETS
from stream_seg.events import Boundary, Segments
from stream_seg.sources.decode import read_mono

# A whole number of every detector's steps, so that each pass meets them in the same phase.
LOOP_UNIT_SAMPLES = 64 * BLOCK_SIZE
CHUNK_SAMPLES = SAMPLE_RATE
MAX_GROWTH_MEGABYTES = 2
MAX_DS_ERROR = 1e-5


def block_of(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / BLOCK_SIZE)


def fresh_ds(loop: Samples, last: Segments) -> float:
    """The DS of the last segments, in NumPy, from features that have only heard the last two passes."""
    frames = mixture_frames(np.tile(loop, 2)).astype(np.float64)
    edges = [block_of(edge) - block_of(last.time) + len(frames) for edge in last.edges]
    return sum(np.linalg.norm(frames[a:b] - frames[a:b].mean(axis=0), axis=1).sum() for a, b in pairwise(edges))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--preset", choices=PRESETS, default="broadcast")
    parser.add_argument("--hours", type=float, default=10)
    options = parser.parse_args()
    loop = np.concatenate(list(read_mono(options.corpus / "broadcast" / "programme-1.flac")))
    loop = loop[: len(loop) // LOOP_UNIT_SAMPLES * LOOP_UNIT_SAMPLES]
    chunks = np.split(loop, range(CHUNK_SAMPLES, len(loop), CHUNK_SAMPLES))
    passes_per_hour = 3600 * SAMPLE_RATE / len(loop)
    passes = math.ceil(max(options.hours, 1) * passes_per_hour)

    segmenter, process, start = Segmenter(options.preset), psutil.Process(), time.process_time()
    for done in range(1, passes + 1):
        boundaries = [event for chunk in chunks for event in segmenter.push(chunk) if isinstance(event, Boundary)]
        places = {block_of(event.time) - (done - 1) * len(loop) // BLOCK_SIZE for event in boundaries}
        megabytes = process.memory_info().rss / 2**20
        if done == math.ceil(passes_per_hour):
            first_places, first_megabytes = places, megabytes
        if done % math.ceil(24 * passes_per_hour) == 0:
            print(f"{done / passes_per_hour:.0f} h: {megabytes:.1f} MB", file=sys.stderr)
    microseconds = (time.process_time() - start) * 1e6 / (passes * len(loop) / BLOCK_SIZE)
    last = next(event for event in segmenter.finish() if isinstance(event, Segments))

    time_error = last.time - passes * len(loop) / SAMPLE_RATE
    ds_error = abs(last.score.ds / fresh_ds(loop, last) - 1)
    print(f"{options.preset}: {last.time / 3600:.1f} h at {microseconds:.1f} µs a block")
    print(f"memory: {first_megabytes:.1f} MB after an hour, {megabytes:.1f} MB at the end")
    print(f"the last edge is {time_error:g} s from the samples' count")
    print(f"{len(places & first_places)} of the last pass's {len(places)} boundaries lie where they did after an hour")
    print(f"DS differs from a fresh one by {ds_error:.1e} of itself")
    sys.exit(bool(megabytes - first_megabytes > MAX_GROWTH_MEGABYTES or time_error or ds_error > MAX_DS_ERROR))


if __name__ == "__main__":
    main()
