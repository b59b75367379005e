import json
import os
import subprocess
import sys
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from stream_seg.errors import OutputError, SettingsError
from stream_seg.labels import read_labels
from stream_seg.offline import find_recordings
from stream_seg.offline.exports import Exports
from tests.offline.sounds import STEP_TIMES, analyzed, steps
from tests.support import music
from tests.support.programs import COMMAND, refusal, require, stream_seg
from tests.support.systems import WINDOWS

WARD = ("--method", "ward", "--segments", 3)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "music" / "disc 2").mkdir(parents=True)
    music.write(tmp_path / "music" / "a.wav", steps())
    music.write(tmp_path / "music" / "disc 2" / "b.FLAC", steps(48_000), 48_000)
    (tmp_path / "music" / "cover.jpg").write_text("no audio")
    return tmp_path / "music"


def test_every_export_of_one_run_says_the_same(piece, piece_file, tmp_path):
    outs = [
        part
        for suffix in ["lab", "txt", "csv", "jams", "cue", "xml", "ffmeta"]
        for part in ("--out", tmp_path / f"a.{suffix}")
    ]
    [found] = analyzed(piece_file, *outs, "--split", tmp_path / "parts")
    assert (found["file"], found["method"], found["feature"]) == (str(piece_file), "auto", "mixture")
    assert found["edges"][1:-1] == pytest.approx(piece[1], abs=0.06)
    assert found["score"].keys() == {"ds", "ds_static", "di"}
    starts = pytest.approx(found["edges"][:-1], abs=0.007)
    for suffix in ("lab", "txt", "csv", "jams", "cue"):
        labels = read_labels(tmp_path / f"a.{suffix}")
        assert (list(labels.starts), list(labels.names)) == (starts, found["labels"])
        assert labels.end == pytest.approx(len(piece[0]) / 44_100, abs=0.001)
    memory_cues = ElementTree.parse(tmp_path / "a.xml").findall(".//POSITION_MARK[@Num='-1']")
    assert [float(mark.get("Start")) for mark in memory_cues] == pytest.approx(found["edges"][:-1], abs=0.05)
    probe = [require("ffprobe", "ffmpeg"), "-v", "error", "-show_chapters", "-of", "json", tmp_path / "a.ffmeta"]
    assert [float(each["start_time"]) for each in json.loads(subprocess.check_output(probe))["chapters"]] == starts
    parts = [soundfile.read(path)[0] for path in sorted((tmp_path / "parts").iterdir())]
    assert list(np.cumsum([0, *map(len, parts[:-1])]) / 44_100) == starts
    assert np.array_equal(np.concatenate(parts), soundfile.read(piece_file)[0])


def test_the_table_shows_times_labels_values_and_score(folder):
    heading, columns, *rows = stream_seg("analyze", folder / "a.wav", *WARD, "--feature", "zcr").stdout.splitlines()
    assert "3 segments by ward; DS" in heading
    assert columns.split() == ["start", "end", "length", "label", "zcr"]
    assert [(row.split()[0][:6], row.split()[3]) for row in rows] == [("0:00.0", "A"), ("0:02.0", "B"), ("0:05.0", "C")]
    assert float(rows[2].split()[4]) == pytest.approx(2 * 3000 / 44_100, rel=0.05)


def test_a_bad_file_is_reported_and_the_others_finish(folder, tmp_path):
    (folder / ("broken.mp3" if WINDOWS else "broken\x1b[2J.mp3")).write_text("no audio" * 100)
    outs = ("--out", tmp_path / "out", "--format", "cue", "--format", "lab", "--out", tmp_path / "all.xml")
    done = stream_seg("analyze", folder, *WARD, "--json", "--jobs", 2, *outs)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["file"] for line in lines] == [str(folder / "a.wav"), str(folder / "disc 2" / "b.FLAC")]
    assert [line["edges"][1:-1] for line in lines] == [pytest.approx(STEP_TIMES, abs=0.03)] * 2
    reported, summary = done.stderr.splitlines()
    assert (done.returncode, summary) == (1, "stream-seg: 1 of 3 files failed")
    assert "broken" in reported
    assert "\x1b" not in reported
    written = sorted(path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("*.*"))
    assert written == ["a.cue", "a.lab", "disc 2/b.cue", "disc 2/b.lab"]
    assert len(ElementTree.parse(tmp_path / "all.xml").findall("COLLECTION/TRACK")) == 2


