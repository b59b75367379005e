import os
import secrets
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from stream_seg.config.station import JournalSettings
from stream_seg.journal.format import Keeping, Mark, clip_name, to_timestamp
from stream_seg.journal.log.retention import LogRetention
from stream_seg.journal.log.writer import LogWriter, Piece
from stream_seg.journal.writer import JournalWriter
from stream_seg.packets import Codec, Packet
from stream_seg.sinks.station.clips import Clip, _Piece
from tests.support.held import held

DAY = 86_400
BEGAN = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """One process that writes on these days by its clock, all day long if they follow each other. Returns its files."""

    def run(*days, clip_seconds=0.1, **limits):
        writer, own = JournalWriter(tmp_path, JournalSettings(**limits), "node"), []
        for day in days:
            now = BEGAN + day * DAY
            with monkeypatch.context() as patch:
                patch.setattr("time.time", lambda now=now: now)
                patch.setattr("time.monotonic", lambda day=day: days.index(day) * DAY)
                writer.tidy()
                before = set(tmp_path.rglob("*.*"))
                writer.write([Mark("alive", to_timestamp(now))])
                noise = np.random.default_rng(0).integers(-(2**15), 2**15, (round(clip_seconds * 8_000), 1), np.int16)
                clip = Clip(clip_name(now, "node", "one", "noise"), 0, clip_seconds, [_Piece(0, 8_000, noise)])
                writer.write_clip(clip.name, clip.to_flac(writer.keeping))
            for path in set(tmp_path.rglob("*.*")) - before:
                os.utime(path, (now + DAY * (day + 1 in days and path.suffix == ".jsonl"),) * 2)
                own.append(path)
        writer.close()
        return own

    return run


def kept(paths):
    return [path.exists() for path in paths]


def test_a_process_that_runs_on_deletes_what_is_too_old(run):
    files = run(*range(10), keep_days=3)
    days = sorted(path.name[6:8] for path in files if path.exists())
    assert days == ["06", "07", "07", "08", "08", "09", "09", "10", "10"]  # the file of the 6th ended on the 7th


@pytest.mark.parametrize("wrong", [100, -100, 36_500, -20_000])
@pytest.mark.parametrize("wrong_days", [1, 5])
def test_a_wrong_clock_loses_nothing_then_or_later(run, wrong, wrong_days):
    files = run(0, 1) + run(40) + run(80)
    files += run(*range(81 + wrong, 81 + wrong + wrong_days))
    for day in (86, 87, 88, 89):
        run(day)
    assert all(kept(files))


def test_nor_do_restarts_with_a_wrong_clock_or_a_step_in_mid_run(run):
    files = run(0, 1, 2, 200)
    for day in (200.1, 200.2, 200.3, 201):
        run(day)
    assert all(kept(files))


def test_a_long_pause_counts_once_runs_on_three_days_agree(run):
    files = run(0)
    run(100)
    run(107)
    assert all(kept(files))
    run(114)
    assert not any(kept(files))


def test_files_from_a_clock_that_was_far_ahead_do_not_keep_later_ones_for_ever(run):
    run(30_000)
    files = run(*range(6), keep_days=2)
    assert kept(sorted(files, key=lambda path: path.name)[:2]) == [False, False]


def test_each_file_keeps_the_days_that_it_was_written_with(run):
    archive, brief = run(0, keep_days=365), run(1)
    for day in (200, 201, 202):
        run(day, keep_days=1)
    assert (kept(archive), kept(brief)) == ([True, True], [False, False])
    for day in (400, 401, 402):
        run(day, keep_days=1_000)
    assert not any(kept(archive))


def test_each_file_keeps_its_room_and_audio_gets_half(run):
    archive = run(0, clip_seconds=20)
    small = run(1, 2, 3, clip_seconds=20, max_megabytes=1)
    run(4, max_megabytes=1)
    assert all(kept(archive))
    assert [path.name[6:8] + path.suffix for path in sorted(small) if not path.exists()] == ["02.flac", "03.flac"]


def test_files_that_state_no_limits_and_files_of_the_user_stay(run, tmp_path):
    shutil.copytree(Path(__file__).with_name("released") / "stations", tmp_path, dirs_exist_ok=True)
    for name in ("notes.jsonl", "audio/20200101T000000Z_keep.flac", "20200101T000000Z_n_r_000000.journal.jsonl"):
        (tmp_path / name).write_text("mine")
    files = list(tmp_path.rglob("*.*"))
    for day in range(2_000, 2_005):
        run(day, keep_days=1, max_megabytes=1, clip_seconds=70)
    assert all(kept(files))


@pytest.fixture
def log(tmp_path, monkeypatch):
    """One process that logs a moment in each of these hours by its clock, and prunes after each. Returns its files."""

    def log(*hours, days=90, megabytes=1e9):
        keeping, retention, own = Keeping(days, megabytes, secrets.token_hex(4)), LogRetention(tmp_path), []
        writer = LogWriter(tmp_path, "node", "flac", lambda: keeping)
        for hour in hours:
            with monkeypatch.context() as patch:
                patch.setattr("time.time", lambda now=BEGAN + hour * 3_600: now)
                before = set(tmp_path.rglob("*.*"))
                writer.write(Piece("one", time.time(), 0, (Packet(Codec("mp3", 8_000, 0), bytes(100_000), 1),)))
                writer.finish("one")
                for path in set(tmp_path.rglob("*.*")) - before:
                    os.utime(path, (time.time() + 3_599 * (hour + 1 in hours),) * 2)
                    own += [path] * (path.suffix == ".mp3")
                retention.prune(keeping.run, [])
        return own

    return log


def test_the_audio_log_is_pruned_by_age_with_its_indexes_and_folders_and_nothing_else(log, tmp_path):
    (first,) = log(0, days=1)
    (mine := first.with_name("mine.mp3")).write_text("mine")
    own = log(*range(1, 72), days=1)
    assert kept([first, mine, *own]) == [False, True] + [False] * 46 + [True] * 25
    assert len(list(tmp_path.rglob("*.index"))) == 25
    assert all(any(day.iterdir()) for day in (tmp_path / "log").iterdir())


def test_the_audio_log_is_pruned_by_size_under_each_files_own_limit(log, caplog):
    assert kept(log(0, 1) + log(*range(2, 20), megabytes=1)) == [True] * 2 + [False] * 9 + [True] * 9
    assert caplog.text.count("log_max_megabytes") == 1


def test_a_file_that_a_player_holds_keeps_its_index_and_holds_up_no_other(log):
    own = log(0, 1, 2, days=1)
    with held(own[0]):
        log(*range(3, 30))
        assert kept([*own, own[0].with_suffix(".mp3.index")]) == [True, False, False, True]
    log(30)
    assert not list(own[0].parent.glob(f"{own[0].name}*"))


def test_a_wrong_clock_deletes_no_audio(log):
    assert all(kept(log(0, 1, days=2) + log(2_400, 2_401, days=2) + log(-2_400, days=2) + log(2, days=2)))
