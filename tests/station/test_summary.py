"""What a summary counts for each hour and day."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from stream_seg.events import Alarm, Content, Title
from stream_seg.journal.format import Mark
from stream_seg.journal.summary import summarise, together
from tests.station.journal_run import DAY, HOUR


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
