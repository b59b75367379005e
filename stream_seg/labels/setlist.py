"""What a DJ played, as they have it: a typed list, a CUE sheet, an M3U, or the history of their software."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from stream_seg.errors import InputError
from stream_seg.labels.cue import cue_tracks
from stream_seg.labels.histories import markup_rows
from stream_seg.labels.text import Row, parse_seconds, reading, split_rows
from stream_seg.text import one_line

log = logging.getLogger(__name__)

MAX_TRACKS = 1_000
MAX_CHARACTERS = 2**20
MAX_LINE_CHARACTERS = 4_000
# A first time later than this is a time of day, and nothing says when the recording began.
LATEST_FIRST_START_SECONDS = 600.0
_HEADER_LINES = 30
# In a list that is numbered without dots, one number is at most this far from the next.
_LARGEST_SKIP = 10

_TITLE = (
    "title", "track title", "track name", "song title", "song name", "titel", "tracktitel", "trackname",
    "track titel", "titre", "titre du morceau", "título", "título de la pista", "titolo", "トラックタイトル",
    "name", "song", "track",
)  # fmt: skip
_ARTIST = (
    "artist", "artists", "artist name", "performer", "interpret", "künstler", "artiste", "artista", "artiest",
    "アーティスト",
)  # fmt: skip
_START = ("start", "timestamp", "cue", "position", "start time", "time")
_SEPARATORS = "\t;,|"
_DASH = re.compile(r"\s[-–—]{1,2}\s|(?<=\w)—(?=\w)")
_CLOCK = r"(?:\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,6})?|\d{1,3}\.[0-5]\d(?=[\s\])])|[?x]{1,2}:[?x]{2})"
_LEADING_TIME = re.compile(rf"[\[(]?({_CLOCK})(?: ?[-–—] ?{_CLOCK})?[\])]?(?!\w)[\s:.|–—-]*")
_TRAILING_TIME = re.compile(r"(?:\s[-–—|@])?\s[\[(]?(\d{1,3}(?::\d\d){1,2})[\])]?$")
_MARKUP = re.compile(r"\s*(<[?!a-z]|\{\\rtf)", re.IGNORECASE)
_BULLET = re.compile(r"[-*•–—>]\s+")
_NUMBER = re.compile(r"(?:#\d{1,3}[.):]?\s|[\[(][\d?]{1,3}[\])]|\d{1,3}[.):](?!\d))[\s|–—-]*")
_BARE_NUMBER = re.compile(r"(\d{1,3})\s[\s|–—-]*")  # which may be the start of "50 Cent"
_AUDACITY_SPAN = re.compile(r"(\d+[.,]\d{3,})\t\d+[.,]\d{3,}\t")
_NO_TRACK = re.compile(r"\W*$|```|#(?!\d)|//|w/\s|https?://|(track ?list(ing)?|set ?list|playlist)\W*$", re.IGNORECASE)


class ListedTrack(NamedTuple):
    """`start` is in seconds from the start of the recording."""

    artist: str
    title: str
    start: float | None = None
    file: Path | None = None
    line: int = 0

    @property
    def name(self) -> str:
        return " - ".join(filter(None, (self.artist, self.title)))


def artist_and_title(name: str) -> tuple[str, str]:
    """Of "Artist - Title". Without a dash, all is the title."""
    *artist, title = _DASH.split(name, maxsplit=1)
    return "".join(artist).strip(), title.strip()


def read_tracklist(path: str | PathLike[str]) -> list[ListedTrack]:
    """The tracks in the order of playing. Raises `InputError`."""
    path = Path(path)
    with reading(path) as text:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"a tracklist has at most {MAX_CHARACTERS:,} characters")
        text = unicodedata.normalize("NFC", text)
        found = _marked_up(text) if _MARKUP.match(text) else _parse(text, path)
        tracks = [track._replace(artist=_cleaned(track.artist), title=_cleaned(track.title)) for track in found]
        if not 0 < len(tracks) <= MAX_TRACKS:
            raise InputError(f"it lists {len(tracks):,} tracks, and a tracklist has 1 to {MAX_TRACKS:,}")
        timed = [(track.start, track.line) for track in tracks if track.start is not None]
        if timed and tracks[0].start and tracks[0].start > LATEST_FIRST_START_SECONDS:
            log.warning("%s: its times begin late, so they count as times of day, and are not used", path)
            return [track._replace(start=None) for track in tracks]
        for (before, _), (start, line) in pairwise(timed):
            if start <= before:
                raise InputError(f"line {line}: this track does not start after the one above; write M:SS or H:MM:SS")
    return tracks


def _cleaned(text: str) -> str:
    return " ".join(one_line(text).split())


def _refuse_long(lines: Iterable[str]) -> None:
    if any(len(line) > MAX_LINE_CHARACTERS for line in lines):
        raise InputError(f"a tracklist has at most {MAX_LINE_CHARACTERS:,} characters in a line")


def _marked_up(text: str) -> list[ListedTrack]:
    rows = markup_rows(text)
    _refuse_long(cell for row in rows for cell in row.cells)
    if not (header := next(filter(_is_header, rows[:_HEADER_LINES]), None)):
        raise InputError("it holds no table of tracks; export the list as plain text, CSV or M3U")
    return _table(header, rows[header.line :])


def _parse(text: str, path: Path) -> list[ListedTrack]:
    _refuse_long(text.split("\n"))
    if re.search(r"^[ \t]*TRACK[ \t]+\d+[ \t]+AUDIO", text, re.MULTILINE | re.IGNORECASE):
        return [_track(each.title, each.performer, each.start, each.line) for each in cue_tracks(path, text)]
    if path.suffix.lower() in (".m3u", ".m3u8") or text.lstrip().upper().startswith("#EXTM3U"):
        return _playlist(text, path.parent)
    head = "\n".join(text.split("\n")[:_HEADER_LINES])
    for separator in (*_SEPARATORS, None):
        if header := next(filter(_is_header, _rows(head, separator)), None):
            rows = _rows(text, separator) if separator else _aligned_rows(text, header)
            return _table(header, [row for row in rows if row.line > header.line and row.cells != header.cells])
    if path.suffix.lower() == ".csv":
        rows = max((_rows(text, separator) for separator in _SEPARATORS), key=_split_rows)
        if _split_rows(rows) > len(rows) / 2 or all(len(row.cells) == 1 for row in rows):
            lines = {row.line: "\t".join(filter(None, row.cells)) for row in rows}
            return _typed([lines.get(line, "") for line in range(1, max(lines, default=0) + 1)])
    return _typed(text.split("\n"))


def _track(title: str, artist: str, start: float | None, line: int) -> ListedTrack:
    """Files without tags have both in the title."""
    return ListedTrack(*((artist, title) if artist else artist_and_title(title)), start, None, line)


def _playlist(text: str, folder: Path) -> list[ListedTrack]:
    tracks, name = [], ""
    for line, content in enumerate(map(str.strip, text.split("\n")), 1):
        if content.upper().startswith("#EXTINF:"):
            name = content.partition(",")[2]
        elif content and not content.startswith("#"):
            if content.lower().startswith("file:"):
                content = unquote(re.sub(r"(?i)^file:(//(localhost)?)?(/(?=[a-z]:))?", "", content))
            file = PureWindowsPath(content)  # which takes either slash
            name = name or re.sub(r"^(\d{1,3}\s?[-.)]\s|0\d\s)", "", file.stem)
            tracks.append(ListedTrack(*artist_and_title(name), None, folder / file.as_posix(), line))
            name = ""
    return tracks


def _rows(text: str, separator: str | None) -> list[Row]:
    """Without a separator, cells are apart by two spaces or more."""
    if separator != "\t":
        return split_rows(text, separator) if separator else split_rows(re.sub(" {2,}", "\t", text), "\t", quoted=False)
    # rekordbox quotes nothing, so a title may begin with a quote. A spreadsheet doubles those within.
    is_quoted = '""' in text or re.search(r'^"[^"\t]*"\t"|\t"[^"]*[,\t\n][^"]*"(\t|$)', text, re.MULTILINE)
    return split_rows(text, separator, quoted=bool(is_quoted))


def _split_rows(rows: Sequence[Row]) -> int:
    return sum(len(row.cells) > 1 for row in rows)


def _aligned_rows(text: str, header: Row) -> list[Row]:
    """Serato's text, in which only its place tells a cell's column."""
    lines = text.split("\n")
    starts = [heading.start() for heading in re.finditer(r"\S+( \S+)*", lines[header.line - 1])]
    spans = list(pairwise([0, *starts[1:], None]))
    return [Row(number, [line[a:b].strip() for a, b in spans]) for number, line in enumerate(lines, 1)]


def _column(header: Row, names: Sequence[str]) -> int | None:
    headings = [" ".join(re.sub(r"\(.*\)|[\W_]", " ", cell).casefold().split()) for cell in header.cells]
    return next((headings.index(name) for name in names if name in headings), None)


def _title_column(header: Row) -> int | None:
    is_label_file = _column(header, ["start"]) is not None  # elsewhere a label is a record company
    return _column(header, [*_TITLE, *["label"] * is_label_file])


def _is_header(row: Row) -> bool:
    if _title_column(row) is None:
        is_rekordbox = row.cell(0) == "#" and len(row.cells) > 3  # in a language whose headings are not known here
        return is_rekordbox or (_column(row, _ARTIST) is not None and len(row.cells) > 1)
    return _column(row, (*_ARTIST, *_START)) is not None or len(row.cells) > 2


def _table(header: Row, rows: Sequence[Row]) -> list[ListedTrack]:
    title, artist, start = _title_column(header), _column(header, _ARTIST), _column(header, _START)
    if title is None:
        raise InputError(f"line {header.line}: no column has the heading Title; call two of them Title and Artist")
    rows = [row for row in rows if row.cell(artist) or row.cell(title).casefold() != "total"]
    rows = [row for row in rows if re.search(r"[^\s=:-]", row.cell(title) + row.cell(artist))]
    if rows and _column(header, ["playtime", "deck", "end time"]) is not None:
        # Serato's first row is the session, and its times are the clock's.
        is_session = not rows[0].cell(artist) and not rows[0].cell(_column(header, ["deck"]))
        rows, start = rows[is_session:], None
    elif start == _column(header, ["time", "position"]) and rows and parse_seconds(rows[0].cell(start)) != 0:
        start = None  # the tracks' lengths, as rekordbox and Traktor list them
    elif start == _column(header, ["start time"]) and rows and parse_seconds(rows[0].cell(start)) is None:
        start = None  # with a date
    for row in rows:
        if row.cell(start) and parse_seconds(row.cell(start)) is None:
            raise InputError(f"line {row.line}: expected a time such as 1:02:30, not {row.cell(start)[:40]!r}")
    return [_track(row.cell(title), row.cell(artist), parse_seconds(row.cell(start)), row.line) for row in rows]


class _Line(NamedTuple):
    number: int
    text: str
    time: str = ""
    is_marked: bool = False  # as an item of the list, by a bullet, a number or a time
    ordinal: int | None = None  # its number in the list


def _typed(texts: Sequence[str]) -> list[ListedTrack]:
    lines = [_Line(number, text.strip()) for number, text in enumerate(texts, 1) if not _NO_TRACK.match(text.strip())]
    lines = _without_bare_numbers([_without_marks(line) for line in lines])
    ends = [_TRAILING_TIME.search(line.text) for line in lines]
    if sum(map(bool, ends)) > len(lines) / 2:
        are_starts = not parse_seconds(next(filter(None, ends))[1])  # else they are lengths
        lines = [
            _Line(line.number, line.text[: end.start()], line.time or end[1] * are_starts, True) if end else line
            for line, end in zip(lines, ends, strict=True)
        ]
    lines = [line for line in _listed(lines, texts) if not line.text.lower().startswith("w/ ")]  # played over another
    return [
        ListedTrack(
            *artist_and_title(re.sub(r"\s*\t\s*", " - ", line.text)), parse_seconds(line.time), None, line.number
        )
        for line in lines
    ]


def _without_marks(line: _Line, number: re.Pattern[str] = _NUMBER) -> _Line:
    text, time, count = line.text, line.time, line.ordinal
    for mark in (_BULLET, _AUDACITY_SPAN, _LEADING_TIME, number, _LEADING_TIME):
        is_time = mark in (_AUDACITY_SPAN, _LEADING_TIME)
        if not (is_time and time) and (found := mark.match(text)):
            text = text[found.end() :]
            if is_time:
                time = found[1] if ":" in found[1] or mark is _AUDACITY_SPAN else found[1].replace(".", ":")
            elif mark is number and (digits := re.search(r"\d+", found[0])):
                count = int(digits[0])
    return _Line(line.number, text, time, line.is_marked or text != line.text, count)


def _without_bare_numbers(lines: Sequence[_Line]) -> list[_Line]:
    """A number without a dot is the line's if it goes on with the count, and else a part of the name."""
    bare = [_without_marks(line, _BARE_NUMBER) if line.ordinal is None else line for line in lines]
    counts = [(index, line.ordinal) for index, line in enumerate(bare) if line.ordinal is not None]
    numbers = [count for index, count in counts if lines[index].ordinal is None]
    is_usual = len(numbers) > len(lines) / 2 and sum(b == a + 1 for a, b in pairwise(numbers)) >= len(numbers) // 2
    kept = list(lines)
    for (first, a), (second, b) in pairwise(counts):
        is_anchored = kept[first].ordinal is not None or kept[second].ordinal is not None
        if (is_anchored and b == a + 1) or (is_usual and abs(b - a) <= _LARGEST_SKIP):
            for index, count in ((first, a), (second, b)):
                # Between "1." and "2.", "2 Unlimited" is a name.
                if all(line.ordinal != count for line in lines[max(index - 1, 0) : index + 2]):
                    kept[index] = bare[index]
    return kept


def _listed(lines: Sequence[_Line], texts: Sequence[str]) -> Sequence[_Line]:
    """Without a heading above the list, or a remark below it."""

    def paragraph_ends(line: _Line) -> bool:
        return line.text.endswith(":") or (
            line.number < len(texts) and bool(_NO_TRACK.match(texts[line.number].strip()))
        )

    def is_named(line: _Line) -> bool:
        return "\t" in line.text or bool(_DASH.search(line.text))

    marked = [index for index, line in enumerate(lines) if line.is_marked]
    if len(marked) >= max(len(lines) / 2, 1):
        first, last = marked[0], marked[-1]
        while last + 1 < len(lines) and is_named(lines[last + 1]) and not paragraph_ends(lines[last]):
            last += 1
        return [line for line in lines[first : last + 1] if line.is_marked or is_named(line)]
    named = [index for index, line in enumerate(lines) if is_named(line)]
    if len(named) < max(len(lines) / 2, 1):
        return lines[bool(lines) and lines[0].text.endswith(":") :]
    first = max((index + 1 for index in range(named[0]) if paragraph_ends(lines[index])), default=0)
    last = next((index for index in range(named[-1], len(lines)) if paragraph_ends(lines[index])), len(lines))
    return lines[first : last + 1]
