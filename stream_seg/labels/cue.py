"""CUE sheets. One holds at most 99 tracks, so a longer list goes on in NAME.2.cue, NAME.3.cue and so on."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from pathlib import Path

from stream_seg.errors import InputError, OutputError
from stream_seg.labels.model import MAX_SECONDS, Entry, Labels, assemble
from stream_seg.labels.text import parse_number, reading
from stream_seg.text import one_line

FRAMES_PER_SECOND = 75
MAX_TRACKS = 99
MAX_TITLE_CHARACTERS = 250  # at four bytes each, this fits the 1 kB that libcue keeps of a string
_CONTINUES = "REM CONTINUES"
_INDEX = re.compile(r"(\d{1,2})\s+(\d{1,6}):([0-5]?\d):([0-6]?\d|7[0-4])", re.ASCII)
_REKORDBOX = re.compile(r'^[ \t]*REM RECORDED_BY "?rekordbox', re.MULTILINE | re.IGNORECASE)
_FILE_TYPES = {".mp3": "MP3", ".aif": "AIFF", ".aiff": "AIFF"}  # players expect WAVE for all else that they decode


@dataclass
class CueTrack:
    line: int
    title: str = ""
    performer: str = ""
    indices: dict[int, float] = field(default_factory=dict)

    @property
    def start(self) -> float | None:
        return self.indices.get(1, self.indices.get(0))

    @property
    def name(self) -> str:
        return " - ".join(filter(None, (self.performer, self.title)))


@dataclass
class _Sheet:
    tracks: list[CueTrack]
    files: int
    duration_seconds: float | None
    continues: bool


def _sheet_path(first: Path, number: int) -> Path:
    return first if number == 1 else first.with_suffix(f".{number}{first.suffix}")


def later_sheets(first: Path) -> list[Path]:
    """The sheets on the disk in which this one goes on."""
    sheets = [first]
    while first.suffix.lower() == ".cue" and _goes_on(sheets[-1]):
        sheets.append(_sheet_path(first, len(sheets) + 1))
    return sheets[1:]


def _goes_on(path: Path) -> bool:
    with suppress(InputError):
        if path.is_file():
            with reading(path) as text:
                return _CONTINUES in text.split("\n")
    return False


def read_cue(path: Path) -> Labels:
    """Read a sheet, and those in which it goes on."""
    entries: list[Entry] = []
    for number in count(1):
        with reading(_sheet_path(path, number)) as text:
            sheet = _parse_sheet(text)
            entries += _entries(sheet)
        if not sheet.continues:
            break
    labels = assemble(entries, end_name=None)
    ends = sheet.duration_seconds is not None and labels.starts and labels.starts[-1] < sheet.duration_seconds
    return Labels(labels.starts, labels.names, sheet.duration_seconds) if ends else labels


def cue_tracks(path: Path, text: str) -> list[CueTrack]:
    """Of the sheet that has this text, and of those in which it goes on. With a file each, they have no times."""
    sheets = [_parse_sheet(text)]
    for later in later_sheets(path):
        with reading(later) as text:
            sheets.append(_parse_sheet(text))
    return [replace(track, indices={}) if sheet.files > 1 else track for sheet in sheets for track in sheet.tracks]


def _parse_sheet(text: str) -> _Sheet:
    tracks: list[CueTrack] = []
    files: set[str] = set()
    duration = None
    # rekordbox writes hours, minutes and seconds, and below each track the file that was played.
    by_rekordbox = bool(_REKORDBOX.search(text))
    for line, content in enumerate(text.split("\n"), 1):
        command, rest = [*content.strip().split(maxsplit=1), "", ""][:2]
        match command.upper():
            case "FILE" if not by_rekordbox:
                files.add(rest)
            case "TRACK":
                tracks.append(CueTrack(line))
            case "TITLE" if tracks:
                tracks[-1].title = _unquoted(rest)
            case "PERFORMER" if tracks:
                tracks[-1].performer = _unquoted(rest)
            case "INDEX":
                if not tracks or not (index := _INDEX.fullmatch(rest)):
                    raise InputError(f"line {line}: expected INDEX 01 MM:SS:FF below a TRACK, with frames up to 74")
                number, minutes, seconds, frames = map(int, index.groups())
                time = minutes * 60 + seconds
                tracks[-1].indices[number] = time * 60 + frames if by_rekordbox else time + frames / FRAMES_PER_SECOND
            case "REM" if rest.startswith("DURATION "):
                duration = parse_number(rest.removeprefix("DURATION "))
    if not tracks:
        raise InputError("it holds no TRACK")
    duration = duration if duration and duration <= MAX_SECONDS else None
    return _Sheet(tracks, len(files), duration, _CONTINUES in text.split("\n"))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _entries(sheet: _Sheet) -> list[Entry]:
    if sheet.files > 1:
        raise InputError(f"it lists {sheet.files} audio files, each with its own times; sections need a sheet for one")
    entries = [_entry(track) for track in sheet.tracks]
    for before, after in pairwise(entries):
        if after.start < before.start:
            raise InputError(f"{after.place}: this track starts before the one above it")
    return entries


def _entry(track: CueTrack) -> Entry:
    if track.start is None:
        raise InputError(f"line {track.line}: this track has no INDEX 01")
    return Entry(track.start, track.start, track.name, f"line {track.line}")


def format_cue(path: Path, labels: Labels, audio: Path) -> dict[Path, str]:
    """The text of each sheet. Minutes go past 99 where they must, as the format has no hours."""
    try:
        reference = os.path.relpath(audio.resolve(), path.resolve().parent).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        reference = str(audio.resolve())
    if '"' in reference or one_line(reference) != reference.strip():
        raise OutputError(f"a CUE sheet cannot name {reference!r}; take the quotes and control characters out of it")
    head = [] if labels.end is None else [f"REM DURATION {labels.end:.6f}"]
    head += [f"TITLE {_quoted(audio.stem)}", f'FILE "{reference}" {_FILE_TYPES.get(audio.suffix.lower(), "WAVE")}']
    tracks = list(zip(labels.starts, labels.names, strict=True)) or [(0.0, "")]
    sheets = {}
    for sheet, first in enumerate(range(0, len(tracks), MAX_TRACKS), 1):
        lines = [_CONTINUES, *head] if first + MAX_TRACKS < len(tracks) else [*head]
        for number, (start, name) in enumerate(tracks[first : first + MAX_TRACKS], 1):
            lines += [f"  TRACK {number:02} AUDIO", *_credits(name or f"Track {first + number}")]
            if number == 1 and _clock(start) != _clock(0):
                lines.append(f"    INDEX 00 {_clock(0)}")  # a file's first index must be at its start
            lines.append(f"    INDEX 01 {_clock(start)}")
        sheets[_sheet_path(path, sheet)] = "\n".join(lines) + "\n"
    return sheets


def _credits(name: str) -> list[str]:
    """Players and taggers look for the artist of "Artist - Title" in a field of its own."""
    performer, _, title = name.partition(" - ")
    if performer and title and (performer, title) == (performer.strip(), title.strip()):
        return [f"    TITLE {_quoted(title)}", f"    PERFORMER {_quoted(performer)}"]
    return [f"    TITLE {_quoted(name)}"]


def _quoted(text: str) -> str:
    # The format has no escapes, yet some readers take a backslash for one.
    return '"' + one_line(text).replace('"', "'").replace("\\", "/")[:MAX_TITLE_CHARACTERS] + '"'


def _clock(time: float) -> str:
    seconds, frames = divmod(round(time * FRAMES_PER_SECOND), FRAMES_PER_SECOND)
    return f"{seconds // 60:02}:{seconds % 60:02}:{frames:02}"
