"""Running the installed command and other programs from tests and benchmarks."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from tests.support import wine
from tests.support.systems import WINE

COMMAND = [sys.executable, "-m", "stream_seg"]


def unavailable(reason):
    """Skip the test; in CI, which installs everything, fail it."""
    (pytest.fail if os.environ.get("STREAM_SEG_NO_SKIPS") else pytest.skip)(reason)


def require(program, package):
    """The path of a system program, or a skip that names its Debian package."""
    path = shutil.which(program, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if not path and WINE and program not in wine.PROGRAMS:
        pytest.skip(f"needs {program}, which cannot serve a program under Wine")
    return path or unavailable(f"needs {program}: apt-get install {package}")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what="the condition", timeout=60):
    """Poll until `condition()` is true, and return its value. The long timeout suits a busy machine."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def stream_seg(*arguments, **options):
    """Run the command to its end."""
    options.setdefault("text", not isinstance(options.get("input"), bytes))
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=240, **options)


def refusal(*arguments, **options):
    """Run the command, expect it to fail with one line, and return that line."""
    done = stream_seg(*arguments, **options)
    assert done.returncode != 0, done.stdout
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


class Running:
    """A program in the background, with the lines that it has printed so far."""

    def __init__(self, call, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        self.process = subprocess.Popen(
            list(map(str, call)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options
        )
        self.stdout, self.stderr = [], []
        self._readers = [
            threading.Thread(target=self._collect, args=pair, daemon=True)
            for pair in ((self.process.stdout, self.stdout), (self.process.stderr, self.stderr))
        ]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _collect(pipe, lines):
        with pipe:
            for line in pipe:
                lines.append(line.rstrip("\n"))

    def events(self, event_type=None, **fields):
        """The events printed by `--json` that have these fields."""
        wanted = fields | ({"event_type": event_type} if event_type else {})
        return [event for event in map(json.loads, self.stdout[:]) if wanted.items() <= event.items()]

    def said(self, text):
        """The first line on standard error that holds `text`, once there is one."""
        return wait_until(lambda: next((line for line in self.stderr if text in line), None), f"{text!r}")

    def wait(self, timeout=60):
        status = self.process.wait(timeout)
        for reader in self._readers:
            reader.join(5)
        return status

    def kill(self):
        self.process.kill()
        self.wait()


@contextmanager
def running(call, **options):
    program = Running(call, **options)
    try:
        yield program
    finally:
        program.kill()
        print(*program.stderr[-30:], sep="\n", file=sys.stderr)


def running_stream_seg(*arguments, **options):
    return running([*COMMAND, *arguments], **options)
