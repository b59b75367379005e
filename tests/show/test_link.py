"""Ableton Link's settings, and the output against a real peer in a network of its own."""

import asyncio
import subprocess
import sys
import time

import numpy as np
import pytest
from msgspec.structs import replace

from stream_seg.commands import Mute
from stream_seg.errors import SettingsError
from tests.show.stage import beats, settings_from, staged, until
from tests.support import music
from tests.support.link_peer import BPM, COUNT, PEERS, TIME, build_peer, link_peer, unix_time
from tests.support.namespace import rerun_in_private_network
from tests.support.programs import running_stream_seg, stream_seg, wait_until

LINK = '[show.outputs.link]\ntype = "link"\n'
WITHOUT_LIBRARY = "import sys; sys.modules['aalink'] = None; from stream_seg.cli.main import main; main()"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINK + "looks.drop = {}", "no looks"),
        (LINK + "[[show.rules]]\nsend = {}", "an output of another type"),
        (LINK + '[show.outputs.b]\ntype = "mqtt"\n[[show.rules]]\noutput = "link"\nsend = {}', "of another type"),
        (LINK + '[show.outputs.b]\ntype = "link"', "one Link session"),
        ('show = { link = true, outputs.link.type = "mqtt" }', "rename it"),
    ],
)
def test_a_mistake_names_its_cause(text, cause):
    with pytest.raises(SettingsError, match=cause):
        settings_from(text)


def test_link_is_added_once_and_takes_no_rules():
    text = 'show.link = true\nshow.rules = [{ send = { pulse = "/a" } }]\nshow.outputs.mine.type = "link"\n'
    show = settings_from(text + 'show.outputs.desk = { type = "osc", to = "127.0.0.1:9" }').show
    assert (list(show.outputs), show.rules[0].output) == (["mine", "desk"], "desk")


def test_only_link_needs_the_library():
    def check(*flags):
        call = [sys.executable, "-c", WITHOUT_LIBRARY, "run", "-", "--check", "--osc", "127.0.0.1:9", *flags]
        return subprocess.run(call, capture_output=True, text=True)

    assert check().returncode == 0
    (line,) = check("--link").stderr.splitlines()
    assert "[link]" in line


def test_check_says_when_there_will_be_no_beats():
    pytest.importorskip("aalink")
    assert "'link' cannot keep time" in stream_seg("run", "-", "--link", "--preset", "broadcast", "--check").stdout


async def test_at_full_speed_it_joins_no_session(monkeypatch):
    monkeypatch.delattr(pytest.importorskip("aalink"), "Link")
    async with staged(LINK, fast=True) as stage:
        await stage.play(*beats(0, 16))
    assert (stage.status("link").sent, stage.status("link").detail) == (0, "Link, off with --fast")


@pytest.mark.posix("needs a network namespace")
async def test_a_real_peer_follows(request, tmp_path):
    """One test, since the peer takes seconds to compile."""
    pytest.importorskip("aalink")
    if await asyncio.to_thread(rerun_in_private_network, request):
        return
    program = build_peer(tmp_path)
    with link_peer(program, 97.0) as peer:
        await keeps_to_source_delay_and_mute(peer)
        await keeps_the_tempo_through_a_reload(peer)
        follows_a_song(peer, tmp_path)


async def keeps_to_source_delay_and_mute(peer):
    async with staged(LINK + 'source = "deck"\ndelay_seconds = 0.35\nlead_seconds = 0.1') as stage:
        status, deck = stage.status("link"), stage.sources["deck"]
        await until(lambda: status.detail == "Link, 1 peer, waiting for a beat" and peer.latest[PEERS] == 1)
        stage.command(Mute())
        deck.clock.set(0.0)
        origin = time.time()
        for beat in [*beats(-3, 300, bpm=140.0), *beats(0, 300, bpm=80.0)]:
            fields = {"confidence": 1.0, "source": "deck" if beat.bpm == 140 else "other"}
            stage.sinks[-1].on_event(replace(beat, **fields))
        await until(lambda: status.detail.endswith("muted"))
        await asyncio.sleep(0.3)
        assert set(peer.rows()[:, BPM].round(2)) == {97.0}

        def is_in_step():
            row = peer.latest
            ahead = row[COUNT] - (row[TIME] - origin + 3 - 0.25) * 140 / 60
            return abs(row[BPM] - 140) < 0.1 and abs((ahead + 2) % 4 - 2) * 60 / 140 < 0.02

        stage.command(Mute(muted=False))
        await until(is_in_step)
        assert status.detail == "Link, 1 peer, 140.0 bpm"
        peer.set_tempo(60)
        await asyncio.sleep(0.3)
        await until(is_in_step)
    await until(lambda: peer.latest[PEERS] == 0)
    assert peer.latest[BPM] == pytest.approx(140, abs=0.01)


async def keeps_the_tempo_through_a_reload(peer):
    """The peer has just founded a session, which prevails for certain only over one half a second younger."""
    began = time.monotonic()
    async with staged(LINK):
        await until(lambda: peer.latest[PEERS] == 1)
        assert time.monotonic() - began > 0.5
    assert peer.latest[BPM] == pytest.approx(140, abs=0.01)


def follows_a_song(peer, tmp_path):
    samples, _ = music.song(music.Section("groove", 9, music.GROOVE.parts), bpm=131.7)
    song = music.write(tmp_path / "song.wav", samples)
    with running_stream_seg("run", song, "--link", "--json", "--broker", "none", "--web", "none") as run:
        run.said("Ableton Link has 1 peer")
        assert run.wait() == 0
    wait_until(lambda: peer.latest[PEERS] == 0, "our leaving")
    last = run.events("beat")[-9:-1]
    assert np.median(peer.bar_errors(last)) < 0.02
    assert not peer.jumps(unix_time(last[0])).size
    assert peer.latest[BPM] == pytest.approx(131.7, abs=0.1)
