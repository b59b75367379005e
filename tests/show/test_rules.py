"""What rules fire on, and when. All of it runs in stream time, so none of it depends on the machine's speed."""

import pytest

from stream_seg import commands, events
from stream_seg.commands import Mute
from tests.show.stage import beats, boundary, cancel, cue, staged, title, upcoming

ALL = 'on = ["upcoming", "cue", "boundary"]'
SCENES = 'scenes = ["a", "b", "c"]'


def config(*rules, output=""):
    return f'[show.outputs.out]\ntype = "mqtt"\n{output}\n' + "".join(f"[[show.rules]]\n{rule}\n" for rule in rules)


def rule(*keys, sends="{id}"):
    return "\n".join([*keys, f'send = {{ topic = "t", payload = "{sends}" }}'])


def tick(time):
    """Moves stream time on."""
    return events.Gap(source="deck", time=time, decided=time, duration=0, cause="")


async def fired(text, *happenings):
    async with staged(text, fast=True) as stage:
        await stage.play(*happenings)
    return [payload.decode() for _, payload, _ in stage.published]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", "1234"),
        ('on = "cue"', "123"),
        ('on = "boundary"', "4"),
        ('kind = "drop"', "14"),
        ('kind = ["break", "build"]', "23"),
        ('label = "C"', "2"),
        ("min_strength = 0.5", "124"),
        ('source = "other"', "3"),
        ('on = "boundary"\nrepeat = false', ""),
        ("max_age_seconds = 1", "123"),
    ],
)
async def test_filters(keys, expected):
    happenings = [
        cue(10, "1"),
        cue(20, "2", "break", "C", 0.5),
        cue(30, "3", "build", strength=0.2, source="other"),
        boundary(40, "4", repeat=True),
    ]
    assert "".join(await fired(config(rule(keys)), *happenings)) == expected


async def test_station_events_can_be_filtered_and_quoted():
    alarms = [
        events.Alarm(source="deck", time=1, decided=1, alarm=alarm, active=active, duration=20.25)
        for alarm, active in (("dead_air", True), ("offline", True), ("dead_air", False))
    ]
    text = config(rule('on = "alarm"', 'alarm = "dead_air"', "active = true", sends="{source} {duration} {active}"))
    assert await fired(text, *alarms) == ["deck 20.25 true"]


@pytest.mark.parametrize(
    ("happenings", "expected"),
    [
        ([upcoming(10), cue(10), boundary(10)], ["upcoming"]),
        ([cue(10), boundary(10)], ["cue"]),
        ([boundary(10)], ["boundary"]),
        ([upcoming(10), cue(9), boundary(9), tick(20)], ["cue"]),
        ([upcoming(10), cue(9, kind="break"), tick(20)], []),
        ([upcoming(10), cancel(5), tick(20)], []),
        ([cue(10, kind="change"), boundary(10)], ["boundary"]),
    ],
)
async def test_one_change_fires_a_rule_once(happenings, expected):
    assert await fired(config(rule(ALL, 'kind = "drop"', sends="{event_type}")), *happenings) == expected


async def test_confidence_stands_in_for_strength_unless_it_has_its_own_limit():
    happenings = [upcoming(10, confidence=0.6), tick(20)]
    assert await fired(config(rule(ALL, "min_strength = 0.8")), *happenings) == []
    assert await fired(config(rule(ALL, "min_strength = 0.8", "min_confidence = 0.5")), *happenings) == ["1"]


@pytest.mark.parametrize(
    ("keys", "output", "due"),
    [
        ("", "", 10),
        ("", "lead_seconds = 0.3", 9.7),
        ("lead_seconds = 1", "lead_seconds = 0.3", 8.7),
        ("lead_beats = 2", "", 8.8),
    ],
)
async def test_a_prediction_fires_ahead_by_its_lead(keys, output, due):
    text = config(rule('on = "upcoming"', keys), rule('on = "gap"', sends="tick"), output=output)
    happenings = [*beats(5, 1, bpm=100), upcoming(10), tick(due - 0.01), tick(due + 0.01)]
    assert await fired(text, *happenings) == ["tick", "1", "tick"]


@pytest.mark.parametrize("lead", [0.1, 0.7])
async def test_beats_with_a_lead_come_early_and_once_each(lead):
    text = config(rule('on = "beat"', sends="{time}:{beat}"), output=f"lead_seconds = {lead}")
    sent = await fired(text, *beats(10, 7), tick(13.5 - lead + 0.01))
    assert sent[-6:] == ["11:3", "11.5:4", "12:1", "12.5:2", "13:3", "13.5:4"]
    assert len(sent) == len(set(sent))


async def test_predicted_beats_follow_a_waltz():
    text = config(rule('on = "downbeat"', sends="{time}"), output="lead_seconds = 0.1")
    assert (await fired(text, *beats(0, 12, bar=3), tick(6)))[-3:] == ["3", "4.5", "6"]


def changes(labels):
    return [boundary(10 * index, str(index), label=label) for index, label in enumerate(labels)]


async def test_scenes_step_and_wrap():
    assert "".join(await fired(config(rule(SCENES, sends="{scene}")), *changes("BCBDE"))) == "abcab"


