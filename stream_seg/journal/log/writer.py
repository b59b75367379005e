"""Shares out one process's audio among the log's files. Every method may block, and may raise `OSError`."""

import errno
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from stream_seg.audio import Chunk, joined
from stream_seg.journal.format import Keeping, local_time
from stream_seg.journal.log.encoder import Encoder, Format
from stream_seg.journal.log.file import LogFile, suffix_for
from stream_seg.journal.log.index import VERSION, Header, Name, index_of, new_path
from stream_seg.packets import Codec, Packet, packets_after

BREAK_SECONDS = 10.0  # after a longer gap or step of the clock comes a new file; less would make many small ones
# The log leaves this much of the disk to the journal and the system, whichever is less.
_RESERVE_BYTES, _RESERVE_SHARE = 200e6, 0.02


@dataclass(frozen=True, slots=True)
class Piece:
    """Audio of one source, from this Unix time and stream time on: packets to be copied, or a chunk to be coded."""

    source: str
    time: float
    stream: float
    audio: tuple[Packet, ...] | Chunk

    @property
    def seconds(self) -> float:
        return self.audio.seconds if isinstance(self.audio, Chunk) else sum([packet.seconds for packet in self.audio])

    @property
    def size(self) -> int:
        return self.audio.samples.nbytes if isinstance(self.audio, Chunk) else sum([len(p.data) for p in self.audio])

    @property
    def form(self) -> Codec | tuple[int, int]:
        return (self.audio.rate, self.audio.channels) if isinstance(self.audio, Chunk) else self.audio[0].codec

    def split(self, seconds: float) -> list["Piece"]:
        """Into two that hold audio, if it can be."""
        parts: tuple[tuple[Packet, ...] | Chunk, tuple[Packet, ...] | Chunk]
        if isinstance(self.audio, Chunk):
            parts = self.audio.split(round(seconds * self.audio.rate))
        else:
            after = packets_after(self.audio, seconds)
            parts = self.audio[: len(self.audio) - len(after)], after
        first = Piece(self.source, self.time, self.stream, parts[0])
        second = Piece(self.source, self.time + first.seconds, self.stream + first.seconds, parts[1])
        return [first, second] if first.size and second.size else [self]


def pieces_of(source: str, chunk: Chunk, time: float, channels: tuple[int, ...]) -> list[Piece]:
    """`time` is the chunk's Unix time. Of audio that must be coded, the first two chosen channels are kept."""
    if chunk.packets is None:
        return [Piece(source, time, chunk.start, chunk.choose(channels[:2] or ((1, 2) if chunk.channels > 2 else ())))]
    pieces, seconds = [], 0.0
    for _, packets in groupby(chunk.packets, lambda packet: packet.codec):
        pieces.append(Piece(source, time + seconds, chunk.start + seconds, tuple(packets)))
        seconds += pieces[-1].seconds
    return pieces


def _next_hour(unix_time: float) -> float:
    """By this machine's clock, whose hours begin on UTC's half hour in some zones."""
    moment = local_time(unix_time)
    return moment.replace(minute=0, second=0, microsecond=0).timestamp() + 3_600


