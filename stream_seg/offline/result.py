"""What `analyze` finds."""

import msgspec

from stream_seg.events import Score
from stream_seg.labels import Labels


class Level(msgspec.Struct, frozen=True):
    """One level of the spectral method's hierarchy."""

    edges: tuple[float, ...]
    labels: tuple[str, ...]


class Segmentation(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`edges` are in seconds, from 0 to the end of the last whole block; audio without one has no segments.

    `values` holds each segment's mean of `feature`, on which `score` is measured too.
    """

    method: str
    duration: float
    edges: tuple[float, ...]
    labels: tuple[str, ...]
    score: Score
    feature: str
    values: tuple[tuple[float, ...], ...]
    hierarchy: tuple[Level, ...] = ()

    def to_labels(self) -> Labels:
        """For `stream_seg.labels.write_labels`. The last section, or a lone one, runs to the end of the audio."""
        return Labels.from_edges([0, *self.edges[1:-1], self.duration], self.labels or ["A"])
