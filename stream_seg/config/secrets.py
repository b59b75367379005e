"""Passwords and tokens, which come from a file or the environment and so stay out of the settings."""

import os
from pathlib import Path

from stream_seg.errors import SettingsError

_LONGEST_SECRET_CHARACTERS = 8192


def read_secret(file: str | None, variable: str | None = None) -> str | None:
    """The first line of `file`, or else the environment variable."""
    if file is None:
        return os.environ.get(variable) or None if variable else None
    try:
        with Path(file).open(encoding="utf-8-sig") as lines:
            secret = lines.readline(_LONGEST_SECRET_CHARACTERS).rstrip("\n")
    except OSError as error:
        raise SettingsError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8 text; save it as that") from None
    if not secret:
        raise SettingsError(f"the first line of {file} is empty; write the secret there")
    return secret
