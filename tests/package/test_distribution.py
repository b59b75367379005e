"""The package as users get it: an sdist, and a wheel built from that, installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import music
from tests.support.programs import stream_seg

ROOT = Path(__file__).parents[2]


@pytest.mark.not_in_wine("make test-windows has just built and installed the wheel")
@pytest.mark.timeout(900)
def test_a_wheel_built_from_the_sdist_has_every_file_and_runs(tmp_path):
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.pyd", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True)
    (wheel,) = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    for folder, installed in (("stream_seg", "stream_seg"), ("configs", "stream_seg/configs")):
        files = [path.relative_to(source / folder) for path in (source / folder).rglob("*.*")]
        assert [file for file in files if not (site / installed / file).exists()] == []

    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "import stream_seg.configs as c, stream_seg._kernels_baseline as k; print(c.__file__, k.__file__)"
    assert subprocess.check_output([sys.executable, "-c", where], text=True, **options).count(str(site)) == 2
    path = music.write(tmp_path / "song.wav", music.song()[0])
    done = stream_seg("run", path, "--fast", "--json", "--broker", "none", **options)
    assert "boundary" in {json.loads(line)["event_type"] for line in done.stdout.splitlines()}


def imported_by(*arguments):
    done = stream_seg(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0, done.stderr[-500:]
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_the_live_path_imports_no_offline_library(tmp_path):
    imported = imported_by("run", music.write(tmp_path / "a.wav", music.noise(0.2)), "--broker", "none", "--web", "0")
    assert "numpy" in imported
    assert not imported & {"scipy", "matplotlib", "mir_eval", "dask", "amqtt"}


def test_help_needs_no_extra():
    assert not imported_by("--help") & {"scipy", "matplotlib", "mir_eval", "dask", "supriya_midi", "av"}
