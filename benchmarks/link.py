"""How closely a real Ableton Link peer follows music that the installed command hears in real time.

    python -m benchmarks.link [corpus/club/club-3.flac] [--from 0] [--seconds 180] [--pitch 4]

Without a file, the music is synthetic, with a long break. A file's true tempo comes from the corpus's JSON beside it.
Only `club` has one there, so a band's night is judged by its phase alone. `--pitch` moves a DJ's fader every 35 s: up
by so many per cent, back, down and back, with each move taking 10 s. The status is 1 if any moment misses a target.
The peer is built from Debian's headers, and has its session at another tempo before stream-seg starts. It reports by
the wall clock, as do the beat events. All runs in a network namespace with only loopback.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from tests.support import music
from tests.support.link_peer import BPM, TIME, build_peer, link_peer, unix_time
from tests.support.namespace import in_private_network, is_in_private_network
from tests.support.programs import running_stream_seg

PEER_BPM, SYNTHETIC_BPM = 97.0, 127.3
SETTLING_SECONDS = 20.0  # from the first beat
TARGET_BPM, TARGET_MS = 0.1, 20.0
HOLD_SECONDS, MOVE_SECONDS = 25.0, 10.0  # of the pitch fader


def excerpt(arguments):
    """Its samples, their rate, and its tempo if that is known."""
    if arguments.file is None:
        groove = music.Section("groove", 24, music.GROOVE.parts)
        pause = music.Section("break", 8, music.BREAK.parts, music.BREAK.chords)
        samples, _ = music.song(groove, pause, music.DROP, groove, bpm=SYNTHETIC_BPM, seed=7)
        return samples, music.SAMPLE_RATE, SYNTHETIC_BPM
    rate = soundfile.info(arguments.file).samplerate
    samples, _ = soundfile.read(arguments.file, round(arguments.seconds * rate), round(arguments.start * rate))
    truth = arguments.file.with_suffix(".json")
    beats = json.loads(truth.read_text()).get("beats") if truth.exists() else None
    return samples, rate, 60 / np.median(np.diff([time for time, _ in beats])) if beats else None


def speed(times, pitch):
    corners = np.cumsum([HOLD_SECONDS, MOVE_SECONDS] * 4)
    return 1 + pitch / 100 * np.interp(times % corners[-1], corners, [0, 1, 1, 0, 0, -1, -1, 0])


def pitched(samples, rate, pitch):
    mono, frames = samples.reshape(len(samples), -1).mean(axis=1), np.arange(len(samples))
    return np.interp(np.cumsum(speed(frames / rate, pitch)), frames, mono, right=0)


def meets(name, errors, target):
    median, p99, worst = np.percentile(errors, [50, 99, 100])
    within = np.mean(errors <= target)
    print(f"{name:<11} median {median:.3f}  p99 {p99:.3f}  worst {worst:.3f}  within {target}: {within:.1%}")
    return worst <= target


def measure(arguments, folder):
    samples, rate, true_bpm = excerpt(arguments)
    song = music.write(
        folder / "song.wav", pitched(samples, rate, arguments.pitch) if arguments.pitch else samples, rate
    )
    del samples
    with link_peer(build_peer(folder), PEER_BPM) as peer:
        with running_stream_seg("run", song, "--link", "--json", "--broker", "none", "--journal", "none") as run:
            assert run.wait(soundfile.info(song).duration + 60) == 0
        beats = run.events("beat")[:-1]
        first, last = unix_time(beats[0]), unix_time(beats[-1])
        settled = first + SETTLING_SECONDS
        judged = [beat for beat in beats if unix_time(beat) >= settled]
        phase_ms = 1000 * peer.bar_errors(judged)
        rows, before, jumps = peer.rows(first, last), peer.rows(end=first)[:, BPM], peer.jumps()
    is_settled = rows[:, TIME] >= settled
    print(f"{len(judged)} beats after the first {SETTLING_SECONDS:.0f} s")
    is_met = meets("bar, ms", phase_ms, TARGET_MS)
    if true_bpm:
        tempo = abs(rows[:, BPM] - true_bpm * speed(rows[:, TIME] - first + beats[0]["time"], arguments.pitch))
        is_met &= meets("tempo, bpm", tempo[is_settled], TARGET_BPM)
        found_seconds = rows[(tempo >= TARGET_BPM) & ~is_settled][-1, TIME] - first
        print(f"the tempo is within {TARGET_BPM} of {true_bpm:.2f} bpm from {found_seconds:.1f} s after the first beat")
    is_gliding = is_settled & (abs(rows[:, [TIME]] - jumps) > 0.2).all(axis=1)
    travel = abs(np.diff(rows[:, BPM]))[is_gliding[1:]].sum() / (last - settled)
    print(f"between jumps, the tempo moves by {travel:.3f} bpm a second, up and down together")
    print(f"before the first beat, it moved by {abs(before - PEER_BPM).max():.3f} bpm")
    print(f"jumps, in seconds after the first beat: {(jumps - first).round(1).tolist()}")
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--from", dest="start", type=float, default=0.0)
    parser.add_argument("--seconds", type=float, default=180.0)
    parser.add_argument("--pitch", type=float, default=0.0)
    arguments = parser.parse_args()
    if not is_in_private_network():
        return subprocess.call(in_private_network([sys.executable, "-m", "benchmarks.link", *sys.argv[1:]]))
    with tempfile.TemporaryDirectory() as folder:
        return 0 if measure(arguments, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
