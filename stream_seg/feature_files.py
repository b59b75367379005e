"""Writes rows of features as NPZ or CSV."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stream_seg.analysis.extractor import Rows
from stream_seg.audio import BLOCK_SECONDS
from stream_seg.errors import SettingsError
from stream_seg.files import new_file


def write_features(path: Path, runs: Iterable[Rows], columns: Mapping[str, slice], *, overwrite: bool = False) -> int:
    """Write successive runs of an extractor's rows in the format that the suffix names, and count the rows."""
    write = {".npz": _write_npz, ".csv": _write_csv}.get(path.suffix.lower())
    if write is None:
        raise SettingsError(f"cannot tell the format of {path}; end its name with .npz or .csv")
    with new_file(path, overwrite=overwrite) as temporary:
        return write(temporary, runs, columns)


def _write_npz(path: Path, runs: Iterable[Rows], columns: Mapping[str, slice]) -> int:
    # A bytearray grows in place, where joining a list of arrays would hold the result twice.
    buffers = {name: bytearray() for name in columns}
    count = 0
    for rows in runs:
        count += len(rows)
        for name, part in columns.items():
            buffers[name] += rows[:, part].tobytes()
    arrays: dict[str, Any] = {
        name: np.frombuffer(buffers[name], np.float32).reshape(count, part.stop - part.start)
        for name, part in columns.items()
    }
    with path.open("wb") as file:
        np.savez(file, **arrays)
    return count


def _write_csv(path: Path, runs: Iterable[Rows], columns: Mapping[str, slice]) -> int:
    headings = []
    for name, part in columns.items():
        width = part.stop - part.start
        headings += [name] if width == 1 else [f"{name}_{index}" for index in range(width)]
    count = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print("time", *headings, sep=",", file=file)
        for rows in runs:
            times = np.arange(count, count + len(rows)) * BLOCK_SECONDS
            # Nine digits bring back every float32 exactly.
            np.savetxt(file, np.column_stack([times, rows]), ["%.6f", *["%.9g"] * len(headings)], delimiter=",")
            count += len(rows)
    return count
