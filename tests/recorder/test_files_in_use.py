"""A set that is recorded while a player has its CUE sheet open."""

from contextlib import ExitStack

import pytest

from stream_seg.labels import read_labels
from tests.recorder.test_recorder import noise, recording, until
from tests.support.held import held


async def test_a_sheet_that_a_player_holds_raises_no_alarm_and_catches_up(tmp_path, caplog):
    async with recording(tmp_path / "set.flac") as hub:
        hub.play(noise(2))
        await until((tmp_path / "set.cue").exists)
        with held(tmp_path / "set.cue"):
            hub.play(noise(3))
            hub.boundary(3, "B")
            await until(lambda: "set.cue is open in another program" in caplog.text)
    assert not hub.alarms
    assert read_labels(tmp_path / "set.cue").starts == (0, 3)


@pytest.mark.parametrize("suffix", [".cue", ".txt"])
async def test_marks_that_are_held_to_the_end_get_a_second_name(tmp_path, suffix):
    with ExitStack() as player:
        async with recording(tmp_path / "set.flac") as hub:
            hub.play(noise(2))
            await until((tmp_path / "set.cue").exists)
            player.enter_context(held(tmp_path / f"set{suffix}"))
            hub.play(noise(3))
            hub.boundary(3, "B")
    (spare,) = tmp_path.glob("*final*")
    assert (spare.name, read_labels(spare).starts) == (f"set.final-1{suffix}", (0, 3))
