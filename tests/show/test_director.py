"""The six looks of an output, and the conditions of rules."""

import asyncio
from itertools import groupby

import pytest
from msgspec.structs import replace

from stream_seg import commands, events
from stream_seg.errors import SettingsError
from stream_seg.sinks.show.checks import idle_rules
from tests.show.stage import beats, boundary, cancel, content, cue, energy, osc_receiver, settings_from, staged, until
from tests.show.test_checks import loaded
from tests.show.test_rules import config, fired, rule, tick

SIX = "drop break calm peak talk idle"
SONG = (content(3, "music"), energy(4, 0.5))


def looks(names=SIX):
    return config(output="".join(f'looks.{name} = {{ topic = "t", payload = "{{look}}" }}\n' for name in names.split()))


@pytest.mark.parametrize(
    ("happenings", "expected"),
    [
        ([energy(6, 0.3), energy(8, 0.9), energy(10, 1), energy(12, 0.6)], "peak calm"),
        ([cue(10), energy(12, 0.9), boundary(10), energy(14, 0.9), cue(20, "2", "change")], "drop peak"),
        ([cue(10), energy(12, 0.9), cancel(10)], "drop peak"),
        ([cue(10), boundary(10, kind="break")], "drop break"),
        ([cue(10, kind="break"), cue(12, "2"), boundary(10, kind="break")], "break drop"),
        ([boundary(10, kind="break"), cue(20, "2"), cancel(20, "2")], "break drop break"),
        ([cue(10), boundary(10), energy(40, 0.9), energy(44, 0.9)], "drop peak"),
        ([cue(10, kind="change"), boundary(10, kind="change")], "calm"),
        ([replace(boundary(10, kind="change"), energy=0.9, tier="peak")], "peak"),
        ([cue(10), content(20, "speech"), energy(20, 0), content(40, "noise"), energy(50, 0.5)], "drop talk idle calm"),
        ([cue(10, kind="silence"), energy(12, 0), boundary(10, kind="silence")], "break idle"),
        ([content(10, "speech"), energy(11, 0), content(20, "music"), energy(21, 0.5)], "talk calm"),
        ([content(10, "speech"), energy(11, 0.5), content(20, "music"), energy(21, 0.5), energy(30, 0)], "idle"),
    ],
)
async def test_the_look_follows_the_night(happenings, expected):
    assert await fired(looks(), *SONG, *happenings) == ["calm", *expected.split()]


def ended(time, position=200):
    fields = {"name": "Night Drive", "active": False, "position": position, "length": 200, "speed": 1, "confidence": 1}
    return events.Known(source="deck", time=time, decided=time, **fields)


def beat(time, confidence):
    return replace(beats(time, 1)[0], confidence=confidence)


def marked(change):
    return replace(change, recording="Night Drive", name="verse")


BREAK = boundary(10, kind="break")


@pytest.mark.parametrize(
    ("happenings", "expected"),
    [
        ([content(8, "noise"), energy(9, 0), cue(10, kind="silence"), energy(11, 0)], "idle"),
        ([ended(7), cue(10, kind="break"), energy(12, 0.08), BREAK, content(15, "speech")], "idle talk"),
        ([ended(7), cue(10, kind="break"), energy(12, 0.3), content(14, "applause"), energy(14, 0)], "talk"),
        ([ended(9), cue(10, kind="silence")], "idle"),
        ([beat(12, 0.95), BREAK, energy(14, 0.3), content(15, "applause"), energy(15, 0)], "talk"),
        ([beat(12, 0.95), energy(12, 0.04), BREAK, content(14, "silence"), energy(18, 0.02)], "idle"),
    ],
)
async def test_the_end_of_a_song_or_of_a_noise_is_no_break(happenings, expected):
    assert [look for look, _ in groupby(await fired(looks(), *SONG, *happenings))] == ["calm", *expected.split()]


