"""Which beats begin a bar: by the live tracker's bar model, run on the finished grid, and by where sections begin."""

from collections.abc import Sequence

import numpy as np

from stream_seg.analysis.frontend import Records
from stream_seg.analysis.kernels import ffi, lib
from stream_seg.analysis.networks import MODEL_NUMBERS, Networks, input_names
from stream_seg.audio import BLOCK_SECONDS
from stream_seg.offline.arrays import Floats, Indices, span_means

# The model's outputs for the places in a bar of four, and in one of three.
_OUTPUTS = {4: slice(0, 4), 3: slice(4, 7)}
# All evidence is in nats. The model remembers, and so repeats its mistakes: one beat counts for at most this.
SUREST_BEAT = 3.0
SALIENCE_WEIGHT, BOUNDARY_WEIGHT, OPENING_WEIGHT = 2.0, 8.0, 12.0
# For each beat, against bars of three, which DJs seldom play.
THREE_COST = 0.3
# Of a bar with beats missing. Under a constant tempo it must be plain, since it takes a marker of its own.
ODD_BAR_COST, CONSTANT_ODD_BAR_COST = 60.0, 160.0


def bar_places(
    frames: Records,
    states: Records,
    networks: Networks,
    beats: Floats,
    trust: Floats,
    boundaries: Sequence[float],
    is_constant: bool,
) -> tuple[Indices, int]:
    """Each beat's place in its bar, from 0, and the beats in a bar. The first beat is the music's first."""
    heard = trust[:, None] * np.maximum(_log_probabilities(frames, networks, beats), -SUREST_BEAT)
    blocks = beats / BLOCK_SECONDS
    spans = np.column_stack([blocks, blocks + 6]).ravel()
    first = SALIENCE_WEIGHT * trust * span_means(states["bar_salience"], spans)[::2]
    first[0] += OPENING_WEIGHT
    for time in boundaries:
        first[np.abs(beats - time).argmin()] += BOUNDARY_WEIGHT
    readings = []
    for count, outputs in _OUTPUTS.items():
        evidence = heard[:, outputs] - THREE_COST * (count == 3)
        evidence[:, 0] += first
        evidence -= first[:, None] / count
        readings.append((*_best_count(evidence, CONSTANT_ODD_BAR_COST if is_constant else ODD_BAR_COST), count))
    _, places, count = max(readings, key=lambda reading: reading[0])
    return places, count


def _log_probabilities(frames: Records, networks: Networks, beats: Floats) -> Floats:
    """A row for each beat."""
    first_block = min(max(int(beats[0] / BLOCK_SECONDS), 0), len(frames) - 1)
    frames = frames[first_block:]
    counted = np.interp((first_block + 1 + np.arange(len(frames))) * BLOCK_SECONDS, beats, np.arange(len(beats)))
    inputs = np.zeros((len(beats) + 1, len(input_names("bar"))), np.float32)
    count = lib.ss_bar_inputs(
        ffi.from_buffer("ss_frame[]", frames),
        ffi.from_buffer("double[]", counted),
        len(frames),
        ffi.from_buffer("float[]", inputs),
    )
    network, state = networks.pointer.networks[MODEL_NUMBERS["bar"]], ffi.new("ss_network_state *")
    logits = np.zeros((len(beats), lib.ss_network_outputs(network)), np.float32)
    for row, outputs in zip(inputs[:count], logits, strict=False):
        lib.ss_network_run(network, state, ffi.from_buffer("float[]", row), ffi.from_buffer("float[]", outputs))
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True), np.float64)


def _best_count(evidence: Floats, odd_bar_cost: float) -> tuple[float, Indices]:
    """The Viterbi path through the places, with its evidence. A bar may end early, at that cost."""
    totals, before_first = evidence[0], np.zeros(len(evidence), int)
    last = evidence.shape[1] - 1
    costs = np.where(np.arange(last + 1) == last, 0, odd_bar_cost)
    for beat in range(1, len(evidence)):
        before_first[beat] = (totals - costs).argmax()
        totals = np.append((totals - costs).max(), totals[:-1]) + evidence[beat]
    places = [int(totals.argmax())]
    for beat in range(len(evidence) - 1, 0, -1):
        places.append(places[-1] - 1 if places[-1] else before_first[beat])
    return float(totals.max()), np.array(places[::-1])
