"""The audio log, from a source's bytes to a clip."""

import io
import time
import unicodedata
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

from stream_seg.audio import Chunk
from stream_seg.clocks import wall
from stream_seg.journal.log.clip import find_clip, playable
from stream_seg.journal.log.writer import pieces_of
from stream_seg.journal.reader import read_events
from stream_seg.sources.decode import decode_file
from tests.station.audio_log import RATE, SOUND, TWO, Run, ffmpeg, files, moment, raw
from tests.station.hub import play, until
from tests.station.web import MP3_BYTES_PER_SECOND, encoded, listen, radio
from tests.support import music
from tests.support.held import held
from tests.support.icecast import Encoder, Icecast
from tests.support.programs import running_stream_seg, wait_until

pytestmark = pytest.mark.usefixtures("zone")
CODED = {
    "mp3": ("mp3", ".mp3"),
    "mp2": ("mp2", ".mp2"),
    "aac": ("aac", ".aac"),
    "m4a": ("aac", ".aac"),
    "ts": ("aac", ".aac"),
    "ac3": ("ac3", ".eac3"),
    "ogg": ("libvorbis", ".ogg"),
    "opus": ("libopus", ".opus"),
    "oga": ("flac", ".oga"),
    "flac": ("flac", ".oga"),
}


def coded(path, codec, seconds=8):
    ffmpeg("-f", "f32le", "-ar", RATE, "-i", "-", "-t", seconds, "-ac", 2, "-c:a", codec, path, input=SOUND.tobytes())
    return path


def cut(folder, start, seconds):
    data, _ = playable(folder, "one", start, seconds)
    samples, rate = soundfile.read(io.BytesIO(data), always_2d=True)
    return soxr.resample(samples[:, 0], rate, RATE)


@pytest.mark.parametrize("form", CODED)
def test_a_stream_is_stored_as_it_came_in_files_that_begin_on_the_hour(tmp_path, form):
    codec, suffix = CODED[form]
    source = coded(tmp_path / f"in.{form}", codec)
    chunks = list(decode_file(source, 0.5))
    heard = np.concatenate([chunk.samples[:, 0] for chunk in chunks])
    Run(tmp_path, TWO - 3).hear(chunks).stop()
    first, second = files(tmp_path)
    assert (first.name[:20], second.name[:20]) == ("20260314T135957+0000", "20260314T140000+0000")
    assert first.suffix == second.suffix == suffix
    stored = first.read_bytes() + second.read_bytes()
    # MP4's first frame only primes the decoder.
    packets = [packet.data for chunk in chunks for packet in chunk.packets][form == "m4a" :]
    assert all(data[-20:] in stored or len(data) > 4_000 for data in packets)
    setup_bytes = len(chunks[0].packets[0].codec.setup)
    assert len(stored) - setup_bytes < 1.05 * source.stat().st_size
    played = ffmpeg("-i", second, "-af", "pan=mono|c0=c0", "-f", "f32le", "-")
    assert not played.stderr
    assert moment(np.frombuffer(played.stdout, np.float32), 1, heard) == pytest.approx(4, abs=0.06)
    clip = cut(tmp_path, TWO - 1, 3)
    assert len(clip) / RATE == pytest.approx(3, abs=0.03)
    found = moment(clip, 0, heard)
    assert found == pytest.approx(2, abs=0.04)
    # Not a sample is lost or changed where the files meet.
    errors = [
        np.abs(clip[: 2 * RATE] - heard[round(found * RATE) + shift :][: 2 * RATE]).max() for shift in range(-6, 7)
    ]
    assert min(errors) < 0.02


@pytest.mark.parametrize("form", ["opus", "flac"])
def test_a_sound_card_is_coded_and_can_be_read_without_an_ending(tmp_path, form):
    run = Run(tmp_path, TWO - 2, form).hear(raw(0, 4))
    run.time += 1
    run.hear(raw(5, 8))
    assert [path.suffix for path in files(tmp_path)] == [f".{form}"] * 2
    assert soundfile.info(files(tmp_path)[1]).duration == pytest.approx(6, abs=0.11)
    clip = cut(tmp_path, TWO - 1, 6)
    assert [moment(clip, at) for at in (0, 2, 5)] == pytest.approx([1, 3, 6], abs=0.02)
    assert np.abs(clip[round(3.2 * RATE) : round(3.8 * RATE)]).max() < 1e-3


