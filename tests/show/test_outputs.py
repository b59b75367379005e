"""OSC, OS2L and HTTP against receivers on loopback, also dead and slow ones."""

import asyncio
import json
import socket
import time
from contextlib import asynccontextmanager
from importlib.resources import files

import pytest
from aiohttp import web

from stream_seg.commands import Mute
from stream_seg.sinks.base import OutputStatus
from stream_seg.sinks.show.output import QUEUE_MESSAGES
from tests.show.stage import beats, boundary, cancel, cue, os2l_receiver, osc_receiver, staged, title, until, upcoming
from tests.support.programs import free_port

PATIENT = "late_seconds = 60"  # for a busy machine, where lateness is not what is tested


def osc(to, *rule, output=""):
    return f'[show.outputs.desk]\ntype = "osc"\nto = "{to}"\n{output}\n[[show.rules]]\n' + "\n".join(rule)


@asynccontextmanager
async def http_receiver(answer=None):
    calls = []

    async def handle(request):
        calls.append((request.method, request.raw_path, request.headers, await request.read()))
        return await answer() if answer else web.Response()

    runner = web.ServerRunner(web.Server(handle), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}", calls
    finally:
        await runner.cleanup()


async def test_each_default_address_fires_for_its_own_events():
    async with osc_receiver() as desk:
        async with staged(f'show.osc = "{desk.to}"', fast=True) as stage:
            await stage.play(upcoming(10), *beats(10, 1), cue(10), *beats(10.5, 4, first=2), boundary(10))
            await stage.play(cue(20, "2", "break"), cancel(20, "2"), boundary(30, "3", "change", "A"))
        await until(lambda: len(desk.messages) == 35)
    pulses = {
        "cue": 2,
        "cue/drop": 1,
        "cue/break": 1,
        "boundary": 2,
        "section/B": 1,
        "section/A": 1,
        "beat": 5,
        "downbeat": 2,
    }
    for address, count in pulses.items():
        assert desk.values(f"/stream-seg/{address}") == [1.0, 0.0] * count
    assert desk.values("/stream-seg/tempo") == [120.0] * 5
    assert {type(value) for _, value in desk.messages} == {float}


async def test_a_button_pressed_again_while_held_is_released_first_and_never_left_held():
    async with osc_receiver() as desk:
        async with staged(osc(desk.to, PATIENT, 'send = { pulse = "/x", hold_seconds = 60 }')) as stage:
            for number, let_go in enumerate([lambda: stage.send(cancel(1, "0")), lambda: stage.command(Mute())]):
                stage.send(cue(1, str(number)))
                await until(lambda: desk.values("/x")[-1:] == [1.0])
                let_go()
                await until(lambda: desk.values("/x")[-1] == 0.0)
            stage.command(Mute(muted=False))
            stage.send(cue(2, "3"))
            stage.send(cue(3, "4"))
        await until(lambda: len(desk.messages) == 8)
    assert desk.values("/x") == [1.0, 0.0] * 4


async def test_the_delay_holds_messages_and_a_cancel_or_mute_takes_them_back():
    rule = (PATIENT, 'send = { address = "/{id}" }', 'undo = { address = "/undo" }')
    async with osc_receiver() as desk, staged(osc(desk.to, *rule, output="delay_seconds = 0.3")) as stage:
        stage.send(cue(1, "muted"))
        stage.command(Mute())
        stage.command(Mute(muted=False))
        stage.send(cue(2, "cancelled"))
        stage.send(cancel(2, "cancelled"))
        began = time.monotonic()
        stage.send(cue(9, "kept"))
        await until(lambda: desk.messages)
    assert desk.messages == [("/kept",)]
    assert desk.times[0] - began >= 0.3


async def test_a_prediction_waits_for_its_time_on_the_clock():
    text = osc("{to}", PATIENT, 'on = "upcoming"', 'send = { address = "/x" }', output="lead_seconds = 0.2")
    async with osc_receiver() as desk, staged(text.replace("{to}", desk.to)) as stage:
        began = time.monotonic()
        stage.send(upcoming(10, notice=0.5))
        await until(lambda: desk.messages)
    assert desk.times[0] - began >= 0.299


async def test_late_events_are_ignored_but_states_are_not(caplog):
    rules = ('on = ["cue", "boundary", "beat", "title"]', "late_seconds = 20", 'send = { address = "/{event_type}" }')
    async with osc_receiver() as desk, staged(osc(desk.to, *rules)) as stage:
        stage.send(cue(1), late_seconds=21)
        stage.send(beats(2, 1)[0], late_seconds=0.3)
        stage.send(title("x"), late_seconds=600)
        stage.send(boundary(1))
        await until(lambda: len(desk.messages) == 2)
    assert desk.messages == [("/title",), ("/boundary",)]
    assert stage.status("desk").dropped == 1
    assert "late_seconds" in caplog.text


