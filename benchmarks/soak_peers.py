"""What surrounds the process in the soak. Each can be made to fail, and knows what it really sent."""

import os
import random
import signal
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO

import numpy as np

from stream_seg.audio import SAMPLE_RATE, Samples
from tests.station.web import send_file, status
from tests.support.browser import FLAGS
from tests.support.programs import require
from tests.support.servers import PulseAudio, Server

MP3_BYTES_PER_SECOND = 16_000
_WRITE_FRAMES = 2048

# The machine's own clock is not ours to set, so the process runs with one whose offset is in a file.
_WITH_OFFSET = """
import mmap, struct, sys, time
with open(sys.argv.pop(1), "r+b") as file:
    offset, system_time = mmap.mmap(file.fileno(), 0), time.time
time.time = lambda: system_time() + struct.unpack("d", offset)[0]
from stream_seg.cli.main import main
main()
"""


class Browser(Server):
    def __init__(self, folder: Path, url: str) -> None:
        root = ["--no-sandbox"] * (os.geteuid() == 0)
        profile = [f"--user-data-dir={folder}/profile", "--remote-debugging-port=0", "--window-size=400,700"]
        self.call = [require("chromium", "chromium"), "--headless", *FLAGS, *root, *profile, url]

    def start(self) -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.call, start_new_session=True, **quiet)

    def kill(self) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def freeze(self) -> None:
        os.killpg(self.process.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.killpg(self.process.pid, signal.SIGCONT)


class Device(PulseAudio):
    """Plays music for as long as it lives."""

    def __init__(self, song: Path) -> None:
        super().__init__()
        self._song = song

    def start(self) -> None:
        super().start()
        self._player = subprocess.Popen(["paplay", "-d", "null", self._song], env=self.env, stderr=subprocess.DEVNULL)

    def kill(self) -> None:
        super().kill()
        self._player.kill()
        self._player.wait()


class WallClock:
    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0.0
        self.steps: list[float] = []
        self.command = [sys.executable, "-c", _WITH_OFFSET, path]
        path.write_bytes(struct.pack("d", 0))

    def step(self, seconds: float) -> None:
        self._offset += seconds
        self.steps.append(seconds)
        with self._path.open("r+b") as file:
            file.write(struct.pack("d", self._offset))


class LaggingPipe:
    """Writes music in real time. After a pause it goes on where it was, and so stays behind for good."""

    def __init__(self, pipe: BinaryIO, song: Samples) -> None:
        self._pipe, self._song = pipe, song
        self._running = threading.Event()
        self.sent_seconds = 0.0
        self.pause, self.resume = self._running.clear, self._running.set
        self.resume()
        threading.Thread(target=self._write, daemon=True).start()

    def _write(self) -> None:
        due, frame = time.monotonic(), 0
        with suppress(OSError, ValueError):
            while True:
                if not self._running.is_set():
                    self._running.wait()
                    due = time.monotonic()
                due += _WRITE_FRAMES / SAMPLE_RATE
                time.sleep(max(due - time.monotonic(), 0))
                self._pipe.write(self._song.take(np.arange(frame, frame + _WRITE_FRAMES), mode="wrap").tobytes())
                self._pipe.flush()
                frame += _WRITE_FRAMES
                self.sent_seconds = frame / SAMPLE_RATE


class EndingStation:
    """A route for `Web`: a stream with no sign of being radio, which ends in good order when it goes off air.

    Until it is back, it answers with an error or with a short file, as servers do.
    """

    def __init__(self, mp3_frames: bytes, rng: random.Random) -> None:
        self._frames, self._rng = mp3_frames, rng
        self._on_air = threading.Event()
        self._began = time.monotonic()
        self.sent_seconds = 0.0
        self.sign_off, self.sign_on = self._on_air.clear, self._on_air.set
        self.sign_on()

    def __call__(self, request: SimpleNamespace) -> None:
        if not self._on_air.is_set():
            jingle = self._frames[: 3 * MP3_BYTES_PER_SECOND]
            status(503)(request) if self._rng.random() < 0.5 else send_file(request, jingle)
            return
        request.send(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        sent = self._due_bytes()
        while self._on_air.is_set() and not request.wait(0.1):
            data = self._frames[sent : (sent := self._due_bytes())]
            request.send(b"%x\r\n%b\r\n" % (len(data), data))
            self.sent_seconds += len(data) / MP3_BYTES_PER_SECOND
        request.send(b"0\r\n\r\n")

    def _due_bytes(self) -> int:
        return int((time.monotonic() - self._began) * MP3_BYTES_PER_SECOND)
