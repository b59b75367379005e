"""Headerless PCM."""

from collections.abc import Callable, Iterator

import numpy as np

from stream_seg.audio import SAMPLE_RATE, Chunk, Samples
from stream_seg.config.source import InputSettings, RawFormat

_READ_BYTES = 2**18
# For each format: bytes per sample, NumPy's type, the value of silence, and full scale.
_FORMATS: dict[RawFormat, tuple[int, str, int, int]] = {
    "u8": (1, "u1", 128, 2**7),
    "s16le": (2, "<i2", 0, 2**15),
    "s16be": (2, ">i2", 0, 2**15),
    "s24le": (3, "<i4", 0, 2**31),
    "s32le": (4, "<i4", 0, 2**31),
    "f32le": (4, "<f4", 0, 1),
    "f64le": (8, "<f8", 0, 1),
}


def _to_float(data: bytes, raw: RawFormat) -> Samples:
    width, dtype, silence, full_scale = _FORMATS[raw]
    if width == 3:
        data = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).tobytes()
    with np.errstate(all="ignore"):  # the mixdown deals with NaN and infinity
        return (np.frombuffer(data, dtype).astype(np.float32) - np.float32(silence)) / np.float32(full_scale)


def decode_raw(read: Callable[[int], bytes], raw: RawFormat, settings: InputSettings) -> Iterator[Chunk]:
    """Yield the whole frames of each read at once."""
    frame_bytes = _FORMATS[raw][0] * settings.raw_channels
    pending = b""
    while data := read(_READ_BYTES):
        pending += data
        if whole := len(pending) - len(pending) % frame_bytes:
            yield Chunk(
                _to_float(pending[:whole], raw).reshape(-1, settings.raw_channels), settings.rate or SAMPLE_RATE
            )
            pending = pending[whole:]