@pytest.mark.posix("needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(folder):
    import pty

    screen, terminal = pty.openpty()
    call, environment = [*COMMAND, "analyze", folder, "--jobs", "1", "--json"], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        seen = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
            while part := file.read(4096):
                seen += part
        assert len([json.loads(line) for line in process.stdout]) == 2
    assert b"1 of 2 done" in seen


def test_plots(folder, tmp_path):
    odd = folder / ("$_odd_$ é.wav" if WINDOWS else os.fsdecode(b"$\\odd$ \xff.wav"))
    (folder / "a.wav").rename(odd)
    (folder / "empty.wav").touch()
    analyzed(folder, *WARD, "--plot", tmp_path / "plots", "--jobs", 1)
    analyzed(odd, "--method", "spectral", "--plot", tmp_path / "matrix.png", "--matrix")
    assert len(list((tmp_path / "plots").rglob("*.png"))) == 3
    plain, with_matrix = imread(tmp_path / "plots" / "disc 2" / "b.png"), imread(tmp_path / "matrix.png")
    assert len(with_matrix) > 3 * len(plain)
    treble = plain[len(plain) // 4, :, :3].mean(axis=1)
    assert treble[len(treble) // 2] > treble[len(treble) // 5] + 0.1, "the noise is brighter up there than the low tone"


def test_settings_choose_the_feature_and_the_channels(tmp_path):
    path = music.write(tmp_path / "a.wav", np.stack([steps(), steps()[::-1]], axis=1))
    (tmp_path / "settings.toml").write_text('[input]\nchannels = [2]\n[analysis]\nfeature = "centroid"\n')
    [found] = analyzed(path, *WARD, "--config", tmp_path / "settings.toml")
    assert (found["feature"], found["edges"][1:-1]) == ("centroid", pytest.approx([1.5, 4.5], abs=0.03))


def test_files_are_replaced_only_when_forced(folder):
    (folder / "a.lab").write_text("mine")
    assert "a.lab exists" in refusal("analyze", folder, "--format", "lab")
    assert sorted(path.name for path in folder.rglob("*.lab")) == ["a.lab"]
    assert (folder / "a.lab").read_text() == "mine"
    analyzed(folder, *WARD, "--format", "lab", "--force", "--jobs", 1)
    assert read_labels(folder / "a.lab").names == read_labels(folder / "disc 2" / "b.lab").names == ("A", "B", "C")


def test_a_lone_bad_file_is_one_line(tmp_path):
    assert "gone.wav: No such file" in refusal("analyze", tmp_path / "gone.wav")
    assert "no audio files" in refusal("analyze", tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"out": ["a.lab"]}, "there are 2 recordings"),
        ({"out": ["a.docx"]}, "a file that ends in"),
        ({"formats": ["chapter"]}, "did you mean 'chapters'"),
        ({"plot": "a.png"}, "there are 2 recordings"),
        ({"matrix": True}, "also give --plot"),
        ({"split": "a.wav"}, "takes a folder"),
    ],
)
def test_wrong_destinations_are_refused(folder, options, cause):
    paths = {key: folder / value for key, value in options.items() if key in ("plot", "split")}
    with pytest.raises((SettingsError, OutputError), match=cause):
        Exports(
            find_recordings([folder]), **options | paths | {"out": [folder / out for out in options.get("out", [])]}
        )


def test_not_even_force_replaces_a_recording(folder):
    with pytest.raises(SettingsError, match="is one of the recordings"):
        Exports(find_recordings([folder / "a.wav"]), out=[folder / "a.wav"], formats=["lab"], overwrite=True)


def test_recordings_with_one_name_get_results_of_their_own(tmp_path):
    for name in ("one/a.wav", "one/a.mp3", "one/b.wav", "two/B.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_recordings([tmp_path / "one", tmp_path / "two", tmp_path / "one/a.wav"])
    assert list(found) == ["a.mp3", "a.wav", "b.wav", "B.wav-2"]


@pytest.mark.parametrize(
    ("flags", "extra"),
    [(["--method", "spectral"], None), (["--plot", "a.png"], "plot"), (["--cluster", "x"], "cluster")],
)
def test_only_plots_and_clusters_need_an_extra(folder, flags, extra):
    hide = "import sys; sys.modules.update(dict.fromkeys(['scipy', 'matplotlib', 'distributed', 'mir_eval']))"
    call = [sys.executable, "-c", f"{hide}; from stream_seg.cli.main import main; main()", "analyze", "a.wav", *flags]
    done = subprocess.run(call, capture_output=True, text=True, cwd=folder)
    assert (done.returncode, len(done.stderr.splitlines())) == ((1, 1) if extra else (0, 0))
    assert (f'pip install ".[{extra}]"' in done.stderr) == bool(extra)
