import shlex

import numpy as np
import pytest
import soundfile

from stream_seg.config.station import JournalSettings
from stream_seg.events import Alarm
from stream_seg.journal.format import to_timestamp
from stream_seg.journal.log.clip import OUTPUTS, find_clip
from stream_seg.journal.log.hint import clip_command
from tests.station.audio_log import RATE, TWO, Run, ffmpeg, moment, raw
from tests.support.programs import refusal, stream_seg

pytestmark = pytest.mark.usefixtures("zone")


def test_the_command_knows_a_source_by_its_name_and_not_by_that_of_its_files(tmp_path):
    Run(tmp_path, TWO, source="Radio One").hear(raw(0, 2)).stop()
    call = ["clip", tmp_path, "--from", "2026-03-14T14:00Z", "--to", "+1s", "-o"]
    assert stream_seg(*call, tmp_path / "a.wav").stderr == ""
    assert soundfile.info(tmp_path / "a.wav").duration == pytest.approx(1, abs=0.01)
    assert "did you mean 'Radio One'" in refusal(*call, tmp_path / "b.wav", "--source", "Radio-One")
    Run(tmp_path, TWO, name="00000002", source="Jazz: 24").hear(raw(0, 1)).stop()
    assert "has Jazz: 24, Radio One" in refusal(*call, tmp_path / "b.wav")


def test_the_command_writes_each_format_and_names_mistakes(tmp_path):
    assert "log_audio = true" in refusal("clip", tmp_path, "--from", "1h", "--to", "now", "-o", tmp_path / "a.mp3")
    Run(tmp_path, TWO).hear(raw(0, 4)).stop()
    for suffix in OUTPUTS:
        find_clip(tmp_path, "one", TWO + 1, TWO + 3).write(tmp_path / f"a{suffix}", suffix)
        samples = np.frombuffer(ffmpeg("-i", tmp_path / f"a{suffix}", "-f", "f32le", "-").stdout, np.float32)
        assert (moment(samples, 0.5), len(samples) / RATE) == pytest.approx((1.5, 2), abs=0.03)
    call = ["clip", tmp_path, "--to", "+90s", "--from"]
    assert "--force" in refusal(*call, "2026-03-14 14:00", "-o", tmp_path / "a.wav")
    out = ["-o", tmp_path / "b.WAV"]
    assert "did you mean 'one'" in refusal(*call, "2026-03-14 14:00", *out, "--source", "on")
    assert "from 2026-03-14 14:00:00 to 2026-03-14 14:00:04" in refusal(*call, "2026-03-14 15:00", *out)
    settings = JournalSettings(path=str(tmp_path), log_audio=True)
    fields = {"time": 0, "decided": 0, "duration": 20, "timestamp": to_timestamp(TWO + 2)}
    command = clip_command(settings, Alarm(source="one", alarm="noise", active=True, **fields))
    done = stream_seg(*shlex.split(command.replace("\\", "/"))[1:], cwd=tmp_path)
    assert "begins at 2026-03-14 14:00:00" in done.stderr
    assert (tmp_path / "one-noise-2026-03-14T140002.mp3").exists()