@pytest.mark.not_in_wine("Wine does not pass on that a UDP port is closed")
async def test_a_closed_osc_port_shows_in_the_status_once_and_recovers(caplog):
    port = free_port(socket.SOCK_DGRAM)
    async with staged(osc(f"localhost:{port}", PATIENT, 'send = { pulse = "/x" }')) as stage:
        stage.send(cue(1))
        await until(lambda: "nothing is listening" in stage.status("desk").detail)
        await asyncio.sleep(0.15)
        async with osc_receiver(port) as desk:
            stage.send(cue(2, "2"))
            await until(lambda: stage.status("desk").healthy and 1.0 in desk.values("/x"))
    assert caplog.text.count("nothing is listening") == 1


async def test_os2l_sends_beats_and_buttons_one_to_a_read():
    port = free_port()
    text = f'[show.outputs.q]\ntype = "os2l"\nto = "127.0.0.1:{port}"\n[[show.rules]]\nsend = {{ button = "{{kind}}" }}'
    async with os2l_receiver(port) as reads, staged(text, fast=True) as stage:
        await stage.play(*beats(0, 3, first=3), cue(1), *beats(1.5, 2, first=1), *beats(2.5, 1, first=3, bpm=126))
        await until(lambda: len(reads) == 8)
    assert reads[3:5] == [{"evt": "btn", "name": "drop", "state": state} for state in ("on", "off")]
    assert [(read["pos"], read["change"], read["bpm"]) for read in reads if read["evt"] == "beat"] == [
        *[(2, True, 120), (3, False, 120), (4, False, 120)],
        *[(8, True, 120), (9, False, 120), (10, True, 126)],
    ]


async def test_after_an_outage_os2l_lets_go_of_its_button_and_sends_no_stale_cue():
    port = free_port()
    text = f'[show.outputs.q]\ntype = "os2l"\nto = "127.0.0.1:{port}"\n'
    text += '[[show.rules]]\nlate_seconds = 30\nsend = { button = "{id}", hold_seconds = 1 }'
    async with staged(text) as stage:
        async with os2l_receiver(port) as before:
            stage.send(cue(1, "held"))
            await until(lambda: before)
        await until(lambda: not stage.status("q").healthy)
        for number in range(2 * QUEUE_MESSAGES):
            stage.send(cue(2, f"stale {number}"), late_seconds=29.9)
        await until(lambda: stage.status("q").dropped >= QUEUE_MESSAGES // 2)
        await asyncio.sleep(0.1)
        async with os2l_receiver(port) as after:
            stage.send(cue(3, "fresh"))
            await until(lambda: len(before + after) == 4)
    assert sorted((read["name"], read["state"]) for read in before + after) == [
        *[("fresh", "off"), ("fresh", "on"), ("held", "off"), ("held", "on")]
    ]


async def test_the_queue_is_bounded():
    text = osc(
        f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}", PATIENT, 'send = { address = "/x" }', output="delay_seconds = 60"
    )
    async with staged(text) as stage:
        for number in range(QUEUE_MESSAGES + 10):
            stage.send(cue(number, str(number)))
        assert stage.status("desk").dropped == 10
        stage.command(Mute())


async def test_http_calls_carry_the_fields_and_the_credentials():
    async with http_receiver() as (host, calls):
        text = f"""
            show.outputs.web = {{ type = "http", url = "http://me:secret@{host}/base/", headers = {{ X-Key = "k" }} }}
            [[show.rules]]
            on = "title"
            send = [{{ path = "/now?t={{title}}", headers = {{ X-Title = "{{title}}" }} }}, {{ body = "{{title}}" }}]
        """
        async with staged(text, fast=True) as stage:
            await stage.play(title("A & Ü\r\n"))
    assert [(call[0], call[1], call[3]) for call in calls] == [
        ("GET", "/base/now?t=A%20%26%20%C3%9C%0D%0A", b""),
        ("POST", "/base/", "A & Ü\r\n".encode()),
    ]
    assert [calls[0][2][name].strip() for name in ("X-Key", "X-Title", "Authorization")] == [
        "k",
        "A & Ü",
        "Basic bWU6c2VjcmV0",
    ]
    assert stage.status("web").sent == 2


