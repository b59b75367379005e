"""Cuts a recording into a named, tagged file for each section, and loses nothing between them."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from stream_seg.errors import InputError, OutputError, SettingsError, suggestion
from stream_seg.files import new_file, patiently, refuse_existing
from stream_seg.labels import Labels
from stream_seg.labels.setlist import ListedTrack
from stream_seg.offline.pieces.copies import copied_runs
from stream_seg.offline.pieces.naming import Naming
from stream_seg.offline.pieces.samples import choose_encoding, sample_runs
from stream_seg.offline.pieces.slices import copied_suffix

SPLIT_FORMATS = ("flac", "wav")


def split_recording(
    audio: str | os.PathLike[str],
    labels: Labels,
    stem: str | os.PathLike[str],
    *,
    format: str | None = None,
    tracks: Mapping[str, ListedTrack] | None = None,
    own_folder: bool = False,
    overwrite: bool = False,
    inputs: Collection[Path] = (),
) -> list[Path]:
    """Write the pieces in the recording's own codec, or else in `format`, "flac" or "wav", and return their paths.

    They are STEM-01, STEM-02 and so on. If sections have names they are "01 Artist - Title", in STEM's folder or,
    with `own_folder`, in the folder STEM. `tracks` tells more of sections by their names. Where a stream changes its
    rate or channels within a piece, the piece goes on in STEM-01.2. With `overwrite`, the pieces of an earlier split
    go, but never one of the `inputs`, which are resolved paths.
    """
    path, stem = Path(audio), Path(stem)
    if format not in (None, *SPLIT_FORMATS):
        raise SettingsError(f"unknown format of pieces {format!r}; {suggestion(format or '', SPLIT_FORMATS)}")
    if not labels.starts:
        return []
    if not path.is_file():
        raise InputError(f"{path}: only a file can be split, since it is read twice")
    if not format and (suffix := copied_suffix(path)):
        runs = copied_runs(path, labels.boundaries)
    else:
        encoding = choose_encoding(path, format, max(end - start for start, end, _ in labels.sections()))
        suffix, runs = encoding.suffix, sample_runs(path, labels.boundaries, encoding)
    naming = Naming(path, labels.names, stem, stem if own_folder else stem.parent, tracks or {})
    earlier = set(naming.earlier_pieces())
    affected = sorted(earlier | {naming.path(piece, suffix) for piece in range(len(labels.starts))})
    _refuse_inputs(affected, path, inputs)
    refuse_existing(affected, overwrite=overwrite)

    paths: list[Path] = []
    parts: Counter[int] = Counter()
    for run in runs:
        parts[run.piece] += 1
        paths.append(naming.path(run.piece, run.suffix, parts[run.piece]))
        _refuse_inputs(paths[-1:], path, inputs)
        with new_file(paths[-1], overwrite=overwrite) as temporary:
            run.write(temporary, naming.tags(run.piece, paths[-1]))
    # Where a disk ignores letter case, an old name may now lead to a new piece.
    for stale in earlier.difference(paths):
        if stale.exists() and not any(map(stale.samefile, paths)):
            try:
                patiently(stale.unlink)
            except OSError as error:
                raise OutputError(f"cannot remove the earlier piece {stale}: {error.strerror}") from error
    return paths


def _refuse_inputs(pieces: Iterable[Path], recording: Path, inputs: Collection[Path]) -> None:
    for piece in pieces:
        if piece.resolve() in inputs or piece.resolve() == recording.resolve():
            raise OutputError(f"a piece of {recording} would replace the recording {piece}; split into another folder")
