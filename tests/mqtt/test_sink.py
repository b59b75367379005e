"""The sink on a made-up hub against a real Mosquitto: lateness, refusals, and the settings that we ship for it."""

import asyncio
import getpass
import ssl
import subprocess
import time
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from types import SimpleNamespace

import aiomqtt
import pytest

from stream_seg.config.source import SourceSettings
from stream_seg.errors import OutputError
from stream_seg.sinks.base import SourceStatus
from stream_seg.sinks.mqtt import endpoint
from stream_seg.sinks.mqtt.sink import MqttSink
from tests.show.stage import beats, boundary, cancel, cue, settings_from, until
from tests.support.programs import free_port, is_listening, require, running, wait_until
from tests.support.relay import linux_paths
from tests.support.servers import Mosquitto, mosquitto_pub, mosquitto_sub


@asynccontextmanager
async def publishing(settings, fast=False):
    """Yields the output's status, and a function that sends an event as if it had been decided so long ago."""
    source = SourceStatus(SourceSettings(name="deck", url="-"), paced=not fast)
    sink = MqttSink(SimpleNamespace(settings=settings_from(f"[mqtt]\n{settings}"), fast=fast, sources={"deck": source}))

    def send(event, late_seconds=0.0):
        source.clock.set(event.decided + late_seconds)
        sink.on_event(event)

    await sink.start()
    task = asyncio.create_task(sink.run())
    try:
        await until(lambda: sink.outputs[0].detail != "connecting")
        yield sink.outputs[0], send
        await sink.stop()
    finally:
        task.cancel()
        await asyncio.wait([task], timeout=10)


async def test_events_from_audio_that_catches_up_are_dropped_or_marked(mosquitto):
    with mosquitto_sub(mosquitto.port, "stream-seg/test/deck/#") as subscriber:
        async with publishing(f"broker = '{mosquitto.url}'") as (status, send):
            for event in (*beats(1, 1), cue(1), boundary(1)):
                send(event, late_seconds=8)
            await until(subscriber.messages)
    assert [(event["event_type"], event["late"]) for event in subscriber.events("")] == [("boundary", True)]
    assert status.dropped == 2


async def test_a_cue_that_went_out_is_cancelled_however_late(mosquitto):
    with mosquitto_sub(mosquitto.port, "stream-seg/test/deck/cancel") as subscriber:
        async with publishing(f"broker = '{mosquitto.url}'") as (status, send):
            while not status.sent:  # a busy machine may let it go stale
                send(cue(1, "sent"))
                await asyncio.sleep(0.1)
            for event in (cue(2, "dropped"), cancel(2, "dropped"), cancel(1, "sent")):
                send(event, late_seconds=8)
            await until(subscriber.messages)
    assert [(event["id"], event["late"]) for event in subscriber.events("")] == [("sent", True)]


async def test_nothing_from_the_first_moments_of_a_freeze_passes_for_new(mosquitto):
    with mosquitto_sub(mosquitto.port, "stream-seg/test/deck/#") as subscriber:
        async with publishing(f"broker = '{mosquitto.url}'\nkeepalive_seconds = 60") as (_, send):
            mosquitto.freeze()
            await asyncio.sleep(0.1)
            for event in (*beats(1, 1), cue(1), boundary(1)):
                send(event)
            await asyncio.sleep(2.1)
            mosquitto.thaw()
            await until(lambda: subscriber.messages("/boundary"))
    assert [(event["event_type"], event.get("late")) for event in subscriber.events("")] == [("boundary", True)]


async def test_a_fast_run_fails_only_for_a_broker_that_was_asked_for(monkeypatch):
    nobody = f"mqtt://127.0.0.1:{free_port()}"
    monkeypatch.setattr(endpoint, "DEFAULT_BROKER", nobody)

    async def run(settings):
        async with publishing(settings, fast=True) as (_, send):
            send(cue(1))
            send(boundary(1))

    await run("")
    with pytest.raises(OutputError, match=r"2 events were not delivered.*no MQTT broker answers"):
        await run(f"broker = '{nobody}'")


async def test_a_broker_is_expected_once_it_is_named_or_has_answered(monkeypatch, mosquitto):
    monkeypatch.setattr(endpoint, "DEFAULT_BROKER", mosquitto.url)
    async with publishing("") as (reached, _):
        await until(lambda: reached.healthy)
        mosquitto.kill()
        await until(lambda: not reached.healthy)
    async with publishing("") as (unasked, _), publishing(f"broker = '{mosquitto.url}'") as (named, _):
        assert (reached.expected, unasked.expected, named.expected) == (True, False, True)


