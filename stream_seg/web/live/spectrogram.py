"""A small scrolling spectrogram for the page."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from stream_seg.audio import Chunk, Samples

BANDS = 72
_LOWEST_HZ, _HIGHEST_HZ = 40.0, 16_000.0
_WINDOW = np.hanning(2048).astype(np.float32)
_FLOOR_DB = -127.5  # a byte holds half decibels above this
# Until a browser asks, columns are drawn in batches of this length, which costs less than drawing each at once.
_UNWATCHED_SECONDS = 1.0
_GAP_SECONDS = 0.001


@lru_cache(maxsize=16)
def _band_edges(rate: int) -> NDArray[np.intp]:
    bins = np.geomspace(_LOWEST_HZ, _HIGHEST_HZ, BANDS + 1) * len(_WINDOW) / rate
    return np.minimum(bins.round().astype(np.intp), len(_WINDOW) // 2)


class Spectrogram:
    """`columns` columns over the last `span_seconds`, each the mean of at most `windows` spectra."""

    def __init__(self, span_seconds: float, columns: int, windows: int) -> None:
        self.column_seconds = span_seconds / columns
        self.count = 0
        self._ring = np.zeros((columns, BANDS), np.uint8)
        self._frames_used = windows * len(_WINDOW)
        self._pending: list[Samples] = []
        self._format = (0, 0)
        self._ended = 0.0

    def add(self, chunk: Chunk, began: float) -> None:
        if self._format != (chunk.rate, chunk.channels) or abs(began - self._ended) > _GAP_SECONDS:
            self._draw()
            self._format, self._pending = (chunk.rate, chunk.channels), []
        self._pending.append(chunk.samples)
        self._ended = began + chunk.seconds
        if self._ended - self.count * self.column_seconds > _UNWATCHED_SECONDS:
            self._draw()

    def since(self, count: int) -> tuple[int, bytes]:
        """The number of the first column after `count` that is still held, and the columns from there on."""
        self._draw()
        first = max(count, self.count - len(self._ring))
        return first, self._ring[np.arange(first, self.count) % len(self._ring)].tobytes()

    def _draw(self) -> None:
        if (due := int(self._ended / self.column_seconds)) <= self.count:
            return
        audio = np.concatenate(self._pending)
        for column in range(max(self.count, due - len(self._ring)), due):
            column_ends = (column + 1) * self.column_seconds
            stop = len(audio) - round((self._ended - column_ends) * self._format[0])
            heard = audio[max(stop - self._frames_used, 0) : max(stop, 0)]
            self._ring[column % len(self._ring)] = self._column(heard)
        self.count, self._pending = due, [audio[-self._frames_used :].copy()]

    def _column(self, audio: Samples) -> NDArray[np.uint8]:
        if not (windows := len(audio) // len(_WINDOW)):
            return np.zeros(BANDS, np.uint8)
        # Each channel is transformed alone, so that one of opposite phase cancels nothing.
        frames = audio[-windows * len(_WINDOW) :].T.reshape(-1, len(_WINDOW))
        with np.errstate(all="ignore"):
            power = (np.abs(np.fft.rfft(frames * _WINDOW)) ** 2).mean(axis=0) / (len(_WINDOW) / 4) ** 2
            decibels = 10 * np.log10(np.add.reduceat(power, _band_edges(self._format[0]))[:BANDS])
        return np.asarray(np.fmin(np.fmax(2 * (decibels - _FLOOR_DB), 0), 255), np.uint8)
