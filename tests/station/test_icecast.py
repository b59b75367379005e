"""One process, a real Icecast and a real Mosquitto, each of which is frozen, killed and restarted."""

import json
import time
import urllib.error
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stream_seg.journal.format import from_timestamp
from tests.station.web import MP3_BYTES_PER_SECOND, encoded
from tests.support.console import ask_to_end
from tests.support.icecast import Encoder, Icecast
from tests.support.programs import free_port, running_stream_seg, stream_seg, wait_until
from tests.support.servers import mosquitto_sub

SETTINGS = """
node = "test"
preset = "broadcast"
[alarms]
offline_seconds = 3
ignore = ["noise"]
[[sources]]
name = "shaky"
url = "{shaky}"
[[sources]]
name = "steady"
url = "{steady}"
[[sources]]
name = "gone"
url = "{steady}-gone"
"""


def get(port, path):
    try:
        response = urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def metric(port, name, **labels):
    samples = [
        sample for family in text_string_to_metric_families(get(port, "/metrics")[1]) for sample in family.samples
    ]
    return next(sample.value for sample in samples if (sample.name, sample.labels) == (f"stream_seg_{name}", labels))


def test_monitoring_outlasts_its_servers(tmp_path, mosquitto):
    feed, port = (encoded(240), MP3_BYTES_PER_SECOND), free_port()
    with Icecast() as shaky, Icecast() as steady, Encoder(shaky, "a", *feed), Encoder(steady, "b", *feed):
        (tmp_path / "s.toml").write_text(SETTINGS.format(shaky=shaky.url("a"), steady=steady.url("b")))
        shaky.set_title("a", "Björk - Jóga")
        flags = ["--config", tmp_path / "s.toml", "--broker", mosquitto.url, "--web", port, "--json"]
        with running_stream_seg("run", *flags) as run:

            def offline(active, count):
                wait_until(lambda: len(run.events(source="shaky", alarm="offline", active=active)) >= count)

            wait_until(lambda: run.events("title", source="shaky", title="Björk - Jóga"))
            shaky.set_title("a", "Second")
            wait_until(lambda: run.events("title", source="shaky", title="Second"))

            shaky.freeze()
            mosquitto.freeze()
            offline(True, 1)
            assert get(port, "/health?source=shaky")[0] == 503
            assert metric(port, "alarm_active", source="shaky", alarm="offline") == 1
            run.said("sent nothing for 5 s")
            shaky.thaw()
            mosquitto.thaw()
            offline(False, 1)

            after_freeze = run.events(source="shaky", alarm="offline")[0]["time"] + 1
            shaky.kill()
            mosquitto.kill()
            killed = time.time()
            offline(True, 2)
            mosquitto.start()
            with mosquitto_sub(mosquitto.port) as seen:
                wait_until(lambda: [alarm["active"] for alarm in seen.events("shaky/alarm/offline")][-1:] == [True])
                shaky.start()
                away_seconds = time.time() - killed
                offline(False, 2)
                wait_until(lambda: not seen.events("shaky/alarm/offline")[-1]["active"])
                gap = wait_until(lambda: [gap for gap in seen.events("shaky/gap") if gap["time"] > after_freeze])[-1]
            assert from_timestamp(gap["timestamp"]) == pytest.approx(killed, abs=2)
            assert gap["duration"] > away_seconds - 1

            # With the gap counted, the interrupted stream keeps the same time as the other.
            apart = [metric(port, "stream_seconds_total", source=name) for name in ("shaky", "steady")]
            assert apart[0] == pytest.approx(apart[1], abs=2.5)
            assert metric(port, "lost_seconds_total", source="shaky") >= gap["duration"]
            assert metric(port, "alarms_total", source="shaky", alarm="offline") == 2
            assert "404" in wait_until(lambda: run.events(source="gone", alarm="offline"))[0]["detail"]
            assert json.loads(get(port, "/health")[1])["alarms"] == {"gone": ["offline"]}
            paths = ["/health", "/health?strict", "/health?source=steady", "/health?source=typo"]
            assert [get(port, path)[0] for path in paths] == [200, 503, 200, 404]
            ask_to_end(run.process)
            assert run.wait(20) == 0
    assert not run.events("gap", source="steady") + run.events("alarm", source="steady")
    assert stream_seg("report", "--source", "shaky").stdout.count(",offline,") == 2
