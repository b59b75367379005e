"""An audio file's tags, under one set of names whatever its format."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

import av

from stream_seg.sources.decode import LENIENT_TAGS
from stream_seg.text import one_line

MAX_TAG_CHARACTERS = 1000
# Each name, which is FFmpeg's where it has one, with what ID3, Vorbis comments, MP4, RIFF and AIFF also call it.
_SPELLINGS = {
    "title": (),
    "artist": ("author",),
    "album": (),
    "album_artist": ("albumartist", "album artist"),
    "composer": (),
    "genre": (),
    "date": ("year", "tyer", "tdrl", "originaldate"),
    "track": ("tracknumber",),
    "disc": ("discnumber",),
    "comment": ("description",),
    "grouping": ("tit1", "grp1"),
    "publisher": ("label", "organization"),
    "remixer": ("tpe4", "mixartist"),
    "key": ("tkey", "initialkey", "initial key"),
    "bpm": ("tbpm", "tmpo", "tempo"),
}
# "07 - ", "07. " or "07 ", but not the start of "50 Cent" or "808 State".
_TRACK_NUMBER = re.compile(r"(\d{1,3}\s*[-.)]\s+|0\d\s+)(?=\S)")
_DASH = re.compile(r"\s+[-–—]\s+")


def read_tags(path: Path) -> dict[str, str]:
    """The tags that the file has, each as one line. A file that cannot be read has none."""
    found: dict[str, str] = {}
    if path.is_file():
        options = {"protocol_whitelist": "file"}
        with suppress(av.FFmpegError), av.open(f"file:{path}", options=options, **LENIENT_TAGS) as container:
            # Ogg keeps its tags with the stream. Elsewhere a stream's title is such as "Stereo".
            streams = container.streams.audio[:1] if container.format.name == "ogg" else ()
            for holder in (*streams, container):
                found |= {name.lower(): _cleaned(value) for name, value in holder.metadata.items()}
    tags = {name: next(filter(None, map(found.get, (name, *others))), "") for name, others in _SPELLINGS.items()}
    return {name: value for name, value in tags.items() if value}


def tags_or_name(path: Path) -> dict[str, str]:
    """`read_tags`, with a missing title or artist taken from a file name such as "07 - Artist - Title"."""
    tags, name = read_tags(path), _cleaned(path.stem.replace("_-_", " - "))
    if "_-_" in path.stem:
        name = name.replace("_", " ")
    if number := _TRACK_NUMBER.match(name):
        name = name[number.end() :]
    parts = _DASH.split(name, maxsplit=1)
    return (dict(zip(("artist", "title"), parts, strict=True)) if len(parts) == 2 else {"title": name}) | tags


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text[:MAX_TAG_CHARACTERS]))
