"""`stream-seg label` in headless Chromium."""

import json
import shutil
import signal
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import numpy as np
import pytest
from playwright.sync_api import expect

from stream_seg.evaluation.study import Study
from stream_seg.labels import Labels, read_labels, write_labels
from tests.evaluation.labelling import press, ready, saved, serving
from tests.support import music
from tests.support.programs import refusal, stream_seg, wait_until
from tests.support.systems import WINDOWS

ONE = "&lt;one & #1" if WINDOWS else "<b>one & #1"  # markup, as far as a name can hold it
PLAIN = ("--plain", "--out", "labels")


@pytest.fixture
def songs(tmp_path):
    (folder := tmp_path / "songs").mkdir()
    music.write(folder / f"{ONE}.aiff", music.tone(20, rate=8000), 8000)
    music.write(folder / "two.wav", music.tone(30, rate=8000), 8000)
    (folder / "cover.jpg").touch()
    return folder


@pytest.fixture
def serve(tmp_path):
    return serving(tmp_path)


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
        expect(page.locator("canvas, .editing")).to_have_count(0)
        assert page.request.post(f"{program.url}api/survey", data={}).status == 404
        assert page.request.get(f"{program.url}waveform.js").status == 404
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
        expect(page.get_by_text("Your marks are saved")).to_be_visible()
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
    with serve(songs / "two.wav", *PLAIN) as program:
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


def times(page, *expected):
    expect(page.locator("#marks .time")).to_have_text([f"0:{seconds:04.1f}" for seconds in expected])


@pytest.fixture
def editing(page, serve, songs, tmp_path):
    """The page, open on a label file whose sections neither begin nor end with the song."""
    (path,) = write_labels(tmp_path / "labels/two.txt", Labels.from_edges([1, 4, 8, 12, 21], "ABCD"))
    with serve(songs / "two.wav", *PLAIN) as program:
        page.goto(program.url)
        ready(page)
        yield path


def test_a_slip_deletes_one_mark_and_can_be_undone(page, editing):
    before = read_labels(editing)
    page.get_by_role("button", name="Delete").nth(2).dblclick()
    saved(page)
    assert read_labels(editing) == Labels((1, 8, 12), tuple("ACD"), 21)
    press(page, "ArrowRight", "ArrowRight", "ArrowRight")
    page.locator(".name").last.click()
    press(page, "Enter", "Backspace", "Backspace", "Backspace")
    times(page, 0, 1, 8)
    saved(page)
    page.reload()
    page.get_by_role("button", name="Undo").click()
    press(page, "Control+z")
    saved(page)
    assert read_labels(editing) == before


def test_marks_are_moved_and_typed_and_the_files_end_stays(page, editing):
    page.locator(".time").nth(2).fill("0:14,5")
    press(page, "Enter", "ArrowRight")
    page.get_by_role("button", name="Move to now").nth(2).click()
    page.locator(".time").nth(1).fill("soon")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("not a time")
    saved(page)
    assert read_labels(editing) == Labels((1, 5, 12, 14.5), tuple("ACDB"), 21)
    page.locator("#seek").fill("25")
    page.locator("body").dispatch_event("keydown", {"key": "\u044c", "code": "KeyM"})
    times(page, 0, 1, 5, 12, 14.5, 21, 25)
    assert read_labels(editing) == Labels((1, 5, 12, 14.5, 21, 25), (*"ACDB", "", ""), 30)


def test_a_stale_tab_brings_no_mark_back(page, editing):
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("button", name="Delete").nth(2).click()
    times(page, 0, 1, 8, 12)
    # Another browser, which shares no storage with this one.
    page.request.post(f"{page.url}api/change", data={"number": 0, "song": "two", "action": "delete", "time": 8})
    page.locator(".name").nth(2).evaluate("name => (name.value = 'x', name.dispatchEvent(new Event('input')))")
    times(page, 0, 1, 12)
    expect(page.locator("#saved")).not_to_have_text("Saving…")
    assert read_labels(editing) == Labels((1, 12), tuple("AD"), 21)


def test_waiting_marks_outlast_the_tab_and_a_start_with_other_options(page, serve, songs, tmp_path):
    with serve(songs / "two.wav", *PLAIN) as program:
        page.goto(program.url)
        ready(page)
    press(page, "ArrowRight", "m")
    expect(page.locator("#saved")).to_contain_text("1 not saved yet")
    tab = page.context.new_page()
    page.close()
    with serve(songs):
        tab.goto(program.url)
        expect(tab.locator("#saved")).to_contain_text(f"started again with --plain --out {tmp_path / 'labels'}")
        sign_in(tab, "Listener A", 0)
        ready(tab)
        press(tab, "ArrowRight", "ArrowRight", "m")
        (trial,) = wait_until(lambda: Study(tmp_path / "study").listener(0).trials.values())
        assert trial.marks == [10]
        expect(tab.locator("#saved")).to_contain_text("1 not saved yet")
    press(tab, "n")
    with serve(songs / "two.wav", *PLAIN):
        saved(tab)
    assert read_labels(tmp_path / "labels/two.txt").starts == (0, 5)


def test_a_song_asked_for_during_an_outage_opens_afterwards(page, serve, songs):
    with serve(songs, *PLAIN) as program:
        page.goto(program.url)
        ready(page)
    press(page, "n")
    expect(page.get_by_role("alert")).to_have_text("stream-seg label is not running")
    with serve(songs, *PLAIN):
        ready(page)
        expect(page.get_by_role("alert")).to_be_hidden()


