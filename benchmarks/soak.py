"""A soak in real time: python -m benchmarks.soak [--minutes 20] [--seed 1]

One process listens to a PulseAudio device, an Icecast station, a station that ends cleanly and a pipe that falls
behind. It publishes to Mosquitto, sends beats by OSC, keeps a journal, and serves its page to Chromium. Each of those
is killed, frozen or paused, and brought back, at random and independently, while the wall clock steps. Exits with 1
on a crash, on growth, where lost time is not covered by `gap` events, where pulses stay away, or where the report
differs from what was sent.
"""

import argparse
import csv
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
from pythonosc.osc_message import OscMessage

from benchmarks.soak_peers import MP3_BYTES_PER_SECOND, Browser, Device, EndingStation, LaggingPipe, WallClock
from tests.station.web import Web
from tests.support import music
from tests.support.icecast import Encoder, Icecast
from tests.support.programs import free_port, running, stream_seg, wait_until
from tests.support.servers import Mosquitto, mosquitto_sub

CALM_SECONDS = 45
# Long enough for each bounded buffer to have filled once.
WARM_SECONDS = 180
CLOCK_STEPS = (3, -3, 10_800, -3_600)
MOST_GROWTH_MB = 10
MOST_UNACCOUNTED_SECONDS = 1.0
MOST_BEATS_LOST_PER_PAUSE = 2
# The frames at a break are torn, and a station's last second may still be on its way at the end.
REPORT_SECONDS_PER_FAULT, REPORT_SECONDS = 0.25, 2.0

Fault = tuple[Callable[[], None], Callable[[], None]]  # what breaks it, and what mends it

SETTINGS = """
sources = [
    {{name = "device", url = "device:pulse"}},
    {{name = "station", url = "{station}", preset = "broadcast"}},
    {{name = "ending", url = "{ending}", preset = "broadcast"}},
    {{name = "pipe", url = "-", input.raw = "f32le"}},
]
journal.path = "journal"
show.outputs.osc = {{type = "osc", to = "127.0.0.1:{osc_port}", source = "pipe"}}
show.rules = [{{on = "beat", output = "osc", send = {{address = "/beat", args = [1]}}}}]
"""


def torment(name: str, faults: Sequence[Fault], seed: int, until: float, counts: Counter) -> None:
    rng = random.Random(f"{seed} {name}")
    while time.monotonic() + (pause := rng.uniform(10, 70)) + (outage := rng.uniform(0.5, 25)) < until:
        time.sleep(pause)
        fault, mend = rng.choice(faults)
        fault()
        time.sleep(outage)
        mend()
        counts[name] += 1


def count_beats(desk: socket.socket, counts: Counter) -> None:
    with suppress(OSError):
        while True:
            counts[OscMessage(desk.recv(999)).address] += 1


def usage(process: psutil.Process) -> tuple[float, int, int, int]:
    return process.memory_info().rss / 1e6, process.num_threads(), process.num_fds(), len(process.children())


