"""One live input, end to end: python -m benchmarks.capture SONG [--seconds 120] [--rate 48000]

The song plays into a PulseAudio null sink; `stream-seg run` captures it, and `mosquitto_sub` receives the events.
A second recorder notes when the song began, and a `--fast` run says where in the song its boundaries are.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from stream_seg.audio import SAMPLE_RATE
from stream_seg.journal.format import from_timestamp
from stream_seg.sources.decode import read_mono
from tests.support import music
from tests.support.programs import running_stream_seg, stream_seg, wait_until
from tests.support.servers import Mosquitto, PulseAudio, mosquitto_sub

AUDIBLE = 1e-3
SAME_BOUNDARY_SECONDS = 0.5


def unix_time(event: dict) -> float:
    return from_timestamp(event["timestamp"])


def first_sound(pulse: PulseAudio) -> float:
    """The Unix time at which the sink's monitor first carries sound."""
    call = ["parec", "-d", "null.monitor", "--format=float32le", "--channels=1", "--rate=48000", "--latency-msec=5"]
    with subprocess.Popen(call, env=pulse.env, stdout=subprocess.PIPE) as recorder:
        while np.abs(np.frombuffer(recorder.stdout.read(960), np.float32)).max() < AUDIBLE:
            pass
        heard = time.time()
        recorder.kill()
    return heard


def cpu_seconds(processes: list[psutil.Process]) -> np.ndarray:
    return np.array([sum(process.cpu_times()[:2]) for process in processes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("song", type=Path)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--rate", type=int, default=48000, help="the rate to capture at")
    arguments = parser.parse_args()
    song = np.concatenate(list(read_mono(arguments.song)))
    song = song[np.argmax(np.abs(song) > AUDIBLE) :][: int(arguments.seconds * SAMPLE_RATE)]

    with tempfile.TemporaryDirectory() as folder, PulseAudio() as pulse, Mosquitto(Path(folder)) as broker:
        path = music.write(Path(folder, "song.wav"), song)
        padded = music.write(Path(folder, "padded.wav"), np.concatenate([np.zeros(SAMPLE_RATE), song]))
        lines = stream_seg("run", path, "--fast", "--json", "--broker", "none").stdout.splitlines()
        boundaries = [event for event in map(json.loads, lines) if event["event_type"] == "boundary"]
        # What the end of the file settles is still open when the live song ends.
        expected = [event["time"] for event in boundaries if event["decided"] < len(song) / SAMPLE_RATE - 1]
        with mosquitto_sub(broker.port) as subscriber:
            launched = time.time()
            options = ("--broker", broker.url, "--rate", arguments.rate)
            with running_stream_seg("run", "device:pulse", *options, env=pulse.env) as program:
                first = wait_until(lambda: subscriber.events("/segments"))[0]
                parent = psutil.Process(program.process.pid)
                processes = [parent, *parent.children()]
                with pulse.play(padded):
                    began, cpu_before = first_sound(pulse), cpu_seconds(processes)
                    time.sleep(len(song) / SAMPLE_RATE)
                shares = 100 * (cpu_seconds(processes) - cpu_before) / (time.time() - began)
                resident = sum(process.memory_info().rss for process in processes)
                heard = np.array([unix_time(event) - began for event in subscriber.events("/boundary")])
                gaps = subscriber.events("/gap")

    errors = np.array([min(heard - time, key=abs) for time in expected])
    errors = 1000 * np.abs(errors[np.abs(errors) < SAME_BOUNDARY_SECONDS])
    print("| Figure | Measured |\n| --- | --- |")
    print(f"| The file's boundaries that also arrived live | {len(errors)} of {len(expected)} |")
    print(f"| Their timestamps' error: median, greatest | {np.median(errors):.0f} ms, {errors.max():.0f} ms |")
    print(f"| Gaps | {len(gaps)} |")
    print(f"| From the start to the first sample heard | {unix_time(first) - first['time'] - launched:.2f} s |")
    print(f"| CPU, both processes | {shares.sum():.1f} % of a core |")
    print(f"| Of that, the capturing process with PortAudio | {shares[1:].sum():.1f} % |")
    print(f"| Resident memory, both processes | {resident / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()