class _Take:
    """What goes into one file."""

    def __init__(self, first: Piece, file: LogFile, encoder: Encoder | None) -> None:
        self.file, self._encoder, self._form = file, encoder, first.form
        self.hour_end = _next_hour(first.time + 0.5)  # a cut between packets may fall just before the hour
        self._time, self._stream = first.time, first.stream  # at which the next piece is due
        self._unwritten_seconds = 0.0  # in the encoder
        self._unwritten: Chunk | None = None  # a copy of that

    def suits(self, piece: Piece) -> bool:
        jump = max(abs(piece.time - self._time), abs(piece.stream - self._stream))
        is_due = piece.time + min(piece.seconds / 2, 0.1) >= self.hour_end
        return piece.form == self._form and jump < BREAK_SECONDS and not is_due

    def add(self, piece: Piece) -> None:
        if isinstance(chunk := piece.audio, Chunk):
            if (lost := round((piece.stream - self._stream) * chunk.rate)) > 0:
                self._encode(Chunk(np.zeros((lost, chunk.channels), np.float32), chunk.rate))
            self._time, self._stream = piece.time, piece.stream
            self._encode(chunk)
        else:
            # A chunk may begin in the midst of a packet.
            ahead = self._stream - piece.stream if abs(self._stream - piece.stream) < chunk[0].seconds else 0.0
            self._time, self._stream = piece.time + ahead, piece.stream + ahead
            self.file.add(chunk, self._time, self._stream)
        seconds = piece.seconds
        self._time, self._stream = self._time + seconds, self._stream + seconds

    def with_unwritten(self, piece: Piece) -> Piece:
        """A piece that this file refused, led by the audio that would be lost with its encoder."""
        held = self._unwritten
        if not held or not isinstance(piece.audio, Chunk) or abs(held.start + held.seconds - piece.stream) > 1e-3:
            return piece
        return Piece(piece.source, piece.time - held.seconds, held.start, joined([held, piece.audio], held.start))

    def finish(self) -> None:
        self._encode(None)
        self.file.finish()

    def _encode(self, chunk: Chunk | None) -> None:
        if self._encoder:
            packets, behind = self._encoder.encode(chunk), self._unwritten_seconds
            self.file.add(packets, self._time - behind, max(self._stream - behind, 0.0))
            self._unwritten_seconds += (chunk.seconds if chunk else 0.0) - sum(packet.seconds for packet in packets)
            if chunk:
                recent = joined([self._unwritten, chunk], 0.0) if self._unwritten else chunk
                samples = recent.samples[max(len(recent.samples) - round(self._unwritten_seconds * chunk.rate), 0) :]
                start = self._stream + chunk.seconds - len(samples) / chunk.rate
                self._unwritten = Chunk(samples.copy(), chunk.rate, chunk.layout, start)


class LogWriter:
    def __init__(self, journal: Path, node: str, form: Format, keeping: Callable[[], Keeping]) -> None:
        self._journal, self._node, self._format, self._keeping = journal, node, form, keeping
        self._takes: dict[str, _Take] = {}
        self._files = 0
        self.written_bytes = 0

    def check_room(self) -> None:
        usage = shutil.disk_usage(self._journal)
        if usage.free < min(_RESERVE_BYTES, _RESERVE_SHARE * usage.total):
            raise OSError(errno.ENOSPC, "no space left for the audio log")

    def write(self, piece: Piece) -> Piece | None:
        """Returns what belongs to the next hour. After a failure the same piece may be given again."""
        if (take := self._takes.get(piece.source)) and not take.suits(piece):
            self.finish(piece.source)
        take = self._takes.get(piece.source) or self._begin(piece)
        now, *later = piece.split(left) if (left := take.hour_end - piece.time) < piece.seconds else [piece]
        size = take.file.size
        try:
            take.add(now)
        except OSError as error:
            del self._takes[piece.source]  # its end may be torn, so no more is added to it
            if not size:  # or each new try would leave two files
                for path in (take.file.path, index_of(take.file.path)):
                    path.unlink(missing_ok=True)
            elif isinstance(error, FileNotFoundError | PermissionError):  # deleted, or held by a player on Windows
                return take.with_unwritten(piece)
            raise
        self.written_bytes += take.file.size - size
        if later:
            self.finish(piece.source)
        return later[0] if later else None

    def finish(self, source: str) -> None:
        if take := self._takes.pop(source, None):
            with suppress(OSError):  # it can be read without its ending, and the next write tells of the trouble
                take.finish()

    def _begin(self, first: Piece) -> _Take:
        encoder, keeping = None, self._keeping()
        if isinstance(first.audio, Chunk):
            encoder = Encoder(self._format, first.audio.rate, first.audio.channels)
            codec = encoder.codec
        else:
            codec = first.audio[0].codec
        self._files += 1
        name = Name(first.time, first.source, keeping.run, self._files)
        path = new_path(self._journal, name, suffix_for(codec, copied=not encoder))
        path.parent.parent.mkdir(mode=0o750, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        header = Header(VERSION, self._node, first.source, round(time.time(), 3), keeping)
        take = self._takes[first.source] = _Take(first, LogFile(path, header, codec), encoder)
        return take
