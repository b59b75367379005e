"""Gathers the audio that the beat tracker is fitted on. Each piece is decoded or rendered once, into a cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
from numpy.typing import NDArray

from benchmarks.beats_labels import Beats, beats_of_recording, recordings, speech_of
from stream_seg.audio import Samples
from stream_seg.sources.decode import read_mono
from training.beats_composer import STYLES, Piece
from training.beats_midi import beats_of, cut, render

MIDI_SECONDS, COMPOSED_SECONDS = 70, 24
PIECES_PER_STYLE, PIECES_WITHOUT_PULSE = 12, 16
MIDI_PACKAGES = ("openttd-openmsx", "planetblupi-music-midi", "simutrans-data")
# Sequenced tracks from the corpus's packages that have no section labels: the tempo, a beat in seconds, whether that is
# known to be a downbeat, and the end of the steady part. Model-labelled: a constant grid was fitted to tracked beats,
# and kept where it meets the track's first sound or nearly all of those beats.
STEADY_TRACKS = {
    "War_of_freedom": (140.0, 0.039, True, 161),
    "Metal_madness": (150.0, 0.037, True, 143),
    "mutilated_mime": (180.0, 0.332, False, 190),
    "internal_degeneration": (190.0, 0.009, True, 220),
    "brainsukker": (135.109, 0.001, True, 425),
    "chaos-fog": (141.161, 0.004, True, 268),
    "desert3": (138.006, 0.904, True, 185),
    "sixtyfour_revisited": (127.0, 0.083, True, 208),
    "neuronal-diving": (130.014, 0.014, True, 248),
    "ninesix": (89.0, 1.69, True, 205),
    "subcities": (135.11, 0.002, False, 455),
    "ridealong": (140.984, 0.003, True, 81),
    "batcave": (119.986, 0.002, True, 160),
}
NO_BEATS = np.zeros((0, 3))


@dataclass(frozen=True)
class Source:
    kind: str  # recording, midi, composed, free (music without a pulse) or speech
    name: str
    samples: NDArray[np.int16]
    beats: Beats


def _store(path: Path, samples: Samples, beats: Beats) -> None:
    np.save(path.with_suffix(".beats.npy"), beats)
    np.save(path, (samples * (32000 / np.abs(samples).max())).astype(np.int16))


def _steady_beats(bpm: float, first: float, is_downbeat: bool, end: float) -> Beats:
    times = np.arange(first, end, 60 / bpm)
    return np.column_stack([times, (np.arange(len(times)) % 4 + 1) * is_downbeat, np.full(len(times), 4)])


def _scores(packages: Path) -> Iterator[tuple[str, str, mido.MidiFile]]:
    for path in sorted(path for package in MIDI_PACKAGES for path in (packages / package).rglob("*.mid")):
        try:
            yield "midi", path.stem, cut(mido.MidiFile(path, clip=True), MIDI_SECONDS)
        except mido.KeySignatureError:
            print(f"{path.name} is left out: mido cannot read it")
    rng = np.random.default_rng(0)
    for number in range(PIECES_PER_STYLE):
        for name, style in STYLES.items():
            yield "composed", f"{name} {number}", Piece(style, COMPOSED_SECONDS, rng).midi()
    for number in range(PIECES_WITHOUT_PULSE):
        yield "free", str(number), cut(Piece(STYLES["ballad"], 60, rng).without_pulse(), COMPOSED_SECONDS)


def fill_cache(cache: Path, corpus: Path, packages: Path, soundfonts: list[Path]) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    for recording in recordings(corpus):
        if not (path := cache / f"recording-{recording.stem}.npy").exists():
            _store(path, np.concatenate(list(read_mono(recording))), beats_of_recording(recording))
    for track in [*packages.glob("*/*.flac"), *packages.rglob("*.ogg")]:
        if track.stem in STEADY_TRACKS and not (path := cache / f"recording-{track.stem}.npy").exists():
            _store(path, np.concatenate(list(read_mono(track))), _steady_beats(*STEADY_TRACKS[track.stem]))
    # The other programmes stay unheard, for the benchmark.
    for programme in sorted((corpus / "broadcast").glob("*.flac"))[:3]:
        if not (path := cache / f"speech-{programme.stem}.npy").exists():
            _store(path, speech_of(programme), NO_BEATS)
    fonts = np.random.default_rng(0)
    for kind, name, midi in _scores(packages):
        soundfont, path = soundfonts[fonts.integers(len(soundfonts))], cache / f"{kind}-{name}.npy"
        if not path.exists() and (beats := NO_BEATS if kind == "free" else beats_of(midi)) is not None:
            _store(path, render(midi, soundfont), beats)


def load_sources(cache: Path) -> list[Source]:
    sources = []
    for labels in sorted(cache.glob("*.beats.npy")):
        stem = labels.name.removesuffix(".beats.npy")
        kind, name = stem.split("-", 1)
        sources.append(Source(kind, name, np.load(cache / f"{stem}.npy", mmap_mode="r"), np.load(labels)))
    return sources
