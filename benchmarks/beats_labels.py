"""Beats and bars for the real recordings of the corpus's `sections` set.

Their section boundaries lie on downbeats and their tempi are steady, so a section that lasts a whole number of beats
gives every beat within it. The tempi are model-labelled, from the sections' lengths and the onsets folded over a bar.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stream_seg.audio import SAMPLE_RATE, Samples
from stream_seg.sources.decode import read_mono

# A row per beat: its time in seconds, its place in the bar from 1, the beats in that bar. An unknown place is 0, and
# the beats in the bar are 0 where the time until the next row has no labels at all.
Beats = NDArray[np.float64]

TEMPI = {
    "electronic": {
        "MadeiraStew": 94.3, "beast-of-insanity": 140, "brokenlight": 140, "calling-bogus": 170, "digital-pursuit": 120,
        "infight": 140, "legolodio": 109, "menu": 127, "northern-lights": 105, "sixtyfour_": 127,
    },
    "metal": {"Escape_from_chaosland": 135, "Feelings": 95, "armygeddon": 170, "chaos_god": 170},
    "orchestral": {"battle": 135, "knalgan_theme": 120, "legends_of_the_north": 90},
    "vocal pop": {
        "Dead_Smiling_Pirates_I": 154, "Jonathan_Coulton_Better": 66.67, "Jonathan_Coulton_Big_Bad_World_One": 150,
        "Jonathan_Coulton_Flickr": 80, "Jonathan_Coulton_Furry_Old_Lobster": 66.67,
        "Jonathan_Coulton_Mr_Fancy_Pants": 95, "Jonathan_Coulton_Not_About_You": 150,
    },
}  # fmt: skip
GENRES = {name: genre for genre, tempi in TEMPI.items() for name in tempi}
LARGEST_MISFIT_BEATS = 0.12


def recordings(corpus: Path) -> list[Path]:
    return sorted(path for path in (corpus / "sections").iterdir() if path.stem in GENRES and path.suffix != ".lab")


def boundaries_of(recording: Path) -> NDArray[np.float64]:
    return np.loadtxt(recording.with_suffix(".lab"), usecols=0)[1:]


def beats_of_recording(recording: Path) -> Beats:
    edges, bpm = boundaries_of(recording), TEMPI[GENRES[recording.stem]][recording.stem]
    rows: list[tuple[float, int, int]] = []
    for start, seconds in zip(edges, np.diff(edges), strict=False):
        count = round(seconds * bpm / 60)
        if abs(seconds * bpm / 60 - count) > LARGEST_MISFIT_BEATS:
            rows.append((start, 0, 0))
        else:
            rows += [(start + seconds * beat / count, 0 if count % 4 else beat % 4 + 1, 4) for beat in range(count)]
    return np.array([*rows, (edges[-1], 0, 0)])


def speech_of(programme: Path) -> Samples:
    """The talk in one of the corpus's radio programmes."""
    samples = np.concatenate(list(read_mono(programme)))
    rows = [line.split("\t") for line in programme.with_suffix(".lab").read_text("utf-8").splitlines()]
    spans = [(float(start) + 1, float(end) - 1) for start, end, content in rows if content == "speech"]
    return np.concatenate([samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)] for start, end in spans])
