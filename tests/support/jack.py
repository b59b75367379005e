"""A private JACK server on its dummy driver: a clocked sound card and MIDI bus without hardware."""

import os
import subprocess
import uuid
from pathlib import Path

from tests.support.programs import require
from tests.support.servers import Server


class Jack(Server):
    """Programs run with `env` reach it. Let them exit first: PortAudio hangs or aborts without its server."""

    def __init__(self, rate=48_000, period=512, realtime=False):
        self.name = f"test-{uuid.uuid4().hex[:8]}"
        self.variables = {
            "JACK_DEFAULT_SERVER": self.name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
        }
        self.env = os.environ | self.variables
        # In synchronous mode a late client delays the cycle, where it would otherwise lose it.
        server = ["--name", self.name, "--realtime" if realtime else "--no-realtime", "--sync"]
        self.call = [require("jackd", "jackd2"), *server, "-d", "dummy", "-r", str(rate), "-p", str(period)]

    def ports(self):
        return subprocess.run(["jack_lsp"], env=self.env, capture_output=True, text=True).stdout.splitlines()

    def ready(self):
        return "system:capture_1" in self.ports()

    def __exit__(self, *error):
        # A server that dies keeps its place among the eight that a computer may have, until its name is used again.
        if not self._end():
            self.start()
            self._end()
        for leftover in Path("/dev/shm").glob(f"jack*{self.name}*"):
            leftover.unlink(missing_ok=True)

    def _end(self):
        """Whether it ended cleanly."""
        self.process.terminate()
        try:
            return self.process.wait(10) == 0
        except subprocess.TimeoutExpired:
            self.kill()
            return False
