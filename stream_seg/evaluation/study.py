"""The listening study: who hears which song under which instruction, and the folder that keeps their marks."""

import hashlib
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from stream_seg.errors import InputError, SettingsError
from stream_seg.files import write_text
from stream_seg.labels.model import MAX_SECONDS
from stream_seg.labels.text import reading
from stream_seg.text import one_line

VERSION = 1
MANIFEST = "study.json"

INSTRUCTIONS = {
    "pitch": "Mark where the melody, the key or the register changes: where the music moves higher or lower.",
    "timbre": "Mark where the colour or texture of the sound changes, as when an instrument or voice comes or goes.",
    "loudness": "Mark where the volume changes: the music grows louder or softer, stops, or starts.",
    "beat": "Mark where the pulse changes: the tempo, the pace or the rhythm.",
    "global": "Mark where a new idea begins: a new phrase, part, verse or theme, or any large change in the sound.",
}

ListenerNumber = Annotated[int, msgspec.Meta(ge=0, le=999_999)]
Skill = Annotated[int, msgspec.Meta(ge=1, le=5)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=MAX_SECONDS)]


class Trial(msgspec.Struct):
    """One listener's marks in one song."""

    instruction: str
    duration: Seconds
    marks: list[Seconds]


class _Versioned(msgspec.Struct, kw_only=True):
    version: int = VERSION


class Listener(_Versioned, kw_only=True):
    number: ListenerNumber
    name: str
    skill: Skill
    trials: dict[str, Trial] = {}  # by song
    place: str | None = None  # the song opened last


class _Manifest(_Versioned, kw_only=True):
    songs: list[str]  # in the order of their joining, which fixes their instructions


_Stored = TypeVar("_Stored", bound=_Versioned)


@dataclass(frozen=True)
class SongMarks:
    duration_seconds: float | None
    marks: dict[str, list[list[float]]]  # by instruction, a list for each listener


class Study:
    """A folder with study.json and a file per listener. The files are the only state."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def enrol_songs(self, songs: list[str]) -> None:
        """Begin the study, or add songs to it. Those that it has keep their instructions."""
        manifest = self.folder / MANIFEST
        known = _load(manifest, _Manifest).songs if manifest.exists() else []
        _store(manifest, _Manifest(songs=list(dict.fromkeys([*known, *songs]))))

    def assignments(self, number: int) -> dict[str, str]:
        """Each song's instruction, in this listener's order. Five consecutive numbers give each song all five."""
        names = list(INSTRUCTIONS)
        songs = _load(self.folder / MANIFEST, _Manifest).songs
        rotated = {song: names[(place + number) % len(names)] for place, song in enumerate(songs)}
        return dict(sorted(rotated.items(), key=lambda item: hashlib.sha256(f"{number} {item[0]}".encode()).digest()))

    def sign_in(self, number: int, name: str, skill: int) -> Listener:
        """Create a listener, or find again the one with this number and name."""
        if not (name := " ".join(one_line(name).split())):
            raise SettingsError("give your name")
        if not self._path(number).exists():
            _store(self._path(number), Listener(number=number, name=name, skill=skill))
        return self.listener(number, name)

    def has_number(self, number: int) -> bool:
        return self._path(number).exists()

    def has_name(self, name: str) -> bool:
        """Whether someone of this name has marked or heard a song."""
        for path in self.folder.glob("listener-*.json"):
            with suppress(InputError):  # one damaged file must not keep everyone out
                if (listener := _load(path, Listener)).trials and _spelling(listener.name) == _spelling(name):
                    return True
        return False

    def sign_out(self, number: int) -> None:
        """Free the number of someone who did nothing under it, as after mistyping it."""
        if not self.listener(number).trials:
            self._path(number).unlink()

    def listener(self, number: int, name: str | None = None) -> Listener:
        if not self._path(number).exists():
            raise SettingsError(f"listener {number} is not in this study; sign in again")
        listener = _load(self._path(number), Listener)
        if name is not None and _spelling(name) != _spelling(listener.name):
            raise SettingsError(f"number {number} belongs to someone else; check your name and number")
        return listener

    def save_place(self, number: int, song: str) -> None:
        if (listener := self.listener(number)).place != song:
            listener.place = song
            _store(self._path(number), listener)

    def save_marks(self, number: int, song: str, marks: list[float], duration_seconds: float) -> None:
        listener = self.listener(number)
        listener.trials[song] = Trial(self.assignments(number)[song], duration_seconds, sorted(marks))
        _store(self._path(number), listener)

    def marks_by_song(self) -> dict[str, SongMarks]:
        """Everyone's marks, for `find_consensus`."""
        songs: dict[str, SongMarks] = {}
        for path in sorted(self.folder.glob("listener-*.json")):
            for song, trial in _load(path, Listener).trials.items():
                if trial.instruction not in INSTRUCTIONS or Path(song).anchor or ".." in Path(song).parts:
                    raise InputError(f"{path}: {song!r} under {trial.instruction!r} is no trial of a study")
                if trial.marks:
                    marks = songs.setdefault(song, SongMarks(trial.duration, {})).marks
                    marks.setdefault(trial.instruction, []).append(trial.marks)
        return dict(sorted(songs.items()))

    def _path(self, number: int) -> Path:
        return self.folder / f"listener-{number}.json"


def _spelling(name: str) -> list[str]:
    return unicodedata.normalize("NFC", one_line(name)).casefold().split()


def _load(path: Path, kind: type[_Stored]) -> _Stored:
    with reading(path) as text:
        try:
            if msgspec.json.decode(text, type=_Versioned).version > VERSION:
                raise InputError("it was written by a later release of stream-seg; upgrade to read it")
            return msgspec.json.decode(text, type=kind)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"it is not a file of a listening study: {error}") from None


def _store(path: Path, stored: _Versioned) -> None:
    write_text(path, msgspec.json.format(msgspec.json.encode(stored)).decode() + "\n", overwrite=True)
