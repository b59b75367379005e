"""Wrong rules are refused at load with one line, and users' text stays text."""

import json
import re
from importlib.resources import files
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pythonosc.osc_message import OscMessage

from stream_seg.config.actions import HttpAction, MqttAction, Os2lAction, OscAction
from stream_seg.errors import SettingsError
from stream_seg.sinks.show.wire import render
from tests.show.stage import Stage, cue, settings_from, staged

OUTPUTS = {
    "osc": 'type = "osc"\nto = "127.0.0.1:7700"',
    "os2l": 'type = "os2l"',
    "midi": 'type = "midi"',
    "mqtt": 'type = "mqtt"',
    "http": 'type = "http"\nurl = "http://127.0.0.1:8888"',
}
PULSE = 'send = { pulse = "/x" }'


def refusal(text):
    with pytest.raises(SettingsError) as caught:
        Stage(text, fast=False)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("output", "rule", "says"),
    [
        ("osc", f'on = "cues"\n{PULSE}', "did you mean 'cue'"),
        ("osc", f'kind = "dorp"\n{PULSE}', "did you mean 'drop'"),
        ("osc", f'label = "chorus"\n{PULSE}', "capital letters"),
        ("osc", f'on = "alarm"\nalarm = "deadair"\n{PULSE}', "did you mean 'dead_air'"),
        ("osc", f"kind = []\n{PULSE}", "never fire"),
        ("osc", f"min_strenght = 1\n{PULSE}", "did you mean 'min_strength'"),
        ("osc", f"min_strength = 80\n{PULSE}", "<= 1"),
        ("osc", f"min_strength = nan\n{PULSE}", "min_strength"),
        ("osc", f'output = "dsek"\n{PULSE}', "did you mean 'desk'"),
        ("osc", f'on = "beat"\nkind = "drop"\n{PULSE}', "beat events have no kind"),
        ("osc", f'on = "beat"\nmin_strength = 0.5\n{PULSE}', "would do nothing"),
        ("osc", f'on = "boundary"\nundo = "previous"\n{PULSE}', "upcoming or cue"),
        ("osc", f'undo = "back"\n{PULSE}', "previous"),
        ("osc", f"remember = true\n{PULSE}", "needs scenes"),
        ("osc", f"lead_beats = 4\n{PULSE}", "upcoming"),
        ("osc", 'on = "cue"', "rule 1: missing required field send"),
        ("osc", 'send = { adress = "/x" }', "did you mean 'address'"),
        ("osc", "send = { note = 60 }", "send.note"),
        ("osc", 'send = { pulse = "x" }', "must begin with /"),
        ("osc", 'send = { pulse = "/x", args = [1] }', "write address"),
        ("osc", 'send = { address = "/x", args = [1e300] }', "too large"),
        ("osc", 'send = { pulse = "/{lable}" }', "did you mean 'label'"),
        ("osc", 'send = { pulse = "/{repeat}" }', "not a field of every event"),
        ("osc", 'send = { pulse = "/{scene}" }', "list of scenes"),
        ("osc", 'send = { pulse = "/{kind.__class__}" }', "is no field"),
        ("osc", 'send = { pulse = "/{time:>999999999}" }', "is no field"),
        ("osc", 'send = { pulse = "/{kind!r}" }', "is no field"),
        ("osc", f'{PULSE}\nundo = {{ pulse = "y" }}', "undo: the OSC address"),
        ("osc", f"resend = true\n{PULSE}", "needs group"),
        ("osc", f'group = "a"\n{PULSE}\n[[show.rules]]\ngroup = "a"\nresend = true\n{PULSE}', "in all rules"),
        ("os2l", 'send = { button = "{{a}}" }', "braces"),
        ("midi", "send = { note = 128 }", "<= 127"),
        ("midi", "send = { note = 1, program = 1 }", "exactly one"),
        ("midi", 'send = { note = "{label}" }', "whole number"),
        ("midi", 'scenes = [1, 200]\nsend = { program = "{scene}" }', "not 200"),
        ("mqtt", 'send = { topic = "a/#", payload = "" }', "cannot be empty or hold"),
        ("mqtt", """send = { topic = "a", payload = '{"ps": 3}' }""", "json = { ps = 3 }"),
        ("mqtt", f'send = {{ topic = "a", json = {"[" * 30}{"]" * 30} }}', "nested"),
        ("http", 'send = { path = "{label}.example/" }', "must begin with /"),
        ("http", 'send = { headers = { "a b" = "c" } }', "header"),
    ],
)
def test_a_wrong_rule_is_refused(output, rule, says):
    assert says in refusal(f"[show.outputs.desk]\n{OUTPUTS[output]}\n[[show.rules]]\n{rule}")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[show]\nosc = "7700"', "HOST:PORT"),
        ('[show]\nosc = "localhost:77000"', "HOST:PORT"),
        ('[show]\nosc = "udp://localhost:7700"', "HOST:PORT"),
        (f"[[show.rules]]\n{PULSE}", "there is no output"),
        ('[show.outputs.a]\ntype = "dmx"', "osc, os2l, midi, mqtt, http, link"),
        ('[show.outputs.a]\nto = "localhost:1"', "type"),
        ('[show.outputs.a]\ntype = "osc"\nto = "localhost:1"\ndelay = 1', "output 'a': unknown setting 'delay'"),
        ('[show.outputs.a]\ntype = "midi"\nsystem = "jak"', "did you mean 'jack'"),
        (f'[show.outputs]\na.type = "mqtt"\nb.type = "os2l"\n[[show.rules]]\n{PULSE}', "which output it uses: a, b"),
        ('mqtt.broker = "none"\nshow.outputs.a.type = "mqtt"', "needs a broker"),
        ('sources = [{name = "deck", url = "-"}]\n[show.outputs.a]\ntype = "mqtt"\nsource = "dek"', "'deck'"),
        ('sources = [{name = "a", url = "-"}, {name = "b", url = "-"}]\nshow.outputs.o.type = "os2l"', "one source"),
    ],
)
def test_a_wrong_output_is_refused(text, says):
    assert says in refusal(text)


