"""A study's results: the consensus for each song under each instruction, and how alike the instructions are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stream_seg.errors import InputError
from stream_seg.evaluation.consensus import Consensus, Matrix, correlation_matrix, find_consensus
from stream_seg.evaluation.study import INSTRUCTIONS, MANIFEST, SongMarks, Study
from stream_seg.labels import Labels, read_labels


@dataclass(frozen=True)
class SongResult:
    duration: float | None
    instructions: dict[str, Consensus]
    correlation: Matrix

    def labels(self, instruction: str) -> Labels:
        """Numbered sections, each named with the saliency of the boundary that begins it."""
        inner = [each for each in self.instructions[instruction].boundaries if each.time > 0]
        names = (f"{number} (saliency {each.saliency:.2f})" for number, each in enumerate(inner, 2))
        labels = Labels((0.0, *(each.time for each in inner)), ("1", *names))
        return labels.until(self.duration) if self.duration else labels


@dataclass(frozen=True)
class StudyResult:
    songs: dict[str, SongResult]
    correlation: Matrix  # the mean over the songs


def read_marks(paths: Sequence[Path]) -> dict[str, SongMarks]:
    """Read a study's folder, or one song's label files, which count as listeners under the instruction "global"."""
    if len(paths) == 1 and (paths[0] / MANIFEST).exists():
        if songs := Study(paths[0]).marks_by_song():
            return songs
        raise InputError(f"{paths[0]}: no listener has marked anything yet")
    if folder := next((path for path in paths if path.is_dir()), None):
        raise InputError(f"{folder}: give one folder with a {MANIFEST}, or the label files of one song")
    listeners = [read_labels(path) for path in paths]
    duration = max((labels.end for labels in listeners if labels.end), default=None)
    return {paths[0].stem: SongMarks(duration, {"global": [list(labels.boundaries) for labels in listeners]})}


def summarize(songs: Mapping[str, SongMarks], window_seconds: float | None = None) -> StudyResult:
    results = {}
    for song, heard in songs.items():
        found = {
            name: find_consensus(heard.marks[name], window_seconds) for name in INSTRUCTIONS if name in heard.marks
        }
        results[song] = SongResult(heard.duration_seconds, found, correlation_matrix([found], list(found)))
    used = [name for name in INSTRUCTIONS if any(name in result.instructions for result in results.values())]
    return StudyResult(results, correlation_matrix((result.instructions for result in results.values()), used))
