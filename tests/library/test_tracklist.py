import math

import numpy as np
import pytest
import soxr

from stream_seg.analysis.known import Index
from stream_seg.config.load import load_analysis
from stream_seg.labels import Labels
from stream_seg.labels.tracklist import Play, tracklist
from stream_seg.offline import Request
from tests.library.pieces import known, piece, size

GUESSED = Labels.from_edges([0, 95, 150, 205, 300, 400, 500], "ABCDEF")


def listed(*plays, **options):
    labels = tracklist(GUESSED, [Play(*play) for play in plays], **options)
    assert labels.end == 500
    return list(zip(labels.starts, labels.names, strict=True))


def test_a_blend_is_cut_in_its_middle_and_guesses_fill_the_rest():
    assert listed((5, 110, "one"), (90, 200, "two"), (410, math.inf, "last")) == [
        (0, "one"), (100, "two"), (200, "D"), (300, "E"), (410, "last"),
    ]  # fmt: skip


def test_a_track_that_loops_is_one_entry_and_a_spot_played_twice_is_two():
    assert listed((0, 250, "loop"), (251, 500, "loop")) == [(0, "loop")]
    assert listed((0, 250, "spot"), (250, 500, "spot"), of_items=True) == [(0, "spot"), (250, "spot")]


def test_a_sample_over_a_track_and_plays_outside_the_recording_are_left_out():
    assert listed((-200, -10, "before"), (-20, 490, "track"), (100, 110, "horn"), (600, 700, "after")) == [(0, "track")]
    assert tracklist(GUESSED, []) == GUESSED


def test_an_unknown_track_is_numbered_by_its_place_in_the_list():
    guessed = Labels.from_edges([0, 200, 300], ["Track 1", "Track 2"])
    assert tracklist(guessed, [Play(0, 100, "one"), Play(100, 200, "two")]).names == ("one", "two", "Track 3")


def test_only_a_blend_with_an_unknown_track_is_narrowed_and_no_guess_within_it_is_a_track():
    def leading(play):
        return play._replace(start=play.start + 20, end=play.end - 20)

    assert listed((0, 100, "one"), (100, 210, "two"), (395, 500, "last"), leading=leading) == [
        (0, "one"), (100, "two"), (190, "D"), (300, "E"), (415, "last"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("blend_seconds", "speed", "key_lock"), [(16, 1, True), (16, 1.04, True), (16, 1.04, False), (0, 1, True)]
)
def test_a_known_track_between_unknown_ones_is_cut_in_the_middle_of_its_blends(blend_seconds, speed, key_lock):
    original = piece(1, 44)
    played = piece(1, 44, speed) if key_lock else soxr.resample(original, 44_100 * speed, 44_100)
    before, after, played, blend = piece(2, 26), piece(3, 26), played[: size(80)], size(blend_seconds)
    fader = np.linspace(0, 1, blend, dtype=np.float32) ** 2
    samples = before
    for track in (played, after):
        alone, going = np.split(samples, [len(samples) - blend])
        samples = np.concatenate([alone, going * fader[::-1] + track[:blend] * fader, track[blend:]])
    request = Request(settings=load_analysis(flags={"preset": "mix"}), known=Index([known("one", original)]))
    found = request.segment(request.listen(samples))
    assert found.labels == ("Track 1", "one", "Track 3")
    middles = (52 - blend_seconds / 2, 132 - 1.5 * blend_seconds)
    assert found.edges[1:3] == pytest.approx(middles, abs=3.5 if blend else 0.5)
