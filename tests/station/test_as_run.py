"""The as-run log of journals whose truth is known, written line by line as a run would."""

import math
import time
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from stream_seg.config.station import JournalSettings
from stream_seg.events import Alarm, Boundary, Content, Gap, Item, Known, Score, Title
from stream_seg.journal.as_run import as_run
from stream_seg.journal.as_run_csv import to_csv
from stream_seg.journal.format import Mark, to_timestamp
from stream_seg.journal.links import Links
from stream_seg.journal.page.page import Page
from stream_seg.journal.sessions import read_sessions
from stream_seg.journal.summary import Target, summarise, together
from stream_seg.journal.writer import JournalWriter

HOUR, DAY = 3_600, 86_400
MIDNIGHT = datetime(2024, 3, 14, tzinfo=UTC).timestamp()


class Run:
    """One process and one source. Times are seconds after MIDNIGHT."""

    def __init__(self, folder, monkeypatch, began, burst=0):
        self._writer, self._monkeypatch = JournalWriter(folder, JournalSettings(), "node"), monkeypatch
        self.now, self.time, self.epoch = began, 0.0, began
        self._write(Mark("start", self._stamp(), "one"))
        self.state("listening")
        self.time, self.epoch = burst, began - burst
        self.state("listening")

    def _stamp(self):
        return to_timestamp(MIDNIGHT + self.now)

    def _write(self, record):
        with self._monkeypatch.context() as patch:
            patch.setattr("time.time", lambda: MIDNIGHT + self.now)
            self._writer.write([record])

    def state(self, state, cause=""):
        self._write(Mark("state", self._stamp(), "one", state, cause, {"one": self.time}, MIDNIGHT + self.epoch))

    def wait(self, seconds, heard=False):
        for passed in [600] * (seconds // 600) + [seconds % 600]:
            self.now, self.time = self.now + passed, self.time + passed * heard
            self._write(Mark("alive", self._stamp(), heard={"one": self.time}))

    def hear(self, seconds):
        self.wait(seconds, heard=True)

    def event(self, kind, /, at=None, **fields):
        at = self.time if at is None else at
        stamp = to_timestamp(MIDNIGHT + self.epoch + at)
        self._write(kind(source="one", time=at, decided=max(at, self.time), timestamp=stamp, **fields))

    def boundary(self):
        self.event(Boundary, id="", strength=1, score=Score(0, 0, 0), kind="change", label="A", repeat=False)

    def step(self, seconds):
        self._write(Mark("clock_step", self._stamp(), seconds=seconds))
        self.now, self.epoch = self.now + seconds, self.epoch + seconds

    def stop(self):
        self._write(Mark("stop", self._stamp(), "one", heard={"one": self.time}))


@pytest.fixture
def begin(tmp_path, monkeypatch):
    runs = []

    def begin(began=12 * HOUR, **options):
        runs.append(Run(tmp_path, monkeypatch, began, **options))
        return runs[-1]

    yield begin
    for run in runs:
        run._writer.close()


@pytest.fixture
def logs(tmp_path):
    def logs(start=-MIDNIGHT, end=math.inf):
        span = MIDNIGHT + start, MIDNIGHT + end
        return as_run(read_sessions(tmp_path, *span), *span)

    return logs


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


def test_a_summary_cuts_shares_and_outages_at_the_hour_and_counts_plays_where_they_begin(begin, logs):
    run = begin(HOUR // 2)
    run.event(Content, content="speech")
    run.hear(900)
    run.boundary()
    run.event(Content, content="music")
    run.event(Title, title="Song")
    run.hear(840)
    run.event(Alarm, alarm="loop", active=True, duration=20)
    run.hear(90)
    run.event(Alarm, alarm="loop", active=False, duration=90)
    run.hear(30)
    run.stop()
    run = begin(HOUR + 70)
    run.event(Title, title="Song")
    run.hear(40)
    assert [
        (hour.monitored_seconds, dict(hour.content_seconds), hour.outages, hour.outage_seconds, hour.alarms, hour.plays)
        for hour in summarise(*logs(), "hour", UTC)
    ] == [(1_800, {"speech": 900, "music": 900}, 1, 60, 1, {("title", "Song"): 1}), (100, {"music": 60}, 0, 30, 0, {})]


@pytest.mark.parametrize(("detail", "count"), [("the source was reloaded", 1), ("", 2)])
def test_a_fault_that_a_reload_ended_in_an_older_journal_counts_once(begin, logs, detail, count):
    run = begin(0)
    run.hear(100)
    run.event(Alarm, alarm="tone", active=True, duration=20)
    run.hear(60)
    run.event(Alarm, alarm="tone", active=False, duration=60, detail=detail)
    run.stop()
    run.time, run.epoch = 0.0, run.now
    run._write(Mark("start", run._stamp(), "one"))
    run.state("listening")
    run.hear(1)
    run.event(Alarm, alarm="tone", active=True, duration=20)
    run.hear(40)
    total = together(summarise(*logs(), "hour", UTC))
    assert (total.alarms, total.outages, total.outage_seconds) == (count, count, 100)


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


@pytest.mark.parametrize(("stopped", "healthy", "count"), [(20, 0, 1), (HOUR, 0, 2), (20, 300, 2)])
def test_a_fault_that_outlasts_a_restart_counts_once(begin, logs, stopped, healthy, count):
    run = begin(0)
    run.hear(100)
    run.event(Alarm, alarm="tone", active=True, duration=20)
    run.hear(60)
    run = begin(160 + stopped)
    run.hear(healthy + 1)
    run.event(Alarm, alarm="tone", active=True, duration=20)
    run.hear(40)
    total = together(summarise(*logs(), "hour", UTC))
    assert (total.alarms, total.outages, total.outage_seconds) == (count, count, 100)


@pytest.mark.parametrize(
    ("zone", "day", "hours"), [("Europe/Berlin", 17, 23), ("Europe/Berlin", 227, 25), ("Asia/Kolkata", 17, 24)]
)
def test_hours_and_days_are_those_of_the_zone(begin, logs, zone, day, hours):
    begin((day - 1) * DAY).hear(2 * DAY + HOUR)
    (log,), zone = logs(), ZoneInfo(zone)
    assert summarise(log, "day", zone)[1].heard_seconds == hours * HOUR
    inner = summarise(log, "hour", zone)[1:-1]
    assert {(datetime.fromtimestamp(hour.start, zone).minute, hour.heard_seconds) for hour in inner} == {(0, HOUR)}


def test_an_hour_that_the_clock_passed_twice_has_both(begin, logs):
    run = begin(0)
    run.hear(2 * HOUR)
    run.step(-HOUR)
    run.hear(2 * HOUR)
    assert [hour.heard_seconds for hour in summarise(*logs(), "hour", UTC)] == [HOUR, 2 * HOUR, HOUR]
