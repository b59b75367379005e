"""The build for Windows: what it needs of the system, and that it finds what Linux's finds."""

import json
import os
import subprocess
from importlib.resources import files

import lief
import numpy as np
import pytest

from stream_seg.analysis.kernels import INSTRUCTION_SETS
from tests.engine.items import track
from tests.support import music
from tests.support.programs import stream_seg
from tests.support.systems import WINE

pytestmark = pytest.mark.windows


@pytest.mark.parametrize("build", ["baseline", "avx2"])
def test_the_kernels_need_only_python_and_what_windows_has(build):
    module = lief.PE.parse(str(files("stream_seg") / f"_kernels_{build}.pyd"))
    libraries = {library.name.lower() for library in module.imports}
    assert {name for name in libraries if not name.startswith("api-ms-win-crt-")} == {"kernel32.dll", "python3.dll"}


@pytest.fixture(scope="module")
def programme(tmp_path_factory):
    """Two tracks that differ in tempo and key, then a pause and noise."""
    samples = np.concatenate([track(100, 128, 1), track(80, 120, 0.7), music.silence(2), music.noise(8)])
    return music.write(tmp_path_factory.mktemp("programme") / "programme.flac", samples)


def on_both(*arguments, build=INSTRUCTION_SETS[-1]):
    """What Windows and Linux print, without the clock's time and the ids that are drawn anew for each run."""
    if not (WINE and (python := os.environ.get("STREAM_SEG_LINUX_PYTHON"))):
        pytest.skip("needs Linux's build beside it, as in make test-windows")
    variables = os.environ | {"STREAM_SEG_SIMD": build}
    windows = stream_seg(*arguments, "--json", env=variables, check=True).stdout
    linux = subprocess.check_output(["env", python, "-m", "stream_seg", *arguments, "--json"], env=variables)
    return [
        [json.loads(line) | {"timestamp": None, "id": None} for line in printed.splitlines()]
        for printed in (windows, linux)
    ]


@pytest.mark.parametrize("build", INSTRUCTION_SETS)
@pytest.mark.parametrize("preset", ["live", "broadcast", "mix"])
def test_the_events_are_those_of_linux_to_the_last_digit(programme, preset, build):
    windows, linux = on_both("run", programme, "--fast", "--broker", "none", "--preset", preset, build=build)
    assert "boundary" in {event["event_type"] for event in linux}
    assert windows == linux


@pytest.mark.parametrize("preset", ["live", "broadcast", "mix"])
def test_analyze_finds_the_segments_of_linux(programme, preset):
    (windows,), (linux,) = on_both("analyze", programme, "--preset", preset)
    assert len(linux["labels"]) > 1
    assert (windows["edges"], windows["labels"]) == (linux["edges"], linux["labels"])
    assert windows["score"] == pytest.approx(linux["score"])  # NumPy's own rounding may differ
