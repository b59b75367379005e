"""Each export, read back by someone else's parser."""

import csv
import json
import os
import threading
from urllib.parse import unquote

import jams
import mir_eval
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyrekordbox.rbxml import RekordboxXml

from stream_seg.errors import OutputError, SettingsError
from stream_seg.files import new_file, write_text
from stream_seg.labels import FORMATS, Labels, read_labels, write_labels, write_rekordbox
from tests.labels.readers import cue_boundaries, cue_titles, output

EDGES = [0, 12.48, 59.999, 6100.2, 6200]
NAMES = ["Café & <b>", '=1+1; "x" #2', "two\nTRACK 09 AUDIO\tlines", "back\\"]
ONE_LINE = ["Café & <b>", '=1+1; "x" #2', "two TRACK 09 AUDIO lines", "back\\"]
SET = Labels.from_edges(EDGES, NAMES)


@pytest.mark.parametrize("suffix", [".txt", ".lab"])
def test_mir_eval_reads_audacity_labels_and_lab(tmp_path, suffix):
    (path,) = write_labels(tmp_path / f"set{suffix}", SET)
    with path.open(encoding="utf-8") as file:
        intervals, names = mir_eval.io.load_labeled_intervals(file, delimiter="\t")
    assert [*intervals[:, 0], intervals[-1, 1]] == EDGES
    assert names == ONE_LINE


def test_lab_names_every_section(tmp_path):
    (path,) = write_labels(tmp_path / "set.lab", Labels.from_edges([0, 1, 2]))
    assert mir_eval.io.load_labeled_intervals(str(path))[1] == ["1", "2"]


@pytest.mark.parametrize("suffix", [".txt", ".lab", ".csv", ".jams"])
def test_a_last_section_with_no_known_end_is_kept(tmp_path, suffix):
    labels = Labels((0, 10, 20), ("intro", "verse", "chorus"))
    (path,) = write_labels(tmp_path / f"song{suffix}", labels)
    assert read_labels(path) == labels


def test_csv_holds_no_formula(tmp_path):
    (path,) = write_labels(tmp_path / "set.csv", SET)
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [float(row["start"]) for row in rows] == EDGES[:-1]
    assert rows[1]["label"] == "'" + NAMES[1]
    assert list(read_labels(path).names) == ONE_LINE


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_jams_validates(tmp_path):
    (path,) = write_labels(tmp_path / "set.jams", SET)
    intervals, names = jams.load(str(path), validate=True, strict=True).annotations[0].to_interval_values()
    assert [*intervals[:, 0], intervals[-1, 1]] == pytest.approx(EDGES)
    assert names == ONE_LINE


def test_cuetools_reads_a_sheet_past_99_minutes(tmp_path):
    (path,) = write_labels(tmp_path / "sheets/set.cue", SET, audio=tmp_path / "my set.flac")
    assert cue_boundaries(path) == pytest.approx(EDGES[1:-1], abs=1 / 150)
    assert cue_titles(path) == ["Café & <b>", "=1+1; 'x' #2", "two TRACK 09 AUDIO lines", "back/"]
    assert 'FILE "../my set.flac" WAVE' in path.read_text()


def test_a_sheet_has_the_artist_as_its_performer(tmp_path):
    labels = Labels.from_edges([0, 1, 2, 3], ["Jay-Z - Encore - Live", "Intro", "odd  - one"])
    (path,) = write_labels(tmp_path / "set.cue", labels, audio="set.flac")
    assert cue_titles(path) == ["Encore - Live", "Intro", "odd  - one"]
    assert output("cueprint", "cuetools", "-n", "1", "-t", "%p", path) == "Jay-Z"
    assert read_labels(path) == labels


@pytest.mark.parametrize(("count", "sizes"), [(99, [99]), (100, [99, 1]), (230, [99, 99, 32])])
def test_a_sheet_never_has_more_than_99_tracks(tmp_path, count, sizes):
    labels = Labels.from_edges(range(0, 10 * count + 1, 10))
    paths = write_labels(tmp_path / "set.cue", labels, audio="set.flac")
    assert [len(cue_titles(path)) for path in paths] == sizes
    assert [time for path in paths for time in cue_boundaries(path)] == list(labels.boundaries)
    assert read_labels(paths[0]).edges == labels.edges


