"""The command against a real broker, with audio fed through standard input as each test needs it."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

import pytest

from stream_seg.events import Alarm
from tests.support import music
from tests.support.console import ask_to_end, interpreter
from tests.support.programs import free_port, refusal, require, running_stream_seg, stream_seg, wait_until
from tests.support.relay import linux_paths
from tests.support.servers import Mosquitto, mosquitto_pub, mosquitto_sub

SONG, CHANGES = music.song()
ROOT = "stream-seg/booth"


@pytest.fixture
def node(tmp_path):
    @contextmanager
    def node(broker, settings="", **options):
        config = tmp_path / "node.toml"
        config.write_text(f"node = 'booth'\nweb.port = 'none'\nalarms.offline_seconds = 600\n[mqtt]\n{settings}")
        arguments = ("-", "--raw", "f32le", "--json", "--config", config, "--broker", broker)
        with running_stream_seg("run", *arguments, stdin=subprocess.PIPE, **options) as program:
            feed(program, SONG[:88200])
            yield program

    return node


def feed(program, samples):
    program.process.stdin.buffer.write(samples.tobytes())
    program.process.stdin.flush()


def feed_the_rest(program):
    feed(program, SONG[88200:])
    wait_until(lambda: len(program.events("boundary")) == len(CHANGES))


def wait_for_status(subscriber, status):
    wait_until(lambda: subscriber.payloads("/status")[-1:] == [status], status)


def test_fast_delivers_every_event_with_its_qos_and_retains_only_states(mosquitto, tmp_path):
    path = music.write(tmp_path / "song.wav", SONG)
    with mosquitto_sub(mosquitto.port) as subscriber:
        done = stream_seg("run", path, "--fast", "--json", "--broker", mosquitto.url, "--node", "booth")
        wait_for_status(subscriber, "offline")
    online, *messages, _ = subscriber.messages()
    assert (online["topic"], online["payload"]) == (f"{ROOT}/status", "online")
    assert [message["payload"] for message in messages] == done.stdout.splitlines()
    assert all(m["topic"] == f"{ROOT}/song/{json.loads(m['payload'])['event_type']}" for m in messages)
    assert [message["qos"] for message in subscriber.messages("/boundary")] == [1] * len(CHANGES)
    with mosquitto_sub(mosquitto.port) as newcomer:
        retained = {message["topic"].removeprefix(f"{ROOT}/") for message in newcomer.messages()}
    assert retained == {"status", "song/segments", "song/content", "song/energy"}


def test_the_will_says_offline_after_kill(mosquitto, node):
    with mosquitto_sub(mosquitto.port) as subscriber, node(mosquitto.url) as program:
        wait_for_status(subscriber, "online")
        program.kill()
        wait_for_status(subscriber, "offline")
    assert subscriber.payloads("/status") == ["online", "offline"]


def test_without_a_broker_one_line_says_so_and_the_analysis_goes_on(node):
    with node(f"mqtt://127.0.0.1:{free_port()}") as program:
        program.said("--broker embedded")
        feed_the_rest(program)
        program.process.stdin.close()
        assert program.wait() == 0
    assert len([line for line in program.stderr if "broker" in line]) == 1
    assert re.search(r"\d+ events were still waiting", program.stderr[-1])


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_after_an_outage_boundaries_come_late_states_return_and_no_cue_is_stale(mosquitto, node, fault):
    with node(mosquitto.url, "keepalive_seconds = 2") as program:
        with mosquitto_sub(mosquitto.port) as subscriber:
            wait_until(lambda: subscriber.events("/segments"))
        getattr(mosquitto, fault)()
        program.said("lost the MQTT broker")
        feed_the_rest(program)
        interpreter(program.process).suspend()  # until the subscriber is back
        mosquitto.kill()
        mosquitto.start()
        with mosquitto_sub(mosquitto.port) as subscriber:
            interpreter(program.process).resume()
            wait_until(lambda: len(subscriber.events("/boundary")) == len(CHANGES) and subscriber.events("/segments"))
    assert subscriber.events("/boundary") == [event | {"late": True} for event in program.events("boundary")]
    assert program.events("cue")
    kinds = {message["topic"].split("/")[-1] for message in subscriber.messages()}
    assert kinds == {"status", "boundary", "item", "segments", "content", "energy"}
    assert not [line for line in program.stderr if "retained" in line], "no false cause is named"


def test_a_restarted_broker_gets_the_state_again(mosquitto, node):
    with node(mosquitto.url):
        for _ in range(2):
            with mosquitto_sub(mosquitto.port) as subscriber:
                wait_until(lambda: subscriber.events("/segments"))
                wait_for_status(subscriber, "online")
            mosquitto.kill()
            mosquitto.start()
    assert subscriber.events("/segments")[-1]["source"] == "stdin"


def test_a_frozen_broker_does_not_block_a_shutdown(mosquitto, node):
    with mosquitto_sub(mosquitto.port) as subscriber, node(mosquitto.url, "keepalive_seconds = 60") as program:
        wait_for_status(subscriber, "online")
        mosquitto.freeze()
        feed_the_rest(program)
        ask_to_end(program.process)
        assert program.wait(15) == 0


def test_a_second_process_with_the_same_node_is_told_to_choose_another(mosquitto, node, tmp_path):
    path = music.write(tmp_path / "song.wav", SONG)
    with mosquitto_sub(mosquitto.port) as subscriber, node(mosquitto.url) as first:
        wait_for_status(subscriber, "online")
        assert "--node" in refusal("run", path, "--broker", mosquitto.url, "--node", "booth", "--web", "none")
        feed_the_rest(first)
        wait_until(lambda: subscriber.events("/stdin/boundary"))
        assert subscriber.payloads("/status") == ["online"]
    assert not subscriber.messages("/song/segments")


def test_what_a_crashed_process_left_retained_is_put_right(mosquitto, node):
    alarm = Alarm(source="stdin", alarm="dead_air", active=True, time=1, decided=21, duration=20)
    mosquitto_pub(mosquitto.port, f"{ROOT}/stdin/alarm/dead_air", alarm.to_json().decode(), "-r")
    mosquitto_pub(mosquitto.port, f"{ROOT}/status", "online", "-r")
    with mosquitto_sub(mosquitto.port) as subscriber, node(mosquitto.url):
        wait_until(lambda: len(subscriber.events("/dead_air")) == 2 and subscriber.events("/segments"))
    assert [event["active"] for event in subscriber.events("/dead_air")] == [True, False]


def test_a_bad_command_is_named_and_a_retained_one_ignored(mosquitto, node):
    mosquitto_pub(mosquitto.port, f"{ROOT}/command", '{"command": "old"}', "-r")
    with node(mosquitto.url) as program:
        wait_until(lambda: mosquitto_pub(mosquitto.port, f"{ROOT}/command", '{"command": "dance"}') or program.stderr)
        program.said("dance")
    assert not [line for line in program.stderr if "'old'" in line]


@pytest.fixture
def secure(tmp_path):
    key, certificate, users = tmp_path / "key.pem", tmp_path / "cert.pem", tmp_path / "users"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    call = [require("openssl", "openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*call, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run([require("mosquitto_passwd", "mosquitto"), "-c", "-b", users, "lights", "hunter2"], check=True)
    settings = linux_paths(f"certfile {certificate}\nkeyfile {key}\npassword_file {users}")
    with Mosquitto(tmp_path, settings) as server:
        server.url = server.url.replace("mqtt:", "mqtts:")
        server.login = ("--cafile", str(certificate), "-u", "lights", "-P", "hunter2")
        yield server


@pytest.mark.parametrize("from_file", [True, False])
def test_tls_with_a_password(secure, node, tmp_path, from_file):
    (tmp_path / "password").write_bytes(b"hunter2\r\n")
    settings = "ca_file = 'cert.pem'\nusername = 'lights'\n" + "password_file = 'password'" * from_file
    env = os.environ | ({} if from_file else {"STREAM_SEG_MQTT_PASSWORD": "hunter2"})
    with mosquitto_sub(secure.port, "#", *secure.login) as subscriber, node(secure.url, settings, env=env):
        assert wait_until(lambda: subscriber.events("/segments"))[0]["source"] == "stdin"


@pytest.mark.parametrize(("settings", "cause"), [("ca_file = 'cert.pem'", "refuses the login"), ("", "not trusted")])
def test_a_refusal_names_the_cause_and_not_the_password(secure, node, settings, cause):
    with node(secure.url.replace("//", "//lights:swordfish@"), settings) as program:
        program.said(cause)
    assert "swordfish" not in "".join(program.stderr + program.stdout)


def test_fast_with_a_wrong_password_fails_and_counts_what_was_lost(secure, tmp_path):
    (tmp_path / "a.toml").write_text("mqtt.ca_file = 'cert.pem'")
    flags = ["--fast", "--json", "--config", tmp_path / "a.toml", "--broker", secure.url.replace("//", "//lights:no@")]
    done = stream_seg("run", music.write(tmp_path / "a.wav", music.tone(3)), *flags)
    assert done.returncode == 1
    assert re.search(r"\d+ events? (was|were) not delivered.*refuses the login", done.stderr.splitlines()[-1])


def test_the_embedded_broker_sends_retained_messages_only_to_their_subscribers(node):
    with node("embedded", "embedded_port = 0") as program:
        port = int(re.search(r"mqtt://127\.0\.0\.1:(\d+)", program.said("embedded MQTT broker"))[1])
        with mosquitto_sub(port) as everything:
            wait_until(lambda: everything.events("/segments"))
            with mosquitto_sub(port, f"{ROOT}/status") as status_only:
                assert [message["payload"] for message in status_only.messages()] == ["online"]


def test_the_embedded_broker_names_a_busy_port(mosquitto, tmp_path):
    (tmp_path / "a.toml").write_text(f"mqtt = {{broker = 'embedded', embedded_port = {mosquitto.port}}}")
    assert f"--broker {mosquitto.url}" in refusal("run", "-", "--config", tmp_path / "a.toml", input="")
