import asyncio
import time

from stream_seg.config.load import load_settings
from stream_seg.event_loop import new_loop
from stream_seg.events import Alarm
from stream_seg.pipeline import Pipeline
from tests.support.servers import mosquitto_sub


def test_a_process_that_is_short_of_cpu_still_gets_its_alarms_through(mosquitto):
    settings = load_settings(None, ["-"], {"mqtt": {"broker": mosquitto.url, "keepalive_seconds": 1}})

    async def main():
        hub = Pipeline(type(settings)(node="slow", mqtt=settings.mqtt), lambda hub: [])

        async def overload():
            hub.emit(Alarm(source="one", time=0, decided=0, alarm="dead_air", active=True, duration=0))
            deadline = time.monotonic() + 90
            while not subscriber.events("/dead_air") and time.monotonic() < deadline:
                time.sleep(0.35)  # noqa: ASYNC251 - each turn of the loop is this slow
                await asyncio.sleep(0)
            delivered.extend(subscriber.events("/dead_air"))

        await hub.run(overload)

    delivered = []
    with mosquitto_sub(mosquitto.port) as subscriber, asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(main())
    assert [alarm["active"] for alarm in delivered] == [True]
