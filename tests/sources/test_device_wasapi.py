"""Real capture through WASAPI. Wine offers each null sink's monitor as a sound card."""

import asyncio

import pytest

from stream_seg.sources.base import Trouble
from stream_seg.web.live.setup.meters import InputMeters
from tests.sources.sound_cards import listening, plug_in, until
from tests.support import music
from tests.support.programs import stream_seg
from tests.support.systems import WINE

NAME = "Bühne 舞台 (an interface with a long name)"

pytestmark = pytest.mark.skipif(not WINE, reason="only under Wine can a test plug a Windows sound card in")


def test_each_card_is_listed_once_under_its_whole_name(pulseaudio):
    plug_in(pulseaudio, "stage", NAME, rate=96000, channels=4)
    plug_in(pulseaudio, "one", "Twin")
    plug_in(pulseaudio, "two", "Twin")
    lines = stream_seg("devices", env=pulseaudio.env, encoding="utf-8").stdout.splitlines()
    inputs = [line for line in lines if "device:playback" not in line]
    (line,) = (line for line in inputs if "Monitor of B" in line)
    assert f'"device:Monitor of {NAME}"' in line
    assert "4 channels, 96000 Hz" in line
    assert all("WASAPI" in line for line in inputs)
    assert sum("the default" in line for line in inputs) == 1
    assert [sum(f"Twin ({number} of 2)" in line for line in inputs) for number in (1, 2)] == [1, 1]
    assert any(f"device:playback:{NAME}" in line for line in lines)


async def test_a_card_is_heard_exactly_at_its_own_rate_and_channels(pulseaudio, tmp_path):
    plug_in(pulseaudio, "stage", NAME, rate=96000, channels=4)
    async with listening("device:舞台") as listener:
        assert (listener.chunks[0].rate, listener.chunks[0].channels) == (96000, 4)
        await listener.hears_exactly(pulseaudio, "stage", tmp_path)


async def test_the_default_input_is_picked_up_again_after_it_was_lost(pulseaudio, tmp_path):
    async with listening("device:") as listener:
        await asyncio.to_thread(pulseaudio.kill)
        await until(lambda: any(isinstance(mishap, Trouble) for mishap in listener.mishaps))
        await asyncio.to_thread(pulseaudio.start)
        await listener.hears_exactly(pulseaudio, "null", tmp_path)


async def test_the_meters_show_which_card_has_sound(pulseaudio, tmp_path):
    plug_in(pulseaudio, "stage", NAME)
    meters = InputMeters()

    def peak(name):
        meters.watch([])
        return max((max(row.peaks) for row in meters.report.inputs or () if row.name == name), default=None)

    with pulseaudio.play(music.write(tmp_path / "tone.wav", music.tone(60, amplitude=0.25))):
        try:
            await until(lambda: peak("Monitor of Null Output") == pytest.approx(0.25, abs=0.01))
            assert peak(f"Monitor of {NAME}") == 0
        finally:
            await meters.close()
