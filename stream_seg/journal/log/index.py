"""The audio log's names and indexes. docs/formats.md describes them.

Beside each audio file lies its index: a `Header`, and then `Anchor`s, which tie places in the file to the clock.
"""

import re
import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from stream_seg.errors import InputError
from stream_seg.journal.format import LATEST_TIME, NAME_PART, Keeping, local_time, name_part

VERSION = 1
FOLDER = "log"
INDEX_SUFFIX = ".index"
ANCHOR_SECONDS = 60.0  # the most audio between two anchors, which is what a clip may have to read for nothing
MAX_INDEX_BYTES = 8 * 2**20  # an anchor for every packet of an hour

DAY_FOLDER = re.compile(r"\d{4}-\d\d-\d\d")
# Retention deletes only what matches this.
_OWN_FILE = re.compile(
    rf"(\d{{8}}T\d{{6}}[+-]\d{{4}})_({NAME_PART})_([0-9a-f]{{8}})-(\d+)"
    r"\.(?:mp2|mp3|aac|eac3|ogg|opus|oga|flac)(?:\.index)?"
)

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=LATEST_TIME)]
_Bytes = Annotated[int, msgspec.Meta(ge=0)]


class Header(msgspec.Struct, frozen=True):
    audio_log: int
    node: str
    source: str
    made: _Seconds  # the Unix time at which the file was begun, which for an archive is not that of its audio
    keep: Keeping


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """From `byte` on, which is `seconds` into the file, comes the audio of this Unix `time` and `stream` time."""

    time: _Seconds
    stream: _Seconds
    seconds: _Seconds
    byte: _Bytes
    end: bool = False  # nothing follows


class Name(NamedTuple):
    time: float
    source: str  # as `named_source` has it
    run: str
    number: int


_anchors = msgspec.json.Decoder(Anchor)


def named_source(source: str) -> str:
    """As `parse_name` gives it back."""
    return unicodedata.normalize("NFC", name_part(source))


def new_path(journal: Path, name: Name, suffix: str) -> Path:
    """By this machine's clock. The offset tells apart the two hours that share a name when summer time ends."""
    moment = local_time(round(name.time))
    stem = f"{moment:%Y%m%dT%H%M%S%z}_{name_part(name.source)}_{name.run}-{name.number}"
    return journal / FOLDER / f"{moment:%Y-%m-%d}" / (stem + suffix)


def parse_name(name: str) -> Name | None:
    """Of one of the log's own audio files or indexes. None for any other."""
    if not (match := _OWN_FILE.fullmatch(name)):
        return None
    source = unicodedata.normalize("NFC", match[2])
    try:
        return Name(datetime.fromisoformat(match[1]).timestamp(), source, match[3], int(match[4]))
    except ValueError:
        return None


def index_of(audio: Path) -> Path:
    return audio.with_name(audio.name + INDEX_SUFFIX)


def read_index(audio: Path) -> tuple[Header, list[Anchor]] | None:
    """None if it is missing or its header is damaged. Torn lines are skipped."""
    try:
        with index_of(audio).open("rb") as file:
            first, *lines = file.read(MAX_INDEX_BYTES).split(b"\n")
        if (version := re.match(rb'\{"audio_log": ?(\d{1,9})', first)) and int(version[1]) > VERSION:
            raise InputError(f"{audio} has audio log format {int(version[1])}; upgrade stream-seg to read it")
        header = msgspec.json.decode(first, type=Header)
    except (FileNotFoundError, ValueError, RecursionError):
        return None
    anchors = []
    for line in filter(None, lines):
        try:
            anchors.append(_anchors.decode(line))
        except (ValueError, RecursionError):
            continue
    return header, anchors
