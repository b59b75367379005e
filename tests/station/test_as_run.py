"""The as-run log of journals whose truth is known."""

import time
from datetime import UTC
from itertools import pairwise
from pathlib import Path

import pytest

from stream_seg.events import Alarm, Content, Gap, Item, Known, Title
from stream_seg.journal.as_run_csv import to_csv
from stream_seg.journal.links import Links
from stream_seg.journal.page.page import Page
from stream_seg.journal.summary import Target, summarise, together
from tests.station.journal_run import DAY, HOUR, MIDNIGHT


def to_page(logs):
    return Page(logs, UTC, Links(Path(), logs, None), Target()).render()


def rows(log):
    return [(row.what or row.kind, round(row.start - MIDNIGHT), round(row.seconds, 1)) for row in log.rows]


@pytest.mark.parametrize(
    ("state", "cause", "row"),
    [("ended", "", "unmonitored"), ("ended", "damaged", "unmonitored"), ("trouble", "refused", "gap")],
)
@pytest.mark.parametrize("stopped", [True, False])
def test_a_source_that_is_not_listening_has_no_programme(begin, logs, state, cause, row, stopped):
    run = begin(0)
    run.hear(5)
    run.state(state, cause)
    run.wait(119)
    if stopped:
        run.stop()
    (log,) = logs()
    assert (rows(log), log.heard_seconds) == ([("item", 0, 5), (row, 5, 119)], 5)
    assert cause in log.rows[1].detail
    assert rows(*logs(50, 60)) == [(row, 50, 10)]


def test_short_gaps_and_a_lag_that_stays_are_not_heard(begin, logs):
    run = begin(0)
    run.event(Content, content="music")
    run.hear(100)
    run.event(Gap, duration=3, cause="damaged")
    run.hear(100)
    run.state("trouble", "no audio arrives")
    run.event(Alarm, alarm="offline", active=True, duration=10)
    run.wait(HOUR)
    run.event(Alarm, at=200 + HOUR, alarm="offline", active=False, duration=HOUR)
    run.epoch += HOUR
    run.state("listening")
    run.hear(50)
    run.boundary()
    run.hear(20)
    (log,) = logs()
    assert rows(log) == [("music", 0, 247), ("gap", 100, 3), ("offline", 200, HOUR), ("music", HOUR + 250, 20)]
    assert (log.content_seconds, log.outage_seconds) == ({"music": 267}, HOUR + 3)
    assert rows(*logs(1_000, 2_000)) == [("offline", 1_000, 1_000)]


@pytest.mark.parametrize("step", [3 * HOUR, -HOUR, 3, 100 * DAY, -100 * DAY])
@pytest.mark.parametrize("offline", [False, True])
def test_a_step_of_the_clock_shows_and_changes_no_length(begin, logs, step, offline):
    run = begin(noon := 12 * HOUR)
    run.hear(40)
    if offline:
        run.event(Alarm, alarm="offline", active=True, duration=10)
    run.wait(20, heard=not offline)
    run.step(step)
    run.wait(20, heard=not offline)
    if offline:
        run.event(Gap, duration=40, cause="lost")
        run.time += 40
        run.event(Alarm, alarm="offline", active=False, duration=40)
    run.boundary()
    run.hear(28)
    (log,) = logs()
    before = [("item", noon, 40), ("offline", noon + 40, 40)] if offline else [("item", noon, 80)]
    assert rows(log) == [*before, ("clock_step", noon + 60, 0), ("item", noon + 80 + step, 28)]
    assert (log.monitored_seconds, log.outage_seconds) == (108, 40 * offline)
    for text in (to_csv([log], UTC, Links(Path(), [log], None)), to_page([log])):
        assert f"the clock was set {'forward' if step > 0 else 'back'} by" in text


def test_a_span_that_the_clock_passed_twice_has_both(begin, logs):
    run = begin(0)
    run.hear(2 * HOUR)
    run.step(-HOUR)
    run.hear(2 * HOUR)
    assert rows(*logs(4_000, 4_100)) == [("item", 4_000, 100), ("clock_step", 2 * HOUR, 0), ("item", 4_000, 100)]


def test_the_time_between_runs_is_unmonitored_also_where_those_are_far_away(begin, logs):
    for began in (-9 * DAY, 10 * HOUR, 9 * DAY):
        run = begin(began)
        run.hear(5 * HOUR)
        run.stop()
    assert rows(*logs(0, DAY)) == [
        ("unmonitored", 0, 10 * HOUR),
        ("item", 10 * HOUR, 5 * HOUR),
        ("unmonitored", 15 * HOUR, 9 * HOUR),
    ]
    assert rows(*logs(3 * DAY, 4 * DAY)) == [("unmonitored", 3 * DAY, DAY)]
    assert not logs(20 * DAY, 21 * DAY)


def test_a_run_that_goes_on_leaves_nothing_unmonitored_after_it(begin, logs):
    run = begin(began := round(time.time() - MIDNIGHT) - 80)
    run.hear(60)
    assert rows(*logs(began, began + DAY)) == [("item", began, 60)]


def test_a_run_with_its_clock_in_the_future_leaves_no_future_unmonitored(begin, logs):
    now = round(time.time() - MIDNIGHT)
    for began in (now - HOUR, now + 100 * DAY):
        run = begin(began)
        run.hear(600)
        run.stop()
    last = logs(now - HOUR, now + DAY)[0].rows[-1]
    assert (last.kind, last.end) == ("unmonitored", pytest.approx(time.time(), abs=60))


def test_the_time_of_a_missing_file_is_not_counted(begin, logs, tmp_path):
    run = begin(23 * HOUR)
    for _ in range(52):
        run.hear(HOUR)
    sorted(tmp_path.glob("*.jsonl"))[1].unlink()
    assert rows(*logs()) == [
        ("item", 23 * HOUR, 3_000),
        ("unmonitored", DAY - 600, DAY + 600),
        ("item", 2 * DAY, 27 * HOUR),
    ]


