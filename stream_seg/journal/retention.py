"""Keeps a journal within its limits of age and size."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stream_seg.config.station import JournalSettings
from stream_seg.journal.format import CLIP_FOLDER, OWN_FILE

_CLIP_SHARE = 0.5  # of the size limit, so that a flapping alarm's audio cannot push out the record itself


class _File(NamedTuple):
    written: float
    path: Path
    size: int


def _own_files(folder: Path) -> list[_File]:
    files = []
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # another process prunes here too
                if OWN_FILE.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                    files.append(_File(entry.stat().st_mtime, Path(entry.path), entry.stat().st_size))
    return files


def prune(folder: Path, settings: JournalSettings, spare: Path | None) -> None:
    """Delete the oldest of our own files, but never `spare`."""
    oldest, limit_bytes = time.time() - settings.keep_days * 86_400, settings.max_megabytes * 1e6

    def newest_within(files: list[_File], room_bytes: float) -> list[_File]:
        kept = []
        for file in sorted(files, reverse=True):
            room_bytes -= file.size
            if file.path == spare or (room_bytes >= 0 and file.written >= oldest):
                kept.append(file)
            else:
                with suppress(OSError):  # such as another user's, which must not stop our writing
                    file.path.unlink()
        return kept

    clips = newest_within(_own_files(folder / CLIP_FOLDER), _CLIP_SHARE * limit_bytes)
    newest_within(clips + _own_files(folder), limit_bytes)
