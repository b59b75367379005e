import csv
import io
from datetime import UTC, datetime
from pathlib import Path

import pytest

from stream_seg.config.station import JournalSettings
from stream_seg.errors import SettingsError
from stream_seg.events import Alarm, Boundary, Content, Gap, Item, Score, Title
from stream_seg.journal.format import Mark, to_timestamp
from stream_seg.journal.span import parse_span
from stream_seg.journal.writer import JournalWriter
from tests.support.programs import refusal, stream_seg

NOON = datetime(2026, 3, 14, 12, tzinfo=UTC).timestamp()
HOSTILE = '=SUM(1,2) <script>alert("Ö")</script>'


def at(kind, second, source="one", **fields):
    if kind is Boundary:
        fields = {"id": "", "strength": 1, "score": Score(0, 0, 0), "kind": "change", "label": "A", "repeat": False}
    return kind(source=source, time=second, decided=second, timestamp=to_timestamp(NOON + second), **fields)


def mark(name, second, source="one"):
    return Mark(name, to_timestamp(NOON + second), source)


@pytest.fixture
def journal(tmp_path, monkeypatch):
    """A song, talk, an outage and another song until a kill; later a second run, offline across a change of file."""
    killed = [
        mark("start", 0),
        at(Title, 0, title=HOSTILE),
        at(Content, 0, content="music"),
        at(Boundary, 180),
        at(Item, 0, duration=180, loudness_lufs=-14.2),
        at(Content, 180, content="speech"),
        at(Alarm, 240, alarm="offline", active=True, duration=10, detail="refused"),
        at(Gap, 240, duration=60, cause="lost"),
        at(Alarm, 304, alarm="offline", active=False, duration=64),
        at(Item, 180, duration=60, loudness_lufs=-20),
        at(Content, 300, content="music"),
        at(Title, 301, title="Next"),
        mark("alive", 420, ""),
    ]
    first_day = [
        mark("start", 600),
        at(Content, 600, content="music"),
        at(Alarm, 660, alarm="offline", active=True, duration=10),
        mark("alive", 43_200, ""),
    ]
    for run in ([(0, killed)], [(600, first_day), (86_400, [mark("stop", 90_000)])]):
        writer = JournalWriter(tmp_path / "j", JournalSettings(), "node")
        for second, records in run:
            with monkeypatch.context() as patch:
                patch.setattr("time.time", lambda second=second: NOON + second)
                writer.write(records)
        writer.close()
    return tmp_path / "j"


def rows(*arguments, columns="type start seconds what"):
    done = stream_seg("report", "--timezone", "UTC", *arguments, encoding="utf-8")
    assert not done.stderr
    return [
        tuple(row[column][11:19] if column == "start" else row[column] for column in columns.split())
        for row in csv.DictReader(io.StringIO(done.stdout))
    ]


def test_the_log_has_items_outages_and_the_time_that_nobody_watched(journal):
    assert rows(journal, columns="type start seconds what title loudness_lufs detail") == [
        ("item", "12:00:00", "180.0", "music", "'" + HOSTILE, "-14.2", ""),
        ("item", "12:03:00", "60.0", "speech", "", "-20.0", ""),
        ("alarm", "12:04:00", "60.0", "offline", "", "", "refused; 1 min 0 s of audio lost"),
        ("item", "12:05:00", "120.0", "music", "Next", "", ""),
        ("unmonitored", "12:07:00", "180.0", "", "", "", ""),
        ("item", "12:10:00", "60.0", "music", "", "", ""),
        ("alarm", "12:11:00", "89340.0", "offline", "", "", "had not ended"),
        ("total", "12:00:00", "89820.0", "", "", "", ""),
    ]


def test_a_span_cuts_items_and_shares(journal):
    columns = "seconds speech_percent music_percent outage_seconds"
    assert rows(journal, "--from", "14.3.2026 12:02:30", "--to", "12:04:10", columns=columns) == [
        ("30.0", "0.0", "100.0", ""),
        ("60.0", "100.0", "0.0", ""),
        ("10.0", "", "", ""),
        ("100.0", "66.7", "33.3", "10.0"),
    ]


def test_an_outage_from_an_earlier_file_is_in_a_later_span(journal):
    assert rows(journal, "--from", "15 March 2026 12:30")[0] == ("alarm", "12:30:00", "1800.0", "offline")


