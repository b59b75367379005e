"""Where the page's marks are kept. Each change goes to the disk at once, so nothing needs saving or recovering."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from stream_seg.errors import InputError
from stream_seg.evaluation.study import Study
from stream_seg.labels import READABLE_SUFFIXES, Labels, write_labels
from stream_seg.labels.beside import EDITED_SUFFIX, edited_file, keep_copy, labels_named, read_edited
from stream_seg.text import printable

SAME_MARK_SECONDS = 0.01
USUAL_FOLDER = Path("labels")  # looked in last, for a song that has no label file elsewhere

Marks = dict[float, str]  # a time in seconds, and the name of what begins there


@dataclass(frozen=True)
class Leaf:
    """What a notebook holds on one song."""

    marks: Marks
    end_seconds: float | None = None  # of the last section, where a label file gives it
    note: str = ""  # where the marks come from, and where they go


class Notebook(Protocol):
    options: str
    """The command's options that open this notebook. Waiting changes name it by these, and go to no other."""

    def playlist(self, number: int) -> dict[str, str | None]:
        """This listener's songs in order, each with its instruction."""

    def begun(self, number: int) -> set[str]:
        """The songs that this listener has marked or heard."""

    def read(self, number: int, song: str) -> Leaf: ...

    def write(self, number: int, song: str, leaf: Leaf, duration_seconds: float) -> None: ...


class StudyNotebook:
    """Many listeners' marks, which have no names."""

    def __init__(self, folder: Path, songs: Sequence[str]) -> None:
        self.options = printable(f"--out {folder.resolve()}")
        self.study = Study(folder)
        self.study.enrol_songs(list(songs))
        self._songs = set(songs)

    def playlist(self, number: int) -> dict[str, str | None]:
        return {
            song: instruction for song, instruction in self.study.assignments(number).items() if song in self._songs
        }

    def begun(self, number: int) -> set[str]:
        return set(self.study.listener(number).trials)

    def read(self, number: int, song: str) -> Leaf:
        trial = self.study.listener(number).trials.get(song)
        return Leaf(dict.fromkeys(trial.marks if trial else (), ""))

    def write(self, number: int, song: str, leaf: Leaf, duration_seconds: float) -> None:
        self.study.save_marks(number, song, list(leaf.marks), duration_seconds)


class PlainNotebook:
    """One person's named sections, as a file of Audacity labels per song. A mark at zero names the first.

    Without a folder, each file lies beside its recording, where a library looks for it.
    """

    def __init__(self, folder: Path | None, songs: Mapping[str, Path]) -> None:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            self.options = printable(f"--plain --out {folder.resolve()}")
        else:
            tops = {path.absolute().parents[song.count("/")].resolve() for song, path in songs.items()}
            self.options = printable(f"--plain {' '.join(map(str, sorted(tops)))}")
        self._folder, self._recordings = folder, songs
        self._stems = {song: folder / song if folder else path.with_suffix("") for song, path in songs.items()}
        self._written: dict[Path, bytes] = {}

    def playlist(self, number: int) -> dict[str, str | None]:
        return dict.fromkeys(self._stems)

    def begun(self, number: int) -> set[str]:
        return {song for song, stem in self._stems.items() if _has_label_file(stem)}

    def path(self, song: str) -> Path:
        """Where changes are saved."""
        return self._place(song)[0]

    def labels(self, song: str) -> Labels:
        return self._labels(song)[0]

    def read(self, number: int, song: str) -> Leaf:
        labels, note = self._labels(song)
        return Leaf({0.0: ""} | dict(zip(map(float, labels.starts), labels.names, strict=True)), labels.end, note)

    def write(self, number: int, song: str, leaf: Leaf, duration_seconds: float) -> None:
        marks, end = dict(leaf.marks), leaf.end_seconds
        before = self.labels(song).starts
        if before and before[0] > 0 and len(marks) > 1 and not marks.get(0.0):
            marks.pop(0.0, None)  # the file leaves the song's opening out, and may go on doing so
        else:
            marks.setdefault(0.0, "")
        if end is not None and max(marks) > end - SAME_MARK_SECONDS:
            if all(abs(time - end) >= SAME_MARK_SECONDS for time in marks):
                marks[end] = ""  # what was the last section still ends here
            end = None
        if end is None and max(marks) < duration_seconds:
            end = duration_seconds
        path, starts = self.path(song), sorted(marks)
        if path.exists() and path.read_bytes() != self._written.get(path):
            keep_copy(path)
        write_labels(path, Labels(tuple(starts), tuple(marks[start] for start in starts), end), overwrite=True)
        self._written[path] = path.read_bytes()

    def _place(self, song: str) -> tuple[Path, InputError | None]:
        stem = self._stems[song]
        return (Path(f"{stem}{EDITED_SUFFIX}"), None) if self._folder else edited_file(stem)

    def _labels(self, song: str) -> tuple[Labels, str]:
        """The song's own file or, until it has one, what `analyze` wrote there or beside the recording; and a note."""
        (path, fault), recording = self._place(song), self._recordings[song]
        note = f"Changes are saved in {path}." + (f" The text file is left alone: {fault}." if fault else "")
        if path.exists():
            return read_edited(path), printable(note)
        stems = [self._stems[song], recording, recording.with_suffix("")]
        found = labels_named(stems if self._folder else [*stems, USUAL_FOLDER / song])
        if not found:
            return Labels((), ()), printable(note)
        (labels, source), *others = found.items()
        passed = "".join(f", not {other.name}" for _, other in others)
        return labels, printable(f"These marks are from {source}{passed}. {note}")


def _has_label_file(stem: Path) -> bool:
    """A text file may hold the lyrics."""
    suffixes = {suffix for suffix in READABLE_SUFFIXES if Path(f"{stem}{suffix}").exists()}
    return edited_file(stem)[1] is None if suffixes == {EDITED_SUFFIX} else bool(suffixes)
