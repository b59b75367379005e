import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from stream_seg.analysis.watch import Watch
from stream_seg.audio import Chunk
from stream_seg.config.load import load_settings
from stream_seg.errors import SettingsError
from stream_seg.events import Alarm, Content
from stream_seg.sources.decode import read_chunks
from tests.support import music

RATE = 8_000


def times(seconds):
    return np.arange(round(seconds * RATE)) / RATE


@cache
def _notes(seed):
    random, notes = np.random.default_rng(seed), []
    while sum(map(len, notes)) < 300 * RATE:
        at = times(random.uniform(0.1, 0.4))
        chord = np.sin(2 * np.pi * np.exp(random.uniform(4.5, 8.2, (6, 1))) * at).sum(axis=0)
        notes.append(0.1 * (chord + 0.3 * random.standard_normal(len(at))) * np.exp(-3 * at))
    return np.concatenate(notes)


def programme(seconds, start=0, seed=0):
    """Chords that never repeat."""
    return _notes(seed)[round(start * RATE) :][: len(times(seconds))]


def looped(period, seconds):
    return np.resize(programme(period, 200), len(times(seconds)))


def hum(hertz, seconds=40):
    buzz = sum(np.sin(2 * np.pi * hertz * k * times(seconds)) / k for k in range(1, 12))
    return 0.04 * buzz + music.noise(seconds, 0.004, rate=RATE)


def static(seconds=40):
    return music.noise(seconds, rate=RATE) * (1 + 0.8 * np.sin(7 * times(seconds)))


def new_watch(preset="broadcast", find=lambda name: None, **rules):
    return Watch(load_settings(None, ["-"], {"preset": preset, "alarms": rules}).sources[0], find)


def feed(watch, samples, start=0.0, frames=4_000, rate=RATE, events=()):
    samples, found = np.ascontiguousarray(samples, np.float32).reshape(len(samples), -1), []
    for first in range(0, len(samples), frames):
        found += watch.push(Chunk(samples[first : first + frames], rate), start + first / rate, 0, events)
    return [event for event in found if isinstance(event, Alarm)]


def hear(*parts, **rules):
    return feed(new_watch(**rules), np.concatenate(parts))


def story(alarms):
    return [f"{'+' if alarm.active else '-'}{alarm.alarm}" for alarm in alarms]


