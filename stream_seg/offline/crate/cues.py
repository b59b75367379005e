"""A track's cues: where its bass and weight come and go, where its sections begin, and which of those get a button."""

import re
from bisect import insort
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np

from stream_seg.analysis.frontend import Records
from stream_seg.audio import BLOCK_SECONDS
from stream_seg.labels import Labels
from stream_seg.labels.collection import HOT_CUES, CueKind, CuePoint
from stream_seg.labels.model import SAME_TIME_SECONDS
from stream_seg.offline.arrays import Floats, span_means, strongest_peaks
from stream_seg.offline.crate.beatgrid import BeatGrid

BASS_BANDS = slice(0, 4)  # up to about 150 Hz
BAND_DELAY_BLOCKS = 1.5
# A bar's weight is its bass in dB for this share, and its mean band for the rest. No level counts as lower than this
# below the track's full one.
BASS_SHARE, DEEPEST_DB = 0.7, 30
# The change of weight that makes a drop or a break where a section begins, and elsewhere. Less names more, and milder.
AT_BOUNDARY_DB, ELSEWHERE_DB = 3.5, 6.0
# A drop lands, and a break leaves, at most this far below the track's full weight. A deep break may leave lower.
FULL_DB = 6.0
# One thin bar before a section, as at the top of a build, counts for this much less than a break.
GAP_DB = 7.0
SPACING_BARS, LONGEST_BUILD_BARS, PHRASE_BARS = 4, 16, 16
OUTRO_SHARE, SHORTEST_OUTRO_BARS = 0.25, 8
# A mark that the user set goes onto a downbeat that is this many beats away, and else onto the nearest beat.
DOWNBEAT_PULL_BEATS = 0.75

_RANKS: dict[CueKind, int] = {"intro": 20, "outro": 7, "drop": 6, "break": 4, "build": 3, "section": 0}
_LETTERS = re.compile(r"[A-Z]{0,2}")  # as the analysis names sections


@dataclass
class _Mark:
    time: float
    bar: int
    kind: CueKind = "section"
    name: str = ""
    change_db: float = 0.0
    is_named: bool = False  # by the user
    is_settled: bool = False  # a cue that the analysis gave, whose name and kind hold whatever its neighbours become
    is_spare: bool = False  # worth no button


def find_cues(frames: Records, grid: BeatGrid, sections: Labels, corrected: Labels | None = None) -> list[CuePoint]:
    """In time order. They differ from those of the `sections` found only where the user has `corrected` them."""
    weights = _bar_weights(frames, grid)
    marks = _found_marks(grid, sections, weights)
    _classify(marks, weights)
    marks = _with_phrases(marks, grid.downbeats)
    cues = _with_slots(marks)
    if corrected is None:
        return cues
    settled = {
        mark.time: replace(mark, name=cue.name, is_settled=True, is_spare=cue.slot is None)
        for mark, cue in zip(marks, cues, strict=True)
    }
    marks = _corrected_marks(grid, sections, settled, corrected)
    _classify([replace(mark) if mark.is_settled else mark for mark in marks], weights)
    for mark in marks:
        if mark.is_named and (said := re.search(rf"\b({'|'.join(_RANKS)})", mark.name.casefold())):
            mark.kind = cast(CueKind, said[1])
    return _with_slots(marks)


def _bar_weights(frames: Records, grid: BeatGrid) -> Floats:
    """In dB against the track's full weight."""
    bands = frames["bands_db"] + frames["reference_dbfs"][:, None]
    edges = np.append(grid.downbeats, grid.beats[-1]) / BLOCK_SECONDS + BAND_DELAY_BLOCKS
    # By the beat, so that one boom at the start of a break does not fill its bar.
    quarters = np.interp(np.arange(4 * len(edges) - 3) / 4, np.arange(len(edges)), edges)
    levels = 10 * np.log10(span_means(10 ** (bands / np.float32(10)), quarters) + 1e-20)
    parts = np.column_stack([10 * np.log10((10 ** (levels[:, BASS_BANDS] / 10)).sum(axis=1)), levels.mean(axis=1)])
    parts = np.maximum(parts - np.percentile(parts, 80, axis=0), -DEEPEST_DB)
    weights = (parts @ [BASS_SHARE, 1 - BASS_SHARE]).reshape(-1, 4).mean(axis=1)
    return np.asarray(weights - np.percentile(weights, 80))