def test_the_page_shows_who_listens_and_notices_a_mistyped_number(page, serve, songs, tmp_path):
    study = Study(tmp_path / "study")
    with serve(songs) as program:
        page.goto(program.url)
        sign_in(page, "Listener A", 77)
        expect(page.locator("#listener")).to_contain_text("New listener: Listener A, number 77")
        page.get_by_role("button", name="Not you?").click()
        wait_until(lambda: not study.has_number(77))
        sign_in(page, "Listener A", 7)
        ready(page)
        first, second = study.assignments(7)
        wait_until(lambda: page.locator("#audio").evaluate("audio => audio.readyState > 0"))
        page.locator("#audio").evaluate("audio => audio.currentTime = audio.duration - 0.5", timeout=60_000)
        press(page, "Space")
        expect(page.locator("#songs option").first).to_contain_text("✓")
        page.get_by_label("Song", exact=True).select_option(index=1)
        wait_until(lambda: study.listener(7).place == second)
        asked = []
        page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
        page.get_by_role("button", name="Finish").click()
        page.get_by_role("link", name="Next listener").click()
        assert f"not heard 1 of the songs yet: {second}." in asked[0]
        sign_in(page, "listener a", 8)
        expect(page.get_by_role("alert")).to_contain_text("already begun under another number")
        assert not study.has_number(8)
        sign_in(page, "listener a", 7)
        expect(page.locator("#listener")).to_contain_text("Signed in as Listener A, number 7")
        expect(page.locator("#title")).to_have_text(second)
        assert {song: trial.marks for song, trial in study.listener(7).trials.items()} == {first: []}


def test_an_empty_file_opens_and_sections_beside_the_audio_are_found(page, serve, songs, tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / f"labels/{ONE}.txt").write_text("\n")
    (songs / "two.txt").write_text("the lyrics")
    (found,) = write_labels(songs / "two.lab", Labels.from_edges(range(31)))
    with serve(songs, *PLAIN) as program:
        page.goto(program.url)
        ready(page)
        times(page, 0)
        press(page, "n")
        expect(page.locator("#note")).to_contain_text(str(found))
        page.get_by_role("button", name="Delete").last.click()
        saved(page)
        expect(page.locator("#mark")).to_be_in_viewport()
        page.evaluate("scrollTo(0, 0)")
        expect(page.locator("#saved")).to_be_in_viewport()
    assert read_labels(tmp_path / "labels/two.txt").edges == (*range(29), 30)
    assert len(read_labels(found).starts) == 30


def test_a_study_of_the_first_release_opens_whole(page, serve, songs, tmp_path):
    released = Path(__file__).with_name("released")
    study = Study(shutil.copytree(released / "study", tmp_path / "study"))
    before = study.listener(6)
    (songs / "live").mkdir()
    (songs / f"{ONE}.aiff").rename(songs / "live/Café.aiff")
    with serve(songs) as program:
        page.goto(program.url)
        sign_in(page, "Hörer B", 6)
        expect(page.locator("#songs option")).to_have_text(["1 of 2: two ✓", "2 of 2: live/Café ✓"])
        page.get_by_label("Song", exact=True).select_option(index=0)
        expect(page.locator("#instruction")).to_have_text("timbre")
        times(page, 5.5, 20)
    assert (study.listener(6).skill, study.listener(6).trials) == (before.skill, before.trials)
    printed = stream_seg("consensus", study.folder, "--json").stdout
    assert json.loads(printed) == json.loads((released / "consensus.json").read_text())


@pytest.mark.posix("signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT"])
def test_a_signal_ends_it_and_leaves_no_copies(serve, songs, tmp_path, name):
    number = signal.Signals[name]
    inherited = signal.signal(number, signal.default_int_handler)  # if ignored here, it would be ignored there
    try:
        with serve(songs, *PLAIN) as program:
            urlopen(f"{program.url}audio?song={quote(ONE)}").close()
            assert list((tmp_path / "scratch").rglob("*.pcm"))
            program.process.send_signal(number)
            assert (program.wait(), program.stderr) == (0, [])
    finally:
        signal.signal(number, inherited)
    assert not list((tmp_path / "scratch").iterdir())


def test_formats_that_browsers_lack_play_and_a_broken_file_is_named(page, serve, tmp_path):
    surround = np.tile(music.tone(4, rate=48_000)[:, None], 6)
    paths = [tmp_path / "broken.mp3", music.encode(tmp_path / "film.ac3", surround, "ac3", 48_000)]
    paths[0].write_text("not audio")
    with serve(*paths, *PLAIN) as program:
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


@pytest.mark.parametrize("name", ["sent.flac", "copied.aiff"])
def test_after_a_seek_the_clock_tells_what_is_heard(page, serve, tmp_path, name):
    # Noise takes most of the bytes, so a seek by bit rate would land far off. After it, each sample states its time.
    samples = np.arange(100 * 44_100, dtype=np.float32) / (100 * 44_100)
    samples[: 20 * 44_100] = music.noise(20)
    with serve(music.write(tmp_path / name, samples), *PLAIN) as program:
        page.goto(program.url)
        ready(page)
        clock, sample = page.locator("#audio").evaluate(HEAR_AFTER_SEEKING, 40)
        assert sample * 100 == pytest.approx(clock, abs=1)


def test_bad_requests_change_nothing(serve, songs, tmp_path):
    good = {"number": 0, "song": "two", "action": "add", "time": 1}
    with serve(songs, *PLAIN) as program:
        for change, headers, status in [
            (good, {"Origin": "http://other.example"}, 403),
            (good | {"song": "../two"}, {}, 409),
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
