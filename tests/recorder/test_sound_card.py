"""The depth of a recording from a real sound server, which hands over floats whatever its input's format."""

import subprocess

import numpy as np
import pytest
import soundfile

from tests.support import music
from tests.support.programs import running, running_stream_seg, wait_until
from tests.support.systems import WINDOWS

QUIET = ("--broker", "none", "--web", "none", "--journal", "none", "--json")


@pytest.mark.parametrize(("bits", "rate"), [(16, 44_100), (16, 48_000), (24, 48_000)])
def test_a_card_is_recorded_bit_for_bit_at_its_own_rate_and_depth(pulseaudio, tmp_path, bits, rate):
    card = ("module-null-sink", "sink_name=card", f"rate={rate}", f"format=s{bits}le", "norewinds=1")
    for command in (("load-module", *card), ("set-default-source", "card.monitor")):
        subprocess.run(["pactl", *command], env=pulseaudio.env, check=True, capture_output=True)
    samples = np.random.default_rng(0).integers(1, 2 ** (bits - 2), (rate, 2), np.int32) << 32 - bits
    played, recording = music.write(tmp_path / "a.wav", samples, rate, subtype=f"PCM_{bits}"), tmp_path / "set.flac"

    def heard():
        """A stretch from the middle, or nothing; a busy machine may drop a moment elsewhere."""
        saved = soundfile.read(recording, dtype="int32")[0]
        starts = np.flatnonzero((saved == samples[rate // 2]).all(axis=1))
        return any(np.array_equal(saved[at : at + 500], samples[rate // 2 :][:500]) for at in starts)

    with running_stream_seg(
        "run", "device:" if WINDOWS else "device:pulse", *QUIET, "--record", recording, env=pulseaudio.env
    ):
        wait_until(lambda: recording.with_suffix(".cue").exists(), "the silence before the music")
        assert soundfile.info(recording).samplerate == rate
        with running(["paplay", "-d", "card", "--latency-msec=500", played], env=pulseaudio.env):
            wait_until(heard, "the music", timeout=30)
    assert soundfile.info(recording).subtype == f"PCM_{bits}"
