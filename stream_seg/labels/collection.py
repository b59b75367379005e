"""What a DJ's program is told about a track."""

import os
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

from stream_seg.labels.model import Labels
from stream_seg.text import one_line

HOT_CUES = 8

CueKind = Literal["intro", "drop", "break", "build", "outro", "section"]
# Of the sixteen that rekordbox offers: green, red, blue, orange, violet and aqua.
COLOURS: dict[CueKind, tuple[int, int, int]] = {
    "intro": (40, 226, 20),
    "drop": (230, 40, 40),
    "break": (48, 90, 255),
    "build": (224, 100, 27),
    "outro": (180, 50, 255),
    "section": (80, 180, 255),
}


class GridMarker(NamedTuple):
    """A beat, from which the tempo holds until the next marker. `beat` is its place in the bar, from 1."""

    time: float
    bpm: float
    beat: int = 1
    beats_per_bar: int = 4


class CuePoint(NamedTuple):
    """`slot` is the hot cue's button, from 0; without one it is only stored."""

    time: float
    name: str
    kind: CueKind = "section"
    slot: int | None = None


class Delays(NamedTuple):
    """The seconds that each program plays before the first sample of the music: an encoder's padding."""

    rekordbox: float = 0.0
    traktor: float = 0.0


@dataclass(frozen=True)
class Track:
    """`tags` are named as `stream_seg.sources.tags` names them."""

    path: Path
    duration_seconds: float
    cues: Sequence[CuePoint] = ()
    grid: Sequence[GridMarker] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    delays: Delays = field(default_factory=Delays)

    @classmethod
    def of_sections(cls, path: Path, labels: Labels) -> Self:
        """With a memory cue at the start of each."""
        cues = [CuePoint(start, name) for start, _, name in labels.sections()]
        return cls(path, max(labels.edges, default=0), cues)

    @property
    def absolute_path(self) -> Path:
        """With links and mapped drives as the user named them, since a program knows a track by its path."""
        return Path(os.path.abspath(self.path))  # noqa: PTH100

    @property
    def year(self) -> str:
        return found[0] if (found := re.search(r"[12][0-9]{3}", self.tag("date"))) else ""

    @property
    def title(self) -> str:
        return self.tag("title") or one_line(self.path.stem)

    @property
    def bpm(self) -> float | None:
        """The only tempo or, of several, the one that half of the track is at most as fast as."""
        if not self.grid:
            return None
        times = [marker.time for marker in self.grid]
        seconds = range(int(max(self.duration_seconds, 1)))
        tempi = sorted(self.grid[max(bisect_right(times, second) - 1, 0)].bpm for second in seconds)
        return tempi[len(tempi) // 2]

    def tag(self, name: str) -> str:
        return one_line(self.tags.get(name, ""))

    def number(self, name: str) -> str:
        """The 3 of a tag such as "03/12"."""
        return str(int(found[0])) if (found := re.match(r"[0-9]{1,6}", self.tag(name))) else ""
