"""Reads a settings file."""

import os
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from stream_seg.config.names import is_path
from stream_seg.config.urls import resembles_url
from stream_seg.errors import InputError, SettingsError
from stream_seg.file_names import WINDOWS_ROOT
from stream_seg.text import decode_text

MAX_FILE_BYTES = 2**20
_BACKSLASHES = r"between double quotes a backslash is an escape, so put a path in single quotes, as in 'C:\Music'"


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise SettingsError(f"{path} is larger than the 1 MiB that a settings file may be")
        return decode_text(content)
    except OSError as error:
        raise SettingsError(f"cannot read the settings file {path}: {error.strerror}") from None
    except InputError as error:
        raise SettingsError(f"{path}: {error}") from None


def read_file(path: Path, text: str | None = None) -> dict[str, Any]:
    """The file's tables, with each relative path taken from its own folder. `text` stands in for its content."""
    text = read_text(path) if text is None else text
    try:
        values = _parse(text)
        _check_depth(values)
    except RecursionError:
        raise SettingsError(f"{path} is nested too deeply to be a settings file") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    _anchor_paths(values, path.parent)
    return values


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # A word processor or a web page puts in characters that look like the right ones.
        place = re.search(r"line (\d+), column (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1]
        found = line[int(place[2]) - 1 :][:1] if place else ""
        if re.search(r'=\s*"[^"]*\\', line[: int(place[2])] if place else line):
            raise ValueError(f"{error}; {_BACKSLASHES}") from None
        if twice := re.match(r"Cannot declare \('(\w+)',\) twice", str(error)):
            advice = "write [[sources]] for each" if twice[1] == "sources" else "put all its keys under the first"
            raise ValueError(f"it has the heading [{twice[1]}] twice; {advice}") from None
        if found.isascii() and re.match(r"\s*[\w.-]+\s*=\s*[^\s\"'\[{]", line) and "overwrite" not in str(error):
            raise ValueError(f'{error}; a value is "text in quotes", a number with no unit, true or false') from None
        if found.isascii():
            raise
        name = unicodedata.name(found, "character").lower()
        raise ValueError(f"{error}, at the {name}; use plain spaces, and straight quotes around text") from None


def _check_depth(value: Any, levels_left: int = 32) -> None:
    if not levels_left:
        raise RecursionError
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_depth(inner, levels_left - 1)


def _anchored(path: str, folder: Path, key: str) -> str:
    """A path that was written on Windows means the same elsewhere, as far as it can."""
    if not os.path.lexists(folder / path):
        # TOML reads "C:\new\tracks" as a line break and a tab, and halves the start of "\\nas\\music".
        if re.search(r"[\b\t\n\f\r]|^\\(?!\\)", path):
            raise SettingsError(f"the value of {key!r} is misread; {_BACKSLASHES}")
        if WINDOWS_ROOT.match(path):
            return path
        path = path if "/" in path or resembles_url(path) else path.replace("\\", "/")
    return str(folder / os.path.expanduser(path))  # noqa: PTH111 - pathlib raises on an unknown user


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    def anchor(table: Any, key: str) -> None:
        if isinstance(table, dict) and isinstance(path := table.get(key), str) and path != "none" and is_path(path):
            table[key] = _anchored(path, folder, key)

    listed = values.get("sources")
    sources = [source for source in listed if isinstance(source, dict)] if isinstance(listed, list) else []
    for source in sources:
        anchor(source, "url")
    for owner in (values, *sources):
        anchor(owner, "library")
    anchor(values.get("journal"), "path")
    monitor = values.get("monitor")
    receivers = monitor.get("notify") if isinstance(monitor, dict) else None
    owners = (values, *sources, receivers if isinstance(receivers, dict) else {})
    for table in (table for owner in owners for table in owner.values() if isinstance(table, dict)):
        for key in table:
            if key.endswith("_file") or key == "models":
                anchor(table, key)
