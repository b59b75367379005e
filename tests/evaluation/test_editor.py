"""What `stream-seg label --plain` has beyond the marks of test_label_page.py."""

import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from stream_seg.labels import Labels, read_labels, write_labels
from stream_seg.library import Library
from stream_seg.offline import analyze
from tests.evaluation.labelling import press, ready, saved, serving
from tests.offline.sounds import analyzed
from tests.support import music

BAR_SECONDS = 4 * 60 / 128


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("song") / "night.flac", music.song()[0])


@pytest.fixture
def crate(song, tmp_path):
    (folder := tmp_path / "crate").mkdir()
    shutil.copy(song, folder)
    return folder


def drag(page, boundary, seconds):
    grip, wave = page.locator("[part=boundary]").nth(boundary).bounding_box(), page.locator("#wave").bounding_box()
    duration = page.locator("#audio").evaluate("audio => audio.duration")
    page.mouse.move(grip["x"] + grip["width"] / 2, grip["y"] + 50)
    page.mouse.down()
    page.mouse.move(wave["x"] + wave["width"] * seconds / duration, grip["y"] + 50, steps=3)
    page.mouse.up()


def test_a_library_is_prepared_from_what_analyze_finds(page, crate, tmp_path):
    path, found = crate / "night.txt", analyze(crate / "night.flac").to_labels()
    write_labels(crate / "night.lab", Labels.from_edges([0, 3, 30], ["old", "older"]))

    def labels():
        saved(page)
        return read_labels(path)

    with serving(tmp_path)(crate, "--plain") as program:
        page.goto(program.url)
        page.get_by_role("button", name="Replace all").click()
        assert labels().starts == pytest.approx(found.starts, abs=0.001)
        expect(page.locator("[part=section]")).to_have_text(list(found.names))
        drag(page, 0, 6 * BAR_SECONDS + 0.6)
        assert labels().starts[1] == pytest.approx(6 * BAR_SECONDS, abs=0.05)
        press(page, "k", ".", "e")
        page.keyboard.type("<b>drop")
        press(page, "Enter")
        edited = labels()
        assert (edited.starts[1], edited.names[1]) == (pytest.approx(7 * BAR_SECONDS, abs=0.05), "<b>drop")
        expect(page.locator("[part=section]").nth(1)).to_have_text("<b>drop")

        press(page, *"zzzz")
        assert (labels().starts, labels().names) == ((0, 3), ("old", "older"))
        page.reload()
        ready(page)
        press(page, "y", "Control+Shift+Z", "Control+y", "y")
        assert labels() == edited

        press(page, "b", "b")
        drag(page, 0, 12.2)
        assert labels().starts[1] == pytest.approx(12.2, abs=0.1)
        press(page, "z", "+", "+")
        assert (
            page.locator("[part=wrapper]").bounding_box()["width"] > 3.9 * page.locator("#wave").bounding_box()["width"]
        )
        assert labels() == edited
    library = Library(crate)
    library.update()
    assert [entry.labels for entry in library.entries] == [path]


def test_a_set_is_corrected_and_exported_on_a_phone(page, crate, tmp_path):
    (sheet,) = write_labels(crate / "night.cue", Labels.from_edges([0, 15, 30], "AB"), audio=crate / "night.flac")
    (lyrics := crate / "night.txt").write_text("la la la")
    page.set_viewport_size({"width": 390, "height": 750})
    with serving(tmp_path)(crate, "--plain") as program:
        page.goto(program.url)
        ready(page)
        page.locator(".time").nth(1).fill("20")
        press(page, "Enter")
        page.get_by_text("Export").press("Space")
        for answer, outcome, start in [("dismiss", "left as it was", 15), ("accept", "Wrote", 20)]:
            page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
            page.get_by_role("button", name="CUE sheet").click()
            expect(page.locator("#exported")).to_contain_text(outcome)
            assert read_labels(sheet).starts == (0, start)
        page.get_by_role("button", name="A file for each").click()
        expect(page.locator("#exported")).to_contain_text("Wrote 2 files")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    first, second = (soundfile.read(path)[0] for path in sorted((crate / "night-pieces").iterdir()))
    assert len(first) == 20 * 44_100
    assert np.array_equal(np.append(first, second), soundfile.read(crate / "night.flac")[0])
    assert (lyrics.read_text(), read_labels(crate / "night.csv").starts) == ("la la la", (0, 20))


def test_a_set_opens_on_finding_tracks_and_lyrics_are_no_labels(page, crate, tmp_path):
    music.write(crate / "a set.flac", np.zeros(11 * 60 * 8000, np.float32), 8000)
    (crate / "a set.txt").write_text("la la la")
    write_labels(crate / "night.txt", Labels.from_edges([0, 15, 30], "AB"))
    with serving(tmp_path)(crate, "--plain") as program:
        page.goto(program.url)
        ready(page)
        expect(page.locator("#songs option")).to_have_text(["○ a set", "✓ night"])
        for song, preset in [("✓ night", "live"), ("○ a set", "mix")]:
            page.locator("#songs").select_option(label=song)
            expect(page.locator("#preset")).to_have_value(preset)


def test_a_dj_starts_from_the_hot_cues_and_only_the_renamed_one_changes(page, crate, tmp_path):
    def cues():
        [found] = analyzed(crate / "night.flac", "--out", tmp_path / "house.xml", "--force")
        return found["cues"]

    shutil.copy(crate / "night.flac", crate / "other.flac")
    expected = cues()
    with serving(tmp_path)(crate, "--plain") as program:
        page.goto(program.url)
        ready(page)
        page.locator("#preset").select_option(label="Find hot cues")
        page.get_by_role("button", name=f"Start from the {len(expected)} cues found").click()
        expect(page.locator("[part=section]")).to_have_text([cue["name"] for cue in expected])
        page.locator("#marks .name").nth(1).fill("Vocal")
        press(page, "Enter")
        saved(page)
        page.locator("#songs").select_option(label="○ other")
        expect(page.get_by_role("button", name=f"Start from the {len(expected)} cues found")).to_be_visible()
    expected[1]["name"] = "Vocal"
    assert cues() == expected
