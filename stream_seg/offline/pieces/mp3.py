"""Writes copied MP3 frames as a file that gapless players play from one exact sample to another."""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from stream_seg.offline.pieces.slices import Slice, preroll, split_lead
from stream_seg.offline.pieces.tagging import PieceTags, id3
from stream_seg.sources.formats.crc import running
from stream_seg.sources.formats.headers import DECODER_DELAY_SAMPLES, parse_header, reservoir_bytes

_PREROLL_SAMPLES = 1_152  # a granule for the transform's overlap, and one for the filter bank
_INFO_BYTES = 156  # Xing's fields and LAME's
_ENCODER = b"LAME3.100"  # players look for the delay and the padding only after a name that they know
_SEEK_POINTS = 100


def write_mp3(slices: Iterator[Slice], path: Path, tags: PieceTags) -> None:
    lead, first, played = split_lead(slices)
    assert first
    unplayed = preroll(lead, _PREROLL_SAMPLES - first.first)
    carrier = _carrier((unplayed or [first])[0].data, lead[: len(lead) - len(unplayed)])
    info = _silent_frame(first.data, _INFO_BYTES)
    offsets, bit_rates, last = [len(info), len(info) + len(carrier)], {info[2] >> 4, carrier[2] >> 4}, first
    with path.open("wb") as file:
        info_at = file.write(id3(tags))
        file.write(info + carrier)
        for last in chain(unplayed, played):
            offsets.append(offsets[-1] + file.write(last.data))
            bit_rates.add(last.data[2] >> 4)
        skipped = (1 + len(unplayed)) * first.samples + first.first
        file.seek(info_at)
        file.write(_described(info, offsets, skipped, last.samples - last.last, is_constant=len(bit_rates) == 1))


def _main_data_start(frame: bytes) -> int:
    is_mono, is_mpeg1 = frame[3] >> 6 == 3, frame[1] >> 3 & 3 == 3
    return (4 if frame[1] & 1 else 6) + ((17 if is_mono else 32) if is_mpeg1 else (9 if is_mono else 17))


def _silent_frame(like: bytes, spare_bytes: int) -> bytes:
    """At the same bit rate if that leaves so many bytes, so that a constant one stays constant."""
    for bit_rate in range(like[2] >> 4, 15):
        head = bytes([like[0], like[1] | 1, bit_rate << 4 | like[2] & 12, like[3]])  # no checksum, no padding
        header = parse_header(head + bytes(4))
        assert header
        frame = head.ljust(header.size, b"\0")
        if header.size - _main_data_start(head) >= spare_bytes:
            break
    return frame


def _carrier(following: bytes, earlier: Sequence[Slice]) -> bytes:
    """A frame's data may begin in the frames before it, the bit reservoir. This silent one holds it for them."""
    taken, _ = reservoir_bytes(following)
    main_data = b"".join(each.data[_main_data_start(each.data) :] for each in earlier)
    reservoir = main_data[max(len(main_data) - taken, 0) :]
    frame = _silent_frame(following, taken)
    return frame[: len(frame) - len(reservoir)] + reservoir


def _described(frame: bytes, offsets: Sequence[int], skipped: int, padding: int, *, is_constant: bool) -> bytes:
    """The first frame, with the length, the seek table and the samples to leave out at both ends."""
    frames, size = len(offsets) - 1, offsets[-1]
    table = bytes(offsets[frames * point // _SEEK_POINTS] * 256 // size for point in range(_SEEK_POINTS))
    trims = skipped - DECODER_DELAY_SAMPLES << 12 | padding + DECODER_DELAY_SAMPLES
    head = frame[: _main_data_start(frame)] + (b"Info" if is_constant else b"Xing")
    head += struct.pack(">III100sI", 15, frames, size, table, 0)
    head += struct.pack(">9s12x3s4xI2x", _ENCODER, trims.to_bytes(3), size)
    return (head + _checksum(head).to_bytes(2)).ljust(len(frame), b"\0")


def _checksum(data: bytes) -> int:
    """CRC-16/ARC, which is FLAC's with the bits in the other order."""
    *_, crc = running(bytes(int(f"{byte:08b}"[::-1], 2) for byte in data), 16, 0x8005)
    return int(f"{crc:016b}"[::-1], 2)
