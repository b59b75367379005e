"""Pieces of MP3, AAC, Vorbis and Opus, as other people's decoders play them."""

import subprocess

import av
import mutagen
import numpy as np
import pytest
import soundfile

from stream_seg.errors import InputError
from stream_seg.labels import Labels
from stream_seg.offline import split_recording
from stream_seg.sources.decode import read_chunks
from tests.support import music
from tests.support.programs import require

EDGES = [0, 0.01, 0.7001, 2.2, 2.6, 3]
LABELS = Labels.from_edges(EDGES)
ENCODINGS = {
    "constant.mp3": "-b:a 128k",
    "variable.mp3": "-q:a 4 -ar 48000",
    "headerless.mp3": "-b:a 320k -write_xing 0",
    "small.mp3": "-b:a 16k -ar 22050 -ac 1",
    "set.m4a": "-aac_pns 0",  # noise that the decoder makes up differs from one start to another
    "set.aac": "-aac_pns 0 -ar 48000",
    "set.ogg": "-c:a libvorbis",
    "set.opus": "-b:a 128k",
    "set.webm": "-c:a libopus -b:a 128k",
}
SUFFIXES = {".aac": ".m4a", ".webm": ".opus"}


def encoded(folder, name, seconds=3):
    """Noise in bursts, which draws on MP3's reservoir and changes the size of Vorbis's blocks."""
    sides = [music.noise(seconds, seed=seed) * (music.tone(seconds, 7) > 0) + music.tone(seconds) for seed in (0, 1)]
    plain = music.write(folder / "plain.wav", np.stack(sides, axis=1))
    command = [require("ffmpeg", "ffmpeg"), "-v", "error", "-i", plain, *ENCODINGS[name].split(), folder / name]
    subprocess.run(command, check=True)
    return folder / name


def decoded(path):
    return np.concatenate([chunk.samples for chunk in read_chunks(path)])


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one - other).max()


def packets(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


@pytest.mark.parametrize("name", ENCODINGS)
def test_joined_pieces_play_as_the_recording_does_and_state_their_lengths(tmp_path, name):
    source = encoded(tmp_path, name)
    whole, rate = decoded(source), next(read_chunks(source)).rate
    edges = EDGES if source.suffix in (".mp3", ".opus", ".webm") else [0, *EDGES[2:]]
    pieces = split_recording(source, Labels.from_edges(edges), tmp_path / "out" / "a")
    assert [path.suffix for path in pieces] == [SUFFIXES.get(source.suffix, source.suffix)] * (len(edges) - 1)
    played = [decoded(path) for path in pieces]
    assert difference(np.concatenate(played), whole) < 1e-4
    cuts = np.cumsum([len(samples) for samples in played])[:-1]
    assert cuts == pytest.approx(np.array(edges[1:-1]) * rate, abs=0.51 if edges is EDGES else 512)
    for path, samples in zip(pieces, played, strict=True):
        # mutagen reads no edit list, and so counts the two frames that are passed over.
        assert mutagen.File(path).info.length == pytest.approx(
            len(samples) / rate, abs=0.05 if path.suffix == ".m4a" else 1e-3
        )
    copied = b"".join(packet for path in pieces for packet in packets(path))
    assert all(packet[7:] in copied for packet in packets(source)[2:-2])


@pytest.mark.parametrize(
    ("name", "package", "command"),
    [
        ("constant.mp3", "mpg123", "mpg123 -q -w OUT IN"),
        ("small.mp3", "mpg123", "mpg123 -q -w OUT IN"),
        ("set.ogg", "vorbis-tools", "oggdec -Q -o OUT IN"),
        ("set.opus", "opus-tools", "opusdec --quiet --float --rate 48000 IN OUT"),
        ("set.m4a", "ffmpeg", "ffmpeg -v error -y -i IN OUT"),
    ],
)
def test_other_decoders_lose_nothing_at_the_joins(tmp_path, name, package, command):
    program, *arguments = command.split()

    def played(path):
        files = {"IN": path, "OUT": tmp_path / "played.wav"}
        done = subprocess.run([require(program, package), *map(files.get, arguments, arguments)], capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return soundfile.read(files["OUT"])[0]

    source = encoded(tmp_path, name)
    joined = np.concatenate([played(path) for path in split_recording(source, LABELS, tmp_path / "a")])
    assert difference(joined, played(source)) < 1e-4


@pytest.mark.parametrize("name", ["constant.mp3", "set.ogg", "set.opus"])
def test_a_recorded_stream_of_several_files_is_cut_across_them(tmp_path, name):
    links = []
    for seconds in (1, 2):
        (tmp_path / str(seconds)).mkdir()
        links.append(encoded(tmp_path / str(seconds), name, seconds).read_bytes())
    (source := tmp_path / name).write_bytes(b"".join(links))
    pieces = split_recording(source, Labels.from_edges([0, 0.5, 2, 3]), tmp_path / "a")
    whole, rate = decoded(source), next(read_chunks(source)).rate
    assert [len(decoded(path)) / rate for path in pieces] == pytest.approx([0.5, 1.5, 1], abs=0.09)
    assert difference(decoded(pieces[2]), whole[-len(decoded(pieces[2])) :]) < 1e-4


def test_cuts_after_damage_keep_their_places(tmp_path, caplog):
    source = encoded(tmp_path, "constant.mp3")
    data = source.read_bytes()
    source.write_bytes(data[:16_000] + bytes(4_000) + data[20_000:])
    last = split_recording(source, Labels.from_edges([0, 2, 3]), tmp_path / "a")[1]
    assert "left out of the pieces" in caplog.text
    assert difference(decoded(last), decoded(source)[88_200:]) < 1e-4


def test_a_change_to_a_codec_that_is_not_copied_names_the_way_out(tmp_path):
    source = encoded(tmp_path, "constant.mp3", 1)
    source.write_bytes(source.read_bytes() + music.encode(tmp_path / "b.mp2", music.tone(2), "mp2").read_bytes())
    with pytest.raises(InputError, match="--split-format flac"):
        split_recording(source, LABELS, tmp_path / "a")
