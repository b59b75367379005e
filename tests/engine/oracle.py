"""The merge and DS by brute force, straight from their definitions."""

from fractions import Fraction
from itertools import pairwise

import numpy as np


def pair_cost(left, right, cost):
    square = ((left.sum(axis=0) / len(left) - right.sum(axis=0) / len(right)) ** 2).sum()
    return square if cost == "greedy" else square * len(left) * len(right) / (len(left) + len(right))


def merged(frames, edges, segments, cost, fixed=0):
    """Merge the segments between `edges` down to `segments`, sparing the first `fixed` inner edges."""
    edges = list(edges)
    while len(edges) > segments + 1:
        costs = [pair_cost(frames[a:b], frames[b:c], cost) for (a, b), (_, c) in pairwise(pairwise(edges[fixed:]))]
        del edges[1 + fixed + costs.index(min(costs))]
    return edges


def exact(frames):
    """As fractions, so that ties are true ties."""
    return np.array([[Fraction(float(value)) for value in frame] for frame in frames])


def ds(frames, edges):
    frames, starts, total = np.asarray(frames, float), np.arange(len(frames)), 0.0
    for start, end in pairwise(edges):
        shares = (np.minimum(end, starts + 1) - np.maximum(start, starts)).clip(0)
        if shares.any():
            total += shares @ np.linalg.norm(frames - np.average(frames, axis=0, weights=shares), axis=1)
    return total


def score(frames, edges):
    tested, static = ds(frames, edges), ds(frames, np.linspace(edges[0], edges[-1], len(edges)))
    if tested == static:
        return tested, static, 0.0
    return tested, static, 1 - tested / static if tested <= static else -(1 - static / tested)
