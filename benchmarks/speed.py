"""Measures stream-seg beside its peers in one run, on the same audio, and prints tables for docs/research/results.md.

    python benchmarks/speed.py [CORPUS]

Without the corpus it plays synthesised music. A peer that is not installed is named, and its rows are left open.
"""

import os

# Figures are for one core, and BLAS reads these when it is loaded.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import ctypes
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import speed_peers

from stream_seg import Extractor, Segmenter
from stream_seg.analysis.kernels import INSTRUCTION_SET
from stream_seg.audio import BLOCK_SECONDS, BLOCK_SIZE, SAMPLE_RATE, Samples
from stream_seg.config.feature_choice import FEATURES, REFERENCE_SET
from stream_seg.config.load import load_analysis
from stream_seg.demo.piece import SECTIONS
from stream_seg.demo.synth import render
from stream_seg.sources.decode import read_mono

# 190 s, or 32 MB: like a song, it does not fit in a core's caches.
ROUND_BLOCKS = 16_384
EXCERPT_SECONDS, EXCERPTS = 60, 12
PEERS = {
    "NumPy and SciPy": speed_peers.with_numpy,
    "aubio (no flatness)": speed_peers.with_aubio,
    "Essentia": speed_peers.with_essentia,
    "librosa": speed_peers.with_librosa,
}
US, NUMPY, AUBIO, FFTW = "stream-seg", *list(PEERS)[:2], "The floor: FFTW's real FFT alone"
LIVE, LONG_LIVE = "`live`", "`live`, ten times the horizon"

# Does one round's work, and returns its CPU microseconds per block.
Trial = Callable[[], float]
# By name and by whether the audio comes block by block.
Key = tuple[str, bool]


def excerpts(corpus: Path | None) -> Iterator[Samples]:
    if corpus is None:
        yield from (render(SECTIONS, 100 + 5 * seed, seed) for seed in count())
    else:
        for path in sorted((corpus / "sections").iterdir()):
            if path.suffix not in (".lab", ".beats"):
                yield np.concatenate(list(islice(read_mono(path), EXCERPT_SECONDS)))[: EXCERPT_SECONDS * SAMPLE_RATE]


