"""Writes a journal whose truth is known, line by line as a run would."""

from datetime import UTC, datetime

from stream_seg.config.station import JournalSettings
from stream_seg.events import Boundary, Score
from stream_seg.journal.format import Mark, to_timestamp
from stream_seg.journal.writer import JournalWriter

HOUR, DAY = 3_600, 86_400
MIDNIGHT = datetime(2024, 3, 14, tzinfo=UTC).timestamp()


class Run:
    """One process and one source. Times are seconds after MIDNIGHT."""

    def __init__(self, folder, monkeypatch, began, burst=0):
        self._writer, self._monkeypatch = JournalWriter(folder, JournalSettings(), "node"), monkeypatch
        self.now, self.time, self.epoch = began, 0.0, began
        self._write(Mark("start", self._stamp(), "one"))
        self.state("listening")
        self.time, self.epoch = burst, began - burst
        self.state("listening")

    def _stamp(self):
        return to_timestamp(MIDNIGHT + self.now)

    def _write(self, record):
        with self._monkeypatch.context() as patch:
            patch.setattr("time.time", lambda: MIDNIGHT + self.now)
            self._writer.write([record])

    def state(self, state, cause=""):
        self._write(Mark("state", self._stamp(), "one", state, cause, {"one": self.time}, MIDNIGHT + self.epoch))

    def wait(self, seconds, heard=False):
        for passed in [600] * (seconds // 600) + [seconds % 600]:
            self.now, self.time = self.now + passed, self.time + passed * heard
            self._write(Mark("alive", self._stamp(), heard={"one": self.time}))

    def hear(self, seconds):
        self.wait(seconds, heard=True)

    def event(self, kind, /, at=None, **fields):
        at = self.time if at is None else at
        stamp = to_timestamp(MIDNIGHT + self.epoch + at)
        self._write(kind(source="one", time=at, decided=max(at, self.time), timestamp=stamp, **fields))

    def boundary(self):
        self.event(Boundary, id="", strength=1, score=Score(0, 0, 0), kind="change", label="A", repeat=False)

    def step(self, seconds):
        self._write(Mark("clock_step", self._stamp(), seconds=seconds))
        self.now, self.epoch = self.now + seconds, self.epoch + seconds

    def stop(self):
        self._write(Mark("stop", self._stamp(), "one", heard={"one": self.time}))
