"""Tries each limit under a cap on memory, and the first value beyond it: python -m benchmarks.limits

Exits with 1 unless the one runs and the other is refused in one line.
"""

import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.support import music
from tests.support.programs import COMMAND

MB = 2**20


def run(arguments: list, cap_mb: int) -> tuple[int, list[str], float, float]:
    """The exit status, the lines on standard error, the seconds taken, and the peak resident megabytes."""
    call = [*COMMAND, "run", *map(str, arguments), "--fast", "--json", "--broker", "none"]
    began = time.monotonic()
    with subprocess.Popen(
        call,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap_mb * MB, cap_mb * MB)),
    ) as process:
        lines = process.stderr.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), lines, time.monotonic() - began, usage.ru_maxrss / 1024


def endless_wav(path: Path, gigabytes: float) -> Path:
    """A sparse file of silence, in the widest samples so that it is soon read."""
    header = struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 0, b"WAVEfmt ", 16, 3, 8, 192_000, 12_288_000, 64, 64, b"data", 0)
    path.write_bytes(header)
    os.truncate(path, len(header) + int(gigabytes * 2**30))
    return path


def cases(folder: Path) -> Iterator[tuple[str, int, list, list | None]]:
    """For each limit: its name, the cap in megabytes, a run at it, and a run beyond it."""

    def noise(channels: int, rate: int, seconds: float = 3) -> Path:
        frames = np.tile((music.noise(seconds, rate=rate) * 32767).astype(np.int16)[:, None], channels)
        return music.write(folder / f"{channels}-{rate}-{seconds}.wav", frames, rate)

    def settings(name: str, text: str) -> list:
        (folder / name).write_text(text)
        return ["--config", folder / name]

    song = music.song()[0]
    hour = music.write(folder / "hour.wav", np.tile((song * 32767).astype(np.int16), int(3700 * 44100 / len(song)) + 1))
    short = noise(1, 44100)
    entry = f"[[sources]]\nurl = '{short}'\n"
    yield "N = 256", 512, [noise(1, 44100, 130), "--segments", 256], [short, "--segments", 257]
    yield "A full horizon of 3,600 s", 512, [hour, "--horizon", 3600, "--segments", 256], [short, "--horizon", 3601]
    yield "128 channels", 512, [noise(128, 48000)], [noise(129, 48000, 0.1)]
    yield "1,000 Hz", 512, [noise(2, 1000)], [noise(2, 999)]
    yield "768,000 Hz", 512, [noise(2, 768_000)], [noise(2, 768_001)]
    yield "128 channels at 768,000 Hz", 512, [noise(128, 768_000, 1)], None
    yield "1,000 sources", 12_288, settings("many", entry * 1000), settings("too-many", entry * 1001)
    yield "A settings file of 1 MiB", 512, settings("large", entry.ljust(MB)), settings("huge", entry.ljust(MB + 1))
    yield "An audio file of 5 GB (no limit)", 512, [endless_wav(folder / "long.wav", 5)], None


def main() -> None:
    good = True
    print("| At the limit | Cap, MB | Runs | Peak resident, MB | One beyond it |\n| --- | ---: | --- | ---: | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, cap_mb, within, beyond in cases(Path(folder)):
            status, lines, _, peak_mb = run(within, cap_mb)
            good &= status == 0
            row = f"| {name} | {cap_mb:,} | {'yes' if status == 0 else lines[-1:]} | {peak_mb:,.0f} |"
            if beyond:
                status, lines, seconds, _ = run(beyond, cap_mb)
                good &= (refused := status != 0 and len(lines) == 1)
                row += f" {'refused' if refused else 'NOT refused'} in {seconds:.1f} s"
            print(row, "|", flush=True)
    sys.exit(not good)


if __name__ == "__main__":
    main()
