"""A group's look: corrected by what is learnt later, and kept on show where it is a state."""

import asyncio
import json
import socket

import pytest
from aiohttp import web

from stream_seg.commands import Mute
from stream_seg.sinks.show import looks
from tests.show.stage import boundary, cancel, cue, osc_receiver, staged, until, upcoming
from tests.show.test_outputs import http_receiver, ready_file
from tests.show.test_rules import ALL, SCENES, config, fired, rule, tick
from tests.support.programs import free_port


def recipe(*keys):
    keys = (ALL, 'group = "look"', 'undo = "previous"', *keys)
    return config(
        rule(*keys, 'kind = ["drop", "break"]', sends="{kind}"),
        rule(*keys, 'kind = "build"', sends="build"),
        rule(*keys, 'kind = "change"', SCENES, "remember = true", sends="{scene}"),
    )


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(looks, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(looks, "RESEND_SECONDS", 0.1)


@pytest.mark.parametrize("resend", ["", "resend = true"])
@pytest.mark.parametrize(
    ("happenings", "expected"),
    [
        ([cue(10), boundary(10)], "drop"),
        ([cue(10), boundary(10, kind="break")], "drop break"),
        ([cue(10), boundary(10, kind="build")], "drop build"),
        ([cue(10, kind="build"), boundary(10)], "build drop"),
        ([cue(10), boundary(10, kind="silence")], "drop a"),
        ([upcoming(10), tick(10), cue(10, kind="build"), boundary(10)], "drop build drop"),
        ([upcoming(10), tick(10), cue(10, kind="break"), cancel(10)], "drop break a"),
        ([cue(10, kind="change", label="C"), boundary(10, kind="change", label="A")], "b a"),
        ([cue(10, kind="change", label="C"), boundary(10, kind="change", label="D")], "b"),
        ([cue(10), cue(11, "2", "build"), boundary(10, kind="break")], "drop build"),
        ([cue(10), cue(11, "2", "build"), boundary(10, kind="break"), cancel(11, "2")], "drop build break"),
        ([cue(11, "2", "build"), boundary(10)], "build"),
    ],
)
async def test_the_look_follows_what_is_known_last_of_the_last_change(resend, happenings, expected):
    assert await fired(recipe(resend), boundary(1, "0", "change", "A"), *happenings) == ["a", *expected.split()]


async def test_only_a_state_is_sent_twice_and_has_a_first_scene_to_go_back_to():
    happenings = [cue(10), cancel(10), cue(20, "2", "break"), cue(30, "3", "break")]
    assert await fired(recipe(), *happenings) == ["drop", "break"]
    assert await fired(recipe("resend = true"), *happenings) == ["drop", "a", "break", "break"]


async def test_a_state_is_set_by_a_late_boundary_and_after_a_mute(hurried):
    async with staged(recipe("resend = true")) as stage:
        stage.send(cue(10, kind="build"), late_seconds=8)
        stage.send(boundary(10), late_seconds=8)
        await until(lambda: stage.published)
        stage.command(Mute())
        for event in (cue(20, "2", "break"), cue(30, "3", "build"), cancel(30, "3")):
            stage.send(event)
        await asyncio.sleep(0.2)
        assert [payload for _, payload, _ in stage.published] == [b"drop"]
        stage.command(Mute(muted=False))
        await until(lambda: len(stage.published) > 1)
    assert {payload for _, payload, _ in stage.published[1:]} == {b"break"}


@pytest.mark.not_in_wine("Wine does not pass on that a UDP port is closed")
async def test_a_desk_that_restarts_while_no_beat_is_sent_gets_its_look_again(hurried):
    port = free_port(socket.SOCK_DGRAM)
    async with staged(ready_file("qlcplus", "7700", str(port))) as stage:
        async with osc_receiver(port) as desk:
            stage.send(boundary(10, kind="break"))
            await until(lambda: 0.0 in desk.values("/look/break"))
        await until(lambda: not stage.status("osc").healthy)
        async with osc_receiver(port) as desk:
            await until(lambda: 1.0 in desk.values("/look/break"))


async def test_ledfx_gets_the_corrected_scene_also_after_a_failed_call(hurried):
    failures = [503]

    async def answer():
        return web.Response(status=failures.pop() if failures and len(calls) == 2 else 200)

    async with http_receiver(answer) as (host, calls), staged(ready_file("ledfx", "127.0.0.1:8888", host)) as stage:
        stage.send(cue(10))
        await until(lambda: calls)
        stage.send(boundary(10, kind="break"))
        await until(lambda: len(calls) >= 3)
    assert [json.loads(body)["id"] for *_, body in calls[:3]] == ["drop", "break", "break"]
