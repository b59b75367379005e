import os
import subprocess
import sys
import threading
from typing import get_args, get_type_hints

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from stream_seg import Extractor
from stream_seg.analysis.kernels import INSTRUCTION_SETS, lib
from stream_seg.audio import BLOCK_SIZE
from stream_seg.config.feature_choice import FEATURES, REFERENCE_SET, feature_weights
from stream_seg.config.features import FeatureSettings
from stream_seg.errors import InputError, SettingsError
from tests.support.music import noise, tone

SAMPLES = tone(0.5, 220) + tone(0.5, 440, 0.2) + noise(0.5, 0.01)
DOMAINS, SPECTRA = (get_args(get_type_hints(FeatureSettings)[key]) for key in ("domain", "spectrum"))


def peak(block):
    return np.abs(block).max()


def test_every_feature_of_the_kernels_has_a_name():
    assert [getattr(lib, f"SS_FEATURE_{name.upper()}") for name in FEATURES] == list(range(lib.SS_FEATURE_SAMPLES))


def test_columns_follow_the_order_given():
    extractor = Extractor(["mfcc", "Irregularity J", "bark"])
    rows = extractor.process(SAMPLES)
    assert extractor.columns == {"mfcc": slice(0, 13), "irregularity_j": slice(13, 14), "bark": slice(14, 38)}
    assert (rows.shape, rows.dtype, extractor.dimensions) == ((43, 38), np.float32, 38)
    assert list(extractor.per_column([1, 2, 3])) == [1] * 13 + [2] + [3] * 24


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_feature_alone_is_what_it_is_among_all(domain):
    settings = FeatureSettings(domain=domain)
    together = Extractor(FEATURES, settings)
    rows = together.process(SAMPLES)
    for name, columns in together.columns.items():
        assert_array_equal(Extractor(name, settings).process(SAMPLES), rows[:, columns], name)


@given(st.lists(st.just(BLOCK_SIZE) | st.integers(0, 3000), max_size=30), st.booleans())
def test_chunks_change_nothing(sizes, with_function):
    features = [*FEATURES, peak] if with_function else FEATURES
    extractor = Extractor(features)
    rows = [extractor.process(chunk) for chunk in np.split(SAMPLES, np.cumsum(sizes, dtype=int))]
    assert_array_equal(np.concatenate(rows), Extractor(features).process(SAMPLES))


def test_reset_drops_the_unfinished_block_and_the_longer_window():
    extractor = Extractor(["rms", "f0"])
    extractor.process(tone(0.1, 500))
    extractor.reset()
    assert_array_equal(extractor.process(SAMPLES), Extractor(["rms", "f0"]).process(SAMPLES))


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("level", [0, 1e-42])
def test_silence_has_plain_values(domain, spectrum, level):
    extractor = Extractor(FEATURES, FeatureSettings(domain=domain, spectrum=spectrum))
    row = extractor.process(noise(0.1) * np.float32(level))[-1]
    assert {name for name, columns in extractor.columns.items() if row[columns].any()} == {
        "flatness",
        "mfcc",
        "log_mel",
    }
    assert row[extractor.columns["flatness"]] == 1
    assert np.isfinite(row).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30, 1e300])
def test_a_bad_sample_counts_as_zero(bad):
    spoilt, mended = SAMPLES.astype(float), SAMPLES.copy()
    spoilt[1000:1600], mended[1000:1600] = bad, 0
    assert_array_equal(Extractor([*FEATURES, peak]).process(spoilt), Extractor([*FEATURES, peak]).process(mended))


def test_a_gain_changes_no_feature_of_shape():
    names = ["skewness", "kurtosis", "f0", "centroid", "spectral_kurtosis", "flatness", "sharpness", "odd_even_ratio"]
    for gain in (2.0**-14, 2.0**15):
        assert_allclose(Extractor(names).process(SAMPLES * gain), Extractor(names).process(SAMPLES), rtol=1e-4)


def test_the_caller_keeps_its_denormals():
    Extractor(FEATURES).process(SAMPLES)
    assert (np.float32(1e-38) / np.float32(100)).view(np.uint32) > 0


