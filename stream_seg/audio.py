"""Audio as it passes between the parts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 44_100
BLOCK_SIZE = 512
BLOCK_SECONDS = BLOCK_SIZE / SAMPLE_RATE

Samples = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Chunk:
    """Any number of frames at a source's own rate. `samples` is C-contiguous and shaped (frames, channels)."""

    samples: Samples
    rate: int

    @property
    def channels(self) -> int:
        return int(self.samples.shape[1])

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate
