"""The presets: TOML files in `configs/`, which ship in the wheel."""

import tomllib
from importlib.resources import files
from typing import Any

from stream_seg.errors import SettingsError, suggestion

PRESETS = ("live", "broadcast", "mix")


def read_preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise SettingsError(f"unknown preset {name!r}; {suggestion(str(name), PRESETS)}")
    return tomllib.loads(files("stream_seg.configs").joinpath(f"{name}.toml").read_text("utf-8"))
