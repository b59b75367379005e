"""The names of nodes and sources, which become levels of MQTT topics."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from stream_seg.config.urls import host_of, is_url, resembles_url
from stream_seg.errors import SettingsError

if TYPE_CHECKING:
    from stream_seg.config.source import SourceSettings

MAX_NAME_CHARACTERS = 80
DEVICE_PREFIX = "device:"

_LINK_SUFFIXES = (".m3u", ".m3u8", ".pls", ".asx", ".wax", ".xspf")
_CODE_CHARACTERS = 8  # two of 1,000 URLs on one server then share a code once in 10,000 lists


def is_path(source: str) -> bool:
    return not (source == "-" or source.startswith(DEVICE_PREFIX) or is_url(source))


def is_stream(source: str) -> bool:
    """A URL, or a file of links to some."""
    return is_url(source) or (is_path(source) and source.lower().endswith(_LINK_SUFFIXES))


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[: MAX_NAME_CHARACTERS - 8].strip("-")


def default_name(source: str) -> str:
    """A slug of the device or file. A URL gives its host and port, and a code for the rest, which may hold a key."""
    if source == "-":
        return "stdin"
    if source.startswith(DEVICE_PREFIX):
        return slug(source.removeprefix(DEVICE_PREFIX)) or "default"
    if not is_url(source):
        return slug(PurePath(source).stem) or "file"
    return _with_code(slug(host_of(source.strip())) or "stream", _without_password(source))


def source_names(sources: "Sequence[SourceSettings]") -> list[str]:
    """Each source's own name, or else its default. A name carries a history, so none goes by the order of the list."""
    given: set[str] = set()
    for name in filter(None, (source.name for source in sources)):
        check_name(name, "the source name")
        if name in given:
            raise SettingsError(f"two sources are named {name!r}; give each its own name")
        given.add(name)
    namesakes = defaultdict(list)
    for index, source in enumerate(sources):
        if not source.name:
            namesakes[default_name(source.url)].append(index)
    names = [source.name for source in sources]
    for name, indices in namesakes.items():
        copies = name not in given and all(sources[index] == sources[indices[0]] for index in indices)
        for number, index in enumerate(indices, 1):
            source = sources[index]
            if copies:  # nothing tells them apart, so it does not matter which is which
                names[index] = name if number == 1 else f"{name}-{number}"
            else:
                identity = f"{_without_password(source.url)} {source.preset} {source.input.channels}"
                names[index] = _with_code(name, identity)
    for index, name in enumerate(names):
        if (first := names.index(name)) != index:
            raise SettingsError(
                f"sources {first + 1} and {index + 1} would both be named {name!r}; name them in a settings file"
            )
    return names


def _without_password(url: str) -> str:
    """A new password then keeps the name, and guesses at it cannot be checked against the name."""
    return re.sub(r"^([^/]*//[^/?#:]*):[^/?#]*@", r"\1@", url.strip())


def _with_code(name: str, identity: str) -> str:
    code = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:_CODE_CHARACTERS]
    return f"{name[: MAX_NAME_CHARACTERS - _CODE_CHARACTERS - 6].rstrip('-')}-{code}"


def check_name(name: str, what: str) -> None:
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable() or re.search(r"^\.|[/\\+#]", name):
        if resembles_url(name):
            raise SettingsError(f"{what} looks like a URL; use a short name without / \\ + #, such as 'studio'")
        raise SettingsError(
            f"{what} {name[:100]!r} cannot be part of a topic: use 1 to {MAX_NAME_CHARACTERS} characters without "
            f"/ \\ + # or a leading dot, such as {slug(name) or 'studio'!r}"
        )
