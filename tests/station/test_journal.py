import errno
import json
import math
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from stream_seg.audio import Chunk
from stream_seg.clocks import wall
from stream_seg.config.source import SourceSettings
from stream_seg.config.station import JournalSettings
from stream_seg.errors import InputError
from stream_seg.events import Beat, Content, Title
from stream_seg.journal.as_run import as_run
from stream_seg.journal.format import Mark, to_timestamp
from stream_seg.journal.reader import journal_files, read_events
from stream_seg.journal.sessions import read_sessions
from stream_seg.journal.writer import JournalWriter
from stream_seg.sinks.base import SourceStatus
from tests.station.hub import alarm, play, until
from tests.support import music
from tests.support.held import held
from tests.support.programs import refusal, running_stream_seg, stream_seg, wait_until

QUIET = ("--broker", "none", "--web", "none", "--json")


def title(text, when=1e9):
    return Title(source="one", title=text, time=0, decided=0, timestamp=to_timestamp(when))


def test_a_real_time_run_keeps_a_journal_and_a_fast_one_only_when_asked(tmp_path):
    path, default = music.write(tmp_path / "a.wav", music.tone(0.5)), Path(os.environ["XDG_DATA_HOME"])
    stream_seg("run", path, "--fast", *QUIET)
    stream_seg("run", path, "--journal", "none", *QUIET)
    stream_seg("run", tmp_path / "typo.wav", *QUIET)
    assert not list(default.iterdir())
    for flags, folder in [([], None), (["--fast", "--journal", tmp_path / "j"], tmp_path / "j")]:
        printed = map(json.loads, stream_seg("run", path, *flags, *QUIET).stdout.splitlines())
        kept = [json.loads(event.to_json()) for event in read_events(folder)]
        assert kept == [event for event in printed if event["event_type"] != "segments"] != []
    assert "is a file" in refusal("run", path, "--journal", path, *QUIET)


@pytest.mark.parametrize(
    ("preset", "events", "kept"), [("live", None, 2), ("broadcast", None, 1), ("live", ["gap"], 0)]
)
def test_beats_are_kept_for_a_show_and_not_for_a_station(tmp_path, preset, events, kept):
    async def script(hub):
        hub.emit(title("a"))
        hub.emit(Beat(source="one", time=0, decided=0, bpm=120, beat=1, confidence=1))

    play(script, preset=preset, journal={"path": str(tmp_path), "events": events})
    assert len(list(read_events(tmp_path))) == kept


@pytest.fixture
def flapping(tmp_path):
    """The arguments of a run that raises or ends an alarm about twice a second."""
    music.write(tmp_path / "a.wav", np.tile(np.concatenate([music.tone(0.5), np.zeros(22_050)]), 90))
    (tmp_path / "s.toml").write_text("[alarms]\ndead_air_seconds = 0.2\nrecovery_seconds = 0.2\n[journal]\npath = 'j'")
    return "run", tmp_path / "a.wav", "--preset", "broadcast", "--config", tmp_path / "s.toml", *QUIET


def written(folder):
    return "".join(path.read_text() for path in folder.glob("*.jsonl"))


def test_what_was_written_survives_kill_9(tmp_path, flapping):
    with running_stream_seg(*flapping) as run:
        wait_until(lambda: written(tmp_path / "j").count("dead_air") >= 3)
    with journal_files(tmp_path / "j")[0].path.open("a") as file:
        file.write('{"event_type":"alarm","sch')
    kept = [json.loads(event.to_json()) for event in read_events(tmp_path / "j") if event.event_type == "alarm"]
    assert kept[:3] == run.events("alarm")[:3]
    report = stream_seg("report", "--config", tmp_path / "s.toml")
    assert report.stdout.count("dead_air") >= 2
    assert not report.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="changes the limits of another process")
def test_a_full_disk_raises_an_alarm_and_nothing_is_lost_once_there_is_room(tmp_path, flapping):
    import resource

    with running_stream_seg(*flapping) as run:
        size = wait_until(lambda: len(written(tmp_path / "j")))
        _, hard = before = resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (size + 400, hard))
        wait_until(lambda: run.events(alarm="disk_full", active=True))
        count = len(run.events(alarm="dead_air"))
        wait_until(lambda: len(run.events(alarm="dead_air")) > count + 1)
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, before)
        wait_until(lambda: run.events(alarm="disk_full", active=False))
        run.process.terminate()
        assert run.wait() == 0
    kept = [json.loads(event.to_json()) for event in read_events(tmp_path / "j") if event.event_type == "alarm"]
    assert kept == run.events("alarm")
    assert len(run.events(alarm="disk_full")) == 2


