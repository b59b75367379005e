"""Where the page's marks are kept. Each change goes to the disk at once, so nothing needs saving or recovering."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from stream_seg.evaluation.study import Study
from stream_seg.files import new_file
from stream_seg.labels import Labels, read_labels, write_labels

Marks = dict[float, str]  # a time in seconds, and the name of what begins there


class Notebook(Protocol):
    def playlist(self, number: int) -> dict[str, str | None]:
        """This listener's songs in order, each with its instruction."""

    def read(self, number: int, song: str) -> Marks: ...

    def write(self, number: int, song: str, marks: Marks, duration_seconds: float) -> None: ...


class StudyNotebook:
    """Many listeners' marks, which have no names."""

    def __init__(self, folder: Path, songs: Sequence[str]) -> None:
        self.study = Study(folder)
        self.study.enrol_songs(list(songs))
        self._songs = set(songs)

    def playlist(self, number: int) -> dict[str, str | None]:
        return {
            song: instruction for song, instruction in self.study.assignments(number).items() if song in self._songs
        }

    def read(self, number: int, song: str) -> Marks:
        trial = self.study.listener(number).trials.get(song)
        return dict.fromkeys(trial.marks if trial else (), "")

    def write(self, number: int, song: str, marks: Marks, duration_seconds: float) -> None:
        self.study.save_marks(number, song, list(marks), duration_seconds)


class PlainNotebook:
    """One person's named sections, as a file of Audacity labels per song. A mark at zero names the first."""

    def __init__(self, folder: Path, songs: Sequence[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._paths = {song: folder / f"{song}.txt" for song in songs}
        self._written: dict[Path, bytes] = {}

    def playlist(self, number: int) -> dict[str, str | None]:
        return dict.fromkeys(self._paths)

    def read(self, number: int, song: str) -> Marks:
        path = self._paths[song]
        labels = read_labels(path) if path.exists() else Labels((), ())
        return {0.0: ""} | dict(zip(labels.starts, labels.names, strict=True))

    def write(self, number: int, song: str, marks: Marks, duration_seconds: float) -> None:
        path = self._paths[song]
        if path.exists() and path.read_bytes() != self._written.get(path):
            _keep_copy(path)
        starts = sorted({0.0, *marks})
        labels = Labels(tuple(starts), tuple(marks.get(start, "") for start in starts))
        write_labels(path, labels.until(duration_seconds), overwrite=True)
        self._written[path] = path.read_bytes()


def _keep_copy(path: Path) -> None:
    """A file that this process did not write may be someone's only copy."""
    number = 1
    while (copy := path.with_name(f"{path.name}.{number}.bak")).exists():
        number += 1
    with new_file(copy) as temporary:
        shutil.copyfile(path, temporary)
