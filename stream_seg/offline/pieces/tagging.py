"""A piece's tags as each format stores them.

FFmpeg writes tags only with the audio, and none that a DJ's software reads in WAV. The libraries that add them to a
finished file are under the GPL, or bring TagLib along.
"""

import base64
import os
import shutil
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av

from stream_seg.sources.decode import LENIENT_TAGS

MAX_COVER_BYTES = 4 * 2**20  # each piece gets a copy
_MEDIA_TYPES = {"mjpeg": "image/jpeg", "png": "image/png"}
_FRONT_COVER = 3
_ID3_FRAMES = {"title": b"TIT2", "artist": b"TPE1", "album": b"TALB", "album_artist": b"TPE2", "composer": b"TCOM"}
_ID3_FRAMES |= {"genre": b"TCON", "publisher": b"TPUB", "remixer": b"TPE4", "grouping": b"TIT1", "key": b"TKEY"}
_VORBIS_NAMES = {"album_artist": "ALBUMARTIST", "publisher": "LABEL", "key": "INITIALKEY"}
_FLAC_LAST, _FLAC_COMMENTS, _FLAC_PICTURE = 0x80, 4, 6


class Cover(NamedTuple):
    media_type: str
    width: int
    height: int
    data: bytes


class PieceTags(NamedTuple):
    """`text` has the names of `read_tags`. `mark` is how a later split knows the piece for its own."""

    text: Mapping[str, str]
    number: int
    total: int
    cover: Cover | None
    mark: str


def read_cover(path: Path) -> Cover | None:
    with suppress(av.FFmpegError, OSError), path.open("rb") as file, av.open(file, "r", **LENIENT_TAGS) as container:
        for stream in container.streams.video:
            context = stream.codec_context
            if stream.disposition & av.stream.Disposition.attached_pic and context and context.name in _MEDIA_TYPES:
                data = bytes(next(container.demux(stream)))
                cover = Cover(_MEDIA_TYPES[context.name], context.width, context.height, data)
                return cover if cover.width and 0 < len(data) <= MAX_COVER_BYTES else None
    return None


def id3(tags: PieceTags) -> bytes:
    """ID3v2.3, since Windows and older players do not read all of 2.4."""
    texts = {frame: tags.text[name] for name, frame in _ID3_FRAMES.items() if name in tags.text}
    texts[b"TRCK"] = f"{tags.number}/{tags.total}"
    year, month, day = [*tags.text.get("date", "")[:10].split("-"), "", ""][:3]
    texts |= {b"TYER": year, b"TDAT": day and day + month, b"TENC": tags.mark}
    frames = [(frame, b"\1" + text.encode("utf-16")) for frame, text in texts.items() if text]
    if comment := tags.text.get("comment"):
        frames.append((b"COMM", b"\1eng" + "\0".encode("utf-16") + comment.encode("utf-16")))
    if tags.cover:
        frames.append((b"APIC", b"\0%b\0%c\0%b" % (tags.cover.media_type.encode(), _FRONT_COVER, tags.cover.data)))
    body = b"".join(frame + len(data).to_bytes(4) + bytes(2) + data for frame, data in frames)
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def vorbis_comments(tags: PieceTags) -> bytes:
    """For Ogg, where the cover is one of them."""
    fields = {_VORBIS_NAMES.get(name, name.upper()): text for name, text in tags.text.items()}
    fields |= {"TRACKNUMBER": str(tags.number), "TRACKTOTAL": str(tags.total), "ENCODED_BY": tags.mark}
    if tags.cover:
        fields["METADATA_BLOCK_PICTURE"] = base64.b64encode(_flac_picture(tags.cover)).decode()
    comments = [_counted(f"{name}={text}".encode()) for name, text in fields.items()]
    return _counted(b"stream-seg") + struct.pack("<I", len(comments)) + b"".join(comments)


def _counted(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def _flac_picture(cover: Cover) -> bytes:
    kind = struct.pack(">II", _FRONT_COVER, len(cover.media_type)) + cover.media_type.encode()
    return kind + struct.pack(">6I", 0, cover.width, cover.height, 24, 0, len(cover.data)) + cover.data


def copy_flac(source: BinaryIO, path: Path, tags: PieceTags) -> None:
    """With these tags in place of all its metadata but STREAMINFO."""
    source.seek(len(b"fLaC"))
    blocks: list[tuple[int, bytes]] = []
    while not blocks or not blocks[-1][0] & _FLAC_LAST:
        header = source.read(4)
        blocks.append((header[0], source.read(int.from_bytes(header[1:]))))
    blocks = [(0, blocks[0][1]), *([(_FLAC_PICTURE, _flac_picture(tags.cover))] if tags.cover else [])]
    blocks.append((_FLAC_LAST | _FLAC_COMMENTS, vorbis_comments(tags._replace(cover=None))))
    with path.open("wb") as file:
        file.write(b"fLaC" + b"".join(bytes([kind]) + len(data).to_bytes(3) + data for kind, data in blocks))
        shutil.copyfileobj(source, file)


def append_id3_chunk(path: Path, tags: PieceTags) -> None:
    """To a WAV, RF64 or AIFF file, whose header then counts it."""
    data = id3(tags)
    with path.open("r+b") as file:
        name, order, size_at, size_type = {
            b"RIFF": (b"id3 ", "<", 4, "I"),
            b"RF64": (b"id3 ", "<", 20, "Q"),
            b"FORM": (b"ID3 ", ">", 4, "I"),
        }[file.read(4)]
        file.write(bytes(file.seek(0, os.SEEK_END) % 2))
        file.write(name + struct.pack(f"{order}I", len(data)) + data + bytes(len(data) % 2))
        size = file.tell() - 8
        file.seek(size_at)
        file.write(struct.pack(order + size_type, size))
