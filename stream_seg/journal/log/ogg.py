"""Puts packets of Vorbis, Opus or FLAC into Ogg pages (RFC 3533).

FFmpeg's muxer does not serve here: PyAV opens it only for an encoder or for an input that is still open, and it holds
back its last page, which a kill would lose.
"""

import secrets
import struct
from collections.abc import Iterable

from stream_seg.packets import Codec, Packet, checksum

_CONTINUES, _BEGINS, _ENDS = 1, 2, 4
_PAGE_SEGMENTS = _SEGMENT_BYTES = 255
_PAGE_SECONDS = 1.0  # how finely players can seek; each page costs 27 bytes
_NO_COMMENTS = struct.pack("<I", 10) + b"stream-seg" + bytes(4)


def _header_packets(codec: Codec, comments: bytes) -> list[bytes]:
    if codec.name == "opus":
        return [codec.setup, b"OpusTags" + comments]
    if codec.name == "flac":
        return [b"\x7fFLAC\1\0\0\1fLaC\0\0\0\x22" + codec.setup, b"\x84" + len(comments).to_bytes(3) + comments]
    # Vorbis has three. Before them stand their count less one, and the sizes of the first two, laced as in a page.
    rest, sizes = codec.setup[1:], []
    for _ in range(2):
        full = len(rest) - len(rest.lstrip(b"\xff"))
        sizes.append(full * _SEGMENT_BYTES + rest[full])
        rest = rest[full + 1 :]
    return [rest[: sizes[0]], b"\3vorbis" + comments + b"\1", rest[sum(sizes) :]]


class OggStream:
    def __init__(self, codec: Codec) -> None:
        self._codec, self._serial = codec, secrets.randbits(31)
        self._pages = self._samples = 0
        self.last_page = b""

    def headers(self, comments: bytes = _NO_COMMENTS) -> bytes:
        first, *others = _header_packets(self._codec, comments)
        return self._paged([(first, 0)]) + self._paged((packet, 0) for packet in others)

    def audio(self, packets: Iterable[Packet]) -> bytes:
        """Whole pages, so that the file can end, or be read from, after any call."""
        return self._paged((packet.data, round(packet.seconds * self._codec.rate)) for packet in packets)

    def ending(self) -> bytes:
        """`last_page` again, marked as the end of the stream."""
        return _sealed(self.last_page[:5] + bytes([self.last_page[5] | _ENDS]) + self.last_page[6:])

    def _paged(self, packets: Iterable[tuple[bytes, int]]) -> bytes:
        pages: list[bytes] = []
        lacing, body, flags, granule, since = bytearray(), bytearray(), 0, -1, self._samples
        for data, samples in packets:
            for start in range(0, len(data) + 1, _SEGMENT_BYTES):
                if len(lacing) == _PAGE_SEGMENTS or self._samples - since > _PAGE_SECONDS * self._codec.rate:
                    pages.append(self._page(flags, granule, lacing, body))
                    lacing, body, flags, granule = bytearray(), bytearray(), _CONTINUES * bool(start), -1
                    since = self._samples
                body += (segment := data[start : start + _SEGMENT_BYTES])
                lacing.append(len(segment))
            granule = self._samples = self._samples + samples
        if lacing:
            pages.append(self._page(flags, granule, lacing, body))
        return b"".join(pages)

    def _page(self, flags: int, granule: int, lacing: bytearray, body: bytearray) -> bytes:
        flags |= _BEGINS * (self._pages == 0)
        head = struct.pack("<4sxBqII4xB", b"OggS", flags, granule, self._serial, self._pages, len(lacing))
        self._pages, self.last_page = self._pages + 1, _sealed(head + lacing + body)
        return self.last_page


def _sealed(page: bytes) -> bytes:
    return page[:22] + checksum(page[:22] + bytes(4) + page[26:], 0).to_bytes(4, "little") + page[26:]
