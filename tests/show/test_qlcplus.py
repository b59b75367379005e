"""The demo piece against a real QLC+, with the files that the project ships."""

import asyncio
import time
from importlib.resources import files
from subprocess import PIPE

import pytest
import soundfile

from stream_seg.demo import piece
from tests.show.stage import boundary, content, cue, energy, staged, until
from tests.support.namespace import rerun_in_private_network
from tests.support.programs import running_stream_seg, stream_seg, wait_until
from tests.support.qlcplus import QlcPlus

DARK, BLUE, GREEN, RED = (0, 0, 0), (0, 0, 255), (0, 255, 0), (255, 0, 0)
ORANGE, WHITE, VIOLET = (255, 128, 0), (255, 220, 160), (60, 0, 90)
DROP_LIST, BREAK_LIST = 10, 11
RECIPES = ["qlcplus.toml", "qlcplus-os2l.toml"]


@pytest.mark.parametrize("config", RECIPES)
def test_fire_and_then_run_is_never_dark(config, request, tmp_path):
    if rerun_in_private_network(request):
        return
    samples, rate = soundfile.read(piece.write(tmp_path / "piece.wav"), dtype="int16")
    flags = ["--raw", "s16le", "--rate", rate, "--raw-channels", samples[0].size, "--json", "--broker", "none"]
    settings = files("stream_seg.configs") / config
    with QlcPlus(tmp_path) as desk:
        wait_until(lambda: desk.colours[-1] == VIOLET, "the first look")
        lit_since = len(desk.colours)
        assert stream_seg("fire", "--config", settings).returncode == 0
        wait_until(lambda: desk.colours[-1] == RED, "the test drop")
        with running_stream_seg("run", "-", *flags, "--web", "none", "--config", settings, stdin=PIPE) as run:
            run_until = feeder(run, samples, rate)
            run_until(piece.STARTS["drop"] - 0.1)
            wait_until(lambda: desk.colours[-1] == BLUE, "the break's look")
            run_until(piece.STARTS["drop"] + 0.6)
            wait_until(lambda: desk.colours[-1] == RED, "the drop's look")
            assert run.events("cue")[-1]["kind"] == "drop"
    assert DARK not in desk.colours[lit_since:]


@pytest.mark.parametrize("config", RECIPES)
async def test_the_look_is_right_after_restarts_and_presses_by_hand(config, request, tmp_path):
    if await asyncio.to_thread(rerun_in_private_network, request):
        return
    recipe = (files("stream_seg.configs") / config).read_text()

    async def settles_on(colour):
        await until(lambda: desk.colours[-1] == colour)
        await asyncio.sleep(0.3)  # long enough for a toggle to show
        await until(lambda: desk.colours[-1] == colour)

    with QlcPlus(tmp_path) as desk:
        await settles_on(VIOLET)
        lit_since = len(desk.colours)
        for _ in range(2):  # a restart, which knows nothing of the drop that is on show
            async with staged(recipe) as stage:
                stage.send(cue(10))
                await settles_on(RED)
        async with staged(recipe) as stage:
            for number, (cue_list, colour) in enumerate([(DROP_LIST, RED), (BREAK_LIST, BLUE)]):
                desk.press(cue_list)
                await settles_on(colour)
                stage.send(cue(20 + 10 * number, str(number)))
                await settles_on(RED)
            stage.send(boundary(30, "1", "break"))
            await settles_on(BLUE)
        assert DARK not in desk.colours[lit_since:]
        async with staged(recipe) as stage:
            stage.send(cue(50))
            await settles_on(RED)
            desk.kill()
            await until(lambda: not stage.outputs[0].healthy)
            desk.colours.append(DARK)
            await asyncio.to_thread(desk.start)
            await settles_on(RED)


@pytest.mark.parametrize("config", RECIPES)
async def test_a_night_goes_through_the_looks_and_moves_the_slider(config, request, tmp_path):
    if await asyncio.to_thread(rerun_in_private_network, request):
        return
    night = [
        ([energy(1, 0), content(3, "speech")], WHITE),
        ([content(10, "music"), energy(11, 0.5)], GREEN),
        ([energy(20, 0.8)], ORANGE),
        ([content(30, "noise"), energy(31, 0)], VIOLET),
    ]
    with QlcPlus(tmp_path) as desk:
        await until(lambda: desk.colours[-1] == VIOLET)
        async with staged((files("stream_seg.configs") / config).read_text()) as stage:
            for happenings, colour in night:
                for event in happenings:
                    stage.send(event)
                await until(lambda colour=colour: desk.colours[-1] == colour)
                if colour == ORANGE and "os2l" not in config:
                    await until(lambda: abs(desk.energy - 0.8 * 255) <= 1)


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
