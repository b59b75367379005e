from dataclasses import replace

import numpy as np
import pytest

from stream_seg.audio import BLOCK_SECONDS, SAMPLE_RATE
from stream_seg.config.analysis import AnalysisSettings
from stream_seg.demo.synth import Section
from stream_seg.offline import Request, analyze, auto
from stream_seg.offline.grid import beat_grid
from stream_seg.offline.sections import SECTIONS
from tests.offline.sounds import distances
from tests.support import music


def test_sections_are_found_on_the_beat_and_repeats_share_a_letter(piece):
    samples, boundaries = piece
    found = analyze(samples)
    assert found.edges[1:-1] == pytest.approx(boundaries, abs=0.06)
    assert found.labels == ("A", "B", "C", "A", "B")


def test_gain_moves_nothing(piece):
    assert analyze(piece[0] / 100).edges == pytest.approx(analyze(piece[0]).edges, abs=0.02)


@pytest.mark.parametrize("count", [1, 3, 9, 40])
def test_a_count_is_kept_and_spent_on_true_boundaries_first(piece, count):
    samples, boundaries = piece
    found = analyze(samples, segments=count)
    assert len(found.labels) == count
    assert (distances(boundaries, found.edges) < 0.1).sum() == min(count - 1, len(boundaries))


def test_sensitivity_trades_the_count(piece):
    counts = [len(analyze(piece[0], settings=AnalysisSettings(sensitivity=each)).labels) for each in (0, 0.5, 1)]
    assert counts[0] < counts[1] <= counts[2]


@pytest.mark.parametrize("preset", ["live", "mix"])
def test_what_only_goes_on_is_one_segment(preset):
    loop = np.tile(music.song(music.GROOVE)[0], 6)
    for samples in (loop, music.noise(90), music.tone(90), np.zeros(90 * SAMPLE_RATE, np.float32)):
        assert len(analyze(samples, preset=preset).labels) == 1


@pytest.mark.parametrize("bpm", [84, 128, 174])
def test_the_grid_holds_every_beat(bpm):
    samples, _ = music.song(music.GROOVE, bpm=bpm)
    beats = beat_grid(Request().listen(samples).profile) * BLOCK_SECONDS
    assert distances(np.arange(2, 30) * 60 / bpm, beats).max() < 0.04


def test_a_long_recording_is_taken_in_windows_that_follow_its_tempo():
    sections = [music.GROOVE, music.BREAK, music.DROP, music.BREAK]
    (slow, slow_times), (fast, fast_times) = (music.song(*sections * 2, bpm=bpm) for bpm in (110, 140))
    joint = len(slow) / SAMPLE_RATE
    boundaries = [*slow_times, joint, *np.add(fast_times, joint)]
    profile = Request().listen(np.concatenate([slow, fast])).profile
    scale = replace(SECTIONS, window_seconds=90)
    found = auto.choose_boundaries(auto.find_candidates(profile, scale), scale, None) * BLOCK_SECONDS
    assert found == pytest.approx(boundaries, abs=1)


def track(parts, semitones):
    """Two minutes at the tempo of all the others, with a breakdown of its own."""
    chords = tuple(tuple(note + semitones for note in triad) for triad in music.GROOVE.chords)
    body, breakdown = Section("body", 8, parts, chords), Section("breakdown", 4, "pad", chords)
    return np.tile(music.song(body, breakdown, body, bpm=120)[0][: 40 * SAMPLE_RATE], 3)


def test_the_mix_preset_finds_tracks_across_crossfades_and_not_their_breakdowns():
    mix, *rest = track("kick hats bass stabs", 0), track("kick snare bass pad lead", 6), track("kick hats bass lead", 1)
    fade = np.linspace(0, 1, 16 * SAMPLE_RATE, dtype=np.float32)
    for following in rest:
        both = mix[-len(fade) :] * np.sqrt(1 - fade) + following[: len(fade)] * np.sqrt(fade)
        mix = np.concatenate([mix[: -len(fade)], both, following[len(fade) :]])
    found = analyze(mix, preset="mix")
    assert found.edges[1:-1] == pytest.approx([112, 216], abs=9)
    assert found.labels == ("Track 1", "Track 2", "Track 3")


def test_the_broadcast_preset_names_what_is_on_air_whatever_the_feature():
    first, second = track("kick hats bass stabs", 0), track("kick snare bass pad lead", 6)
    programme = np.concatenate([first[: 40 * SAMPLE_RATE], np.zeros(20 * SAMPLE_RATE), second[: 40 * SAMPLE_RATE]])
    found = analyze(programme, preset="broadcast")
    assert found.edges[1:-1] == pytest.approx([40, 60], abs=1.5)
    assert found.labels == ("music", "silence", "music")
    assert analyze(programme, preset="broadcast", feature="zcr").edges == found.edges
    assert len(analyze(programme, preset="broadcast", segments=2).labels) == 2
