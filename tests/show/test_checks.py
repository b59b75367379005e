"""Rules that can never fire, and outputs whose names are taken."""

import pytest
import soundfile

from stream_seg import Segmenter
from stream_seg.config.load import load_settings
from stream_seg.config.sent_events import why_never_sent
from stream_seg.demo import piece
from stream_seg.sinks.base import OutputStatus
from stream_seg.sinks.show.checks import idle_rules
from tests.show.stage import Stage
from tests.support.programs import stream_seg

RULE = 'show.outputs.desk.type = "mqtt"\n[[show.rules]]\nsend = { topic = "t", payload = "x" }\n'
TWO = 'sources = [{ name = "radio", url = "a.wav", preset = "broadcast" }, { name = "deck", url = "b.wav" }]\n'


def loaded(tmp_path, text):
    (path := tmp_path / "show.toml").write_text(text)
    return load_settings(path, [], {})


@pytest.mark.parametrize(
    ("settings", "keys", "says"),
    [
        ('preset = "broadcast"\n', 'on = "cue"', "the preset broadcast sends no cue events (live does)"),
        ('preset = "mix"\n', 'on = ["beat", "downbeat"]', "the preset mix sends no beat events (live does)"),
        ('preset = "mix"\n', 'on = "boundary"\nkind = "drop"', "no boundary of the preset mix is a drop"),
        ('preset = "mix"\n', 'kind = ["drop", "change"]', None),
        ("", 'kind = "drop"', None),
        ("", 'on = "content"', None),
        ('preset = "mix"\n', 'on = "track"', "the preset mix sends no track events (live does)"),
        ('analysis.feature = "rms"\n', 'on = "cue"', "there are no cue events with --feature or analysis.feature"),
        ('analysis.feature = "rms"\n', 'on = "beat"', None),
        ('preset = "broadcast"\n', "", None),
        (TWO, 'on = "cue"', None),
        (TWO, 'on = "cue"\nsource = "radio"', "the preset broadcast sends no cue events (live does)"),
    ],
)
def test_a_rule_that_cannot_fire_is_named(tmp_path, settings, keys, says):
    lines = list(idle_rules(loaded(tmp_path, settings + RULE + keys)))
    assert lines == ([f"rule 1 cannot fire: {says}"] if says else [])


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ('recording = "Cafe Nights"', "no recording 'cafe nights'; did you mean 'café nights'? Sources"),
        ('name = "chrous"', "no section 'chrous'; did you mean 'chorus'?"),
        ('recording = "Café Nights"\nname = "chorus"', "The settings are good."),
        ('recording = "Unmarked"\nname = "B"', "The settings are good."),
    ],
)
def test_check_finds_a_name_that_the_library_lacks_and_reads_no_audio(tmp_path, monkeypatch, keys, says):
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    (folder := tmp_path / "setlist").mkdir()
    for name in ("03 Café Nights.wav", "Unmarked.wav"):
        (folder / name).write_bytes(b"no audio")
    (folder / "03 Café Nights.txt").write_text("0\t10\tverse\n10\t20\tChorus 2\n")
    (path := tmp_path / "show.toml").write_text(RULE + keys, encoding="utf-8")
    done = stream_seg("run", "-", "--config", path, "--library", folder, "--check", encoding="utf-8")
    assert says in done.stdout
    assert not done.stderr


def test_check_says_so(tmp_path):
    (path := tmp_path / "show.toml").write_text(RULE + 'on = "cue"')
    done = stream_seg("run", "-", "--config", path, "--preset", "mix", "--check")
    assert "rule 1 cannot fire" in done.stdout
    assert "good" not in done.stdout


@pytest.mark.parametrize("feature", [None, "rms"])
@pytest.mark.parametrize("preset", ["live", "broadcast", "mix"])
def test_the_table_knows_each_event_that_the_analysis_sends(tmp_path, preset, feature):
    text = f'preset = "{preset}"\n' + (f'analysis.feature = "{feature}"' if feature else "")
    analysis = loaded(tmp_path, text).sources[0].analysis
    samples, _ = soundfile.read(piece.write(tmp_path / "piece.wav"), dtype="float32", always_2d=True)
    sent = {event.event_type for event in Segmenter(settings=analysis).push(samples.mean(axis=1))}
    assert sent
    assert [why_never_sent(event_type, analysis) for event_type in sent] == [None] * len(sent)


@pytest.mark.parametrize("name", ["mqtt", "journal", "webhook", "page"])
async def test_an_output_does_not_share_its_name_with_one_of_the_processs_own(name):
    stage = Stage(f'[show.outputs]\n{name}.type = "mqtt"\n"show.{name}".type = "mqtt"\nother.type = "mqtt"', fast=False)
    stage.outputs.append(OutputStatus(name))
    for sink in stage.sinks:
        await sink.start()
    assert [status.name for status in stage.outputs] == [f"show.show.{name}", f"show.{name}", "other", name]


def test_a_check_says_that_a_file_holds_no_settings(tmp_path):
    (path := tmp_path / "show.toml").write_text("# to be filled in\n")
    assert "show.toml holds no settings, so the defaults apply" in stream_seg("run", "--config", path, "--check").stdout
