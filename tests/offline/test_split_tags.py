"""The names and tags of pieces, as other people's readers see them."""

import base64
import json
import struct
import subprocess
import zlib

import mutagen
import pytest
from mutagen.flac import Picture

from stream_seg.errors import OutputError
from stream_seg.labels import Labels
from stream_seg.offline import split_recording
from tests.labels.readers import output
from tests.support import music
from tests.support.programs import require

NAMES = ["Røyksopp - Eple", "坂本龍一 – Andata (Mix: 1/2?)", "C"]
LABELS = Labels.from_edges([0, 0.3, 0.6, 1], NAMES)
SET = {"title": "Friday at Tresor", "artist": "DJ Ünit", "date": "2026-05-01", "genre": "Techno"}


def png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    parts = [b"IHDR" + struct.pack(">IIBBBBB", 2, 2, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(bytes(6)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def tagged_set(folder, suffix):
    source = folder / f"set{suffix}"
    (folder / "cover.png").write_bytes(png())
    cover = ["-i", folder / "cover.png", "-c:v", "copy", "-disposition:v", "attached_pic"]
    command = [require("ffmpeg", "ffmpeg"), "-v", "error", "-i", music.write(folder / "plain.wav", music.tone(1))]
    command += [*cover, "-map", "0", "-map", "1"] * (suffix not in (".ogg", ".opus"))
    command += [word for name, text in SET.items() for word in ("-metadata", f"{name}={text}")]
    subprocess.run([*command, *["-write_id3v2", "1"] * (suffix == ".aiff"), source], check=True)
    if suffix in (".ogg", ".opus"):
        picture, file = Picture(), mutagen.File(source)
        picture.data, picture.mime, picture.type = png(), "image/png", 3
        file["metadata_block_picture"] = base64.b64encode(picture.write()).decode()
        file.save()
    return source


def probed(path):
    command = [require("ffprobe", "ffmpeg"), "-v", "error", "-of", "json", "-show_format", "-show_streams", path]
    found = json.loads(subprocess.check_output(command))
    tags = found["streams"][0].get("tags", {}) | found["format"].get("tags", {})
    return {name.lower(): text for name, text in tags.items()}


def read_by_mutagen(path):
    """Title, artist, album, number and total, date and cover."""
    file = mutagen.File(path)
    if path.suffix == ".m4a":
        title, artist, album, track, date, cover = (
            file[n][0] for n in ("©nam", "©ART", "©alb", "trkn", "©day", "covr")
        )
        return title, artist, album, "{}/{}".format(*track), date, bytes(cover)
    if path.suffix in (".mp3", ".wav", ".aiff"):
        return *(str(file[name]) for name in ("TIT2", "TPE1", "TALB", "TRCK", "TDRC")), file["APIC:"].data
    cover = file.pictures[0] if path.suffix == ".flac" else Picture(base64.b64decode(file["metadata_block_picture"][0]))
    title, artist, album, number, total, date = (
        file[name][0] for name in ("title", "artist", "album", "tracknumber", "tracktotal", "date")
    )
    return title, artist, album, f"{number}/{total}", date, cover.data


@pytest.mark.parametrize(
    ("suffix", "format"),
    [
        *((each, None) for each in (".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aiff")),
        (".mp3", "flac"),
        (".flac", "wav"),
    ],
)
def test_pieces_are_named_and_tagged_and_a_later_split_knows_them(tmp_path, suffix, format):
    source = tagged_set(tmp_path, suffix)
    pieces = split_recording(source, LABELS, tmp_path / "out" / "set", format=format)
    assert [path.stem for path in pieces] == ["01 Røyksopp - Eple", "02 坂本龍一 - Andata (Mix- 1-2)", "03 Track 3"]
    assert {path.suffix for path in pieces} == {f".{format}" if format else suffix}
    expected = ("Andata (Mix: 1/2?)", "坂本龍一", SET["title"], "2/3", SET["date"])
    assert read_by_mutagen(pieces[1]) == (*expected, png())
    assert read_by_mutagen(pieces[2])[:2] == ("Track 3", SET["artist"])
    tags = probed(pieces[1])
    tags["track"] += f"/{tags['tracktotal']}" if "tracktotal" in tags else ""
    assert tuple(tags[name] for name in ("title", "artist", "album", "track", "date")) == expected
    assert tags["genre"] == "Techno"
    if pieces[0].suffix == ".flac":
        command = [require("metaflac", "flac"), "--no-utf8-convert", "--show-tag=ALBUMARTIST", pieces[0]]
        assert subprocess.check_output(command).decode().strip() == "ALBUMARTIST=DJ Ünit"
        output("flac", "flac", "--test", "--silent", "--warnings-as-errors", *pieces)
    again = split_recording(source, Labels.from_edges([0, 1], ["One"]), tmp_path / "out" / "set", overwrite=True)
    assert list((tmp_path / "out").iterdir()) == again


def test_quotes_and_question_marks_are_dropped_from_names_and_kept_in_tags(tmp_path):
    source = music.write(tmp_path / "set.flac", music.tone(1))
    names = ['Røyk & "Söpp" - Northern <Lights> / Part 1?', "AC/DC - M*A*S*H ? Live", "???"]
    pieces = split_recording(source, Labels.from_edges([0, 0.3, 0.6, 1], names), tmp_path / "out" / "set")
    stems = ["01 Røyk & Söpp - Northern Lights - Part 1", "02 AC-DC - MASH Live", "03 Track 3"]
    assert ([path.stem for path in pieces], mutagen.File(pieces[2])["title"]) == (stems, ["???"])


def test_names_fit_any_disk_and_never_leave_the_folder(tmp_path):
    source = music.write(tmp_path / "desk-2026-05-01-213000.flac", music.tone(1))
    names = ["../../etc - x\\y", "Same", "same", "ü" * 300, 'a<>:"|?*. .']
    pieces = split_recording(source, Labels.from_edges([0, 0.2, 0.4, 0.6, 0.8, 1], names), tmp_path / "out" / "set")
    assert sorted((tmp_path / "out").iterdir()) == pieces
    assert len({path.name.casefold() for path in pieces}) == len(names)
    assert all(len(path.name.encode()) < 130 and not set(path.name) & set('<>:"|?*\\') for path in pieces)
    file = mutagen.File(pieces[3])
    assert (file["title"], file["album"], file["date"]) == ([names[3]], [source.stem], ["2026-05-01"])


def test_force_removes_the_earlier_pieces_of_this_recording_and_nothing_else(tmp_path):
    out, source = tmp_path / "out", music.write(tmp_path / "friday.flac", music.tone(1))
    others = split_recording(source, Labels.from_edges([0, 0.5, 1], ["Other", "Night"]), out / "saturday")
    first = split_recording(source, LABELS, out / "friday", format="wav")
    others += [first[0].rename(out / "01 My edit.wav"), music.write(out / "friday-04.flac", music.tone(1))]
    unnamed = Labels.from_edges([0, 0.3, 0.6, 1])
    with pytest.raises(OutputError, match="--force"):
        split_recording(source, unnamed, out / "friday")
    pieces = split_recording(source, unnamed, out / "friday", overwrite=True)
    assert set(out.iterdir()) == {*others, *pieces}