def _change(weights: Floats, bar: int, is_boundary: bool = True) -> float:
    """By how much the track becomes full at this bar or, if negative, stops being so; else 0."""
    if not 0 < bar < len(weights) - 1:
        return 0.0
    before, after = weights[max(bar - 4, 0) : bar], weights[bar : bar + 4]
    landed = min(after[0], np.median(after))
    lately = min(np.median(before), before[-1] + GAP_DB) if is_boundary else np.median(before)
    if (rise := landed - max(lately, before[-2:].mean() - 3)) > 0:
        return float(rise) if landed > -FULL_DB else 0.0
    fall = np.median(before) - max(after[:2].mean(), np.median(after))
    return -float(fall) if fall > 0 and np.median(before) > -FULL_DB - fall / 2 else 0.0


def _found_marks(grid: BeatGrid, sections: Labels, weights: Floats) -> list[_Mark]:
    bars = [_nearest_bar(grid, start) for start in sections.starts]
    letters = dict(zip(bars, sections.names, strict=True))
    is_boundary = np.isin(np.arange(len(weights)), bars)
    changes = np.array([_change(weights, bar, is_boundary[bar]) for bar in range(len(weights))])
    steps = np.diff(weights, prepend=weights[0]) * np.sign(changes)
    is_plain = (np.abs(changes) >= ELSEWHERE_DB) & (steps >= ELSEWHERE_DB / 2)
    counts = is_plain | (is_boundary & (np.abs(changes) >= AT_BOUNDARY_DB))
    strength = counts * (np.abs(changes) + np.maximum(steps, 0) / 2) * np.where(changes > 0, 2, 1) * (1 + is_boundary)
    strength += is_boundary
    strength[0] = np.inf
    chosen = sorted(
        bar for bar in strongest_peaks(strength, np.arange(len(weights)) * 1.0, SPACING_BARS) if strength[bar]
    )
    return [_Mark(float(grid.downbeats[bar]), bar, name=letters.get(bar, "")) for bar in chosen]


def _corrected_marks(grid: BeatGrid, sections: Labels, settled: dict[float, _Mark], corrected: Labels) -> list[_Mark]:
    """The user began with the `settled` cues, with the `sections`, or with nothing."""
    marks: dict[float, _Mark] = {}
    changed_bars, began_with_sections = [], False
    for start, _, name in corrected.sections():
        bar = _nearest_bar(grid, start)
        letter = next((each for at, _, each in sections.sections() if abs(at - start) < SAME_TIME_SECONDS), None)
        time = float(grid.downbeats[bar])
        time = time if letter and time in settled else _snapped(grid, start)
        cue, is_named = settled.get(time), not _LETTERS.fullmatch(name)
        began_with_sections |= name == letter
        if name == letter or (cue and name == cue.name):
            if cue:  # else the analysis passed this section over, and the user has not asked for it
                marks.setdefault(time, cue)
            continue
        own = cue if cue and is_named else _Mark(time, bar)
        marks[time] = replace(own, name=name, is_named=is_named, is_spare=False)
        changed_bars += [bar] * (cue is None)
    if began_with_sections:
        # Cues within a section had no mark to delete, so only a new mark close by takes their place.
        shown = {_nearest_bar(grid, start) for start in sections.starts}
        for cue in settled.values():
            if cue.bar not in shown and all(abs(cue.bar - bar) >= SPACING_BARS for bar in changed_bars):
                marks.setdefault(cue.time, cue)
    return [marks[time] for time in sorted(marks)]


