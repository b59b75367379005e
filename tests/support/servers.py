"""Real servers on loopback, which tests may kill, freeze and restart."""

import getpass
import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import wine
from tests.support.programs import free_port, is_listening, require, running, wait_until
from tests.support.systems import WINE


class Server:
    """Subclasses set `call` (and perhaps `env`) and define `ready`."""

    env = None

    def start(self):
        self.process = subprocess.Popen(self.call, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(self.ready, self.call[0])

    def kill(self):
        self._signal("SIGKILL")
        self.process.wait()

    def freeze(self):
        self._signal("SIGSTOP")

    def thaw(self):
        self._signal("SIGCONT")

    def _signal(self, name):
        if WINE:
            wine.send_signal(self.process, name)
        else:
            self.process.send_signal(getattr(signal, name))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()


class Mosquitto(Server):
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        config = folder / f"mosquitto-{self.port}.conf"
        config.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nset_tcp_nodelay true\n{settings}\n"
        )
        self.call = [require("mosquitto", "mosquitto"), "-c", str(config)]

    def ready(self):
        return is_listening(self.port)


def mosquitto_pub(port, topic, payload, *flags):
    program = require("mosquitto_pub", "mosquitto-clients")
    subprocess.run([program, "-h", "127.0.0.1", "-p", str(port), "-t", topic, "-m", payload, *flags], check=True)


class Subscriber:
    def __init__(self, program):
        self._program = program

    def messages(self, suffix=""):
        """Each has `topic`, `payload`, `qos`, `retain` and `arrived` (Unix time)."""
        rows = (line.split(" ", 4) for line in self._program.stdout[:])
        return [
            {"arrived": float(arrived), "qos": int(qos), "retain": retain == "1", "topic": topic, "payload": payload}
            for arrived, qos, retain, topic, payload in rows
            if topic.endswith(suffix) and topic != "ready"
        ]

    def payloads(self, suffix):
        return [message["payload"] for message in self.messages(suffix)]

    def events(self, suffix):
        return [json.loads(payload) for payload in self.payloads(suffix) if payload]


@contextmanager
def mosquitto_sub(port, topic="#", *flags):
    """A real subscriber, which has subscribed by the time it is handed over."""
    call = [require("mosquitto_sub", "mosquitto-clients"), "-h", "127.0.0.1", "-p", port, "-q", 1, "--nodelay"]
    with running([*call, "-t", topic, "-t", "ready", "-F", "%U %q %r %t %p", *flags]) as program:

        def echoed():
            mosquitto_pub(port, "ready", "?", *flags)
            return any(line.endswith(" ready ?") for line in program.stdout)

        wait_until(echoed, "mosquitto_sub")
        yield Subscriber(program)


class PulseAudio(Server):
    """A private server whose null sink is the input `device:pulse` for programs run with `env`."""

    def __init__(self, rate=48000, channels=2):
        require("pactl", "pulseaudio-utils")
        # pytest's own folders are too deep for the path of a Unix socket.
        self._folder = tempfile.TemporaryDirectory(prefix="pulse-")
        home = self._folder.name
        # Wine's sound driver goes by the environment that Wine itself was started in.
        self._socket = os.environ["PULSE_SERVER"].removeprefix("unix:") if WINE else Path(home, "socket")
        self.env = os.environ | {
            "HOME": home,
            "XDG_RUNTIME_DIR": home,
            "PULSE_SERVER": f"unix:{self._socket}",
            "JACK_NO_START_SERVER": "1",
        }
        self.call = [
            require("pulseaudio", "pulseaudio libasound2-plugins libportaudio2"),
            *("-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            *("-L", f"module-native-protocol-unix socket={self._socket} auth-anonymous=1"),
            *("-L", f"module-null-sink sink_name=null rate={rate} channels={channels} format=float32le norewinds=1"),
        ]

    def ready(self):
        sinks = subprocess.run(["pactl", "list", "short", "sinks"], env=self.env, capture_output=True)
        return b"null" in sinks.stdout

    def play(self, path):
        return running(["paplay", "-d", "null", "--latency-msec=200", path], env=self.env)


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path) as server:
        yield server


@pytest.fixture
def pulseaudio():
    with PulseAudio() as server:
        yield server
