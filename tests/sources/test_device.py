"""Real capture, from a PulseAudio null sink."""

import signal
import subprocess
import time

import numpy as np
import psutil
import pytest

from stream_seg.journal.format import from_timestamp
from tests.support import music
from tests.support.programs import refusal, running_stream_seg, stream_seg, wait_until
from tests.support.servers import mosquitto_sub

QUIET = ("--json", "--broker", "none", "--web", "none")

pytestmark = pytest.mark.posix("through ALSA; test_device_wasapi.py has the same for Windows")


def listening(pulseaudio, *options):
    return running_stream_seg("run", "device:pulse", *options, env=pulseaudio.env)


def unix_time(event):
    return from_timestamp(event["timestamp"])


def test_music_reaches_a_subscriber_as_boundaries_on_the_wall_clock(pulseaudio, mosquitto, tmp_path):
    samples, (change,) = music.song(music.GROOVE, music.BREAK)
    path = music.write(tmp_path / "song.wav", np.tile(samples, 2))
    with mosquitto_sub(mosquitto.port) as subscriber, listening(pulseaudio, "--broker", mosquitto.url):
        wait_until(lambda: subscriber.events("/pulse/segments"))
        with pulseaudio.play(path):
            began = time.time()
            wait_until(lambda: [e for e in subscriber.events("/pulse/boundary") if unix_time(e) > began + change - 1])
    assert min(abs(unix_time(event) - began - change) for event in subscriber.events("/pulse/boundary")) < 1


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_lost_device_raises_offline_and_is_picked_up_again(pulseaudio, fault):
    with listening(pulseaudio, *QUIET) as program:
        wait_until(lambda: program.events("segments"))
        getattr(pulseaudio, fault)()
        (alarm,) = wait_until(lambda: program.events("alarm", alarm="offline", active=True))
        pulseaudio.kill()
        pulseaudio.start()
        wait_until(lambda: program.events("alarm", alarm="offline", active=False))
        count = len(program.events("segments"))
        latest = wait_until(lambda: program.events("segments")[count + 1 :])[-1]
        assert unix_time(latest) == pytest.approx(time.time(), abs=2)
    lost = sum(gap["duration"] for gap in program.events("gap", cause="device lost"))
    assert lost >= alarm["duration"] - 0.1
    epochs = [unix_time(event) - event["time"] for event in (alarm, latest)]
    assert epochs[0] == pytest.approx(epochs[1], abs=0.5), "stream time has counted the gap"


def test_an_unplugged_input_is_waited_for_and_never_replaced(pulseaudio):
    def pactl(*arguments):
        return subprocess.check_output(["pactl", *arguments], env=pulseaudio.env, text=True).strip()

    def plug_in():
        return pactl("load-module", "module-null-sink", "sink_name=usb", "norewinds=1")

    def captured():
        inputs = dict(line.split()[:2] for line in pactl("list", "short", "sources").splitlines())
        return [inputs.get(line.split()[1]) for line in pactl("list", "short", "source-outputs").splitlines()]

    module = plug_in()
    pactl("set-default-source", "usb.monitor")
    with listening(pulseaudio, *QUIET) as program:
        wait_until(lambda: program.events("segments"))
        pactl("unload-module", module)
        (alarm,) = wait_until(lambda: program.events("alarm", alarm="offline", active=True))
        assert "'usb.monitor' is unplugged" in alarm["detail"]
        assert captured() == []
        pactl("set-default-source", "null.monitor")
        plug_in()
        wait_until(lambda: program.events("alarm", alarm="offline", active=False))
        assert captured() == ["usb.monitor"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_hung_device_does_not_block_a_shutdown(pulseaudio, stop):
    with listening(pulseaudio, *QUIET) as program:
        wait_until(lambda: program.events("segments"))
        children = psutil.Process(program.process.pid).children()
        pulseaudio.freeze()
        program.process.send_signal(stop)
        assert program.wait(10) == 0
    assert children
    assert not any(child.is_running() for child in children)


def test_an_overflow_becomes_a_gap(pulseaudio, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("alarms.offline_seconds = 60")
    with listening(pulseaudio, *QUIET, "--config", config, "--rate", "64000") as program:
        wait_until(lambda: program.events("segments"))
        program.process.send_signal(signal.SIGSTOP)
        time.sleep(6.5)  # the ring holds 4.1 s at this rate, and the pipe a little more
        program.process.send_signal(signal.SIGCONT)
        gaps = wait_until(lambda: program.events("gap", cause="overflow"))
    assert 1 < sum(gap["duration"] for gap in gaps) < 6


def test_devices_are_listed_and_a_wrong_one_is_refused(pulseaudio):
    assert "device:pulse" in stream_seg("devices", env=pulseaudio.env).stdout
    assert "32 channels, 48000 Hz" in stream_seg("devices", env=pulseaudio.env).stdout, "the rate behind the gateway"
    assert "'pulse'" in refusal("run", "device:no such card", *QUIET, env=pulseaudio.env)
    assert "no channel 99" in refusal("run", "device:pulse", "--channels", "99", *QUIET, env=pulseaudio.env)


@pytest.mark.parametrize("command", ["run", "devices"])
def test_a_missing_portaudio_names_the_package(tmp_path, monkeypatch, command):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "apt install libportaudio2" in refusal(command, *(QUIET if command == "run" else ()))
