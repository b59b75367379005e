import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_seg.errors import InputError, SettingsError
from stream_seg.evaluation.consensus import SalientBoundary, correlate, find_consensus
from stream_seg.evaluation.study import INSTRUCTIONS, Study
from stream_seg.labels import Labels, read_labels, write_labels
from tests.support.programs import refusal, stream_seg


def by_the_book(marks, window):
    """The saliencies in order of time, by trying every window on the remaining marks each time. Times are in ms."""
    rest = sorted({(time, listener) for listener, own in enumerate(marks) for time in own})
    listeners, found = sum(map(bool, marks)), []
    while rest:
        windows = [[mark for mark in rest if start <= mark[0] <= start + window] for start, _ in rest]
        best = max(windows, key=lambda inside: (len({who for _, who in inside}), inside[0][0] - inside[-1][0]))
        found.append((best[0][0], Fraction(len({who for _, who in best}), listeners)))
        rest = [mark for mark in rest if mark not in best]
    return [saliency for _, saliency in sorted(found) if saliency >= Fraction(1, 3)]


@given(st.lists(st.lists(st.integers(0, 150).map(lambda tenths: tenths * 100), max_size=5), max_size=7))
def test_consensus_is_that_of_the_plain_rule(marks):
    options = {window: by_the_book(marks, window) for window in range(1000, 3001, 100)}
    window = max(options, key=lambda w: (sum(options[w]) / (len(options[w]) or 1), -len(options[w])))
    found = find_consensus([[time / 1000 for time in own] for own in marks])
    assert found.window_seconds == window / 1000
    assert [each.saliency for each in found.boundaries] == [float(each) for each in options[window]]


def test_each_listener_counts_once_and_silent_ones_not_at_all():
    found = find_consensus([[10, 10.1, 10.2, 50], [11.37, 30], [10.4, 30.2], [70], []])
    assert (found.listeners, found.window_seconds, found.agreement) == (4, 1.17, 0.625)
    assert [(each.time, each.saliency) for each in found.boundaries] == [(pytest.approx(31.97 / 3), 0.75), (30.1, 0.5)]


def test_exactly_a_third_is_kept():
    assert find_consensus([[10], [20], [30]]).boundaries == [SalientBoundary(time, 1 / 3) for time in (10, 20, 30)]


def test_correlation_by_hand():
    a, b = [SalientBoundary(10, 1), SalientBoundary(20, 0.5)], [SalientBoundary(11, 0.5)]
    assert correlate(a, b) == correlate(b, a) == pytest.approx((1.5 / 4.5 + 3 / 3) / 2)
    assert (correlate(a, a), correlate(a, [SalientBoundary(15, 1)]), correlate(a, [])) == (1, 0, None)


def test_limits():
    with pytest.raises(InputError, match="limit"):
        find_consensus([range(30_000)])
    with pytest.raises(SettingsError, match="window"):
        find_consensus([[1]], float("nan"))


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study")
    study.enrol_songs([f"song {number}" for number in range(8)])
    return study


def test_five_listeners_cover_each_song_under_each_instruction_in_their_own_orders(study):
    lists = [study.assignments(number) for number in range(3, 8)]
    assert all({each[song] for each in lists} == set(INSTRUCTIONS) for song in lists[0])
    assert len({tuple(each) for each in lists}) == 5
    study.enrol_songs(["a new song", "song 7"])
    assert lists[0].items() < study.assignments(3).items()


def test_a_number_belongs_to_one_listener(study):
    study.sign_in(1, "Listener A", 3)
    assert study.sign_in(1, " listener  a", 5).skill == 3
    with pytest.raises(SettingsError, match="someone else"):
        study.sign_in(1, "Listener B", 3)


@pytest.mark.parametrize(("content", "cause"), [('{"version": 2}', "later release"), ("[1", "not a file of a")])
def test_files_of_another_kind_are_left_alone(study, content, cause):
    (study.folder / "study.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        study.enrol_songs(["song"])
    assert (study.folder / "study.json").read_text() == content


def test_the_command_prints_and_writes_a_studys_results(study, tmp_path):
    assert "marked anything" in refusal("consensus", study.folder)
    for number in range(10):
        study.sign_in(number, f"listener {number}", 1)
        for song in ("song 0", "song 1"):
            start = 11 if study.assignments(number)[song] == "beat" else 10
            study.save_marks(number, song, [start + number // 5 * 0.2], 60)
    printed = json.loads(stream_seg("consensus", study.folder, "--json", "--out", tmp_path / "agreed").stdout)
    assert printed["songs"]["song 1"]["instructions"]["beat"]["boundaries"] == [{"time": 11.1, "saliency": 1}]
    assert printed["correlation"]["pitch"] == pytest.approx(dict.fromkeys(INSTRUCTIONS, 1) | {"beat": 2 / 3})
    assert read_labels(tmp_path / "agreed/beat/song 1.lab").edges == (0, 11.1, 60)
    assert "--force" in refusal("consensus", study.folder, "--out", tmp_path / "agreed")
    table = stream_seg("consensus", study.folder).stdout.partition("mean of 2 songs")[2].splitlines()
    assert table[1].split() == ["pitch", "1.000", "1.000", "1.000", "0.667", "1.000"]


def test_label_files_count_as_listeners(tmp_path):
    paths = [write_labels(tmp_path / f"{n}.txt", Labels.from_edges([0, 20 + n, 60]))[0] for n in range(2)]
    assert "20.50 (1.00)" in stream_seg("consensus", *paths, "--window", 1.5).stdout
