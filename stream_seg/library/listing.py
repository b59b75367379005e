"""What a library's folder holds just now."""

import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stream_seg.errors import InputError
from stream_seg.files import AUDIO_SUFFIXES, files_in
from stream_seg.labels.formats import READABLE_SUFFIXES
from stream_seg.text import one_line

MAX_RECORDINGS = 5_000


class Version(NamedTuple):
    """A file in one state. Another size or time makes it another version."""

    path: Path
    size: int
    modified_ns: int


class Listed(NamedTuple):
    name: str
    audio: Version
    labels: tuple[Version, ...]


def _key(path: Path) -> str:
    """Disks differ in what they do with letter case and accents."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()


def list_folder(folder: Path) -> list[Listed]:
    """Recordings with a label file come first, so that of two copies that one is named."""
    if not folder.is_dir():
        raise InputError(f"the library {folder} is not a folder")
    recordings: list[Version] = []
    labels: defaultdict[str, list[Version]] = defaultdict(list)
    for path in files_in(folder, {*AUDIO_SUFFIXES, *READABLE_SUFFIXES}):
        with suppress(FileNotFoundError, PermissionError):
            status = path.stat()
            kept = recordings if path.suffix.lower() in AUDIO_SUFFIXES else labels[_key(path.with_suffix(""))]
            kept.append(Version(path, status.st_size, status.st_mtime_ns))
    if len(recordings) > MAX_RECORDINGS:
        raise InputError(
            f"the library {folder} has {len(recordings):,} recordings, and the limit is {MAX_RECORDINGS:,}"
        )

    folders_of: defaultdict[str, set[Path]] = defaultdict(set)
    for audio in recordings:
        folders_of[audio.path.stem].add(audio.path.parent)

    def listed(audio: Version) -> Listed:
        path = audio.path
        name = path.stem if len(folders_of[path.stem]) == 1 else path.relative_to(folder).with_suffix("").as_posix()
        name = unicodedata.normalize("NFC", one_line(name.encode(errors="replace").decode()))
        return Listed(name, audio, (*labels[_key(path.with_suffix(""))], *labels[_key(path)]))

    return sorted(map(listed, recordings), key=lambda each: (not each.labels, each.audio.path.with_suffix("").parts))