async def test_nobody_is_told_to_start_a_broker_that_they_did_not_ask_for(monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(endpoint, "DEFAULT_BROKER", f"mqtt://127.0.0.1:{free_port()}")
    async with publishing(""):
        await until(lambda: "that matters only if you use MQTT" in caplog.text)
    assert "start one" not in caplog.text


async def test_a_stopped_sink_does_not_connect_again_when_its_cancellation_is_lost(monkeypatch):
    attempts = []

    async def fail_on_cancellation(self):
        attempts.append(self)
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            return aiomqtt.MqttError("disconnected")

    monkeypatch.setattr(MqttSink, "_serve_one_connection", fail_on_cancellation)
    sink = MqttSink(SimpleNamespace(settings=settings_from(""), fast=False, sources={}))
    task = asyncio.create_task(sink.run())
    await sink.stop()
    await until(lambda: task.done() or len(attempts) > 1)
    assert len(attempts) == 1


async def test_a_broker_without_retained_messages_is_named_as_such(tmp_path, caplog):
    with Mosquitto(tmp_path, "allow_anonymous true\nretain_available false") as broker:
        async with publishing(f"broker = '{broker.url}'") as (status, _):
            assert "refuses retained messages" in status.detail
    assert "retain_available true" in caplog.text


async def test_a_frozen_broker_is_not_said_to_refuse_anything(mosquitto):
    mosquitto.freeze()
    async with publishing(f"broker = '{mosquitto.url}'\nkeepalive_seconds = 1") as (status, _):
        assert "no MQTT broker answers" in status.detail


async def test_a_hang_up_just_after_a_message_leaves_nothing_watching_the_socket(mosquitto, caplog):
    client = endpoint.Endpoint(settings_from(f"mqtt.broker = '{mosquitto.url}'").mqtt).new_client("test")
    with suppress(aiomqtt.MqttError):
        async with client:
            mosquitto.kill()
            client._client.publish("a", "b")
            wait_until(lambda: client._client.loop_read() and not client._client.socket())  # all in one turn
            await asyncio.sleep(0.05)
            await anext(client.messages)
    assert "Exception in callback" not in caplog.text


async def test_a_slow_process_does_not_lose_its_embedded_broker():
    async with publishing("broker = 'embedded'\nembedded_port = 0\nkeepalive_seconds = 1", fast=True) as (status, send):
        await until(lambda: status.healthy)
        send(boundary(1))
        for _ in range(5):
            time.sleep(0.6)  # noqa: ASYNC251 - each turn of the loop takes this long
            await asyncio.sleep(0)
    assert (status.sent, status.dropped) == (1, 0)


async def test_a_ca_from_mosquittos_manual_is_trusted_where_python_checks_strictly(tmp_path, monkeypatch):
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for call in (
        f"req -new -x509 -extensions v3_ca {key} -keyout ca.key -out ca.crt -subj /CN=authority",
        f"req -new {key} -keyout server.key -out server.csr -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        arguments = [require("openssl", "openssl"), *call.split()]
        await asyncio.to_thread(subprocess.run, arguments, cwd=tmp_path, check=True, capture_output=True)

    def as_from_python_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_from_python_3_13)
    settings = f"allow_anonymous true\ncertfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key"
    with Mosquitto(tmp_path, linux_paths(settings)) as broker:
        async with publishing(f"broker = 'mqtts://localhost:{broker.port}'\nca_file = '{tmp_path}/ca.crt'") as (tls, _):
            assert tls.healthy, tls.detail
        async with publishing(f"broker = '{broker.url}'") as (plain, _):
            assert "hangs up" in plain.detail


def with_our_settings(folder, *own_files):
    """Mosquitto's main file as Debian lays it out, with ours among the administrator's own."""
    (included := folder / "conf.d").mkdir()
    (included / "stream-seg.conf").write_text((files("stream_seg.configs") / "mosquitto.conf").read_text())
    for name, text in own_files:
        (included / name).write_text(linux_paths(text))
    (folder / "main.conf").write_text(linux_paths(f"user {getpass.getuser()}\ninclude_dir {included}\n"))
    return [require("mosquitto", "mosquitto"), "-c", folder / "main.conf"]


def test_our_settings_alone_serve_this_machine(tmp_path):
    port = free_port()
    with running([*with_our_settings(tmp_path), "-p", port]) as broker:
        broker.said("local only mode")
        wait_until(lambda: is_listening(port))
        mosquitto_pub(port, "a", "b")


@pytest.mark.parametrize("name", ["local.conf", "zz.conf"])
@pytest.mark.parametrize("first_line", ["", "per_listener_settings true"])
def test_our_settings_neither_open_nor_break_a_protected_broker(tmp_path, name, first_line):
    port, users = free_port(), tmp_path / "users"
    subprocess.run([require("mosquitto_passwd", "mosquitto"), "-c", "-b", users, "me", "secret"], check=True)
    own = f"{first_line}\nlistener {port} 127.0.0.1\nallow_anonymous false\npassword_file {users}\n"
    with running(with_our_settings(tmp_path, (name, own))) as broker:
        broker.said(" running")
        mosquitto_pub(port, "a", "b", "-u", "me", "-P", "secret")
        with pytest.raises(subprocess.CalledProcessError):
            mosquitto_pub(port, "a", "b")
        assert len([line for line in broker.stderr if "listen socket" in line]) == 1
