import asyncio
from types import SimpleNamespace

from stream_seg.children.child import Child
from stream_seg.web.live.setup.meters import InputMeters


def test_a_pause_ends_the_meters_even_when_a_report_arrives_at_that_moment(monkeypatch):
    async def pause_after(turns):
        reports = asyncio.StreamReader()
        ended = asyncio.Event()

        async def end():
            ended.set()

        async def start(*_, **__):
            return SimpleNamespace(output=reports, end=end)

        monkeypatch.setattr(Child, "start", start)
        meters = InputMeters()
        meters.watch([])
        await asyncio.sleep(0.01)
        reports.feed_data(b'{"inputs": []}\n')
        for _ in range(turns):
            await asyncio.sleep(0)
        async with asyncio.timeout(10), meters.paused():
            assert ended.is_set()

    for turns in range(4):
        asyncio.run(pause_after(turns))
