"""How the page names and colours things."""

from datetime import datetime, tzinfo
from html import escape

from stream_seg.journal.as_run import Row, percent
from stream_seg.journal.format import local_time

_CONTENTS = ("speech", "music", "applause", "silence", "noise")


def local(unix_time: float, zone: tzinfo | None) -> datetime:
    return local_time(round(unix_time), zone)


def share(content_seconds: dict[str, float], content: str) -> str:
    found = percent(content_seconds, content)
    return "–" if found is None else f"{found:.0f} %"


def decibels(value: float | None, missing: str = "–") -> str:
    return missing if value is None else f"{value:z.1f}".replace("-", "−")


def colour(row: Row) -> str:
    if row.kind == "item":
        return row.what if row.what in _CONTENTS else "sound"
    return row.kind if row.kind in ("unmonitored", "clock_step", "known") else "fault"


def name(row: Row) -> str:
    names = {"unmonitored": "not monitored", "clock_step": "clock set", "known": "recording"}
    return names.get(row.kind) or escape(row.what.replace("_", " ")) or "sound"
