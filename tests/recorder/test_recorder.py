"""The recorder as a sink, fed directly."""

import asyncio
import os
import threading
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from stream_seg.audio import Chunk
from stream_seg.config.analysis import AnalysisSettings
from stream_seg.config.source import SourceSettings
from stream_seg.errors import OutputError, SettingsError
from stream_seg.events import Boundary, Energy, Known, Score, Title, Track
from stream_seg.labels import Labels, read_labels
from stream_seg.sinks.base import SourceStatus
from stream_seg.sinks.recorder import sink as recorder
from stream_seg.sinks.recorder import take
from tests.labels.readers import cue_boundaries, output
from tests.support.programs import wait_until

RATE = 8000


class Hub:
    fast = False

    def __init__(self, *names):
        self.sources = {name: SourceStatus(SourceSettings(name, "-")) for name in names or ["desk"]}
        self.settings = SimpleNamespace(sources=[source.settings for source in self.sources.values()])
        self.alarms = []

    def emit(self, alarm):
        self.alarms.append(alarm)

    def play(self, samples, rate=RATE, name="desk"):
        for start in range(0, len(samples), 500):
            chunk = Chunk(samples[start : start + 500], rate, start=self.sources[name].time)
            self.recorder.on_audio(self.sources[name], chunk)
            self.sources[name].time += chunk.seconds
        return samples

    def boundary(self, time, label, **more):
        fields = {"id": "1", "strength": 1, "score": Score(0, 0, 0), "kind": "change", "repeat": False} | more
        self.recorder.on_event(Boundary(source="desk", time=time, decided=time, label=label, **fields))


@asynccontextmanager
async def recording(target, *names):
    hub = Hub(*names)
    hub.recorder = recorder.Recorder(hub, target)
    await hub.recorder.start()
    task = asyncio.create_task(hub.recorder.run())
    try:
        yield hub
    finally:
        try:
            await hub.recorder.stop()
        finally:
            task.cancel()


def noise(seconds, channels=2, rate=RATE):
    """Exact in 24 bits."""
    whole = np.random.default_rng(int(seconds)).integers(-(2**23), 2**23, (round(seconds * rate), channels))
    return (whole / 2**23).astype(np.float32)


def read(path):
    output("flac", "flac", "--test", "--silent", "--warnings-as-errors", path)
    return soundfile.read(path, dtype="float32", always_2d=True)[0]


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


@pytest.mark.parametrize(
    ("rate", "channels"),
    [(44_100, 1), (48_000, 2), (96_000, 3), (11_111, 4), (1000, 5), *((RATE, n) for n in (6, 7, 8))],
)
async def test_every_sample_is_kept_at_its_own_rate_and_channels(tmp_path, rate, channels):
    async with recording(tmp_path / "set.flac") as hub:
        samples = hub.play(noise(1.003, channels, rate), rate)
    assert np.array_equal(read(tmp_path / "set.flac"), samples)
    assert soundfile.info(tmp_path / "set.flac").samplerate == rate


async def test_more_than_eight_channels_go_into_further_files(tmp_path):
    async with recording(tmp_path / "set.flac") as hub:
        samples = hub.play(noise(1, 18))
    files = [read(tmp_path / name) for name in ("set.flac", "set.ch9-16.flac", "set.ch17-18.flac")]
    assert np.array_equal(np.hstack(files), samples)


async def test_floats_beyond_full_scale_are_clipped_and_reported(tmp_path, caplog):
    async with recording(tmp_path / "set.flac") as hub:
        hub.play(np.array([[1], [-1], [3], [-np.inf], [np.nan], [0.5]], np.float32))
    assert read(tmp_path / "set.flac")[:, 0] == pytest.approx([1, -1, 1, -1, 0, 0.5], abs=1e-6)
    assert caplog.text.count("clipped") == 1


async def test_a_gap_is_silence_so_that_marks_stay_true(tmp_path):
    async with recording(tmp_path / "set.flac") as hub:
        before = hub.play(noise(2))
        hub.sources["desk"].time += 1.5
        after = hub.play(noise(3))
        hub.boundary(4, "B")
    assert np.array_equal(read(tmp_path / "set.flac"), np.vstack([before, np.zeros((12_000, 2)), after]))
    assert read_labels(tmp_path / "set.txt") == read_labels(tmp_path / "set.cue") == Labels((0, 4), ("A", "B"), 6.5)


async def test_under_live_a_set_is_marked_by_its_songs_and_tracks(tmp_path):
    async with recording(tmp_path / "set.flac") as hub:
        hub.play(noise(200))
        hub.boundary(5, "A", kind="start", energy=0.5)  # after a lead-in
        hub.boundary(20, "B")
        hub.recorder.on_event(Track(source="desk", time=60, decided=102, strength=1))
        hub.boundary(110, "A", kind="start", energy=0.0)  # talk
        hub.boundary(130, "A", kind="start", energy=0.0)  # a song that is not yet known to be one
        hub.recorder.on_event(
            Energy(source="desk", time=135, decided=135, value=1, tier="peak", bass=1, mid=1, treble=1)
        )
        hub.boundary(170, "A", kind="start", energy=0.7)
    names = ("Track 1", "Track 2", "Track 3", "Track 4")
    assert read_labels(tmp_path / "set.cue") == Labels((0, 60, 130, 170), names, 200)


