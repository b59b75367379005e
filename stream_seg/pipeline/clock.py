"""Ties a stream's own time to the wall clock."""

import math

# Longer than any burst or HLS segment. A shorter window would follow a slow source's drift more closely.
_WINDOW_SECONDS = 30.0


class StreamClock:
    """Finds the epoch: the Unix time of stream time 0.

    Audio can arrive late but never before it was made, so the best estimate is the least of (arrival − stream time).
    Taking the least over recent arrivals only lets it follow a sound card or an encoder whose clock drifts.
    """

    def __init__(self) -> None:
        self._least = self._least_before = math.inf
        self._window_began = -math.inf

    def observe(self, stream_time: float, arrival: float) -> float:
        """Audio up to `stream_time` had come by `arrival`. Returns the epoch."""
        # Windows are measured in stream time, so that a pause alone forgets nothing.
        if stream_time - self._window_began > _WINDOW_SECONDS:
            self._least_before, self._least, self._window_began = self._least, math.inf, stream_time
        self._least = min(self._least, arrival - stream_time)
        return min(self._least, self._least_before)
