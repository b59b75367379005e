"""How a Link session follows beats, on a made-up clock."""

import numpy as np
import pytest
from msgspec.structs import replace

from stream_seg.events import Beat
from tests.show.link_session import SteeredSession


def heard(start, end, bpm, first=1, bar=4, confidence=1.0, seed=0):
    """Beats as the tracker gives them, with its jitter. `bpm` is a number, or a function of time."""
    rng, beats, time = np.random.default_rng(seed), [], start
    while time < end:
        tempo = bpm(time) if callable(bpm) else bpm
        at, place = time + rng.normal(0, 0.002), (first - 1 + len(beats)) % bar + 1
        fields = {"bpm": tempo + rng.normal(0.05, 0.12), "beat": place, "confidence": confidence}
        beats.append(Beat(source="deck", time=at, decided=at + 0.01, **fields))
        time += 60 / tempo
    return beats


def changed(beats, start, end, change):
    return [change(beat) if start <= beat.time < end else beat for beat in beats]


@pytest.mark.parametrize("bpm", [68.0, 127.3, 174.6])
def test_steady_music_gives_its_tempo_and_bar_with_one_jump(bpm):
    beats = heard(5, 180, bpm, first=3)
    session = SteeredSession(beats, bpm=97.0).run(179)
    assert set(session.tempi(0, 5)) == {97.0}
    assert abs(session.tempi(25) - bpm).max() < 0.1
    assert session.errors(beats, 9).max() < 0.02
    assert len(session.jumps) == 1


@pytest.mark.parametrize("rise", [5, -5])
def test_a_pitch_ramp_is_followed_without_a_jump(rise):
    def bpm(time):
        return np.interp(time, [40, 70], [124, 124 + rise])

    beats = heard(0, 110, bpm)
    session = SteeredSession(beats).run(109)
    assert max(session.jumps) < 5
    assert max(abs(tempo - bpm(time)) for time, tempo, _ in session.rows[200:]) < 1.5
    assert session.errors(beats, 5).max() < 0.02
    assert abs(session.tempi(90) - 124 - rise).max() < 0.1


@pytest.mark.parametrize("bpm", [66.0, 110.0])
def test_a_band_that_sways_is_followed_without_a_sawtooth_in_the_tempo(bpm):
    def swaying(time):
        return bpm * (1 + 0.012 * np.sin(2 * np.pi * time / 15))

    beats = heard(0, 120, swaying)
    session = SteeredSession(beats).run(119)
    assert session.errors(beats, 10).max() < 0.025
    assert len(session.jumps) == 1
    travel = abs(np.diff(session.tempi(10))).sum()
    assert travel < 2.3 * abs(np.diff(swaying(np.arange(10, 119, 0.1)))).sum()


@pytest.mark.parametrize("between", ["silence", "coasting", "talk"])
def test_a_pause_does_not_move_it(between):
    music = [beat for beat in heard(0, 100, 128.0) if not 40 < beat.time < 65]
    stray = {"silence": [], "coasting": heard(40.3, 60, 126.0, confidence=0.8), "talk": heard(45, 60, 93.0)}[between]
    session = SteeredSession(sorted(music + stray, key=lambda beat: beat.time)).run(42)
    session.is_talk = between == "talk"
    session.run(99)
    assert len(set(session.tempi(42, 65))) == 1
    assert abs(session.tempi(20) - 128).max() < 0.1
    assert session.errors(music, 5).max() < 0.02
    assert len(session.jumps) == 1


@pytest.mark.parametrize(("pause", "bpm"), [(0.2, 100.0), (0.2, 128.0), (12.0, 64.0), (12.0, 171.0)])
def test_a_new_song_is_taken_up_within_a_bar(pause, bpm):
    old = heard(0, 30, 128.0)
    new = heard(old[-1].time + 60 / 128 + pause, 90, bpm, first=2)
    session = SteeredSession(old + new).run(89)
    assert session.errors(new[4:]).max() < 0.02
    assert abs(session.tempi(70) - bpm).max() < 0.1
    assert len(session.jumps) == 2


@pytest.mark.parametrize("factor", [0.5, 2.0])
def test_half_or_double_time_is_followed_only_if_it_lasts_or_is_tapped(factor):
    steady = heard(0, 90, 120.0)
    flipped = heard(30, 90, 120 * factor)
    before = [beat for beat in steady if beat.time < 29.9]
    brief = before + [beat for beat in flipped if beat.time < 35.9] + [beat for beat in steady if beat.time > 35.9]
    session = SteeredSession(brief).run(60)
    assert abs(session.tempi(20) - 120).max() < 0.1
    assert len(session.jumps) == 1
    assert SteeredSession(before + flipped).run(42).bpm == pytest.approx(120 * factor, abs=1)
    tapped = SteeredSession(before + [replace(beat, confidence=0.5) for beat in flipped]).run(30)
    tapped.steering.on_tap(29.9)
    assert tapped.run(34).bpm == pytest.approx(120 * factor, abs=1)


def test_doubtful_beats_that_go_on_are_music():
    session = SteeredSession(heard(0, 60, 90.0, confidence=0.7)).run(59)
    assert set(session.tempi(0, 30)) == {120.0}
    assert session.bpm == pytest.approx(90, abs=0.1)


def test_the_bar_moves_once_the_new_count_has_held_for_a_bar():
    def recount(beat):
        return replace(beat, beat=(beat.beat + 1) % 4 + 1)

    beats = changed(changed(heard(0, 60, 120.0), 19.9, 21.1, recount), 39.9, 60, recount)
    session = SteeredSession(beats).run(59)
    assert [round(time) for time in session.jumps[1:]] == [43]
    assert session.errors(beats, 44).max() < 0.02


def test_three_four_time_has_bars_of_three_and_the_next_song_four_again():
    waltz = heard(0, 30, 150.0, first=2, bar=3)
    march = heard(waltz[-1].time + 0.4, 60, 150.0)
    session = SteeredSession(waltz + march).run(29)
    assert session.errors(waltz, 6, bar_beats=3).max() < 0.02
    assert session.run(59).errors(march, 36).max() < 0.02
    assert len(session.jumps) <= 3


def test_a_peer_may_change_the_tempo_only_while_no_music_plays():
    beats = heard(0, 40, 128.0)
    session = SteeredSession(beats).run(20)
    session.bpm = 140.0
    assert session.run(20.2).bpm == pytest.approx(128, abs=1)
    session.run(45).bpm = 140.0
    assert session.run(60).bpm == 140.0
    assert session.errors(beats, 5).max() < 0.02


def test_beats_that_come_in_bursts_give_the_same_grid():
    beats = [replace(beat, decided=np.ceil(beat.decided / 6) * 6) for beat in heard(0, 90, 131.0)]
    session = SteeredSession(beats).run(89)
    assert abs(session.tempi(30) - 131).max() < 0.1
    assert session.errors(beats, 7).max() < 0.02
    assert len(session.jumps) == 1


def test_a_lag_moves_the_session_only_if_it_lasts():
    session = SteeredSession(heard(0, 60, 128.0)).run(20)
    session.lag_seconds = 0.3
    session.run(20.6).lag_seconds = 0.0
    assert len(session.run(30).jumps) == 1
    session.lag_seconds = 0.3
    assert len(session.run(59).jumps) == 2
    assert abs(session.tempi(15) - 128).max() < 0.1
