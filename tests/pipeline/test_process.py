"""The process as a whole: signals, terminals, the operator's state, systemd, and time that misbehaves."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import pytest

from tests.support import music
from tests.support.console import ask_to_end, ask_to_reload
from tests.support.programs import COMMAND, running_stream_seg, wait_until
from tests.support.servers import mosquitto_pub


@pytest.fixture
def config(tmp_path):
    music.write(tmp_path / "a.wav", music.noise(240, rate=8000), 8000)
    path = tmp_path / "settings.toml"
    path.write_text("sources = [{name = 'desk', url = 'a.wav'}]")
    return path


@contextmanager
def serving(config, *arguments, broker="none", **options):
    arguments = ("--config", config, "--json", "--broker", broker, "--node", "booth", "--web", 0, *arguments)
    with running_stream_seg("run", *arguments, **options) as program:
        url = re.search(r"http://\S+", program.said("live page at"))[0]

        def health():
            with urllib.request.urlopen(url + "health") as reply:
                return json.load(reply)

        program.health = health
        yield program


def test_a_reload_that_breaks_the_only_source_is_mended_by_the_next(config):
    with serving(config) as program:
        wait_until(lambda: program.events("segments"))
        for channels, state in ((3, "ended"), (1, "listening")):
            config.write_text(f"sources = [{{name = 'desk', url = 'a.wav', input.channels = [{channels}]}}]")
            ask_to_reload(program.process, config)
            wait_until(lambda state=state: program.health()["states"] == {"desk": state})
            assert program.health()["status"] == ("ok" if state == "listening" else "degraded")
        assert program.said("there is no channel 3")
        ask_to_end(program.process)
        assert program.wait() == 0
    assert [alarm["active"] for alarm in program.events("alarm", alarm="offline")] == [True, False]


def test_a_source_that_ends_among_others_is_not_healthy(config):
    music.write(config.with_name("short.wav"), music.noise(0.2))
    config.write_text("sources = [{url = 'a.wav'}, {url = 'short.wav'}]")
    with serving(config) as program:
        wait_until(lambda: program.health()["states"] == {"a": "listening", "short": "ended"})
        assert program.health()["status"] == "degraded"


def test_mute_sensitivity_and_acknowledgement_outlast_a_reload_and_a_restart(config, mosquitto):
    rules = "alarms = {dead_air_seconds = 0.5, dead_air_dbfs = 0}"
    config.write_text(f"sources = [{{name = 'desk', url = 'a.wav', {rules}}}]")

    def as_the_operator_left_it():
        health = program.health()
        return health["muted"] == ["desk"] and health["acknowledged"] == {"desk": ["dead_air"]}

    with serving(config, broker=mosquitto.url) as program:
        wait_until(lambda: program.health()["alarms"] and not program.health()["failing_outputs"])
        for command in ('"sensitivity", "value": 0.8', '"mute", "source": "desk"', '"acknowledge"'):
            mosquitto_pub(mosquitto.port, "stream-seg/booth/command", f'{{"command": {command}}}')
        wait_until(as_the_operator_left_it)
        config.write_text(f"sources = [{{name = 'desk', url = 'a.wav', analysis.segments = 3, {rules}}}]")
        ask_to_reload(program.process, config)
        program.said("desk is still muted")
        wait_until(as_the_operator_left_it)
        ask_to_end(program.process)
        program.wait()
    with serving(config) as program:
        program.said("desk is still muted")
        program.said("the sensitivity that the operator set, 0.80")
        wait_until(as_the_operator_left_it)
    with serving(config, "--sensitivity", 0.3) as program:
        wait_until(as_the_operator_left_it)
        assert not [line for line in program.stderr if "sensitivity" in line], "a changed setting overrules it"


@pytest.mark.posix("needs a pseudo-terminal and SIGHUP")
@pytest.mark.parametrize("nohup", [False, True])
def test_closing_the_terminal_ends_a_run_that_reloads_on_sighup(config, nohup):
    call = [*COMMAND, "run", "--config", str(config), "--broker", "none", "--web", "none", "--record", "set.flac"]
    terminal, seat = os.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", *["nohup"] * nohup, *call], stdin=seat, stdout=seat, stderr=seat, cwd=config.parent
    )
    os.close(seat)
    recording = config.with_name("set.flac")

    def records(seconds):
        size = recording.stat().st_size
        wait_until(lambda: recording.stat().st_size > size + seconds * 20_000 or process.poll() is not None)
        return process.poll() is None

    try:
        wait_until(recording.exists)
        if not nohup:
            process.send_signal(signal.SIGHUP)
            assert records(3), "with the terminal open, that is a reload"
        os.close(terminal)
        if nohup:
            assert records(3)
            process.terminate()
        assert process.wait(60) == 0
    finally:
        process.kill()
    subprocess.run(["flac", "--test", "--silent", "--warnings-as-errors", recording], check=True)


@pytest.mark.posix("needs a shell that closes descriptors")
@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_are_no_crash(tmp_path, closed):
    song = music.write(tmp_path / "a.wav", music.noise(2))
    call = shlex.join([*COMMAND, "run", str(song), "--fast", "--json", "--broker", "none", "--record", str(tmp_path)])
    done = subprocess.run(f"{call} {closed}", shell=True, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    subprocess.run(["flac", "--test", "--silent", *tmp_path.glob("*.flac")], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has systemd")
def test_systemd_hears_that_it_is_ready_and_alive(config):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"\0stream-seg-test-{os.getpid()}")
        manager.settimeout(60)
        with serving(config, env=os.environ | {"NOTIFY_SOCKET": f"@{address[1:]}", "WATCHDOG_USEC": "300000"}):
            assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
