import csv
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stream_seg import Extractor
from stream_seg.audio import BLOCK_SECONDS
from stream_seg.config.feature_choice import FEATURES, REFERENCE_SET
from stream_seg.config.features import FeatureSettings
from stream_seg.feature_files import write_features
from tests.support.music import noise, tone, write
from tests.support.programs import refusal, stream_seg

SAMPLES = tone(5) + noise(5)


@pytest.fixture(autouse=True)
def recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("in.wav", SAMPLES, subtype="FLOAT")


def written(*arguments, source="in.wav"):
    stream_seg("features", source, *arguments, "--out", "out.npz")
    with np.load("out.npz") as arrays:
        return dict(arrays)


def test_npz_holds_one_array_per_name():
    arrays = written("--feature", "centroid", "--feature", "mfcc,rms", "bark")
    assert list(arrays) == ["centroid", "mfcc", "rms", "bark"]
    for name, values in arrays.items():
        assert_array_equal(values, Extractor(name).process(SAMPLES), strict=True)


def test_csv_loses_no_digit():
    stream_seg("features", "in.wav", "--feature", "slope", "onset", "--out", "OUT.CSV")
    headings, *rows = csv.reader(Path("OUT.CSV").read_text().splitlines())
    table = np.array(rows, float)
    assert headings == ["time", "slope", "onset_0", "onset_1", "onset_2", "onset_3"]
    assert_allclose(table[:, 0], np.arange(len(rows)) * BLOCK_SECONDS, atol=1e-6)
    assert_array_equal(table[:, 1:].astype(np.float32), Extractor(["slope", "onset"]).process(SAMPLES))


def test_the_settings_choose_the_features_and_their_method():
    Path("own.toml").write_text('[analysis]\nfeature = "crest"\n[analysis.features]\nwindow = "blackman"\n')
    expected = Extractor("crest", FeatureSettings(window="blackman")).process(SAMPLES)
    assert_array_equal(written("--config", "own.toml")["crest"], expected)


def test_the_default_is_the_reference_set_and_any_rate_will_do():
    write("other.wav", tone(1, 1000, rate=48_000), 48_000)
    arrays = written(source="other.wav")
    assert tuple(arrays) == REFERENCE_SET
    assert np.median(arrays["centroid"]) == pytest.approx(1000, rel=0.02)


def test_a_file_shorter_than_a_block_gives_empty_arrays():
    write("short.wav", SAMPLES[:100])
    arrays = written("--feature", "all", source="short.wav")
    assert list(arrays) == list(FEATURES)
    assert arrays["mfcc"].shape == (0, 13)


def test_the_list_and_the_manual_name_every_feature():
    lines = stream_seg("features", "--list", encoding="utf-8").stdout.splitlines()[1:]
    manual = (Path(__file__).parents[2] / "docs/features.md").read_text("utf-8")
    for line, (name, description) in zip(lines, FEATURES.items(), strict=True):
        assert line.split()[0] == name
        assert description.unit in line
        assert f"`{name}`" in manual


def test_a_file_is_replaced_only_when_asked():
    Path("out.npz").write_text("mine")
    assert "--force" in refusal("features", "in.wav", "--out", "out.npz")
    assert Path("out.npz").read_text() == "mine"
    assert written("--force")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in.wav --feature mffc --out out.npz", "did you mean 'mfcc'"),
        ("in.wav --out out.txt", ".npz or .csv"),
        ("missing.wav --out out.csv", "missing.wav"),
        ("in.wav in.wav --feature rms --out out.csv", "one file"),
    ],
)
def test_a_mistake_leaves_no_file(arguments, cause):
    assert cause in refusal("features", *arguments.split())
    assert [path.name for path in Path().iterdir()] == ["in.wav"]


def test_the_result_is_held_only_once():
    run, count = np.ones((1000, 25), np.float32), 1500
    tracemalloc.start()
    write_features(Path("long.npz"), (run for _ in range(count)), {"bark": slice(0, 24), "rms": slice(24, 25)})
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 1.4 * count * run.nbytes
