"""Finds the first whole frame of an MP3 or AAC stream, which a listener joins at any byte.

Left to itself, FFmpeg listens to such MP3 for eight seconds before it is sure, and takes stray bits for an AAC frame.
"""

from collections.abc import Callable

_CHAIN_FRAMES = 4  # in a row, which chance does not produce
_SEARCH_BYTES = 4_096  # longer than a frame at any usual bit rate
_CONTAINERS = (b"OggS", b"RIFF", b"RF64", b"fLaC", b"FLV", b"FORM", b"ID3", b"\x1a\x45\xdf\xa3", b"\0\0\0")

_MPEG1_LAYER3_KBITS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG1_LAYER2_KBITS = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
_MPEG2_KBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by version: MPEG 1, 2 and 2.5


def _frame(header: bytes) -> tuple[str, int] | None:
    """The demuxer for the frame that these six bytes begin, and its length."""
    if len(header) < 6 or header[0] != 0xFF or header[1] < 0xE0:
        return None
    version, layer, bit_rate, rate = header[1] >> 3 & 3, header[1] >> 1 & 3, header[2] >> 4, header[2] >> 2 & 3
    if layer == 0:
        length = (header[3] & 3) << 11 | header[4] << 3 | header[5] >> 5
        return ("aac", length) if version >= 2 and 7 <= length <= _SEARCH_BYTES else None
    if version == 1 or layer == 3 or bit_rate in (0, 15) or rate == 3:
        return None
    kbits = _MPEG2_KBITS if version != 3 else _MPEG1_LAYER3_KBITS if layer == 1 else _MPEG1_LAYER2_KBITS
    samples = 576 if version != 3 and layer == 1 else 1_152
    hertz = (44_100, 48_000, 32_000)[rate] // _RATE_DIVISORS[version]
    return "mp3", samples * 125 * kbits[bit_rate - 1] // hertz + (header[2] >> 1 & 1)


class Framing:
    """Reads from the first whole frame on. `demuxer` is None, and nothing is skipped, for any other format."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self._head = read, b""
        self.demuxer: str | None = None
        if not self._peek(0, 4).startswith(_CONTAINERS):
            for start in range(_SEARCH_BYTES):
                if demuxer := self._chain_at(start):
                    self.demuxer, self._head = demuxer, self._head[start:]
                    break

    def read(self, size: int) -> bytes:
        part, self._head = self._head[:size], self._head[size:]
        return part or self._read(size)

    def _peek(self, offset: int, size: int) -> bytes:
        while len(self._head) < offset + size and (more := self._read(_SEARCH_BYTES)):
            self._head += more
        return self._head[offset : offset + size]

    def _chain_at(self, offset: int) -> str | None:
        kinds = set()
        for _ in range(_CHAIN_FRAMES):
            if not (frame := _frame(header := self._peek(offset, 6))):
                return None
            demuxer, length = frame
            kinds.add((header[1], header[2] & 0x0C))
            offset += length
        return demuxer if len(kinds) == 1 else None
