"""Cuts a chained Ogg stream into its links, since FFmpeg cannot follow a change of rate or channels between them."""

from collections.abc import Callable

CAPTURE_PATTERN = b"OggS"
_HEADER_BYTES = 27
_BEGINS_STREAM = 0x02
_READ_BYTES = 65_536


class OggLinks:
    """A file-like view that ends where the present link does; `next_link` moves on."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._unparsed = bytearray()
        self._page = b""
        self._past_first_pages = False

    def read(self, size: int) -> bytes:
        if not self._page and (length := self._find_page()):
            begins = bool(self._unparsed[5] & _BEGINS_STREAM)
            if begins and self._past_first_pages:
                return b""
            self._past_first_pages = not begins
            self._page = bytes(self._unparsed[:length])
            del self._unparsed[:length]
        part, self._page = self._page[:size], self._page[size:]
        return part

    def next_link(self) -> bool:
        """Skip what is left of this link, and say whether another follows."""
        while self.read(_READ_BYTES):
            pass
        self._past_first_pages = False
        return self._find_page() > 0

    def _find_page(self) -> int:
        """Bring a whole page to the front of the buffer and return its length, or 0 at the end."""
        while self._fill(_HEADER_BYTES):
            start = self._unparsed.find(CAPTURE_PATTERN)
            if start == 0:
                header = _HEADER_BYTES + self._unparsed[_HEADER_BYTES - 1]
                if not self._fill(header):
                    break
                length = header + sum(self._unparsed[_HEADER_BYTES:header])
                return length if self._fill(length) else 0
            del self._unparsed[: start if start > 0 else 1 - len(CAPTURE_PATTERN)]
        return 0

    def _fill(self, size: int) -> bool:
        while len(self._unparsed) < size:
            if not (data := self._read(_READ_BYTES)):
                return False
            self._unparsed += data
        return True