def load_rounds(corpus: Path | None) -> Samples:
    samples = np.concatenate(list(islice(excerpts(corpus), EXCERPTS)))
    size = ROUND_BLOCKS * BLOCK_SIZE
    return samples[: len(samples) // size * size].reshape(-1, size)


def trial(work: speed_peers.Work, rounds: Iterator[Samples], by_block: bool, blocks: int = ROUND_BLOCKS) -> Trial:
    def run() -> float:
        samples = next(rounds)[: blocks * BLOCK_SIZE]
        pieces = list(samples.reshape(-1, BLOCK_SIZE)) if by_block else [samples]
        start = time.process_time()
        for piece in pieces:
            work(piece)
        return (time.process_time() - start) / blocks * 1e6

    return run


def check_agreement(ours: speed_peers.Work, theirs: speed_peers.Work, samples: Samples) -> None:
    # Without some noise, the flatness of synthesised music is that of each FFT's own rounding.
    samples = samples + 1e-3 * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    rows = np.asarray(ours(samples))
    is_close = np.isclose(rows, np.asarray(theirs(samples)), rtol=1e-3, atol=1e-3 * np.median(np.abs(rows), axis=0))
    if is_close.mean(axis=0).min() < 0.99:
        sys.exit("NumPy and stream-seg disagree, so they are not doing the same work")


def reference_trials(rounds: Samples) -> dict[Key, Trial]:
    process = Extractor(REFERENCE_SET).process
    trials = {(US, by_block): trial(process, cycle(rounds), by_block) for by_block in (True, False)}
    for name, make in PEERS.items():
        try:
            one, whole = make()
        except ImportError as error:
            print(f"{name} is left out, since {error.name} is not installed", file=sys.stderr)
            continue
        # The slowest need few blocks for a steady figure.
        trials[name, True] = trial(one, cycle(rounds), True, 128 if name == "librosa" else ROUND_BLOCKS // 4)
        trials[name, False] = trial(whole, cycle(rounds), False)
        if name == NUMPY:
            check_agreement(process, whole, rounds[0])
    try:
        trials[FFTW, False] = trial(speed_peers.bare_fftw(), cycle(rounds), False)
    except ImportError as error:
        print(f"The floor is left out, since {error.name} is not installed", file=sys.stderr)
    return trials


def warmed(rounds: Samples, horizon_seconds: float, preset: str = "live") -> tuple[Segmenter, Iterator[Samples]]:
    """A segmenter whose horizon is full, and the audio that it has yet to hear."""
    segmenter, stream = Segmenter(preset, horizon_seconds=horizon_seconds), cycle(rounds)
    for samples in islice(stream, math.ceil(horizon_seconds / (ROUND_BLOCKS * BLOCK_SECONDS))):
        segmenter.push(samples)
    return segmenter, stream


def other_trials(rounds: Samples, horizon_seconds: float) -> dict[Key, Trial]:
    denormals = rounds[:1] * np.float32(1e-39)
    trials = {}
    for by_block in (True, False):
        for name, audio, horizon in (
            (LIVE, rounds, horizon_seconds),
            (LONG_LIVE, rounds, 10 * horizon_seconds),
            ("`live`, on denormal samples", denormals, horizon_seconds),
        ):
            segmenter, stream = warmed(audio, horizon)
            trials[name, by_block] = trial(segmenter.push, stream, by_block)
        for name, audio, features in (
            ("The reference set, on denormal samples", denormals, REFERENCE_SET),
            (f"All {len(FEATURES)} features", rounds, FEATURES),
        ):
            trials[name, by_block] = trial(Extractor(features).process, cycle(audio), by_block)
    return trials


def measure(trials: dict[Key, Trial], round_count: int) -> dict[Key, float]:
    """Takes turns, so that a busy spell of the machine falls on all alike. The first round only warms up."""
    times = defaultdict(list)
    for _ in range(round_count + 1):
        for key, run in trials.items():
            times[key].append(run())
    return {key: float(np.median(values[1:])) for key, values in times.items()}


def slowest_block_ms(rounds: Samples, horizon_seconds: float) -> float:
    """The 99.9th percentile of the CPU time that one `push` takes."""
    segmenter, stream = warmed(rounds, horizon_seconds)
    nanoseconds = []
    for samples in islice(stream, len(rounds)):
        for block in samples.reshape(-1, BLOCK_SIZE):
            start = time.thread_time_ns()
            segmenter.push(block)
            nanoseconds.append(time.thread_time_ns() - start)
    return float(np.percentile(nanoseconds, 99.9)) / 1e6


def segmenter_megabytes(horizon_seconds: float) -> float:
    """What glibc hands out to a new segmenter. The kernels allocate nothing later."""

    class HeapInfo(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    heap_info = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if heap_info is None:
        return math.nan
    heap_info.restype = HeapInfo
    mapped, in_use = 4, 7
    before = heap_info().counts
    _segmenter = Segmenter("live", horizon_seconds=horizon_seconds)
    after = heap_info().counts
    return sum(after[field] - before[field] for field in (mapped, in_use)) / 1e6


def figure(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def print_times(heading: str, times: dict[Key, float]) -> None:
    print(f"| {heading}, µs per block | Block by block from Python | Whole array |\n| --- | ---: | ---: |")
    for name in dict.fromkeys(name for name, _ in times):
        print(f"| {name} | {' | '.join(figure(times.get((name, mode), math.nan)) for mode in (True, False))} |")
    print()


def print_comparisons(measured: dict[Key, float], rounds: Samples, horizon_seconds: float) -> None:
    times = defaultdict(lambda: math.nan, measured)
    slowest, long_slowest = (slowest_block_ms(rounds, factor * horizon_seconds) for factor in (1, 10))
    memory, long_memory = (segmenter_megabytes(factor * horizon_seconds) for factor in (1, 10))
    live, aubio = times[LIVE, True], times[AUBIO, True]
    rows = [
        ("The reference set on a whole array", times[NUMPY, False] / times[US, False], "× as fast as NumPy"),
        ("The same", times[US, False] / times[FFTW, False], "× the time of FFTW's bare FFT"),
        ("The reference set block by block", aubio / times[US, True], "× as fast as aubio"),
        ("The whole `live` analysis block by block", aubio / live, "× as fast as aubio's features alone"),
        ("The same", BLOCK_SECONDS * 1e6 / live, "× real time"),
        ("The slowest block, at p99.9", slowest, "ms"),
        ("A horizon ten times as long", times[LONG_LIVE, True] / live, "× the time per block"),
        ("The same", long_memory / memory, f"× the memory ({long_memory:.1f} against {memory:.1f} MB)"),
        ("The same, its slowest block at p99.9", long_slowest, "ms"),
    ]
    print("| Work | Measured |\n| --- | --- |")
    for work, value, unit in rows:
        print(f"| {work} | {'not measured' if math.isnan(value) else f'{figure(value)} {unit}'} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=Path, help="the corpus folder, which holds `sections`")
    parser.add_argument("--rounds", type=int, default=7, help="each figure is the median of this many (default: 7)")
    arguments = parser.parse_args()
    rounds, horizon_seconds = load_rounds(arguments.corpus), load_analysis().horizon_seconds
    reference, others = reference_trials(rounds), other_trials(rounds, horizon_seconds)
    times = measure(reference | others, arguments.rounds)
    music = "the corpus's music" if arguments.corpus else "synthesised music"
    print(f"The `{INSTRUCTION_SET}` build on {music}, as the median of {arguments.rounds} rounds.\n")
    print_times("The reference set", {key: times[key] for key in reference})
    print_times("Other work of stream-seg", {key: times[key] for key in others})
    print_comparisons(times, rounds, horizon_seconds)


if __name__ == "__main__":
    main()
