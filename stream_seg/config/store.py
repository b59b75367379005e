"""Where a run's settings come from, and where changes to them are saved."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from stream_seg.config.file import MAX_FILE_BYTES, read_text
from stream_seg.config.load import load_settings
from stream_seg.config.names import DEVICE_PREFIX
from stream_seg.config.settings import Settings
from stream_seg.errors import SettingsError
from stream_seg.system import copy_permissions

_HEADING = "# The settings of a plain `stream-seg run`. The live page's set-up changes them, and keeps your comments.\n"
_PRIVATE = 0o600  # a station's URL may hold a password


def saved_file() -> Path:
    return platformdirs.user_config_path("stream-seg", appauthor=False) / "settings.toml"


class SettingsStore:
    """Without a `path`, changes last as long as the process. An `optional` file need not exist yet."""

    def __init__(
        self, path: Path | None, sources: Sequence[str], flags: Mapping[str, Any], *, optional: bool = False
    ) -> None:
        self.path, self.sources, self.flags = path, sources, flags
        self.unsaved_text = ""
        self._optional = optional
        self._default_input: bool | None = None

    def text(self) -> str:
        if self.path is None:
            return self.unsaved_text
        return _HEADING if self._optional and not os.path.lexists(self.path) else read_text(self.path)

    def load(self, text: str | None = None) -> Settings:
        """The settings as they are, or as they would be with this text in the file."""
        if text is not None and len(text.encode()) > MAX_FILE_BYTES:
            raise SettingsError("the settings would be larger than the 1 MiB that their file may be")
        settings = load_settings(
            self.path or Path("the settings"),
            self.sources,
            self.flags,
            default_input=self._default_input is not False,
            text=self.text() if text is None else text,
        )
        if self._default_input is None:  # an emptied list of stations must not open the microphone
            self._default_input = settings.sources[0].url == DEVICE_PREFIX
        return settings

    def protect(self, successor: Path) -> None:
        """Give the file that will replace this one its permissions. On Windows, a first one has its folder's."""
        if self.path and self.path.exists():
            copy_permissions(self.path, successor)
        else:
            successor.chmod(_PRIVATE)
