"""Beat grids and cues for a DJ. Every other file of a set served for tuning, and the rest are left out."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy.listener import Listener, decode, labels_of
from corpus.annotations import Beats, read_beats
from corpus.audio import RATE
from corpus.recipe import read_recipe
from corpus.scenes.club import bass_returns
from corpus.scoring.beats import WINDOW_SECONDS
from corpus.scoring.matching import Figures, Times, hit_rates
from corpus.scoring.table import table
from stream_seg.audio import Samples
from stream_seg.labels.collection import CuePoint
from stream_seg.offline import Request
from stream_seg.offline.arrays import Floats
from stream_seg.offline.crate.beatgrid import BeatGrid, find_grid
from stream_seg.offline.crate.cues import find_cues

EXACT_BPM, END_BEATS = 0.01, 32
# A band without a click: the tempo swings by this share, slowly.
WANDER_SHARE, WANDER_SECONDS = 0.015, 70


@dataclass(frozen=True)
class Truth:
    samples: Samples
    beats: Beats
    is_steady: bool = True  # and its beats exact enough to judge a tempo and find the bass's returns
    boundaries: Times | None = None

    def wandering(self) -> "Truth":
        played = np.arange(len(self.samples)) / RATE
        turn = 2 * np.pi / WANDER_SECONDS
        original = played + WANDER_SHARE / turn * np.sin(turn * played)
        beats = np.column_stack([np.interp(self.beats[:, 0], original, played), self.beats[:, 1:]])
        return Truth(np.interp(original, played, self.samples).astype(np.float32), beats, is_steady=False)


def _truth(path: Path) -> Truth:
    samples = decode(path)
    if path.parent.name == "club":
        beats = np.array(json.loads(path.with_suffix(".json").read_text("utf-8"))["beats"])
    elif path.parent.name == "dance":
        scenes = read_recipe().scenes
        bpm, downbeat = (scenes.dance if scenes else {})[f"measure/dance/{path.name}"]
        times = np.arange(downbeat, len(samples) / RATE - 0.1, 60 / bpm)
        beats = np.column_stack([times, np.arange(len(times)) % 4 + 1])
    else:
        truth = Truth(samples, read_beats(path.with_suffix(".beats")))
        if path.parent.name == "beats":  # the labels follow the recordings, and stray from the MIDI by up to 0.2 s
            return replace(truth, is_steady=False)
        return replace(truth, boundaries=np.array(labels_of(path).boundaries))
    return Truth(samples, np.column_stack([beats, np.full(len(beats), 4)]))


def _heard(listener: Listener, samples: Samples) -> tuple[BeatGrid | None, list[CuePoint]]:
    request = Request(settings=listener.settings("live"))
    recording = request.listen(samples, rhythm=True)
    sections, rhythm = request.segment(recording).to_labels(), recording.rhythm
    grid = find_grid(rhythm, sections.boundaries, None, request.settings.models) if rhythm else None
    return grid, find_cues(rhythm.frames, grid, sections) if rhythm and grid else []


def _grid_figures(truth: Truth, grid: BeatGrid | None) -> Figures:
    if grid is None:
        return {"grid": 0.0, "beatF": 0.0, "downbeatF": 0.0}
    labels = truth.beats

    def f_measure(found: Floats, column: int, true: Times) -> float:
        found = found[(found > labels[0, 0] - WINDOW_SECONDS) & (found < labels[-1, 0] + WINDOW_SECONDS)]
        is_labelled = labels[np.searchsorted(labels[:, 0], found + WINDOW_SECONDS) - 1, column] > 0
        return hit_rates(true, found[is_labelled], WINDOW_SECONDS).f

    true = labels[labels[:, 2] > 0, 0]
    errors_ms = 1000 * np.abs(grid.beats - true[:, None]).min(axis=1)
    figures = {
        "grid": 1.0,
        "beatF": f_measure(grid.beats, 2, true),
        "downbeatF": f_measure(grid.downbeats, 1, labels[labels[:, 1] == 1, 0]),
        "oneMarker": float(len(grid.markers) == 1),
        "within10ms": float(np.mean(errors_ms <= 10)),
        "endWithin10ms": float(np.median(errors_ms[-END_BEATS:]) <= 10),
    }
    if truth.is_steady:
        bpm, found = _true_bpm(labels), 60 / np.median(np.diff(grid.beats))
        figures["exactBpm"] = float(abs(found / 2 ** round(np.log2(found / bpm)) - bpm) <= EXACT_BPM)
    return figures


def _true_bpm(labels: Beats) -> float:
    return float(60 / np.diff(labels[:, 0])[labels[:-1, 2] > 0].mean())


def _cue_trials(truth: Truth, cues: list[CuePoint]) -> Iterator[Figures]:
    """One for each cue and each true event, so that a row pools them over its files."""

    def trials(name: str, times: Times | list[float], among: Times | list[float]) -> Iterator[Figures]:
        for time in times:
            yield {name: float(np.abs(np.subtract(among, time)).min(initial=np.inf) <= WINDOW_SECONDS)}

    bar = 240 / _true_bpm(truth.beats)
    first = truth.beats[truth.beats[:, 1] == 1, 0][0] % bar
    end = first + (len(truth.samples) / RATE - first) // bar * bar
    whole_bars = truth.samples[round(first * RATE) : round(end * RATE)]
    returns = [first + np.array(times) for times in bass_returns(whole_bars, bar)]
    departures = [end - np.array(times) for times in bass_returns(whole_bars[::-1], bar)]
    for kind, (plain, doubtful) in {"drop": returns, "break": departures}.items():
        yield from trials(f"{kind}P", [cue.time for cue in cues if cue.kind == kind], np.append(plain, doubtful))
        plain = plain[plain < end - 8 * bar] if kind == "break" else plain  # the ending is no break
        yield from trials(f"{kind}R", plain, [cue.time for cue in cues if cue.kind in (kind, "outro")])
    if truth.boundaries is not None:
        yield from trials("hotP", [cue.time for cue in cues if cue.slot], truth.boundaries)
        yield from trials("sectionR", truth.boundaries, [cue.time for cue in cues])


def crate(listener: Listener) -> Iterator[str]:
    grids: dict[str, list[Figures]] = defaultdict(list)
    cues: dict[str, list[Figures]] = defaultdict(list)
    for name in ("measure/dance", "club", "sections", "beats"):
        for number, path in enumerate(listener.files(name)):
            part, truth = "left out" if number % 2 else "tuning", _truth(path)
            versions = {f"`{name}`": truth}
            if name == "sections" and number % 4 < 2:
                versions["`sections`, with a wandering tempo"] = truth.wandering()
            for title, version in versions.items():
                grid, found = _heard(listener, version.samples)
                for row in [f"{title}, {part}", *[f"{title}: {path.stem}"] * listener.each]:
                    grids[row].append(_grid_figures(version, grid))
                    if version.is_steady:
                        cues[row] += _cue_trials(version, found)
    speech = [_heard(listener, decode(path))[0] for path in listener.files("measure/voices/librispeech")]
    grids["Speech"] = [{"grid": float(grid is not None)} for grid in speech]
    yield table("Set (files)", {f"{row} ({len(grids[row])})": grids[row] for row in sorted(grids)})
    yield table("Set", dict(sorted(cues.items())))
