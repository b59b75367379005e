"""Beat grids and cues, on synthesised tracks whose every beat is known."""

from functools import cache

import numpy as np
import pytest

from stream_seg.audio import SAMPLE_RATE
from stream_seg.config.analysis import AnalysisSettings
from stream_seg.demo.synth import Section
from stream_seg.labels import Labels
from stream_seg.offline import Request, rhythm
from stream_seg.offline.crate.beatgrid import find_grid
from stream_seg.offline.crate.cues import find_cues
from stream_seg.offline.recording import Needs, listen
from tests.support import music
from tests.support.music import BREAK, DROP, GROOVE

INTRO = Section("intro", 8, "snare hats stabs")


def heard(samples):
    return listen(samples, Needs(features=(), rhythm=True), AnalysisSettings()).rhythm


def bars(section, count, bpm, first=0):
    """Exactly so long, for joining."""
    samples, _ = music.song(Section(section.name, count, section.parts, section.chords[first % 4 :]), bpm=bpm)
    return samples[: round(count * 240 / bpm * SAMPLE_RATE)]


def distances(true, found):
    return np.abs(np.subtract.outer(true, found)).min(axis=1)


@cache
def club_track():
    samples, boundaries = music.song(INTRO, DROP, BREAK, DROP, INTRO)
    recording = Request().listen(samples, rhythm=True)
    return recording.rhythm, Request().segment(recording).to_labels(), boundaries


@pytest.mark.parametrize(("bpm", "silence"), [(128, 0), (123.45, 0.777), (174, 2.2), (93.5, 0.1)])
def test_one_marker_holds_the_exact_tempo_from_the_first_beat_to_the_last(bpm, silence):
    samples, _ = music.song(GROOVE, BREAK, DROP, GROOVE, bpm=bpm)
    grid = find_grid(heard(np.append(music.silence(silence), samples)))
    assert grid.markers == [(pytest.approx(silence, abs=0.003), bpm, 1, 4)]
    assert distances(silence + np.arange(28) * 240 / bpm, grid.downbeats).max() < 0.003


def test_a_track_that_begins_within_a_bar_has_that_place_in_its_marker():
    samples, _ = music.song(GROOVE, BREAK, DROP, bpm=120)
    grid = find_grid(heard(samples[round(1.25 * SAMPLE_RATE) :]))
    assert grid.markers == [(pytest.approx(0.25, abs=0.003), 120, 4, 4)]


@pytest.mark.parametrize(("first", "second"), [(120, 140), (128, 100), (126, 128)])
def test_a_change_of_tempo_gets_a_marker(first, second):
    grid = find_grid(heard(np.append(bars(GROOVE, 16, first), bars(DROP, 16, second))))
    change = 16 * 240 / first
    assert [marker.bpm for marker in grid.markers] == pytest.approx([first, second], abs=0.02)
    assert grid.markers[1].time == pytest.approx(change, abs=1.5)
    true = np.append(np.arange(16) * 240 / first, change + np.arange(16) * 240 / second)
    assert distances(true, grid.downbeats).max() < 0.02


def test_the_grid_follows_a_band_that_speeds_up():
    tempi = np.linspace(116, 124, 32)
    grid = find_grid(heard(np.concatenate([bars(GROOVE, 1, bpm, bar) for bar, bpm in enumerate(tempi)])))
    assert 2 < len(grid.markers) < 16
    assert distances(np.cumsum(240 / tempi)[:-1], grid.downbeats).max() < 0.03


@pytest.mark.parametrize(("tempo_range", "bpm"), [((60, 100), 64), ((200, 300), 256), ((100, 128), 128)])
def test_a_tempo_range_halves_or_doubles(tempo_range, bpm):
    assert find_grid(club_track()[0], (), tempo_range).markers == [(pytest.approx(0, abs=0.003), bpm, 1, 4)]


@pytest.mark.parametrize(
    "samples",
    [
        music.silence(0),
        music.silence(10),
        music.noise(20),
        sum(music.tone(20, hertz, 0.1) for hertz in (220, 277, 330)),
        np.full(200_000, np.nan, np.float32),
    ],
    ids=["empty", "silence", "noise", "chord", "nan"],
)
def test_what_has_no_pulse_gets_no_grid(samples):
    assert find_grid(heard(samples)) is None


def test_nothing_is_kept_of_a_set(monkeypatch):
    monkeypatch.setattr(rhythm, "LONGEST_TRACK_SECONDS", 5)
    assert heard(music.noise(6)) is None


