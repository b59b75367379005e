"""Headerless PCM."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_seg.audio import SAMPLE_RATE, Chunk, Samples
from stream_seg.config.source import InputSettings, RawFormat

_READ_BYTES = 2**18
# For each format: bytes per sample, and NumPy's type.
_FORMATS: dict[RawFormat, tuple[int, str]] = {
    "u8": (1, "u1"),
    "s16le": (2, "<i2"),
    "s16be": (2, ">i2"),
    "s24le": (3, "<i4"),
    "s32le": (4, "<i4"),
    "f32le": (4, "<f4"),
    "f64le": (8, "<f8"),
}


def to_float(samples: NDArray[Any]) -> Samples:
    """Samples of any PCM type, with full scale at 1."""
    if samples.dtype.kind == "f":
        with np.errstate(all="ignore"):  # the mixdown deals with NaN and infinity
            return samples.astype(np.float32, copy=False)
    scaled = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return np.asarray(scaled - 1 if samples.dtype.kind == "u" else scaled)


def decode_raw(read: Callable[[int], bytes], raw: RawFormat, settings: InputSettings) -> Iterator[Chunk]:
    """Yield the whole frames of each read at once."""
    width, dtype = _FORMATS[raw]
    pending = b""
    while data := read(_READ_BYTES):
        pending += data
        if whole := len(pending) - len(pending) % (width * settings.raw_channels):
            data, pending = pending[:whole], pending[whole:]
            if width == 3:
                data = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).tobytes()
            frames = to_float(np.frombuffer(data, dtype)).reshape(-1, settings.raw_channels)
            yield Chunk(frames, settings.rate or SAMPLE_RATE)
