"""Composes labelled radio programmes and DJ mixes, varied in speed, tone, bandwidth and processing."""

from dataclasses import dataclass

import numpy as np
import soxr
from programme_material import Material
from scipy import signal

from stream_seg.audio import SAMPLE_RATE, Samples

SPEECH, MUSIC, NOISE = range(3)


@dataclass(frozen=True)
class Recording:
    samples: Samples
    starts: list[float]  # of each item, in seconds: the middle of its fade
    contents: list[int]


def levelled(samples: Samples, db: float = 0.0) -> Samples:
    """`db` is relative to −20 dBFS."""
    return samples * np.float32(0.1 * 10 ** (db / 20) / (np.sqrt(samples @ samples / len(samples)) + 1e-9))


class Studio:
    def __init__(self, material: Material, seed: int) -> None:
        self._material, self._rng = material, np.random.default_rng(seed)

    def programme(self) -> Recording:
        """Songs, talk and the odd burst of static, joined by cuts and short fades."""
        items = []
        for track in self._some_tracks(10):
            items.append((self._song(track, self._rng.uniform(25, 75)), MUSIC))
            if self._chance(0.35):
                items.append((self._talk(self._rng.uniform(15, 45)), SPEECH))
            if self._chance(0.12):
                items.append((levelled(self._static(self._rng.uniform(12, 25)), self._rng.uniform(-25, 5)), NOISE))
        return self._joined(items, self._rng.choice([0.01, 0.01, 0.5, 1, 2, 3], len(items)))

    def mix(self) -> Recording:
        tracks = [self._excerpt(track, self._rng.uniform(80, 170)) for track in self._some_tracks(10)]
        items = [(levelled(track, self._rng.normal(0, 1)), MUSIC) for track in tracks]
        return self._joined(items, self._rng.uniform(-2, 30, len(items)).clip(0.1))

    def _chance(self, probability: float) -> bool:
        return bool(self._rng.random() < probability)

    def _some_tracks(self, count: int) -> list[Samples]:
        return [self._material.tracks[index] for index in self._rng.permutation(len(self._material.tracks))[:count]]

    def _excerpt(self, whole: Samples, seconds: float, from_start: bool = False, to_end: bool = False) -> Samples:
        speed = self._rng.uniform(0.85, 1.18) if self._chance(0.5) else 1.0
        margin = 4 * SAMPLE_RATE
        size = min(int(seconds * speed * SAMPLE_RATE), len(whole) - 2 * margin)
        start = self._rng.integers(margin, len(whole) - size - margin + 1)
        start = 0 if from_start else len(whole) - size if to_end else start
        samples = whole[start : start + size].astype(np.float32)
        if speed != 1:
            samples = soxr.resample(samples, speed * SAMPLE_RATE, SAMPLE_RATE, "QQ")
        if self._chance(0.5):  # tilts the spectrum either way
            samples[1:] += np.float32(self._rng.uniform(-0.85, 1)) * samples[:-1]
        return samples

    def _song(self, track: Samples, seconds: float) -> Samples:
        song = levelled(self._excerpt(track, seconds, self._chance(0.2), self._chance(0.25)))
        if self._chance(0.12):  # A voice within the band's own level is a vocalist, not a presenter.
            vocals = levelled(self._excerpt(self._voice(), seconds), self._rng.uniform(-10, -1))
            song = song + np.resize(vocals, len(song))
        return levelled(song, self._rng.normal(0, 2))

    def _voice(self) -> Samples:
        return self._material.voices[self._rng.integers(len(self._material.voices))]

    def _talk(self, seconds: float) -> Samples:
        talk = self._excerpt(self._voice(), seconds)
        if self._chance(0.15):
            talk = self._filtered(talk, [300, 3400], "bandpass")
        if self._chance(0.3):
            talk = self._in_a_room(talk)
        if self._chance(0.3):
            talk = self._compressed(talk)
        talk = levelled(talk)
        if self._chance(0.5):
            bed = self._excerpt(self._some_tracks(1)[0], seconds + 1)
            talk += levelled(np.resize(bed, len(talk)), self._rng.uniform(-22, -9))
        elif self._chance(0.6):
            talk += levelled(np.resize(self._static(seconds), len(talk)), self._rng.uniform(-45, -12))
        return levelled(talk, self._rng.normal(0, 2))

    def _static(self, seconds: float) -> Samples:
        """Noise of any colour, perhaps with fading, crackle or a little hum."""
        rng, size = self._rng, 2**18
        octaves = np.log2(np.fft.rfftfreq(size, 1 / SAMPLE_RATE).clip(rng.uniform(5, 100)))
        slope_db = rng.choice([0, 0, -3, -3, -6, 3, 6, rng.uniform(-9, 4)])
        bumps_db = np.interp(octaves, np.arange(5, 15), rng.normal(0, rng.choice([0, 0, 3]), 10))
        spectrum = np.fft.rfft(rng.standard_normal(size, np.float32)) * 10 ** ((slope_db * octaves + bumps_db) / 20)
        static = levelled(np.resize(np.fft.irfft(spectrum).astype(np.float32), int(seconds * SAMPLE_RATE)))
        time = np.arange(len(static), dtype=np.float32) / SAMPLE_RATE
        if self._chance(0.2):
            static = levelled(self._filtered(static, [rng.uniform(100, 500), rng.uniform(2500, 8000)], "bandpass"))
        if self._chance(0.15):
            static *= 1 + rng.uniform(0.1, 0.4) * np.sin(rng.uniform(0.3, 4) * time)
        if self._chance(0.15):
            static[rng.integers(len(static), size=int(seconds * rng.uniform(1, 30)))] += rng.uniform(0.3, 1.5)
        if self._chance(0.1):
            static += rng.uniform(0.005, 0.04) * np.sin(2 * np.pi * float(rng.choice([50, 60])) * time)
        return static

    def _in_a_room(self, samples: Samples) -> Samples:
        size = int(self._rng.uniform(0.15, 0.8) * SAMPLE_RATE)
        response = self._rng.standard_normal(size) * np.logspace(0, -3, size)
        response *= 10 ** (self._rng.uniform(-15, 0) / 20) / np.linalg.norm(response)
        response[0] = 1
        return signal.oaconvolve(samples, response.astype(np.float32))[: len(samples)]

    def _compressed(self, samples: Samples) -> Samples:
        """As a station's processor does it: fast, and by up to 4 to 1."""
        parts = levelled(samples)[: len(samples) // 64 * 64].reshape(-1, 64)
        rate = 1 / self._rng.uniform(20, 200)
        power = signal.lfilter([rate], [1, rate - 1], np.einsum("ij,ij->i", parts, parts) / 64)
        gains = (power + 3e-4) ** -self._rng.uniform(0.15, 0.38)
        return (parts * gains[:, None].astype(np.float32)).ravel()

    @staticmethod
    def _filtered(samples: Samples, hertz: float | list[float], kind: str) -> Samples:
        sections = signal.ellip(6, 0.5, 70, hertz, kind, output="sos", fs=SAMPLE_RATE)
        # The offset keeps the filter out of denormal numbers in digital silence.
        return signal.sosfilt(sections.astype(np.float32), samples + np.float32(1e-9))

    def _joined(self, items: list[tuple[Samples, int]], fades_seconds: np.ndarray) -> Recording:
        parts, starts, done = [items[0][0]], [0.0], 0
        for (following, _), seconds in zip(items[1:], fades_seconds, strict=False):
            last = parts.pop()
            size = min(int(seconds * SAMPLE_RATE), len(last) // 2, len(following) // 3)
            rising = np.sin(np.linspace(0, np.pi / 2, size, dtype=np.float32))
            parts += [last[:-size], last[-size:] * rising[::-1] + following[:size] * rising, following[size:]]
            done += len(last)
            starts.append((done - size / 2) / SAMPLE_RATE)
        samples = np.concatenate(parts)
        if self._chance(0.15):
            samples = levelled(self._compressed(samples))
        if self._chance(0.4):
            samples = self._filtered(samples, float(self._rng.choice([3600, 5000, 6800, 6800, 10_000])), "lowpass")
        return Recording(samples, starts, [content for _, content in items])
