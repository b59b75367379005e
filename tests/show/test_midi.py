"""MIDI over a real JACK server, read back by mido; and the clock's timing on a simulated event loop."""

import asyncio
import selectors
from contextlib import closing
from importlib.util import find_spec

import mido
import numpy as np
import pytest

from stream_seg import commands
from stream_seg.sinks.show import midi_port
from stream_seg.sinks.show.midi_clock import START, STOP, TICK, MidiClock
from tests.show.stage import beats, cue, staged, until
from tests.support.jack import Jack
from tests.support.programs import refusal, stream_seg, unavailable

OUTPUT = '[show.outputs.midi]\ntype = "midi"\nsystem = "jack"\nport = "the desk"\n'


@pytest.fixture
def desk(monkeypatch):
    """Opens a MIDI input on a private server."""
    if not find_spec("rtmidi"):
        unavailable("needs python-rtmidi as the receiver: pip install python-rtmidi")
    with Jack() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        backend = mido.Backend("mido.backends.rtmidi/UNIX_JACK")
        yield lambda heard: closing(backend.open_input("in", client_name="The Desk", callback=heard.append))


async def test_notes_programs_and_controllers_reach_a_port_that_comes_late(desk):
    rule = """
        [[show.rules]]
        scenes = [5]
        late_seconds = 60
        send = [
            { program = "{scene}", channel = 16 }, { control = 7, value = 3 }, { note = 60, velocity = "{strength}" }
        ]
    """
    heard = []
    async with staged(OUTPUT + rule) as stage:
        await until(lambda: "no such port" in stage.status("midi").detail)
        with desk(heard):
            stage.send(cue(1, strength=0.6))
            await until(lambda: len(heard) == 4)
        await until(lambda: not stage.status("midi").healthy)
    assert heard == [
        mido.Message("program_change", channel=15, program=5),
        mido.Message("control_change", control=7, value=3),
        mido.Message("note_on", note=60, velocity=76),
        mido.Message("note_off", note=60, velocity=0),
    ]


async def test_the_clock_starts_on_a_downbeat_and_stops_on_mute(desk):
    heard = []
    with desk(heard):
        async with staged(OUTPUT + "clock = true") as stage:
            await asyncio.sleep(0)
            stage.command(commands.Test(event="downbeat"))
            await until(lambda: len(heard) > 24)
            stage.command(commands.Mute())
            await until(lambda: heard[-1].type == "stop")
    assert [message.type for message in heard] == ["start", *["clock"] * (len(heard) - 2), "stop"]


async def test_a_port_of_our_own_comes_back_after_a_restart_of_jack(monkeypatch):
    server = Jack()
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    async with staged('show.outputs.lights = { type = "midi", system = "jack" }') as stage:
        for _ in range(2):
            await until(lambda: not stage.status("lights").healthy)
            with server:
                await until(lambda: stage.status("lights").healthy)
                assert "stream-seg:lights" in server.ports()


def test_fire_without_a_midi_server_fails_with_one_line(tmp_path):
    (config := tmp_path / "show.toml").write_text(OUTPUT + "[[show.rules]]\nsend = { note = 1 }")
    assert "JACK server not running" in refusal("fire", "--config", config, env=Jack().env)


class WindowsDriver:
    """RtMidi as it is on Windows, for which Wine has no ports."""

    def __init__(self, *ports):
        self.ports, self.taken, self.opened = list(ports), set(), []

    def get_current_api(self):
        return midi_port.RtMidiAPI.WINDOWS_MM

    def get_ports(self):
        return [f"{port} {place}" for place, port in enumerate(self.ports)]

    def open_port(self, place, name):
        if self.ports[place] in self.taken:
            raise midi_port.RtMidiError("MidiOutWinMM::openPort: error creating Windows MM MIDI output port.")
        self.opened.append(self.ports[place])


def test_on_windows_a_ports_place_in_the_list_is_no_part_of_its_name():
    driver = WindowsDriver("Synth", "Desk", "Desk 1")
    port = midi_port.Port(driver, "lights", "desk 1")
    assert port.look() == midi_port.OPEN
    driver.ports.remove("Synth")
    assert port.look() == midi_port.OPEN
    assert driver.opened == ["Desk 1"]


def test_on_windows_a_port_that_another_program_holds_is_waited_for():
    driver = WindowsDriver("Desk")
    port, driver.taken = midi_port.Port(driver, "lights", "desk"), {"Desk"}
    assert "one sender at a time" in port.look()
    driver.taken.clear()
    assert port.look() == midi_port.OPEN


@pytest.mark.windows
@pytest.mark.parametrize("port", ["", 'port = "no such desk"'])
def test_on_windows_a_missing_port_leads_to_loopmidi(tmp_path, port):
    (config := tmp_path / "show.toml").write_text(
        f'[show.outputs.midi]\ntype = "midi"\n{port}\n[[show.rules]]\nsend = {{ note = 1 }}'
    )
    done = stream_seg("fire", "--config", config)
    message = done.stderr.splitlines()[-1]  # RtMidi has a line of its own where there is no port at all
    assert done.returncode != 0
    assert "loopMIDI" in message
    assert "there is " in message


class SimulatedLoop(asyncio.SelectorEventLoop):
    """Its clock jumps to each timer."""

    def __init__(self):
        self.now = 0.0
        selector = selectors.DefaultSelector()
        selector.select = self._skip
        super().__init__(selector)
        self._clock_resolution = 1e-9  # timers are run this much early, and Windows says 15.6 ms

    def time(self):
        return self.now

    def _skip(self, timeout):
        self.now += timeout
        return []


def clocked(grid, delay=0.0, jitter=0.0):
    """The times of each kind of message, for beats that are reported up to `jitter` late."""
    sent = {TICK: [], START: [], STOP: []}

    order = []

    def note(message):
        sent[message].append(loop.now)
        order.append(message)

    async def play():
        clock = MidiClock(note, delay)
        for beat, late in zip(grid, np.random.default_rng(1).uniform(0, jitter, len(grid)), strict=True):
            await asyncio.sleep(beat.time + late - loop.now)
            clock.on_beat(beat, -late)
        await asyncio.sleep(10)

    with closing(SimulatedLoop()) as loop:
        loop.run_until_complete(play())
    return {message: np.array(times) for message, times in sent.items()} | {"all": order}


def test_every_24th_tick_is_on_a_beat_however_late_the_beats_are_reported():
    sent = clocked(beats(1, 33, bpm=128), delay=0.7, jitter=0.025)
    assert len(sent[START]) == 1
    assert sent[TICK][24 : 24 * 33 : 24] == pytest.approx(1.7 + np.arange(1, 33) * 60 / 128, abs=1e-4)
    assert np.diff(sent[TICK][24:]) == pytest.approx(60 / 128 / 24, abs=1e-4)


def test_the_clock_follows_a_new_tempo_without_losing_a_tick():
    sent = clocked([*beats(0, 8), *beats(3.95, 9, bpm=140)])
    assert len(sent[START]) == 1
    assert sent[TICK][24 * 9 : 24 * 17 : 24] == pytest.approx(3.95 + np.arange(1, 9) * 60 / 140, abs=1e-4)


def test_the_clock_restarts_when_the_bar_shifts_and_stops_after_the_music():
    sent = clocked([*beats(0, 8, first=3), *beats(4, 8)])
    assert sent[START] == pytest.approx([1, 4])
    assert sent[STOP] == pytest.approx([4, 10])
    assert [message for message in sent["all"] if message != TICK] == [START, STOP, START, STOP]
    assert len(clocked(beats(0, 13, bar=3))[START]) == 1
