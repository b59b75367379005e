"""How much later a DJ's program hears a file than we do: it plays the encoder's padding, which we leave out.

The rules are those that Mixxx's importers and dj-data-converter found by comparing files in the programs.
"""

from contextlib import suppress
from pathlib import Path

import av

from stream_seg.labels.collection import Delays
from stream_seg.sources.decode import LENIENT_TAGS
from stream_seg.sources.formats.headers import HEADER_BYTES, parse_contents, parse_header
from stream_seg.sources.formats.lookahead import Lookahead
from stream_seg.sources.formats.search import opening

_LAME_CHECKSUM = slice(34, 36)  # from the start of the encoder's name


def playback_delays(path: Path) -> Delays:
    if path.is_file():
        with suppress(OSError, av.FFmpegError), path.open("rb") as file:
            match opening(ahead := Lookahead(file.read1)):
                case "frames":
                    return _of_mp3(ahead)
                case "mp4":
                    return Delays(*[_aac_priming_seconds(path)] * 2)
    return Delays()


def _of_mp3(ahead: Lookahead) -> Delays:
    """Traktor also plays the frame that describes the file, and rekordbox does if LAME itself has signed it."""
    header = parse_header(ahead.peek(HEADER_BYTES))
    if not header or not (contents := parse_contents(header, frame := ahead.peek(header.size))):
        return Delays()
    is_signed = b"LAME" in frame and any(frame[frame.index(b"LAME") :][_LAME_CHECKSUM])
    padding, first_frame = contents.delay_samples / header.rate, header.samples / header.rate
    return Delays(padding + first_frame * is_signed, padding + first_frame)


def _aac_priming_seconds(path: Path) -> float:
    with av.open(f"file:{path}", options={"protocol_whitelist": "file"}, **LENIENT_TAGS) as container:
        first = None
        for packet in container.demux(audio=0) if container.streams.audio else ():
            if first is None and packet.pts is not None and packet.time_base:
                first = float(packet.pts * packet.time_base)
            for frame in packet.decode():
                return max(frame.time - first, 0.0) if first is not None and frame.time is not None else 0.0
    return 0.0