@pytest.mark.parametrize(
    "happenings",
    [
        [beat(12, 1), BREAK],
        [beat(12, 0.9), BREAK, energy(17, 0.3)],
        [cue(10, kind="break"), beat(12, 0.9), BREAK],
        [cue(10, kind="break"), energy(12, 0.05)],
        [ended(7, position=100), cue(10, kind="break")],
        [ended(7), cue(20, kind="break")],
        [ended(7), beat(12, 0.9), marked(BREAK)],
    ],
)
async def test_a_break_in_the_music_gets_its_look(happenings):
    assert (await fired(looks(), *SONG, *happenings))[-1] == "break"


@pytest.mark.parametrize(
    ("before", "after", "on_the_mark", "a_bar_later"),
    [
        ([energy(8, 0.9)], 0.5, [], ["calm"]),
        ([energy(8, 0.5)], 0.9, [], ["peak"]),
        ([energy(8, 0.5)], 0.5, [], ["calm"]),
        ([cue(6, "0"), energy(8, 0.9)], 0.5, [], ["calm"]),
        ([cue(6, "0"), energy(8, 0.5)], 0.5, ["calm"], []),
    ],
)
async def test_a_mark_does_not_get_the_old_sections_tier(before, after, on_the_mark, a_bar_later):
    mark = [marked(cue(10, kind="change")), replace(before[-1], time=10.2, decided=10.2)]
    earlier = await fired(looks(), *SONG, *before)
    assert await fired(looks(), *SONG, *before, *mark) == earlier + on_the_mark
    assert await fired(looks(), *SONG, *before, *mark, energy(12, after)) == earlier + on_the_mark + a_bar_later


def chorus(change):
    return replace(change, recording="Night Drive", name="chorus")


@pytest.mark.parametrize(
    ("happenings", "expected"),
    [
        ([replace(chorus(boundary(10, kind="change")), energy=0.9, tier="peak"), energy(16, 0.5)], ""),
        ([energy(12, 0.9), cue(20, "2", "change")], "peak"),
        ([cancel(10)], "calm"),
        ([content(20, "speech"), energy(20, 0)], "talk"),
    ],
)
async def test_a_section_that_a_rule_names_keeps_its_look(happenings, expected):
    text = f"{looks()}[[show.rules]]\n" + rule('name = "chorus"', sends="gold")
    sent = await fired(text, *SONG, chorus(cue(10, kind="change")), *happenings)
    assert sent == ["calm", "gold", *expected.split()]


@pytest.mark.parametrize("kind", ["drop", "break"])
@pytest.mark.parametrize("change", [cue, boundary])
async def test_no_other_look_goes_out_together_with_a_named_sections(change, kind):
    text = f"{looks()}[[show.rules]]\n" + rule('name = "chorus"', sends="gold")
    assert await fired(text, *SONG, chorus(change(10, kind=kind)), energy(14, 0.9)) == ["calm", "gold"]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ([cue(10)], "drop"),
        ([cue(10), boundary(10, kind="break")], "break"),
        ([cue(10), cancel(10)], "peak"),
        ([cue(10), content(12, "speech"), energy(13, 0), content(15, "music")], "peak"),
    ],
)
async def test_a_reload_keeps_the_sections_look(before, expected):
    async with staged(looks(), fast=True) as stage:
        stage.sources["deck"].latest = {event.event_type: event for event in (*SONG, *before)}
        await stage.play(energy(16, 0.9))
    assert [payload.decode() for _, payload, _ in stage.published] == [expected]


@pytest.mark.parametrize(
    ("keys", "again"),
    [
        ("", ["gold"]),
        ('group = "own"\nresend = true', ["gold"]),
        ('group = "toggles"', []),
        ("scenes = [1, 2]", []),
    ],
)
async def test_a_reload_keeps_the_look_that_a_rule_gave_the_section(keys, again):
    text = f"{looks()}[[show.rules]]\n" + rule(f'name = "chorus"\n{keys}', sends="gold")
    async with staged(text, fast=True) as stage:
        stage.sources["deck"].latest = {event.event_type: event for event in (*SONG, chorus(cue(10, kind="change")))}
        await stage.play(energy(12, 0.9), chorus(boundary(10, kind="change")), energy(14, 0.9))
        await stage.play(cue(20, "2", "break"))
    assert [payload.decode() for _, payload, _ in stage.published] == [*again, "break"]


