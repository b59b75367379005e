import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_seg.config.load import load_settings
from stream_seg.config.names import check_name, default_name
from stream_seg.errors import SettingsError


@pytest.fixture
def load(tmp_path):
    def load(text, sources=(), flags=None, **options):
        path = tmp_path / "settings.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(path, sources, flags, **options)

    return load


def test_defaults_are_the_live_preset_on_the_default_input():
    (source,) = load_settings().sources
    assert (source.name, source.url, source.preset) == ("default", "device:", "live")
    assert (source.analysis.segments, source.analysis.horizon_seconds) == (12, 120)


def test_each_layer_overrides_those_below_it(load):
    text = """
        preset = "broadcast"
        analysis = {segments = 5, sensitivity = 0.1, horizon_seconds = 60}
        [[sources]]
        url = "device:a"
        [[sources]]
        url = "device:b"
        preset = "live"
        analysis = {segments = 7, sensitivity = 0.2}
    """
    first, second = (s.analysis for s in load(text, flags={"analysis": {"sensitivity": 0.9, "cost": None}}).sources)
    assert (first.detect, first.segments, first.horizon_seconds, first.sensitivity) == ("items", 5, 60, 0.9)
    assert (second.detect, second.segments, second.horizon_seconds, second.sensitivity) == ("sections", 7, 60, 0.9)


def test_a_mix_of_features_replaces_an_earlier_mix(load):
    text = '[analysis]\nfeature = {rms = 1}\n[[sources]]\nurl = "-"\nanalysis.feature = {mfcc = 2}'
    assert load(text).sources[0].analysis.feature == {"mfcc": 2}


def test_arguments_replace_the_listed_sources_and_get_distinct_names(load):
    settings = load('[[sources]]\nurl = "x.mp3"', ["a/My Set.mp3", "b/my_set.flac"])
    assert [source.name[:7] for source in settings.sources] == ["my-set-"] * 2
    assert settings.sources[0].name != settings.sources[1].name


def test_paths_are_relative_to_the_file(load, tmp_path):
    settings = load('mqtt.password_file = "secret"\n[[sources]]\nurl = "set.mp3"')
    assert settings.mqtt.password_file == str(tmp_path / "secret")
    assert settings.sources[0].url == str(tmp_path / "set.mp3")


@pytest.mark.parametrize(
    "typed", [r"C:\new\tracks", r"C:\Users\jo", "C:\\", r"\\nas\\music", r"\\nas\music", r"sets\friday", r"C:\\a\b"]
)
def test_backslashes_between_double_quotes_are_named_as_the_cause(load, typed):
    for ending in ("", "\r\nnode = 'a'\r\n"):
        with pytest.raises(SettingsError, match="put a path in single quotes"):
            load(f'library = "{typed}"{ending}')


def test_paths_written_on_windows_mean_the_same_everywhere(load, tmp_path):
    settings = load("library = 'sets\\new'\njournal.path = 'D:\\new'\nmqtt.ca_file = \"\\\\\\\\nas\\\\a\\\\ca.pem\"")
    assert settings.sources[0].library == str(tmp_path / "sets" / "new")
    assert (settings.journal.path, settings.mqtt.ca_file) == (r"D:\new", r"\\nas\a\ca.pem")


def test_a_planned_silence_may_last_for_ever(load):
    (source,) = load('[[alarms.planned_silence]]\nfrom = "1970-01-01 00:00"\nto = "9999-01-01 00:00"').sources
    assert source.alarms.planned_silence[0].covers(2e9)


def test_a_file_saved_by_notepad_is_read(load):
    assert load(b'\xef\xbb\xbfnode = "booth"\r\n').node == "booth"


def test_choices_may_be_typed_in_any_case_and_names_keep_theirs(load):
    (source,) = load("preset = 'MIX'\n[[sources]]\nurl = '-'\nname = 'WARD'\nanalysis.cost = 'Greedy'").sources
    assert (source.preset, source.analysis.detect, source.analysis.cost, source.name) == (
        "mix",
        "tracks",
        "greedy",
        "WARD",
    )


