"""Markers for tests that cannot run on every system. `make test-windows` lists what it skipped, with the reasons."""

import ctypes
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

# Each marker: what it means, and whether it skips here.
_MARKERS = {
    "posix": ("needs something that Windows lacks", WINDOWS),
    "windows": ("tests what only Windows does", not WINDOWS),
    "not_in_wine": ("would pass on Windows, but needs something that Wine lacks", WINE),
}
# Files and folders that only Linux runs, and why.
_LINUX_ONLY = {
    "tests/corpus": "the corpus is built on Linux, and is no part of the package",
    "tests/training": "the models are fitted on Linux, by code that is no part of the package",
    "tests/features/test_oracles.py": "needs librosa, which only the dev extra brings",
}


def pytest_ignore_collect(collection_path, config):
    if sys.platform != "linux" and any(collection_path == config.rootpath / path for path in _LINUX_ONLY):
        return True
    return None


def pytest_configure(config):
    for name, (meaning, _) in _MARKERS.items():
        config.addinivalue_line("markers", f"{name}(reason): {meaning}")


def pytest_collection_modifyitems(items):
    for item in items:
        for name, (meaning, skips) in _MARKERS.items():
            if skips and (marker := item.get_closest_marker(name)):
                item.add_marker(pytest.mark.skip(marker.args[0] if marker.args else meaning))
