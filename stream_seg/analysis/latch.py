"""Turns a flickering yes or no into an alarm that begins and ends once."""

import math
from dataclasses import dataclass

from stream_seg.events import Alarm


@dataclass(frozen=True, slots=True)
class Proof:
    """What it takes to believe a change: it lasts `seconds`, and is seldom and only briefly contradicted."""

    seconds: float
    lapse_share: float
    longest_lapse_seconds: float = math.inf


class Latch:
    def __init__(self, name: str, onset: Proof, recovery: Proof) -> None:
        self.name = name
        self.active = False
        self._since: float | None = None  # when the change that is not yet proven began
        self._onset, self._recovery = onset, recovery
        self._began = 0.0
        self._heard = self._lapsed = self._lapse = 0.0

    def observe(self, faulty: bool, time: float, seconds: float) -> bool:
        """Take the verdict on `seconds` of audio from `time` on. True once a change is proven: then call `flip`."""
        if faulty == self.active and self._since is None:
            return False
        proof = self._recovery if self.active else self._onset
        if self._since is None:
            self._since, self._heard, self._lapsed = time, 0.0, 0.0
        self._heard += seconds
        if faulty != self.active:
            self._lapse = 0.0
            return self._heard >= proof.seconds - 1e-6
        self._lapsed += seconds
        self._lapse += seconds
        if self._lapsed > proof.lapse_share * self._heard or self._lapse > proof.longest_lapse_seconds:
            self.forget()
        return False

    def forget(self) -> None:
        """Drop what was heard of a change that is not yet proven."""
        self._since = None

    def flip(self, decided: float, detail: str) -> Alarm:
        """Begin or end the alarm, as of when the change began."""
        assert self._since is not None
        time = max(self._since, self._began)
        self.active, self._since = not self.active, None
        if self.active:
            self._began = time
        duration = (decided if self.active else time) - self._began
        return Alarm(
            time=round(time, 6),
            decided=round(decided, 6),
            alarm=self.name,
            active=self.active,
            duration=round(duration, 3),
            detail=detail,
        )
