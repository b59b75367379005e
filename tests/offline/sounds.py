"""Audio with plain changes, and ways to read results."""

import json
from itertools import pairwise

import numpy as np

from tests.support import music
from tests.support.programs import stream_seg

STEP_TIMES = [2.0, 5.0]


def steps(rate=44_100):
    """A low tone, noise and a high tone, changing at STEP_TIMES."""
    return np.concatenate([music.tone(2, 220, rate=rate), music.noise(3, rate=rate), music.tone(1.5, 3000, rate=rate)])


def analyzed(*arguments, **options):
    """The lines of a successful `analyze --json`."""
    done = stream_seg("analyze", *arguments, "--json", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def distances(times, edges):
    """From each time to the nearest edge."""
    return np.abs(np.subtract.outer(times, edges)).min(axis=1)


def ds_by_hand(frames, edges):
    """The thesis's DS, and the segments' means; edges are in frames."""
    total, means, starts = 0.0, [], np.arange(len(frames))
    for start, end in pairwise(edges):
        weights = np.clip(np.minimum(starts + 1, end) - np.maximum(starts, start), 0, None)
        means.append(np.average(frames.astype(float), axis=0, weights=weights))
        total += weights @ np.linalg.norm(frames - means[-1], axis=1)
    return total, np.array(means)