@pytest.mark.parametrize(
    ("how", "names"),
    [("mix", ("Track 1", "Track 2")), ("live", ("Track 1", "Track 2")), ("library", ("Night Drive", "Track 2"))],
)
async def test_silence_before_a_set_is_no_track(tmp_path, how, names):
    more = {"kind": "start", "energy": 0.5} if how == "live" else {}
    known = {"source": "desk", "name": "Night Drive", "position": 0, "length": 40, "speed": 1, "confidence": 1}
    async with recording(tmp_path / "set.flac") as hub:
        analysis = AnalysisSettings(detect="sections" if how == "live" else "tracks")
        hub.sources["desk"].settings = SourceSettings("desk", "-", analysis=analysis)
        hub.play(noise(40) / 1000)
        hub.play(noise(80))
        hub.boundary(40.5, "B", **more)
        hub.boundary(80, "C", **more)
        for time in (40, 80) * (how == "library"):
            hub.recorder.on_event(Known(time=time, decided=time, active=time == 40, **known))
    assert read_labels(tmp_path / "set.cue") == Labels((0, 80), names, 120)


async def test_marks_grow_while_it_records_and_take_the_streams_titles(tmp_path):
    async with recording(tmp_path / "set.flac") as hub:
        hub.play(noise(10))
        hub.boundary(4, "B")
        hub.recorder.on_event(Title(source="desk", time=4.5, decided=4.5, title='Two "x"\nTRACK'))
        sheet = tmp_path / "set.cue"
        await until(lambda: sheet.exists() and "Two" in sheet.read_text())
        assert cue_boundaries(sheet) == [4]
        assert read_labels(tmp_path / "set.txt").names == ("A", 'Two "x" TRACK')
        assert len(soundfile.read(tmp_path / "set.flac")[0]) > 9 * RATE


@pytest.mark.parametrize("cause", ["rate", "channels", "long gap", "size"])
async def test_a_new_part_has_its_own_marks_from_zero(tmp_path, monkeypatch, cause):
    (tmp_path / "set-2.cue").write_text("mine")
    rate, channels = 16_000 if cause == "rate" else RATE, 1 if cause == "channels" else 2
    async with recording(tmp_path / "set.flac") as hub:
        first = hub.play(noise(4))
        await until((tmp_path / "set.cue").exists)
        hub.sources["desk"].time += 3600 * (cause == "long gap")
        if cause == "size":
            await until(lambda: (tmp_path / "set.flac").stat().st_size > 180_000)
            monkeypatch.setattr(take, "MAX_PART_BYTES", 180_000)
        origin = hub.sources["desk"].time
        second = hub.play(noise(3, channels, rate), rate)
        await until((tmp_path / "set-3.flac").exists)
        hub.boundary(3, "B")  # decided after its part has ended
        hub.boundary(origin + 1, "C")
    assert np.array_equal(read(tmp_path / "set.flac"), first)
    assert np.array_equal(read(tmp_path / "set-3.flac"), second)
    assert read_labels(tmp_path / "set.txt") == Labels((0, 3), ("A", "B"), 4)
    assert read_labels(tmp_path / "set-3.cue") == Labels((0, 1), ("B", "C"), 3)
    assert (tmp_path / "set-2.cue").read_text() == "mine"


async def test_a_second_recording_starts_its_marks_at_zero(tmp_path):
    async with recording(tmp_path / "new") as hub:
        hub.play(noise(5))
        hub.boundary(2, "B")
        hub.recorder.on_source_removed(hub.sources["desk"])
        hub.play(noise(3))
        hub.boundary(6, "B")
    sheets = list(tmp_path.glob("new/desk-20*.cue"))
    assert sorted(read_labels(sheet).edges for sheet in sheets) == [(0, 1, 3), (0, 2, 5)]
    assert all("INDEX 01 00:00:00" in sheet.read_text() for sheet in sheets)


async def test_each_source_gets_its_own_files(tmp_path):
    async with recording(tmp_path / "set.flac", "desk", "room") as hub:
        played = {name: hub.play(noise(seconds), name=name) for name, seconds in (("desk", 1), ("room", 2))}
    assert all(np.array_equal(read(tmp_path / f"set-{name}.flac"), samples) for name, samples in played.items())


@pytest.mark.parametrize("name", ["set.flac", "set.cue", "set.txt"])
async def test_nothing_is_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(OutputError, match=f"{name} exists"):
        await recorder.Recorder(Hub(), tmp_path / "set.flac").start()


@pytest.mark.parametrize("name", ["set.wav", "song.MP3", "device:USB", "http://127.0.0.1/stream"])
def test_a_source_or_another_format_is_not_taken_for_a_folder(name):
    with pytest.raises(SettingsError, match=r"ends in \.flac"):
        recorder.Recorder(Hub(), Path(name))


