import os
import signal

import pytest
from hypothesis import settings

from stream_seg.event_loop import new_loop

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["tests.support.systems", "tests.support.wine", "tests.support.browser", "tests.support.servers"]


def pytest_asyncio_loop_factories():
    return {"loop": new_loop}


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path_factory, monkeypatch):
    """Keep default journals, saved settings and the libraries' cache out of the real home folder."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", os.environ["XDG_DATA_HOME"])
