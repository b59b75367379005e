import subprocess

import numpy as np
import pytest
import soundfile

from stream_seg.errors import OutputError
from stream_seg.labels import Labels
from stream_seg.offline import analyze, split_recording
from stream_seg.sources.decode import read_chunks
from tests.support import music
from tests.support.programs import require, stream_seg

LABELS = Labels.from_edges([0, 0.7001, 2.2, 2.5])


def full_range(frames, channels):
    samples = np.random.default_rng(0).integers(-(2**31), 2**31, (frames, channels)).astype(np.int32)
    samples[:2] = [[-(2**31)], [2**31 - 1]]
    return samples


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 8000, 1),
        ("a.wav", "PCM_16", 44_100, 2),
        ("a.wav", "PCM_24", 96_000, 6),
        ("a.wav", "PCM_32", 48_000, 2),
        ("a.wav", "FLOAT", 48_000, 2),
        ("a.wav", "DOUBLE", 22_050, 1),
        ("a.aiff", "PCM_24", 44_100, 2),
        ("a.flac", "PCM_S8", 44_100, 2),
        ("a.flac", "PCM_16", 48_000, 8),
        ("a.flac", "PCM_24", 88_200, 2),
    ],
)
def test_the_pieces_are_the_recording_exactly(tmp_path, name, subtype, rate, channels):
    samples = full_range(int(2.5 * rate) + 7, channels)
    source = music.write(
        tmp_path / name, samples / 1e9 if subtype in ("FLOAT", "DOUBLE") else samples, rate, subtype=subtype
    )
    pieces = split_recording(source, LABELS, tmp_path / "out" / "a")
    assert [path.name for path in pieces] == [f"a-0{number}{source.suffix}" for number in (1, 2, 3)]
    infos = [soundfile.info(path) for path in pieces]
    assert {(info.samplerate, info.channels, info.subtype) for info in infos} == {(rate, channels, subtype)}
    assert infos[0].frames == round(0.7001 * rate)
    assert np.array_equal(np.concatenate([soundfile.read(path)[0] for path in pieces]), soundfile.read(source)[0])


def test_a_forced_split_leaves_no_piece_of_an_earlier_one_and_spares_other_files(tmp_path):
    source = music.write(tmp_path / "a.wav", music.noise(2.5))
    other = music.write(tmp_path / "a-2024.wav", music.noise(1))
    split_recording(source, Labels.from_edges(np.linspace(0, 2.5, 101).tolist()), tmp_path / "a")
    with pytest.raises(OutputError, match="--force"):
        split_recording(source, LABELS, tmp_path / "a")
    split_recording(source, Labels.from_edges([0, 0.5, 1, 1.5, 2, 2.5]), tmp_path / "a", overwrite=True)
    pieces = split_recording(source, LABELS, tmp_path / "a", overwrite=True)
    assert set(tmp_path.iterdir()) == {source, other, *pieces}


def test_a_piece_never_replaces_another_recording_of_the_batch(tmp_path):
    music.write(tmp_path / "a.wav", music.noise(3))
    other = music.write(tmp_path / "a-02.wav", music.noise(2))
    before = other.read_bytes()
    done = stream_seg("analyze", tmp_path, "--method", "static", "--segments", 2, "--split", tmp_path, "--force")
    assert done.returncode == 1
    assert "would replace the recording" in done.stderr
    assert other.read_bytes() == before


def test_lossy_audio_is_cut_as_decoded_where_wav_or_flac_is_asked_for(tmp_path):
    source = music.encode(tmp_path / "a.mp3", np.sign(music.tone(2.5)), "mp3")
    decoded = np.concatenate([chunk.samples for chunk in read_chunks(source)])[:, 0]
    pieces = split_recording(source, LABELS, tmp_path / "a", format="wav")
    assert decoded.max() > 1
    assert np.array_equal(np.concatenate([soundfile.read(path)[0] for path in pieces]), decoded)
    pieces = split_recording(source, LABELS, tmp_path / "b", format="flac")
    assert {soundfile.info(path).subtype for path in pieces} == {"PCM_16"}
    joined = np.concatenate([soundfile.read(path)[0] for path in pieces])
    assert np.abs(joined - decoded.clip(-1, 1 - 2**-15)).max() <= 2**-16


