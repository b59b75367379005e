"""`run --play`"""

import subprocess

import numpy as np
import pytest

from stream_seg.sinks.player import TIMINGS, TOLERANCE_SECONDS, Playhead
from tests.support import music
from tests.support.programs import refusal, require, stream_seg

RATE, BUFFER = 8_000, 100
QUIET = ["--broker", "none", "--web", "none"]


def played(heard_at):
    """The number of each frame that the card gets, for buffers that will be heard at these times."""
    playhead = Playhead(RATE)
    for piece in np.array_split(np.arange(1, 60 * RATE + 1, dtype=np.float32)[:, None], 47):
        playhead.append(piece)
    buffers = np.full((len(heard_at), BUFFER, 1), np.nan, np.float32)
    for time, out in zip(heard_at, buffers, strict=True):
        playhead.read(time, out)
    return buffers[:, :, 0] - 1


def test_jittery_timestamps_cause_no_jump():
    jitter = np.random.default_rng(0).uniform(-0.01, 0.01, 2000)
    jitter[0], jitter[::-7] = 0, 0.2
    assert np.array_equal(played(1 + np.arange(2000) * BUFFER / RATE + jitter).ravel(), RATE + np.arange(2000 * BUFFER))


@pytest.mark.parametrize("speed", [0.998, 1.002])
def test_it_keeps_step_with_a_drifting_card_and_after_a_stall(speed):
    heard_at = np.arange(4000) * BUFFER / RATE * speed + 3 * (np.arange(4000) >= 2000)
    error = np.abs(played(heard_at)[:, 0] / RATE - heard_at)
    assert np.delete(error, range(2000, 2000 + TIMINGS)).max() < TOLERANCE_SECONDS + 0.001


def test_there_is_silence_beyond_the_file():
    assert (played([61.0]) == -1).all()


def test_the_file_is_heard_at_its_own_pitch_and_level(pulseaudio, tmp_path):
    path, heard = tmp_path / "tone.wav", tmp_path / "heard.raw"
    music.write(path, music.tone(4, hertz=1000, amplitude=0.3, rate=22_050), rate=22_050)
    listen = [require("parec", "pulseaudio-utils"), "-d", "null.monitor", "--format=float32le", "--rate=48000"]
    with (
        heard.open("wb") as file,
        subprocess.Popen([*listen, "--channels=2", "--latency-msec=50"], stdout=file, env=pulseaudio.env) as parec,
    ):
        try:
            done = stream_seg("run", path, "--play", *QUIET, env=pulseaudio.env)
        finally:
            parec.terminate()
    assert done.returncode == 0, done.stderr
    for channel in np.fromfile(heard, np.float32, heard.stat().st_size // 8 * 2).reshape(-1, 2).T:
        assert np.argmax(np.abs(np.fft.rfft(channel))) * 48_000 / len(channel) == pytest.approx(1000, abs=5)
        assert np.quantile(np.abs(channel[channel != 0]), 0.95) == pytest.approx(0.3, abs=0.02)


def test_it_plays_one_file_only(tmp_path):
    music.write(path := tmp_path / "tone.wav", music.tone(1))
    assert "exactly one source" in refusal("run", "-", "--play", *QUIET, input="")
    assert "exactly one source" in refusal("run", path, path, "--play", *QUIET)