@contextmanager
def full_disk(room_bytes=400_000):
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


async def test_a_full_disk_is_reported_and_nothing_is_lost_if_room_is_made(tmp_path, capfd):
    async with recording(tmp_path / "set.flac") as hub:
        first = hub.play(noise(5))
        await until((tmp_path / "set.cue").exists)
        with capfd.disabled(), full_disk():
            second = hub.play(noise(10))
            await until(lambda: hub.alarms)
            assert "File too large" in hub.recorder.outputs[0].detail
            so_far = soundfile.read(tmp_path / "set.flac", dtype="float32")[0]
            assert np.array_equal(so_far, np.vstack([first, second])[: len(so_far)])
        await until(lambda: hub.recorder.outputs[0].healthy)
    assert [(alarm.alarm, alarm.active) for alarm in hub.alarms] == [(recorder.ALARM, True), (recorder.ALARM, False)]
    assert np.array_equal(read(tmp_path / "set.flac"), np.vstack([first, second]))


async def test_an_alarm_that_outlasts_a_reload_is_ended_when_room_is_made(tmp_path, capfd):
    async with recording(tmp_path / "set.flac") as hub:
        with capfd.disabled(), full_disk():
            hub.play(noise(15))
            await until(lambda: hub.alarms)
            hub.sources["desk"].alarms[recorder.ALARM] = hub.alarms[0]
            hub.recorder.on_source_removed(hub.sources["desk"])
        await until(lambda: hub.recorder.outputs[0].healthy)
    assert [alarm.active for alarm in hub.alarms] == [True, False]


@pytest.mark.posix("taking away a file that is open")
@pytest.mark.parametrize("fate", ["deleted", "moved", "folder deleted"])
async def test_a_file_that_is_taken_away_during_the_set_is_followed_by_a_new_one(tmp_path, caplog, fate):
    first = tmp_path / "night" / "set.flac"
    async with recording(first) as hub:
        hub.play(noise(2))
        await until(first.with_suffix(".cue").exists)
        if fate == "moved":
            first.rename(tmp_path / "elsewhere.flac")
        else:
            first.unlink() if fate == "deleted" else first.parent.rename(tmp_path / "wastebasket")
        rest = hub.play(noise(3))
    assert np.array_equal(read(first.with_stem("set-2")), rest)
    assert "set.flac was deleted or moved" in caplog.text


async def test_marks_that_were_edited_during_the_set_are_kept(tmp_path):
    async with recording(tmp_path / "set.flac") as hub:
        hub.play(noise(2))
        await until((tmp_path / "set.cue").exists)
        (tmp_path / "set.txt").write_text("0\t1\tmy opener\n")
        hub.play(noise(3))
        hub.boundary(3, "B")
    assert "my opener" in (tmp_path / "set.edited-1.txt").read_text()
    assert "B" in (tmp_path / "set.txt").read_text()
    assert not (tmp_path / "set.edited-1.cue").exists()


@pytest.mark.posix("Windows reports a folder in the place of a file as it does a file in use")
async def test_marks_that_cannot_be_written_cost_no_audio(tmp_path):
    async with recording(tmp_path / "set.flac") as hub:
        first = hub.play(noise(1))
        await until((tmp_path / "set.cue").exists)
        (tmp_path / "set.txt").unlink()
        (tmp_path / "set.txt").mkdir()
        hub.boundary(0.3, "B")
        await until(lambda: hub.alarms)
        second = hub.play(noise(2))
        await until(lambda: soundfile.info(tmp_path / "set.flac").duration > 2)
        (tmp_path / "set.txt").rmdir()
    assert np.array_equal(read(tmp_path / "set.flac"), np.vstack([first, second]))
    assert read_labels(tmp_path / "set.txt").edges == (0, 0.3, 3)


async def test_ending_on_a_full_disk_is_an_error(tmp_path):
    with full_disk(), pytest.raises(OutputError, match="incomplete"):
        async with recording(tmp_path / "set.flac") as hub:
            hub.play(noise(20))


async def test_a_hung_disk_holds_nothing_up_and_what_is_lost_is_silence(tmp_path, monkeypatch, caplog):
    entered, released = threading.Event(), threading.Event()
    monkeypatch.setattr(take, "SYNC_SECONDS", 0)
    monkeypatch.setattr(recorder, "MAX_WAITING_BYTES", 3 * RATE * 8 - 1)
    async with recording(tmp_path / "set.flac") as hub:
        first = hub.play(noise(2))
        await until(lambda: not hub.recorder._writer.waiting_bytes)
        monkeypatch.setattr(os, "fsync", lambda _: entered.set() or released.wait())
        await until(entered.is_set)
        second = hub.play(noise(10))
        await until(lambda: hub.alarms)
        assert hub.alarms[0].detail == "the disk is too slow"
        released.set()
        await until(lambda: not hub.recorder._writer.waiting_bytes)
        third = hub.play(noise(1))
    second[3 * RATE :] = 0
    assert np.array_equal(read(tmp_path / "set.flac"), np.vstack([first, second, third]))
    assert "7.0 s were lost" in caplog.text
