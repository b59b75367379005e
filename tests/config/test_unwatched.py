import pytest

from stream_seg.config.load import load_settings
from stream_seg.config.unwatched import unwatched_programmes
from tests.support.programs import free_port, running_stream_seg, stream_seg

STATION = 'sources = [{name = "main", url = "http://127.0.0.1:9/main.mp3"}]\n'
TUNER = 'sources = [{name = "main", url = "device:tuner"}]\n'
RECEIVER = '[monitor.notify.engineer]\nurl = "json://127.0.0.1:9"\n'


@pytest.mark.parametrize(
    ("text", "is_told"),
    [
        (STATION, True),
        (STATION + 'preset = "broadcast"', False),
        (STATION + "alarms.watch_programme = true", False),
        (STATION + "alarms.watch_programme = false", False),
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


def test_the_check_and_the_run_both_name_a_station_without_its_preset(tmp_path):
    (config := tmp_path / "stations.toml").write_text(STATION.replace(":9/", f":{free_port()}/"))
    verdict = stream_seg("run", "--config", config, "--check").stdout
    assert verdict.startswith("The settings load, but a loop")
    with running_stream_seg("run", "--config", config, "--json", "--broker", "none", "--web", "none") as program:
        assert 'preset = "broadcast"' in program.said("no alarm on main")