async def test_a_named_section_that_begins_just_after_a_reload_presses_its_button():
    async with staged(config(rule('name = "chorus"\ngroup = "toggles"', sends="gold")), fast=True) as stage:
        stage.sources["deck"].latest = {"cue": (first := chorus(cue(10)))}
        await stage.play(first)
    assert [payload for _, payload, _ in stage.published] == [b"gold"]


async def test_a_reload_tells_the_rules_the_tier_again():
    async with staged(config(rule('on = "tier"', sends="{tier}")), fast=True) as stage:
        stage.sources["deck"].latest = {"energy": energy(14, 0.9)}
        await stage.play(energy(16, 0.9), energy(18, 0.9))
    assert [payload for _, payload, _ in stage.published] == [b"peak"]


async def test_of_two_looks_that_are_chosen_together_only_the_last_is_sent(monkeypatch):
    monkeypatch.setattr("stream_seg.sinks.show.looks.TOGETHER_SECONDS", 30)
    async with staged(looks()) as stage:
        await stage.play(*SONG)
        await until(lambda: stage.published)
        stage.send(energy(10, 0))
        stage.send(content(10, "applause"))
        await until(lambda: stage.outputs[0].look == "talk")
    assert [payload for _, payload, _ in stage.published if payload != b"calm"] == [b"talk"]
    assert not stage.outputs[0].dropped


async def test_without_energy_the_content_chooses():
    happenings = [content(3, "speech"), content(20, "music"), content(40, "silence")]
    assert await fired(looks(), *happenings) == ["talk", "calm", "idle"]


async def test_a_look_that_is_left_out_gives_way_to_the_next_best():
    happenings = [*SONG, energy(6, 1), content(20, "speech"), energy(20, 0)]
    assert await fired(looks("calm idle"), *happenings) == ["calm", "idle"]


async def test_a_look_can_be_tried():
    tests = [commands.Test(event="look", look="talk"), commands.Test(kind="break")]
    assert await fired(looks(), *tests) == ["talk", "break"]


async def test_after_a_stall_only_the_last_look_is_shown():
    async with staged(looks()) as stage:
        for event in (energy(4, 0.5), cue(10), cue(20, "2", "break")):
            stage.send(event, late_seconds=8)
        stage.send(energy(29, 0.2))
        await until(lambda: stage.published)
    assert [payload for _, payload, _ in stage.published] == [b"break"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('content = "music"', "23"),
        ('content = ["speech", "noise"]', "4"),
        ('tier = "peak"', "34"),
        ("max_energy = 0.6", "2"),
        ("min_energy = 0.4\nmin_bpm = 110\nmax_bpm = 130", "3"),
        ("max_bpm = 100", ""),
    ],
)
async def test_conditions_ask_how_things_are(keys, expected):
    happenings = [cue(1, "1"), *SONG, cue(5, "2"), energy(8, 0.9), *beats(8, 4), cue(10, "3")]
    happenings += [content(19, "speech"), cue(20, "4")]
    assert "".join(await fired(config(rule(keys)), *happenings)) == expected


