"""Many MP3 streams through one `stream-seg run`: its CPU and memory, and whether anything is lost.

    python -m benchmarks.stations CORPUS [--streams 10 30 100] [--seconds 600]

A server on loopback sends the corpus's programmes as Icecast does: 128 kbit/s, a 64 kB burst, then 1,400 bytes at a
time, with ICY titles. Unlike Icecast it starts each listener at the first byte, so the boundaries that reach a
Mosquitto subscriber can be held against those that `--fast` finds in the same file. The process keeps a journal with
alarm audio, and runs on one core. Other work on that core makes it fall behind, and boundaries then count as lost.
"""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.programs import free_port, require, running_stream_seg, stream_seg
from tests.support.servers import Mosquitto, mosquitto_sub

BYTES_PER_SECOND = 16_000
BURST_BYTES, PACKET_BYTES, TITLE_INTERVAL_BYTES = 65_536, 1_400, 16_000
WARM_UP_SECONDS = 15
FLIGHT_SECONDS = 3  # a boundary decided later than this before the end may still be on its way


def encode(programme: Path, cache: Path) -> Path:
    if not (mp3 := cache / f"{programme.stem}.mp3").exists():
        form = ["-ac", "2", "-ar", "44100", "-b:a", "128k", "-write_xing", "0", "-id3v2_version", "0"]
        call = [require("ffmpeg", "ffmpeg"), "-v", "error", "-i", programme, *form, "-f", "mp3", "-"]
        mp3.write_bytes(subprocess.run(call, check=True, stdout=subprocess.PIPE).stdout)
    return mp3


def expected_boundaries(mp3: Path) -> list[dict]:
    lines = stream_seg("run", mp3, "--fast", "--json", "--preset", "broadcast", "--broker", "none").stdout.splitlines()
    return [event for event in map(json.loads, lines) if event["event_type"] == "boundary"]


def with_titles(audio: bytes) -> bytes:
    parts = []
    for second, start in enumerate(range(0, len(audio), TITLE_INTERVAL_BYTES)):
        title = b"" if second % 180 else f"StreamTitle='Item {second // 180}';".encode().ljust(32, b"\0")
        parts += [audio[start : start + TITLE_INTERVAL_BYTES], bytes([len(title) // 16]), title]
    return b"".join(parts)


class Server:
    def __init__(self, files: list[Path]) -> None:
        self._programmes = [with_titles(file.read_bytes()) for file in files]
        self.joined: dict[int, float] = {}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        number = int((await reader.readuntil(b"\r\n\r\n")).split()[1][1:])
        data, began = self._programmes[number % len(self._programmes)], time.monotonic()
        self.joined.setdefault(number, began)
        writer.write(b"HTTP/1.0 200 OK\r\nicy-metaint: %d\r\n\r\n%s" % (TITLE_INTERVAL_BYTES, data[:BURST_BYTES]))
        with suppress(ConnectionError, asyncio.CancelledError):
            for start in range(BURST_BYTES, len(data), PACKET_BYTES):
                due = began + (start + PACKET_BYTES - BURST_BYTES) / (BYTES_PER_SECOND + 1)
                await asyncio.sleep(due - time.monotonic())
                writer.write(data[start : start + PACKET_BYTES])
                await writer.drain()
        writer.close()


async def measure(files: list[Path], expected: list[list[dict]], streams: int, seconds: float, folder: Path) -> str:
    server = Server(files)
    listener = await asyncio.start_server(server.serve, "127.0.0.1", port := free_port(), backlog=streams)
    entries = (
        f'[[sources]]\nname = "s{number}"\nurl = "http://127.0.0.1:{port}/{number}"\n' for number in range(streams)
    )
    (folder / "stations.toml").write_text('preset = "broadcast"\n[journal]\npath = "journal"\n' + "".join(entries))
    with Mosquitto(folder) as broker, mosquitto_sub(broker.port, "stream-seg/+/+/boundary") as subscriber:
        flags = ["--config", folder / "stations.toml", "--broker", broker.url, "--web", free_port(), "--json"]
        with running_stream_seg("run", *flags) as run:
            process = psutil.Process(run.process.pid)
            process.cpu_affinity([max(os.sched_getaffinity(0))])
            await asyncio.sleep(WARM_UP_SECONDS)
            began, cpu_before, megabytes = time.monotonic(), sum(process.cpu_times()[:2]), []
            while (ended := time.monotonic()) < began + seconds:
                await asyncio.sleep(1)
                megabytes.append(process.memory_info().rss / 1e6)
            share = (sum(process.cpu_times()[:2]) - cpu_before) / (ended - began)
            received = {(event["source"], round(event["time"], 3)) for event in subscriber.events("/boundary")}
            analysed = {event["source"]: event["decided"] for event in run.events("segments")}
            gaps, offline = run.events("gap"), run.events(alarm="offline", active=True)
    listener.close()
    sent = {f"s{number}": ended - joined + BURST_BYTES / BYTES_PER_SECOND for number, joined in server.joined.items()}
    behind_seconds = max(seconds_sent - analysed.get(name, 0.0) for name, seconds_sent in sent.items())
    due = {
        (f"s{number}", round(event["time"], 3))
        for number in range(streams)
        for event in expected[number % len(files)]
        if event["decided"] < ended - server.joined.get(number, began) - FLIGHT_SECONDS
    }
    figures = (
        streams,
        f"{share:.1%}",
        f"{megabytes[len(megabytes) // 2]:.0f} / {max(megabytes):.0f} MB",
        f"{behind_seconds:.1f} s",
        len(gaps),
        len(offline),
        len(due),
        len(due - received),
    )
    return "| " + " | ".join(map(str, figures)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--streams", type=int, nargs="+", default=[100])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the MP3 files between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        programmes = sorted((arguments.corpus / "broadcast").glob("*.flac"))
        files = [encode(programme, arguments.cache or Path(scratch)) for programme in programmes]
        needed_bytes = (arguments.seconds + WARM_UP_SECONDS + 10) * BYTES_PER_SECOND
        if not (files := [file for file in files if file.stat().st_size > needed_bytes]):
            parser.error(f"{arguments.corpus / 'broadcast'} has no programme that long")
        expected = [expected_boundaries(file) for file in files]
        print(
            "| Streams | Share of one core | Memory halfway / at most | Furthest behind "
            "| Gaps | Offline | Boundaries due | Lost |"
        )
        print("| --- " * 8 + "|")
        for streams in arguments.streams:
            print(asyncio.run(measure(files, expected, streams, arguments.seconds, Path(scratch))), flush=True)


if __name__ == "__main__":
    main()