@pytest.mark.parametrize("length", [BLOCK_SIZE, 3000])
@pytest.mark.parametrize(
    "spell",
    [
        np.ndarray.tolist,
        lambda samples: samples.astype(">f4"),
        lambda samples: samples[:, None],
        lambda samples: np.stack([samples, -samples], axis=1)[:, 0],
        lambda samples: np.frombuffer(b"\0" + samples.tobytes(), np.float32, offset=1),
    ],
    ids=["list", "big-endian", "column", "strided", "unaligned"],
)
def test_samples_may_come_in_any_layout(spell, length):
    samples = SAMPLES[:length]
    assert_array_equal(Extractor(REFERENCE_SET).process(spell(samples)), Extractor(REFERENCE_SET).process(samples))


@pytest.mark.parametrize(
    ("samples", "cause"),
    [(np.zeros((512, 2), np.float32), "mono"), (np.zeros(512, np.int16), "int16"), (None, "one channel")],
)
def test_wrong_samples_are_refused(samples, cause):
    with pytest.raises(InputError, match=cause):
        Extractor("rms").process(samples)


@pytest.mark.parametrize(
    ("names", "settings", "cause"),
    [
        (["centriod"], {}, "did you mean 'centroid'"),
        (["rms", "RMS"], {}, "twice"),
        ([], {}, "at least one"),
        ([3], {}, "a name or a function"),
        ([lambda block: None], {}, "must return a real number"),
        (["rms"], {"window": "han"}, "did you mean 'hann'"),
        (["rms"], {"rolloff_share": 85}, "rolloff_share"),
        (["rms"], {"mfcc_count": 41}, "must not exceed"),
    ],
)
def test_wrong_choices_are_refused(names, settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Extractor(names, FeatureSettings(**settings))


def test_functions_stand_among_the_built_in_features():
    samples = np.tile(SAMPLES, 7)
    blocks = samples[: len(samples) // BLOCK_SIZE * BLOCK_SIZE].reshape(-1, BLOCK_SIZE)
    extractor = Extractor([lambda block: block.fill(0) or np.log(block[0]), "rms", peak, lambda block: block[:2]])
    rows = extractor.process(samples)
    assert list(extractor.columns) == ["<lambda>", "rms", "peak", "<lambda>_"]
    assert extractor.handle is None
    expected = [np.zeros(len(blocks)), Extractor("rms").process(samples), np.abs(blocks).max(axis=1), blocks[:, :2]]
    assert_array_equal(rows, np.column_stack(expected))


def test_a_function_must_keep_its_width():
    with pytest.raises(SettingsError, match="as many for every block"):
        Extractor(lambda block: np.unique(block)).process(SAMPLES)


@pytest.mark.parametrize(
    ("choice", "weights"),
    [
        ("MFCC", {"mfcc": 1}),
        ("mfcc, centroid = 0.5,rms=0", {"mfcc": 1, "centroid": 0.5}),
        ({"mfcc": 2, peak: 0.5}, {"mfcc": 2, peak: 0.5}),
        (peak, {peak: 1}),
    ],
)
def test_mixes(choice, weights):
    assert feature_weights(choice) == weights


@pytest.mark.parametrize("choice", ["", "mfcc=-1", "mfcc=nan", "mfcc=much", "mfcc=0", "rms,rms", {}, {"mfcc": None}])
def test_wrong_mixes_are_refused(choice):
    with pytest.raises(SettingsError):
        feature_weights(choice)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_every_build_gives_the_same_features(instruction_set):
    program = (
        "import sys, numpy, stream_seg; from stream_seg.analysis import kernels;"
        f"assert kernels.INSTRUCTION_SET == {instruction_set!r};"
        "samples = numpy.frombuffer(sys.stdin.buffer.read(), numpy.float32);"
        "sys.stdout.buffer.write(stream_seg.Extractor(sys.argv[1:]).process(samples))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program, *FEATURES],
        input=SAMPLES.tobytes(),
        env=os.environ | {"STREAM_SEG_SIMD": instruction_set},
    )
    extractor = Extractor(FEATURES)
    expected = extractor.process(SAMPLES)
    rows = np.frombuffer(output, np.float32).reshape(expected.shape)
    for name, columns in extractor.columns.items():
        tolerance = 1e-3 * np.abs(expected[:, columns]).max()
        assert_allclose(rows[:, columns], expected[:, columns], atol=tolerance, err_msg=name)


def test_a_long_call_releases_the_gil():
    extractor, samples = Extractor(["f0"]), np.tile(SAMPLES, 100)
    seen = threading.Event()
    overlapped = []

    def work():
        for _ in range(100):
            extractor.process(samples)
            if seen.is_set():
                overlapped.append(True)
                return

    # With no timed switches, the main thread runs before the worker ends only if the kernel lets it.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        seen.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert overlapped
