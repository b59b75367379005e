"""What each output is told of an open alarm when its source is reloaded."""

import asyncio
import json
import math

import numpy as np
import pytest

from stream_seg.config.load import load_settings
from stream_seg.events import Alarm
from stream_seg.journal.as_run import as_run
from stream_seg.journal.format import from_timestamp
from stream_seg.journal.sessions import read_sessions
from stream_seg.journal.summary import summarise, together
from stream_seg.pipeline import Pipeline
from stream_seg.sinks import station
from stream_seg.sinks.base import Sink
from tests.station.hub import run_on_our_loop, until
from tests.station.test_programme_faults import RATE, hum, programme
from tests.station.web import encoded, status
from tests.support import music
from tests.support.servers import mosquitto_sub

QUICK = "dead_air_seconds = 0.3, tone_seconds = 1, recovery_seconds = 0.3, offline_seconds = 0.5"
SOUNDS = {"silence.wav": lambda: np.zeros(90 * RATE), "hum.wav": lambda: hum(50, 90), "on.wav": lambda: programme(90)}


class Alarms(Sink):
    def __init__(self, hub, seen):
        super().__init__(hub)
        self._seen = seen

    def on_event(self, event):
        if isinstance(event, Alarm):
            self._seen.append(event)


class Monitor:
    """A real pipeline on one source, whose settings a script changes."""

    def __init__(self, folder):
        self.folder, self.tables, self.alarms, self._edits = folder, "mqtt.broker = 'none'", [], 0
        for name, samples in SOUNDS.items():
            music.write(folder / name, samples(), RATE)

    def _settings(self, url, name="one", rules=QUICK):
        self._edits += 1
        entry = f"name = '{name}', url = '{url}', analysis.segments = {2 + self._edits}, alarms = {{{rules}}}"
        text = f"preset = 'broadcast'\njournal.path = 'journal'\nsources = [{{{entry}}}]\n{self.tables}"
        (config := self.folder / "stations.toml").write_text(text)
        return load_settings(config)

    def run(self, url, script):
        """The script begins once there is an alarm."""

        async def main():
            self.hub = Pipeline(self._settings(url), lambda hub: [*station.create(hub), Alarms(hub, self.alarms)])
            running = asyncio.create_task(self.hub.run())
            try:
                await until(lambda: self.alarms)
                await script()
            finally:
                self.hub.stop()
                await running

        run_on_our_loop(main())

    async def reload(self, url, hear_seconds=0, **changes):
        await self.hub.reload(self._settings(url, **changes))
        await until(lambda: all(source.time >= hear_seconds for source in self.hub.sources.values()))

    async def end(self):
        await until(lambda: not self.alarms[-1].active)

    def check_one_fault(self, name):
        began, ended = self.alarms
        assert [(alarm.alarm, alarm.active) for alarm in self.alarms] == [(name, True), (name, False)]
        seconds = from_timestamp(ended.timestamp) - from_timestamp(began.timestamp)
        assert ended.duration == pytest.approx(seconds, abs=0.2)
        (log,) = as_run(read_sessions(self.folder / "journal", 0, math.inf), 0, math.inf)
        assert together(summarise(log, "day", None)).alarms == 1
        return log


@pytest.fixture
def monitor(tmp_path, monkeypatch):
    monkeypatch.setattr("stream_seg.pipeline.watchdog._OPENING_SECONDS", 0.5)
    return Monitor(tmp_path)


def test_no_output_gives_an_all_clear_until_the_fault_is_over(monitor, mosquitto, web):
    web.routes["/"] = status(200)
    monitor.tables = f"mqtt.broker = '{mosquitto.url}'\nmonitor = {{webhook = '{web.url}', home_assistant = true}}"

    async def script():
        await until(lambda: seen.messages("/dead_air") and "dead_air" in "".join(seen.payloads("/state")))
        await monitor.reload("silence.wav")
        await monitor.reload("silence.wav", hear_seconds=1.5)
        assert list(monitor.hub.sources["one"].alarms) == ["dead_air"]
        await monitor.reload("on.wav")
        await until(lambda: len(seen.messages("/dead_air")) > 1 and "dead_air" not in seen.payloads("/state")[-1])

    with mosquitto_sub(mosquitto.port) as seen:
        monitor.run("silence.wav", script)
    log = monitor.check_one_fault("dead_air")
    assert sum(row.seconds for row in log.rows if row.kind == "alarm") > 1.5
    assert [json.loads(payload)["active"] for payload in seen.payloads("/dead_air")] == [True, False]
    assert [json.loads(request.body)["active"] for request in web.requests] == [True, False]
    shown = "".join(str(len(json.loads(state)["alarms"])) for state in seen.payloads("/state"))
    assert set(shown.strip("0")) == {"1"}
    assert all(seen.payloads("/config"))


@pytest.mark.parametrize("found_again", [False, True])
def test_a_fault_of_the_programme_ends_once_it_had_time_to_show(monitor, monkeypatch, found_again):
    async def script():
        if found_again:
            await monitor.reload("hum.wav")
            await until(lambda: monitor.hub.programme_of("one").is_active("tone"))
        monkeypatch.setattr("stream_seg.pipeline.carried_alarms.GRACE_SECONDS", 1)
        await monitor.reload("on.wav")
        await monitor.end()

    monitor.run("hum.wav", script)
    monitor.check_one_fault("tone")
    assert (monitor.alarms[1].decided >= 1.9, "not found again" in monitor.alarms[1].detail) == (True, True)


def test_a_station_is_offline_until_it_is_heard_and_a_stopped_playlist_is_not(monitor, web):
    stopped = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nsegment\n"
    web.routes = {"/hls": stopped, "/segment": encoded(1)}

    async def script():
        await monitor.reload(f"{web.url}/hls")
        await until(lambda: web.count("/hls") > 2)
        assert (len(monitor.alarms), web.count("/segment")) == (1, 0)
        await monitor.reload("on.wav")
        await monitor.end()

    monitor.run(f"{web.url}/absent", script)
    monitor.check_one_fault("offline")


@pytest.mark.parametrize(
    ("url", "changes"),
    [
        ("silence.wav", {"name": "two"}),
        ("silence.wav", {"rules": "ignore = ['dead_air']"}),
        ("hum.wav", {"rules": "watch_programme = false"}),
    ],
)
def test_an_alarm_that_is_no_longer_watched_ends_and_says_so(monitor, url, changes):
    monitor.run(url, lambda: monitor.reload(url, **changes))
    assert [alarm.active for alarm in monitor.alarms] == [True, False]
    assert "the fault may still be there" in monitor.alarms[1].detail
