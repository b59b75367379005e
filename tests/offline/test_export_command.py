"""`stream-seg export`."""

from pathlib import Path

import mutagen
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from stream_seg.cli import analyze
from stream_seg.cli.export import command
from stream_seg.labels import Labels, read_labels, write_labels
from tests.support import music


def pieces():
    return sorted(path.name for path in Path("tracks").iterdir())


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    music.write(tmp_path / "set.flac", music.noise(3))
    write_labels("set.cue", Labels.from_edges([0, 1, 3], "AB"), audio="set.flac")

    def export(*arguments):
        result = CliRunner().invoke(command, ["set.flac", *arguments])
        return f"{result.output} {result.exception}"

    return export


def test_the_edited_labels_give_the_sheet_the_chapters_and_the_pieces(export, tmp_path):
    (tmp_path / "set.txt").write_text("0\t0\tOne\n2\t2\tTwo\n")
    assert "set.cue exists" in export("--format", "cue")
    assert "read set.txt" in export("--format", "cue", "--format", "chapters", "--split", "tracks", "--force")
    assert read_labels("set.cue") == Labels((0, 2), ("One", "Two"), 3)
    assert "END=3000" in (tmp_path / "set.ffmeta").read_text()
    assert [soundfile.info(path).duration for path in sorted(tmp_path.glob("tracks/*"))] == [2, 1]


def test_no_other_file_stands_in_for_the_one_that_is_meant(export, tmp_path):
    assert "say what to write" in export()
    write_labels("set.lab", Labels.from_edges([0, 2, 3]))
    assert "differ" in export("--split", "tracks")
    (tmp_path / "set.txt").write_text("0\t1\tOne\nsoon\t3\tTwo\n")
    assert "set.txt" in export("--split", "tracks")
    assert not (tmp_path / "tracks").exists()
    assert "read set.lab" in export("--labels", "set.lab", "--split", "tracks")


def test_a_tracklist_names_the_sections_and_its_times_need_no_labels(export, tmp_path):
    (tmp_path / "names.txt").write_text("1. Orbital - Chime\n2. LFO - LFO\n")
    export("--tracklist", "names.txt", "--split", "tracks", "--out", "named.cue")
    assert read_labels("named.cue") == Labels((0, 1), ("Orbital - Chime", "LFO - LFO"), 3)
    assert pieces() == ["01 Orbital - Chime.flac", "02 LFO - LFO.flac"]
    (tmp_path / "names.txt").write_text("A\nB\nC\n")
    assert "3 tracks, and there are 2 sections" in export("--tracklist", "names.txt", "--split", "more")
    (tmp_path / "set.cue").unlink()
    (tmp_path / "names.txt").write_text("0:00 A\n0:02 B\n")
    export("--tracklist", "names.txt", "--split", "tracks", "--split-format", "wav", "--force")
    found = {path.name: soundfile.info(path).duration for path in tmp_path.glob("tracks/*")}
    assert found == {"01 A.wav": 2, "02 B.wav": 1}


def test_a_sheet_s_performers_and_a_library_s_tags_reach_the_pieces(export, tmp_path):
    sheet = tmp_path / "set.cue"
    sheet.write_text(sheet.read_text().replace('"A"', '"Chime"\nPERFORMER "Orbital"').replace('"B"', '"b2"'))
    (tmp_path / "crate").mkdir()
    known = mutagen.File(music.write(tmp_path / "crate" / "b2.flac", music.tone(0.1)))
    known.update(artist="LFO", title="Freak", genre="Bleep", album="Sheath")
    known.save()
    export("--library", "crate", "--split", "tracks", "--out", "named.cue")
    assert read_labels("named.cue").names == ("Orbital - Chime", "LFO - Freak")
    assert pieces() == ["01 Orbital - Chime.flac", "02 LFO - Freak.flac"]
    piece = mutagen.File("tracks/02 LFO - Freak.flac")
    assert (piece["genre"], piece["album"]) == (["Bleep"], ["set"])


def test_force_keeps_a_copy_of_corrections_and_of_the_tracklist(export, tmp_path, caplog):
    corrected, typed = "0\t0\tOne\n1.7\t1.7\tTwo\n", (tmp_path / "set.cue").read_text().replace('"A"', "A")
    (tmp_path / "set.txt").write_text(corrected)
    (tmp_path / "set.cue").write_text(typed)
    (tmp_path / "set.lab").write_text("an earlier result")
    arguments = ["set.flac", "--tracklist", "set.cue", "--method", "ward", "--force"]
    for _ in range(2):
        outs = ["--out", "set.txt", "--out", "set.cue", "--out", "set.lab"]
        assert CliRunner().invoke(analyze.command, [*arguments, *outs]).exit_code == 0
    copies = {path.name: path.read_text() for path in tmp_path.glob("*.bak")}
    assert copies == {"set.txt.1.bak": corrected, "set.cue.1.bak": typed}
    assert "set.txt is kept as set.txt.1.bak" in caplog.text


def test_named_pieces_of_several_recordings_get_a_folder_each(export, tmp_path):
    music.write(tmp_path / "other.flac", music.noise(1))
    for name in ("set.txt", "other.txt"):
        (tmp_path / name).write_text("0\t0\tIntro\n")
    export("other.flac", "--split", "tracks")
    assert sorted(tmp_path.glob("tracks/*/*")) == [tmp_path / f"tracks/{n}/01 Intro.flac" for n in ("other", "set")]


def test_analyze_finds_as_many_tracks_as_are_listed(export, tmp_path):
    music.write(tmp_path / "mix.flac", np.concatenate([music.tone(20), music.noise(30), music.tone(20, 2000)]))
    (tmp_path / "names.txt").write_text("Orbital - Chime\nLFO - LFO\nID\n")
    arguments = ["mix.flac", "--tracklist", "names.txt", "--out", "mix.cue", "--split", "tracks", "--method", "ward"]
    assert "Orbital - Chime" in CliRunner().invoke(analyze.command, arguments).output
    labels = read_labels("mix.cue")
    assert labels.names == ("Orbital - Chime", "LFO - LFO", "ID")
    assert labels.starts == pytest.approx([0, 20, 50], abs=2)
    assert pieces() == ["01 Orbital - Chime.flac", "02 LFO - LFO.flac", "03 ID.flac"]
