"""What set-up writes into a settings file."""

import tomllib
from pathlib import Path

import pytest

from stream_seg.config.load import load_settings
from stream_seg.errors import SettingsError
from stream_seg.sinks.show.checks import check_show
from stream_seg.web.live.setup import changes
from stream_seg.web.live.setup.document import changed
from stream_seg.web.live.setup.recipes import RECIPES

CONFIGS = Path(__file__).parents[2] / "configs"


def load(text):
    settings = load_settings(Path("settings.toml"), text=text)
    check_show(settings)
    return settings


def after(text, *steps):
    for step in steps:
        text = changed(text, load(text), step, own_sources=False)
    return text


@pytest.mark.parametrize("name", RECIPES)
def test_chosen_software_gets_what_its_recipe_gives(name):
    recipe, shipped = RECIPES[name], load((CONFIGS / f"{name}.toml").read_text()).show
    chosen = load(after("", changes.UseSoftware(name, recipe.address_in(recipe.output)))).show
    assert (chosen.outputs, chosen.rules) == (shipped.outputs, shipped.rules)
    values = {recipe.value_of(action) for action in recipe.output.get("looks", {}).values()}
    assert len(values - {None}) == (6 if recipe.noun else 0)


def test_link_comes_and_goes_and_leaves_the_rules_alone():
    text = '[show.outputs.desk]\ntype = "os2l"\nbeats = false\n[[show.rules]]\nsend = { button = "a" }\n'
    by_hand = '[show.outputs.link]\ntype = "link"\n' + text
    assert load(after(by_hand, changes.RemoveSoftware("link"))).show.rules == load(text).show.rules
    used = after(text, changes.UseSoftware("resolume-link", "10.0.0.5"), changes.ChooseInput("USB", ()))
    used = after(used, changes.AddStation("radio", "http://radio.example/"))
    assert load(used).show.outputs["link"].source == "input"
    assert list(load(after(used, changes.RemoveSoftware("resolume-link"))).show.outputs) == ["desk"]


def test_spaces_around_the_colon_of_an_address_do_not_count():
    (desk,) = load(after("", changes.UseSoftware("qlcplus", " 127.0.0.1: 7701"))).show.outputs.values()
    assert desk.to == "127.0.0.1:7701"


def test_a_receiver_is_named_and_then_looked_for_on_this_computer_again():
    named = after("", changes.UseSoftware("soundswitch", " Booth PC "))
    assert load(named).show.outputs["soundswitch"].receiver == "Booth PC"
    emptied = after(named, changes.UseSoftware("soundswitch", ""))
    assert load(emptied).show.outputs["soundswitch"].receiver == "localhost"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["stations.toml", "resolume.toml", "qlcplus.toml"])
def test_every_change_keeps_the_comments(start, ending):
    text = (CONFIGS / start).read_text().replace("\n", ending)
    result = after(
        text,
        changes.AddStation("new", "http://radio.example/new"),
        changes.ChooseInput("USB", (3, 4)),
        changes.UseSoftware("resolume", "10.0.0.5"),
        changes.UseSoftware("qlcplus-os2l", "desk.local"),
        changes.SetLooks("resolume", {"drop": "9", "talk": ""}),
        changes.ChooseLibrary('/music/"live" \\ sets'),
        changes.KeepAudio(keep=True),
        changes.RemoveSource("new"),
    )
    settings = load(result)
    resolume, card = settings.show.outputs["resolume"], settings.sources[-1]
    assert (card.url, card.input.channels) == ("device:USB", (3, 4))
    assert Path(card.library) == Path('/music/"live" \\ sets')
    assert (resolume.to, resolume.source, settings.journal.log_audio) == ("10.0.0.5:7000", card.name, True)
    assert resolume.looks["drop"]["address"] == "/composition/columns/9/connect"
    assert "talk" not in resolume.looks
    assert not [line for line in text.splitlines() if "#" in line and line[line.index("#") :] not in result]
    assert result.count("\n") == result.count(ending)
    emptied = after(result, changes.RemoveSoftware("resolume"), changes.ChooseLibrary(""))
    assert "resolume" not in load(emptied).show.outputs
    assert not [line for line in text.splitlines() if line.startswith("#") and line not in emptied]


def test_a_removed_station_leaves_the_comment_of_the_next():
    text = '[[sources]]\nname = "a"\nurl = "http://a.example/"\n\n# Ours\n[[sources]]\nurl = "http://b.example/"\n'
    assert after(text, changes.RemoveSource("a")).strip() == text[text.index("# Ours") :].strip()


def test_a_list_written_in_one_line_is_changed_too():
    text = "sources = [{name = 'a', url = 'device:A', input.rate = 48000}]\n"
    result = after(text, changes.AddStation("b", "http://b.example/"), changes.ChooseInput("B", (2,)))
    first, second = tomllib.loads(result)["sources"]
    assert (first["url"], first["input"], second["name"]) == ("device:B", {"rate": 48000, "channels": [2]}, "b")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (changes.UseSoftware("wled", "http://me:sesame@lamp/"), "a computer's name or number"),
        (changes.UseSoftware("qlcplus", "192.168.1"), "four numbers"),
        (changes.UseSoftware("qlcplus", "desk:99999"), "a computer's name or number"),
        (changes.SetLooks("resolume", {"drop": "first"}), "column for drop must be a number"),
        (changes.RemoveSoftware("ledfx"), "not in use"),
        (changes.RemoveSource("default"), "only source"),
    ],
)
def test_a_mistake_names_its_cause(change, cause):
    with pytest.raises(SettingsError, match=cause) as refusal:
        after((CONFIGS / "resolume.toml").read_text(), change)
    assert "sesame" not in str(refusal.value)
