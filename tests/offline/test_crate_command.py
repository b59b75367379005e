"""A folder of tracks through `analyze` and `export`, read back with other people's parsers."""

import shutil

import av
import numpy as np
import pytest
from pyrekordbox.rbxml import RekordboxXml
from traktor_nml_utils import TraktorCollection

from stream_seg.labels import Labels, write_labels
from stream_seg.offline.crate.delays import playback_delays
from stream_seg.sources.decode import read_mono
from stream_seg.sources.tags import read_tags, tags_or_name
from tests.offline.sounds import analyzed
from tests.support import music
from tests.support.programs import stream_seg

TAGS = {
    "artist": "Björk & <Co>",
    "title": '=1+1 "Mix"',
    "album": "Één",
    "genre": "Techno",
    "date": "2019",
    "track": "3",
}


def tagged(path, samples, codec, tags=TAGS, **options):
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate=44_100, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="flt", layout="mono")
        frame.sample_rate, frame.pts = 44_100, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def marks(track, *, hot):
    return [(mark.Name, mark.Start) for mark in track.marks if (mark.Num >= 0) == hot]


def test_a_crate_becomes_a_collection_for_each_program(tmp_path, piece, piece_file):
    (crate := tmp_path / "crate").mkdir()
    tagged(crate / "a.mp3", piece[0], "mp3")
    shutil.copy(piece_file, crate / "b #1 - Ünter 100%.flac")
    music.write(crate / "drone.wav", music.noise(3))
    (crate / "broken.mp3").write_text("no audio")
    (crate / "empty.flac").touch()
    done = stream_seg("analyze", crate, "-j1", "--out", tmp_path / "Friday.xml", "--out", tmp_path / "Friday.nml")
    assert done.returncode == 1
    assert [name in done.stderr for name in ("broken.mp3", "empty.flac", "2 of 5 files failed")] == [True] * 3
    assert "100%.flac\n128.00 bpm from 0:00.00\nhot cues: Intro 0:00, Break 0:15, Drop 0:2" in done.stdout

    rekordbox = RekordboxXml(tmp_path / "Friday.xml")
    mp3, flac, drone = rekordbox.get_tracks()
    assert rekordbox.get_playlist("Friday").get_tracks() == [1, 2, 3]
    assert (mp3.Artist, mp3.Name, mp3.Album, mp3.Year) == (TAGS["artist"], TAGS["title"], "Één", 2019)
    assert (flac.Artist, flac.Name, flac.AverageBpm) == ("b #1", "Ünter 100%", 128)
    assert [(tempo.Inizio, tempo.Bpm, tempo.Metro, tempo.Battito) for tempo in flac.tempos] == [(0, 128, "4/4", 1)]
    assert marks(flac, hot=True)[:3] == [("Intro", 0), ("Break", 15), ("Drop", 22.5)]
    assert mp3.tempos[0].Inizio == pytest.approx(0.025, abs=0.003)
    assert (drone.tempos, marks(drone, hot=True), marks(drone, hot=False)) == ([], [], [("A", 0)])

    mp3, flac, drone = TraktorCollection(tmp_path / "Friday.nml").nml.collection.entry
    assert (mp3.artist, mp3.title, mp3.tempo.bpm, drone.tempo) == (TAGS["artist"], TAGS["title"], 128, None)
    assert [(cue.name, cue.hotcue) for cue in flac.cue_v2[:4]] == [
        ("Beat Marker", -1),
        ("Intro", 0),
        ("Break", 1),
        ("Drop", 2),
    ]
    assert [cue.start for cue in flac.cue_v2[:4]] == pytest.approx([0, 0, 15_000, 22_500], abs=3)
    assert mp3.cue_v2[0].start == pytest.approx(51, abs=3)


@pytest.mark.parametrize("command", ["analyze", "export"])
def test_corrected_labels_become_the_cues(tmp_path, piece_file, command):
    audio = shutil.copy(piece_file, tmp_path / "song.flac")
    write_labels(tmp_path / "song.txt", Labels((0, 7.6, 14.1, 22.3), ("", "Vocal in", "my fill", "big DROP"), 60))
    done = stream_seg(command, audio, "--out", tmp_path / "out.xml")
    assert (done.returncode, done.stderr, "song.txt" in done.stdout) == (0, "", True)
    [track] = RekordboxXml(tmp_path / "out.xml").get_tracks()
    assert marks(track, hot=True) == [
        ("Intro", 0),
        ("Vocal in", 7.5),
        ("my fill", pytest.approx(30 * 60 / 128, abs=0.002)),
        ("big DROP", 22.5),
    ]
    assert 'Name="big DROP" Type="0" Start="22.500" Num="3" Red="230"' in (tmp_path / "out.xml").read_text("utf-8")


def test_lyrics_beside_a_track_are_no_cues(tmp_path, piece_file):
    audio = shutil.copy(piece_file, tmp_path / "song.flac")
    (tmp_path / "song.txt").write_text("la la la\nla la\n")
    done = stream_seg("analyze", audio, "--format", "traktor")
    assert (done.returncode, "no cues are taken from it" in done.stderr, "Drop" in done.stdout) == (0, True, True)
    assert TraktorCollection(tmp_path / "song.nml").nml.collection.entry[0].tempo.bpm == 128


