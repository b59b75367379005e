"""Choosing what the computer plays as the input, in headless Chromium."""

import tomllib

from playwright.sync_api import expect

from stream_seg.config.store import saved_file
from tests.support import music
from tests.support.live_page import serving


def test_what_the_computer_plays_has_a_meter_and_can_be_chosen(page, pulseaudio, tmp_path):
    tone = music.write(tmp_path / "tone.wav", music.tone(90, amplitude=0.25))
    with pulseaudio.play(tone), serving(env=pulseaudio.env) as program:
        page.goto(f"{program.url}#setup")
        rows = page.locator("#inputs li")
        expect(rows.filter(has_text="What plays on Null Output").locator(".advice")).to_have_text("good level")
        row = rows.filter(has_text="What this computer plays")
        row.get_by_role("button").click()
        expect(row.get_by_role("button")).to_have_text("✓ In use")
        expect(row.locator(".decibels")).to_have_text(["−12 dB", "−12 dB"])
    assert [source["url"] for source in tomllib.loads(saved_file().read_text())["sources"]] == ["device:playback"]
