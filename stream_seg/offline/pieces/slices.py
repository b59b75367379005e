"""Shares out a recording's packets among its pieces.

A packet decodes rightly only after the ones before it, so each piece begins with some that it does not play.
"""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from stream_seg.audio import Chunk
from stream_seg.errors import InputError
from stream_seg.packets import Codec
from stream_seg.sources.decode import decode_file
from stream_seg.sources.formats.headers import parse_header

log = logging.getLogger(__name__)

SUFFIXES = {"mp3": ".mp3", "aac": ".m4a", "vorbis": ".ogg", "opus": ".opus"}
# Players differ on whether they trim within a packet of these, so they are cut between two.
_CUT_BETWEEN_PACKETS = ("aac", "vorbis")
_REMEMBERED_PACKETS = 256  # more than MP3's reservoir can span, or the pre-roll of Opus in its shortest packets


class Slice(NamedTuple):
    """A packet, of whose `samples` those from `first` to `last` are played."""

    codec: Codec
    data: bytes
    rate: int
    channels: int
    samples: int
    first: int = 0
    last: int = 0

    @property
    def form(self) -> tuple[str, int, int]:
        return self.codec.name, self.rate, self.channels


def copied_suffix(path: Path) -> str | None:
    """That of the pieces, if the recording's packets can be copied."""
    first = next((chunk for chunk in decode_file(path, 0.0) if isinstance(chunk, Chunk)), None)
    return SUFFIXES.get(first.packets[-1].codec.name) if first and first.packets else None


def _timed(path: Path) -> Iterator[tuple[float, Slice]]:
    """Each packet as the whole recording plays it, with the time of its sample `first`."""
    time, lost_seconds, playing = 0.0, 0.0, False
    for chunk in decode_file(path, 0.0):  # a chunk for each packet that is heard
        if not isinstance(chunk, Chunk):
            lost_seconds += chunk.seconds or 0.0
        elif chunk.packets:
            if chunk.packets[-1].codec.name not in SUFFIXES:
                raise InputError(f"{path}: its codec changes midway; split it with --split-format flac")
            *silent, heard = (
                Slice(codec, data, chunk.rate, chunk.channels, _samples(codec, data, seconds, chunk.rate))
                for codec, data, seconds in chunk.packets
            )
            yield from ((time, each) for each in silent if each.codec == heard.codec)
            # What is missing from a packet is the encoder's delay at a start, and else its padding at an end.
            missing = max(heard.samples - len(chunk.samples), 0)
            first = 0 if playing and not silent else missing
            playing = first == missing
            yield time, heard._replace(first=first, last=first + heard.samples - missing)
        time += chunk.seconds or 0.0
    if lost_seconds:
        log.warning("%s: %.2f s of audio are damaged, and are left out of the pieces", path, lost_seconds)


def _samples(codec: Codec, data: bytes, seconds: float, rate: int) -> int:
    header = parse_header(data) if codec.name in ("mp3", "aac") else None
    return header.samples * rate // header.rate if header else round(seconds * rate)


def slices_by_piece(path: Path, boundaries: Sequence[float]) -> Iterator[tuple[int, Slice]]:
    """A packet that a boundary cuts is in both pieces."""
    ends, piece, begun = [*boundaries, math.inf], 0, None
    before: deque[Slice] = deque(maxlen=_REMEMBERED_PACKETS)
    for time, whole in _timed(path):
        if before and before[-1].form != whole.form:
            before.clear()
        done = whole.first
        if done == whole.last and begun == (piece, whole.form):
            yield piece, whole
        while done < whole.last:
            cut = round(min(max(whole.first + (ends[piece] - time) * whole.rate, done), whole.last))
            if whole.codec.name in _CUT_BETWEEN_PACKETS:
                cut = whole.last if cut - done > whole.last - cut else done
            if cut > done:
                if begun != (piece, whole.form):
                    begun = piece, whole.form
                    yield from ((piece, each) for each in before)
                yield piece, whole._replace(first=done, last=cut)
            done, piece = cut, piece + (cut < whole.last)
        before.append(whole._replace(first=0, last=0))


def split_lead(slices: Iterator[Slice]) -> tuple[list[Slice], Slice | None, Iterator[Slice]]:
    """Those before the first that is played, that one, and all from it on."""
    lead: list[Slice] = []
    for each in slices:
        if each.first < each.last:
            return lead, each, chain([each], slices)
        lead.append(each)
    return lead, None, slices


def preroll(lead: Sequence[Slice], samples: int) -> list[Slice]:
    """The fewest from the end of the lead that hold so many samples, or all of it."""
    count = 0
    while count < len(lead) and samples > 0:
        count += 1
        samples -= lead[-count].samples
    return list(lead[len(lead) - count :])
