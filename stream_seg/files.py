"""A user's files: finding them, and writing them whole or not at all, and never over another unasked."""

import os
import secrets
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stream_seg.errors import OutputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Only in folders, which also hold covers, playlists and labels. A file that is named is decoded whatever its suffix.
AUDIO_SUFFIXES = (
    ".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".alac", ".amr", ".ape", ".au", ".avi", ".bwf", ".caf", ".dff",
    ".dsf", ".dts", ".eac3", ".flac", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpc",
    ".mpg", ".oga", ".ogg", ".opus", ".rf64", ".spx", ".ts", ".tta", ".w64", ".wav", ".webm", ".wma", ".wv",
)  # fmt: skip


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """The files of these kinds in and below a folder, in order, without hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes and path.is_file()
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _exists(path: Path) -> OutputError:
    return OutputError(f"{path} exists; choose another name, or replace it with --force")


def refuse_existing(paths: Iterable[Path], *, overwrite: bool = False) -> None:
    """Raise `OutputError` if a result could not take one of these names. Call it before long work."""
    for path in paths:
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
        temporary.replace(target)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()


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