# Each with its alarm, and the longest that it may take.
FAULTS = {
    "stutter": ("loop", 22, lambda: looped(0.213, 40)),
    "a bar": ("loop", 55, lambda: looped(2.0125, 60)),
    "a jingle of a minute": ("loop", 152, lambda: looped(60.01, 160)),
    "a jingle and a pause": ("loop", 70, lambda: np.tile(np.r_[programme(5.03, 200), 0 * times(2)], 11)),
    "50 Hz": ("tone", 23, lambda: hum(50)),
    "60 Hz": ("tone", 23, lambda: hum(60)),
    "a test tone": ("tone", 23, lambda: music.tone(40, 1_000, rate=RATE)),
    "static": ("noise", 22, static),
    "very low": ("low_level", 27, lambda: programme(40, 30) / 12),
    "low": ("low_level", 92, lambda: programme(100, 30) / 5),
    "long holes": ("dropouts", 24, lambda: programme(40, 30) * (times(40) % 3 > 0.8)),
    "short holes": ("dropouts", 32, lambda: programme(40, 30) * (times(40) % 7 > 0.04)),
    "scraps": ("dead_air", 24, lambda: programme(57, 30) * (times(57) % 20 > 17)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_raises_one_alarm_which_ends_after_the_repair(fault):
    name, delay, make = FAULTS[fault]
    began, ended = hear(programme(30), samples := make(), programme(25, 140))
    assert story([began, ended]) == [f"+{name}", f"-{name}"]
    assert began.decided <= 30 + delay
    assert 28 <= began.time <= (91 if name == "loop" else 32)
    assert ended.time == pytest.approx(30 + len(samples) / RATE, abs=5)


@pytest.mark.parametrize("fault", ["stutter", "50 Hz", "static", "very low", "long holes"])
def test_a_fault_is_found_through_a_poor_codec(fault, tmp_path):
    name, _, make = FAULTS[fault]
    path = music.encode(tmp_path / "a.mp3", np.r_[programme(20), make()[: 30 * RATE]], "mp3", RATE, bit_rate=24_000)
    assert story(hear(*(chunk.samples for chunk in read_chunks(path)))) == [f"+{name}"]


@pytest.mark.parametrize("fault", ["stutter", "50 Hz", "static", "very low", "long holes", "scraps"])
def test_a_gig_an_ignored_alarm_and_a_planned_silence_raise_nothing(fault):
    name, _, make = FAULTS[fault]
    night = [{"from": "00:00:29", "to": "06:00", "timezone": "UTC"}]
    for rules in ({"preset": "live", "dead_air_dbfs": -60}, {"ignore": [name]}, {"planned_silence": night}):
        assert not hear(programme(30), make(), **rules)


def test_the_size_of_the_chunks_changes_nothing():
    samples = np.r_[programme(20), hum(50, 30), looped(0.2, 40), programme(10)]
    small, large = (feed(new_watch(), samples, frames=frames) for frames in (317, 100_000))
    assert small == large
    assert story(small) == ["+tone", "-tone", "+loop", "-loop"]
    assert [small[0].detail[-5:], small[2].detail] == ["50 Hz", "the same 0.2 s over and over"]


@pytest.mark.parametrize("rate", [1_000, 22_050, 44_100, 96_000])
def test_a_tone_is_found_at_any_rate_and_in_opposite_phase(rate):
    samples = music.tone(9, 400, rate=rate)[:, None] * [1, -1]
    (alarm,) = feed(new_watch(tone_seconds=6), samples, rate=rate)
    assert alarm.detail.endswith("400 Hz")


HEALTHY = {
    "a beat under a layer that changes every 16 bars": lambda: np.concatenate(
        [looped(2, 30) + 0.5 * np.tile(programme(2, 10 * part, seed=1), 15) for part in range(5)]
    ),
    "a spot played twice": lambda: np.r_[programme(20), looped(45, 90), programme(20, 20)],
    "a quiet passage": lambda: np.r_[programme(30), programme(70, 30) / 5, programme(30, 100)],
    "notes that die away": lambda: programme(90) * np.exp(-25 * (times(90) % 0.5)) * 3,
    "a rare hole": lambda: programme(150) * (times(150) % 20 > 0.3),
    "a melody over a drone": lambda: programme(60) + music.tone(60, 110, 0.2, RATE),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_sound_programme_raises_nothing(name):
    assert not hear(HEALTHY[name]())


def test_a_station_with_quiet_pieces_is_given_room_and_a_stated_loudness_needs_no_learning():
    loud, quiet = programme(150), programme(70, 150) / 5
    assert not hear(*[loud, quiet] * 3, loud, programme(120, seed=1) / 5, ignore=["loop"])
    assert story(hear(programme(30) / 10, usual_loudness_lufs=-14)) == ["+low_level"]


def test_a_graver_fault_takes_the_place_of_an_earlier_one():
    alarms = hear(programme(30), programme(50, 30) / 12, hum(50), 0 * times(30))
    assert story(alarms) == ["+low_level", "+tone", "-low_level", "-tone", "+dead_air"]


def test_a_loop_stays_one_alarm_across_a_gap():
    watch = new_watch()
    assert story(feed(watch, looped(9, 80)) + feed(watch, looped(9, 80), 82)) == ["+loop"]


def test_applause_must_last_longer_to_be_static():
    applause = [Content(content="applause", time=0, decided=0)]
    (alarm,) = feed(new_watch(), static(70), events=applause)
    assert alarm.decided == pytest.approx(60, abs=3)


def processed(samples):
    """Brighter, squashed, and a little noisy."""
    bright = samples - 0.7 * np.roll(samples, 1)
    level = np.sqrt(np.convolve(bright**2, np.full(200, 1 / 200), "same")) + 1e-3
    return 0.1 * bright / level**0.8 + music.noise(len(samples) / RATE, 0.005, rate=RATE)


def hear_both(main, relay):
    first = new_watch()
    second = new_watch(find={"main": first.programme}.get, same_programme_as="main")
    found = [], []
    for start in range(len(relay) // RATE):
        for watch, samples, alarms in zip((first, second), (main, relay), found, strict=True):
            if len(piece := samples[start * RATE :][:RATE]):
                alarms += feed(watch, piece, start)
    return found


@pytest.mark.parametrize("delay", [0, 7.31, 60])
def test_a_relay_is_wrong_only_while_it_carries_another_programme(delay):
    relay = programme(170, 60 - delay).copy()
    relay[100 * RATE : 140 * RATE] = programme(40, seed=1)
    of_main, (began, ended) = hear_both(programme(170, 60), processed(relay))
    assert (of_main, story([began, ended])) == ([], ["+wrong_programme", "-wrong_programme"])
    assert 100 <= began.time < began.decided <= 130
    assert 140 <= ended.time < ended.decided <= 150


def test_bars_that_come_again_in_the_song_that_a_relay_left_do_not_hide_the_switch():
    main, relay = programme(145).copy(), np.r_[programme(100), programme(45, seed=1)]
    for second in (110, 122, 134):
        main[second * RATE :][: 2 * RATE] = programme(2, 90)
    assert [story(alarms) for alarms in hear_both(main, relay)] == [[], ["+wrong_programme"]]


def test_a_relay_that_is_ahead_or_whose_main_fails_or_stalls_is_not_wrong():
    assert hear_both(programme(130), programme(130, 20)) == ([], [])
    assert hear_both(programme(80), programme(200)) == ([], [])
    of_main, of_relay = hear_both(np.r_[programme(110, 40), looped(5, 70), programme(70, 220)], programme(250))
    assert (story(of_main), of_relay) == (["+loop", "-loop"], [])


def test_two_files_are_compared_in_step_at_full_speed(tmp_path):
    music.write(tmp_path / "main.wav", programme(130, 30), RATE)
    music.write(tmp_path / "relay.wav", np.repeat(np.r_[programme(100), programme(30, seed=1)], 2), 2 * RATE)
    (tmp_path / "s.toml").write_text(
        'preset = "broadcast"\n[[sources]]\nurl = "main.wav"\n'
        '[[sources]]\nurl = "relay.wav"\nalarms.same_programme_as = "main"'
    )
    run = [sys.executable, "-m", "stream_seg", "run", "--config", tmp_path / "s.toml", "--fast", "--json"]
    events = map(json.loads, subprocess.check_output([*run, "--broker", "none"]).splitlines())
    (alarm,) = (event for event in events if event["event_type"] == "alarm")
    assert (alarm["source"], alarm["alarm"]) == ("relay", "wrong_programme")
    assert alarm["time"] == pytest.approx(102, abs=2)


@pytest.mark.parametrize(
    ("other", "preset", "cause"),
    [
        ("mian", "broadcast", "did you mean 'main'"),
        ("relay", "broadcast", "choose from main"),
        ("main", "live", "needs"),
    ],
)
def test_a_comparison_that_could_never_be_made_is_refused(tmp_path, other, preset, cause):
    (tmp_path / "s.toml").write_text(
        f'[[sources]]\nname = "main"\nurl = "a.wav"\npreset = "{preset}"\n'
        f'[[sources]]\nname = "relay"\nurl = "b.wav"\npreset = "broadcast"\nalarms.same_programme_as = "{other}"'
    )
    with pytest.raises(SettingsError, match=cause):
        load_settings(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("entry", "preset", "alarms"),
    [
        ('url = "http://127.0.0.1/main.mp3"', "live", ["+tone"]),
        ('url = "main.PLS"', "live", ["+tone"]),
        ('url = "http://127.0.0.1/main.mp3", preset = "mix"', "mix", ["+tone"]),
        ('url = "http://127.0.0.1/main.mp3", alarms.watch_programme = false', "live", []),
        ('url = "http://127.0.0.1/set.mp3", station = false', "live", []),
        ('url = "device:desk"', "live", []),
        ('url = "set.wav"', "live", []),
    ],
)
def test_a_station_has_these_alarms_under_any_preset(tmp_path, entry, preset, alarms):
    (config := tmp_path / "stations.toml").write_text(f"sources = [{{{entry}}}]")
    (source,) = load_settings(config).sources
    assert (source.preset, story(feed(Watch(source), hum(50)))) == (preset, alarms)
