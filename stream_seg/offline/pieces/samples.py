"""Cuts decoded audio into FLAC, WAV or AIFF files that, joined again, are its samples."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path, WindowsPath
from typing import Any, NamedTuple

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from stream_seg.errors import InputError
from stream_seg.offline.pieces.run import Run
from stream_seg.offline.pieces.tagging import PieceTags, append_id3_chunk, copy_flac
from stream_seg.sources.decode import LENIENT_TAGS, blaming, read_chunks

_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32, "FLOAT": 32, "DOUBLE": 64}
# The decoder of the analysis gives float32, which cannot hold these.
_WIDE = {"PCM_32": "int32", "DOUBLE": "float64"}
_MAX_FLAC_CHANNELS = 8
_MAX_PLAIN_BYTES = 4e9  # WAV and AIFF count their bytes in 32 bits
_INFO_NAMES = ("title", "artist", "album", "date", "genre")  # what libsndfile can put in a WAV file's own list

Block = tuple[NDArray[Any], int]  # (frames, channels), and their rate


class Encoding(NamedTuple):
    """In libsndfile's words."""

    format: str
    subtype: str

    @property
    def suffix(self) -> str:
        return {"FLAC": ".flac", "AIFF": ".aiff"}.get(self.format, ".wav")


def choose_encoding(path: Path, wanted: str | None, longest_seconds: float) -> Encoding:
    """Unless "flac" or "wav" is wanted: PCM stays PCM, and the rest becomes FLAC if that can hold it."""
    with blaming(str(path)), path.open("rb") as file, av.open(file, "r", **LENIENT_TAGS) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
            raise InputError("it has no audio that FFmpeg can decode")
        decoded, rate, channels = stream.format.name, stream.rate, stream.channels
        is_lossy = not stream.codec_context.codec.lossless
    subtype = {"u8": "PCM_16", "s16": "PCM_16", "s32": "PCM_24"}.get(decoded.removesuffix("p"), "FLOAT")
    format = "FLAC" if is_lossy or subtype != "FLOAT" else "WAV"
    # It fails on a format that only FFmpeg reads.
    with suppress(soundfile.SoundFileError), path.open("rb") as file, soundfile.SoundFile(file) as plain:
        if plain.subtype in _BITS and plain.format != "OGG":
            format, subtype = plain.format if plain.format in ("FLAC", "AIFF", "WAVEX") else "WAV", plain.subtype
    if wanted and not format.startswith(wanted.upper()):
        format = wanted.upper()
    if format == "FLAC" and channels <= _MAX_FLAC_CHANNELS:
        bits = 16 if is_lossy else min(_BITS[subtype], 24)
        return Encoding(format, {8: "PCM_S8", 16: "PCM_16", 24: "PCM_24"}[bits])
    if longest_seconds * rate * channels * _BITS[subtype] / 8 > _MAX_PLAIN_BYTES:
        format = "RF64"
    format = "WAV" if format == "FLAC" else format
    return Encoding(format, "PCM_U8" if subtype == "PCM_S8" and format != "AIFF" else subtype)


def sample_runs(path: Path, boundaries: Sequence[float], encoding: Encoding) -> Iterator[Run]:
    parts = _by_piece(_blocks(path, encoding.subtype), boundaries)
    for (piece, rate, channels), run in groupby(parts, key=lambda part: (part[0], part[1][1], part[1][0].shape[1])):
        yield Run(piece, encoding.suffix, partial(_write, (part[1][0] for part in run), rate, channels, encoding))


def _blocks(path: Path, subtype: str) -> Iterator[Block]:
    if subtype in _WIDE:
        with path.open("rb") as file, soundfile.SoundFile(file) as plain:
            for block in plain.blocks(1 << 16, dtype=_WIDE[subtype], always_2d=True):
                yield block, plain.samplerate
        return
    for chunk in read_chunks(path):
        yield chunk.samples if subtype == "FLOAT" else _whole(chunk.samples, _BITS[subtype]), chunk.rate


def _whole(samples: NDArray[np.float32], bits: int) -> NDArray[np.int32]:
    """libsndfile would scale floats by one step less than the decoder did, so it is given the integers."""
    full = 2 ** (bits - 1)
    whole: NDArray[np.int32] = np.clip(np.rint(np.nan_to_num(samples) * full), -full, full - 1).astype(np.int32)
    return whole << 32 - bits


def _by_piece(blocks: Iterator[Block], boundaries: Sequence[float]) -> Iterator[tuple[int, Block]]:
    """Cut the blocks at the boundaries, and give each part the index of its piece."""
    ends, piece, start_seconds = [*boundaries, math.inf], 0, 0.0
    for samples, rate in blocks:
        done = 0
        while (cut := (ends[piece] - start_seconds) * rate) < len(samples) - 0.5:
            end = max(round(cut), done)
            if end > done:
                yield piece, (samples[done:end], rate)
            done, piece = end, piece + 1
        yield piece, (samples[done:], rate)
        start_seconds += len(samples) / rate


def _write(
    blocks: Iterable[NDArray[Any]], rate: int, channels: int, encoding: Encoding, path: Path, tags: PieceTags
) -> None:
    # FLAC's tags stand before its audio, so that is written aside first.
    untagged = path.with_suffix(".part") if encoding.format == "FLAC" else path
    # By name, since libsndfile reports a full disk only then. It takes text on Windows, and elsewhere any bytes.
    target = str(untagged) if isinstance(untagged, WindowsPath) else os.fsencode(untagged)
    try:
        with soundfile.SoundFile(target, "w", rate, channels, encoding.subtype, format=encoding.format) as sound:
            if encoding.suffix == ".wav":  # for programs that know no ID3 there
                for name in filter(tags.text.get, _INFO_NAMES):
                    setattr(sound, name, tags.text[name])
                sound.tracknumber = f"{tags.number}/{tags.total}"
            for samples in blocks:
                sound.write(samples)
        if untagged == path:
            append_id3_chunk(path, tags)
        else:
            with untagged.open("rb") as file:
                copy_flac(file, path, tags)
    except soundfile.LibsndfileError as error:
        raise OSError(error.error_string) from error
    finally:
        if untagged != path:
            untagged.unlink(missing_ok=True)
