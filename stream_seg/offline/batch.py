"""Segmenting files and folders."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stream_seg.errors import InputError
from stream_seg.files import AUDIO_SUFFIXES, files_in
from stream_seg.offline.analysis import Request
from stream_seg.offline.crate.track import Corrections, Preparation, corrections_of, prepare
from stream_seg.offline.job import Failure
from stream_seg.offline.jobs import Progress, process_count, run_jobs
from stream_seg.offline.result import Segmentation


@dataclass(frozen=True)
class Picture:
    """A plot to draw: its format, as matplotlib names it, and whether it shows the self-similarity matrix."""

    format: str = "png"
    matrix: bool = False


@dataclass(frozen=True)
class Analyzed:
    path: Path
    segmentation: Segmentation
    picture: bytes | None = None
    preparation: Preparation | None = None


def find_recordings(places: Iterable[str | os.PathLike[str]]) -> dict[str, Path]:
    """The files, and the audio in and below the folders, each under a name that no other has.

    A name is the path within the folder, without its suffix unless that alone tells two files apart.
    """
    found: dict[Path, tuple[Path, Path]] = {}
    for place in map(Path, places):
        paths = files_in(place, AUDIO_SUFFIXES) if place.is_dir() else [place]
        if not paths:
            raise InputError(f"{place}: no audio files are in or below this folder")
        for path in paths:
            found.setdefault(path.absolute(), (path, Path(path.name) if path == place else path.relative_to(place)))
    # Case is ignored, since it is on many disks that results go to.
    stems = Counter(inner.with_suffix("").as_posix().casefold() for _, inner in found.values())
    named: dict[str, Path] = {}
    taken: set[str] = set()
    for path, inner in found.values():
        stem = inner.with_suffix("").as_posix()
        name = base = stem if stems[stem.casefold()] == 1 else inner.as_posix()
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{base}-{number}"
        taken.add(name.casefold())
        named[name] = path
    return named


def _is_single(request: Request) -> bool:
    """Whether each recording is taken for one piece of music, and not for a set or a programme."""
    return request.settings.detect == "sections" and not request.known


def _analyze_file(
    request: Request,
    picture: Picture | None,
    for_dj: bool,
    corrections: Corrections | None,
    progress: Progress,
    path: Path,
) -> tuple[Segmentation, bytes | None, Preparation | None]:
    recording = request.listen(path, progress, profile=picture is not None, rhythm=for_dj and _is_single(request))
    found = request.segment(recording)
    preparation = prepare(path, recording.rhythm, found.to_labels(), request.settings, corrections) if for_dj else None
    if picture is None:
        return found, None, preparation
    from stream_seg.offline.plot import draw

    return found, draw(path.name, recording.profile, found, picture.format, matrix=picture.matrix), preparation


def analyze_files(
    paths: Sequence[Path],
    request: Request | None = None,
    *,
    picture: Picture | None = None,
    for_dj: bool = False,
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: Progress = None,
) -> Iterator[Analyzed | Failure]:
    """Yield a result for each file, in order. `jobs=None` uses every core, and `progress` hears how many are done.

    With `for_dj`, each also gets its `preparation`.
    """
    request = request or Request()

    def within(index: int) -> Progress:
        if progress is None or cluster or process_count(jobs, len(paths)) > 1:
            return None
        return lambda share: progress(index + share)

    def task(index: int, path: Path) -> Callable[[Path], tuple[Segmentation, bytes | None, Preparation | None]]:
        # Read here, since a cluster's workers get the audio alone.
        corrections = corrections_of(path) if for_dj and _is_single(request) else None
        return partial(_analyze_file, request, picture, for_dj, corrections, within(index))

    work = [(task(index, path), path) for index, path in enumerate(paths)]
    for path, result in zip(paths, run_jobs(work, jobs=jobs, cluster=cluster, progress=progress), strict=True):
        yield result if isinstance(result, Failure) else Analyzed(path, *result)
