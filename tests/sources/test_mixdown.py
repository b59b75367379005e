import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_seg.analysis.mixdown import Mixdown
from stream_seg.audio import Chunk
from tests.support import music


def mixed(*channels, rate=44100, cuts=(), prompt=False):
    mixdown = Mixdown(prompt=prompt)
    parts = [mixdown.push(Chunk(part, rate)) for part in np.split(np.stack(channels, axis=1), sorted(cuts))]
    return np.concatenate([*parts, mixdown.flush()])


def test_inverted_stereo_does_not_cancel():
    left = music.noise(1)
    np.testing.assert_allclose(mixed(left, -left)[4096:], left[4096:], atol=1e-6)


def test_a_channel_that_inverts_and_is_mended_is_followed():
    left = music.noise(3)
    heard = mixed(left, left * np.repeat(np.float32([1, -1, 1]), 44100))
    assert (np.abs(heard - left) > 1e-6).sum() < 2 * 3 * 2048


def test_an_inverted_channel_with_its_own_sound_and_offset_is_turned():
    centre = music.noise(6)
    heard = mixed(centre + music.noise(6, 0.04, seed=1) + 0.3, music.noise(6, 0.04, seed=2) - centre + 0.3)
    assert heard[-44100:].std() > 0.09


def test_wide_stereo_is_left_alone():
    left, right = music.noise(5, seed=1), music.noise(5, seed=2)
    np.testing.assert_allclose(mixed(left, right), (left + right) / 2, atol=1e-7)


def test_a_bad_sample_spoils_nothing_after_the_resampler():
    samples = music.tone(1, rate=48000)
    samples[[100, 200]] = np.nan, np.inf
    np.testing.assert_allclose(mixed(samples, rate=48000)[2000:-500], music.tone(1)[2000:-500], atol=1e-3)


def test_prompt_resampling_holds_back_under_a_millisecond():
    mixdown = Mixdown(prompt=True)
    parts = [mixdown.push(Chunk(part, 48000)) for part in np.split(music.tone(1, rate=48000)[:, None], 100)]
    assert sum(map(len, parts)) > 44100 - 44
    assert mixdown.level_dbfs == pytest.approx(20 * np.log10(0.3 / 2**0.5), abs=0.3)


@given(st.lists(st.integers(0, 22050), max_size=8), st.sampled_from([22050, 44100, 48000]), st.booleans())
def test_chunk_sizes_change_nothing(cuts, rate, prompt):
    left = music.noise(0.5)
    whole = mixed(left, -left, rate=rate, prompt=prompt)
    np.testing.assert_array_equal(mixed(left, -left, rate=rate, cuts=cuts, prompt=prompt), whole)
