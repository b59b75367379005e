"""What each piece is called, what its tags say, and which files an earlier split left."""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path

import av

from stream_seg.file_names import safe_name
from stream_seg.labels.setlist import ListedTrack, artist_and_title
from stream_seg.offline.pieces.tagging import PieceTags, read_cover
from stream_seg.sources.decode import LENIENT_TAGS
from stream_seg.sources.tags import read_tags, tags_or_name

MAX_NAME_BYTES = 120  # leaves half of Windows' 260 characters to the folders
# What the analysis, the recorder and a CUE sheet call a section that has no name.
_NO_NAME = re.compile(r"[A-Z]{0,2}|(Track )?\d{1,3}")
_OF_THE_SET = ("genre", "comment", "publisher")
# Not the tempo, the key or the release, which the mix has changed.
_OF_THE_TRACK = ("title", "artist", "composer", "remixer", "genre", "publisher")
_DAY = re.compile(r"(?<!\d)(?:19|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d")


class Naming:
    """If any section has a name, pieces are "01 Artist - Title", in `folder`. Otherwise they are STEM-01."""

    def __init__(
        self, audio: Path, names: tuple[str, ...], stem: Path, folder: Path, tracks: Mapping[str, ListedTrack]
    ) -> None:
        self._stem, self._folder = stem, folder
        self._own = [_own_tags(name, tracks.get(name)) for name in names]
        self._shared, self._cover = _shared_tags(audio), read_cover(audio)

    def path(self, piece: int, suffix: str, part: int = 1) -> Path:
        """The number makes it unique, also on a disk that ignores letter case."""
        number = f"{piece + 1:0{max(len(str(len(self._own))), 2)}}"
        ending = f".{part}{suffix}" if part > 1 else suffix
        if not any(self._own):
            return Path(f"{self._stem}-{number}{ending}")
        artist, title = (_without_marks(self._own[piece].get(key, "")) for key in ("artist", "title"))
        name = ListedTrack(artist, title if title.strip(". ") else f"Track {piece + 1}").name
        return self._folder / (safe_name(f"{number} {name}", MAX_NAME_BYTES) + ending)

    def tags(self, piece: int, path: Path) -> PieceTags:
        return PieceTags(self._shared | self._titled(piece), piece + 1, len(self._own), self._cover, self._mark(path))

    def _titled(self, piece: int) -> dict[str, str]:
        return {"title": f"Track {piece + 1}"} | self._own[piece]

    def _mark(self, path: Path) -> str:
        """It holds only under this name, so a piece that the user renames or converts is theirs."""
        names = unicodedata.normalize("NFC", f"{self._stem.name}/{path.name}")
        return f"stream-seg piece {zlib.crc32(names.encode(errors='replace')):08x}"

    def earlier_pieces(self) -> Iterator[Path]:
        for folder, start in ((self._stem.parent, rf"{re.escape(self._stem.name)}-\d\d"), (self._folder, r"\d\d+ ")):
            for path in folder.glob("*"):
                if re.match(start, path.name) and path.is_file() and self._mark(path) in _tag_texts(path):
                    yield path


def _without_marks(text: str) -> str:
    """Of what a file's name cannot hold, these part no words, and so need no dash in their place."""
    return " ".join(re.sub(r'["?*<>]', "", text).split())


def _own_tags(name: str, track: ListedTrack | None) -> dict[str, str]:
    if not track and _NO_NAME.fullmatch(name):
        return {}
    artist, title = (track.artist, track.title) if track else artist_and_title(name)
    stored = (read_tags if title else tags_or_name)(track.file) if track and track.file else {}
    tags = {"artist": artist, "title": title} | {key: stored[key] for key in _OF_THE_TRACK if key in stored}
    return {key: text for key, text in tags.items() if text}


def _shared_tags(audio: Path) -> dict[str, str]:
    """The set is the album, and its DJ the album's artist."""
    stored = read_tags(audio)
    day = _DAY.search(audio.stem)
    tags = {key: stored.get(key) for key in _OF_THE_SET} | {
        "album": stored.get("title") or stored.get("album") or audio.stem.encode(errors="replace").decode(),
        "album_artist": stored.get("album_artist") or stored.get("artist"),
        "artist": stored.get("artist") or stored.get("album_artist"),
        "date": stored.get("date") or (day[0] if day else str(date.fromtimestamp(audio.stat().st_mtime))),
    }
    return {key: text for key, text in tags.items() if text}


def _tag_texts(path: Path) -> list[str]:
    with suppress(av.FFmpegError, OSError), path.open("rb") as file, av.open(file, "r", **LENIENT_TAGS) as container:
        return [text for holder in (container, *container.streams.audio) for text in holder.metadata.values()]
    return []
