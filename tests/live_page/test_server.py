import asyncio
import socket
from types import SimpleNamespace
from urllib.request import urlopen

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from stream_seg.config.load import load_settings
from stream_seg.errors import OutputError, SettingsError
from stream_seg.sinks.base import OutputStatus
from stream_seg.sinks.station import metrics
from stream_seg.sinks.terminal.view import LiveView
from stream_seg.web.live.feed import Feed
from stream_seg.web.server import Server
from tests.support import music
from tests.support.programs import free_port, running_stream_seg, wait_until

TOKEN = "correct-horse-battery"


@pytest.fixture
async def serve():
    servers = []

    async def hello(request):
        return web.Response(text="hello")

    async def serve(token=None, ports=(0,)):
        servers.append(server := Server(token=token))
        await server.start([web.route("*", "/", hello)], ports)
        return server

    yield serve
    await asyncio.gather(*(server.stop() for server in servers))


async def status(url, method="GET", **headers):
    async with aiohttp.request(method, url, headers=headers) as response:
        return response.status


async def test_other_sites_are_turned_away(serve):
    url = (await serve()).url
    assert await status(url, "POST", Origin=url.rstrip("/")) == 200
    for origin in ("https://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert await status(url, "POST", Origin=origin) == 403
    assert await status(url, Host="rebound.example", Origin="http://rebound.example") == 403


async def test_a_token_is_traded_for_a_cookie(serve):
    url = (await serve(TOKEN)).url
    assert [await status(url + query) for query in ("", "?token=", "?token=wröng")] == [401] * 3
    assert await status(url, Authorization=f"Bearer {TOKEN}") == 200
    async with (
        aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser,
        browser.get(f"{url}?token={TOKEN}") as response,
    ):
        assert (response.status, str(response.url)) == (200, url)
    assert TOKEN not in url


async def test_a_token_may_hold_a_plus_and_a_wrong_one_is_told_from_none(serve):
    server = await serve("a+b c/d=efghijkl")
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session:

        async def answer(query, **headers):
            async with session.get(
                URL(server.url + query, encoded=True), headers=headers, allow_redirects=False
            ) as got:
                return got.status, await got.text()

        for typed_or_sent_by_the_form in ("a+b%20c/d=efghijkl", "a%2Bb+c%2Fd%3Defghijkl"):
            assert (await answer(f"?token={typed_or_sent_by_the_form}"))[0] == 303
        assert "needs its token" in (await answer(""))[1]
        assert "is wrong" in (await answer("?token=other"))[1]
        assert "has changed" in (await answer("", Cookie=f"stream-seg-{server.port}=old"))[1]


def test_serving_beyond_loopback_needs_a_good_token():
    with pytest.raises(SettingsError, match="needs a token"):
        Server("0.0.0.0")
    with pytest.raises(SettingsError, match="too easy"):
        Server("0.0.0.0", "1234")


async def test_a_busy_port_is_passed_over_or_named(serve):
    busy = (await serve()).port
    assert (await serve(ports=[busy, 0])).port != busy
    with pytest.raises(OutputError, match=f"port {busy}"):
        await serve(ports=[busy])


def test_a_browser_that_reads_nothing_holds_up_no_audio(tmp_path):
    port, path = free_port(), music.write(tmp_path / "a.wav", music.noise(8))
    with (
        running_stream_seg("run", path, "--json", "--broker", "none", "--web", port) as program,
        socket.socket() as tab,
    ):
        program.said("live page at")
        with urlopen(f"http://127.0.0.1:{port}/static/main.js") as script:
            assert b"WebSocket" in script.read()
        tab.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 256)
        tab.connect(("127.0.0.1", port))
        tab.sendall(
            b"GET /feed HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        assert tab.recv(12) == b"HTTP/1.1 101"
        wait_until(lambda: program.events("segments"))
        assert program.wait() == 0
    assert program.events("segments")[-1]["time"] == pytest.approx(8, abs=0.02)


async def test_a_users_output_named_page_is_listed(tmp_path):
    port, desk = free_port(), f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    (tmp_path / "show.toml").write_text(f'[show.outputs.page]\ntype = "osc"\nto = "{desk}"\n')
    flags = ["--config", tmp_path / "show.toml", "--json", "--broker", "none", "--web", port]
    with running_stream_seg("run", music.write(tmp_path / "a.wav", music.noise(60)), *flags) as program:
        program.said("live page at")
        async with aiohttp.ClientSession() as session, session.ws_connect(f"http://127.0.0.1:{port}/feed") as feed:
            outputs = (await feed.receive_json())["outputs"]
    assert [output["detail"] for output in outputs if output["name"] == "show.page"] == [f"OSC to {desk}"]


@pytest.mark.parametrize("expected", [False, True])
async def test_the_page_the_terminal_and_health_agree_on_an_absent_broker(expected):
    status = OutputStatus("mqtt", healthy=False, expected=expected)
    hub = SimpleNamespace(settings=load_settings(None, ["-"], {}), sources={}, outputs=[status])
    feed = Feed(hub, {}, OutputStatus("page"), None)
    await (server := Server()).start([*feed.routes(), *metrics.routes(hub)], [0])
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{server.url}feed") as browser:
        outputs = (await browser.receive_json())["outputs"]
        health = await (await session.get(f"{server.url}health")).json()
    await server.stop()
    is_marked = any("✕ mqtt" in line.plain for line in LiveView(hub)._lines(""))
    assert [bool(outputs), health["status"] == "degraded", is_marked] == [expected] * 3
