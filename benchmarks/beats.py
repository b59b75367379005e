"""Measures the beat tracker on the corpus: python -m benchmarks.beats CORPUS [--each] [--venue]

F is the F-measure within 70 ms, after the first 5 s, as the corpus's own scorer has it.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from mir_eval.util import match_events
from numpy.typing import NDArray
from scipy import signal

from benchmarks.beats_labels import GENRES, Beats, beats_of_recording, boundaries_of, recordings, speech_of
from stream_seg.analysis.music import Records, beat_states, music_frames
from stream_seg.audio import BLOCK_SECONDS, SAMPLE_RATE, Samples
from stream_seg.sources.decode import read_mono

Times = NDArray[np.float64]
WINDOW_SECONDS, SKIPPED_SECONDS = 0.07, 5


def hits(reference: Times, estimate: Times) -> int:
    return len(match_events(reference, estimate, WINDOW_SECONDS))


def f_measure(reference: Times, estimate: Times) -> float:
    return 2 * hits(reference, estimate) / (len(reference) + len(estimate))


def figures(states: Records, labels: Beats, boundaries: Times | None) -> dict[str, float]:
    sent = states[states["is_beat"]]
    times, is_downbeat = sent["position"] * BLOCK_SECONDS, sent["beat"] == 1
    labels = labels[labels[:, 0] > SKIPPED_SECONDS]
    row = np.searchsorted(labels[:, 0], times + WINDOW_SECONDS) - 1
    labelled = (row >= 0) & (labels[row, 2] > 0) & (times < labels[-1, 0] + 0.1)
    result = {
        "beatF": f_measure(labels[labels[:, 2] > 0, 0], times[labelled]),
        "downbeatF": f_measure(labels[labels[:, 1] == 1, 0], times[labelled & is_downbeat & (labels[row, 1] > 0)]),
    }
    if boundaries is not None:
        result["boundariesOnBeat"] = hits(boundaries, times) / len(boundaries)
        result["boundariesOnDownbeat"] = hits(boundaries, times[is_downbeat]) / len(boundaries)
    return result


def pieces(corpus: Path) -> Iterator[tuple[str, Path, Beats, Times | None]]:
    for path in sorted((corpus / "beats").glob("*.beats")):
        labels = np.loadtxt(path)
        yield "beats", path.with_suffix(".flac"), np.column_stack([labels, np.full(len(labels), 4)]), None
    for path in recordings(corpus):
        yield GENRES[path.stem], path, beats_of_recording(path), boundaries_of(path)


def in_a_venue(samples: Samples) -> Samples:
    """Reverberation of 1 s, as loud as the direct sound, and low-pitched noise 15 dB down."""
    rng = np.random.default_rng(0)
    room = rng.standard_normal(SAMPLE_RATE, np.float32) * np.geomspace(1, 1e-3, SAMPLE_RATE, dtype=np.float32)
    room /= np.linalg.norm(room)
    room[0] = 1
    wet = signal.oaconvolve(samples, room)[: len(samples)]
    crowd = signal.lfilter([1], [1, -0.9], rng.standard_normal(len(samples), np.float32))
    return np.asarray(wet + crowd * (10 ** (-15 / 20) * wet.std() / crowd.std()), np.float32)


def show(name: str, rows: list[dict[str, float]]) -> None:
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    spread = "±{:.2f}" if len(rows) > 1 else ""
    print(f"{name[:36]:36}", *(f"{key}={np.mean(v):.2f}{spread.format(np.std(v))}" for key, v in columns.items()))


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--each", is_flag=True, help="Also print a line per piece.")
@click.option("--venue", is_flag=True, help="Add reverberation and noise.")
def main(corpus: Path, each: bool, venue: bool) -> None:
    groups, cpu_seconds, blocks = defaultdict(list), np.zeros(2), 0
    for group, path, labels, boundaries in pieces(corpus):
        samples = np.concatenate(list(read_mono(path)))
        samples = in_a_venue(samples) if venue else samples
        start = time.process_time()
        frames = music_frames(samples)
        middle = time.process_time()
        states = beat_states(frames)
        cpu_seconds += middle - start, time.process_time() - middle
        blocks += len(frames)
        groups[group].append(figures(states, labels, boundaries))
        if each:
            show(path.stem, groups[group][-1:])
    groups["all recordings"] = [row for group, rows in groups.items() if group != "beats" for row in rows]
    for group, rows in groups.items():
        show(f"{group} ({len(rows)})", rows)
    talk = np.concatenate([speech_of(path) for path in sorted((corpus / "broadcast").glob("*.flac"))[3:]])
    false_beats = beat_states(music_frames(talk))["is_beat"].sum()
    print(f"speech: {false_beats} beats in {len(talk) / SAMPLE_RATE / 60:.1f} minutes")
    print("CPU per block: front end {:.1f} µs, tracker {:.1f} µs".format(*(1e6 * cpu_seconds / blocks)))


if __name__ == "__main__":
    main()
