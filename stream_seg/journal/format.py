"""The journal's files. docs/formats.md describes them.

A journal is a folder of JSON Lines files. Each begins with a `Header`; its other lines are events and `Mark`s.
"""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs

from stream_seg.config.station import JournalSettings
from stream_seg.journal.loudness import Loudness

VERSION = 1
CLIP_FOLDER = "audio"
ALIVE_SECONDS = 30.0  # how exactly a report can tell when a killed process stopped
LATEST_TIME = 2.5e11  # in the year 9892: any time zone can show it
EPOCH_TOLERANCE_SECONDS = 0.25  # how far a source may drift or lag before that is noted
# A server's opening burst is audio from before the source was taken up, which moves the epoch back.
BURST_SECONDS = 60.0
MAX_LINE_BYTES = 8 * 2**20  # holds the header of a thousand sources

# What `name_part` leaves, also after macOS has parted the accents from their letters.
NAME_PART = r"[\w.\x80-\U0010ffff-]+"
# Retention deletes only what matches this, so the folder may hold the user's own files too.
_OWN_FILE = re.compile(rf"(\d{{8}}T\d{{6}}Z)_{NAME_PART}\.(journal\.jsonl|alarm\.flac)")
_FILE_TIME = "%Y%m%dT%H%M%SZ"


_Seconds = Annotated[float, msgspec.Meta(ge=-LATEST_TIME, le=LATEST_TIME)]


class Keeping(msgspec.Struct, frozen=True, omit_defaults=True):
    """The limits that a file was written with. No others ever apply to it."""

    days: Annotated[float, msgspec.Meta(gt=0)]
    megabytes: Annotated[float, msgspec.Meta(gt=0)]
    run: str
    clock_behind: _Seconds = 0.0  # how far the clock was behind the newest file already there


class Header(msgspec.Struct, frozen=True):
    """Repeats what holds as the file begins, so that it can be read without those before it."""

    journal: int
    node: str = ""
    run: str = ""  # the same in all files of one process
    timestamp: str = ""
    sources: tuple[str, ...] = ()
    state: tuple[dict[str, Any], ...] = ()  # the content, title and alarm events in force, and the marks of state
    keep: Keeping | None = None


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """A source was taken up, let go or changed its state; the process was still `alive`; the clock was set; or some
    minutes of a source's `loudness` have been measured.
    """

    mark: Literal["start", "stop", "state", "alive", "clock_step", "loudness"]
    timestamp: str  # of a step: by the clock before it
    source: str = ""
    state: str = ""
    cause: str = ""
    heard: dict[str, _Seconds] = {}  # the stream time that each source has reached
    epoch: _Seconds = 0.0  # the Unix time of the source's stream time 0
    seconds: _Seconds = 0.0  # how far the clock was set forward
    loudness: Loudness | None = None


def default_folder() -> Path:
    return platformdirs.user_data_path("stream-seg", appauthor=False) / "journal"


def folder_of(settings: JournalSettings) -> Path:
    return Path(settings.path).expanduser() if settings.path else default_folder()


def to_timestamp(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_timestamp(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def local_time(unix_time: float, zone: tzinfo | None = None) -> datetime:
    """In this zone, or else this machine's. Windows knows its own only from 1970 to 3000, and UTC stands in."""
    moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=unix_time)
    try:
        return moment.astimezone(zone)
    except (OSError, OverflowError):
        return moment


def name_part(text: str) -> str:
    """Short, and with no character that any system forbids in a file's name."""
    return re.sub(r"[^\w.-]", "-", text).encode()[:80].decode(errors="ignore")


def _file_name(unix_time: float, *parts: str) -> str:
    return "_".join([datetime.fromtimestamp(unix_time, UTC).strftime(_FILE_TIME), *map(name_part, parts)])


def named_time(name: str) -> float | None:
    """The Unix time in the name of one of our own files. None for any other."""
    try:
        return datetime.fromisoformat(match[1]).timestamp() if (match := _OWN_FILE.fullmatch(name)) else None
    except ValueError:
        return None


def journal_name(unix_time: float, node: str, run: str, number: int) -> str:
    return _file_name(unix_time, node, run, f"{number:06}") + ".journal.jsonl"


def unfinished_file(journal_file: Path) -> Path:
    """Holds the `loudness` marks of the minutes that are under way, so that a kill does not take them."""
    return journal_file.with_suffix(".unfinished")


def clip_name(unix_time: float, node: str, source: str, alarm: str) -> str:
    return _file_name(unix_time, node, source, alarm) + ".alarm.flac"


def spoken_duration(seconds: float) -> str:
    """Such as 42 s, 3 min 5 s, 2 h 10 min, or 3 d 4 h."""
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest} s" if seconds >= 10 else f"{seconds:.2g} s"
    if minutes < 60:
        return f"{minutes} min {rest} s"
    return (
        f"{minutes // 60} h {minutes % 60} min" if minutes < 2_880 else f"{minutes // 1_440} d {minutes // 60 % 24} h"
    )
