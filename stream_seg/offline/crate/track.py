"""From a recording and its sections to its entry in a collection."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stream_seg.config.analysis import AnalysisSettings
from stream_seg.errors import InputError
from stream_seg.labels import Labels
from stream_seg.labels.beside import edited_file, read_edited
from stream_seg.labels.collection import CuePoint, GridMarker, Track
from stream_seg.labels.text import parse_number
from stream_seg.offline.analysis import Request
from stream_seg.offline.crate.beatgrid import find_grid
from stream_seg.offline.crate.cues import find_cues
from stream_seg.offline.crate.delays import playback_delays
from stream_seg.offline.crate.pulse import TempoRange
from stream_seg.offline.rhythm import LONGEST_TRACK_SECONDS, Rhythm
from stream_seg.sources.tags import read_tags, tags_or_name

log = logging.getLogger(__name__)

_NAME_IN_A_SET = re.compile(r"Track \d+|.+ - .+")
_PLAUSIBLE_BPM = (50, 250)


@dataclass(frozen=True)
class Preparation:
    """What listening to a track gives. `cues_from` is the label file that its cues follow, if any."""

    grid: Sequence[GridMarker]
    cues: Sequence[CuePoint]
    cues_from: Path | None = None
    is_set: bool = False


@dataclass(frozen=True)
class Corrections:
    path: Path
    labels: Labels


def corrections_of(audio: Path) -> Corrections | None:
    """What the user has marked in the editor's file beside a track."""
    path, fault = edited_file(audio.with_suffix(""))
    try:
        if path.is_file():
            labels = read_edited(path)
            return Corrections(path, labels) if labels.starts else None
    except InputError as error:
        fault = error
    if fault:
        log.warning("%s; no cues are taken from it", fault)
    return None


def prepare(
    audio: Path,
    rhythm: Rhythm | None,
    found: Labels,
    settings: AnalysisSettings,
    corrections: Corrections | None = None,
) -> Preparation:
    """A set, which has no `rhythm`, and music without a pulse get no grid, and a memory cue at each section."""
    if rhythm is None:
        return Preparation((), Track.of_sections(audio, found).cues, is_set=True)
    if corrections and _is_same(corrections.labels, found):
        corrections = None  # an earlier run wrote it
    sections = corrections.labels if corrections else found
    source = corrections.path if corrections else None
    grid = find_grid(rhythm, sections.boundaries, settings.tempo_range or _tagged_range(audio), settings.models)
    if grid is None:
        return Preparation((), Track.of_sections(audio, sections).cues, source)
    return Preparation(grid.markers, find_cues(rhythm.frames, grid, found, sections if corrections else None), source)


def prepare_labelled(audio: Path, labels: Labels, settings: AnalysisSettings) -> Preparation:
    """With `labels` as the corrections. It is a set if it is long, or most of them are named as tracks are."""
    is_tracklist = 2 * sum(bool(_NAME_IN_A_SET.fullmatch(name)) for name in labels.names) >= len(labels.names)
    is_set = is_tracklist or (labels.end or 0) > LONGEST_TRACK_SECONDS
    request = Request(settings=settings)
    if not is_set and (heard := request.listen(audio, rhythm=True)).rhythm:
        return prepare(audio, heard.rhythm, request.segment(heard).to_labels(), settings, Corrections(audio, labels))
    return prepare(audio, None, labels, settings)


def collection_entry(audio: Path, seconds: float, preparation: Preparation) -> Track:
    tags = read_tags(audio) if preparation.is_set else tags_or_name(audio)  # "2024-05-01 - Club" names no artist
    return Track(audio, seconds, preparation.cues, preparation.grid, tags, playback_delays(audio))


def _is_same(one: Labels, other: Labels) -> bool:
    return one.names == other.names and all(abs(a - b) < 0.002 for a, b in zip(one.starts, other.starts, strict=True))


def _tagged_range(audio: Path) -> TempoRange | None:
    """A shop's tag is too coarse for a grid, but says whether the track counts as 87 or as 174."""
    bpm = parse_number(read_tags(audio).get("bpm", ""))
    return (bpm / 1.4, bpm * 1.4) if bpm and _PLAUSIBLE_BPM[0] <= bpm <= _PLAUSIBLE_BPM[1] else None
