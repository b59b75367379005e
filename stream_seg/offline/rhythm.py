"""What a beat grid needs of a track: the front end's frames, and an envelope that shows attacks to a millisecond."""

from dataclasses import dataclass

import numpy as np

from stream_seg.analysis.frontend import FRAME, Records
from stream_seg.audio import SAMPLE_RATE, Samples
from stream_seg.offline.arrays import Floats, GrowingRows

LONGEST_TRACK_SECONDS = 15 * 60
"""A longer recording is a set."""

HOP_SAMPLES = 32
HOP_SECONDS = HOP_SAMPLES / SAMPLE_RATE


@dataclass(frozen=True)
class Rhythm:
    frames: Records
    envelope: Floats  # for each hop, the RMS of the samples and that of their differences, which is the treble's


class RhythmMeter:
    """Takes a recording in pieces, and lets go of it once it is too long for a track."""

    def __init__(self) -> None:
        self._frames, self._envelope = bytearray(), GrowingRows(2)
        self._pending = np.zeros(1, np.float32)  # with the sample before
        self._seconds = 0.0

    def push(self, samples: Samples, measured: Records) -> None:
        self._seconds += len(samples) / SAMPLE_RATE
        if self._seconds > LONGEST_TRACK_SECONDS:
            self._frames, self._envelope = bytearray(), GrowingRows(2)
            return
        self._frames += measured.tobytes()
        joined = np.concatenate([self._pending, np.nan_to_num(samples, posinf=0, neginf=0).clip(-100, 100)])
        count = (len(joined) - 1) // HOP_SAMPLES * HOP_SAMPLES
        whole, self._pending = joined[: count + 1], joined[count:]
        hops = (signal.reshape(-1, HOP_SAMPLES) for signal in (whole[1:], np.diff(whole)))
        self._envelope.append(np.sqrt(np.column_stack([np.vecdot(rows, rows) for rows in hops]) / HOP_SAMPLES))

    def finish(self) -> Rhythm | None:
        """None for a set."""
        if self._seconds > LONGEST_TRACK_SECONDS:
            return None
        return Rhythm(np.frombuffer(self._frames, FRAME), self._envelope.rows)
