"""The as-run log, or its summary, as one table."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import tzinfo

from stream_seg.files import spreadsheet_text
from stream_seg.journal.as_run import SourceLog, percent
from stream_seg.journal.format import local_time
from stream_seg.journal.links import Links
from stream_seg.journal.loudness import Measured
from stream_seg.journal.summary import Period, Target, Unit, summarise, together
from stream_seg.text import printable

COLUMNS = (
    "source", "node", "type", "start", "end", "seconds", "what", "title", "speech_percent", "music_percent",
    "loudness_lufs", "outage_seconds", "detail", "run", "heard_seconds", "audio",
)  # fmt: skip
SUMMARY_COLUMNS = (
    "source", "node", "type", "start", "end", "seconds", "heard_seconds", "speech_percent", "music_percent", "outages",
    "outage_seconds", "alarms", "loudness_lufs", "off_target_lu", "range_lu", "true_peak_dbtp", "verdict", "what",
    "title", "plays", "run",
)  # fmt: skip

_PLAYED = {"title": "title", "whole": "known", "part": "known_part"}

_Cells = dict[str, str | float | None]


def to_csv(logs: list[SourceLog], zone: tzinfo | None, links: Links, *, totals: bool = True) -> str:
    """Each source's rows in order of time, and then its `total`."""

    def lines(log: SourceLog) -> Iterator[_Cells]:
        for row in log.rows:
            moment = links.moment(log, row)
            yield {
                **_place(log, row.kind, row.start, row.end, zone),
                **_shares(row.content_seconds),
                "what": row.what,
                "title": row.title,
                "detail": row.detail,
                "run": row.run,
                "seconds": row.seconds,
                "loudness_lufs": row.loudness_lufs,
                "audio": moment[0] if moment else links.alarm_clip(row),
            }
        if totals:
            yield {
                **_place(log, "total", log.start, log.end, zone),
                **_shares(log.content_seconds),
                "seconds": log.monitored_seconds,
                "outage_seconds": log.outage_seconds,
                "heard_seconds": log.heard_seconds,
            }

    return _table(COLUMNS, (line for log in logs for line in lines(log)))


def summary_to_csv(logs: list[SourceLog], zone: tzinfo | None, unit: Unit, target: Target) -> str:
    """Each source's periods and then its `total`, each followed by its plays, the most frequent first."""

    def lines(log: SourceLog, kind: str, period: Period) -> Iterator[_Cells]:
        place, measured = _place(log, kind, period.start, period.end, zone), Measured(period.loudness)
        lufs = measured.integrated_lufs
        yield {
            **place,
            **_shares(period.content_seconds),
            "seconds": period.monitored_seconds,
            "heard_seconds": period.heard_seconds,
            "outages": period.outages,
            "outage_seconds": period.outage_seconds,
            "alarms": period.alarms,
            "loudness_lufs": lufs,
            "off_target_lu": None if lufs is None else lufs - target.lufs,
            "range_lu": measured.range_lu,
            "true_peak_dbtp": measured.true_peak_dbtp,
            "verdict": target.verdict(measured),
        }
        for (what, name), count in period.plays.most_common():
            yield place | {"type": f"{kind}_plays", "what": _PLAYED[what], "title": name, "plays": count}

    def all_lines() -> Iterator[_Cells]:
        for log in logs:
            periods = summarise(log, unit, zone)
            for period in periods:
                yield from lines(log, unit, period)
            yield from lines(log, "total", together(periods)) if periods else ()

    return _table(SUMMARY_COLUMNS, all_lines())


def _table(columns: tuple[str, ...], lines: Iterable[_Cells]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(line.get(column)) for column in columns] for line in lines)
    return text.getvalue()


def _place(log: SourceLog, kind: str, start: float, end: float, zone: tzinfo | None) -> _Cells:
    times = {"start": _moment(start, zone), "end": _moment(end, zone)}
    return {"source": log.source, "node": log.node, "type": kind, "run": log.run, **times}


def _shares(content_seconds: dict[str, float]) -> _Cells:
    return {f"{content}_percent": percent(content_seconds, content) for content in ("speech", "music")}


def _moment(unix_time: float, zone: tzinfo | None) -> str:
    return local_time(round(unix_time), zone).isoformat(" ")


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return spreadsheet_text(printable(value))
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:z.1f}"