def test_mistakes_are_named(journal, tmp_path):
    assert "reaches from 2026-03-14 12:00:00 to 2026-03-15 13:00:00" in refusal(
        "report", journal, "--on", "2025", "--timezone", "utc"
    )
    assert "did you mean 'one'" in refusal("report", journal, "--source", "ones")
    assert "no journal in" in refusal("report")
    (tmp_path / "a.csv").write_text("mine")
    assert "--force" in refusal("report", journal, "-o", tmp_path / "a.csv")
    assert "not a stream-seg journal" in refusal("report", tmp_path / "a.csv")


def test_the_page_shows_titles_as_text(journal, tmp_path, page):
    stream_seg("report", journal, "--on", "2026-03-14", "--timezone", "UTC", "-o", tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert page.locator("tr.music").first.inner_text().split("\t") == [
        "12:00:00",
        "3 min 0 s",
        "music",
        HOSTILE,
        "−14.2",
    ]
    assert page.locator("tbody tr").first.inner_text().split("\t")[2:6] == ["14 %", "86 %", "2", "11 h 50 min, 2 times"]


CONTRAST = """node => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
        .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
    document.body.style.background = "Canvas";
    const ratio = light(getComputedStyle(node).color) / light(getComputedStyle(document.body).backgroundColor);
    return Math.max(ratio, 1 / ratio);
}"""


def test_the_page_fits_a_phone_and_can_be_read(tmp_path, page):
    stream_seg("report", Path(__file__).with_name("released") / "stations", "-o", tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for selector in ("thead th", ".note", ".bad"):
            assert page.locator(selector).first.evaluate(CONTRAST) >= 4.5
    page.set_viewport_size({"width": 390, "height": 800})
    for shown in (page.get_by_text("listen"), page.locator(".bad"), page.locator("svg").first):
        box = shown.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390


@pytest.mark.parametrize(
    ("texts", "start", "end"),
    [
        (
            ["2026-03-02", "2026/3/2", "20260302", "2.3.2026", "02.03.26", "2.3.", "2 march", "March 2nd, 2026"],
            "03-01 23",
            "03-02 23",
        ),
        (
            ["13/03/2026", "3/13/2026", "13-Mar-2026", "Yesterday", "fri", "last Friday", "Fri 13 Mar"],
            "03-12 23",
            "03-13 23",
        ),
        (["2026-02", "feb", "February 2026"], "01-31 23", "02-28 23"),
        (
            ["2026-03-13 18:00", "yesterday 6pm", "friday at 18.00", "13.3.2026 18.00", "19h", "19 hours ago"],
            "03-13 17",
            None,
        ),
        (["2026-03-13T17:00Z", "13 March 19:00 UTC+2", "2026-03-13 12:00 -05:00", "Mar 13 5pm GMT"], "03-13 17", None),
        (["9:00", "9 AM", "today 09:00:00"], "03-14 08", None),
        (["2026-03-13 24:00", "yesterday 24:00"], "03-13 23", None),
        (["2026-03-29"], "03-28 23", "03-29 22"),
    ],
)
def test_dates_are_read_as_people_type_them(texts, start, end):
    for text in texts:
        span = parse_span(text, text if end else None, "Europe/Berlin", now=NOON)
        assert [to_timestamp(when)[:16] for when in span[: 1 + bool(end)]] == [
            f"2026-{hour.replace(' ', 'T')}:00" for hour in (start, end) if hour
        ], text


def test_a_time_alone_ends_the_span_after_its_start_and_a_date_without_a_year_lies_in_the_past():
    start, end = parse_span("24 Dec 22:00", "2am", "UTC", now=NOON)
    assert (to_timestamp(start)[:13], end - start) == ("2025-12-24T22", 4 * 3_600)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "could be 02 January or 01 February"),
        ("2026-03-01 12:00 IST", "several time zones"),
        ("soon", "not a date"),
        ("31.2.2026", "not a date"),
        ("12", "not a date"),
        ("2027", "before it begins"),
    ],
)
def test_an_unclear_date_is_refused(text, cause):
    with pytest.raises(SettingsError, match=cause):
        parse_span(text, "now", "UTC", now=NOON)
