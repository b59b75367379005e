"""The stage that all sources share: any rate and channels in, mono at 44.1 kHz out."""

import math
from typing import Any

import numpy as np
import soxr

from stream_seg.analysis.kernels import ffi, lib
from stream_seg.audio import SAMPLE_RATE, Chunk, Samples

SILENCE_DBFS = -120.0
# The level is a running mean over about this long, like a VU meter's.
_LEVEL_SECONDS = 0.3


class Mixdown:
    """Mixes and resamples chunks, whose format may change from one to the next.

    A `prompt` one interpolates, which holds nothing back; the better filter otherwise used delays by up to 19 ms.
    """

    def __init__(self, *, prompt: bool = False) -> None:
        self._prompt = prompt
        self._format: tuple[int, int] | None = None
        self._kernel: Any = None
        self._resampler: Any = None
        self._power = 0.0

    @property
    def level_dbfs(self) -> float:
        return 10 * math.log10(max(self._power, 10 ** (SILENCE_DBFS / 10)))

    def push(self, chunk: Chunk) -> Samples:
        """Return the samples that are ready; the resampler holds a few back."""
        frames, channels = chunk.samples.shape
        if (chunk.rate, channels) != self._format:
            held = self.flush()
            self._begin(chunk.rate, channels)
            return np.concatenate([held, self.push(chunk)])
        mono = np.empty(frames, np.float32)
        if frames:
            energy = lib.ss_mixdown_process(
                self._kernel, ffi.from_buffer("float[]", chunk.samples), frames, ffi.from_buffer("float[]", mono)
            )
            self._power += min(1.0, frames / chunk.rate / _LEVEL_SECONDS) * (energy / frames - self._power)
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def flush(self) -> Samples:
        """Return what is held back, at a gap or at the end."""
        held = np.empty(0, np.float32)
        if self._resampler:
            held = self._resampler.resample_chunk(held, last=True)
            self._resampler.clear()
        return held

    def _begin(self, rate: int, channels: int) -> None:
        kernel = lib.ss_mixdown_new(channels)
        if kernel == ffi.NULL:
            raise MemoryError
        self._kernel = ffi.gc(kernel, lib.ss_mixdown_free)
        # Interpolating from a lower rate would put its images in the audible band.
        quality = "QQ" if self._prompt and rate > SAMPLE_RATE else "HQ"
        self._resampler = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality=quality)
        self._format = rate, channels
