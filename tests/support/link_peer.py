"""An Ableton Link peer that shares no code with ours: it is built from Debian's headers."""

import subprocess
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np

from tests.support.namespace import is_in_private_network
from tests.support.programs import require, running, unavailable, wait_until

TIME, PEERS, BPM, COUNT = range(4)


def build_peer(folder):
    if not Path("/usr/include/ableton/Link.hpp").exists():
        unavailable("needs Link's headers: apt-get install ableton-link-dev")
    source, program = Path(__file__).with_suffix(".cpp"), Path(folder) / "link_peer"
    subprocess.run(
        [require("g++", "g++"), "-w", "-DLINK_PLATFORM_LINUX=1", source, "-o", program, "-pthread"], check=True
    )
    return program


class Peer:
    def __init__(self, program):
        self._program = program

    @property
    def latest(self):
        return [float(word) for word in self._program.stdout[-1].split()]

    def rows(self, start=0.0, end=np.inf):
        """Its reports between two Unix times."""
        rows = np.loadtxt(self._program.stdout[:], ndmin=2)
        return rows[(start <= rows[:, TIME]) & (rows[:, TIME] <= end)]

    def set_tempo(self, bpm):
        self._program.process.stdin.write(f"{bpm}\n")
        self._program.process.stdin.flush()

    def bar_errors(self, beats, delay_seconds=0.0):
        """In seconds, of its bar at each of these beat events."""
        rows = self.rows()
        counts = np.interp([unix_time(beat) + delay_seconds for beat in beats], rows[:, TIME], rows[:, COUNT])
        ahead = (counts - [beat["beat"] - 1 for beat in beats] + 2) % 4 - 2
        return abs(ahead) * 60 / [beat["bpm"] for beat in beats]

    def jumps(self, start=0.0):
        """The Unix times at which its count moved by more than its tempo explains."""
        rows = self.rows(start)
        expected = np.diff(rows[:, TIME]) * rows[1:, BPM] / 60
        times = rows[1:, TIME][abs(np.diff(rows[:, COUNT]) - expected) > 0.01]
        return times[np.diff(times, prepend=0) > 0.2]  # a new phase and its tempo may come in two messages


def unix_time(event):
    return datetime.fromisoformat(event["timestamp"]).timestamp()


@contextmanager
def link_peer(program, bpm):
    """Its session is old enough, by the time it is handed over, to prevail over a newcomer's."""
    assert is_in_private_network(), "Link multicasts on every interface"
    with running([program, bpm], stdin=subprocess.PIPE) as process:
        wait_until(lambda: len(process.stdout) > 50, "the Link peer")
        yield Peer(process)
