"""Writes an audio log, and finds moments in it. The audio is noise, so each moment is known by its sound."""

import subprocess
from datetime import UTC, datetime

import numpy as np
import soxr

from stream_seg.audio import Chunk
from stream_seg.journal.format import Keeping
from stream_seg.journal.log.catalogue import logged_names
from stream_seg.journal.log.writer import LogWriter, pieces_of
from tests.support import music
from tests.support.programs import require

RATE = 48_000
TWO = datetime(2026, 3, 14, 14, tzinfo=UTC).timestamp()
SOUND = soxr.resample(music.noise(20, rate=4_000), 4_000, RATE).astype(np.float32)


def ffmpeg(*arguments, **options):
    call = [require("ffmpeg", "ffmpeg"), "-v", "error", *map(str, arguments)]
    return subprocess.run(call, check=True, capture_output=True, **options)


def raw(since, until):
    return [
        Chunk(SOUND[start : start + RATE // 2, None], RATE) for start in range(since * RATE, until * RATE, RATE // 2)
    ]


class Run:
    def __init__(self, folder, began, form="flac", name="0000abcd", source="one"):
        self.writer = LogWriter(folder, "node", form, lambda: Keeping(90, 1e9, name))
        self.epoch, self.time, self.source = began, 0.0, source

    def hear(self, chunks):
        for chunk in chunks:
            timed = Chunk(chunk.samples, chunk.rate, chunk.layout, self.time, chunk.packets)
            for piece in pieces_of(self.source, timed, self.epoch + self.time, ()):
                while piece:
                    piece = self.writer.write(piece)
            self.time += chunk.seconds
        return self

    def stop(self):
        self.writer.finish(self.source)


def files(folder):
    return [path for _, path in sorted(logged_names(folder), key=lambda entry: entry[0].number)]


def moment(samples, at=0.0, sound=SOUND):
    """The second of `sound` that `samples` have at their second `at`."""
    probe = samples[round(at * RATE) :][: RATE // 4]
    sound, probe = (soxr.resample(each, RATE, 8_000) for each in (sound, probe))
    size = (len(sound) + len(probe)) // 2 * 2
    likeness = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(probe, size).conj())
    return np.argmax(likeness) / 8_000
