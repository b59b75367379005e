"""Takes a container's packets in the form in which the audio log stores them."""

import av

from stream_seg.packets import Codec, Packet

_FLAC_INFO_BYTES = 34
_ADTS_LONGEST_BYTES = 8_191
_SBR, _PARAMETRIC_STEREO, _LOW_COMPLEXITY = 5, 29, 2  # AAC's object types
_OPUS_FRAME_MS = (10, 20, 40, 60) * 3 + (10, 20) * 2 + (2.5, 5, 10, 20) * 4  # by a packet's first five bits


class Copier:
    """For one track. Few stations send a codec that is not known here, and the log encodes those anew."""

    def __init__(self, context: av.AudioCodecContext) -> None:
        self._name, self._setup = context.codec.canonical_name, context.extradata or b""
        self._context = context
        self._codec: Codec | None = None

    def copy(self, data: bytes, frames: list[av.AudioFrame]) -> Packet | None:
        """`frames` are what `data` decoded to."""
        if frames and not (self._codec and self._codec.rate == frames[0].sample_rate):
            self._codec = self._identify(frames[0].sample_rate, frames[0].layout.nb_channels)
        if not data or not (codec := self._codec or self._identify_by_setup()):
            return None
        if codec.name == "opus":  # the decoder trims the ends of a link, which count in the midst of a file
            count = (1, 2, 2, data[1:2] and data[1] & 63)[data[0] & 3] or 0
            return Packet(codec, data, count * _OPUS_FRAME_MS[data[0] >> 3] / 1_000)
        if codec.name == "aac" and not (data := _with_adts_header(data, self._setup)):
            return None
        return Packet(codec, data, sum(frame.samples for frame in frames) / codec.rate)

    def _identify_by_setup(self) -> Codec | None:
        """The first packet of Vorbis, or of AAC in MP4, decodes to nothing, and the second needs it."""
        if self._name == "aac" and self._context.sample_rate:
            return self._identify(self._context.sample_rate, 0)
        if self._name != "vorbis" or (start := self._setup.find(b"\1vorbis")) < 0 or len(self._setup) < start + 30:
            return None
        return self._identify(int.from_bytes(self._setup[start + 12 : start + 16], "little"), self._setup[start + 11])

    def _identify(self, rate: int, channels: int) -> Codec | None:
        match self._name:
            case "mp2" | "mp3" | "aac" | "eac3":
                return Codec(self._name, rate, 0)
            case "ac3":
                return Codec("eac3", rate, 0)
            case "vorbis" if self._setup.startswith(b"\2"):
                return Codec("vorbis", rate, channels, self._setup)
            case "opus" if self._setup.startswith(b"OpusHead"):
                return Codec("opus", rate, channels, self._setup)
            case "flac" if len(self._setup) == _FLAC_INFO_BYTES:
                return flac_codec(self._setup)
        return None


def flac_codec(info: bytes) -> Codec:
    """Without what STREAMINFO says of one recording: the sizes of its frames, its length and its hash."""
    fields = int.from_bytes(info[10:18])
    setup = info[:4] + bytes(6) + (fields >> 36 << 36).to_bytes(8) + bytes(16)
    return Codec("flac", fields >> 44 or 1, (fields >> 41 & 7) + 1, setup)


def _with_adts_header(data: bytes, config: bytes) -> bytes:
    """MP4 states once, in `config`, what ADTS repeats in each frame. Empty if ADTS cannot state it."""
    if data[0] == 0xFF and data[1:2] >= b"\xf0":
        return data
    bits, size = int.from_bytes(config[:2]), len(data) + 7
    kind, rate, channels = bits >> 11, bits >> 7 & 15, bits >> 3 & 15
    kind = _LOW_COMPLEXITY if kind in (_SBR, _PARAMETRIC_STEREO) else kind  # decoders find those in the frames
    if not (1 <= kind <= 4 and rate < 13 and 1 <= channels <= 7 and size <= _ADTS_LONGEST_BYTES):
        return b""
    return (0xFFF1 << 40 | kind - 1 << 38 | rate << 34 | channels << 30 | size << 13 | 0x7FF << 2).to_bytes(7) + data
