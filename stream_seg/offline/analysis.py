"""Segmenting one recording."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from stream_seg.analysis.known import Index
from stream_seg.analysis.merging import score_edges
from stream_seg.audio import BLOCK_SIZE, SAMPLE_RATE
from stream_seg.config.analysis import AnalysisSettings
from stream_seg.config.feature_choice import FeatureChoice, feature_weights
from stream_seg.config.load import load_analysis
from stream_seg.events import Score
from stream_seg.labels import Labels
from stream_seg.labels.setlist import ListedTrack
from stream_seg.labels.track_starts import named_sections
from stream_seg.labels.tracklist import tracklist
from stream_seg.offline.arrays import Floats, prefix_sums
from stream_seg.offline.methods import METHODS, Cut, Material, needs_of
from stream_seg.offline.recording import Audio, Needs, Recording, listen
from stream_seg.offline.result import Level, Segmentation

MIXTURE = "mixture"
"""The name of the default feature: timbre, loudness, harmony and rhythm, scaled."""


def feature_name(feature: FeatureChoice | None) -> str:
    """A mix is named as the flag writes it. Raises `SettingsError` for what is no feature."""
    if feature is None or feature == MIXTURE:
        return MIXTURE
    weights = feature_weights(feature)
    names = [each if isinstance(each, str) else getattr(each, "__name__", type(each).__name__) for each in weights]
    if len(names) == 1:
        return names[0]
    return ",".join(f"{name}={weight:g}" for name, weight in zip(names, weights.values(), strict=True))


@dataclass(frozen=True)
class Request:
    """How to segment; it is checked when made. The fields are those of `analyze`, and `channels` count from 1."""

    method: str = "auto"
    segments: int | None = None
    feature: FeatureChoice | None = None
    settings: AnalysisSettings = field(default_factory=AnalysisSettings)
    channels: tuple[int, ...] = ()
    known: Index | None = None
    tracklist: tuple[ListedTrack, ...] = ()

    def __post_init__(self) -> None:
        feature_name(self.needs().features[0])

    def needs(self) -> Needs:
        feature = self.settings.feature if self.feature is None else self.feature
        feature = None if feature == MIXTURE else feature
        needs = needs_of([self.method], [self.segments], self.settings)
        return replace(
            needs, features=[feature], live_feature=feature if METHODS[self.method].follows_feature else None
        )

    def listen(
        self, audio: Audio, progress: Callable[[float], None] | None = None, profile: bool = False, rhythm: bool = False
    ) -> Recording:
        needs = self.needs()
        needs = replace(needs, profile=needs.profile or profile, known=self.known, rhythm=rhythm)
        return listen(audio, needs, self.settings, self.channels, progress)

    def segment(self, recording: Recording) -> Segmentation:
        frames = recording.features[0]
        if len(frames):
            [cut] = METHODS[self.method].run(Material(recording, frames, self.settings), [self.segments])
            cut = self._named(cut, recording) if recording.plays or self.tracklist else cut
        else:
            cut = Cut(np.zeros(1), list)
        return Segmentation(
            method=self.method,
            duration=recording.duration_seconds,
            edges=_seconds(cut.edges),
            labels=tuple(cut.labels()),
            score=score_edges(frames, cut.edges) if len(frames) else Score(0.0, 0.0, 0.0),
            feature=feature_name(self.needs().features[0]),
            values=_values(frames, cut.edges),
            hierarchy=tuple(Level(_seconds(level.edges), tuple(level.labels())) for level in cut.hierarchy),
        )

    def _named(self, cut: Cut, recording: Recording) -> Cut:
        guessed = Labels.from_edges(_seconds(cut.edges), cut.labels())
        if self.tracklist:
            listed = named_sections(self.tracklist, guessed)
        else:
            leading = recording.blends.leading if recording.blends else None
            listed = tracklist(guessed, recording.plays, of_items=self.settings.detect == "items", leading=leading)
        return Cut(
            np.append(np.array(listed.starts) * SAMPLE_RATE / BLOCK_SIZE, cut.edges[-1]), lambda: [*listed.names]
        )


def _seconds(edges: Floats) -> tuple[float, ...]:
    return tuple((edges * BLOCK_SIZE / SAMPLE_RATE).tolist())


def _values(frames: Floats, edges: Floats) -> tuple[tuple[float, ...], ...]:
    """Each segment's mean. A block that an edge cuts counts toward both sides, as it does in DS."""
    whole = edges.astype(np.intp)
    parts = [frames[start:end].sum(axis=0, dtype=np.float64) for start, end in pairwise(whole)]
    if not parts:
        return ()
    sums = prefix_sums(np.array(parts)) + (edges - whole)[:, None] * frames[np.minimum(whole, len(frames) - 1)]
    return tuple(map(tuple, (np.diff(sums, axis=0) / np.diff(edges)[:, None]).tolist()))


def analyze(
    audio: Audio,
    method: str = "auto",
    *,
    segments: int | None = None,
    feature: FeatureChoice | None = None,
    preset: str = "live",
    settings: AnalysisSettings | None = None,
) -> Segmentation:
    """Segment a file, or mono samples at 44.1 kHz.

    >>> silence_then_noise = np.append(np.zeros(51_200), np.random.default_rng(0).normal(0, 0.1, 25_600))
    >>> [round(edge, 2) for edge in analyze(silence_then_noise, "ward", segments=2, feature="rms").edges]
    [0.0, 1.16, 1.74]

    `feature` is a name, a function of 512 samples, or a mapping of those to weights. `settings` replaces the preset.
    """
    request = Request(method, segments, feature, settings or load_analysis(flags={"preset": preset}))
    return request.segment(request.listen(audio))
