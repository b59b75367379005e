"""A Link session on a made-up clock, under the real steering."""

from collections import deque

import numpy as np

from stream_seg.sinks.show.link_steering import Session, Steering

STEP_SECONDS = 0.1


class SteeredSession:
    """`rows` holds the time, tempo and count of beats after each step, and `jumps` the times of jumps."""

    def __init__(self, beats, bpm=120.0, count=0.37):
        self.steering, self._coming = Steering(), deque(beats)
        self.time, self.bpm, self.count = 0.0, bpm, count
        self.rows, self.jumps = [], []
        self.is_talk, self.lag_seconds = False, 0.0

    def run(self, until):
        """Each beat arrives at its `decided`."""
        while self.time < until:
            self.time += STEP_SECONDS
            self.count += STEP_SECONDS * self.bpm / 60
            while self._coming and self._coming[0].decided <= self.time:
                self.steering.on_beat(self._coming.popleft(), is_talk=self.is_talk)
            now = self.time - self.lag_seconds
            self.steering.advance(now)
            phase = self.count % self.steering.bar_beats
            if correction := self.steering.steer(now, Session(self.bpm, phase)):
                self.bpm = correction.bpm
                if correction.phase is not None:
                    self.count += correction.phase - phase
                    self.jumps.append(self.time)
            self.rows.append((self.time, self.bpm, self.count))
        return self

    def tempi(self, start, end=np.inf):
        return np.array([bpm for time, bpm, _ in self.rows if start <= time <= end])

    def errors(self, beats, start=0.0, bar_beats=4):
        """In seconds, of the session's bar at each of these beats."""
        times, _, counts = np.transpose(self.rows)
        chosen = np.array([(beat.time, beat.beat, beat.bpm) for beat in beats if start <= beat.time < self.time])
        ahead = np.interp(chosen[:, 0], times, counts) - (chosen[:, 1] - 1)
        return abs((ahead + bar_beats / 2) % bar_beats - bar_beats / 2) * 60 / chosen[:, 2]
