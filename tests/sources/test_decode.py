import gc
import io

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_seg.config.source import InputSettings
from stream_seg.errors import InputError
from stream_seg.sources.decode import Decoder, blaming, read_chunks, read_mono
from stream_seg.sources.formats.lookahead import Lookahead
from stream_seg.sources.formats.ogg import OggLinks
from stream_seg.sources.raw import decode_raw
from tests.support import music
from tests.support.systems import WINDOWS


def mono(path, channels=()):
    return np.concatenate(list(read_mono(path, channels)))


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 44100 / len(samples)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_stereo_is_the_mean_of_its_channels(tmp_path, subtype):
    frames = np.stack([music.tone(1.5, 300), music.noise(1.5)], axis=1)
    name = "a.wav" if WINDOWS else "a:b.wav"  # FFmpeg may take a colon, like that of a drive, for a protocol's
    heard = mono(music.write(tmp_path / name, frames, subtype=subtype))
    np.testing.assert_allclose(heard, frames.mean(axis=1), atol=1e-2 if subtype == "PCM_U8" else 1e-4)


@pytest.mark.parametrize("rate", [8000, 22050, 48000, 192000])
def test_any_rate_keeps_pitch_and_length(tmp_path, rate):
    heard = mono(music.write(tmp_path / "a.flac", music.tone(2, rate=rate), rate))
    assert len(heard) == 88200
    np.testing.assert_allclose(heard[500:-500], music.tone(2)[500:-500], atol=1e-3)


def test_channels_can_be_chosen(tmp_path):
    path = music.write(tmp_path / "a.wav", np.stack([music.tone(1, 100 * n) for n in range(1, 101)], axis=1))
    assert pitch(mono(path, (71,))) == 7100
    with pytest.raises(InputError, match="no channel 101"):
        mono(path, (101,))


def test_eight_planar_channels_decode(tmp_path):
    path = music.encode(tmp_path / "a.wv", np.stack([music.tone(1, 100 * n) for n in range(1, 9)], axis=1), "wavpack")
    assert [pitch(mono(path, (number,))) for number in range(1, 9)] == list(range(100, 900, 100))


def test_decoding_starts_no_threads(tmp_path):
    chunks = read_chunks(music.encode(tmp_path / "a.mp3", music.tone(5), "mp3"))
    gc.collect()
    threads = psutil.Process().num_threads()
    next(chunks)
    assert psutil.Process().num_threads() <= threads


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    data = music.write(tmp_path / "a.wav", music.tone(1)).read_bytes()
    tag = b"LIST\x12\0\0\0INFOINAM\6\0\0\0caf\xe9\0\0"
    (tmp_path / "a.wav").write_bytes(data[:36] + tag + data[36:])
    assert len(mono(tmp_path / "a.wav")) == 44100


@pytest.mark.parametrize(("suffix", "codec"), [("ogg", "flac"), ("mp3", "mp3"), ("aac", "aac")])
def test_decoding_goes_on_across_a_change_of_format(tmp_path, suffix, codec):
    first = music.encode(tmp_path / f"1.{suffix}", music.tone(2, 440), codec)
    stereo = np.tile(music.tone(2, 880, rate=48000)[:, None], 2)
    second = music.encode(tmp_path / f"2.{suffix}", stereo, codec, rate=48000)
    joined = tmp_path / f"joined.{suffix}"
    joined.write_bytes(first.read_bytes() + second.read_bytes())
    heard = mono(joined)
    assert len(heard) / 44100 == pytest.approx(4, abs=0.15)
    assert (pitch(heard[22050:66150]), pitch(heard[-66150:-22050])) == (440, 880)


def test_what_follows_damage_keeps_its_time(tmp_path):
    samples = np.concatenate([music.noise(4), np.zeros(44100, np.float32)])
    data = bytearray(music.write(tmp_path / "a.flac", samples).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 300] = b"\xff" * 300
    (tmp_path / "a.flac").write_bytes(data)
    assert np.flatnonzero(mono(tmp_path / "a.flac"))[-1] == pytest.approx(4 * 44100, abs=5)


def test_a_playlist_in_disguise_opens_no_other_file(tmp_path):
    music.write(tmp_path / "private.wav", music.tone(1))
    script = io.BytesIO(b"ffconcat version 1.0\nfile private.wav\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        with pytest.raises(InputError), blaming("stream"):
            list(Decoder("stream", 1).stream(script.read))


@pytest.mark.parametrize(
    ("raw", "half"),
    [
        ("u8", b"\x40"),
        ("s16le", b"\x00\xc0"),
        ("s16be", b"\xc0\x00"),
        ("s24le", b"\x00\x00\xc0"),
        ("s32le", b"\x00\x00\x00\xc0"),
        ("f32le", b"\x00\x00\x00\xbf"),
        ("f64le", b"\x00\x00\x00\x00\x00\x00\xe0\xbf"),
    ],
)
def test_raw_frames_survive_reads_that_split_them(raw, half):
    data = io.BytesIO(half * 21)
    chunks = decode_raw(lambda size: data.read(5), raw, InputSettings(raw_channels=2))
    assert np.concatenate([chunk.samples for chunk in chunks]).tolist() == [[-0.5, -0.5]] * 10


@given(st.lists(st.sampled_from([b"OggS", b"OggS\0\2", bytes(21), b"\1"]) | st.binary(max_size=40), max_size=40))
def test_any_bytes_are_cut_into_links_that_hold_only_pages(parts):
    data = b"".join(parts)
    links, total = OggLinks(Lookahead(io.BytesIO(data).read)), 0
    while True:
        link = b"".join(iter(lambda: links.read(7), b""))
        assert link[:4] in (b"", b"OggS")
        total += len(link)
        if not links.next_link():
            break
    assert total <= len(data)
