"""How closely a real Ableton Link peer follows music that the installed command hears in real time.

    python -m benchmarks.link [corpus/club/club-3.flac] [--from 0] [--seconds 180]

A file needs the corpus's JSON beside it, for its true tempo. Without one, the music is synthetic, with a long break.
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


def excerpt(arguments, path):
    """Writes the music to `path`, and returns its tempo."""
    if arguments.file is None:
        groove = music.Section("groove", 24, music.GROOVE.parts)
        pause = music.Section("break", 8, music.BREAK.parts, music.BREAK.chords)
        music.write(path, music.song(groove, pause, music.DROP, groove, bpm=SYNTHETIC_BPM, seed=7)[0])
        return SYNTHETIC_BPM
    rate = soundfile.info(arguments.file).samplerate
    samples, _ = soundfile.read(arguments.file, round(arguments.seconds * rate), round(arguments.start * rate))
    music.write(path, samples, rate)
    times = [time for time, _ in json.loads(arguments.file.with_suffix(".json").read_text())["beats"]]
    return 60 / np.median(np.diff(times))


def measure(arguments, folder):
    true_bpm = excerpt(arguments, song := folder / "song.wav")
    with link_peer(build_peer(folder), PEER_BPM) as peer:
        with running_stream_seg("run", song, "--link", "--json", "--broker", "none", "--journal", "none") as run:
            assert run.wait(soundfile.info(song).duration + 60) == 0
        beats = run.events("beat")[:-1]
        first, last = unix_time(beats[0]), unix_time(beats[-1])
        settled = first + SETTLING_SECONDS
        phase_ms = 1000 * peer.bar_errors([beat for beat in beats if unix_time(beat) >= settled])
        tempo = abs(peer.rows(settled, last)[:, BPM] - true_bpm)
        rows = peer.rows(first, settled)
        found_seconds = rows[abs(rows[:, BPM] - true_bpm) >= TARGET_BPM][-1, TIME] - first
        before, jumps = peer.rows(end=first)[:, BPM], peer.jumps() - first
    print(f"{true_bpm:.2f} bpm, {len(phase_ms)} beats after the first {SETTLING_SECONDS:.0f} s")
    for name, errors, target in (("tempo, bpm", tempo, TARGET_BPM), ("bar, ms", phase_ms, TARGET_MS)):
        median, p99, worst = np.percentile(errors, [50, 99, 100])
        within = np.mean(errors <= target)
        print(f"{name:<11} median {median:.3f}  p99 {p99:.3f}  worst {worst:.3f}  within {target}: {within:.1%}")
    print(f"the tempo is within {TARGET_BPM} bpm from {found_seconds:.1f} s after the first beat")
    print(f"before the first beat, it moved by {abs(before - PEER_BPM).max():.3f} bpm")
    print(f"jumps, in seconds after the first beat: {jumps.round(1).tolist()}")
    return tempo.max() <= TARGET_BPM and phase_ms.max() <= TARGET_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--from", dest="start", type=float, default=0.0)
    parser.add_argument("--seconds", type=float, default=180.0)
    arguments = parser.parse_args()
    if not is_in_private_network():
        return subprocess.call(in_private_network([sys.executable, "-m", "benchmarks.link", *sys.argv[1:]]))
    with tempfile.TemporaryDirectory() as folder:
        return 0 if measure(arguments, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
