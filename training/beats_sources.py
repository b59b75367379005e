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


def _scores(midi_folder: Path) -> Iterator[tuple[str, str, mido.MidiFile]]:
    for path in sorted(midi_folder.rglob("*.mid")):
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


def fill_cache(cache: Path, corpus: Path, midi_folder: Path, soundfonts: list[Path]) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    for recording in recordings(corpus):
        if not (path := cache / f"recording-{recording.stem}.npy").exists():
            _store(path, np.concatenate(list(read_mono(recording))), beats_of_recording(recording))
    # The other programmes stay unheard, for the benchmark.
    for programme in sorted((corpus / "broadcast").glob("*.flac"))[:3]:
        if not (path := cache / f"speech-{programme.stem}.npy").exists():
            _store(path, speech_of(programme), NO_BEATS)
    fonts = np.random.default_rng(0)
    for kind, name, midi in _scores(midi_folder):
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
