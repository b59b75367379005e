"""The library as its users meet it: `run`, `library` and `analyze`, rules, recorded sets and the page."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

import mutagen
import numpy as np
import pytest
from playwright.sync_api import expect
from pythonosc.osc_message import OscMessage

from stream_seg.config.load import load_settings
from stream_seg.labels import read_labels
from tests.library.pieces import piece, size
from tests.support import music
from tests.support.programs import refusal, running_stream_seg, stream_seg, wait_until
from tests.support.systems import WINDOWS

FIRST, SECOND, UNKNOWN = piece(1, 20), piece(2, 20), piece(3, 20)
NAME = "&lt;Nuit & Café" if WINDOWS else "<b>Nuit & Café"  # markup, as far as a name can hold it


@pytest.fixture
def crate(tmp_path):
    (path := tmp_path / "crate").mkdir()
    music.write(path / f"{NAME}.wav", FIRST)
    (path / f"{NAME}.txt").write_text("0\t0\tIntro\n12\t12\tChorus\n24\t24\tVerse\n")
    music.write(path / "second.wav", SECOND)
    (path / "second.lab").write_text("0 12 intro\n12 40 chorus\n")
    return path


@pytest.fixture
def dj_set(tmp_path):
    blend = size(6)
    samples = np.concatenate([FIRST[:-blend], FIRST[-blend:] + SECOND[:blend], SECOND[blend:], UNKNOWN])
    return music.write(tmp_path / "set.wav", samples)


@contextmanager
def listening(*arguments):
    call = ("run", "-", "--raw", "f32le", "--json", "--broker", "none", *arguments)
    with running_stream_seg(*call, stdin=subprocess.PIPE) as program:

        def play(samples):
            program.process.stdin.buffer.write(samples.tobytes())
            program.process.stdin.flush()

        yield program, play


def assert_is_the_set(labels):
    assert labels.names[:2] == (NAME, "second")
    assert labels.starts[:3] == pytest.approx([0, 37, 74], abs=1)


def test_library_lists_recordings_marks_duplicates_and_bad_files(crate):
    shutil.copy(crate / "second.wav", crate / "again.wav")
    (crate / "broken.mp3").write_text("nothing")
    done = stream_seg("library", crate, "--marks", "--jobs", 1)
    assert done.returncode == 0
    assert re.search(r"again +0:40.0 +\d+ +analyze +second.wav\n", done.stdout)
    assert re.search(r"second +0:12.00 +chorus\n", done.stdout)
    assert "3 recordings, 1 duplicate, 1 skipped file" in done.stdout
    assert ["broken.mp3" in line for line in done.stderr.splitlines()] == [True]
    first = json.loads(stream_seg("library", crate, "--json", "--jobs", 1, encoding="utf-8").stdout.splitlines()[0])
    assert (first["name"], first["marks"][1], first["duplicate_of"]) == (NAME, {"time": 12, "name": "Chorus"}, None)


def test_a_missing_folder_is_refused(tmp_path):
    assert "is not a folder" in refusal("run", "-", "--library", tmp_path / "typo", "--check")
    assert "has no recordings" in refusal("library", tmp_path)


def test_a_library_is_for_all_sources_or_for_one(tmp_path):
    entries = ["", 'library = "own"', 'library = "none"']
    text = "".join(f'[[sources]]\nurl = "{number}.wav"\n{entry}\n' for number, entry in enumerate(entries))
    (config := tmp_path / "settings.toml").write_text(f'library = "all"\n{text}')
    libraries = [source.library for source in load_settings(config).sources]
    assert libraries == [str(tmp_path / "all"), str(tmp_path / "own"), None]


def test_a_recorded_set_names_its_tracks(crate, dj_set, tmp_path):
    flags = ("--fast", "--broker", "none", "--library", crate, "--record", tmp_path / "night.flac")
    done = stream_seg("run", dj_set, *flags)
    assert (done.returncode, done.stderr.count("\n")) == (0, 1), done.stderr
    assert_is_the_set(read_labels(tmp_path / "night.cue"))


def test_analyze_gives_the_tracklist(crate, dj_set, tmp_path):
    done = stream_seg(
        "analyze", dj_set, "--library", crate, "--out", tmp_path / "set.cue", "--jobs", 1, encoding="utf-8"
    )
    assert NAME in done.stdout, done.stderr
    assert_is_the_set(read_labels(tmp_path / "set.cue"))


def test_analyze_prints_the_names_that_it_writes(crate, dj_set, tmp_path):
    (crate / "second.wav").unlink()
    tagged = mutagen.File(music.write(crate / "second.flac", SECOND))
    tagged.update(artist="LFO", title="Freak")
    tagged.save()
    call = ("analyze", dj_set, "--library", crate, "--jobs", 1)
    assert "LFO - Freak" in stream_seg(*call, "--out", tmp_path / "set.cue", encoding="utf-8").stdout
    labels = json.loads(stream_seg(*call, "--json", encoding="utf-8").stdout)["labels"]
    assert labels[1] == read_labels(tmp_path / "set.cue").names[1] == "LFO - Freak"


def test_one_chorus_gets_its_look(crate, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as desk:
        desk.bind(("127.0.0.1", 0))
        desk.settimeout(60)
        (config := tmp_path / "show.toml").write_text(f"""
            [show.outputs.desk]
            type = "osc"
            to = "127.0.0.1:{desk.getsockname()[1]}"
            [[show.rules]]
            recording = "Second"
            name = "Chorus"
            late_seconds = 60
            send = {{ address = "/look", args = ["{{recording}}", "{{name}}"] }}
        """)
        assert "its sources have no library" in stream_seg("run", "-", "--config", config, "--check").stdout
        with listening("--config", config, "--library", crate, "--web", "none") as (program, play):
            program.said("has 2 recordings")
            play(np.concatenate([FIRST[: size(16)], SECOND[: size(16)]]))
            assert OscMessage(desk.recv(1024)).params == ["second", "chorus"]


def test_a_file_that_is_added_during_a_run_is_recognised_and_shown(crate, tmp_path, page):
    (folder := tmp_path / "empty").mkdir()
    with listening("--library", folder, "--web", 0) as (program, play):
        page.goto(re.search(r"http://\S+", program.said("live page at"))[0])
        play(UNKNOWN[: size(3)])
        program.said("has no recordings")
        for suffix in (".txt", ".wav"):
            (crate / f"{NAME}{suffix}").rename(folder / f"{NAME}{suffix}")
        program.said("has 1 recording")
        play(FIRST[: size(15)])
        expect(page.locator("#countdown, #next-kind")).to_have_text([re.compile("0:0[89]"), "Verse"])
        play(FIRST[size(15) : size(17)])
        assert wait_until(lambda: program.events("known"))[0]["name"] == NAME
        expect(page.locator("#content")).to_have_text(NAME)
        expect(page.locator("#title")).to_have_text("Chorus")
        expect(page.locator("#known-next")).to_have_text(re.compile("Verse in 0:0[67]"))