def test_an_emptied_list_never_opens_the_microphone(load):
    with pytest.raises(SettingsError, match="lists no sources"):
        load("", default_input=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nodes = 'a'", "unknown setting 'nodes' .* did you mean 'node'"),
        ("[analysis]\nsegmnets = 3", "^unknown setting 'analysis.segmnets'; did you mean 'segments'"),
        ("[analysis]\nsegments = 'many'", "^analysis.segments: expected int, got str"),
        ("[analysis]\nsegments = 1", "analysis.segments: expected int >= 2"),
        ("[analysis]\nhorizon_seconds = nan", "analysis.horizon_seconds"),
        ("[analysis]\ncost = 'Wart'", "did you mean 'ward'"),
        ("analysis = 3", "analysis: expected a table"),
        ("preset = 'radio'", "unknown preset 'radio'; choose from live, broadcast, mix"),
        ("node = 'a/b'", "cannot be part of a topic.*'a-b'"),
        ("mqtt.broker = 'tcp://me:hunter2@host'", "mqtt: broker must be mqtt://HOST:PORT[^2]*$"),
        ("[sources]\nurl = 'a'", r"\[\[sources\]\]"),
        ("[[sources]]\nurl = 'a'\n[[sources]]\nname = 'b'", r"sources\[2\]: missing required field url"),
        ("sources = [{url = 'a', name = 'x'}, {url = 'b', name = 'x'}]", "two sources are named 'x'"),
        ("node = \u201cbooth\u201d", "line 1.*left double quotation mark"),
        ("node\u00a0= 'booth'", "line 1.*no-break space"),
        ("node = booth", "not valid TOML.*line 1.*text in quotes"),
        ("[journal]\nlog_audio = True\n", "line 2.*true or false"),
        ("[alarms]\ndead_air_seconds = 30s", "a number with no unit"),
        ("[monitor]\n[journal]\n[monitor]", r"\[monitor\] twice; put all its keys under the first"),
        ("[sources]\nurl = 'a'\n[sources]\nurl = 'b'", r"write \[\[sources\]\] for each"),
        ("[monitor]\nlibrary = 'spots'", "'monitor.library'; it belongs at the top of the file"),
        ("log_audio = true", r"it belongs under \[journal\]$"),
        ("[[sources]]\nurl = 'a'\ndead_air_seconds = 30", r"under \[alarms\], or .* alarms.dead_air_seconds$"),
        pytest.param(bytes(range(256)), "not text", id="binary"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep arrays"),
        pytest.param("analysis" + ".a" * 2000 + " = 1", "nested too deeply", id="deep tables"),
        pytest.param("#" * 2**21, "larger than", id="large"),
        pytest.param("[[sources]]\nurl = 'a'\n" * 1001, "at most 1000", id="many"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(SettingsError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("device:USB Audio (hw:1,0)", "usb-audio-hw-1-0"),
        ("/music/Café #1 + more.flac", "café-1-more"),
    ],
)
def test_a_default_name_is_a_slug(source, name):
    assert default_name(source) == name


@given(st.sampled_from(["", "device:", "http://"]), st.text())
def test_any_default_name_fits_a_topic(prefix, rest):
    name = default_name(prefix + rest)
    check_name(name, "name")
    assert not set(name) & set("/+#")


KEYS = "node preset sources url name input analysis feature features alarms mqtt broker web port journal path ca_file"
LEAVES = st.sampled_from([0, -1, 1.5, 2**70, True, "", "-", "~nobody-here/x", "\0", "device:", "http://[", "mix"])
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=2),
)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@settings(max_examples=300)
@given(st.sampled_from(KEYS.split()), VALUES)
def test_any_file_loads_or_is_refused_with_a_message(tmp_path_factory, key, value):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(f"{key} = {as_toml(value)}")
    with suppress(SettingsError):
        assert load_settings(path).sources
