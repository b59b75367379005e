"""Set-up in headless Chromium, against a real sound server."""

import json
import signal
import stat
import tomllib
import urllib.request
from urllib.error import HTTPError

import numpy as np
import pytest
from playwright.sync_api import expect

from stream_seg.config.store import saved_file
from tests.support import music
from tests.support.live_page import PHONE, Desk, radio, serving
from tests.support.programs import stream_seg, wait_until
from tests.support.systems import WINDOWS

TOKEN = "correct-horse-battery"


@pytest.fixture
def station(tmp_path):
    with radio(music.write(tmp_path / "air.mp3", music.noise(20)).read_bytes()) as host:
        yield host


def enter(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")


def test_a_newcomer_sets_up_a_show_by_keyboard_though_the_input_is_wrong(page, pulseaudio, tmp_path):
    saved_file().parent.mkdir(parents=True)
    saved_file().write_text('# My booth\n[[sources]]\nurl = "device:sold long ago"\n')
    loud_and_faint = np.stack([music.tone(90, amplitude=1.0), music.tone(90, amplitude=0.004)], axis=1)
    (tmp_path / "songs").mkdir()
    with (
        Desk() as desk,
        pulseaudio.play(music.write(tmp_path / "in.wav", loud_and_faint)),
        serving(env=pulseaudio.env) as program,
    ):
        page.goto(program.url)
        expect(page.locator("#alarms")).to_contain_text("no input is named 'sold long ago'")
        page.get_by_text("Choose an input or a station").press("Enter")
        row = page.locator("#inputs li").filter(has_text="pulse")
        expect(row.locator(".advice")).to_have_text("clips: turn it down")
        row.get_by_label("Channel 1").press("Space")
        expect(row.locator(".advice")).to_have_text("too quiet: turn it up")
        row.get_by_role("button").press("Enter")
        expect(row.get_by_role("button")).to_have_text("✓ In use")
        expect(row.locator(".decibels")).to_have_text(["0 dB", "−48 dB"])

        page.select_option("#software", "qlcplus")
        expect(page.locator("#steps")).to_contain_text("Operate mode")
        before = saved_file().read_text()
        enter(page, "#address", "192.168.1")
        expect(page.locator("#software-result")).to_contain_text("Nothing was changed: 192.168.1 is no address")
        assert saved_file().read_text() == before
        enter(page, "#address", desk.address)
        expect(page.locator("#software-result")).to_contain_text("QLC+ is chosen. Fire a look")
        enter(page, "#look-talk input", "speech")
        expect(page.locator("#look-talk .result")).to_contain_text("✓ Sent")
        assert "/look/speech" in desk.heard()
        enter(page, "#address", desk.address)
        expect(page.locator("#look-talk .result")).to_be_empty()

        page.fill("#library", str(tmp_path))
        page.press("#browse", "Enter")
        page.locator("#folders").get_by_text("songs").press("Enter")
        expect(page.locator("#library")).to_have_value(str(tmp_path / "songs"))
        page.press("#library", "Enter")
        expect(page.locator("#library-result")).to_have_text("✓ The library is in use.")
        program.said("songs has no recordings")
        assert "1 source kept" in [line for line in program.stderr if "reloaded" in line][-1]
        page.press("#back", "Enter")
        expect(page.locator("#level-advice")).to_have_text("too quiet")
        page.press("#test", "Enter")
        expect(page.locator("#test-result")).to_contain_text("✓ Sent")
        assert "/look/drop" in desk.heard()
        expect(page.locator("#look-where")).to_have_text("sent")
        desk.__exit__()
        page.press("#test", "Enter")
        expect(page.locator("#test-result")).to_contain_text("nothing is listening there")
    saved = tomllib.loads(saved_file().read_text())
    assert saved["sources"] == [{"url": "device:pulse", "input": {"channels": [2]}}]
    assert saved["library"] == str(tmp_path / "songs")
    assert "# My booth" in saved_file().read_text()


def test_stations_are_added_on_a_phone_and_are_there_at_the_next_plain_start(browser, pulseaudio, station):
    with browser.new_context(**PHONE) as phone, serving(env=pulseaudio.env) as program:
        page, frames = phone.new_page(), []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{program.url}#setup")
        page.fill("#station-name", "<b>one")
        enter(page, "#station-url", f"http://me:sesame@{station}/lost")
        expect(page.locator("#station-result")).to_contain_text("404")
        assert "sesame" not in page.inner_text("#station-result")
        assert not saved_file().exists()
        page.tap("#add-anyway")
        expect(page.locator("#listed strong")).to_have_text(["<b>one"])
        page.fill("#station-name", "two")
        enter(page, "#station-url", f"http://me:sesame@{station}/live?key=sesame")
        expect(page.locator("#listed li").last).to_contain_text("two")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        page.get_by_label("Remove <b>one").tap()
        expect(page.locator("#listed strong")).to_have_text(["two"])
    assert frames
    assert not [text for text in [*frames, *program.stderr] if "sesame" in text]
    assert WINDOWS or stat.S_IMODE(saved_file().stat().st_mode) == 0o600
    for arguments, sources in (([], "two"), (["-"], "stdin"), (["--fast"], "default")):
        assert stream_seg("run", "--check", *arguments).stdout.endswith(f"Sources: {sources}\n")


def test_another_machine_cannot_reach_files_and_sighup_renews_the_outputs(tmp_path, station, monkeypatch):
    song, config = music.write(tmp_path / "a.wav", music.noise(90)), tmp_path / "show.toml"
    (tmp_path / "secret").write_text("sesame")
    text = '[input]\nusername = "me"\npassword_file = "secret"\n[[sources]]\nurl = "a.wav"\n'
    config.write_text(text)
    monkeypatch.setenv("STREAM_SEG_WEB_TOKEN", TOKEN)
    here = {"Authorization": f"Bearer {TOKEN}"}
    elsewhere = here | {"Host": "booth.example"}

    def post(headers, route="setup", **change):
        request = urllib.request.Request(program.url + route, json.dumps(change).encode(), headers)
        try:
            with urllib.request.urlopen(request) as answer:
                return answer.status, answer.read().decode()
        except HTTPError as refusal:
            with refusal:
                return refusal.status, refusal.read().decode()

    with Desk() as first, Desk() as second, serving("--config", config) as program:
        use = {"change": "software", "recipe": "qlcplus", "address": first.address}
        assert post({}, **use)[0] == 401
        assert post(here | {"Origin": "https://elsewhere.example"}, **use)[0] == 403
        for headers in (elsewhere, here | {"X-Forwarded-For": "192.0.2.1"}):
            for route in ("setup", "setup/folders"):
                (answer,) = {post(headers, route, change="library", folder=name) for name in (str(tmp_path), "/none")}
                assert "only in a browser on the machine" in answer[1]
        urls = (str(song), "/none.wav", song.as_uri(), "list.m3u", "device:", "-")
        (answer,) = {post(elsewhere, change="add_station", name="b", url=url, unheard=True) for url in urls}
        assert answer[0] == 422
        assert "login" in post(elsewhere, change="add_station", name="b", url=f"http://{station}/live")[1]
        assert "no folder" in post(here, change="library", folder="/none")[1]
        assert config.read_text() == text

        assert post(elsewhere, **use)[0] == 200
        wait_until(first.heard)
        config.write_text(config.read_text().replace(first.address, second.address))
        if WINDOWS:
            return
        program.process.send_signal(signal.SIGHUP)
        wait_until(second.heard)
        wait_until(lambda: sum("1 source kept, 0 stopped" in line for line in program.stderr) == 2)


def test_the_set_up_button_stays_in_the_first_row_beside_many_outputs(page, tmp_path):
    music.write(tmp_path / "air.wav", music.noise(60, rate=8000), 8000)
    with Desk() as desk:
        outputs = (f'show.outputs.projector-{n} = {{ type = "osc", to = "{desk.address}" }}' for n in range(5))
        (config := tmp_path / "show.toml").write_text("\n".join(['sources = [{url = "air.wav"}]', *outputs]))
        page.set_viewport_size({"width": 1280, "height": 720})
        with serving("--config", config) as program:
            page.goto(program.url)
            expect(page.locator("#outputs")).to_contain_text("projector-4")
            button, heading = (page.locator(part).bounding_box() for part in ("#to-setup", "#heading"))
    assert button["y"] < heading["y"] + heading["height"]