def test_drops_and_breaks_are_hot_cues_on_downbeats():
    track, sections, boundaries = club_track()
    grid = find_grid(track, sections.boundaries)
    cues = find_cues(track.frames, grid, sections)
    assert [cue.name for cue in cues] == ["Intro", "Drop 1", "Break", "Drop 2", "Outro"]
    assert [cue.slot for cue in cues] == [0, 1, 2, 3, 4]
    assert [cue.time for cue in cues] == pytest.approx([0, *boundaries], abs=0.003)
    assert {cue.time for cue in cues} <= set(grid.downbeats)


def test_a_deep_break_is_one_even_after_an_intro_that_is_far_from_full():
    parts = [bars(GROOVE, 8, 128) * 0.33, bars(BREAK, 8, 128) * 0.5, bars(DROP, 16, 128)]
    track = heard(np.concatenate(parts))
    cues = find_cues(track.frames, find_grid(track), Labels((0, 15, 30), ("A", "B", "C")))
    assert [(cue.name, round(cue.time, 1)) for cue in cues] == [("Intro", 0), ("Break", 15), ("Drop", 30)]


def test_drops_are_found_where_the_sections_were_missed():
    track, _, boundaries = club_track()
    cues = find_cues(track.frames, find_grid(track), Labels((0,), ("A",)))
    assert [cue.time for cue in cues if cue.kind == "drop"] == pytest.approx(boundaries[::2], abs=0.003)


def test_a_track_that_never_changes_gets_its_phrases():
    track = heard(bars(GROOVE, 48, 160))
    cues = find_cues(track.frames, find_grid(track), Labels((0,), ("A",)))
    assert [(cue.name, round(cue.time, 2), cue.slot) for cue in cues] == [
        ("Intro", 0, 0),
        ("Bar 17", 24, 1),
        ("Bar 33", 48, 2),
    ]


def test_of_many_cues_the_drops_keep_their_buttons_and_the_buttons_their_order():
    track, _, _ = club_track()
    sections = Labels(tuple(np.arange(0, 36, 2) * 1.875), ("A",) * 18)
    cues = find_cues(track.frames, find_grid(track), Labels((0,), ("B",)), sections)
    hot = [cue for cue in cues if cue.slot is not None]
    assert (len(cues), [cue.slot for cue in hot]) == (18, list(range(8)))
    assert {"Intro", "Drop 1", "Break", "Drop 2", "Outro"} <= {cue.name for cue in hot}


def cues_after(edit, *, start_from):
    """The cues before and after `edit` changes a dict of marks. The sections miss the break, and have one too many."""
    track, _, (drop, _, second_drop, outro) = club_track()
    found = Labels((0, 3.76, drop + 0.02, second_drop + 0.02, outro + 0.02), tuple("ABCCD"))
    grid = find_grid(track, found.boundaries)
    before = find_cues(track.frames, grid, found)
    assert [cue.name for cue in before] == ["Intro", "Drop 1", "Break", "Drop 2", "Outro"]
    marks = dict(zip(found.starts, found.names, strict=True))
    marks = marks if start_from == "sections" else {round(cue.time, 3): cue.name for cue in before}
    edit(marks, lambda cue: min(marks, key=lambda time: abs(time - before[cue].time)))
    return before, find_cues(track.frames, grid, found, Labels(*zip(*sorted(marks.items()), strict=True)))


@pytest.mark.parametrize("start_from", ["sections", "cues"])
def test_renaming_or_deleting_one_cue_leaves_the_others_as_they_were(start_from):
    before, after = cues_after(lambda marks, at: marks.update({at(1): "Vocal"}), start_from=start_from)
    assert after == [before[0], before[1]._replace(name="Vocal"), *before[2:]]
    before, after = cues_after(lambda marks, at: marks.pop(at(1)), start_from=start_from)
    assert [cue[:3] for cue in after] == [cue[:3] for cue in (before[0], *before[2:])]


def test_a_section_that_was_passed_over_becomes_a_cue_once_it_is_named():
    before, after = cues_after(lambda marks, _: marks.update({3.76: "build up"}), start_from="sections")
    assert after.pop(1)[:3] == (pytest.approx(3.75, abs=0.003), "build up", "build")
    assert [cue[:3] for cue in after] == [cue[:3] for cue in before]


def test_a_new_mark_takes_the_place_of_a_cue_close_by_that_had_no_mark():
    late = club_track()[2][1] + 1.875
    before, after = cues_after(lambda marks, _: marks.update({late: "my break"}), start_from="sections")
    assert after.pop(2)[:3] == (pytest.approx(late, abs=0.003), "my break", "break")
    assert after == [*before[:2], *before[3:]]
