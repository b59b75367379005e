"""Cuts MP3, AAC, Vorbis and Opus into files of their own codec, without encoding them again."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from io import BytesIO
from itertools import chain, groupby, islice, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import av

from stream_seg.journal.log.ogg import OggStream
from stream_seg.offline.pieces.mp3 import write_mp3
from stream_seg.offline.pieces.run import Run
from stream_seg.offline.pieces.slices import SUFFIXES, Slice, preroll, slices_by_piece, split_lead
from stream_seg.offline.pieces.tagging import PieceTags, vorbis_comments
from stream_seg.packets import Packet

_OPUS_PREROLL_SAMPLES = 28_800  # 0.6 s; after the usual 80 ms the decoder is still measurably off
# The transform's overlap needs one frame. HE-AAC, whose frames are longer, sends its settings only now and then.
_AAC_FRAME_SAMPLES, _AAC_PREROLL_FRAMES, _HE_AAC_PREROLL_FRAMES = 1_024, 2, 16
_OGG_BATCH_PACKETS = 250


def copied_runs(path: Path, boundaries: Sequence[float]) -> Iterator[Run]:
    writers = {"mp3": write_mp3, "aac": _write_mp4, "vorbis": _write_ogg, "opus": _write_ogg}
    parts = slices_by_piece(path, boundaries)
    for (piece, (codec, _, _)), run in groupby(parts, key=lambda part: (part[0], part[1].form)):
        yield Run(piece, SUFFIXES[codec], partial(writers[codec], (part[1] for part in run)))


def _write_ogg(slices: Iterator[Slice], path: Path, tags: PieceTags) -> None:
    """A recorded stream may be a chain, whose links each need their own headers."""
    links = 0

    def link(each: Slice) -> object:
        nonlocal links
        links += not each.samples  # the first packet of Vorbis
        return links, each.codec

    with path.open("wb") as file:
        for _, of_link in groupby(slices, key=link):
            _write_link(of_link, file, tags)


def _write_link(slices: Iterator[Slice], file: BinaryIO, tags: PieceTags) -> None:
    lead, first, played = split_lead(slices)
    if not first:
        return
    codec = first.codec
    if codec.name == "opus":
        unplayed = preroll(lead, _OPUS_PREROLL_SAMPLES)
        skipped = sum(each.samples for each in unplayed) + first.first
        codec = codec._replace(setup=codec.setup[:10] + skipped.to_bytes(2, "little") + codec.setup[12:])
    else:
        unplayed = [each._replace(samples=0) for each in lead[-1:]]  # the first of a file decodes to nothing
    # The last page's position is what trims the end.
    packets = (
        Packet(codec, each.data, (each.samples if following else each.last) / codec.rate)
        for each, following in pairwise(chain(unplayed, played, [None]))
        if each
    )
    stream = OggStream(codec)
    file.write(stream.headers(vorbis_comments(tags)))
    file.write(
        stream.audio(islice(packets, 2))
    )  # if the first page were the last, Vorbis would be trimmed at its start
    while batch := list(islice(packets, _OGG_BATCH_PACKETS)):
        file.write(stream.audio(batch))
    file.seek(file.tell() - len(stream.last_page))
    file.write(stream.ending())


def _write_mp4(slices: Iterator[Slice], path: Path, tags: PieceTags) -> None:
    """Frames before time 0 become an edit list, by which players pass over them."""
    lead, first, played = split_lead(slices)
    assert first
    unplayed = lead[-(_HE_AAC_PREROLL_FRAMES if first.samples > _AAC_FRAME_SAMPLES else _AAC_PREROLL_FRAMES) :]
    time, time_base = -sum(each.samples for each in unplayed) - first.first, Fraction(1, first.rate)
    options = {"movie_timescale": str(first.rate), "movflags": "+faststart"}
    with av.open(f"file:{path}", "w", "mp4", options=options) as container:
        container.metadata.update(tags.text, track=f"{tags.number}/{tags.total}", keywords=tags.mark)
        with av.open(BytesIO(first.data * 4), "r", "aac") as template:
            stream = container.add_stream_from_template(template.streams.audio[0])
        if tags.cover:
            picture = container.add_mux_stream(
                "png" if tags.cover.media_type == "image/png" else "mjpeg",
                width=tags.cover.width,
                height=tags.cover.height,
            )
            picture.disposition = av.stream.Disposition.attached_pic
            container.mux(_packet(picture, tags.cover.data, 0, 1, time_base))
        for each, following in pairwise(chain(unplayed, played, [None])):
            assert each
            container.mux(_packet(stream, each.data, time, each.samples if following else each.last, time_base))
            time += each.samples


def _packet(stream: av.stream.Stream, data: bytes, time: int, samples: int, time_base: Fraction) -> "av.Packet[Any]":
    packet = av.Packet(data)
    packet.stream, packet.time_base, packet.is_keyframe = stream, time_base, True
    packet.pts, packet.dts, packet.duration = time, time, samples
    return packet
