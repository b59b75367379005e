"""EBU R128 integrated loudness of one item after another, in fixed memory."""

from array import array

import numpy as np

_BLOCK_STEPS = 4  # a gating block is 400 ms, and one begins at every 100 ms step
_ABSOLUTE_GATE_LUFS = -70.0
_RELATIVE_GATE = 0.1  # 10 LU under the mean
_BINS_PER_LU = 20  # the relative gate cuts between bins, so finer ones are more exact and take more memory
_BINS = 80 * _BINS_PER_LU
_RECENT_STEPS = 1_800  # a boundary may be placed this far back; older steps are settled into the histogram


class ItemLoudness:
    def __init__(self) -> None:
        self._times, self._powers = array("d"), array("d")
        self._counts, self._energies = np.zeros(_BINS), np.zeros(_BINS)

    def add(self, time: float, weighted_power: float) -> None:
        """Take the K-weighted power of the 100 ms that begin at `time`."""
        self._times.append(time)
        self._powers.append(weighted_power)
        if len(self._powers) >= 2 * _RECENT_STEPS:
            self._settle(_RECENT_STEPS, keep=_BLOCK_STEPS - 1)

    def close(self, time: float) -> float | None:
        """The loudness in LUFS of all that came before `time`, which is then forgotten. None for silence."""
        self._settle(int(np.searchsorted(np.array(self._times), time - 0.05)), keep=0)
        counts, energies = self._counts, self._energies
        self._counts, self._energies = np.zeros(_BINS), np.zeros(_BINS)
        if not counts.any():
            return None
        loud = energies > counts * _RELATIVE_GATE * energies.sum() / counts.sum()
        return round(float(-0.691 + 10 * np.log10(energies[loud].sum() / counts[loud].sum())), 2)

    def _settle(self, steps: int, keep: int) -> None:
        if steps >= _BLOCK_STEPS:
            blocks = np.convolve(np.array(self._powers[:steps]), np.full(_BLOCK_STEPS, 1 / _BLOCK_STEPS), "valid")
            over_gate = -0.691 + 10 * np.log10(np.maximum(blocks, 1e-20)) - _ABSOLUTE_GATE_LUFS
            bins = np.minimum(over_gate[over_gate > 0] * _BINS_PER_LU, _BINS - 1).astype(np.intp)
            self._counts += np.bincount(bins, minlength=_BINS)
            self._energies += np.bincount(bins, blocks[over_gate > 0], _BINS)
        del self._times[: steps - keep], self._powers[: steps - keep]
