"""What the computer plays: really, from null sinks; and WASAPI's pauses, on a simulated clock."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from stream_seg import system
from stream_seg.errors import InputError
from stream_seg.sources.base import Trouble
from stream_seg.sources.device import capture, outputs, playback, protocol, source
from stream_seg.sources.device.lookup import Device
from tests.sources.sound_cards import listening, pactl, plug_in, unplug, until
from tests.support.programs import stream_seg

RATE, PACKET = 48_000, 480

through_monitors = pytest.mark.posix("Wine has no loopback before its version 10")


@pytest.fixture
def server(pulseaudio, monkeypatch):
    for name in ("HOME", "XDG_RUNTIME_DIR", "PULSE_SERVER"):
        monkeypatch.setenv(name, pulseaudio.env[name])
    return pulseaudio


@through_monitors
def test_each_output_is_listed(server):
    plug_in(server, "stage", "Bühne", rate=96000, channels=4)
    lines = [" ".join(line.split()) for line in stream_seg("devices", env=server.env).stdout.splitlines()]
    assert "device:playback 2 channels, 48000 Hz, what this computer plays" in lines
    assert "'device:playback:Bühne' 4 channels, 96000 Hz, what plays on this output" in lines


@through_monitors
async def test_the_default_output_is_heard_exactly_and_followed(server, tmp_path):
    plug_in(server, "phones", "Headphones")
    pactl(server, "set-default-sink", "null")
    async with listening("device:playback") as listener:
        await listener.hears_exactly(server, "null", tmp_path)
        pactl(server, "set-default-sink", "phones")
        await listener.goes_on(1.5)
        await listener.hears_exactly(server, "phones", tmp_path)
    assert not any(isinstance(mishap, Trouble) for mishap in listener.mishaps)


@through_monitors
async def test_a_named_output_is_waited_for_and_never_replaced(server, tmp_path):
    module = plug_in(server, "stage", "Bühne", rate=96000, channels=4)
    async with listening("device:playback:bühne") as listener:
        unplug(server, module)
        await until(lambda: Trouble("the device 'playback:Bühne' is gone") in listener.mishaps)
        assert pactl(server, "list", "short", "source-outputs") == ""
        plug_in(server, "stage", "Bühne", rate=96000, channels=4)
        await listener.hears_exactly(server, "stage", tmp_path)


@through_monitors
async def test_a_studio_interfaces_numbered_channels_are_heard(server, tmp_path):
    plug_in(server, "studio", "Studio", channels=4, names="aux0,aux1,aux2,aux3")
    async with listening("device:playback:studio") as listener:
        await listener.hears_exactly(server, "studio", tmp_path)


@through_monitors
async def test_where_zeros_mean_a_missing_permission_the_user_is_told_once(server, monkeypatch, caplog):
    monkeypatch.setattr(system, "ZEROS_ADVICE", "allow it")
    monkeypatch.setattr(source, "ZEROS_SECONDS", 0.2)
    async with listening("device:pulse") as listener:
        await listener.goes_on(0.6)
    assert caplog.messages == ["card gives nothing but zeros: allow it"]


class Loopback:
    """Stands in for the clock, the parent and WASAPI, which delivers a packet every 10 ms while something plays."""

    key, is_running, pauses_when_idle = b"speakers", True, True

    def __init__(self, monkeypatch, *spans, until, stop=None, unplugged=np.inf):
        """`stop` is a span in which the whole process stands still."""
        self.now, self._until, self._stop = 0.0, until, stop
        self._due = [end for first, last in spans for end in np.arange(first * 100 + 1, last * 100 + 1) / 100]
        self.audio, self.arrivals, self.losses = [], [], []
        clock = SimpleNamespace(perf_counter=lambda: self.now, sleep=self._sleep)
        for module in (capture, playback):
            monkeypatch.setattr(module, "time", clock)
        monkeypatch.setattr(outputs, "Tap", self._open)
        listed = [outputs.Output(self.key, "Speakers", True)]
        monkeypatch.setattr(outputs, "list_outputs", lambda: listed if self.now < unplugged else [])

    def run(self):
        device = Device(-1, "playback:Speakers", "", 1, RATE, False, output=self.key)
        with pytest.raises(SystemExit):
            capture.capture(self, playback.PlaybackRecording(device, RATE, 1), 0.046)
        return np.concatenate(self.audio)

    def _open(self, key, rate, channels, hear):
        self._hear = hear
        return self

    def _sleep(self, seconds):
        end = self.now + seconds
        if self._stop and end > self._stop[0]:
            self.now, self._stop = self._stop[1], None  # and the driver's thread is the later one to go on
            return
        while self._due and self._due[0] <= end:
            self.now = max(self.now, self._due.pop(0))
            self._hear(np.ones(PACKET, np.float32).tobytes())
        self.now = end

    def receive(self, seconds, most_bytes):
        self._sleep(seconds)
        return b"" if self.now > self._until else None

    def send(self, message):
        body = message[protocol.HEADER.size :]
        if message[:1] == protocol.AUDIO:
            self.audio.append(np.frombuffer(body, np.float32))
            self.arrivals.append(self.now)
        else:
            self.losses.append(json.loads(body))

    def leave(self):
        raise SystemExit


def test_while_nothing_plays_there_is_silence_and_time_runs_on(monkeypatch):
    spans = [(start, start + 1) for start in range(5, 100, 2)]
    loopback = Loopback(monkeypatch, *spans, until=110)
    heard = loopback.run()
    assert np.flatnonzero(np.diff(heard)) / RATE == pytest.approx(np.ravel(spans), abs=0.002)
    assert len(heard) / RATE == pytest.approx(110, abs=0.1)
    assert np.diff(loopback.arrivals).max() < 0.25
    assert loopback.losses == []


def test_a_late_driver_puts_no_silence_into_the_music(monkeypatch):
    loopback = Loopback(monkeypatch, (0, 5), until=4, stop=(2, 2.19))
    assert loopback.run().all()
    assert loopback.losses == []


def test_a_night_asleep_is_a_gap_and_not_hours_of_samples(monkeypatch):
    loopback = Loopback(monkeypatch, until=30_002, stop=(2, 30_000))
    assert len(loopback.run()) / RATE == pytest.approx(4, abs=0.2)
    assert sum(loss["seconds"] for loss in loopback.losses) == pytest.approx(29_998, abs=0.2)


def test_an_unplugged_output_is_not_taken_for_a_silent_one(monkeypatch):
    loopback = Loopback(monkeypatch, until=10, unplugged=3)
    with pytest.raises(InputError, match="is gone"):
        loopback.run()
    assert loopback.now < 3.6