def epochs(port: int) -> dict[str, float]:
    """For each source that keeps up with the clock, the true time less its stream time, as a subscriber sees it."""
    with mosquitto_sub(port) as subscriber:
        time.sleep(10)
    found = {}
    for name in ("device", "station", "ending"):
        pairs = zip(subscriber.messages(f"/{name}/segments"), subscriber.events(f"/{name}/segments"), strict=True)
        found[name] = min(message["arrived"] - event["decided"] for message, event in pairs)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    seconds, port, faults, pulses = 60 * arguments.minutes, free_port(), Counter(), Counter()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        song = music.song()[0]
        repeats = int(seconds * 44100 / len(song)) + 5
        mp3 = music.encode(folder / "song.mp3", song, "mp3", bit_rate=8 * MP3_BYTES_PER_SECOND).read_bytes()
        frames = mp3[mp3.index(b"\xff\xfb", mp3.index(b"Info")) :] * repeats  # without the header, copies join up
        device = stack.enter_context(Device(music.write(folder / "song.wav", np.tile(song, 10))))
        broker, station = stack.enter_context(Mosquitto(folder)), stack.enter_context(Icecast())
        stack.enter_context(Encoder(station, "live", frames, MP3_BYTES_PER_SECOND))
        web, clock = stack.enter_context(Web()), WallClock(folder / "clock")
        ending = web.routes["/live"] = EndingStation(frames, random.Random(arguments.seed))
        desk = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        desk.bind(("127.0.0.1", 0))
        threading.Thread(target=count_beats, args=(desk, pulses), daemon=True).start()
        (folder / "soak.toml").write_text(
            SETTINGS.format(station=station.url("live"), ending=f"{web.url}/live", osc_port=desk.getsockname()[1])
        )
        call = [*clock.command, "run", "--config", folder / "soak.toml", "--broker", broker.url, "--web", port]
        program = stack.enter_context(running([*call, "--json"], env=device.env, stdin=subprocess.PIPE))
        program.said("live page at")
        pipe = LaggingPipe(program.process.stdin.buffer, song)
        wait_until(lambda: len({event["source"] for event in program.events("segments")}) == 4)
        process, began = psutil.Process(program.process.pid), time.monotonic()
        # A browser holds as many connections as it likes, so descriptors are counted before it comes and after it goes.
        first_epochs, first_usage = epochs(broker.port), usage(process)
        browser = stack.enter_context(Browser(folder, f"http://127.0.0.1:{port}/#source=device"))

        servers = {"device": device, "Mosquitto": broker, "Icecast": station, "browser": browser}
        torments = {name: [(peer.kill, peer.start), (peer.freeze, peer.thaw)] for name, peer in servers.items()}
        torments["ending"] = [(ending.sign_off, ending.sign_on)]
        torments["pipe"] = [(pipe.pause, pipe.resume)]
        torments["clock"] = [(lambda step=step: clock.step(step), lambda: None) for step in CLOCK_STEPS]
        for name, choices in torments.items():
            plan = (name, choices, arguments.seed, began + seconds - CALM_SECONDS, faults)
            threading.Thread(target=torment, args=plan, daemon=True).start()
        time.sleep(min(WARM_SECONDS, seconds / 2))
        warm_usage = usage(process)
        time.sleep(began + seconds - time.monotonic())
        browser.kill()
        last_epochs, last_usage = epochs(broker.port), usage(process)
        program.process.terminate()
        sent = {"pipe": pipe.sent_seconds, "ending": ending.sent_seconds}
        status = program.wait()
        report = list(csv.DictReader(stream_seg("report", folder / "journal", check=True).stdout.splitlines()))

    if crashed := status != 0 or any("Traceback" in line for line in program.stderr):
        print(*program.stderr, f"The exit status was {status}.", sep="\n", file=sys.stderr)
    print("| Figure | Measured |\n| --- | --- |")
    print(f"| Faults | {', '.join(f'{name} {count}' for name, count in sorted(faults.items()))} |")
    print(f"| Crashes | {int(crashed)} |")
    checks = {"crash": not crashed, "memory": last_usage[0] - warm_usage[0] <= MOST_GROWTH_MB}
    print(f"| Resident memory when warm, and at the end | {warm_usage[0]:.0f} MB, {last_usage[0]:.0f} MB |")
    for index, what in enumerate(("Threads", "Descriptors", "Child processes"), 1):
        print(f"| {what} at the start, and at the end | {first_usage[index]}, {last_usage[index]} |")
        checks[what] = last_usage[index] <= first_usage[index]
    for name in first_epochs:
        gaps, error = (
            [gap["duration"] for gap in program.events("gap", source=name)],
            last_epochs[name] - first_epochs[name],
        )
        print(f"| Gaps of `{name}`; stream time against the clock | {len(gaps)}, {sum(gaps):.1f} s; {error:+.2f} s |")
        checks[f"time of {name}"] = abs(error) <= MOST_UNACCOUNTED_SECONDS
        # What these two delivered is known only from the clock, less what was lost.
        sent.setdefault(name, program.events("segments", source=name)[-1]["decided"] - sum(gaps))
    beats = len(program.events("beat", source="pipe"))
    print(f"| The pipe's beats; those that reached the desk | {beats}, {pulses['/beat']} |")
    checks["pulses"] = beats > 0 and beats - pulses["/beat"] <= MOST_BEATS_LOST_PER_PAUSE * (faults["pipe"] + 1)
    for name, truth in sent.items():
        own = [row for row in report if row["source"] == name]
        heard = sum(float(row["heard_seconds"]) for row in own if row["type"] == "total")
        steps = sum(row["type"] == "clock_step" for row in own)
        print(f"| `{name}`: seconds sent and reported; clock steps reported | {truth:.1f}, {heard:.1f}; {steps} |")
        close = abs(heard - truth) <= REPORT_SECONDS + REPORT_SECONDS_PER_FAULT * faults[name]
        checks[f"report of {name}"] = close and steps == len(clock.steps)
    failed = [name for name, held in checks.items() if not held]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
