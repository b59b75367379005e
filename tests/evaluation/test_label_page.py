"""`stream-seg label` in headless Chromium."""

import json
import os
import re
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pytest
from playwright.sync_api import expect

from stream_seg.evaluation.study import Study
from stream_seg.labels import Labels, read_labels, write_labels
from tests.support import music
from tests.support.programs import free_port, refusal, running_stream_seg, wait_until


@pytest.fixture
def songs(tmp_path):
    (folder := tmp_path / "songs").mkdir()
    music.write(folder / "<b>one & #1.aiff", music.tone(20, rate=8000), 8000)
    music.write(folder / "two.wav", music.tone(30, rate=8000), 8000)
    (folder / "cover.jpg").touch()
    return folder


@pytest.fixture
def serve(tmp_path):
    port = free_port()
    (scratch := tmp_path / "scratch").mkdir()

    @contextmanager
    def serve(*arguments):
        environment = os.environ | {"TMPDIR": str(scratch)}
        with running_stream_seg("label", *arguments, "--port", port, cwd=tmp_path, env=environment) as program:
            program.url = re.search(r"http://\S+", wait_until(lambda: program.stdout, "the address")[0])[0]
            yield program

    return serve


def ready(page):
    expect(page.locator("#mark")).to_be_enabled()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def position(page):
    return page.locator("#audio").evaluate("audio => audio.currentTime")


def play_past(page, seconds):
    page.keyboard.press("Space")
    wait_until(lambda: position(page) > seconds, "the audio to play")
    page.keyboard.press("Space")


def sign_in(page, name, number):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("The number").fill(str(number))
    page.get_by_label("I have had lessons").check()
    page.get_by_role("button", name="Start").click()


def test_a_listener_takes_part_and_resumes_after_a_crash(page, serve, songs, tmp_path):
    study = Study(tmp_path / "study")
    with serve(songs) as program:
        page.goto(program.url)
        sign_in(page, "Listener A", 7)
        ready(page)
        (first, instruction), (second, _) = study.assignments(7).items()
        expect(page.locator("#title")).to_have_text(first)
        expect(page.locator("#instruction")).to_have_text(instruction)
        play_past(page, 0.3)
        heard = position(page)
        press(page, "m", "s", "ArrowRight", "m", "ArrowRight", "m", "ArrowRight", "m", "ArrowLeft", "Backspace")
        saved(page)
        assert study.listener(7).trials[first].marks == [pytest.approx(heard, abs=0.1), 5, 15]
        page.get_by_role("button", name="Delete").first.click()
        page.get_by_role("button", name="Play from here").last.click()
        wait_until(lambda: position(page) > 15)
        press(page, "n")
        expect(page.locator("#title")).to_have_text(second)
        ready(page)
    press(page, "ArrowRight", "m")
    expect(page.locator("#saved")).to_contain_text("1 not saved yet")
    with serve(songs) as program:
        saved(page)
        assert {song: trial.marks for song, trial in study.listener(7).trials.items()} == {first: [5, 15], second: [5]}
        page.get_by_role("button", name="Finish").click()
        page.get_by_role("link", name="Next listener").click()
        sign_in(page, "Listener B", 7)
        expect(page.get_by_role("alert")).to_contain_text("someone else")
        sign_in(page, "Listener A", 7)
        expect(page.locator("#title")).to_have_text(second)
        page.get_by_role("button", name="Previous").click()
        expect(page.locator("#marks .time")).to_have_text(["0:05.0", "0:15.0"])
        assert study.listener(7).skill == 3


def test_one_person_corrects_their_own_labels(page, serve, songs, tmp_path):
    (path,) = write_labels(tmp_path / "labels/two.txt", Labels.from_edges([0, 12.345678, 30], ["<i>A", "B"]))
    original = path.read_text()
    with serve(songs / "two.wav", "--plain") as program:
        page.goto(program.url)
        expect(page.locator(".name").first).to_have_value("<i>A")
        press(page, "ArrowRight", "m")
        page.locator(".name").nth(1).press_sequentially("mains up")
        press(page, "Enter", "ArrowRight", "m")
        saved(page)
        assert read_labels(path) == Labels((0, 5, 10, 12.345678), ("<i>A", "mains up", "", "B"), 30)
        assert [copy.read_text() for copy in path.parent.glob("*.bak")] == [original]
        page.reload()
        expect(page.locator("#marks li")).to_have_count(4)
        program.process.terminate()
        assert program.wait() == 0
    assert not list((tmp_path / "scratch").iterdir())


def test_formats_that_browsers_lack_play_and_a_broken_file_is_named(page, serve, tmp_path):
    surround = np.tile(music.tone(4, rate=48_000)[:, None], 6)
    paths = [tmp_path / "broken.mp3", music.encode(tmp_path / "film.ac3", surround, "ac3", 48_000)]
    paths[0].write_text("not audio")
    with serve(*paths, "--plain") as program:
        page.goto(program.url)
        expect(page.get_by_role("alert")).to_contain_text("broken.mp3: not audio")
        press(page, "n")
        ready(page)
        play_past(page, 0.2)
        assert page.locator("#audio").evaluate("audio => audio.duration") == pytest.approx(4, abs=0.05)


HEAR_AFTER_SEEKING = """async (audio, seconds) => {
  const context = new AudioContext(), analyser = context.createAnalyser(), samples = new Float32Array(2048);
  context.createMediaElementSource(audio).connect(analyser).connect(context.destination);
  audio.currentTime = seconds;
  await audio.play();
  do {
    await new Promise((resolve) => setTimeout(resolve, 20));
    analyser.getFloatTimeDomainData(samples);
  } while (audio.currentTime < seconds + 0.3 || !samples.at(-1));
  return [audio.currentTime, samples.at(-1)];
}"""


def test_after_a_seek_the_clock_tells_what_is_heard(page, serve, tmp_path):
    # Noise takes most of the bytes, so a seek by bit rate would land far off. After it, each sample states its time.
    samples = np.arange(100 * 44_100, dtype=np.float32) / (100 * 44_100)
    samples[: 20 * 44_100] = music.noise(20)
    with serve(music.write(tmp_path / "ramp.wav", samples), "--plain") as program:
        page.goto(program.url)
        ready(page)
        clock, sample = page.locator("#audio").evaluate(HEAR_AFTER_SEEKING, 40)
        assert sample * 100 == pytest.approx(clock, abs=1)


def test_bad_requests_change_nothing(serve, songs, tmp_path):
    good = {"number": 0, "song": "two", "action": "add", "time": 1}
    with serve(songs, "--plain") as program:
        for change, headers, status in [
            (good, {"Origin": "http://other.example"}, 403),
            (good | {"song": "../two"}, {}, 400),
            (good | {"time": -1}, {}, 400),
            (good | {"time": 31}, {}, 400),
            ([], {}, 400),
        ]:
            with pytest.raises(HTTPError) as error:
                urlopen(Request(f"{program.url}api/change", json.dumps(change).encode(), headers))
            assert error.value.code == status
    assert not list((tmp_path / "labels").iterdir())


def test_mistakes_get_one_line(songs, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no audio files" in refusal("label", tmp_path / "empty", cwd=tmp_path)
    (songs / "two.mp3").touch()
    assert "share the marks of 'two'" in refusal("label", songs, cwd=tmp_path)
