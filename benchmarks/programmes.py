"""Scores the `broadcast` and `mix` presets on the corpus's folders of those names, as in docs/programmes.md.

    python benchmarks/programmes.py CORPUS [--each]

It also plays every track of the `sections` folder through both, where any boundary or other content is a mistake.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from mir_eval.util import match_events

from stream_seg import Segmenter
from stream_seg.audio import SAMPLE_RATE, Samples
from stream_seg.events import AnyEvent, Boundary, Content
from stream_seg.labels import Labels, read_labels
from stream_seg.sources.decode import read_mono

WINDOW_SECONDS = {"broadcast": 3, "mix": 12}
# So near a join, either content is right.
JOIN_MARGIN_SECONDS = 2
# A track's own opening and ending may well hold silence.
TRACK_MARGIN_SECONDS = 10


def listen(preset: str, pieces: Iterable[Samples]) -> list[AnyEvent]:
    segmenter = Segmenter(preset)
    return [event for piece in pieces for event in segmenter.push(piece)] + segmenter.finish()


def boundary_figures(labels: Labels, events: list[AnyEvent], window_seconds: int) -> dict[str, float]:
    found = np.array([event.time for event in events if isinstance(event, Boundary)])
    truth = np.array(labels.boundaries)
    hits = len(match_events(truth, found, window_seconds)) if len(found) else 0
    return {
        f"F{window_seconds}": 2 * hits / (len(truth) + len(found)),
        "precision": hits / max(len(found), 1),
        "recall": hits / len(truth),
    }


def content_figures(labels: Labels, events: list[AnyEvent]) -> dict[str, float]:
    said = [event for event in events if isinstance(event, Content)]
    grid = np.arange(0, labels.edges[-1], 0.5)
    grid = grid[np.abs(grid[:, None] - labels.boundaries).min(axis=1) > JOIN_MARGIN_SECONDS]
    truth = np.array(labels.names)[np.searchsorted(labels.boundaries, grid)]
    heard = np.array(["", *(event.content for event in said)])[np.searchsorted([e.time for e in said], grid, "right")]
    return {
        **{name: float(np.mean(heard[truth == name] == name)) for name in ("speech", "music") if name in truth},
        "content delay at 95 %": float(np.percentile([event.decided - event.time for event in said], 95)),
        "content events per true one": len(said) / (1 + sum(a != b for a, b in pairwise(labels.names))),
    }


def recordings(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.iterdir()) if path.suffix != ".lab")


def written(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in figures.items())


def score_preset(preset: str, folder: Path, each: bool) -> None:
    scores, delays = [], []
    for path in recordings(folder):
        labels, events = read_labels(path.with_suffix(".lab")), listen(preset, read_mono(path))
        scores.append(boundary_figures(labels, events, WINDOW_SECONDS[preset]))
        scores[-1] |= content_figures(labels, events) if preset == "broadcast" else {}
        delays += [event.decided - event.time for event in events if isinstance(event, Boundary)]
        if each:
            print(f"  {path.stem}: {written(scores[-1])}")
    names = dict.fromkeys(name for figures in scores for name in figures)
    means = {name: float(np.mean([figures[name] for figures in scores if name in figures])) for name in names}
    print(f"{preset}: {written(means)}, delay {np.median(delays):.1f}, at most {max(delays):.1f}")


def count_mistakes(folder: Path) -> None:
    mistakes: Counter[str] = Counter()
    minutes = 0.0
    for path in recordings(folder):
        samples = np.concatenate(list(read_mono(path)))
        seconds = len(samples) / SAMPLE_RATE
        minutes += seconds / 60
        for preset in WINDOW_SECONDS:
            for event in listen(preset, [samples]):
                if isinstance(event, Content) and event.content in ("speech", "noise"):
                    mistakes[event.content] += 1
                elif isinstance(event, Boundary) and TRACK_MARGIN_SECONDS < event.time < seconds - TRACK_MARGIN_SECONDS:
                    mistakes[preset] += 1
    counts = ", ".join(f"{mistakes[preset]} {preset} boundaries" for preset in WINDOW_SECONDS)
    print(f"within {minutes:.0f} min of whole tracks: {counts}, {mistakes['speech']} speech, {mistakes['noise']} noise")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--each", action="store_true", help="also print a line for each recording")
    options = parser.parse_args()
    for preset in WINDOW_SECONDS:
        score_preset(preset, options.corpus / preset, options.each)
    count_mistakes(options.corpus / "sections")


if __name__ == "__main__":
    main()
