from datetime import datetime

import pytest

from stream_seg.config.load import load_settings
from stream_seg.events import Title
from stream_seg.journal.format import to_timestamp
from stream_seg.sinks.base import SourceStatus
from stream_seg.sinks.terminal.lines import plain_line


@pytest.mark.parametrize(
    ("preset", "status", "when"),
    [
        ("broadcast", {}, "2026-03-31 14:05:09"),
        ("broadcast", {"duration_seconds": 600}, "1:10.0"),
        ("broadcast", {"paced": False}, "1:10.0"),
        ("live", {}, "1:10.0"),
    ],
)
def test_only_a_station_on_air_has_the_time_of_day_on_its_lines(preset, status, when):
    source = SourceStatus(load_settings(None, ["-"], {"preset": preset}).sources[0], **status)
    stamp = to_timestamp(datetime(2026, 3, 31, 14, 5, 9).astimezone().timestamp())
    line = plain_line(Title(source="main", title="News", time=70, decided=70, timestamp=stamp), source)
    assert " ".join(line.decode().split()) == f"main {when} title News"
