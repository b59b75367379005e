"""A small synthesiser for dance music in 4/4: drums, bass, chords and a lead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stream_seg.audio import SAMPLE_RATE, Samples

Wave = NDArray[np.float64]
Triad = tuple[int, int, int]  # MIDI notes, root first

A_MINOR, F_MAJOR, C_MAJOR, G_MAJOR = (57, 60, 64), (53, 57, 60), (60, 64, 67), (55, 59, 62)
D_MINOR, E_MINOR = (50, 53, 57), (52, 55, 59)


@dataclass(frozen=True)
class Section:
    """`parts` names any of kick, snare, hats, bass, pad, stabs and lead. There is one chord a bar."""

    name: str
    bars: int
    parts: str
    chords: tuple[Triad, ...] = (A_MINOR, F_MAJOR, C_MAJOR, G_MAJOR)


def _times(seconds: float) -> Wave:
    return np.arange(round(seconds * SAMPLE_RATE), dtype=np.float64) / SAMPLE_RATE


@cache
def _note(pitch: int, seconds: float, harmonics: int, decay_seconds: float, attack_seconds: float = 0.003) -> Wave:
    time = _times(seconds)
    phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * time
    saw: Wave = np.sum([np.sin(number * phase) / number for number in range(1, harmonics + 1)], axis=0)
    fades = np.minimum(np.minimum(time / attack_seconds, (seconds - time) / 0.02), 1)
    return np.asarray(saw * fades * np.exp(-time / decay_seconds))


def _kick() -> Wave:
    time = _times(0.3)
    cycles = 48 * time + 3.2 * (1 - np.exp(-time / 0.03))
    return np.asarray(np.sin(2 * np.pi * cycles) * np.exp(-time / 0.07))


def _noise(rng: np.random.Generator, decay_seconds: float, brightness: int) -> Wave:
    time = _times(6 * decay_seconds)
    hiss = np.diff(rng.standard_normal(len(time) + brightness), brightness) / 2**brightness
    return np.asarray(hiss * np.exp(-time / decay_seconds))


def _bar(parts: list[str], chord: Triad, beat: float, rng: np.random.Generator) -> Iterator[tuple[float, Wave]]:
    """The sounds of one bar, each with its start in beats."""
    for eighth in range(8):
        start = eighth / 2
        if "kick" in parts and eighth % 2 == 0:
            yield start, 0.9 * _kick()
        if "snare" in parts and eighth % 4 == 2:
            yield start, 0.22 * _noise(rng, 0.04, 0)
            yield start, 0.25 * _note(54, 0.15, 2, 0.04)
        if "hats" in parts:
            yield start, (0.16 if eighth % 2 else 0.08) * _noise(rng, 0.015, 2)
        if "bass" in parts:
            yield start, 0.4 * _note(28 + (chord[0] - 28) % 12, 0.48 * beat, 8, 0.4)
        if "stabs" in parts and eighth in (0, 3, 6):
            yield from ((start, 0.13 * _note(pitch, 0.9 * beat, 14, 0.2)) for pitch in chord)
        if "lead" in parts:
            yield start, 0.17 * _note(chord[(0, 2, 1, 2)[eighth % 4]] + 24, 0.45 * beat, 8, 0.25)
    if "pad" in parts:
        yield from ((0, 0.08 * _note(pitch, 4 * beat, 5, 6.0, 0.03)) for pitch in chord)


def section_starts(sections: Sequence[Section], bpm: float) -> list[float]:
    """When each section begins, in seconds, and last when the piece ends."""
    return [float(bars * 240 / bpm) for bars in np.cumsum([0, *(section.bars for section in sections)])]


def render(sections: Sequence[Section], bpm: float, seed: int = 0) -> Samples:
    """Mono at 44.1 kHz."""
    rng = np.random.default_rng(seed)
    beat = 60 / bpm
    starts = section_starts(sections, bpm)
    mix = np.zeros(round(starts[-1] * SAMPLE_RATE))
    for section, section_start in zip(sections, starts, strict=False):
        for bar in range(section.bars):
            chord = section.chords[bar % len(section.chords)]
            for start, wave in _bar(section.parts.split(), chord, beat, rng):
                place = mix[round((section_start + (4 * bar + start) * beat) * SAMPLE_RATE) :][: len(wave)]
                place += rng.uniform(0.92, 1.0) * wave[: len(place)]
    return np.asarray(0.8 * np.tanh(0.7 * mix), np.float32)
