"""A library's folder: its index, its cache, and the files that users put there."""

import shutil

import platformdirs
import pytest

from stream_seg.errors import InputError
from stream_seg.library import Library, cache, folder, listing
from tests.library.pieces import piece
from tests.support import music
from tests.support.held import held

SONG = piece(1, 8)


@pytest.fixture
def crate(tmp_path):
    (path := tmp_path / "crate").mkdir()
    music.write(path / "song.flac", SONG)
    (path / "song.txt").write_text("0\t0\tintro\n8\t8\tchorus\n")
    return path


def updated(library):
    """The library, and how many files it had to decode."""
    totals = [0]
    library = library if isinstance(library, Library) else Library(library)
    library.update(lambda done, total: totals.append(total))
    return library, totals[-1]


def marks(library):
    return {entry.recording.name: [tuple(mark) for mark in entry.recording.marks] for entry in library.entries}


def cached_files():
    return [path for path in platformdirs.user_cache_path("stream-seg", appauthor=False).rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["song.flac", "song.txt"])
def test_a_file_that_was_locked_is_taken_once_it_is_free(crate, name):
    with held(crate / name, readable=False):
        library, _ = updated(crate)
        assert (8, "chorus") not in marks(library).get("song", ())
    assert marks(updated(library)[0]) == {"song": [(0, "intro"), (8, "chorus")]}


def test_the_index_follows_the_folder_and_leaves_it_alone(crate):
    before = {path: path.read_bytes() for path in crate.iterdir()}
    library, decoded = updated(crate)
    assert (marks(library), decoded) == ({"song": [(0, "intro"), (8, "chorus")]}, 1)
    assert {path: path.read_bytes() for path in crate.iterdir()} == before
    index = library.index
    assert (updated(library)[1], library.index) == (0, index)

    (crate / "song.txt").write_text("0\t0\tintro\n10\t10\tsolo\n")
    assert (updated(library)[1], marks(library)["song"][1]) == (0, (10, "solo"))
    music.write(crate / "new.wav", piece(2, 2))
    kept = library.entries[0]
    assert (updated(library)[1], library.entries[0], list(marks(library))) == (1, kept, ["song", "new"])
    music.write(crate / "new.wav", piece(2, 3))
    assert (updated(library)[1], round(library.entries[1].recording.seconds)) == (1, 6)
    (crate / "new.wav").unlink()
    assert (updated(library)[1], list(marks(library)), len(cached_files())) == (0, ["song"], 1)


def test_the_cache_serves_unless_it_is_damaged_or_of_another_format(crate, monkeypatch):
    assert [updated(crate)[1] for _ in range(2)] == [1, 0]
    [file] = cached_files()
    file.write_bytes(file.read_bytes()[:1000])
    assert [updated(crate)[1] for _ in range(2)] == [1, 0]
    monkeypatch.setattr(cache, "INDEX_FORMAT", cache.INDEX_FORMAT + 1)
    assert (updated(crate)[1], len(cached_files())) == (1, 1)


def test_a_cache_that_cannot_be_written_costs_only_time(crate, monkeypatch, caplog):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: crate / "song.txt")
    assert list(marks(updated(crate)[0])) == ["song"]
    assert "indexed again at the next start" in caplog.text


def test_without_a_label_file_analyze_supplies_the_marks(tmp_path):
    samples, changes = music.song()
    music.write(tmp_path / "song.wav", samples)
    (tmp_path / "song.lab").write_text("0 5 intro\n")
    library, _ = updated(tmp_path)
    (tmp_path / "song.lab").unlink()
    starts, names = zip(*marks(updated(library)[0])["song"], strict=True)
    assert (starts[1:], names[:2], library.entries[0].labels) == (pytest.approx(changes, abs=0.5), ("A", "B"), None)


def test_bad_files_are_named_once_and_the_rest_is_used(crate, caplog):
    (crate / "broken.mp3").write_bytes(b"no audio here" * 100)
    music.write(crate / "blip.wav", SONG[:44_100])
    music.write(crate / "blank.wav", music.silence(10))
    (crate / "song.txt").write_text("These are the lyrics\nof the song\n")
    (crate / "cover.jpg").write_bytes(b"\xff\xd8")
    library, _ = updated(crate)
    updated(library)
    assert (list(marks(library)), len(library.skipped)) == (["song"], 3)
    assert [caplog.text.count(name) for name in ("broken.mp3", "blip.wav", "blank.wav", "song.txt")] == [1] * 4
    assert len(caplog.records) == 4


@pytest.mark.parametrize("name", ["SONG.TXT", "song.flac.txt"])
def test_a_label_file_is_found_under_the_names_that_users_give_it(crate, name):
    (crate / "song.txt").rename(crate / name)
    assert marks(updated(crate)[0])["song"][1] == (8, "chorus")


def test_of_several_label_files_the_txt_counts_and_others_must_agree(crate, caplog):
    (crate / "song.csv").write_text("start,label\n0,intro\n9,chorus\n")
    assert marks(updated(crate)[0])["song"][1] == (8, "chorus")
    (crate / "song.txt").rename(crate / "song.lab")
    (crate / "song.csv").write_text("start, end, label\n0, 8.0, intro\n8.0, 16, chorus\n")
    assert updated(crate)[0].entries[0].labels
    (crate / "song.csv").write_text("start,label\n0,intro\n9,chorus\n")
    assert not updated(crate)[0].entries[0].labels
    assert "differ, so neither is used" in caplog.text


def test_recordings_of_one_name_are_told_by_their_folders_and_the_labelled_copy_is_the_original(crate):
    (crate / "old").mkdir()
    music.encode(crate / "old" / "song.mp3", SONG, "mp3", bit_rate=64_000)
    music.write(crate / "another.wav", piece(2, 8))
    library, _ = updated(crate)
    copies = {copy.recording.name: original.recording.name for copy, original in library.duplicates().items()}
    assert copies == {"old/song": "song"}


def test_limits_are_refused_by_name(crate, monkeypatch, caplog):
    shutil.copy(crate / "song.flac", crate / "twin.flac")
    monkeypatch.setattr(folder, "MAX_HOURS", 20 / 3600)
    assert list(marks(updated(crate)[0])) == ["song"]
    assert "twin.flac would take the library past its limit" in caplog.text
    monkeypatch.setattr(listing, "MAX_RECORDINGS", 1)
    with pytest.raises(InputError, match="has 2 recordings, and the limit is 1"):
        updated(crate)