def test_a_clip_keeps_each_moment_across_gaps_codecs_and_runs(tmp_path):
    mp3, vorbis = (
        list(decode_file(coded(tmp_path / name, codec, 2), 0.5))
        for name, codec in [("a.mp3", "mp3"), ("a.ogg", "libvorbis")]
    )
    run = Run(tmp_path, TWO).hear(mp3)
    run.time = 5.0
    run.hear(mp3).hear(vorbis).hear(vorbis)
    run.time = 30.0
    run.hear(vorbis).stop()
    Run(tmp_path, TWO + 31, name="00000002").hear(raw(9, 12)).stop()  # the server repeats a second
    assert sorted(path.suffix for path in files(tmp_path)) == [".flac", ".mp3", ".ogg", ".ogg"]
    clip = cut(tmp_path, TWO + 1, 60)
    assert len(clip) / RATE == pytest.approx(33, abs=0.06)
    times = {1.5: 1.5, 6: 1, 8: 1, 10: 1, 31.5: 1.5, 33: 11}
    assert {time: moment(clip, time - 1) for time in times} == pytest.approx(times, abs=0.08)
    gaps = [time - TWO for gap in find_clip(tmp_path, "one", TWO, TWO + 60).gaps for time in gap]
    assert gaps == pytest.approx([2, 5, 11, 30], abs=0.15)


def test_the_first_audio_is_dated_by_what_came_after_it_and_a_later_lag_is_a_pause(tmp_path):
    run = Run(tmp_path, TWO + 102).hear(raw(0, 2))
    run.epoch -= 2
    run.hear(raw(2, 4))
    run.epoch += 3
    run.hear(raw(4, 6)).stop()
    clip = cut(tmp_path, TWO + 100, 9)
    assert [moment(clip, at) for at in (1, 3, 8)] == pytest.approx([1, 3, 5], abs=0.15)


def test_what_a_server_repeats_after_a_reload_is_in_a_clip_once(tmp_path):
    run = Run(tmp_path, TWO).hear(raw(0, 8))
    run.stop()
    run.epoch, run.time = TWO + 4, 0.0
    run.hear(raw(4, 12)).stop()
    clip = find_clip(tmp_path, "one", TWO, TWO + 60)
    assert (clip.seconds, clip.repeats) == (pytest.approx(12, abs=0.01), [])
    assert moment(cut(tmp_path, TWO, 60), 10) == pytest.approx(10, abs=0.01)


def test_a_clock_that_is_set_back_loses_no_audio(tmp_path):
    run = Run(tmp_path, TWO + 100).hear(raw(0, 2))
    run.epoch -= 3_600
    run.hear(raw(2, 4))
    run.epoch += 3_596
    run.hear(raw(4, 6)).stop()
    assert moment(cut(tmp_path, TWO - 3_497, 1)) == pytest.approx(3, abs=0.01)
    twice = cut(tmp_path, TWO + 100.5, 1)
    assert [moment(twice, at) for at in (0, 1)] == pytest.approx([0.5, 4.5], abs=0.01)


@pytest.mark.parametrize(
    ("name", "hour", "names"),
    [
        ("Europe/Berlin", "2025-10-26T01:00Z", ["20251026T025959+0200", "20251026T020000+0100"]),
        ("Asia/Kolkata", "2026-03-14T18:30Z", ["20260314T235959+0530", "20260315T000000+0530"]),
    ],
)
def test_the_hour_is_that_of_the_local_clock(tmp_path, zone, name, hour, names):
    zone(name)
    Run(tmp_path, began := datetime.fromisoformat(hour).timestamp() - 1).hear(raw(0, 3)).stop()
    assert [path.name[:20] for path in files(tmp_path)] == names
    zone("America/Adak")
    assert moment(cut(tmp_path, began + 0.5, 2), 1) == pytest.approx(1.5, abs=0.01)


def test_a_file_that_is_deleted_or_torn_costs_only_its_own_audio(tmp_path):
    chunks = list(decode_file(coded(tmp_path / "a.mp3", "mp3"), 1))
    run = Run(tmp_path, TWO).hear(chunks[:2])
    files(tmp_path)[0].unlink()
    run.hear(chunks[2:])
    (path,) = files(tmp_path)
    path.write_bytes(path.read_bytes()[:-1_000])
    with path.with_name(path.name + ".index").open("ab") as index:
        index.write(b'{"time":17')
    clip = find_clip(tmp_path, "one", TWO, TWO + 60)
    assert (clip.start - TWO, clip.end - TWO) == pytest.approx((2, 7.9), abs=0.1)


@pytest.mark.parametrize("form", ["opus", "flac"])
@pytest.mark.parametrize("rate", [1_000, 44_100, 768_000])
def test_any_rate_can_be_coded(tmp_path, form, rate):
    samples = np.tile(music.tone(1, 200, rate=rate).astype(np.float32)[:, None], 3)
    Run(tmp_path, TWO, form).hear([Chunk(samples, rate)]).stop()
    clip = cut(tmp_path, TWO, 2)
    assert (len(clip) / RATE, clip.std()) == pytest.approx((1, samples.std()), abs=0.02)


