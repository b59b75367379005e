"""One pass over a recording, which keeps what the methods need and none of the samples."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from stream_seg.analysis.extractor import Rows, mono_samples
from stream_seg.analysis.known import Index
from stream_seg.analysis.mixture import ChosenFeature, FrontEnd
from stream_seg.analysis.segmenter import Segmenter
from stream_seg.audio import BLOCK_SIZE, SAMPLE_RATE, Samples
from stream_seg.config.analysis import AnalysisSettings
from stream_seg.config.feature_choice import FeatureChoice
from stream_seg.errors import InputError
from stream_seg.events import Boundary, Content, Known
from stream_seg.labels.tracklist import Play, plays_of
from stream_seg.offline.arrays import Floats, GrowingRows
from stream_seg.offline.blends import Blends
from stream_seg.offline.profile import Profile, Profiler
from stream_seg.offline.rhythm import Rhythm, RhythmMeter
from stream_seg.sources.decode import duration_seconds, read_mono

Audio = str | os.PathLike[str] | Floats | Iterator[Samples]
"""A file, or mono samples at 44.1 kHz, whole or in pieces."""

_PIECE_SAMPLES = 256 * BLOCK_SIZE
# Without a header, FFmpeg guesses the length of these from their first frames, and may be many times off.
_GUESSED_LENGTH_SUFFIXES = (".mp3", ".aac")


class Limit(NamedTuple):
    seconds: float
    message: str


ANY_METHOD = Limit(25 * 3600, "the limit is 25 hours; cut it up, or follow it with `stream-seg run --fast`")


@dataclass(frozen=True)
class Needs:
    """`features` holds None for the default mixture."""

    features: Sequence[FeatureChoice | None] = (None,)
    profile: bool = False
    live_events: bool = False
    live_feature: FeatureChoice | None = None
    limit: Limit = ANY_METHOD
    known: Index | None = None
    rhythm: bool = False


@dataclass(frozen=True)
class Recording:
    """`profile`, `events`, `plays`, `rhythm` and `blends` are empty unless they were needed."""

    duration_seconds: float
    features: list[Rows]
    profile: Profile
    events: list[Boundary | Content]
    plays: Sequence[Play] = ()
    rhythm: Rhythm | None = None
    blends: Blends | None = None


def _pieces(
    audio: Audio, channels: tuple[int, ...], limit: Limit, progress: Callable[[float], None] | None
) -> Iterator[Samples]:
    if isinstance(audio, str | os.PathLike):
        name, stated_seconds, pieces = str(audio), duration_seconds(audio), read_mono(audio, channels)
        trusted = Path(audio).suffix.lower() not in _GUESSED_LENGTH_SUFFIXES
    elif isinstance(audio, Iterator):
        name, stated_seconds, trusted, pieces = "the audio", None, False, audio
    else:
        whole = mono_samples(audio)
        name, stated_seconds, trusted = "the audio", len(whole) / SAMPLE_RATE, True
        pieces = (whole[start : start + _PIECE_SAMPLES] for start in range(0, len(whole), _PIECE_SAMPLES))
    too_long = InputError(f"{name} is too long: {limit.message}")
    if trusted and stated_seconds and stated_seconds > limit.seconds:
        raise too_long
    sample_count = 0
    for samples in pieces:
        sample_count += len(samples)
        if sample_count > limit.seconds * SAMPLE_RATE:
            raise too_long
        yield samples
        if progress and stated_seconds:
            progress(min(sample_count / SAMPLE_RATE / stated_seconds, 1))


def listen(
    audio: Audio,
    needs: Needs,
    settings: AnalysisSettings,
    channels: tuple[int, ...] = (),
    progress: Callable[[float], None] | None = None,
) -> Recording:
    """`progress` hears the share done, from 0 to 1."""
    chosen = [None if feature is None else ChosenFeature(feature, settings.features) for feature in needs.features]
    tables = [GrowingRows((feature or FrontEnd).dimensions) for feature in chosen]
    front_end = FrontEnd() if needs.profile or needs.rhythm or None in chosen else None
    segmenter = Segmenter(settings=settings, feature=needs.live_feature) if needs.live_events else None
    recogniser = Segmenter(settings=settings) if needs.known else None
    recognised = recogniser.recognise(needs.known) if recogniser and needs.known else []
    blends = Blends() if recogniser and settings.detect != "items" else None  # a spot counts from its first sound
    profiler, sample_count = Profiler(), 0
    meter = RhythmMeter() if needs.rhythm else None
    events: list[Boundary | Content] = []
    kept = Boundary | Content if settings.detect == "items" else Boundary  # only items are named by their content

    for samples in _pieces(audio, channels, needs.limit, progress):
        sample_count += len(samples)
        if front_end:
            measured, mixture = front_end.measure(samples)
            if needs.profile:
                profiler.push(measured)
            if meter:
                meter.push(samples, measured)
        for feature, table in zip(chosen, tables, strict=True):
            table.append(feature.process(samples) if feature else mixture)
        if recogniser:
            recognised += [event for event in recogniser.push(samples) if isinstance(event, Known)]
            if blends:
                blends.push(samples, recogniser.place)
        if segmenter:
            events += [event for event in segmenter.push(samples) if isinstance(event, kept)]
    if segmenter:
        events += [event for event in segmenter.finish() if isinstance(event, kept)]
    recognised += recogniser.finish() if recogniser else []
    plays = plays_of(event for event in recognised if isinstance(event, Known))
    features, rhythm = [table.rows for table in tables], meter.finish() if meter else None
    return Recording(sample_count / SAMPLE_RATE, features, profiler.finish(), events, plays, rhythm, blends)
