"""Cuts a span out of the audio log, across its files and gaps."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import av
import numpy as np

from stream_seg.audio import Samples
from stream_seg.errors import InputError
from stream_seg.journal.log.catalogue import Stretch, stretches
from stream_seg.journal.timeline import Interval

MAX_SECONDS = 31 * 86_400.0
PLAYABLE_TYPE = "audio/flac"

_RUN_UP_SECONDS = 0.5  # a decoder needs some packets before the first that is wanted
_WARM_UP_SECONDS = 0.05  # what a new decoder may leave out, which is no cause for a hole at the next seam
_DRIFT_SECONDS = 1.0  # where no audio is missing, the clock may jump by this much without a pause in the clip
_COMMON_RATES = (48_000, 44_100, 32_000)
_ZEROS = 2**16


class _Output(NamedTuple):
    muxer: str
    encoder: str
    bits_per_channel: int = 0  # a second; 0 where nothing is lost
    rates: tuple[int, ...] = ()  # all that it takes, the usual one first


OUTPUTS = {
    ".flac": _Output("flac", "flac"),
    ".wav": _Output("wav", "pcm_s16le"),
    ".mp3": _Output("mp3", "libmp3lame", 96_000, _COMMON_RATES),
    ".m4a": _Output("ipod", "aac", 96_000, _COMMON_RATES),
    ".opus": _Output("ogg", "libopus", 64_000, (48_000,)),
    ".ogg": _Output("ogg", "libopus", 64_000, (48_000,)),
}


class _Part(NamedTuple):
    """A stretch, the silence before it, and the seconds of it that are wanted."""

    stretch: Stretch
    pause: float
    since: float
    until: float


@dataclass(frozen=True, slots=True)
class Clip:
    """From the first to the last audio that the log has of a span. Gaps between are silent."""

    parts: list[_Part]
    start: float
    end: float
    gaps: list[Interval]  # in Unix time
    repeats: list[float]  # the times to which the clock was set back, so that the clip has them twice

    @property
    def seconds(self) -> float:
        return sum(part.pause + part.until - part.since for part in self.parts)

    def write(self, file: Path | IO[bytes], suffix: str) -> None:
        output = OUTPUTS[suffix]
        rate, channels = self._format()
        rate = rate if rate in (output.rates or [rate]) else output.rates[0]
        layout = "mono" if channels == 1 else "stereo"
        target = f"file:{file}" if isinstance(file, Path) else file
        options = {"rf64": "auto"} if suffix == ".wav" else {}
        with av.open(target, "w", output.muxer, container_options=options) as container:
            stream = container.add_stream(output.encoder, rate, layout=layout)
            assert isinstance(stream, av.AudioStream)
            stream.bit_rate, written = output.bits_per_channel * min(channels, 2), 0
            for samples in self._samples(rate, layout):
                frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
                frame.sample_rate, frame.pts, written = rate, written, written + len(samples)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))

    def _format(self) -> tuple[int, int]:
        """The highest rate and the most channels, so that a spell on a poor fallback does not spoil the rest."""
        formats = []
        for stretch in {part.stretch.file.path: part.stretch for part in reversed(self.parts)}.values():
            if frame := next(_Decoder().frames(stretch), None):
                formats.append((frame.sample_rate, frame.layout.nb_channels))
        if not formats:
            raise InputError(f"{self.parts[0].stretch.file.path} is damaged")
        return max(rate for rate, _ in formats), max(channels for _, channels in formats)

    def _samples(self, rate: int, layout: str) -> Iterator[Samples]:
        decoder, channels = _Decoder(), 1 if layout == "mono" else 2
        seconds, written = 0.0, 0
        for stretch, pause, since, until in self.parts:
            first = round((seconds + pause) * rate)
            if not pause and 0 < first - written < _WARM_UP_SECONDS * rate:
                first = written
            seconds += pause + until - since
            # Each part is given its exact length, so that neither damage nor rounding moves the moments after it.
            position, last = first - round(since * rate), round(seconds * rate)
            for samples in _resampled(decoder.frames(stretch), rate, layout):
                wanted = samples[max(first - position, 0) : max(last - position, 0)]
                if len(wanted):
                    yield from _silence(first - written, channels)
                    yield wanted
                    written = max(first, written) + len(wanted)
                if (position := position + len(samples)) >= last and until < stretch.seconds:
                    break
        yield from _silence(round(seconds * rate) - written, channels)


class _Decoder:
    """Lasts from one stretch to the next where it can, since a packet leans on those before it."""

    def __init__(self) -> None:
        self._context: Any = None
        self._last: Stretch | None = None
        self._setup: tuple[object, ...] = ()

    def frames(self, stretch: Stretch) -> Iterator[av.AudioFrame]:
        with suppress(av.FFmpegError, IndexError), stretch.open() as container:
            given = container.streams.audio[0].codec_context
            setup = (given.name, given.sample_rate, given.extradata)
            # The log's own encoder begins anew with each file, which decoders of Opus get over within milliseconds.
            if not (self._context and self._last and stretch.follows(self._last) and setup == self._setup):
                self._context = av.AudioCodecContext.create(given.name, "r")
                self._context.extradata = given.extradata
            self._last, self._setup = stretch, setup
            for packet in container.demux(audio=0):
                with suppress(av.FFmpegError):
                    # A bare copy, since the demuxer takes each stretch for a start that is to be trimmed.
                    yield from self._context.decode(av.Packet(bytes(packet))) if packet.size else ()


def _resampled(frames: Iterator[av.AudioFrame], rate: int, layout: str) -> Iterator[Samples]:
    resampler, known = None, None
    for frame in chain(frames, [None]):
        form = frame and (frame.sample_rate, frame.layout.name, frame.format.name)
        done = resampler.resample(None) if resampler and form != known else []
        if frame:
            if not resampler or form != known:
                resampler, known = av.AudioResampler("flt", layout, rate, frame_size=rate // 4), form
            done += resampler.resample(frame)
        yield from (np.asarray(each.to_ndarray(), np.float32).reshape(each.samples, -1) for each in done)


def _silence(frames: int, channels: int) -> Iterator[Samples]:
    for start in range(0, frames, _ZEROS):
        yield np.zeros((min(_ZEROS, frames - start), channels), np.float32)


def find_clip(journal: Path, source: str, start: float, end: float) -> Clip | None:
    """None if the log has nothing of that span. Where runs overlap, the one that began first is taken."""
    parts: list[_Part] = []
    gaps: list[Interval] = []
    repeats: list[float] = []
    first_time, reached = 0.0, None
    before: Stretch | None = None
    restarted = False  # since the last part
    for stretch in stretches(journal, start - _RUN_UP_SECONDS, end, [source]):
        last = parts[-1].stretch if parts else None
        # A source that is opened anew, also by a reload, begins with what its server had sent before.
        restarted |= before is not None and (before.file.run != stretch.file.run or stretch.stream <= before.stream)
        before = stretch
        since, until = max(reached if restarted and reached else start, stretch.time), min(end, stretch.end)
        if since >= until:
            if not reached:
                parts.append(_Part(stretch, 0.0, stretch.seconds, stretch.seconds))
            continue
        pause = since - (reached or since)
        if pause < -_DRIFT_SECONDS:
            repeats.append(since)
        if pause < 0 or (last and stretch.follows(last) and pause < _DRIFT_SECONDS):
            pause = 0.0
        elif pause > 0.001:
            gaps.append((since - pause, since))
        until_seconds = stretch.seconds if until == stretch.end else until - stretch.time
        parts.append(_Part(stretch, pause, since - stretch.time, until_seconds))
        first_time, reached, restarted = first_time or since, until, False
    return Clip(parts, first_time, reached, gaps, repeats) if reached else None


def playable(journal: Path, source: str, moment: float, seconds: float = 30.0) -> tuple[bytes, float] | None:
    """A file of `PLAYABLE_TYPE` with what the log has of these seconds, and the Unix time at which it begins.

    It takes a fraction of a second, so call it off the event loop.
    """
    if not (clip := find_clip(journal, source, moment, moment + seconds)):
        return None
    clip.write(file := io.BytesIO(), ".flac")
    return file.getvalue(), clip.start
