"""Names, files in use and the command line, as they are on Windows."""

import ctypes
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path, PurePosixPath, PureWindowsPath
from string import ascii_uppercase

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stream_seg import shell_words, system
from stream_seg.errors import OutputError
from stream_seg.file_names import refuse_unfit, safe_name
from stream_seg.files import AUDIO_SUFFIXES, files_in, write_text
from tests.support import music
from tests.support.held import held
from tests.support.programs import stream_seg


@given(st.text() | st.text('aux.CON1 :/"', max_size=6))
@example("Aux .1")
@example("é" * 300 + ".")
def test_any_text_gives_a_name_that_is_stored_as_it_is(tmp_path_factory, text):
    if name := safe_name(text):
        refuse_unfit(PureWindowsPath(f"{name}.flac"))
        assert len(name.encode()) <= 200
        (folder := tmp_path_factory.mktemp("names")).joinpath(f"{name}.flac").touch()
        assert [path.name for path in files_in(folder, AUDIO_SUFFIXES)] == [f"{name}.flac"]


def test_a_name_changes_no_more_than_it_must():
    names = ["Björk – Jóga (12'' mix)", "AC/DC: Live?", "con", "Conga", "R.E.M."]
    assert list(map(safe_name, names)) == [names[0], "AC-DC- Live-", "con_", "Conga", "R.E.M"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (PureWindowsPath(r"C:\sets\Friday 23:00.flac"), "no ':'"),
        (PureWindowsPath(r"what?\a.csv"), r"no '\?'"),
        (PureWindowsPath("Aux.flac"), "keeps the name Aux"),
        (PurePosixPath(r"D:\journal"), "path for Windows"),
        (PurePosixPath(r"\\nas\journal"), "path for Windows"),
    ],
)
def test_a_path_that_would_hide_the_data_is_refused(path, cause):
    with pytest.raises(OutputError, match=cause):
        refuse_unfit(path)


def test_a_folders_files_come_in_one_order_without_the_systems_own(tmp_path):
    for name in ("a.mp3", "B.MP3", "._a.mp3", "Thumbs.db", "$RECYCLE.BIN/S-1/$R1.mp3", ".Trashes/501/c.mp3"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in files_in(tmp_path, AUDIO_SUFFIXES)] == ["B.MP3", "a.mp3"]


def test_a_file_that_stays_in_use_is_named_and_left_whole(tmp_path):
    write_text(path := tmp_path / "report.csv", "old")
    with held(path), pytest.raises(OutputError, match=r"report\.csv: it is open in another program"):
        write_text(path, "new", overwrite=True)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {path: "old"}


def test_a_file_that_is_only_being_scanned_is_replaced(tmp_path, monkeypatch):
    write_text(path := tmp_path / "report.csv", "old")
    with ExitStack() as scanner:
        scanner.enter_context(held(path))
        monkeypatch.setattr("stream_seg.files.time.sleep", lambda _: scanner.close())
        write_text(path, "new\n", overwrite=True)
    assert path.read_bytes() == b"new\n"


@pytest.mark.parametrize("name", ["Ünïcode 日本語 #1 100%.m4a", "Bada$$ [1].flac"])
def test_a_name_of_any_script_is_read_and_written(tmp_path, name):
    music.encode(tmp_path / name, music.tone(1), "aac" if name.endswith("m4a") else "flac", 44_100)
    assert (
        stream_seg("features", tmp_path / name, "--feature", "rms", "--out", tmp_path / f"{name}.csv").returncode == 0
    )
    rows = (tmp_path / f"{name}.csv").read_bytes().split(b"\n")
    assert (rows[0], len(rows)) == (b"time,rms", pytest.approx(88, abs=3))


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\journal", r"C:\journal"),
        (r"C:\Users\Jo O'Neil", '"C:\\Users\\Jo O\'Neil"'),
        ("--source=A$AP's", "'--source=A$AP''s'"),
        ("--source=a,b;c", '"--source=a,b;c"'),
    ],
)
def test_a_word_is_quoted_for_powershell(word, quoted):
    assert shell_words.powershell_word(word) == quoted


@pytest.mark.windows
def test_wildcards_are_expanded_and_all_else_is_taken_as_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("Set 1.mp3", "Set [1].mp3"):
        Path(name).touch()
    plain = ["Set [1].mp3", "Bada$$ 100%%.mp3", "http://radio.example/?a=*", "*.wav"]
    monkeypatch.setattr(sys, "argv", ["stream-seg", *plain, "*.MP3", "*[1].mp3"])
    assert system.typed_arguments() == [*plain, "Set 1.mp3", "Set [1].mp3", "Set [1].mp3"]


@pytest.mark.windows
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r'"My Music\"', ["My Music\\"]),
        (r'"My Music\" --out "my house.xml"', ["My Music\\", "--out", "my house.xml"]),
        (r'"My Music\" "D:\" "Zoë\\" b', ["My Music\\", "D:\\", "Zoë\\", "b"]),
        (r'--split "new pieces\" --force', ["--split", "new pieces\\", "--force"]),
        (r'"12\" mixes" "The \"Mix\""', ['12" mixes', 'The "Mix"']),
    ],
)
def test_a_folder_may_end_in_a_backslash_as_the_tab_key_completes_it(tmp_path, typed, meant):
    (tmp_path / "My Music").mkdir()
    script = "from stream_seg import system; print(ascii(system.typed_arguments()))"
    done = subprocess.run(f'"{sys.executable}" -c "{script}" {typed}', cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == ascii(meant), done.stderr


@pytest.mark.windows
def test_a_file_takes_over_the_access_list_of_another(tmp_path):
    security, access_list, descriptor = ctypes.WinDLL("advapi32"), 4, ctypes.c_void_p()
    (private := tmp_path / "private").touch()
    (successor := tmp_path / "successor").touch()
    owner_only = "D:P(A;;FA;;;BA)(A;;FA;;;OW)"
    security.ConvertStringSecurityDescriptorToSecurityDescriptorW(owner_only, 1, ctypes.byref(descriptor), None)
    assert security.SetFileSecurityW(str(private), access_list, descriptor)

    def entries(path):
        stored, size, text = ctypes.create_string_buffer(4096), ctypes.c_ulong(), ctypes.c_wchar_p()
        assert security.GetFileSecurityW(str(path), access_list, stored, len(stored), ctypes.byref(size))
        security.ConvertSecurityDescriptorToStringSecurityDescriptorW(stored, 1, access_list, ctypes.byref(text), None)
        return text.value

    assert entries(successor) != entries(private)
    system.copy_permissions(private, successor)
    assert entries(successor) == entries(private)


@pytest.mark.windows
def test_the_top_of_a_drive_leads_to_the_other_drives(tmp_path):
    from stream_seg.web.live.setup.service import _folders_in

    others = {f"{letter}:\\" for letter in ascii_uppercase if Path(f"{letter}:\\").is_dir()} - {tmp_path.anchor}
    assert others == {path for name, path in _folders_in(Path(tmp_path.anchor))["inner"] if name == path}