def test_a_set_keeps_memory_cues_at_its_tracks(tmp_path, piece_file):
    [found] = analyzed(piece_file, "--preset", "mix", "--segments", "2", "--out", tmp_path / "set.xml")
    [track] = RekordboxXml(tmp_path / "set.xml").get_tracks()
    assert marks(track, hot=False) == [("Track 1", 0), ("Track 2", round(found["edges"][1], 3))]
    assert (track.tempos, marks(track, hot=True), "grid" in found) == ([], [], False)

    write_labels(tmp_path / "set.lab", Labels((0, 20.123), ("A - One", "B - Two"), 60))
    assert not stream_seg("export", piece_file, "--labels", tmp_path / "set.lab", "--out", tmp_path / "e.xml").stderr
    [track] = RekordboxXml(tmp_path / "e.xml").get_tracks()
    assert [(mark.Name, mark.Start, mark.Num) for mark in track.marks] == [("A - One", 0, -1), ("B - Two", 20.123, -1)]


def test_a_tag_says_how_the_tempo_counts_unless_a_range_is_given(tmp_path, piece):
    audio = tagged(tmp_path / "slow.flac", piece[0][:1_000_000], "flac", {"BPM": "64"})
    for flags, bpm in [((), 64), (("--tempo-range", "90-180"), 128)]:
        [found] = analyzed(audio, "--out", tmp_path / f"{bpm}.xml", *flags)
        assert [marker["bpm"] for marker in found["grid"]] == [bpm]


def test_a_programs_own_collection_is_refused_before_the_work(tmp_path):
    (own := tmp_path / "collection.nml").write_text(text := '<NML VERSION="19"><COLLECTION></COLLECTION></NML>')
    done = stream_seg("analyze", music.write(tmp_path / "a.wav", music.noise(1)), "--out", own, "--force")
    assert (done.returncode, done.stdout, own.read_text()) == (1, "", text)
    assert "another program wrote" in done.stderr


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "mp3", {}),
        ("a.mp3", "mp3", {"id3v2_version": "3"}),
        ("a.flac", "flac", {}),
        ("a.m4a", "aac", {}),
        ("a.aiff", "pcm_s16be", {"write_id3v2": "1"}),
        ("a.wav", "pcm_s16le", {}),
        ("a.ogg", "flac", {}),
    ],
)
def test_tags_have_the_same_names_in_every_format(tmp_path, name, codec, options):
    assert read_tags(tagged(tmp_path / name, music.tone(0.2), codec, **options)) == TAGS


@pytest.mark.parametrize(
    ("name", "artist", "title"),
    [
        ("Artist - Title - Dub", "Artist", "Title - Dub"),
        ("07 - Jay-Z – Encore", "Jay-Z", "Encore"),
        ("07. Artist - Title", "Artist", "Title"),
        ("808 State - Pacific", "808 State", "Pacific"),
        ("Some_One_-_Some_Thing", "Some One", "Some Thing"),
        ("01 Alone", None, "Alone"),
        ("1999", None, "1999"),
    ],
)
def test_a_file_without_tags_is_named_by_its_name(tmp_path, name, artist, title):
    tags = tags_or_name(music.write(tmp_path / f"{name}.wav", music.tone(0.1)))
    assert (tags.get("artist"), tags["title"]) == (artist, title)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.flac", "flac")])
def test_the_delay_is_what_a_decoder_that_trims_nothing_adds(tmp_path, name, codec):
    path = tagged(tmp_path / name, np.concatenate([music.silence(0.3), music.noise(0.3, 0.3)]), codec)
    with av.open(str(path)) as container:
        container.streams.audio[0].codec_context.options = {"flags2": "+skip_manual"}
        untrimmed = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)]).astype(float)
    ours = np.concatenate(list(read_mono(path)))
    lag = np.correlate(untrimmed[13_000:20_000], ours[13_000:17_000]).argmax()
    assert playback_delays(path).rekordbox == pytest.approx(lag / 44_100)


def test_the_first_frame_of_an_mp3_counts_as_each_program_counts_it(tmp_path):
    bare = tagged(tmp_path / "bare.mp3", music.tone(0.3), "mp3", write_xing="0")
    assert playback_delays(bare) == (0, 0)
    data = tagged(tmp_path / "a.mp3", music.tone(0.3), "mp3", {}, id3v2_version="0").read_bytes()
    assert playback_delays(tmp_path / "a.mp3") == pytest.approx((1105 / 44_100, 2257 / 44_100))
    at = data.index(b"Lav")
    (tmp_path / "lame.mp3").write_bytes(data[:at] + b"LAME3.100" + data[at + 9 :])
    assert playback_delays(tmp_path / "lame.mp3") == pytest.approx((2257 / 44_100, 2257 / 44_100))