@pytest.mark.parametrize("output", ["", "lead_seconds = 0.2"])
async def test_every_fourth_bar_counts_from_the_sections_start(output):
    counted = [replace(beat, bar=index // 4 + 1) for index, beat in enumerate(beats(10, 37))]
    text = config(rule('on = "downbeat"', "every_bars = 4", sends="{time}"), output=output)
    assert (await fired(text, *counted, tick(29)))[-2:] == ["18", "26"]


async def test_a_rule_on_the_tier_fires_when_that_changes():
    happenings = [energy(at, value) for at, value in enumerate([0.5, 0.6, 0.9, 1, 0.1])]
    assert await fired(config(rule('on = "tier"', sends="{tier}")), *happenings) == ["medium", "peak", "calm"]


async def test_the_default_addresses_carry_energy_content_and_tracks():
    track = events.Track(source="deck", time=1, decided=43, strength=0.8)
    async with osc_receiver() as desk, staged(f'show.osc = "{desk.to}"', fast=True) as stage:
        await stage.play(*SONG, energy(6, 0.75), track)
        await until(lambda: desk.values("/stream-seg/track"))
    assert desk.values("/stream-seg/energy") == [0.5, 0.75]
    assert desk.values("/stream-seg/tier/medium") == desk.values("/stream-seg/content/music") == [1, 0]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (looks("peek"), "peak"),
        (config(output='looks.drop = { topic = "a/#" }'), "looks.drop"),
        (config(output='looks.drop = { pulse = "/a" }'), "pulse"),
        (config(rule("every_bars = 4")), "every_bars needs"),
        (config(rule("min_bpm = 140", "max_bpm = 100")), "min_bpm is above max_bpm"),
    ],
)
async def test_a_mistake_is_named(text, says):
    with pytest.raises(SettingsError, match=says):
        await fired(text)


def test_a_condition_that_the_preset_never_informs_is_named(tmp_path):
    settings = loaded(tmp_path, 'preset = "mix"\n' + config(rule('tier = "peak"')))
    assert list(idle_rules(settings)) == ["rule 1 cannot fire: the preset mix sends no energy events (live does)"]


@pytest.mark.parametrize("trouble", ["mute", "mute from before", "restart"])
@pytest.mark.parametrize("keys", ["", 'group = "own"\nresend = true'])
async def test_a_named_section_gets_its_own_look_again(monkeypatch, trouble, keys):
    monkeypatch.setattr("stream_seg.sinks.show.looks.WATCH_SECONDS", 0.01)
    async with staged(f"{looks()}[[show.rules]]\n" + rule(f'name = "chorus"\n{keys}', sends="gold")) as stage:
        await stage.play(*SONG, commands.Mute(muted=trouble == "mute from before"), chorus(cue(10, kind="change")))
        stage.command(commands.Mute(muted=trouble != "restart"))
        await asyncio.sleep(0.05)
        stage.published.clear()
        stage.command(commands.Mute(muted=False))
        if trouble == "restart":
            next(sink for sink in stage.sinks if sink.outputs).report("nothing is listening there")
        await until(lambda: stage.published)
        await asyncio.sleep(0.05)
    assert {payload for _, payload, _ in stage.published} == {b"gold"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (config(rule('kind = "drop"'), rule('on = "energy"', sends="level")), "drop"),
        (config(rule()), "chorus"),
        (config(rule('scenes = ["red", "blue"]', sends="{scene}")), "scene blue"),
        (f"{looks()}[[show.rules]]\n{rule()}", "calm"),
        (f"{looks()}[[show.rules]]\n" + rule('name = "chorus"'), "chorus"),
    ],
)
async def test_the_last_look_is_also_what_a_rule_sent(text, shown):
    async with staged(text, fast=True) as stage:
        await stage.play(*SONG, cue(10), chorus(cue(20, "2", "change")), energy(22, 0.5))
    assert stage.outputs[0].look == shown


@pytest.mark.parametrize(
    ("line", "cause"),
    [('library = "crate"', "'library' is no look"), ('drop = "red"', "looks.drop: give an action in braces")],
)
def test_a_wrong_line_under_looks_is_named(line, cause):
    with pytest.raises(SettingsError, match=cause):
        settings_from(f'[show.outputs.desk]\ntype = "mqtt"\n[show.outputs.desk.looks]\n{line}')