def _nearest_bar(grid: BeatGrid, time: float) -> int:
    return int(np.abs(grid.downbeats - time).argmin())


def _snapped(grid: BeatGrid, time: float) -> float:
    beat_seconds, downbeat = float(np.median(np.diff(grid.beats))), float(grid.downbeats[_nearest_bar(grid, time)])
    if not time or abs(downbeat - time) <= DOWNBEAT_PULL_BEATS * beat_seconds:
        return downbeat
    beat = float(grid.beats[np.abs(grid.beats - time).argmin()])
    return beat if abs(beat - time) < beat_seconds else time  # outside the music


def _classify(marks: list[_Mark], weights: Floats) -> None:
    last: CueKind = "intro"
    for mark in marks:
        mark.change_db = _change(weights, mark.bar)
        if mark.bar == 0:
            mark.kind = "intro"
        elif abs(mark.change_db) >= AT_BOUNDARY_DB:
            kind: CueKind = "drop" if mark.change_db > 0 else "break"
            if kind != last or abs(mark.change_db) >= ELSEWHERE_DB:
                mark.kind = last = kind
    for before, mark, after in zip(marks, marks[1:], marks[2:], strict=False):
        leads_up = mark.kind == "section" and before.kind != "drop" and after.kind == "drop"
        if leads_up and after.bar - mark.bar <= LONGEST_BUILD_BARS and weights[mark.bar : after.bar].mean() < -2:
            mark.kind = "build"
    last_drop = max((mark.bar for mark in marks if mark.kind == "drop"), default=0)
    closing = [mark for mark in marks if mark.bar > max(last_drop, (1 - OUTRO_SHARE) * len(weights))]
    timely = [mark for mark in closing if mark.bar <= len(weights) - SHORTEST_OUTRO_BARS]
    outro = next((mark for mark in timely if mark.kind == "break"), timely[-1] if timely else None)
    for mark in closing:
        mark.kind = "outro" if mark is outro else "section"
        mark.is_spare = mark not in timely and not mark.is_named  # too late to mix out on


def _with_phrases(marks: list[_Mark], downbeats: Floats) -> list[_Mark]:
    """Buttons that would stay free get the phrases within long sections."""
    edges = [*(mark.bar for mark in marks), len(downbeats)]
    for step in (PHRASE_BARS, 2 * PHRASE_BARS, 4 * PHRASE_BARS):
        bars = [bar for first, end in pairwise(edges) for bar in range(first + step, end - step // 2 + 1, step)]
        if len(marks) + len(bars) <= HOT_CUES:
            return sorted([*marks, *(_Mark(float(downbeats[bar]), bar) for bar in bars)], key=lambda mark: mark.time)
    return marks


def _with_slots(marks: list[_Mark]) -> list[CuePoint]:
    def importance(mark: _Mark) -> tuple[bool, float]:
        """A deep break comes before a faint drop, and of equals the one that is furthest from any button."""
        apart_seconds = min((abs(mark.time - time) for time in hot), default=0)
        return mark.is_named, _RANKS[mark.kind] + min(abs(mark.change_db) / 5, 2.5) + min(apart_seconds / 40, 1.5)

    hot: list[float] = []
    worthy = [mark for mark in marks if not mark.is_spare]
    for _ in worthy[:HOT_CUES]:
        insort(hot, max((mark for mark in worthy if mark.time not in hot), key=importance).time)
    totals, seen = Counter(mark.kind for mark in marks), Counter[CueKind]()
    cues = []
    for mark in marks:
        seen[mark.kind] += 1
        if mark.is_named or mark.is_settled:
            name = mark.name
        elif mark.kind == "section":
            name = f"Part {mark.name}" if mark.name else f"Bar {mark.bar + 1}"
        else:
            name = mark.kind.title() + f" {seen[mark.kind]}" * (totals[mark.kind] > 1)
        cues.append(CuePoint(mark.time, name, mark.kind, hot.index(mark.time) if mark.time in hot else None))
    return cues
