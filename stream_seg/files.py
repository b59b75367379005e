"""A user's files: finding them, and writing them whole or not at all, and never over another unasked."""

import os
import secrets
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stream_seg.errors import OutputError
from stream_seg.file_names import refuse_unfit

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Only in folders, which also hold covers, playlists and labels. A file that is named is decoded whatever its suffix.
AUDIO_SUFFIXES = (
    ".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".alac", ".amr", ".ape", ".au", ".avi", ".bwf", ".caf", ".dff",
    ".dsf", ".dts", ".eac3", ".flac", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpc",
    ".mpg", ".oga", ".ogg", ".opus", ".rf64", ".spx", ".ts", ".tta", ".w64", ".wav", ".webm", ".wma", ".wv",
)  # fmt: skip
_WINDOWS_OWN_FOLDERS = ("$recycle.bin", "recycler", "system volume information")  # at the top of each of its disks
_WAITS_SECONDS = (0.01, 0.02, 0.04, 0.08, 0.15, 0.3)  # for a virus scanner or a reader to let go of a file


class FileInUseError(OutputError):
    """Windows neither replaces nor renames a file that a program has open."""


def is_hidden(name: str) -> bool:
    """Such as the wastebasket, or the `._` file that macOS puts beside each on a foreign disk."""
    return name.startswith(".") or name.lower() in _WINDOWS_OWN_FOLDERS


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """The files of these kinds in and below a folder, without hidden ones, in one order on all systems."""
    found = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes and not any(map(is_hidden, path.relative_to(folder).parts))
        if os.path.isfile(path)  # noqa: PTH113 - pathlib raises on one that Windows is about to delete
    )
    return sorted(found, key=lambda path: path.parts)


def try_writing(folder: Path) -> None:
    """Raise `OSError` unless a file can be made here.

    On Windows, `os.access` calls every folder writable, and so `tempfile` tries a closed one for hours.
    """
    probe = folder / f".{secrets.token_hex(6)}"
    probe.touch(exist_ok=False)
    _discard(probe)


def patiently(action: Callable[[], object]) -> None:
    """Replace, rename or delete a file, which on Windows fails while anything has it open even for a moment."""
    for seconds in _WAITS_SECONDS:
        with suppress(PermissionError):
            action()
            return
        time.sleep(seconds)
    action()


def _discard(path: Path) -> None:
    with suppress(OSError):
        if path.exists():
            patiently(path.unlink)


def _exists(path: Path) -> OutputError:
    return OutputError(f"{path} exists; choose another name, or replace it with --force")


def refuse_existing(paths: Iterable[Path], *, overwrite: bool = False) -> None:
    """Raise `OutputError` if a result could not take one of these names. Call it before long work."""
    for path in paths:
        refuse_unfit(path)
        if path.is_dir():
            raise OutputError(f"{path} is a folder; name a file")
        if path.is_file() and not overwrite:
            raise _exists(path)


@contextmanager
def new_file(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same suffix. What is written there becomes `path` if the block succeeds."""
    refuse_existing([path], overwrite=overwrite)
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        yield path
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if not overwrite:
            try:
                target.touch(exist_ok=False)  # claims the name; a hard link would too, but FAT has none
            except FileExistsError:
                raise _exists(path) from None
        try:
            patiently(lambda: temporary.replace(target))
        except OSError as error:
            if not overwrite:
                _discard(target)
            if isinstance(error, PermissionError):
                raise FileInUseError(f"cannot replace {path}: it is open in another program, or read-only") from error
            raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        _discard(temporary)


def write_text(path: Path, text: str, *, overwrite: bool = False) -> None:
    """Write UTF-8 through `new_file`, and see it onto the disk before it takes its name."""
    with new_file(path, overwrite=overwrite) as temporary, temporary.open("wb") as file:
        file.write(text.encode(errors="replace"))
        if temporary != path:
            file.flush()
            os.fsync(file.fileno())


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text, and does not run as a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