async def test_http_takes_the_proxy_to_the_internet_but_not_to_a_lamp(monkeypatch):
    async with http_receiver() as (proxy, proxied), http_receiver() as (lamp, direct):
        monkeypatch.setenv("http_proxy", f"http://{proxy}")
        monkeypatch.setenv("no_proxy", "")
        for host in ("hooks.invalid", lamp):
            text = f'show.outputs.web = {{ type = "http", url = "http://{host}" }}\n[[show.rules]]\nsend = {{}}'
            async with staged(text, fast=True) as stage:
                await stage.play(cue(1))
    assert [call[2]["Host"] for call in proxied + direct] == ["hooks.invalid", lamp]


async def test_a_failure_that_ledfx_admits_only_in_the_body_is_one():
    async def no_such_scene():
        return web.json_response({"status": "failed", "payload": {"type": "error", "reason": "no such scene"}})

    async with http_receiver(no_such_scene) as (host, _), staged(ready_file("ledfx", "127.0.0.1:8888", host)) as stage:
        stage.send(boundary(1))
        await until(lambda: "does the scene exist" in stage.status("ledfx").detail)


async def test_a_redirect_is_a_failure_whose_report_holds_no_secret(caplog):
    async def redirect():
        return web.Response(status=307, headers={"Location": "/elsewhere"})

    async with http_receiver(redirect) as (host, calls):
        text = f'show.outputs.web = {{ type = "http", url = "http://me:secret@{host}/secret" }}\n'
        text += "[[show.rules]]\nsend = {}"
        async with staged(text, fast=True) as stage:
            await stage.play(cue(1))
    assert len(calls) == 1
    assert "status 307" in stage.status("web").detail
    assert "secret" not in stage.status("web").detail + caplog.text


async def test_dead_and_slow_outputs_do_not_hold_up_another():
    answer = asyncio.Event()

    async def hang():
        await answer.wait()
        return web.Response()

    async with osc_receiver() as desk, http_receiver(hang) as (host, calls):
        text = f"""
            [show]
            outputs.slow = {{ type = "http", url = "http://{host}", timeout_seconds = 60 }}
            outputs.dead = {{ type = "os2l", to = "127.0.0.1:{free_port()}" }}
            outputs.desk = {{ type = "osc", to = "{desk.to}" }}
            rules = [
                {{ output = "slow", late_seconds = 60, send = {{}} }},
                {{ output = "dead", send = {{ button = "x" }} }},
                {{ output = "desk", late_seconds = 60, send = {{ address = "/x" }} }},
            ]
        """
        async with staged(text) as stage:
            for number in range(5):
                stage.send(cue(number, str(number)))
            await until(lambda: len(desk.messages) == 5 and calls and not stage.status("dead").healthy)
            assert len(calls) == 1
            answer.set()


async def test_an_mqtt_output_shows_the_brokers_state():
    async with staged('show.outputs.a.type = "mqtt"') as stage:
        stage.outputs.append(OutputStatus("mqtt", healthy=False, detail="away"))
        await until(lambda: (stage.status("a").healthy, stage.status("a").detail) == (False, "away"))


SET = (cue(10, "1", "change"), cue(20, "2"), cancel(20, "2"), boundary(30, "3", "break"), *beats(34, 1))


def ready_file(name, address, replacement):
    text = (files("stream_seg.configs") / f"{name}.toml").read_text()
    assert address in text
    return text.replace(address, replacement)


@pytest.mark.parametrize(
    ("name", "address", "expected"),
    [
        (
            "resolume",
            "127.0.0.1:7000",
            [
                *((f"/composition/columns/{n}/connect", 1) for n in (3, 1, 3, 2)),
                ("/composition/tempocontroller/tempo", "a", 120.0),
            ],
        ),
        ("companion", "127.0.0.1:12321", [(f"/location/1/0/{n}/press",) for n in (3, 1, 3, 2)]),
    ],
)
async def test_what_the_ready_osc_files_send(name, address, expected):
    async with osc_receiver() as desk, staged(ready_file(name, address, desk.to), fast=True) as stage:
        await stage.play(*SET)
        await until(lambda: len(desk.messages) >= len(expected))
    assert desk.messages == expected


@pytest.mark.parametrize(
    ("name", "address", "call", "key", "expected"),
    [
        ("wled", "wled.local", ("POST", "/json/state"), "ps", [3, 1, 3, 2]),
        ("ledfx", "127.0.0.1:8888", ("PUT", "/api/scenes"), "id", ["calm", "drop", "calm", "break"]),
    ],
)
async def test_what_the_ready_http_files_send(name, address, call, key, expected):
    async with http_receiver() as (host, calls), staged(ready_file(name, address, host), fast=True) as stage:
        await stage.play(*SET)
    assert {(method, path, headers["Content-Type"]) for method, path, headers, _ in calls} == {
        (*call, "application/json")
    }
    assert [json.loads(body)[key] for *_, body in calls] == expected
