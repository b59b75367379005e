"""`fire`, `replay` and `run --osc`, through the installed command."""

import asyncio
import json
import socket
from collections import Counter
from itertools import groupby

import pytest
from msgspec.structs import replace

from stream_seg import system
from stream_seg.config.store import saved_file
from stream_seg.demo import piece
from stream_seg.journal.format import to_timestamp
from tests.show.stage import beats, boundary, cancel, cue, osc_receiver, until
from tests.support.music import tone, write
from tests.support.programs import free_port, refusal, stream_seg
from tests.support.servers import mosquitto_sub

BEGAN = 1_700_000_000


async def succeeding(*arguments):
    done = await asyncio.to_thread(stream_seg, *arguments)
    assert done.returncode == 0, done.stderr
    return done


def pressed(desk):
    return [message[0] for message in desk.messages if message[1:] == (1.0,) and message[0] != "/stream-seg/energy"]


def write_run(folder, name, began, *events):
    header = {"journal": 1, "node": "booth", "run": name, "timestamp": to_timestamp(began), "sources": ["deck"]}
    lines = [replace(event, timestamp=to_timestamp(began + event.time)).to_json().decode() for event in events]
    (folder / f"{name}.journal.jsonl").write_text("\n".join([json.dumps(header), *lines, ""]))


@pytest.fixture
def journal(tmp_path):
    write_run(tmp_path, "first", BEGAN, cue(60, "1"), cue(61, "2", "break"), boundary(60, "1"), cancel(61, "2"))
    write_run(tmp_path, "second", BEGAN + 900, *beats(5, 1), cue(5, "3", "build"))
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "addresses"),
    [
        ([], ["/stream-seg/cue", "/stream-seg/cue/drop"]),
        (["Boundary", "--label", "C"], ["/stream-seg/boundary", "/stream-seg/section/C"]),
        (["/stream-seg/cue/break"], ["/stream-seg/cue/break"]),
    ],
)
async def test_fire_presses_and_releases(arguments, addresses):
    async with osc_receiver() as desk:
        await succeeding("fire", *arguments, "--osc", desk.to)
        await until(lambda: len(desk.messages) == 2 * len(addresses))
    assert desk.messages == [(address, value) for value in (1.0, 0.0) for address in addresses]


@pytest.mark.parametrize(("events", "mend"), [(["Drop"], "fire cue --kind drop"), (["/a", "/b"], "address alone")])
def test_fire_says_how_to_write_what_was_meant(events, mend):
    assert mend in refusal("fire", *events, "--osc", f"127.0.0.1:{free_port()}")


async def test_fire_reaches_an_mqtt_topic_and_publishes_no_event(mosquitto, tmp_path):
    config = tmp_path / "show.toml"
    config.write_text("""
        show.outputs.wled.type = "mqtt"
        [[show.rules]]
        source = "deck"
        scenes = [4, 5]
        send = { topic = "wled/all/api", json = { ps = "{scene}" } }
        undo = "previous"
    """)
    with mosquitto_sub(mosquitto.port) as subscriber:
        arguments = ["cue", "cue", "cancel", "--interval", 0.1, "--config", config, "--broker", mosquitto.url]
        assert (await succeeding("fire", *arguments)).stdout == "wled: sent 3 messages\n"
        await until(lambda: len(subscriber.events("wled/all/api")) == 3)
        assert subscriber.events("wled/all/api") == [{"ps": 4}, {"ps": 5}, {"ps": 4}]
        assert not subscriber.messages("/cue")


async def test_fire_and_replay_use_what_set_up_saved_unless_given_an_output(journal):
    async with osc_receiver() as desk, osc_receiver() as other:
        saved_file().parent.mkdir(parents=True, exist_ok=True)
        saved_file().write_text(
            f'[show.outputs.osc]\ntype = "osc"\nto = "{desk.to}"\n'
            'looks = { talk.pulse = "/talk", drop.pulse = "/drop" }\n'
        )
        assert str(saved_file()) in (await succeeding("fire", "--look", "talk")).stderr
        await succeeding("replay", journal, "--run", "1", "--fast")
        await succeeding("fire", "--osc", other.to)
        await until(lambda: "/stream-seg/cue" in pressed(other))
    assert pressed(desk)[:2] == ["/talk", "/drop"]
    assert "/drop" not in pressed(other)


def test_a_run_with_a_source_says_how_to_use_the_saved_lights():
    def said(*arguments):
        return stream_seg("run", *arguments, "--check").stderr

    assert not said("-")
    saved_file().parent.mkdir(parents=True, exist_ok=True)
    saved_file().write_text("[show")
    assert not said("-")
    saved_file().write_text('show.osc = "127.0.0.1:7700"')
    again = ["run", "--config", str(saved_file()), "-", "--check"]
    assert said("-").endswith(f"run: {system.command_line(['stream-seg', *again])}\n")
    assert not stream_seg(*again).stderr
    assert not said("-", "--osc", "127.0.0.1:7700")
    assert "add --config" in (for_url := said("http://me:secret@127.0.0.1/live"))
    assert "secret" not in for_url


