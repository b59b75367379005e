"""Writes one file of the audio log, with its index. Both are fit to be read after every write."""

import io
from collections.abc import Sequence
from pathlib import Path

import msgspec

from stream_seg.journal.log.index import ANCHOR_SECONDS, Anchor, Header, index_of
from stream_seg.journal.log.ogg import OggStream
from stream_seg.packets import Codec, Packet

_TOLERANCE_SECONDS = 0.06  # how far a moment may lie from where the index has it; a packet is shorter
_FLAC_LENGTH_BYTE = 22  # where STREAMINFO counts the samples, but for four bits that an hour does not need


def suffix_for(codec: Codec, *, copied: bool) -> str:
    """A stream's FLAC frames are not numbered from the file's start, so Ogg must keep their time."""
    return {"vorbis": ".ogg", "flac": ".oga" if copied else ".flac"}.get(codec.name, f".{codec.name}")


def _write(file: io.FileIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]


class LogFile:
    def __init__(self, path: Path, header: Header, codec: Codec) -> None:
        self.path, self._codec = path, codec
        self._ogg = OggStream(codec) if path.suffix in (".ogg", ".opus", ".oga") else None
        self._anchor: Anchor | None = None
        self._seconds, self.size = 0.0, 0
        self._unindexed = msgspec.json.encode(header) + b"\n"
        self._opening = self._ogg.headers() if self._ogg else b"fLaC\x80\0\0\x22" + codec.setup if codec.setup else b""

    def add(self, packets: Sequence[Packet], time: float, stream: float) -> None:
        """These begin at this Unix time and stream time.

        The file is open only meanwhile: a process may have few files open, and Windows can delete none that is.
        """
        # ADTS cannot say to pass over the frames that prime the decoder in MP4.
        packets = [packet for packet in packets if packet.seconds or packet.codec.name != "aac"]
        if not packets:
            return
        due = self._due()
        if not due or max(abs(time - due.time), abs(stream - due.stream)) > _TOLERANCE_SECONDS or self._is_far():
            self._note(Anchor(round(time, 3), round(stream, 3), round(self._seconds, 6), self._next_byte))
        data = self._ogg.audio(packets) if self._ogg else b"".join([packet.data for packet in packets])
        seconds = self._seconds + sum([packet.seconds for packet in packets])
        with self.path.open("r+b" if self.size else "wb", buffering=0) as file:
            file.seek(self.size)
            _write(file, self._opening + data)
            if self.path.suffix == ".flac":
                file.seek(_FLAC_LENGTH_BYTE)
                _write(file, round(seconds * self._codec.rate).to_bytes(4))
        self._seconds, self.size, self._opening = seconds, self._next_byte + len(data), b""

    def finish(self) -> None:
        if self.size and (due := self._due()):
            if self._ogg:
                with self.path.open("r+b", buffering=0) as file:
                    file.seek(self.size - len(self._ogg.last_page))
                    _write(file, self._ogg.ending())
            self._note(msgspec.structs.replace(due, end=True))

    @property
    def _next_byte(self) -> int:
        return self.size + len(self._opening)

    def _due(self) -> Anchor | None:
        """Where the file has got to, going by the last anchor."""
        if not (last := self._anchor):
            return None
        since = self._seconds - last.seconds
        return Anchor(round(last.time + since, 3), round(last.stream + since, 3), round(self._seconds, 6), self.size)

    def _is_far(self) -> bool:
        return self._anchor is None or self._seconds - self._anchor.seconds >= ANCHOR_SECONDS

    def _note(self, anchor: Anchor) -> None:
        with index_of(self.path).open("ab", buffering=0) as index:
            _write(index, self._unindexed + msgspec.json.encode(anchor) + b"\n")
        self._anchor, self._unindexed = anchor, b""
