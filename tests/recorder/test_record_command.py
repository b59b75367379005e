"""`run --record` as its user runs it."""

import json
import subprocess

import numpy as np
import pytest
import soundfile

from stream_seg.labels import read_labels
from tests.labels.readers import cue_boundaries, output
from tests.support import music
from tests.support.programs import refusal, running_stream_seg, stream_seg, wait_until

QUIET = ("--broker", "none", "--web", "none", "--journal", "none", "--json")


@pytest.fixture(scope="module")
def song():
    """Stereo, as 16-bit integers."""
    samples, _ = music.song()
    return (np.stack([samples, samples / 2], axis=1).clip(-1, 1) * 32_767).astype("<i2")


def test_a_file_at_48_khz_is_recorded_exactly_with_its_boundaries(song, tmp_path):
    source = music.write(tmp_path / "my song.wav", song, 48_000)
    (folder := tmp_path / "here").mkdir()
    done = stream_seg("run", source, "--fast", *QUIET, "--record", cwd=folder)
    (recording,) = folder.glob("my-song-20*.flac")
    samples, rate = soundfile.read(recording, dtype="int16")
    assert (rate, soundfile.info(recording).subtype) == (48_000, "PCM_16")
    assert np.array_equal(samples, song)
    times = [event["time"] for event in map(json.loads, done.stdout.splitlines()) if event["event_type"] == "boundary"]
    assert times
    assert read_labels(recording.with_suffix(".txt")).boundaries == pytest.approx(times, abs=1e-6)
    assert cue_boundaries(recording.with_suffix(".cue")) == pytest.approx(times, abs=1 / 150)
    assert "exists" in refusal("run", source, "--fast", *QUIET, "--record", recording)


def test_all_is_usable_after_kill_9(song, tmp_path):
    recording, sheet = tmp_path / "set.flac", tmp_path / "set.cue"
    raw = ("--raw", "s16le", "--rate", 44_100, "--raw-channels", 2)
    with running_stream_seg("run", "-", *raw, *QUIET, "--record", recording, stdin=subprocess.PIPE) as program:
        program.process.stdin.buffer.write(song.tobytes())
        program.process.stdin.flush()
        wait_until(lambda: sheet.exists() and "TRACK 02" in sheet.read_text(), "a second track")
        wait_until(lambda: soundfile.info(recording).frames > len(song) - 44_100 // 2, "all but the last moment")
        program.kill()
        program.process.stdin.close()

    samples = soundfile.read(recording, dtype="int16")[0]
    assert np.array_equal(samples, song[: len(samples)])
    seconds = len(samples) / 44_100
    output("flac", "flac", "--test", "--totally-silent", recording)
    probed = output("ffprobe", "ffmpeg", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", recording)
    assert float(probed) == pytest.approx(seconds)
    first = program.events("boundary")[0]["time"]
    assert cue_boundaries(sheet)[0] == pytest.approx(first, abs=1 / 150)
    output("shnsplit", "shntool", "-q", "-w", "-f", sheet, "-d", tmp_path, recording)
    assert soundfile.info(tmp_path / "split-track01.wav").duration == pytest.approx(first, abs=1 / 150)
    assert read_labels(tmp_path / "set.txt").boundaries[0] == pytest.approx(first)
    analysis = json.loads(stream_seg("analyze", recording, "--method", "static", "--segments", 2, "--json").stdout)
    assert analysis["edges"][-1] == pytest.approx(seconds, abs=0.02)


def test_a_full_disk_stops_no_event_and_ends_in_an_error(song, tmp_path):
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of files")
    source = music.write(tmp_path / "song.wav", song)
    done = stream_seg(
        *("run", source, "--fast", *QUIET, "--record", tmp_path / "set.flac"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )
    assert json.loads(done.stdout.splitlines()[-1])["decided"] == pytest.approx(len(song) / 44_100, abs=0.1)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "the recording is incomplete" in done.stderr.splitlines()[-1]
