"""The journal's files. docs/journal.md describes them.

A journal is a folder of JSON Lines files. Each begins with a `Header`; its other lines are events and `Mark`s.
"""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
import platformdirs

VERSION = 1
CLIP_FOLDER = "audio"
MAX_LINE_BYTES = 8 * 2**20  # holds the header of a thousand sources

# Retention deletes only what matches this, so the folder may hold the user's own files too.
OWN_FILE = re.compile(r"(\d{8}T\d{6}Z)_[\w.-]+\.(journal\.jsonl|alarm\.flac)")
_FILE_TIME = "%Y%m%dT%H%M%SZ"


class Header(msgspec.Struct, frozen=True):
    """Repeats what holds as the file begins, so that it can be read without those before it."""

    journal: int
    node: str = ""
    run: str = ""  # the same in all files of one process
    timestamp: str = ""
    sources: tuple[str, ...] = ()
    state: tuple[dict[str, Any], ...] = ()  # the content, title and alarm events in force


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """A source was taken up or let go, or the process was still `alive`."""

    mark: Literal["start", "stop", "alive"]
    timestamp: str
    source: str = ""


def default_folder() -> Path:
    return platformdirs.user_data_path("stream-seg", appauthor=False) / "journal"


def to_timestamp(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_timestamp(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def _file_name(unix_time: float, *parts: str) -> str:
    words = (re.sub(r"[^\w.-]", "-", part).encode()[:80].decode(errors="ignore") for part in parts)
    return "_".join([datetime.fromtimestamp(unix_time, UTC).strftime(_FILE_TIME), *words])


def journal_name(unix_time: float, node: str, run: str, number: int) -> str:
    return _file_name(unix_time, node, run, f"{number:06}") + ".journal.jsonl"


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