def test_a_full_journal_loses_its_oldest_files_and_the_rest_can_be_read_alone(tmp_path):
    writer = JournalWriter(tmp_path, JournalSettings(max_megabytes=1), "node")
    music_began = Content(source="one", content="music", time=0, decided=0, timestamp=to_timestamp(1e9))
    writer.write([Mark("start", to_timestamp(1e9), "one"), music_began])
    for number in range(3_000):
        writer.write([title(f"{number:500}")])
        writer.tidy()
    writer.close()
    assert 0.9e6 < len(written(tmp_path)) < 1.06e6
    numbers = [int(event.title) for event in read_events(tmp_path)]
    assert numbers == list(range(numbers[0], 3_000))
    assert (1e9, music_began) in journal_files(tmp_path)[0].state()


def test_after_records_were_given_up_the_report_shows_the_hole(tmp_path):
    began = time.time() - 1_000

    def alive(second):
        return Mark("alive", to_timestamp(began + second), heard={"one": second})

    writer = JournalWriter(tmp_path, JournalSettings(), "node")
    listening = Mark("state", to_timestamp(began), "one", "listening", heard={"one": 0}, epoch=began)
    writer.write([Mark("start", to_timestamp(began), "one"), listening, alive(30)])
    writer.skip(alive(60))
    writer.skip(alive(90))
    writer.write([alive(120), alive(150)])
    writer.close()
    (log,) = as_run(read_sessions(tmp_path, 0, math.inf), 0, math.inf)
    assert [(row.kind, round(row.seconds)) for row in log.rows] == [("item", 30), ("unmonitored", 60), ("item", 60)]


