"""The corpus's labelled songs, and the figures that compare the section detector's events with their labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mir_eval.util import match_events

from benchmarks.beats_labels import GENRES, recordings

Event = dict[str, Any]
Figures = dict[str, float]

BIG_STRENGTH = 0.7


@dataclass(frozen=True)
class Form:
    """A piece's sections: `edges` in seconds, both ends included, and a label for each section."""

    edges: np.ndarray
    labels: tuple[str, ...]

    def labels_at(self, seconds: np.ndarray) -> np.ndarray:
        return np.array(self.labels)[np.searchsorted(self.edges[1:-1], seconds, "right")]


@dataclass(frozen=True)
class Song:
    audio: Path
    genre: str
    form: Form


Run = tuple[str, Form, list[Event]]  # a song's genre, its form, and what the detector said


def read_form(path: Path) -> Form:
    starts, ends, labels = zip(*(line.split("\t") for line in path.read_text("utf-8").splitlines()), strict=True)
    return Form(np.array([*starts, ends[-1]], float), labels)


def read_songs(corpus: Path) -> list[Song]:
    songs = [Song(audio, GENRES[audio.stem], read_form(audio.with_suffix(".lab"))) for audio in recordings(corpus)]
    return sorted(songs, key=lambda song: song.genre)


def _hit_rates(true: np.ndarray, found: Sequence[float], window_seconds: float) -> tuple[float, float, float]:
    """F, precision and recall. The precision of nothing is NaN."""
    hits = len(match_events(true, np.array(found), window_seconds)) if found else 0
    return 2 * hits / (len(true) + len(found)), hits / len(found) if found else np.nan, hits / len(true)


def _pairwise(true: np.ndarray, found: np.ndarray) -> float:
    def pairs(*labels: np.ndarray) -> int:
        counts = np.unique(np.stack(labels), axis=1, return_counts=True)[1]
        return int(counts @ (counts - 1))

    return 2 * pairs(true, found) / (pairs(true) + pairs(found))


def figures(form: Form, events: Iterable[Event]) -> Figures:
    """The figures that docs/sections.md defines, for one song."""
    start, true, end = form.edges[0], form.edges[1:-1], form.edges[-1]
    inside = [event for event in events if start + 1 < event["time"] < end - 1]
    boundaries, cues, upcoming = (
        [event for event in inside if event["event_type"] == name] for name in ("boundary", "cue", "upcoming")
    )
    times = [event["time"] for event in boundaries]
    big = [cue for cue in cues if cue["kind"] in ("drop", "break") and cue["strength"] >= BIG_STRENGTH]
    early = [event["time"] for event in upcoming if event["time"] - event["decided"] >= 1]
    grid = np.arange(start, end, 0.5)
    heard = Form(np.array([start, *times, end]), ("A", *(event["label"] for event in boundaries)))

    result = dict(zip(("F3", "P3", "R3"), _hit_rates(true, times, 3), strict=True))
    result["F0.5"] = _hit_rates(true, times, 0.5)[0]
    # A cue is right if it was sent from 0.1 s before a boundary to 0.5 s after.
    _, precision, recall = _hit_rates(true + 0.2, [cue["decided"] for cue in cues], 0.3)
    result["cueP"], result["cueR"] = np.nan_to_num(precision), recall
    _, result["bigCueP"], result["bigCueR"] = _hit_rates(true + 0.2, [cue["decided"] for cue in big], 0.3)
    _, result["upcomingP"], result["upcomingR"] = _hit_rates(true, early, 0.5)
    result["pairwise"] = _pairwise(form.labels_at(grid), heard.labels_at(grid))
    return result


def table(runs: Sequence[Run]) -> str:
    """Markdown: the mean and standard deviation over songs of each figure, by genre."""
    scored = [(genre, figures(form, events)) for genre, form, events in runs]
    names = list(scored[0][1])
    lines = [["Genre (songs)", *names], ["---"] * (len(names) + 1)]
    for group in [*dict.fromkeys(genre for genre, _ in scored), "all"]:
        values = np.ma.masked_invalid([list(each.values()) for genre, each in scored if group in (genre, "all")])
        cells = zip(values.mean(axis=0).filled(np.nan), values.std(axis=0).filled(np.nan), strict=True)
        lines.append([f"{group} ({len(values)})", *(f"{mean:.2f} ± {spread:.2f}" for mean, spread in cells)])
    delays = [e["decided"] - e["time"] for *_, events in runs for e in events if e["event_type"] == "boundary"]
    median, late = np.percentile(delays or [np.nan], [50, 95])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\ndelay {median:.2f} s, delay95 {late:.2f} s"
