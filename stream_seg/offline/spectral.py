"""Spectral clustering of beats (McFee and Ellis, 2014): a hierarchy of segmentations, each with its labels."""

from dataclasses import dataclass

import numpy as np

from stream_seg.audio import BLOCK_SECONDS
from stream_seg.offline.arrays import Floats, Indices, running_mean, span_means
from stream_seg.offline.grid import beat_grid
from stream_seg.offline.profile import FRAME_BLOCKS, Profile
from stream_seg.offline.sections import USUAL_SECONDS
from stream_seg.offline.similarity import along_diagonals, squared_distances

LEVELS = 10
MFCCS = 13
# The semitones end at 2 kHz, so the bands join them, at this much a decibel. More matches by timbre, less by notes.
BAND_WEIGHT = 0.15
# A link must hold for most of this many beats on either side. Longer trusts only long repeats.
DIAGONAL_BEATS = 8
# Labels are put to a vote over this many beats, which removes segments of half that length.
VOTE_BEATS = 9
KMEANS_STARTS = 4
KMEANS_ROUNDS = 30


@dataclass(frozen=True)
class Hierarchy:
    """The edges of the beats in blocks, and for each level from 1 up the cluster of each beat."""

    beats: Floats
    clusters: list[Indices]

    def segments(self, level: int, count: int | None = None) -> tuple[Floats, list[int]]:
        """A level's boundaries in blocks, and its segments' clusters. Past `count`, the shortest join a neighbour."""
        clusters = self.clusters[level - 1]
        starts = np.flatnonzero(np.diff(clusters, prepend=-1))
        kept = clusters[starts].tolist()
        while count and len(starts) > count:
            shortest = int(np.diff(starts, append=len(clusters)).argmin())
            starts = np.delete(starts, max(shortest, 1))
            del kept[shortest]
        return self.beats[starts[1:]], kept

    def level_for(self, count: int | None) -> int:
        """The first level with `count` segments or more; or else that with a count that suits the duration."""
        counts = np.array([len(self.segments(level + 1)[1]) for level in range(len(self.clusters))])
        if count is None:
            usual = self.beats[-1] * BLOCK_SECONDS / USUAL_SECONDS + 1
            return 1 + int(np.abs(np.log(counts / usual)).argmin())
        return 1 + int(np.argmax(np.minimum(counts, count)))


def _repetition(spectra: Floats) -> Floats:
    """Links between mutual nearest neighbours that go on along a diagonal, weighted by their likeness."""
    size = len(spectra)
    distances = squared_distances(np.hstack([spectra, np.vstack([spectra[:1], spectra[:-1]])]))
    for offset in (-2, -1, 0, 1, 2):
        rows = np.arange(max(-offset, 0), size - max(offset, 0))
        distances[rows, rows + offset] = np.inf
    neighbours = min(2 * int(np.sqrt(size)), size // 4)
    reach = np.partition(distances, neighbours, axis=1)[:, neighbours]
    linked = distances <= np.minimum(reach[:, None], reach)
    before, after = along_diagonals(linked.astype(np.float32), DIAGONAL_BEATS)
    return np.asarray((before + after > 1) * np.exp(-distances / (np.median(reach) + 1e-6)))


def _succession(bands_db: Floats) -> Floats:
    """The weight of the link from each beat to the next."""
    bands = bands_db.shape[1]
    cosines = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(MFCCS)) / bands)
    steps = (np.diff(bands_db @ cosines, axis=0) ** 2).sum(axis=1)
    return np.asarray(np.exp(-steps / (2 * np.median(steps) + 1)) + 1e-4)


def _embedding(repetition: Floats, succession: Floats) -> Floats:
    """The first eigenvectors of the normalised Laplacian, where both kinds of link carry equal weight."""
    local = np.append(succession, 0) + np.append(0, succession)
    both = local + repetition.sum(axis=1)
    share = min(float(local @ both / (both @ both)), 0.99)
    graph, rows = np.asarray(repetition * share, np.float32), np.arange(len(succession))
    graph[rows, rows + 1] = graph[rows + 1, rows] = (1 - share) * succession
    scale = graph.sum(axis=1) ** -0.5
    return np.asarray(np.linalg.eigh(graph * scale * scale[:, None])[1][:, : -LEVELS - 1 : -1])


def _kmeans(points: Floats, count: int, rng: np.random.Generator) -> tuple[float, Indices]:
    """The squared error and each point's cluster, from a k-means++ start."""
    centres, nearest = np.empty((count, points.shape[1])), np.ones(len(points))
    for index in range(count):
        centres[index] = points[np.searchsorted(np.cumsum(nearest)[:-1], rng.random() * nearest.sum())]
        distances = ((points - centres[index]) ** 2).sum(axis=1)
        nearest = np.minimum(nearest, distances) if index else distances
    clusters = np.full(len(points), -1)
    for _ in range(KMEANS_ROUNDS):
        previous, clusters = clusters, ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        if (previous == clusters).all():
            break
        members = np.eye(count)[clusters]
        centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
    return float(((points - centres[clusters]) ** 2).sum()), clusters


def _without_flicker(clusters: Indices) -> Indices:
    voted = np.asarray(running_mean(np.eye(clusters.max() + 1)[clusters], VOTE_BEATS).argmax(axis=1))
    starts = np.flatnonzero(np.diff(voted, prepend=-1))
    for start, end in zip(starts[1:], [*starts[2:], len(voted)], strict=False):
        if end - start <= VOTE_BEATS // 2:
            voted[start:end] = voted[start - 1]
    return voted


def spectral_hierarchy(profile: Profile) -> Hierarchy:
    beats = beat_grid(profile)
    if len(beats) <= LEVELS + 1 or not np.ptp(profile.bands_dbfs, axis=0).any():
        return Hierarchy(np.array([0.0, profile.blocks + 1]), [np.zeros(1, np.intp)])
    bands_db = span_means(profile.audible_bands_db(), beats / FRAME_BLOCKS)
    spectra = np.hstack([profile.notes_between(beats / FRAME_BLOCKS), BAND_WEIGHT * bands_db])
    vectors = _embedding(_repetition(spectra), _succession(bands_db))
    rng = np.random.default_rng(0)
    levels = []
    for count in range(1, LEVELS + 1):
        points = vectors[:, :count] / (np.linalg.norm(vectors[:, :count], axis=1, keepdims=True) + 1e-12)
        _, clusters = min((_kmeans(points, count, rng) for _ in range(KMEANS_STARTS)), key=lambda tried: tried[0])
        levels.append(_without_flicker(clusters))
    return Hierarchy(beats, levels)
