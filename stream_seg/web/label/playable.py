"""Recordings in a form that any browser plays and seeks in exactly, on the timeline that the analysis hears."""

import asyncio
import math
import struct
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr
from aiohttp import web

from stream_seg.audio import SAMPLE_RATE, Chunk, Samples
from stream_seg.errors import InputError, OutputError
from stream_seg.sources.decode import duration_seconds, read_chunks

# Enough copies for a room of listeners, against room on the disk. The latest is kept whatever its size.
MAX_COPIES, MAX_COPIED_BYTES = 16, 2e9
# A song is converted by then, and opens with its true length. A set opens with the length that it states.
PATIENCE_SECONDS = 1.0
_FRAME_BYTES = 4  # stereo, 16 bits
_WAV_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_MAX_WAV_FRAMES = (2**32 - _WAV_HEADER.size) // _FRAME_BYTES
_FULL_RATE_SECONDS = 6 * 3600  # a longer copy would not fit a WAV file, and gets a lower rate
_SENT_BYTES = 2**18
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3}
_MAX_TAG_BYTES = 2**16


class Original:
    """A FLAC or WAV file that is sent as it is."""

    def __init__(self, path: Path, seconds: float) -> None:
        self._path, self._seconds = path, seconds

    @classmethod
    def of(cls, path: Path) -> "Original | None":
        if path.suffix.lower() not in (".flac", ".wav"):
            return None
        with suppress(soundfile.SoundFileError, OSError), path.open("rb") as file:
            info = soundfile.info(file)
            if info.subtype in _SAMPLE_BYTES and info.channels <= 2 and 0 < info.frames < 2**36:
                # A recorder that crashed leaves a WAV header that states too little.
                unstated_bytes = path.stat().st_size - info.frames * info.channels * _SAMPLE_BYTES[info.subtype]
                if info.format in ("FLAC", "WAV") and unstated_bytes < _MAX_TAG_BYTES and info.samplerate <= 96_000:
                    return cls(path, info.duration)
        return None

    async def seconds(self) -> float:
        return self._seconds

    async def likely_seconds(self) -> float:
        return self._seconds

    async def send(self, request: web.Request, seconds: float) -> web.StreamResponse:
        return web.FileResponse(self._path, headers={"Content-Type": f"audio/{self._path.suffix[1:].lower()}"})


class Copy:
    """Decoded samples in a file, which are sent as WAV while it still grows."""

    def __init__(self, recording: Path, path: Path, workers: ThreadPoolExecutor) -> None:
        self.path, self.size, self.is_wanted = path, 0, True
        self._stated_seconds = duration_seconds(recording)
        self._rate = SAMPLE_RATE // math.ceil((self._stated_seconds or 1) / _FULL_RATE_SECONDS)
        self.conversion = asyncio.get_running_loop().run_in_executor(workers, self._convert, recording)

    async def seconds(self) -> float:
        await asyncio.shield(self.conversion)
        return self.size / _FRAME_BYTES / self._rate

    async def likely_seconds(self) -> float:
        await asyncio.wait([self.conversion], timeout=PATIENCE_SECONDS)
        return await self.seconds() if self.conversion.done() or not self._stated_seconds else self._stated_seconds

    async def send(self, request: web.Request, seconds: float) -> web.StreamResponse:
        """The sound is cut or padded to `seconds`, since all ranges that a player asks for must be of one file."""
        header = _wav_header(min(round(seconds * self._rate), _MAX_WAV_FRAMES), self._rate)
        size = 8 + _WAV_HEADER.unpack(header)[1]
        start = stop = 0
        with suppress(ValueError):
            start, stop, _ = request.http_range.indices(size)
        if start >= stop:
            raise web.HTTPRequestRangeNotSatisfiable(headers={"Content-Range": f"bytes */{size}"})
        response = web.StreamResponse(headers={"Content-Type": "audio/wav", "Accept-Ranges": "bytes"})
        response.content_length = stop - start
        if "Range" in request.headers:
            response.set_status(206)
            response.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
        try:
            await response.prepare(request)
            await response.write(header[start:stop])
            for first in range(max(start - len(header), 0), stop - len(header), _SENT_BYTES):
                end = min(first + _SENT_BYTES, stop - len(header))
                while self.size < end and not self.conversion.done():
                    await asyncio.wait([self.conversion], timeout=0.05)
                await response.write(await asyncio.to_thread(self._read, first, end - first))
        except OSError:  # a player hangs up at each seek, and asks again if this copy has made way
            response.force_close()
        return response

    def discard(self) -> None:
        with suppress(OSError):  # Windows keeps one that is being read, and it goes with the folder
            self.path.unlink()

    def _read(self, first: int, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(first)
            return file.read(size).ljust(size, b"\0")

    def _convert(self, recording: Path) -> None:
        try:
            with self.path.open("wb") as file:
                for samples in _stereo(read_chunks(recording), self._rate):
                    if not self.is_wanted:
                        return
                    size = file.write((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
                    file.flush()
                    self.size += size
        except OSError as error:
            raise OutputError(f"cannot write a playable copy in {self.path.parent}: {error.strerror}") from None
        if not self.size:
            raise InputError(f"{recording}: it holds no audio")


class Playables:
    """Converts a recording that needs it when it is first asked for, into a temporary folder that `close` removes."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="stream-seg-label-", ignore_cleanup_errors=True)
        self._workers = ThreadPoolExecutor(4)
        self._numbers = count()
        self._copies: dict[Path, Copy] = {}  # the most recently used last

    def get(self, recording: Path) -> Original | Copy:
        if original := Original.of(recording):
            return original
        copy = self._copies.pop(recording, None)
        if copy and copy.conversion.done() and copy.conversion.exception():
            copy.discard()
            copy = None
        copy = copy or Copy(recording, Path(self._folder.name, f"{next(self._numbers)}.pcm"), self._workers)
        for name, old in list(self._copies.items()):
            size = copy.size + sum(kept.size for kept in self._copies.values())
            if old.conversion.done() and (len(self._copies) >= MAX_COPIES or size > MAX_COPIED_BYTES):
                self._copies.pop(name).discard()
        self._copies[recording] = copy
        return copy

    async def close(self) -> None:
        for copy in self._copies.values():
            copy.is_wanted = False
        await asyncio.gather(*(copy.conversion for copy in self._copies.values()), return_exceptions=True)
        self._workers.shutdown()
        self._folder.cleanup()


def _wav_header(frames: int, rate: int) -> bytes:
    size, form = frames * _FRAME_BYTES, (1, 2, rate, rate * _FRAME_BYTES, _FRAME_BYTES, 16)
    return _WAV_HEADER.pack(b"RIFF", _WAV_HEADER.size - 8 + size, b"WAVE", b"fmt ", 16, *form, b"data", size)


def _stereo(chunks: Iterator[Chunk], to_rate: int) -> Iterator[Samples]:
    for rate, run in groupby(chunks, key=lambda chunk: chunk.rate):
        resampler = soxr.ResampleStream(rate, to_rate, 2)
        for chunk in run:
            samples = np.nan_to_num(chunk.samples, posinf=1, neginf=-1)
            both = samples if chunk.channels == 2 else samples.mean(axis=1, keepdims=True).repeat(2, axis=1)
            yield both if rate == to_rate else resampler.resample_chunk(both)
        yield resampler.resample_chunk(np.zeros((0, 2), np.float32), last=True)