@pytest.mark.parametrize(("name", "codec"), [("a.ac3", "ac3"), ("a.mp2", "mp2")])
def test_lossy_audio_that_is_not_copied_becomes_flac(tmp_path, name, codec):
    pieces = split_recording(music.encode(tmp_path / name, music.tone(2.5), codec), LABELS, tmp_path / "a")
    assert {(path.suffix, soundfile.info(path).subtype) for path in pieces} == {(".flac", "PCM_16")}


@pytest.mark.parametrize(
    ("name", "subtype", "format", "written"),
    [
        ("a.w64", "PCM_24", None, ("WAV", "PCM_24")),
        ("a.caf", "PCM_S8", None, ("WAV", "PCM_U8")),
        ("a.flac", "PCM_24", "wav", ("WAV", "PCM_24")),
        ("a.aiff", "PCM_16", "flac", ("FLAC", "PCM_16")),
    ],
)
def test_another_format_keeps_the_samples(tmp_path, name, subtype, format, written):
    source = music.write(tmp_path / name, full_range(110_250, 2), subtype=subtype)
    pieces = split_recording(source, LABELS, tmp_path / "a", format=format)
    assert {(info.format, info.subtype) for info in map(soundfile.info, pieces)} == {written}
    assert np.array_equal(np.concatenate([soundfile.read(path)[0] for path in pieces]), soundfile.read(source)[0])


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_alac_becomes_flac_of_its_depth(tmp_path, subtype):
    plain, alac = music.write(tmp_path / "a.wav", full_range(110_250, 2), subtype=subtype), tmp_path / "a.m4a"
    subprocess.run([require("ffmpeg", "ffmpeg"), "-v", "error", "-i", plain, "-c:a", "alac", alac], check=True)
    pieces = split_recording(alac, LABELS, tmp_path / "a")
    assert {(path.suffix, soundfile.info(path).subtype) for path in pieces} == {(".flac", subtype)}
    assert np.array_equal(np.concatenate([soundfile.read(path)[0] for path in pieces]), soundfile.read(plain)[0])


def test_a_change_of_rate_goes_on_in_another_file(tmp_path):
    links = [
        music.encode(tmp_path / f"{rate}.ogg", music.tone(1.25, rate=rate), "flac", rate) for rate in (8000, 16_000)
    ]
    source = tmp_path / "chain.ogg"
    source.write_bytes(b"".join(link.read_bytes() for link in links))
    found = {path.stem: soundfile.info(path) for path in split_recording(source, LABELS, tmp_path / "a")}
    assert {name: (info.samplerate, info.frames) for name, info in found.items()} == {
        "a-01": (8000, 5601),
        "a-02": (8000, 4399),
        "a-02.2": (16_000, 15_200),
        "a-03": (16_000, 4800),
    }


def test_nothing_is_written_if_any_piece_exists(tmp_path):
    source = music.write(tmp_path / "a.wav", music.noise(2.5))
    (tmp_path / "a-03.wav").write_text("mine")
    with pytest.raises(OutputError, match=r"a-03\.wav exists"):
        split_recording(source, LABELS, tmp_path / "a")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-03.wav", "a.wav"]
    split_recording(source, LABELS, tmp_path / "a", overwrite=True)
    assert soundfile.info(tmp_path / "a-03.wav").duration == pytest.approx(0.3)


@pytest.mark.parametrize("frames", [0, 9])
def test_audio_shorter_than_a_block_is_kept(tmp_path, frames):
    source = music.write(tmp_path / "a.wav", np.zeros(frames))
    pieces = split_recording(source, analyze(source).to_labels(), tmp_path / "a")
    assert sum(soundfile.info(path).frames for path in pieces) == frames