def test_an_alarms_audio_waits_for_room(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async def script(hub):
        with monkeypatch.context() as patch:
            patch.setattr(JournalWriter, "write_clip", full)
            hub.emit_audio(hub.sources["one"], Chunk(music.tone(1)[:, None], 44_100))
            hub.emit(alarm("offline", time=1))
            await until(lambda: not hub.outputs[-1].healthy)

    play(script, journal={"path": str(tmp_path), "alarm_audio": True})
    assert soundfile.info(*(tmp_path / "audio").iterdir()).duration == 1


@pytest.mark.parametrize(
    ("url", "asked", "stored"),
    [
        ("device:default", None, False),
        ("-", None, False),
        pytest.param("pipe", None, False, marks=pytest.mark.posix("named pipes among files")),
        ("device:default", True, True),
        ("http://radio.example.org/live", None, True),
        ("http://radio.example.org/live", False, False),
    ],
)
def test_what_may_be_a_microphone_is_stored_only_when_asked_for(tmp_path, monkeypatch, url, asked, stored):
    monkeypatch.chdir(tmp_path)
    if url == "pipe":
        os.mkfifo(url)

    async def script(hub):
        hub.add_source(source := SourceStatus(SourceSettings("one", url), state="listening"))
        hub.emit_audio(source, Chunk(music.tone(1)[:, None], 44_100))
        hub.emit(alarm("dead_air"))

    play(script, names=(), journal={"path": str(tmp_path), "alarm_audio": asked})
    assert bool(list(tmp_path.rglob("*.flac"))) == stored


def test_a_step_of_the_clock_changes_no_length_in_report_or_replay(tmp_path, monkeypatch):
    """The step is back over a midnight, so that the names of the files no longer give their order."""
    system = time.time

    async def script(hub):
        source = hub.sources["one"]
        source.clock.set(10)
        source.time = 10
        hub.emit_audio(source, Chunk(music.tone(1)[:, None], 44_100, start=9))
        await until(lambda: "listening" in written(tmp_path))
        monkeypatch.setattr("time.time", lambda: system() - 86_400)
        await until(lambda: "clock_step" in written(tmp_path))
        source.time = 20
        hub.emit(Title(source="one", title="after", time=19, decided=19))

    play(script, journal={"path": str(tmp_path)})
    monkeypatch.undo()
    wall.follow()
    (log,) = as_run(read_sessions(tmp_path, 0, math.inf), 0, math.inf)
    (step,) = (row for row in log.rows if row.kind == "clock_step")
    assert (log.heard_seconds, round(step.end - step.start)) == (20, -86_400)
    assert re.search(r"  0:\d\d(\.\d)? long", stream_seg("replay", tmp_path, "--list").stdout)


def test_a_journal_whose_share_was_away_goes_on_in_its_file(tmp_path):
    writer = JournalWriter(tmp_path, JournalSettings(), "node")
    writer.write([title("a")])
    with Path(os.devnull).open("rb") as dead:
        os.dup2(dead.fileno(), writer._file.fileno())
    with pytest.raises(OSError, match=r"escriptor|function|handle"):
        writer.write(waiting := iter([title("b"), title("c")]))
    writer.write(waiting)
    writer.close()
    assert [event.title for event in read_events(tmp_path)] == ["a", "b", "c"]


def test_a_report_that_is_reading_does_not_stop_the_journal(tmp_path):
    writer = JournalWriter(tmp_path, JournalSettings(), "node")
    writer.write([title("a")])
    writer.write_unfinished([Mark("loudness", to_timestamp(1e9))])
    with held(unfinished := next(tmp_path.glob("*.unfinished"))):
        writer.write_unfinished([])
    writer.write_unfinished([])
    writer.close()
    assert not unfinished.exists()


@pytest.mark.parametrize("options", [(), ("--by", "day"), ("--format", "html")])
def test_a_journal_of_a_machine_without_a_clock_is_reported_on_any_system(tmp_path, options):
    """Such a machine starts in 1970, on a day for which Windows has no local time."""
    writer = JournalWriter(tmp_path, JournalSettings(), "node", archive_start=20)
    listening = Mark("state", to_timestamp(20), "one", "listening", heard={"one": 0}, epoch=20)
    writer.write(
        [Mark("start", to_timestamp(20), "one"), listening, Mark("alive", to_timestamp(50), heard={"one": 30})]
    )
    writer.close()
    done = stream_seg("report", tmp_path, *options, encoding="utf-8")
    assert re.search("1970|1969", done.stdout), done.stderr


def test_the_files_that_macos_adds_are_passed_over(tmp_path, caplog):
    writer = JournalWriter(tmp_path, JournalSettings(), "node")
    writer.write([title("a")])
    writer.close()
    (tmp_path / f"._{journal_files(tmp_path)[0].path.name}").write_bytes(b"\0\5\26\7")
    assert (list(read_events(tmp_path)), caplog.text) == ([title("a")], "")


@pytest.mark.posix("deleting a file that is open")
def test_a_journal_that_is_deleted_begins_again(tmp_path):
    writer = JournalWriter(tmp_path, JournalSettings(), "node")
    writer.write([title("a")])
    journal_files(tmp_path)[0].path.unlink()
    writer.write([title("b")])
    writer.close()
    assert list(read_events(tmp_path)) == [title("b")]


def test_format_1_stays_readable_and_a_newer_one_is_named(tmp_path, caplog):
    lines = [
        '{"journal":1,"node":"n","run":"r","timestamp":"2001-09-09T01:46:40.000Z","sources":[],"state":[],"more":1}',
        '{"timestamp":"2001-09-09T01:46:40.000Z", "source":"one", "mark":"start"}',
        "\0\0\0",
        '{"event_type":"title","schema":1,"source":"one","time":0,"decided":0,"timestamp":"2001-09-09T01:46:40.000Z",'
        '"title":"a","more":1}',
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert list(read_events(path)) == [title("a")]
    assert "skipped 1 damaged" in caplog.text
    path.write_text('{"journal":2,"anything":"else"}\n')
    with pytest.raises(InputError, match="format 2; upgrade"):
        journal_files(tmp_path)


def test_thirty_seconds_around_an_alarm_are_kept(tmp_path):
    samples = np.concatenate([music.noise(40, rate=16_000), np.zeros(25 * 16_000), music.noise(10, rate=16_000)])
    path = music.write(tmp_path / "a.wav", np.stack([samples, samples / 2], axis=1), 16_000)
    stream_seg("run", path, "--fast", "--journal", tmp_path / "j", *QUIET)
    (clip,) = (tmp_path / "j" / "audio").iterdir()
    assert np.array_equal(soundfile.read(clip)[0], soundfile.read(path, start=25 * 16_000, stop=55 * 16_000)[0])
    assert f'href="j/audio/{clip.name}"' in (
        stream_seg("report", tmp_path / "j", "-o", tmp_path / "a.html").stdout + (tmp_path / "a.html").read_text()
    )


@pytest.mark.parametrize(("count", "rate"), [(1, 44_100), (100, 11_025)])
def test_offline_keeps_the_last_audio_at_a_rate_that_fits_all_sources_in_memory(tmp_path, count, rate):
    tone = np.repeat(music.tone(60)[:, None], 2, axis=1)

    async def script(hub):
        source = hub.sources["0"]
        for first in range(0, len(tone), 1_001):
            hub.emit_audio(source, Chunk(tone[first : first + 1_001], 44_100, start=first / 44_100))
            source.time = min(first + 1_001, len(tone)) / 44_100
        hub.emit(alarm("offline", source="0", time=60))

    play(script, names=map(str, range(count)), journal={"path": str(tmp_path), "alarm_audio": True})
    samples, clip_rate = soundfile.read(*(tmp_path / "audio").iterdir())
    assert (clip_rate, len(samples)) == (rate, 30 * rate)
    assert np.abs(np.diff(samples[:-1, 0])).max() < 0.31 * 2 * np.pi * 440 / rate
