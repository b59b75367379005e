"""Rules that name a recording or a section, as people type those names."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from stream_seg import events
from stream_seg.analysis.known import Mark
from stream_seg.sinks.show.checks import unknown_names
from tests.show.stage import boundary, cue, settings_from, staged, until, upcoming
from tests.show.test_rules import config, fired, rule, tick

SETLIST = [
    SimpleNamespace(name="01 Night Drive", marks=[Mark(0, ""), Mark(10, "Verse 1"), Mark(20, "Chorus")]),
    SimpleNamespace(name="Café Blå", marks=[Mark(0, "solo")]),
]


def section(name, recording="01 Night Drive"):
    return replace(cue(10), name=name, recording=recording)


@pytest.mark.parametrize(
    ("keys", "event", "fires"),
    [
        *[('name = "chorus"', section(name), True) for name in ("CHORUS ", "Chorus 2", "chorus2", "Chorus #12")],
        *[('name = "chorus"', section(name), False) for name in ("pre-chorus", "chorus end", "")],
        ('name = "chorus 2"', section("Chorus  2"), True),
        *[('name = "chorus 2"', section(name), False) for name in ("chorus", "chorus 1", "chorus 22")],
        ('name = ""', section("2"), False),
        *[('recording = "night drive"', section("", song), True) for song in ("01 Night Drive", "7. Night Drive")],
        *[('recording = "night drive"', section("", song), False) for song in ("Night Drive 2", "")],
        ('recording = "02 Night Drive"', section(""), False),
    ],
)
async def test_letter_case_spaces_and_numbering_do_not_count(keys, event, fires):
    assert bool(await fired(config(rule(keys)), event)) == fires


async def test_a_songs_start_is_named_without_its_track_number():
    fields = {"name": "01 - Night Drive", "active": True, "position": 0, "length": 99, "speed": 1, "confidence": 1}
    start = events.Known(source="deck", time=1, decided=4, **fields)
    assert await fired(config(rule('on = "known"', 'name = "Night Drive"', sends="go")), start) == ["go"]


@pytest.mark.parametrize(("song", "expected"), [("01 Night Drive", "own"), ("Café Blå", "any")])
async def test_a_numbered_section_with_a_rule_of_its_own_gets_only_that(song, expected):
    own = rule('name = "chorus 2"', 'recording = "Night Drive"', sends="own")
    assert await fired(config(own, rule('name = "chorus"', sends="any")), section("Chorus 2", song)) == [expected]


LOOKS = 'looks.idle = { topic = "t", payload = "idle" }'
OWN = 'recording = "Night Drive"\nname = "chorus"'


def chorus(song="01 Night Drive"):
    foreseen, cued, confirmed = (replace(each(10), name="Chorus", recording=song) for each in (upcoming, cue, boundary))
    return [foreseen, tick(10.1), cued, confirmed]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("own", "general", "output", "expected"),
    [
        ("", 'name = "chorus"', LOOKS, "own"),
        ("", 'recording = "Night Drive"', LOOKS, "own"),
        ('on = "cue"', 'name = "chorus"', LOOKS, "own"),
        ('on = "upcoming"', 'name = "chorus"', LOOKS, "own"),
        ("", 'name = "chorus"\non = ["upcoming", "cue"]', LOOKS, "own"),
        ('group = "looks"', 'name = "chorus"\ngroup = "looks"', "", "own"),
        ('tier = "peak"', 'name = "chorus"', LOOKS, "any"),
        ('kind = "break"', 'name = "chorus"', LOOKS, "any"),
        ("", 'name = "chorus"\ngroup = "smoke"', LOOKS, "any own"),
        ("", 'kind = "drop"', LOOKS, "any own"),
        ("", 'name = "chorus"', "", "any own"),
    ],
)
async def test_a_songs_own_rule_for_a_section_wins(own, general, output, expected, order):
    rules = [rule(OWN, own, sends="own"), rule(general, sends="any")][::order]
    assert await fired(config(*rules, output=output), *chorus()) == expected.split()


async def test_other_songs_keep_the_general_rule():
    text = config(rule(OWN, sends="own"), rule('name = "chorus"', sends="any"), output=LOOKS)
    assert await fired(text, *chorus("Café Blå")) == ["any"]


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ('recording = "Night Drive"\nname = ["verse", "chorus"]', None),
        ('name = ["Solo", ""]', None),
        ('recording = ""', None),
        ('on = "known"\nname = "CAFÉ BLÅ"', None),
        ('on = "known"\nname = "Sunrise"', "the library has no recording 'sunrise'"),
        ('recording = "Cafe Bla"\nname = "solo"', "the library has no recording 'cafe bla'; did you mean 'café blå'?"),
        ('name = "chrous"', "the library has no section 'chrous'; did you mean 'chorus'?"),
        ('recording = "Night Drive"\nname = "solo"', "its recording has no section 'solo'"),
    ],
)
def test_a_name_that_the_library_lacks_is_pointed_out(keys, says):
    names = [(song.name, [mark.name for mark in song.marks]) for song in SETLIST]
    assert list(unknown_names(settings_from(config(rule(keys))), names)) == ([f"rule 1: {says}"] if says else [])


async def test_a_run_says_so_once_its_library_is_indexed(caplog):
    class Library:
        async def indexed(self):
            self.library = SimpleNamespace(index=SimpleNamespace(recordings=SETLIST))

    async with staged(config(rule('name = "chrous"'))) as stage:
        stage.sources["deck"].library = Library()
        await until(lambda: "did you mean 'chorus'" in caplog.text)