def test_joining_flac_in_its_midst_is_no_gap(tmp_path, web):
    pages = coded(tmp_path / "a.oga", "flac").read_bytes().split(b"OggS")
    web.routes["/"] = radio(b"OggS".join(pages[:3] + pages[6:]))
    assert not listen(web.url, lambda heard: heard.seconds > 2.5).losses


def test_audio_waits_out_a_full_disk_and_keeps_its_time_through_a_step_of_the_clock(tmp_path, monkeypatch):
    free, epochs = [0], []
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=free[0], total=1e12))

    async def script(hub):
        source = hub.sources["one"]
        for second in (0, 1):
            epochs.append(source.epoch)
            hub.emit_audio(source, Chunk(SOUND[second * RATE :][:RATE, None], RATE, start=second))
            monkeypatch.setattr("time.time", lambda now=time.time: now() + 7_200)
            hub.emit_state(source)
        await until(lambda: not hub.outputs[0].healthy)
        assert not files(tmp_path)
        free[0] = 1e9
        await until(lambda: hub.outputs[0].healthy)

    play(script, journal={"path": str(tmp_path), "log_audio": True, "log_format": "flac"})
    monkeypatch.undo()
    wall.follow()
    assert [moment(cut(tmp_path, epochs[second] + second + 0.5, 0.3)) for second in (0, 1)] == pytest.approx(
        [0.5, 1.5], abs=0.01
    )
    assert [(event.alarm, event.active) for event in read_events(tmp_path)] == [
        ("disk_full", True),
        ("disk_full", False),
    ]


def test_a_burst_that_repeats_is_stored_once(web):
    data = encoded(12)

    def serve(request):
        first, last = ((0, 5), (2, 12))[min(request.number, 1)]
        request.send(b"HTTP/1.0 200 OK\r\nicy-name: a\r\n\r\n")
        request.send(data[first * MP3_BYTES_PER_SECOND + 1_000 : last * MP3_BYTES_PER_SECOND])

    web.routes["/"] = serve
    packets = [
        packet.data for chunk in listen(web.url, lambda heard: heard.seconds > 11).chunks for packet in chunk.packets
    ]
    assert len(set(packets)) == len(packets)
    assert b"".join(packets) in data


def test_a_file_that_a_player_holds_is_followed_by_a_new_one_and_no_sample_is_lost(tmp_path):
    run = Run(tmp_path, TWO).hear(raw(0, 2))
    with held(files(tmp_path)[0]):
        run.hear(raw(2, 4)).stop()
    first, second = (soundfile.read(path)[0] for path in files(tmp_path))
    assert np.concatenate([first, second]) == pytest.approx(SOUND[: 4 * RATE], abs=1e-4)
    assert moment(cut(tmp_path, TWO + 3, 1)) == pytest.approx(3, abs=0.005)


def test_a_log_whose_names_macos_has_decomposed_is_found(tmp_path):
    writer = Run(tmp_path, TWO).writer
    writer.write(*pieces_of("Köln", raw(0, 1)[0], TWO, ()))
    writer.finish("Köln")
    for path in list(tmp_path.rglob("*K*ln*")):
        path.rename(path.with_name(unicodedata.normalize("NFD", path.name)))
    assert find_clip(tmp_path, "Köln", TWO, TWO + 1).seconds == pytest.approx(0.5)


def test_a_killed_run_leaves_its_stations_audio_at_the_right_time(tmp_path):
    data = encoded(60)
    with Icecast() as icecast, Encoder(icecast, "a", data, MP3_BYTES_PER_SECOND) as studio:
        (tmp_path / "s.toml").write_text(
            f'[journal]\npath = "j"\nlog_audio = true\n[[sources]]\nname = "one"\nurl = "{icecast.url("a")}"'
        )
        flags = ["--preset", "broadcast", "--broker", "none", "--web", "none"]
        with running_stream_seg("run", "--config", tmp_path / "s.toml", *flags):
            wait_until(lambda: sum(path.stat().st_size for path in files(tmp_path / "j")) > 6 * MP3_BYTES_PER_SECOND)
    assert b"".join(path.read_bytes() for path in files(tmp_path / "j")) in data
    when = find_clip(tmp_path / "j", "one", 0, time.time()).end - 1
    sound = soxr.resample(music.noise(60), 44_100, RATE)
    assert moment(cut(tmp_path / "j", when, 1), 0, sound) == pytest.approx(when - studio.began, abs=0.5)
