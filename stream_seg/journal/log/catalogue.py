"""Finds where in the audio log a moment lies."""

import io
import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import av

from stream_seg.journal.format import BURST_SECONDS, LATEST_TIME
from stream_seg.journal.log.index import (
    DAY_FOLDER,
    FOLDER,
    INDEX_SUFFIX,
    Anchor,
    Name,
    named_source,
    parse_name,
    read_index,
)

_LONGEST_FILE_SECONDS = 3_700.0
_MOST_STRETCH_BYTES = 2**28  # over a minute of any codec; more is damage
_LAST_DAY = 3e10  # in the year 2920: Windows knows no dates after 3000
_SEAM_SECONDS = 0.1  # a smaller jump from one stretch to the next is rounding


@dataclass(frozen=True, slots=True)
class LoggedFile:
    path: Path
    node: str
    source: str
    run: str
    opening_bytes: int  # what a decoder needs before any of its audio


class Stretch(NamedTuple):
    """Unbroken audio in one file."""

    file: LoggedFile
    time: float
    stream: float
    position: float  # seconds into the file
    seconds: float
    first_byte: int
    end_byte: int

    @property
    def end(self) -> float:
        return self.time + self.seconds

    def follows(self, before: "Stretch") -> bool:
        """Whether no audio is missing between the two, whatever the clock did."""
        return self.file.run == before.file.run and abs(self.stream - before.stream - before.seconds) < _SEAM_SECONDS

    def open(self) -> av.container.InputContainer:
        with self.file.path.open("rb") as file:
            opening = file.read(min(self.file.opening_bytes, _MOST_STRETCH_BYTES))
            file.seek(self.first_byte)
            data = opening + file.read(min(self.end_byte - self.first_byte, _MOST_STRETCH_BYTES))
        suffix = self.file.path.suffix
        demuxer = {".mp2": "mp3", ".opus": "ogg", ".oga": "ogg"}.get(suffix, suffix[1:])
        container: av.container.InputContainer = av.open(io.BytesIO(data), "r", demuxer)
        return container


def logged_names(journal: Path, start: float = 0.0, end: float = LATEST_TIME) -> Iterator[tuple[Name, Path]]:
    """The audio files that may reach into a span, going by their names."""
    # Days are by the writer's clock, which may be in any zone.
    first, last = (
        f"{datetime.fromtimestamp(min(max(time, 0.0), _LAST_DAY), UTC):%Y-%m-%d}"
        for time in (start - 86_400, end + 86_400)
    )
    for day in (journal / FOLDER).glob("*"):
        if DAY_FOLDER.fullmatch(day.name) and first <= day.name <= last:
            with suppress(FileNotFoundError, NotADirectoryError):
                for file in os.listdir(day):  # noqa: PTH208 - most need no Path, which is slow to make
                    name = None if file.endswith(INDEX_SUFFIX) else parse_name(file)
                    if name and start - _LONGEST_FILE_SECONDS < name.time < end + BURST_SECONDS:
                        yield name, day / file


def logged_sources(journal: Path) -> list[str]:
    """By their whole names, which only the indexes have: a file's name lacks spaces and most signs."""
    sources: dict[tuple[str, str], str] = {}
    for name, path in logged_names(journal):
        if (name.run, name.source) not in sources and (index := read_index(path)):
            sources[name.run, name.source] = index[0].source
    return sorted(set(sources.values()))


def stretches(journal: Path, start: float, end: float, sources: Collection[str] = ()) -> Iterator[Stretch]:
    """Those that reach into a span, of these sources or of all. Each run's come in the order in which it heard them."""
    wanted = {named_source(source) for source in sources}
    found = [entry for entry in logged_names(journal, start, end) if not sources or entry[0].source in wanted]
    began: dict[str, float] = {}
    for name, _ in sorted(found):
        began.setdefault(name.run, name.time)
    for name, path in sorted(found, key=lambda entry: (began[entry[0].run], entry[0].run, entry[0].number)):
        with suppress(FileNotFoundError):  # retention was quicker
            for stretch in _stretches_of(path, name.run):
                if stretch.time < end and stretch.end > start and (not sources or stretch.file.source in sources):
                    yield stretch


def _stretches_of(path: Path, run: str) -> Iterator[Stretch]:
    if not (index := read_index(path)):
        return
    header, size = index[0], path.stat().st_size
    if not (anchors := [anchor for anchor in index[1] if anchor.byte <= size]):  # a power cut spares either file
        return
    file = LoggedFile(path, header.node, header.source, run, anchors[0].byte)

    # As in the journal: only after its first minute is it known how early a server's first audio could have come.
    earliest = min((anchor.time - anchor.stream for anchor in anchors if anchor.stream < BURST_SECONDS), default=0.0)

    def stretch(first: Anchor, seconds: float, end_byte: int) -> Stretch:
        is_settled = first.stream >= BURST_SECONDS or any(
            other.stream < first.stream and other.time - other.stream <= earliest for other in anchors
        )
        time = first.time if is_settled else earliest + first.stream
        return Stretch(file, time, first.stream, first.seconds, seconds, first.byte, end_byte)

    for first, following in pairwise(anchors):
        if following.byte > first.byte and 0 < following.seconds - first.seconds < _LONGEST_FILE_SECONDS:
            yield stretch(first, following.seconds - first.seconds, following.byte)
    if not anchors[-1].end and anchors[-1].byte < size:  # it is being written, or its writer was killed
        rest, seconds = stretch(anchors[-1], 0.0, size), 0.0
        with suppress(av.FFmpegError, IndexError), rest.open() as container:
            for packet in container.demux(audio=0):
                seconds += float((packet.duration or 0) * (packet.time_base or 0))
        if seconds:
            yield rest._replace(seconds=seconds)


class Catalogue:
    """All that the log holds of a span, for links to its moments."""

    def __init__(self, journal: Path, start: float, end: float, sources: Collection[str] = ()) -> None:
        self._stretches: dict[tuple[str, str], list[Stretch]] = defaultdict(list)
        for stretch in stretches(journal, start, end, sources):
            own = self._stretches[stretch.file.node, stretch.file.source]
            last = own[-1] if own else None
            if last and last.file is stretch.file and abs(stretch.time - last.end) < _SEAM_SECONDS:
                seconds = stretch.position + stretch.seconds - last.position
                own[-1] = last._replace(seconds=seconds, end_byte=stretch.end_byte)
            else:
                own.append(stretch)
        for own in self._stretches.values():
            own.sort(key=_time)

    def of(self, node: str, source: str) -> list[Stretch]:
        """In order of time."""
        return self._stretches.get((node, source), [])

    def place(self, node: str, source: str, run: str, time: float, stream: float) -> tuple[Stretch, float] | None:
        """Where the audio of this Unix time is, or begins within a second, and how many seconds into that file.

        A clock that was set back shows a time twice, and then the stream time decides.
        """
        own = self.of(node, source)
        near = own[bisect_left(own, time - _LONGEST_FILE_SECONDS, key=_time) : bisect_right(own, time + 1, key=_time)]
        # The last moment of a file is no place to begin listening.
        near = [stretch for stretch in near if stretch.file.run == run and stretch.end > time + _SEAM_SECONDS]
        if not near:
            return None
        best = min(near, key=lambda stretch: (stretch.time > time, abs(stretch.stream + time - stretch.time - stream)))
        return best, best.position + max(time - best.time, 0.0)


def _time(stretch: Stretch) -> float:
    return stretch.time
