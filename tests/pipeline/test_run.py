"""`stream-seg run` on files and standard input."""

import json
import subprocess
import time
from datetime import datetime

import numpy as np
import pytest
import soxr

from tests.support import music
from tests.support.console import ask_to_end
from tests.support.programs import COMMAND, refusal, running_stream_seg, stream_seg, wait_until

FAST = ("--fast", "--json", "--broker", "none")
LIVE = ("--json", "--broker", "none", "--web", "none")
SONG, CHANGES = music.song()


def not_strict(constant):
    raise ValueError(constant)


def events_of(*arguments, **options):
    done = stream_seg("run", *arguments, *FAST, **options)
    assert (done.returncode, len(done.stderr)) == (0, 0), done.stderr
    return [json.loads(line, parse_constant=not_strict) for line in done.stdout.splitlines()]


def boundaries(events):
    return [event["time"] for event in events if event["event_type"] == "boundary"]


@pytest.fixture(scope="module")
def song_file(tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("song") / "song.wav", SONG)


@pytest.fixture(scope="module")
def song_events(song_file):
    return events_of(song_file)


def test_events_have_their_fields_and_find_the_changes(song_events):
    assert boundaries(song_events) == pytest.approx(CHANGES, abs=0.5)
    assert {(event["schema"], event["source"]) for event in song_events} == {(1, "song")}
    epochs = [datetime.fromisoformat(event["timestamp"]).timestamp() - event["time"] for event in song_events]
    assert np.ptp(epochs) < 0.002
    last = [event for event in song_events if event["event_type"] == "segments"][-1]
    assert last["edges"][-1] == pytest.approx(len(SONG) // 512 * 512 / 44100)
    assert last["score"]["di"] == pytest.approx(1 - last["score"]["ds"] / last["score"]["ds_static"])


def test_ids_differ_between_runs(song_file, song_events):
    first, second = ({e["id"] for e in events if "id" in e} for events in (song_events, events_of(song_file)))
    assert len(first) == len(second) > 0
    assert not first & second


def test_another_rate_and_inverted_stereo_give_the_same_times(tmp_path, song_events):
    left = soxr.resample(SONG, 44100, 48000)
    events = events_of(music.write(tmp_path / "a.flac", np.stack([left, -left], axis=1), 48000))
    assert boundaries(events) == pytest.approx(boundaries(song_events), abs=0.03)
    assert not [event for event in events if event.get("alarm") == "dead_air"]


def test_a_chosen_channel_is_heard_alone(tmp_path, song_events):
    loud = music.noise(len(SONG) / 44100, 0.3)
    path = music.write(tmp_path / "a.wav", np.stack([loud, loud, SONG, loud], axis=1))
    assert boundaries(events_of(path, "--channels", "3")) == boundaries(song_events)


def test_a_tempo_range_halves_the_beats(song_file, song_events):
    whole, halved = (
        np.median([event["bpm"] for event in events if event["event_type"] == "beat"])
        for events in (song_events, events_of(song_file, "--tempo-range", "50-80"))
    )
    assert halved == pytest.approx(whole / 2, rel=0.01)


def test_standard_input_as_a_container_and_as_raw_pcm(song_file, song_events):
    data = song_file.read_bytes()
    assert boundaries(events_of("-", input=data)) == boundaries(song_events)
    assert boundaries(events_of("-", "--raw", "s16le", input=data[44:])) == boundaries(song_events)


def test_bad_samples_and_an_offset_spoil_nothing():
    samples = SONG + np.float32(0.2)
    samples[[50_000, 90_000, 130_000]] = np.nan, np.inf, -3e38
    events = events_of("-", "--raw", "f32le", input=samples.tobytes())
    assert boundaries(events) == pytest.approx(CHANGES, abs=0.5)
    assert all(None not in event["score"].values() for event in events if "score" in event)


def test_digital_silence_then_sound_gives_finite_values(tmp_path):
    events = events_of(music.write(tmp_path / "a.wav", np.concatenate([np.zeros(220_500), SONG[:441_000]])))
    scores = [event["score"] for event in events if "score" in event]
    assert scores[0] == {"ds": 0, "ds_static": 0, "di": 0}
    assert all(None not in score.values() for score in scores)


@pytest.mark.parametrize("frames", [None, 0, 100, 20_000])
def test_an_empty_or_tiny_file_ends_cleanly(tmp_path, frames):
    path = tmp_path / "a.wav"
    path.touch() if frames is None else music.write(path, SONG[:frames])
    assert boundaries(events_of(path)) == []


def test_a_file_plays_in_real_time(tmp_path):
    path = music.write(tmp_path / "a.wav", SONG[: 3 * 44100])
    with running_stream_seg("run", path, *LIVE) as program:
        assert program.wait() == 0
        ended = time.time()
    last = program.events("segments")[-1]
    assert last["time"] == pytest.approx(3, abs=0.02)
    assert datetime.fromisoformat(last["timestamp"]).timestamp() <= ended + 0.01


def test_a_pipe_gets_plain_lines(song_file):
    lines = stream_seg("run", song_file, "--fast", "--broker", "none").stdout.splitlines()
    assert len([line for line in lines if line.startswith("song") and " boundary " in line]) == len(CHANGES)
    assert not any("\x1b" in line for line in lines)


def test_a_pipe_gets_utf_8_whatever_the_code_page(tmp_path):
    path = music.write(tmp_path / "a.wav", SONG[:44100])
    (config := tmp_path / "a.toml").write_text(f"sources = [{{name = 'Москва', url = '{path.name}'}}]", "utf-8")
    assert stream_seg("run", "--config", config, "--check", text=False).stdout.endswith("Москва\n".encode())
    assert "Москва".encode() in stream_seg("run", "--config", config, *FAST, text=False).stdout
    assert "Москва".encode() in stream_seg("run", "Москва.wav", *FAST, text=False).stderr


def test_a_reader_that_leaves_ends_the_run(song_file):
    with subprocess.Popen([*COMMAND, "run", song_file, *LIVE], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.wait(20), child.stderr.read()) == (0, b"")


def test_a_stalled_pipe_raises_offline_and_does_not_block_sigterm(tmp_path):
    (tmp_path / "a.toml").write_text("alarms.offline_seconds = 1")
    options = ("-", "--raw", "f32le", "--config", tmp_path / "a.toml", *LIVE)
    with running_stream_seg("run", *options, stdin=subprocess.PIPE) as program:
        program.process.stdin.buffer.write(SONG[:44100].tobytes())
        program.process.stdin.flush()
        (alarm,) = wait_until(lambda: program.events("alarm", alarm="offline", active=True))
        ask_to_end(program.process)
        assert program.wait(10) == 0
    assert alarm["decided"] - alarm["time"] == pytest.approx(alarm["duration"])


def test_one_bad_source_leaves_the_others_running(tmp_path, song_file, song_events):
    (tmp_path / "bad.mp3").write_text("no audio here")
    done = stream_seg("run", tmp_path / "bad.mp3", song_file, *FAST)
    events = list(map(json.loads, done.stdout.splitlines()))
    assert boundaries(events) == boundaries(song_events)
    assert [event["alarm"] for event in events if event["source"] == "bad"] == ["offline"]
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.mp3"], "missing.mp3: no such file"),
        (["."], "is a folder"),
        (["text.mp3"], "text.mp3: not audio"),
        (["ftp://me:hunter2@127.0.0.1/a"], "is not of the form http://"),
        (["a.wav", "--segments", "0"], "analysis.segments"),
        (["a.wav", "--segments", "x"], "--segments"),
        (["a.wav", "--feature", "mfc"], "mfcc"),
        (["a.wav", "--channels", "2"], "no channel 2"),
        (["a.wav", "--broker", "localhost"], "mqtt://HOST:PORT"),
        (["a.wav", "--config", "missing.toml"], "missing.toml"),
        (["--record", "device:mixer"], "put --record after the source"),
        (["a.wav", "--tempo-range", "120"], "such as 90-180"),
        (["a.wav", "--tempo-range", "180-90"], "the slower tempo first"),
        (["a.wav", "--jsno"], "--json"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    (tmp_path / "text.mp3").write_text("no audio here")
    music.write(tmp_path / "a.wav", SONG[:44100])
    line = refusal("run", "--broker", "none", *arguments, cwd=tmp_path)
    assert cause in line
    assert "hunter2" not in line


def test_check_names_the_sources_and_runs_nothing(song_file):
    done = stream_seg("run", song_file, "device:absent", "--check")
    assert (done.returncode, done.stdout.split(": ")[-1]) == (0, "song, absent\n")