@pytest.mark.parametrize(
    ("arguments", "address"),
    [
        (["--look", "Chorus 2"], "/chorus"),
        (["--look", "chorus", "--recording", "night drive"], "/own"),
        (["--look", "solo"], "/solo"),
        (["--look", "Peak"], "/p"),
    ],
)
async def test_fire_shows_the_look_that_a_rule_gives_a_section(tmp_path, arguments, address):
    async with osc_receiver() as desk:
        (config := tmp_path / "show.toml").write_text(f"""
            show.outputs.osc = {{ type = "osc", to = "{desk.to}", default_addresses = true, looks.peak.pulse = "/p" }}
            show.rules = [
                {{ recording = "Night Drive", name = "chorus", send.pulse = "/own" }},
                {{ recording = "Night Drive", name = "solo", on = "boundary", kind = "build", send.pulse = "/solo" }},
                {{ name = "chorus", send.pulse = "/chorus" }},
            ]
        """)
        await succeeding("fire", *arguments, "--config", config)
        await until(lambda: (address, 0.0) in desk.messages)
    assert pressed(desk) == [address]


def test_fire_says_what_is_wrong():
    nobody = f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    assert "nowhere to send" in refusal("fire")
    assert "HOST:PORT" in refusal("fire", "--osc", "7700")
    assert "did you mean 'drop'" in refusal("fire", "--kind", "dorp", "--osc", nobody)
    assert "unknown look 'chorus'" in refusal("fire", "--look", "chorus", "--osc", nobody)
    assert "no rule fires" in refusal("fire", "upcoming", "--osc", nobody)
    assert "nothing is listening" in refusal("fire", "--osc", nobody)


async def test_replay_keeps_the_timing_of_the_chosen_stretch(journal, tmp_path):
    config = tmp_path / "show.toml"
    config.write_text('[[show.rules]]\nlate_seconds = 60\nsend = { address = "/{kind}" }')
    async with osc_receiver() as desk:
        stretch = ["--run", 1, "--from", "0:59", "--to", "1:02"]
        done = await succeeding("replay", journal, *stretch, "--config", config, "--osc", desk.to)
    times = {message[0]: time for message, time in zip(desk.messages, desk.times, strict=True)}
    assert "/stream-seg/boundary" not in times
    assert times["/break"] - times["/drop"] > 0.3
    assert [line.split()[2] for line in done.stdout.splitlines()] == ["cue", "cue"]


async def test_replay_takes_the_last_run_unless_told(journal):
    async with osc_receiver() as desk:
        await succeeding("replay", journal, "--fast", "--osc", desk.to)
    assert pressed(desk) == [f"/stream-seg/{name}" for name in ("beat", "downbeat", "cue", "cue/build")]
    listing = (await succeeding("replay", journal, "--list")).stdout.splitlines()
    assert [line.split()[4] for line in listing] == ["1:01.0", "0:05.0"]


def test_replay_lists_the_sources_of_a_real_run(tmp_path):
    write(tmp_path / "deck.wav", tone(1))
    done = stream_seg("run", tmp_path / "deck.wav", "--fast", "--broker", "none", "--journal", tmp_path / "journal")
    assert done.returncode == 0, done.stderr
    assert stream_seg("replay", tmp_path / "journal", "--list").stdout.endswith(": deck\n")


def test_a_mistyped_command_gets_a_suggestion():
    assert "did you mean 'replay'?" in refusal("repaly")


def test_replay_says_what_is_wrong(journal):
    osc = ["--osc", f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"]
    assert "no journal" in refusal("replay", *osc)
    assert "has 2" in refusal("replay", journal, "--run", 3, *osc)
    assert "no such events" in refusal("replay", journal, "--source", "radio", *osc)
    assert "12:30" in refusal("replay", journal, "--from", "noon", *osc)


async def test_a_run_pulses_once_for_each_event_and_its_replay_does_the_same(tmp_path):
    journal = tmp_path / "journal"
    async with osc_receiver() as live, osc_receiver() as rehearsed:
        flags = ["--fast", "--json", "--broker", "none", "--journal", journal, "--osc", live.to]
        done = await succeeding("run", piece.write(tmp_path / "piece.wav"), *flags)
        await succeeding("replay", journal, "--fast", "--osc", rehearsed.to)
    expected = []
    for event in map(json.loads, done.stdout.splitlines()):
        expected += {
            "cue": ["cue", f"cue/{event.get('kind')}"],
            "boundary": ["boundary", f"section/{event.get('label')}"],
            "beat": ["beat", "downbeat"] if event.get("beat") == 1 else ["beat"],
            "content": [f"content/{event.get('content')}"],
        }.get(event["event_type"], [])
    tiers = [event["tier"] for event in map(json.loads, done.stdout.splitlines()) if event["event_type"] == "energy"]
    expected += [f"tier/{tier}" for tier, _ in groupby(tiers)]
    assert {"cue/drop", "boundary", "downbeat"} <= set(expected)
    assert Counter(pressed(live)) == Counter(f"/stream-seg/{name}" for name in expected)
    assert rehearsed.messages == live.messages
