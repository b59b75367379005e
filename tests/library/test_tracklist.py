import math

from stream_seg.labels import Labels
from stream_seg.labels.tracklist import Play, tracklist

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