async def test_a_returning_section_gets_its_scene_and_a_new_one_a_different_scene():
    text = config(rule(SCENES, "remember = true", sends="{scene}"))
    assert "".join(await fired(text, *changes("BCBDBEC"))) == "abacabb"


async def test_the_scene_is_remembered_under_the_final_label():
    text = config(rule(SCENES, "remember = true", sends="{scene}"))
    happenings = [cue(10, label="C"), boundary(10, label="B"), cue(20, "2", label="C"), cue(30, "3", label="B")]
    assert await fired(text, *happenings) == ["a", "b", "a"]


async def test_a_change_within_the_minimum_interval_is_skipped_for_good():
    happenings = [cue(10, "1"), cue(16, "2"), boundary(16, "2"), cue(20, "3")]
    assert await fired(config(rule("min_interval_seconds = 8")), *happenings) == ["1", "3"]


async def test_an_undone_cue_uses_up_neither_the_interval_nor_a_scene():
    text = config(rule(SCENES, "min_interval_seconds = 8", 'undo = "previous"', sends="{scene}"))
    assert await fired(text, cue(0, "1"), cue(10, "2"), cancel(10, "2"), cue(14, "3")) == ["a", "b", "a", "b"]


async def test_waiting_for_the_downbeat():
    text = config(rule("wait_for_downbeat = true", sends="go"), rule('on = "beat"', sends="{beat}"))
    grid = beats(10, 6)
    assert await fired(text, grid[0], cue(10), *grid[1:]) == ["1", "2", "3", "4", "go", "1", "2"]
    assert await fired(text, cue(10)) == ["go"], "no pulse"
    assert await fired(text, grid[0], cue(10), tick(12)) == ["1", "go"], "the pulse stops"
    assert "go" not in await fired(text, grid[0], cue(10), cancel(7.4), *grid[1:])


async def test_undo_sees_the_cue_and_only_follows_a_firing():
    text = config(rule('kind = "drop"', 'undo = { topic = "t", payload = "no {kind}" }'))
    happenings = [cue(10, "1"), cancel(10, "1"), cancel(10, "1"), cue(20, "2", "break"), cancel(20, "2")]
    assert await fired(text, *happenings) == ["1", "no drop"]


GROUP = config(
    *(
        rule(f'kind = "{kind}"', 'group = "look"', 'undo = "previous"', sends=kind)
        for kind in ("drop", "break", "build")
    )
)


@pytest.mark.parametrize(
    ("happenings", "expected"),
    [
        ([cue(10, "2"), cancel(10, "2")], "break drop break"),
        ([cue(10, "2", "break"), cancel(10, "2")], "break"),
        ([cue(10, "2"), cue(11, "3", "build"), cancel(10, "2")], "break drop build"),
        ([cue(10, "2"), cue(11, "3", "build"), cancel(10, "2"), cancel(11, "3")], "break drop build break"),
        ([cue(10, "2"), cue(11, "3"), cancel(10, "2")], "break drop"),
        ([cue(10, "2"), cancel(10, "2"), cue(20, "3", "break"), cue(30, "4")], "break drop break drop"),
    ],
)
async def test_a_group_shows_one_look_at_a_time(happenings, expected):
    assert await fired(GROUP, cue(0, "1", "break"), *happenings) == expected.split()


async def test_mute_holds_back_new_and_waiting_actions():
    text = config(rule(ALL, "wait_for_downbeat = true", 'undo = { topic = "t", payload = "undo" }'))
    grid = beats(10, 9)
    happenings = [cue(8, "0"), upcoming(13, "1"), grid[0], cue(10, "2"), Mute(), cancel(7.3, "0"), cue(10.2, "3")]
    happenings += [Mute(muted=False), *grid[1:], boundary(12, "2"), boundary(12, "3"), tick(20), cue(30, "4")]
    assert await fired(text, *happenings) == ["0", "4"]


async def test_a_change_announced_during_a_mute_fires_when_it_comes():
    assert await fired(config(rule(ALL)), Mute(), upcoming(10), Mute(muted=False), cue(10)) == ["1"]


async def test_mute_and_an_outputs_source_concern_one_source():
    happenings = [cue(10, "1"), cue(10, "2", source="other")]
    assert await fired(config(rule()), Mute(source="other"), *happenings) == ["1"]
    assert await fired(config(rule(), output='source = "other"'), *happenings) == ["2"]


async def test_a_test_event_fires_at_once_each_time_also_while_muted():
    keys = (SCENES, "remember = true", "min_interval_seconds = 60", "wait_for_downbeat = true", 'undo = "previous"')
    text = config(rule(*keys, 'kind = "break"', sends="{scene}{label}"))
    test = commands.Test(kind="break", label="Z")
    happenings = [*beats(0, 2), Mute(), test, commands.Test(), test, commands.Test(event="cancel")]
    assert await fired(text, *happenings) == ["aZ", "bZ", "aZ"]


async def test_a_title_is_never_read_as_a_template():
    assert await fired(config(rule('on = "title"', sends="{{{title}}}")), title("{source}")) == ["{{source}}"]
