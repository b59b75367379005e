"""A soak in real time: python -m benchmarks.soak [--minutes 20] [--seed 1]

One process listens to a PulseAudio device and an Icecast station, publishes to Mosquitto, keeps a journal, and serves
its page to Chromium. Each of those four is killed or frozen, and brought back, at random and independently.
Exits with 1 on a crash, on growth, or where lost time is not covered by `gap` events.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from tests.support import music
from tests.support.browser import FLAGS
from tests.support.icecast import Encoder, Icecast
from tests.support.programs import free_port, require, running_stream_seg, wait_until
from tests.support.servers import Mosquitto, PulseAudio, Server, mosquitto_sub

BIT_RATE = 128_000
CALM_SECONDS = 45
# Long enough for each bounded buffer to have filled once.
WARM_SECONDS = 180
MOST_GROWTH_MB = 10
MOST_UNACCOUNTED_SECONDS = 1.0


class Browser(Server):
    def __init__(self, folder: Path, url: str) -> None:
        root = ["--no-sandbox"] * (os.geteuid() == 0)
        profile = [f"--user-data-dir={folder}/profile", "--remote-debugging-port=0", "--window-size=400,700"]
        self.call = [require("chromium", "chromium"), "--headless", *FLAGS, *root, *profile, url]

    def start(self) -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.call, start_new_session=True, **quiet)

    def kill(self) -> None:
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


def torment(server: Server, rng: random.Random, until: float, faults: Counter) -> None:
    while time.time() + (pause := rng.uniform(10, 70)) + (outage := rng.uniform(0.5, 25)) < until:
        time.sleep(pause)
        fault, mend = rng.choice([(server.kill, server.start), (server.freeze, server.thaw)])
        fault()
        time.sleep(outage)
        mend()
        faults[type(server).__name__] += 1


def usage(process: psutil.Process) -> tuple[float, int, int, int]:
    return process.memory_info().rss / 1e6, process.num_threads(), process.num_fds(), len(process.children())


def epochs(port: int) -> dict[str, float]:
    """For each source, the wall clock less its stream time, as a subscriber sees it."""
    with mosquitto_sub(port) as subscriber:
        time.sleep(10)
    found = {}
    for name in ("device", "station"):
        pairs = zip(subscriber.messages(f"/{name}/segments"), subscriber.events(f"/{name}/segments"), strict=True)
        found[name] = min(message["arrived"] - event["decided"] for message, event in pairs)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    seconds, port = 60 * arguments.minutes, free_port()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        song = music.song()[0]
        repeats = int(seconds * 44100 / len(song)) + 5
        mp3 = music.encode(folder / "song.mp3", song, "mp3", bit_rate=BIT_RATE).read_bytes()
        frames = mp3[mp3.index(b"\xff\xfb", mp3.index(b"Info")) :]  # without the header, so that copies join up
        device = stack.enter_context(Device(music.write(folder / "song.wav", np.tile(song, 10))))
        broker, station = stack.enter_context(Mosquitto(folder)), stack.enter_context(Icecast())
        stack.enter_context(Encoder(station, "live", frames * repeats, BIT_RATE // 8))
        (folder / "soak.toml").write_text(
            f"sources = [{{name = 'device', url = 'device:pulse'}}, "
            f"{{name = 'station', url = '{station.url('live')}', preset = 'broadcast'}}]"
        )
        options = ("--config", folder / "soak.toml", "--broker", broker.url, "--web", port, "--json")
        program = stack.enter_context(running_stream_seg("run", *options, env=device.env))
        wait_until(lambda: len({event["source"] for event in program.events("segments")}) == 2)
        browser = stack.enter_context(Browser(folder, f"http://127.0.0.1:{port}/#source=device"))
        process, began, faults = psutil.Process(program.process.pid), time.time(), Counter()
        first_epochs, first_usage = epochs(broker.port), usage(process)

        until = began + seconds - CALM_SECONDS
        for number, server in enumerate((device, broker, station, browser)):
            rng = random.Random(f"{arguments.seed} {number}")
            threading.Thread(target=torment, args=(server, rng, until, faults), daemon=True).start()
        time.sleep(min(WARM_SECONDS, seconds / 2))
        warm_usage = usage(process)
        time.sleep(began + seconds - time.time())
        last_epochs, last_usage = epochs(broker.port), usage(process)
        program.process.terminate()
        status = program.wait()

    crashed = status != 0 or any("Traceback" in line for line in program.stderr)
    grown = last_usage[0] - warm_usage[0] > MOST_GROWTH_MB or any(np.greater(last_usage, first_usage)[1:])
    unaccounted = {name: last_epochs[name] - first_epochs[name] for name in first_epochs}
    print("| Figure | Measured |\n| --- | --- |")
    print(f"| Faults | {', '.join(f'{name} {count}' for name, count in sorted(faults.items()))} |")
    print(f"| Crashes | {int(crashed)} |")
    print(f"| Resident memory when warm, and at the end | {warm_usage[0]:.0f} MB, {last_usage[0]:.0f} MB |")
    for index, what in enumerate(("Threads", "Descriptors", "Child processes"), 1):
        print(f"| {what} at the start, and at the end | {first_usage[index]}, {last_usage[index]} |")
    for name, error in unaccounted.items():
        gaps = [gap["duration"] for gap in program.events("gap", source=name)]
        print(f"| The {name}'s gaps; stream time against the clock | {len(gaps)}, {sum(gaps):.1f} s; {error:+.2f} s |")
    sys.exit(crashed or grown or max(map(abs, unaccounted.values())) > MOST_UNACCOUNTED_SECONDS)


if __name__ == "__main__":
    main()
