"""The headers of MP3, AAC and AC-3 frames, which follow each other with no container and no timestamps."""

from functools import lru_cache
from typing import NamedTuple

HEADER_BYTES = 7
DECODER_DELAY_SAMPLES = 529  # of any MP3 decoder; LAME's header leaves them out of its counts

_MPEG1_LAYER3_KBITS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG1_LAYER2_KBITS = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
_MPEG2_KBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by version: MPEG 1, 2 and 2.5
_AAC_RATES = (96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000, 7_350)
_AC3_RATES = (48_000, 44_100, 32_000)
_AC3_KBITS = (*_MPEG1_LAYER3_KBITS, 384, 448, 512, 576, 640)


class Header(NamedTuple):
    decoder: str
    rate: int
    samples: int  # 0 where the frame only adds channels to the one before it
    size: int
    nominal_size: float  # the mean size at this frame's bit rate, where padding makes it no whole number

    def is_like(self, other: "Header") -> bool:
        return self.decoder == other.decoder and self.rate == other.rate


class Contents(NamedTuple):
    """What the first frame of an MP3 file says about the rest, in place of audio."""

    frames: int  # 0 if not stated
    delay_samples: int  # to be left out at the start
    padding_samples: int  # and at the end


def parse_header(data: bytes) -> Header | None:
    if len(data) < HEADER_BYTES:
        return None
    if data[0] == 0xFF and data[1] >= 0xE0:
        return _mpeg(data[1], data[2]) if data[1] & 6 else _adts(data)
    return _ac3(data) if data[0] == 0x0B and data[1] == 0x77 else None


@lru_cache(maxsize=1_024)
def _mpeg(second: int, third: int) -> Header | None:
    version, layer, bit_rate, rate = second >> 3 & 3, 4 - (second >> 1 & 3), third >> 4, third >> 2 & 3
    if version == 1 or layer == 1 or bit_rate in (0, 15) or rate == 3:
        return None
    kbits = _MPEG2_KBITS if version != 3 else _MPEG1_LAYER3_KBITS if layer == 3 else _MPEG1_LAYER2_KBITS
    samples = 576 if version != 3 and layer == 3 else 1_152
    hertz = (44_100, 48_000, 32_000)[rate] // _RATE_DIVISORS[version]
    size = samples * 125 * kbits[bit_rate - 1] / hertz
    return Header(f"mp{layer}float", hertz, samples, int(size) + (third >> 1 & 1), size)


def _adts(data: bytes) -> Header | None:
    rate, size = data[2] >> 2 & 15, (data[3] & 3) << 11 | data[4] << 3 | data[5] >> 5
    if data[1] < 0xF0 or rate >= len(_AAC_RATES) or size <= HEADER_BYTES:
        return None
    return Header("aac", _AAC_RATES[rate], 1_024 * (1 + (data[6] & 3)), size, size)


def _ac3(data: bytes) -> Header | None:
    """FFmpeg's decoder for E-AC-3 takes plain AC-3 too, and one stream may hold both."""
    version, rate, code = data[5] >> 3, data[4] >> 6, data[4] & 63
    if rate == 3 or version > 16:
        return None
    hertz = _AC3_RATES[rate]
    if version > 10:
        size = 2 * (((data[2] & 7) << 8 | data[3]) + 1)
        adds_channels = data[2] >> 6 == 1 or data[2] >> 3 & 7
        samples = 0 if adds_channels else 256 * (1, 2, 3, 6)[code >> 4]
        kbit_bytes = 125 * 256 * (1, 2, 3, 6)[code >> 4] / hertz  # the bit rate is not stated, but is a whole number
        nominal_size = round(size / kbit_bytes) * kbit_bytes if hertz == 44_100 else size
        return Header("eac3", hertz, samples, size, nominal_size) if size > HEADER_BYTES else None
    if code >= 2 * len(_AC3_KBITS):
        return None
    words = _AC3_KBITS[code // 2] * 96_000 / hertz
    return Header("eac3", hertz, 1_536, 2 * (int(words) + (code & 1 if hertz == 44_100 else 0)), 2 * words)


def reservoir_bytes(frame: bytes) -> tuple[int, int]:
    """How many spare bytes of earlier frames this MP3 frame begins in, and how many it leaves to the next."""
    channels, at = 1 if frame[3] >> 6 == 3 else 2, 4 if frame[1] & 1 else 6
    if frame[1] >> 3 & 3 == 3:  # MPEG 1
        side_bytes, pointer_bits, parts, part_bits = (17, 32)[channels - 1], 9, 2 * channels, 59
    else:
        side_bytes, pointer_bits, parts, part_bits = (9, 17)[channels - 1], 8, channels, 63
    side = int.from_bytes(frame[at : at + side_bytes])
    taken = side >> 8 * side_bytes - pointer_bits
    used_bits = sum(side >> part_bits * (part + 1) - 12 & 4_095 for part in range(parts))
    return taken, taken + len(frame) - at - side_bytes - (used_bits + 7) // 8


def parse_contents(header: Header, frame: bytes) -> Contents | None:
    """Read a Xing, Info or VBRI frame."""
    if header.decoder != "mp3float":
        return None
    mono = frame[3] >> 6 == 3
    at = 4 + ((17 if mono else 32) if header.samples == 1_152 else (9 if mono else 17))
    if not frame.startswith((b"Xing", b"Info"), at):
        return Contents(int.from_bytes(frame[50:54]), 0, 0) if frame.startswith(b"VBRI\0\1", 36) else None
    flags = int.from_bytes(frame[at + 4 : at + 8])
    frames = int.from_bytes(frame[at + 8 : at + 12]) if flags & 1 else 0
    at += 8 + sum(size for bit, size in enumerate((4, 4, 100, 4)) if flags >> bit & 1)
    if not frame.startswith((b"LAME", b"Lavf", b"Lavc"), at):
        return Contents(frames, 0, 0)
    delay, padding = divmod(int.from_bytes(frame[at + 21 : at + 24]), 4_096)
    return Contents(frames, delay + DECODER_DELAY_SAMPLES, max(0, padding - DECODER_DELAY_SAMPLES))
