"""An archive file, from `run --start` to a report that plays it."""

import csv

import numpy as np
import pytest

from tests.station.audio_log import RATE, SOUND, files
from tests.support import music
from tests.support.programs import refusal, stream_seg

pytestmark = pytest.mark.usefixtures("zone")


@pytest.fixture
def archive(tmp_path):
    """A report on 20 s from just before two o'clock, with dead air from second 12 on."""

    def archive(name="old.mp3", codec="mp3"):
        music.encode(tmp_path / name, np.where(np.arange(len(SOUND)) < 12 * RATE, SOUND, 0), codec, RATE)
        (tmp_path / "s.toml").write_text('[journal]\npath = "j"\nlog_audio = true\n[alarms]\ndead_air_seconds = 3')
        flags = ["--config", tmp_path / "s.toml", "--preset", "broadcast", "--broker", "none", "--fast"]
        done = stream_seg("run", tmp_path / name, *flags, "--start", "14 March 2026 13:59:55")
        assert (done.returncode, done.stderr) == (0, "")
        return tmp_path / "j"

    return archive


def test_an_archive_is_journalled_from_its_start_and_each_row_links_to_its_moment(tmp_path, archive):
    stream_seg("report", archive(), "--on", "2026-03-14 14:00:10", "-o", tmp_path / "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert sorted(row["type"] for row in rows) == ["alarm", "item"]
    alarm = next(row for row in rows if row["type"] == "alarm")
    assert (alarm["start"], alarm["what"]) == ("2026-03-14 14:00:07+00:00", "dead_air")
    path, position = alarm["audio"].replace("%2B", "+").split("#t=")
    assert (tmp_path / path, float(position)) == (files(tmp_path / "j")[1], pytest.approx(2, abs=0.2))
    assert "--fast" in refusal("run", tmp_path / "old.mp3", "--start", "yesterday")
    assert "and now" in refusal("run", tmp_path / "old.mp3", "--start", "tomorrow", "--fast")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.aac", "aac"), ("a.opus", "libopus"), ("a.flac", "flac")]
)
def test_a_click_on_the_timeline_plays_that_moment(tmp_path, archive, page, name, codec):
    stream_seg("report", archive(name, codec), "-o", tmp_path / "a page.html")
    page.goto((tmp_path / "a page.html").as_uri())
    page.locator("audio").evaluate("audio => audio.onseeked = () => window.sought = [audio.src, audio.currentTime]")
    strip = page.locator(".strip")
    strip.click(position={"x": strip.bounding_box()["width"] * 0.4, "y": 5})
    page.locator("output", has_text="a · 14:00:04").wait_for()
    source, position = page.evaluate("window.sought")
    assert ("T140000" in source, position) == (True, pytest.approx(3, abs=0.3))
    page.locator("a.play").first.click()
    page.locator("output", has_text="13:59:5").wait_for()
    page.locator("audio").evaluate("audio => audio.playbackRate = 8")
    page.locator("output", has_text="14:00:0").wait_for()
