"""The recordings that the programme networks are fitted on: free music and voices from Debian's packages."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from stream_seg.audio import SAMPLE_RATE, Samples
from stream_seg.errors import InputError
from stream_seg.sources.decode import read_mono

MUSIC_PACKAGES = (
    "asterisk-moh-opsound-g722", "drascula-music", "hyperrogue-music", "nexuiz-music", "singularity-music",
    "warzone2100-music", "wesnoth-1.16-music", "xmoto-data",
)  # fmt: skip
# Each is a package and the files of one voice in it.
VOICES = (
    ("asterisk-core-sounds-fr-g722", "*.g722"),
    ("asterisk-core-sounds-it-g722", "*.g722"),
    ("asterisk-core-sounds-ru-g722", "*.g722"),
    ("asterisk-prompt-fr-armelle", "*.gsm"),
    ("asterisk-prompt-it-menardi-wav", "*.wav"),
    *((f"fillets-ng-data-{language}", f"*-{role}-*.ogg") for language in ("cs", "nl") for role in "mv"),
)
CORPUS_VOICES = (("asterisk-core-sounds-en-g722", "*.g722"), ("asterisk-core-sounds-es-g722", "*.g722"))
# Voice and words a minute for espeak-ng. They stand in for slow and monotonous talkers, whom the recordings lack.
SYNTHETIC_VOICES = (("en-us", 125), ("en+f2", 160), ("pl+m3", 175), ("hi+f4", 135), ("sv+m7", 150), ("tr+f1", 190))
TEXT = Path("/usr/share/common-licenses/GPL-3")
MUSIC_SUFFIXES = {".ogg", ".opus", ".mp3", ".flac", ".g722"}
NOT_SPEECH = ("silence", "beep", "tone", "monkeys")
SHORTEST_TRACK_SECONDS = 60
VOICE_SECONDS = 420


@dataclass(frozen=True)
class Material:
    """Half-precision samples, mapped from the cache."""

    tracks: list[Samples]
    voices: list[Samples]


def gather(corpus: Path, cache: Path) -> dict[str, Material]:
    """By origin. Only `corpus` holds any of the music and voices of the corpus's programmes and mixes."""
    in_corpus = _music_files(corpus / "sections")
    taken = {path.stem for path in in_corpus}
    others = [
        path for name in MUSIC_PACKAGES for path in _music_files(_unpacked(name, cache)) if path.stem not in taken
    ]
    tracks = _tracks(others + _music_files(corpus / "beats"), cache)
    synthetic = [_cached(cache / "voices" / f"{voice[0]}.npy", _synthesised(*voice)) for voice in SYNTHETIC_VOICES]
    return {
        "other": Material(tracks, _voices(VOICES, cache)),
        "synthetic": Material(tracks, synthetic),
        "corpus": Material(_tracks(in_corpus, cache), _voices(CORPUS_VOICES, cache)),
    }


def _unpacked(package: str, cache: Path) -> Path:
    folder = cache / "packages" / package
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", package], cwd=folder.parent, check=True)
        subprocess.run(["dpkg", "-x", next(folder.parent.glob(f"{package}_*.deb")), folder], check=True)
        for archive in list(folder.rglob("*.pk3")):
            shutil.unpack_archive(archive, archive.parent, "zip")
    return folder


def _music_files(folder: Path) -> list[Path]:
    """Sound effects are told from music by their size."""
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in MUSIC_SUFFIXES and path.is_file())
    return list({path.stem: path for path in files if path.stat().st_size > 500_000}.values())


def _cached(path: Path, pieces: Iterable[Samples]) -> Samples:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.concatenate(list(pieces)).astype(np.float16))
    return np.load(path, mmap_mode="r")


def _tracks(files: list[Path], cache: Path) -> list[Samples]:
    tracks = []
    for path in files:
        with suppress(InputError):  # FFmpeg refuses a few of the packages' files.
            # Pieces last about two seconds. Five minutes of each keep the long tracks from outweighing the rest.
            tracks.append(_cached(cache / "tracks" / f"{path.stem}.npy", islice(read_mono(path), 150)))
    return [track for track in tracks if len(track) > SHORTEST_TRACK_SECONDS * SAMPLE_RATE]


def _voices(voices: Iterable[tuple[str, str]], cache: Path) -> list[Samples]:
    return [
        _cached(
            cache / "voices" / f"{package}{pattern.replace('*', '')}.npy", _talk(_unpacked(package, cache), pattern)
        )
        for package, pattern in voices
    ]


def _synthesised(voice: str, words_per_minute: int) -> Iterable[Samples]:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        text = " ".join(TEXT.read_text().split()[100:500])
        subprocess.run(["espeak-ng", "-v", voice, "-s", str(words_per_minute), "-w", file.name, text], check=True)
        yield from read_mono(file.name)


def _talk(folder: Path, pattern: str) -> Iterable[Samples]:
    """The longest recordings, which are whole sentences, at one level and with pauses between them."""
    rng, seconds = np.random.default_rng(0), 0.0
    for path in sorted(folder.rglob(pattern), key=lambda path: (-path.stat().st_size, path)):
        if seconds < VOICE_SECONDS and not any(word in str(path.relative_to(folder)) for word in NOT_SPEECH):
            sentence = np.concatenate(list(read_mono(path)))
            seconds += len(sentence) / SAMPLE_RATE
            yield 0.1 * sentence / sentence.std()
            yield np.zeros(int(rng.exponential(0.2) * SAMPLE_RATE), np.float32)