def test_a_refusal_never_quotes_a_url():
    assert "secret" not in refusal('[show.outputs.a]\ntype = "http"\nurl = "ftp://me:secret@127.0.0.1/secret"')


@pytest.mark.parametrize("name", ["qlcplus", "qlcplus-os2l", "resolume", "companion", "wled", "ledfx"])
def test_the_ready_files_load(name):
    show = settings_from((files("stream_seg.configs") / f"{name}.toml").read_text()).show
    [output] = show.outputs.values()
    assert list(output.look_actions()) == ["drop", "break", "calm", "peak", "talk", "idle"]


async def test_the_osc_flag_leaves_rules_with_the_files_only_output():
    text = (
        '[show]\nosc = "127.0.0.1:7700"\noutputs.a.type = "mqtt"\n[[show.rules]]\nsend = { topic = "t", payload = 1 }'
    )
    show = settings_from(text).show
    assert [len(show.rules_for(name)) for name in ("a", "osc")] == [1, 11]


async def test_json_keeps_the_types_of_fields():
    rule = "scenes = [3]\n"
    rule += 'send = { topic = "w/api", retain = true, json = { ps = "{scene}", s = ["{strength}", "{kind}!"] } }'
    async with staged(f'show.outputs.a.type = "mqtt"\n[[show.rules]]\n{rule}', fast=True) as stage:
        await stage.play(cue(1))
    assert stage.published == [("w/api", b'{"ps":3,"s":[0.9,"drop!"]}', True)]


@given(st.text(max_size=40))
@example('a/b#+*?" ,"x":{1}\r\nHost: x\0&c=d%2F')
@example("..")
@example("$SYS")
def test_a_title_stays_text_everywhere(text):
    fields = {"title": text}

    osc = OscMessage(render(OscAction(address="/a/{title}", args=("{title}", 7)), fields).content)
    assert osc.address.count("/") == 2
    assert not set(osc.address) & set(" #*,?[]{}")
    assert osc.params == [text.replace("\0", " "), 7]

    button = render(Os2lAction(button="{title}"), fields).content
    assert (button.count(b"{"), button.count(b"}"), json.loads(button)["state"]) == (1, 1, "on")

    publication = render(MqttAction(topic="{title}/b", json={"t": "{title}"}), fields).content
    assert publication.topic.count("/") == 1
    assert not set(publication.topic) & set("+#$\0")
    assert json.loads(publication.payload) == {"t": text}

    request = render(HttpAction(path="/a/{title}?q=_{title}", headers={"X-Title": "{title}"}), fields).content
    url, expected = urlsplit(request.path), "_" * len(text) if text in (".", "..") else text
    assert [unquote(part) for part in url.path.split("/")] == ["", "a", expected]
    assert parse_qs(url.query) == {"q": [f"_{expected}"]}
    assert not set(request.headers["X-Title"]) & set("\r\n\0")


@pytest.mark.parametrize("page", ["lights.md", "rules.md"])
def test_the_examples_in_the_docs_load(page, request):
    examples = re.findall(r"```toml\n(.*?)```", (request.config.rootpath / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert examples
    desk = examples[0].partition("[[show.rules]]")[0]
    for text in examples:
        goes_on = 'type = "' not in text and page == "rules.md"  # from the first example's output
        show = Stage(desk * goes_on + text, fast=False).settings.show
        assert show.rules or any(output.looks for output in show.outputs.values())
