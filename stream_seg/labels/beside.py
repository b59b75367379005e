"""Finding the label files that share a recording's name, and keeping those that a user made."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from stream_seg.errors import InputError
from stream_seg.files import new_file
from stream_seg.labels.formats import READABLE_SUFFIXES, read_labels
from stream_seg.labels.model import Labels
from stream_seg.labels.text import reading

EDITED_SUFFIX = ".txt"
"""That of the editor's file, and of Audacity's. It counts where a recording has several that differ."""


def labels_named(stems: Iterable[Path]) -> dict[Labels, Path]:
    """What the label files of the first stem that has any hold, each with its file; the edited one first."""
    found: dict[Labels, Path] = {}
    for stem in stems:
        for suffix in dict.fromkeys([EDITED_SUFFIX, *READABLE_SUFFIXES]):
            with suppress(InputError):  # most are missing, and one may hold the lyrics
                found.setdefault(read_labels(path := Path(f"{stem}{suffix}")), path)
        if found:
            break
    return found


def read_edited(path: Path) -> Labels:
    """An editor's file may be blank."""
    with reading(path) as text:
        is_blank = not text.strip()
    return Labels((), ()) if is_blank else read_labels(path)


def edited_file(stem: Path) -> tuple[Path, InputError | None]:
    """The editor's file beside a recording. If the text file there holds something else, it is another, with why."""
    path = Path(f"{stem}{EDITED_SUFFIX}")
    try:
        if path.exists():
            read_edited(path)
    except InputError as error:
        return path.with_suffix(".csv"), error
    return path, None


def keep_copy(path: Path) -> Path:
    """Of a file that is about to be replaced, and may be someone's only copy."""
    number = 1
    while (copy := path.with_name(f"{path.name}.{number}.bak")).exists():
        number += 1
    with new_file(copy) as temporary:
        shutil.copyfile(path, temporary)
    return copy
