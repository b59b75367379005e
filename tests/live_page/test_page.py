"""The live page in headless Chromium."""

import re
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import music
from tests.support.programs import free_port, running_stream_seg, wait_until
from tests.support.servers import mosquitto_pub

SONG, CHANGES = music.song()


@contextmanager
def serving(*arguments, port=0, broker="none", **options):
    with running_stream_seg("run", *arguments, "--json", "--broker", broker, "--web", port, **options) as program:
        program.url = re.search(r"http://\S+", program.said("live page at"))[0]
        yield program


@pytest.fixture
def noise_file(tmp_path):
    return music.write(tmp_path / "noise.wav", music.noise(120))


def test_a_late_browser_sees_sections_spectrogram_and_alarm(page):
    with serving("-", "--raw", "f32le", stdin=subprocess.PIPE) as program:
        program.process.stdin.buffer.write(SONG.tobytes())
        page.goto(program.url)
        expect(page.locator("#log .boundary")).to_have_text([re.compile("drop"), re.compile("break")])
        expect(page.locator("#label")).to_have_text(program.events("boundary")[-1]["label"])
        expect(page.locator("#bpm")).to_have_text("128 bpm")
        row = page.evaluate("""() => {
            const canvas = document.getElementById("timeline");
            const { data } = canvas.getContext("2d").getImageData(0, canvas.height - 110, canvas.width, 1);
            return [...data.filter((_, index) => index % 4 === 0)];
        }""")
        expect(page.locator("#alarms li")).to_contain_text("offline since")
    groove, without_bass, drop = (np.mean(row[int(len(row) * at) :][:60]) for at in (0.2, 0.47, 0.75))
    assert min(groove, drop) > without_bass + 40


def test_controls_reach_the_process_and_mqtt_reaches_the_page(page, noise_file, mosquitto):
    with serving(noise_file, "--node", "booth", broker=mosquitto.url) as program:
        page.goto(program.url)
        expect(page.locator("#outputs li").first).to_have_text(mosquitto.url)
        page.click("#mute")
        page.locator("#sensitivity").fill("0.8")
        page.reload()
        expect(page.locator("#mute")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#sensitivity-value")).to_have_text("0.80")
        mosquitto_pub(mosquitto.port, "stream-seg/booth/command", '{"command": "mute", "muted": false}')
        expect(page.locator("#mute")).to_have_text("Mute")
        mosquitto.kill()
        expect(page.locator("#outputs .fault")).to_contain_text("mqtt")


def test_the_page_recovers_after_a_restart(page, noise_file):
    port = free_port()
    with serving(noise_file, "--node", "first", port=port) as program:
        page.goto(program.url)
        expect(page.locator("#node")).to_have_text("on first")
    expect(page.locator("#lost")).to_be_visible()
    with serving(noise_file, "--node", "second", port=port):
        expect(page.locator("#node")).to_have_text("on second")
        expect(page.locator("#lost")).to_be_hidden()


def test_many_sources_open_on_an_overview_with_faults_first_and_names_stay_text(page, noise_file, tmp_path):
    (tmp_path / "broken.mp3").write_text("no audio here")
    names = ["<img src=x onerror=alert(1)>", "b & c", "zulu"]
    files = [noise_file.name, noise_file.name, "broken.mp3"]
    entries = (f"[[sources]]\nname = '{name}'\nurl = '{file}'\n" for name, file in zip(names, files, strict=True))
    (tmp_path / "stations.toml").write_text("".join(entries))
    page.set_viewport_size({"width": 360, "height": 700})
    with serving("--config", tmp_path / "stations.toml") as program:
        wait_until(lambda: program.events("alarm"))
        page.goto(program.url)
        expect(page.locator(".card strong")).to_have_text(["zulu", *names[:2]])
        expect(page.locator(".card .chip").first).to_have_text("offline")
        page.get_by_text("b & c").click()
        expect(page.locator("#heading")).to_have_text("b & c")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.click("#back")
        expect(page.locator(".card")).to_have_count(3)
