import ctypes
import math
import time

import pytest

from stream_seg.journal.as_run import as_run
from stream_seg.journal.sessions import read_sessions
from tests.station.journal_run import HOUR, MIDNIGHT, Run
from tests.station.web import Web
from tests.support.systems import WINDOWS


@pytest.fixture
def web():
    with Web() as server:
        yield server


@pytest.fixture
def begin(tmp_path, monkeypatch):
    """Starts a run that writes to the journal."""
    runs = []

    def begin(began=12 * HOUR, **options):
        runs.append(Run(tmp_path, monkeypatch, began, **options))
        return runs[-1]

    yield begin
    for run in runs:
        run._writer.close()


@pytest.fixture
def logs(tmp_path):
    """Reads the as-run logs of those runs."""

    def logs(start=-MIDNIGHT, end=math.inf):
        span = MIDNIGHT + start, MIDNIGHT + end
        return as_run(read_sessions(tmp_path, *span), *span)

    return logs


@pytest.fixture
def zone(monkeypatch):
    """Sets the local time zone, at first to UTC."""
    apply = ctypes.cdll.ucrtbase._tzset if WINDOWS else time.tzset

    def zone(name):
        if WINDOWS and name != "UTC":
            pytest.skip("Windows gives a process no time zone by its name")
        monkeypatch.setenv("TZ", name)
        apply()

    zone("UTC")
    yield zone
    monkeypatch.undo()
    apply()
