"""Collections for rekordbox and Traktor, read back with pyrekordbox and traktor-nml-utils."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest
from pyrekordbox.rbxml import RekordboxXml
from traktor_nml_utils import TraktorCollection

from stream_seg.errors import OutputError
from stream_seg.labels import Labels, rekordbox, traktor, write_labels
from stream_seg.labels.collection import CuePoint, Delays, GridMarker, Track
from stream_seg.labels.formats import write_collection

NAME = '</TRACK>&amp; "é"\x00\n🎧'
SHOWN = '</TRACK>&amp; "é" 🎧'


@pytest.fixture
def track(tmp_path):
    return Track(
        tmp_path / "R&B #1.mp3",
        100,
        [CuePoint(1.5, NAME, "drop", 0), CuePoint(3.5, "", "section")],
        [GridMarker(0.5, 120, 3), GridMarker(20, 150, 2)],
        {"title": NAME, "artist": NAME, "date": "14.02.2019", "track": "03/12", "disc": "A", "key": "8A"},
        Delays(0.025, 0.051),
    )


def test_pyrekordbox_reads_tags_grid_and_cues(tmp_path, track):
    write_collection(tmp_path / "a.xml", [track], "rekordbox")
    [read] = RekordboxXml(tmp_path / "a.xml").get_tracks()
    assert (read.Name, read.Artist, read.Year, read.TrackNumber, read.Tonality) == (SHOWN, SHOWN, 2019, 3, "8A")
    assert read.AverageBpm == 150
    assert [(tempo.Inizio, tempo.Bpm, tempo.Battito) for tempo in read.tempos] == [(0.525, 120, 3), (20.025, 150, 2)]
    assert [(mark.Name, mark.Start, mark.Num) for mark in read.marks] == [
        (SHOWN, 1.525, -1),
        (SHOWN, 1.525, 0),
        ("", 3.525, -1),
    ]


def test_traktor_nml_utils_reads_tags_grid_cues_and_playlist(tmp_path, track):
    write_collection(tmp_path / "Friday.nml", [track], "traktor")
    nml = TraktorCollection(tmp_path / "Friday.nml").nml
    [entry] = nml.collection.entry
    assert (entry.title, entry.artist, entry.info.release_date, entry.tempo.bpm) == (SHOWN, SHOWN, "2019/1/1", 150)
    markers = [(cue.start, cue.grid.bpm, cue.hotcue) for cue in entry.cue_v2 if cue.type == 4]
    assert markers == [(1551, 120, -1), (20_051, 150, -1), (21_251, 150, -1)]  # each tempo has one on a downbeat
    cues = [(cue.name, cue.start, cue.hotcue, cue.color) for cue in entry.cue_v2 if cue.type == 0]
    assert cues == [(SHOWN, 1551, 0, "#E62828"), ("n.n.", 3551, -1, None)]
    [node] = nml.playlists.node.subnodes.node
    place = entry.location
    assert (node.name, place.file) == ("Friday", "R&B #1.mp3")
    assert node.playlist.entry[0].primarykey.key == place.volume + place.dir + place.file


@pytest.mark.parametrize(
    ("path", "url", "place"),
    [
        (PureWindowsPath(r"d:\My Music\é #1%.mp3"), "/d:/My%20Music/%C3%A9%20%231%25.mp3", ("D:", "/:My Music/:")),
        (PureWindowsPath(r"E:\a.mp3"), "/E:/a.mp3", ("E:", "/:")),
        (PureWindowsPath(r"\\nas\music\new\a.mp3"), "//nas/music/new/a.mp3", (r"\\nas", "/:music/:new/:")),
        (PurePosixPath("/Users/dj/a+b?.mp3"), "/Users/dj/a%2Bb%3F.mp3", ("Macintosh HD", "/:Users/:dj/:")),
        (PurePosixPath("/Volumes/USB 1/x/a.mp3"), "/Volumes/USB%201/x/a.mp3", ("USB 1", "/:x/:")),
    ],
)
def test_locations(path, url, place):
    assert rekordbox.location(path) == f"file://localhost{url}"
    assert traktor.location(path, "Macintosh HD") == (*place, path.name)


def test_a_name_that_xml_cannot_hold_is_escaped_for_rekordbox_and_refused_for_traktor():
    path = PurePosixPath("/a\x01\udcff.mp3")
    assert rekordbox.location(path) == "file://localhost/a%01%FF.mp3"
    with pytest.raises(OutputError, match="rename it"):
        traktor.location(path)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("a.xml", '<DJ_PLAYLISTS><PRODUCT Name="rekordbox"/><COLLECTION><TRACK Comments="stream-seg"/>'),
        ("a.nml", '<NML VERSION="20"><HEAD PROGRAM="Traktor Pro 4"></HEAD><COLLECTION>'),
    ],
)
def test_only_our_own_collection_is_ever_replaced(tmp_path, name, theirs):
    path, labels = tmp_path / name, Labels.from_edges([0, 5])
    write_labels(path, labels, audio="one.flac")
    with pytest.raises(OutputError, match="exists"):
        write_labels(path, labels, audio="two.flac")
    write_labels(path, labels, audio="two.flac", overwrite=True)
    assert "two.flac" in path.read_text("utf-8")
    path.write_text(theirs)
    with pytest.raises(OutputError, match="another program"):
        write_labels(path, labels, audio="two.flac", overwrite=True)
    assert path.read_text() == theirs
