"""Records in 16 bits for as long as those hold every sample, and otherwise in 24.

Nothing else tells the depth. Sound servers and WASAPI hand over floats whatever the card, a 24-bit card may carry
a CD player's 16 bits, and a volume control makes 24 bits of 16 at any moment.
"""

import logging
import secrets
from collections import deque
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stream_seg.audio import Samples
from stream_seg.files import patiently
from stream_seg.sinks.recorder.flac import GrowingFlac

log = logging.getLogger(__name__)

# Each save copies this much into the wider file. More would hold up new audio, and less keep more of it in memory.
COPIED_SECONDS = 30
_COPIED_PER_NEW_FRAME = 20  # or more, where audio comes faster than by the clock


def _whole(samples: Samples, bits: int) -> NDArray[np.int32]:
    """Those beyond full scale are clipped, and NaN is silence."""
    full = 2 ** (bits - 1)
    whole: NDArray[np.int32] = np.rint(np.clip(np.nan_to_num(samples), -1, 1 - 1 / full) * full).astype(np.int32)
    return whole


def in_16_bits(samples: Samples) -> Samples:
    return _whole(samples, 16).astype(np.float32) / np.float32(2**15)


class FittedFlac:
    """A `GrowingFlac` of floats. From the first that needs 24 bits, it is copied by and by into a file that has them.

    Until that one has caught up and takes its name, the first goes on with rounded samples, in case of a crash.
    """

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._channels = rate, channels
        self._flac = GrowingFlac(rate, channels, 16)
        self._wide: GrowingFlac | None = None
        self._wide_suffix = f".24bit-{secrets.token_hex(2)}.flac"
        self._exact_frames = self._new_frames = self.widened_frames = 0
        self._unrounded: deque[NDArray[np.int32]] = deque()  # all that follows the exact frames

    @property
    def encoded_frames(self) -> int:
        return self._flac.encoded_frames

    @property
    def saved_bytes(self) -> int:
        return self._flac.saved_bytes

    def add(self, samples: Samples) -> None:
        whole = _whole(samples, 24)
        if self._flac.bits == 16 and not self._wide and (whole & 255).any():
            self._wide, self._exact_frames = GrowingFlac(self._rate, self._channels, 24), self._flac.added_frames
            if not self._exact_frames:
                self._flac, self._wide = self._wide, None
        if self._wide:
            self._unrounded.append(whole)
            self._new_frames += len(whole)
        self._flac.add(whole if self._flac.bits == 24 else _whole(samples, 16))

    def finish(self) -> None:
        self._flac.finish()

    def save(self, path: Path, *, sync: bool) -> None:
        self._flac.save(path, sync=sync)
        if self._wide and self._catch_up(self._wide, spare := path.with_suffix(self._wide_suffix)):
            self._take_over(self._wide, spare, path)

    def _catch_up(self, wide: GrowingFlac, spare: Path) -> bool:
        """Whether it now has all."""
        stop = min(self._exact_frames, self._flac.encoded_frames)
        if not self._flac.finished:
            step = max(COPIED_SECONDS * self._rate, _COPIED_PER_NEW_FRAME * self._new_frames)
            stop, self._new_frames = min(stop, wide.added_frames + step), 0
        for block in self._flac.read(wide.added_frames, stop) if wide.added_frames < stop else ():
            wide.add(block << 8)
            self._save_wide(wide, spare)
        if wide.added_frames < self._exact_frames:
            return False
        while self._unrounded:
            wide.add(self._unrounded.popleft())
            self._save_wide(wide, spare)
        if self._flac.finished and not wide.finished:
            wide.finish()
        wide.save(spare, sync=True)
        return wide.encoded_frames > 0

    def _save_wide(self, wide: GrowingFlac, spare: Path) -> None:
        wide.save(spare, sync=False)
        self.widened_frames = wide.added_frames

    def _take_over(self, wide: GrowingFlac, spare: Path, path: Path) -> None:
        """Windows replaces no file that is open, so both go on while a player has it."""
        if not self._flac.has_left(path):
            self.close()
            try:
                if self._flac.finished:
                    patiently(lambda: spare.replace(path))
                else:
                    spare.replace(path)
                self._flac, self._wide = wide, None
            except PermissionError:
                pass
            finally:
                self._flac.reopen(path)
                if self._wide:
                    wide.reopen(spare)
        if self._wide and self._flac.finished:
            log.warning("%s is in use or was moved, so it stays at 16 bits; all 24 are in %s", path, spare.name)

    def has_left(self, path: Path) -> bool:
        return self._flac.has_left(path)

    def close(self) -> None:
        self._flac.close()
        if self._wide:
            self._wide.close()
