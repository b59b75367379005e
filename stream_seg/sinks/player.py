"""Sounds a file in step with its events.

The analysis gets each block when its last sample is due, and a sound card needs it well before its first. So the
player decodes the file for itself, runs ahead by the card's latency, and follows the source's clock.
"""

import asyncio
import logging
import statistics
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from stream_seg import portaudio
from stream_seg.audio import Chunk, Samples
from stream_seg.config.names import is_path
from stream_seg.errors import InputError, OutputError, SettingsError
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus

log = logging.getLogger(__name__)

LATENCY_SECONDS = 0.1  # more rides out a busier process, and misses more of the file's beginning
AHEAD_SECONDS = 5.0
TOLERANCE_SECONDS = 0.015  # less keeps closer step, and jumps audibly more often
TIMINGS = 15  # the card's own timestamps jitter, so a jump follows the median of this many


class Playhead:
    """Hands out the decoded frames that are due. One thread appends, and the sound card's reads."""

    def __init__(self, rate: int) -> None:
        self.rate, self.decoded_frames = rate, 0
        self._pieces: deque[tuple[int, Samples]] = deque()
        self._position: int | None = None
        self._errors: deque[int] = deque(maxlen=TIMINGS)

    def append(self, samples: Samples) -> None:
        self._pieces.append((self.decoded_frames, samples))
        self.decoded_frames += len(samples)

    def read(self, heard_at: float, out: Samples) -> None:
        """Fill `out`, whose first frame will be heard at this time of the stream."""
        due = round(heard_at * self.rate)
        position = due if self._position is None else self._position
        self._errors.append(due - position)
        error = statistics.median_low(self._errors)
        if len(self._errors) == TIMINGS and abs(error) > TOLERANCE_SECONDS * self.rate:
            position += error
            self._errors.clear()
        self._position = position + len(out)
        # A second is kept for a jump backwards.
        while self._pieces and self._pieces[0][0] + len(self._pieces[0][1]) < position - self.rate:
            self._pieces.popleft()
        out.fill(0)
        for index in range(len(self._pieces)):  # not iterated, since the other thread may append
            start, samples = self._pieces[index]
            first, last = max(start, position), min(start + len(samples), self._position)
            if first < last:
                out[first - position : last - position] = samples[first - start : last - start]


class Player(Sink):
    def __init__(self, hub: Hub, read_chunks: Callable[[Path], Iterator[Chunk]]) -> None:
        super().__init__(hub)
        source, *others = hub.settings.sources
        self._path, self._read_chunks = Path(source.url), read_chunks
        if others or not is_path(source.url) or not self._path.is_file() or source.input.raw:
            raise SettingsError("--play needs exactly one source, and that an audio file")
        self._status = OutputStatus("speaker")
        self.outputs = [self._status]
        self._source: SourceStatus | None = None
        self._stream: Any = None

    async def start(self) -> None:
        sounddevice = portaudio.load()
        try:
            device = sounddevice.query_devices(portaudio.default_device("output"))
            self._playhead = Playhead(round(device["default_samplerate"]))
            self._stream = sounddevice.OutputStream(
                self._playhead.rate,
                device=device["index"],
                channels=min(device["max_output_channels"], 2),
                dtype="float32",
                latency=LATENCY_SECONDS,
                callback=self._fill,
            )
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise OutputError(f"--play cannot open the default sound output ({error.args[0]}); is there one?") from None
        self._status.detail = device["name"]

    def on_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        self._source = source  # its clock is known from now on

    async def run(self) -> None:
        pieces, playhead = self._decode(), self._playhead
        while True:
            now = self._source.time if self._source else 0.0
            if playhead.decoded_frames < (now + AHEAD_SECONDS) * playhead.rate and (
                (samples := await asyncio.to_thread(next, pieces, None)) is not None
            ):
                playhead.append(samples)
            else:
                await asyncio.sleep(0.25)
            if self._source and not self._stream.active:
                self._status.healthy, self._status.detail = False, "the sound output has gone"
                log.warning("the sound output has gone; the analysis goes on")
                return

    async def stop(self) -> None:
        self._source = None
        # Closing hangs for good once the sound server has died.
        closing = threading.Thread(target=self._stream.close, name="source", daemon=True)
        closing.start()
        await asyncio.to_thread(closing.join, 1.0)

    def _decode(self) -> Iterator[Samples]:
        rate, channels, resampler = self._playhead.rate, self._stream.channels, None
        source_rate, nothing = rate, np.empty((0, channels), np.float32)
        with suppress(InputError):  # the source meets the same fault, and reports it
            for chunk in self._read_chunks(self._path):
                if chunk.rate != source_rate:
                    if resampler:
                        yield resampler.resample_chunk(nothing, last=True)
                    source_rate, resampler = chunk.rate, soxr.ResampleStream(chunk.rate, rate, channels)
                samples = np.nan_to_num(chunk.samples).clip(-1, 1)
                if chunk.channels != channels:
                    samples = samples.mean(axis=1, keepdims=True).repeat(channels, axis=1)
                yield resampler.resample_chunk(samples) if resampler else samples
        if resampler:
            yield resampler.resample_chunk(nothing, last=True)

    def _fill(self, out: Samples, frames: int, timing: Any, flags: Any) -> None:
        """On the sound card's thread."""
        if (source := self._source) is None:
            out.fill(0)
            return
        # Some drivers give no timestamps.
        latency = timing.outputBufferDacTime - timing.currentTime if timing.currentTime else self._stream.latency
        self._playhead.read(source.now + latency, out)
