"""How many bits a recording gets, and what shnsplit makes of it."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from stream_seg.audio import Chunk
from stream_seg.events import Boundary, Score
from stream_seg.labels import read_labels
from stream_seg.sinks.recorder import depth
from stream_seg.sinks.recorder.depth import FittedFlac
from stream_seg.sinks.recorder.take import Take
from stream_seg.sources.decode import read_chunks
from tests.labels.readers import output
from tests.support import music
from tests.support.programs import require

RATE = 8000


def noise(seconds, bits, channels=2, rate=RATE):
    whole = np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (round(seconds * rate), channels))
    return (whole / 2 ** (bits - 1)).astype(np.float32)


def read(path):
    output("flac", "flac", "--test", "--totally-silent", path)
    return soundfile.info(path).subtype, soundfile.read(path, dtype="float32", always_2d=True)[0]


def feed(flac, path, samples):
    for start in range(0, len(samples), 300):
        flac.add(samples[start : start + 300])
        flac.save(path, sync=False)
    return samples


def finish(flac, path):
    flac.finish()
    flac.save(path, sync=True)
    flac.close()


@pytest.mark.parametrize(
    ("parts", "subtype"),
    [
        ([noise(1, 16)], "PCM_16"),
        ([noise(1, 8), noise(1, 16) * 0], "PCM_16"),
        ([noise(1, 24), noise(1, 16)], "PCM_24"),
        ([noise(0.04, 16) * 0, noise(0.001, 24)], "PCM_24"),
        ([noise(9, 16) * 0, noise(1, 24)], "PCM_24"),
        ([noise(9, 16), noise(2, 24), noise(1, 16)], "PCM_24"),
        ([noise(9, 16), np.float32([[0, 2**-23]])], "PCM_24"),
    ],
)
def test_the_depth_is_the_least_that_keeps_every_bit(tmp_path, monkeypatch, parts, subtype):
    monkeypatch.setattr(depth, "COPIED_SECONDS", 1)
    flac, path = FittedFlac(RATE, 2), tmp_path / "set.flac"
    samples = np.concatenate([feed(flac, path, part) for part in parts])
    finish(flac, path)
    assert read(path)[0] == subtype
    assert np.array_equal(read(path)[1], samples)
    assert list(tmp_path.iterdir()) == [path]
    assert output("metaflac", "flac", "--show-md5sum", path).strip() != "0" * 32


def test_the_file_is_whole_at_every_step_of_its_widening(tmp_path, monkeypatch):
    monkeypatch.setattr(depth, "COPIED_SECONDS", 1)
    flac, path = FittedFlac(RATE, 2), tmp_path / "set.flac"
    samples, depths = feed(flac, path, noise(3, 16)), []
    for block in np.split(noise(0.3, 24), 8):
        samples = np.concatenate([samples, feed(flac, path, block)])
        subtype, saved = read(path)
        depths.append(subtype)
        assert len(saved) > len(samples) - 1_000
        assert np.abs(saved - samples[: len(saved)]).max() <= (2**-15 if subtype == "PCM_16" else 0)
    flac.close()
    assert (depths[0], depths[-1]) == ("PCM_16", "PCM_24")


@pytest.mark.parametrize("is_let_go", [True, False])
def test_no_bit_is_lost_while_a_player_keeps_the_file_from_being_replaced(tmp_path, monkeypatch, caplog, is_let_go):
    def refuse(*_):
        raise PermissionError

    flac, path = FittedFlac(RATE, 2), tmp_path / "set.flac"
    monkeypatch.setattr(Path, "replace", refuse)
    samples = np.concatenate([feed(flac, path, noise(1, bits)) for bits in (16, 24)])
    if is_let_go:
        monkeypatch.undo()
    finish(flac, path)
    [wide] = tmp_path.glob("set.flac" if is_let_go else "set.24bit-*.flac")
    assert np.array_equal(read(wide)[1], samples)
    assert len(read(path)[1]) == len(samples)
    assert (wide.name in caplog.text) != is_let_go


def record(path, chunks, *marks, is_killed=False):
    take, time = Take(path), 0.0
    for chunk in chunks:
        take.add(Chunk(chunk.samples, chunk.rate, start=time, packets=chunk.packets))
        time += chunk.seconds
    for mark in marks:
        take.mark(mark)
    if not is_killed:
        take.finish()
    take.save_audio()
    take.save_marks()
    take.close()


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.opus", "libopus")])
def test_a_lossy_source_gets_16_bits(tmp_path, name, codec):
    chunks = list(read_chunks(music.encode(tmp_path / name, music.tone(2.5, rate=48_000), codec, 48_000)))
    record(tmp_path / "set.flac", chunks)
    subtype, saved = read(tmp_path / "set.flac")
    assert subtype == "PCM_16"
    assert np.abs(saved - np.concatenate([chunk.samples for chunk in chunks])).max() <= 2**-16


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize(("rate", "channels"), [(44_100, 2), (44_100, 1), (48_000, 2), (48_000, 1)])
def test_shnsplit_cuts_a_16_bit_recording_at_its_marks(tmp_path, rate, channels, is_killed):
    samples = noise(3.2, 16, channels, rate)
    fields = {"id": "1", "strength": 1, "score": Score(0, 0, 0), "kind": "change", "repeat": False, "label": "B"}
    boundary = Boundary(source="desk", time=1.4, decided=2, **fields)
    record(tmp_path / "set.flac", [Chunk(samples, rate)], boundary, is_killed=is_killed)
    command, points = [require("shnsplit", "shntool"), "-q", "-o", "flac"], ""
    if (rate, channels) == (44_100, 2):
        command += ["-f", "set.cue"]
    else:  # it would take a sheet's times for places in a CD's bytes
        starts = read_labels(tmp_path / "set.txt").boundaries
        points = "".join(f"{int(start // 60)}:{start % 60:06.3f}\n" for start in starts)
    subprocess.run([*command, "set.flac"], input=points.encode(), cwd=tmp_path, check=True)
    first, second = (read(path)[1] for path in sorted(tmp_path.glob("split-*")))
    assert len(first) == round(1.4 * rate)
    assert len(first) + len(second) == (samples.shape[0] // 4_608 * 4_608 if is_killed else len(samples))
    assert np.array_equal(np.concatenate([first, second]), samples[: len(first) + len(second)])