def test_pyrekordbox_reads_memory_cues(tmp_path):
    audio = tmp_path / "Ünter #1 100%.flac"
    write_rekordbox(tmp_path / "all.xml", [(audio, SET), (tmp_path / "b.mp3", Labels.from_edges([0, 5]))])
    collection = RekordboxXml(tmp_path / "all.xml")
    track = collection.get_track(0)
    assert [(mark.Start, mark.Name, mark.Num, mark.Type) for mark in track.marks] == [
        (start, name, -1, "cue") for start, name in zip(EDGES, ONE_LINE, strict=False)
    ]
    assert unquote(track.Location).endswith(audio.name)
    assert 'Location="file://localhost/' in (tmp_path / "all.xml").read_text()
    assert collection.get_playlist("stream-seg").get_tracks() == [1, 2]


def test_ffprobe_reads_chapters(tmp_path):
    labels = Labels.from_edges([*EDGES, 6300], [*NAMES, ""])
    (path,) = write_labels(tmp_path / "set.ffmeta", labels)
    chapters = json.loads(output("ffprobe", "ffmpeg", "-v", "error", "-of", "json", "-show_chapters", path))["chapters"]
    assert [(float(each["start_time"]), float(each["end_time"])) for each in chapters] == [
        (start, end) for start, end, _ in labels.sections()
    ]
    assert [each["tags"]["title"].strip() for each in chapters] == [*ONE_LINE, "Chapter 5"]


@pytest.mark.parametrize("name", ["audacity", "lab", "csv", "jams", "cue"])
@given(st.lists(st.tuples(st.integers(1, 10**5), st.text("aB 1,;.'=#é|", min_size=1).map("x{}x".format)), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, name, sections):
    edges = [sum(length for length, _ in sections[:count]) / 25 for count in range(len(sections) + 1)]
    labels = Labels.from_edges(edges, [name for _, name in sections])
    path = tmp_path_factory.getbasetemp() / f"round{FORMATS[name]}"
    write_labels(path, labels, audio="set.flac", overwrite=True)
    found = read_labels(path)
    assert (found.edges, found.names) == (pytest.approx(labels.edges), labels.names)


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "set.2.cue").write_text("mine")
    with pytest.raises(OutputError, match=r"set\.2\.cue exists.*--force"):
        write_labels(tmp_path / "set.cue", Labels.from_edges(range(150)), audio="set.flac")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"set.2.cue": "mine"}


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "result.txt"
    with pytest.raises(OutputError, match="exists"), new_file(path) as temporary:  # noqa: PT012
        temporary.write_text("new")
        path.write_text("mine")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "result.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), new_file(path, overwrite=True) as temporary:
        temporary.write_text(str(temporary.write_text("half") / 0))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.posix("needs a named pipe")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write_text, args=(pipe, "text"))
    writer.start()
    assert pipe.read_text() == "text"
    writer.join()
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("set.cue", {}, "needs the audio"),
        ("set.doc", {}, "names no label format"),
        ("set.txt", {"format": "audacty"}, "did you mean 'audacity'"),
        ("set.cue", {"audio": 'the "set".flac'}, "cannot name"),
    ],
)
def test_mistakes_are_named(tmp_path, name, options, cause):
    with pytest.raises((SettingsError, OutputError), match=cause):
        write_labels(tmp_path / name, SET, **options)


def test_a_shorter_cue_list_leaves_no_sheet_of_the_one_it_replaces(tmp_path):
    for tracks in (250, 120):
        written = write_labels(tmp_path / "set.cue", Labels.from_edges(range(tracks)), audio="set.flac", overwrite=True)
    assert sorted(tmp_path.iterdir()) == sorted(written) == [tmp_path / "set.2.cue", tmp_path / "set.cue"]
