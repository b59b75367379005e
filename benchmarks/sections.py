"""The section detector's figures by genre: python -m benchmarks.sections CORPUS [--venue] [--sensitivity X ...].

The networks were fitted on these songs. `python -m training.sections` gives the figures with each genre left out.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.sections_corpus import Event, Run, read_songs, table
from benchmarks.sections_venue import at_venue
from stream_seg import Segmenter
from stream_seg.audio import Samples
from stream_seg.sources.decode import read_mono


def listen(samples: Samples, sensitivity: float) -> list[Event]:
    segmenter = Segmenter("live", sensitivity=sensitivity)
    return [event.to_dict() for event in segmenter.push(samples) + segmenter.finish()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--venue", action="store_true", help="through a room, a crowd, less gain and MP3")
    parser.add_argument("--sensitivity", type=float, nargs="+", default=[0.5])
    arguments = parser.parse_args()
    runs: dict[float, list[Run]] = {sensitivity: [] for sensitivity in arguments.sensitivity}
    for seed, song in enumerate(read_songs(arguments.corpus)):
        samples = np.concatenate([*read_mono(song.audio)])
        samples = at_venue(samples, seed) if arguments.venue else samples
        for sensitivity, each in runs.items():
            each.append((song.genre, song.form, listen(samples, sensitivity)))
    for sensitivity, each in runs.items():
        print(f"Sensitivity {sensitivity}\n\n{table(each)}\n")


if __name__ == "__main__":
    main()
