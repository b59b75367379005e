import subprocess

import pytest

from stream_seg.config.load import load_settings
from stream_seg.config.unwatched import unwatched_programmes
from tests.support.programs import running_stream_seg, stream_seg

STATION = 'sources = [{name = "main", url = "http://127.0.0.1:9/main.mp3"}]\n'
TUNER = 'sources = [{name = "main", url = "device:tuner"}]\n'
RECEIVER = '[monitor.notify.engineer]\nurl = "json://127.0.0.1:9"\n'


@pytest.mark.parametrize(
    ("text", "is_told"),
    [
        (STATION + RECEIVER, False),
        (TUNER + 'preset = "broadcast"\n' + RECEIVER, False),
        (TUNER + "alarms.watch_programme = true\n" + RECEIVER, False),
        (TUNER + "alarms.watch_programme = false\n" + RECEIVER, False),
        (TUNER, False),
        (TUNER + "alarms.dead_air_seconds = 60", False),
        (TUNER + "alarms.loop_seconds = 60", True),
        (TUNER + 'monitor.webhook = "http://127.0.0.1:9"', True),
        (TUNER + RECEIVER, True),
        (TUNER + RECEIVER + 'alarms = ["offline"]', False),
    ],
)
def test_whoever_monitors_a_source_is_told_that_its_programme_is_not_watched(tmp_path, text, is_told):
    (config := tmp_path / "stations.toml").write_text(text)
    assert ("no alarm on main" in (unwatched_programmes(load_settings(config)) or "")) == is_told


def test_the_check_and_the_run_both_name_a_pipe_without_its_preset(tmp_path):
    (config := tmp_path / "stations.toml").write_text(TUNER.replace("device:tuner", "-") + "alarms.loop_seconds = 60")
    verdict = stream_seg("run", "--config", config, "--check").stdout
    assert verdict.startswith("The settings load, but a loop")
    flags = ["--config", config, "--json", "--broker", "none", "--web", "none"]
    with running_stream_seg("run", *flags, stdin=subprocess.PIPE) as program:
        assert 'preset = "broadcast"' in program.said("no alarm on main")
