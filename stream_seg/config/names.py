"""The names of nodes and sources, which become levels of MQTT topics."""

import re
from pathlib import PurePath
from urllib.parse import urlsplit

from stream_seg.errors import SettingsError

MAX_NAME_CHARACTERS = 80
DEVICE_PREFIX = "device:"


def is_url(source: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", source) is not None


def is_path(source: str) -> bool:
    return not (source == "-" or source.startswith(DEVICE_PREFIX) or is_url(source))


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[: MAX_NAME_CHARACTERS - 8].strip("-")


def default_name(source: str) -> str:
    """A slug of the device, file or URL. A URL's credentials and query, which may be a key, are left out."""
    if source == "-":
        return "stdin"
    if source.startswith(DEVICE_PREFIX):
        return slug(source.removeprefix(DEVICE_PREFIX)) or "default"
    if not is_url(source):
        return slug(PurePath(source).stem) or "file"
    try:
        # Cutting at the last @ also hides a password with an unescaped slash, which urlsplit takes for a path.
        parts = urlsplit("//" + source.partition("://")[2].partition("?")[0].rpartition("@")[2])
        _ = parts.port  # raises where what was taken for host and port is a user and part of a password
    except ValueError:
        return "stream"
    return slug(f"{parts.hostname or ''} {parts.path}") or "stream"


def check_name(name: str, what: str) -> None:
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable() or re.search(r"^\.|[/\\+#]", name):
        raise SettingsError(
            f"{what} {name[:100]!r} cannot be part of a topic: use 1 to {MAX_NAME_CHARACTERS} characters without "
            f"/ \\ + # or a leading dot, such as {slug(name) or 'studio'!r}"
        )
