"""The demo piece against a real QLC+, with the files that the project ships."""

import time
from importlib.resources import files
from subprocess import PIPE

import pytest
import soundfile

from stream_seg.demo import piece
from tests.support.programs import running_stream_seg, wait_until
from tests.support.qlcplus import QlcPlus, rerun_in_private_network

BLUE, RED = (0, 0, 255), (255, 0, 0)


@pytest.mark.parametrize("config", ["qlcplus.toml", "qlcplus-os2l.toml"])
def test_the_demo_pieces_drop_turns_the_lights_red(config, request, tmp_path):
    if rerun_in_private_network(request):
        return
    samples, rate = soundfile.read(piece.write(tmp_path / "piece.wav"), dtype="int16")
    flags = ["--raw", "s16le", "--rate", rate, "--raw-channels", samples[0].size, "--json", "--broker", "none"]
    settings = files("stream_seg.configs") / config
    with (
        QlcPlus(tmp_path) as desk,
        running_stream_seg("run", "-", *flags, "--web", "none", "--config", settings, stdin=PIPE) as run,
    ):
        run_until = feeder(run, samples, rate)
        assert desk.dmx() == (0, 0, 0)
        run_until(piece.STARTS["drop"] - 0.1)
        wait_until(lambda: desk.dmx() == BLUE, "the break's look")
        run_until(piece.STARTS["drop"] + 0.6)
        wait_until(lambda: desk.dmx() == RED, "the drop's look")
        assert run.events("cue")[-1]["kind"] == "drop"


def feeder(run, samples, rate):
    """Pipes the piece in at a few times its speed, so that the test can look at the lights just before the drop."""
    position = 0

    def run_until(seconds):
        nonlocal position
        while position < (end := round(seconds * rate)):
            step = min(rate // 2, end - position)
            run.process.stdin.buffer.write(samples[position : position + step].tobytes())
            run.process.stdin.flush()
            position += step
            time.sleep(0.1)

    return run_until