def test_runs_that_overlap_are_told_apart(begin, logs):
    for began in (0, 2):
        run = begin(began)
        run.hear(20)
        run.stop()
    first, second = logs()
    assert (rows(first), rows(second)) == ([("item", 0, 20)], [("item", 2, 20)])
    assert first.run != second.run
    assert f"run {second.run}" in to_page([first, second])


def test_what_a_server_repeats_after_a_restart_counts_once(begin, logs):
    run = begin(0)
    run.hear(100)
    run.stop()
    begin(102, burst=8).hear(98)
    assert rows(*logs()) == [("item", 0, 100), ("item", 100, 100)]


# A, a sweeper, B, three adverts that pass for music, talk, C, D
EDGES = [0, 200, 208, 400, 430, 460, 490, 510, 700, 900]
SONGS = {"A": 0, "B": 208, "C": 510, "D": 700}


@pytest.mark.parametrize("delay", [-12, -8, 0, 3, 25])
@pytest.mark.parametrize("missed", [(), (700,), (200, 208), (510, 700), EDGES])
def test_four_songs_are_four_plays(begin, logs, delay, missed):
    run = begin(0)
    for title, start in SONGS.items():
        run.event(Title, at=max(start + delay, 0), title=title)
    run.event(Title, at=780, title="D")  # said again after a reconnection
    for start, content in [(0, "music"), (490, "speech"), (510, "music")]:
        run.event(Content, at=start, content=content)
    for start, end in pairwise(EDGES):
        run.hear(end - start)
        if end not in missed:
            run.boundary()
    (log,) = logs()
    plays = {row.title: row for row in log.rows if row.title}
    assert [row.title for row in log.rows if row.title] == list(SONGS)
    assert log.heard_seconds == 900
    for title, start in SONGS.items():
        assert plays[title].start - MIDNIGHT == pytest.approx(start, abs=25 if missed else 0)


def test_a_slogan_by_turns_with_the_title_makes_no_more_plays_and_a_part_has_no_loudness(begin, logs):
    run = begin(0)
    for title in ["Song", "The best mix"] * 4:
        run.event(Title, title=title)
        run.hear(40)
    run.event(Item, at=0, duration=320, loudness_lufs=-14)
    assert [(row.title, row.loudness_lufs) for row in logs()[0].rows] == [("Song", None), ("The best mix", None)]


@pytest.mark.parametrize("delay", [-8, 0, 8, 20])
def test_a_sweeper_keeps_its_own_title_however_the_titles_lag(begin, logs, delay):
    run = begin(0)
    for title, start, end in [("One", 0, 60), ("Radio X", 60, 65), ("Two", 65, 125)]:
        run.event(Title, at=start and start + delay + 0.8 * (title == "Two"), title=title)
        run.hear(end - start)
        run.boundary()
    assert [(row.title, row.seconds) for row in logs()[0].rows] == [("One", 60), ("Radio X", 5), ("Two", 60)]


def play(run, name, seconds, length=30):
    fields = {"name": name, "length": length, "speed": 1, "confidence": 1}
    run.event(Known, active=True, position=0, **fields)
    run.hear(seconds)
    run.event(Known, active=False, position=seconds, **fields)


def test_a_known_recording_is_timed_and_counted_once_and_whole_plays_apart(begin, logs):
    run = begin(DAY - HOUR)
    for wait, seconds in [(100, 30), (100, 12), (HOUR - 252, 30)]:
        run.hear(wait)
        play(run, "spot", seconds)
    run.hear(HOUR)
    run.stop()
    (log,) = logs()
    known = [
        (row.title, row.start - MIDNIGHT - DAY, row.seconds, row.detail) for row in log.rows if row.kind == "known"
    ]
    assert known == [("spot", 100 - HOUR, 30, ""), ("spot", 230 - HOUR, 12, "40% of it"), ("spot", -10, 30, "")]
    assert log.heard_seconds == 2 * HOUR + 20
    plays = [period.plays for period in summarise(log, "day", UTC)]
    assert plays == [{("whole", "spot"): 2, ("part", "spot"): 1}, {}]
    assert not together(summarise(*logs(DAY, 2 * DAY), "day", UTC)).plays


@pytest.mark.parametrize("recognised_before", [False, True])
def test_a_spot_in_the_audio_that_a_server_repeats_after_a_restart_counts_once(begin, logs, recognised_before):
    run = begin(0)
    run.hear(90)
    if recognised_before:
        play(run, "spot", 5, length=5)
    run.hear(5 if recognised_before else 10)
    run.stop()
    run = begin(101, burst=18)
    for at, active, position in [(7, True, 0), (12, False, 5)]:
        run.event(Known, at=at, name="spot", active=active, position=position, length=5, speed=1, confidence=1)
    run.hear(60)
    (log,) = logs()
    assert [(row.start - MIDNIGHT, row.seconds) for row in log.rows if row.kind == "known"] == [(90, 5)]
    assert together(summarise(log, "day", UTC)).plays == {("whole", "spot"): 1}


@pytest.mark.parametrize(("joined", "titles"), [("music", ["Song", ""]), ("speech", ["", "Song"])])
def test_a_title_found_on_connecting_stays_with_the_song_that_is_playing(begin, logs, joined, titles):
    run = begin(0)
    run.event(Content, content=joined)
    run.hear(1)
    run.event(Title, title="Song")
    run.hear(19)
    run.boundary()
    run.event(Content, content="music")
    run.hear(100)
    assert [row.title for row in logs()[0].rows if row.kind == "item"] == titles
