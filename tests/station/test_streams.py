"""Live streams, from a server that misbehaves on cue."""

import base64
import ssl
import subprocess
import time

import numpy as np
import pytest

from stream_seg.errors import InputError, SettingsError
from stream_seg.sources.base import StreamTitle
from stream_seg.sources.decode import read_chunks
from tests.station.web import MP3_BYTES_PER_SECOND, Web, encoded, listen, radio, send_file, source, status, with_titles
from tests.support import music
from tests.support.console import ask_to_end
from tests.support.programs import free_port, refusal, require, running_stream_seg, wait_until


def heard_for(seconds):
    return lambda heard: heard.seconds >= seconds


def in_trouble(heard):
    return heard.troubles


@pytest.mark.parametrize("first_line", [b"HTTP/1.0 200 OK", b"ICY 200 OK"])
def test_titles_are_taken_out_of_the_audio_and_placed_where_they_came(web, first_line):
    blocks = {
        0: b"StreamTitle='Guns N' Roses - It';s';StreamUrl='http://a';",
        1: b"StreamTitle='Guns N' Roses - It';s';",
        4: "StreamTitle='Björk \x1b[2J– Jóga';".encode(),
        6: "StreamTitle='Café';".encode("latin-1"),
        8: b"StreamTitle='';",
    }
    head = first_line + b"\r\nicy-metaint:8000\r\n\r\n"
    web.routes = {"/": radio(with_titles(encoded(8), 8000, blocks), head), "/plain": radio(encoded(8))}
    heard = listen(web.url, heard_for(6))
    assert heard.titles == ["Guns N' Roses - It';s", "Björk [2J– Jóga", "Café", ""]
    assert np.array_equal(heard.samples, listen(web.url + "/plain", heard_for(6)).samples)
    before = heard[: heard.index(StreamTitle("Café"))]
    assert sum(getattr(delivery, "seconds", 0) for delivery in before) == pytest.approx(3.5, abs=0.8)


def test_titles_may_be_in_another_character_set(web):
    blocks = {0: "StreamTitle='Песня';".encode("cp1251"), 1: "StreamTitle='Jóga';".encode()}
    web.routes["/"] = radio(with_titles(encoded(8), 32_000, blocks), b"ICY 200 OK\r\nicy-metaint:32000\r\n\r\n")
    assert listen(web.url, heard_for(5), input={"title_encoding": "Windows-1251"}).titles == ["Песня", "Jóga"]
    for wrong in ("russian", "hex"):
        with pytest.raises(SettingsError, match="title_encoding must be a character set"):
            source(web.url, input={"title_encoding": wrong})


@pytest.mark.parametrize(
    ("suffix", "codec", "rate"),
    [("mp3", "mp3", 44_100), ("mp3", "mp3", 22_050), ("mp2", "mp2", 48_000), ("aac", "aac", 44_100)],
)
def test_a_stream_joined_at_any_byte_starts_at_once(web, suffix, codec, rate):
    for start in range(1_000, 1_420, 60):
        web.routes["/"] = radio(encoded(2, suffix, codec, rate)[start:])
        heard = listen(web.url, heard_for(1))
        assert heard == heard.chunks
        assert {chunk.rate for chunk in heard.chunks} == {rate}
    assert web.count("/") == 7


def test_bad_packets_and_a_change_of_format_are_survived(web):
    damaged = bytearray(encoded(3))
    damaged[20_000:23_000] = np.random.default_rng(0).bytes(3_000)
    web.routes["/"] = radio(bytes(damaged) + encoded(4, rate=32_000, channels=1))
    heard = listen(web.url, heard_for(5.5))
    assert [(chunk.rate, chunk.channels) for chunk in (heard.chunks[0], heard.chunks[-1])] == [(44_100, 2), (32_000, 1)]
    assert not heard.troubles


def test_a_track_that_appears_midway_does_not_end_the_monitoring(web):
    data = (
        encoded(3, "flv", "aac") + encoded(1, "flv", "mp3")[13:] + b"\x09\0\0\x02" + bytes(7) + b"\x12\0\0\0\0\x0d" * 9
    )
    web.routes["/"] = lambda request: request.send(b"HTTP/1.0 200 OK\r\nicy-name: a\r\n\r\n" + data)
    assert listen(web.url, in_trouble).seconds > 2


def test_a_chained_ogg_stream_changes_track_and_format(web, tmp_path):
    ffmpeg, links = require("ffmpeg", "ffmpeg"), b""
    for codec, rate, channels, title in [
        ("libvorbis", 44_100, 2, "One"),
        ("libvorbis", 22_050, 1, "Two"),
        ("libopus", 48_000, 2, "Três"),
    ]:
        sound = ["-f", "lavfi", "-i", "anoisesrc=d=3", "-ar", str(rate), "-ac", str(channels), "-c:a", codec]
        tags = ["-metadata", f"title={title}", "-metadata", "artist=Band"]
        links += subprocess.run([ffmpeg, *sound, *tags, "-f", "ogg", "-"], capture_output=True, check=True).stdout
    web.routes["/"] = radio(links)
    heard = listen(web.url, heard_for(7.5))
    assert heard.titles == ["Band - One", "Band - Two", "Band - Três"]
    assert list(dict.fromkeys(chunk.rate for chunk in heard.chunks)) == [44_100, 22_050, 48_000]
    assert not heard.losses


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "mp3"), ("aac", "aac")])
def test_what_the_burst_repeats_after_a_reconnection_is_heard_once(web, tmp_path, suffix, codec):
    data, began = encoded(60, suffix, codec), []

    def serve(request):
        began.append(time.time() - 5)
        due = lambda: int((time.time() - began[0]) * len(data) / 60)  # noqa: E731
        sent = due() - 4 * MP3_BYTES_PER_SECOND
        request.send(b"HTTP/1.0 200 OK\r\nicy-name: test\r\n\r\n")
        while not request.wait(0.05) and (request.number or time.time() < began[0] + 5.5):
            request.send(data[sent : (sent := due())])

    web.routes["/"] = serve
    heard = listen(web.url, heard_for(6))
    assert web.count("/") == 2
    assert not heard.losses
    (tmp_path / f"whole.{suffix}").write_bytes(data[: len(data) // 2])
    whole = np.concatenate([chunk.samples[:, 0] for chunk in read_chunks(tmp_path / f"whole.{suffix}")])
    samples = heard.samples[:, 0]

    def offset(index):
        return np.argmax(np.correlate(whole[index : index + 100_000], samples[index : index + 512]))

    assert offset(20_000) == offset(len(samples) - 1_000)


def test_a_server_that_sends_two_seconds_and_hangs_is_offline_by_the_clock(web, tmp_path):
    web.routes["/"] = radio(encoded(2))
    (tmp_path / "s.toml").write_text("[alarms]\noffline_seconds = 1\n")
    flags = ["--preset", "broadcast", "--broker", "none", "--web", "none", "--json", "--config", tmp_path / "s.toml"]
    with running_stream_seg("run", web.url, *flags) as run:
        assert wait_until(lambda: run.events("alarm", alarm="offline", active=True))[0]["duration"] >= 1
        wait_until(lambda: web.count("/") == 2)
        ask_to_end(run.process)
        assert run.wait(10) == 0
    assert any("sent nothing for 5 s" in line for line in run.stderr)
    assert not run.events(alarm="offline", active=False)


def test_refusals_are_retried_with_growing_pauses(web):
    web.routes["/"] = lambda request: (status(503) if request.number < 3 else radio(encoded(2)))(request)
    heard = listen(web.url, heard_for(1))
    assert heard.troubles == [f"{web.host} answers 503 Service Unavailable"] * 3
    assert np.all(np.diff([request.at for request in web.requests]) >= [0.37, 0.75, 1.5])


def test_a_file_in_place_of_the_stream_does_not_end_the_monitoring(web):
    def serve(request):
        if request.number:
            send_file(request, encoded(2))
        else:
            request.send(b"HTTP/1.0 200 OK\r\n\r\n" + encoded(2))

    web.routes["/"] = serve
    assert "a file in place of the live stream" in listen(web.url, lambda heard: len(heard.troubles) == 2).troubles[1]


@pytest.mark.parametrize("place", ["url", "file"])
def test_a_login_goes_to_its_own_host_and_no_other(web, tmp_path, place):
    (tmp_path / "secret").write_text("p@ss/wörd\n")
    with Web() as other:
        web.routes = {"/": status(302, "Location: /list.m3u"), "/list.m3u": f"{other.url}/a\n".encode()}
        other.routes = {"/a": status(302, "Location: /b"), "/b": radio(encoded(2))}
        if place == "url":
            listen(f"http://me:p%40ss%2Fw%C3%B6rd@{web.host}/", heard_for(1))
        else:
            listen(web.url, heard_for(1), input={"username": "me", "password_file": str(tmp_path / "secret")})
    login = "Basic " + base64.b64encode("me:p@ss/wörd".encode()).decode()
    assert [request.headers["Authorization"] for request in web.requests + other.requests] == [login, login, None, None]


def test_https_needs_a_trusted_certificate(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    request += " -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([require("openssl", "openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Web(tls) as web:
        web.routes["/"] = radio(encoded(2))
        assert "is not trusted" in listen(web.url, in_trouble, station=True).troubles[0]
        assert listen(web.url, heard_for(1), input={"ca_file": str(certificate)}).seconds >= 1
    with pytest.raises(SettingsError, match="cannot read certificates"):
        source(web.url, input={"ca_file": str(key)})


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (status(404), "404 Not Found; check the URL"),
        (status(401), "401 Unauthorized; give the right login"),
        (b"<!DOCTYPE html><title>Listen live</title>", "a web page, not audio"),
        (b"\0\1\2" * 5_000, "not audio that can be decoded"),
        (b"", "has no audio"),
        (lambda request: request.send(b"SSH-2.0-OpenSSH\r\n"), "is not HTTP"),
        (status(302, "Location: /live?key=hunter2"), "redirects more than 8 times"),
    ],
)
def test_a_wrong_url_is_named_without_its_secrets(web, route, cause):
    web.routes["/live?key=hunter2"] = route
    with pytest.raises(InputError, match=cause) as error:
        listen(f"http://me:hunter2@{web.host}/live?key=hunter2", fast=True)
    assert web.host in str(error.value)
    assert "hunter2" not in str(error.value)


def test_the_command_names_a_wrong_url_in_one_line(web):
    web.routes["/"] = status(401)
    quiet = ["--broker", "none", "--web", "none"]
    assert "refuses the connection" in refusal("run", f"http://127.0.0.1:{free_port()}/", "--fast", *quiet)
    assert "401" in refusal("run", web.url, *quiet)
    line = refusal("run", "http://me:hun/ter2@127.0.0.1/", *quiet)
    assert "http://HOST:PORT/PATH" in line
    assert "hun" not in line


def test_a_monitor_never_gives_up(web):
    web.routes["/"] = lambda request: (radio(encoded(2)) if request.number else status(401))(request)
    assert listen(web.url, heard_for(1), station=True).seconds >= 1


@pytest.mark.parametrize(
    "body",
    [
        "file://{path}\n",
        "#EXTM3U\n{path}\nfile:{path}\nconcat:{path}\nsubfile,,start,0,end,0,,:{path}\n",
        "[playlist]\nFile1=file://{path}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nfile://{path}\n#EXT-X-ENDLIST\n",
        '#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MAP:URI="file://{path}"\n#EXTINF:2,\n/good\n#EXT-X-ENDLIST\n',
        '#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-KEY:METHOD=AES-128,URI="file://{path}"\n/good\n#EXT-X-ENDLIST\n',
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nfile://{path}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n/concat\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile local.wav\n",
        None,
    ],
)
def test_nothing_from_the_network_opens_a_local_file(web, tmp_path, monkeypatch, body):
    path = music.write(tmp_path / "local.wav", music.tone(2))
    monkeypatch.chdir(tmp_path)
    web.routes = {"/good": encoded(2), "/concat": b"ffconcat version 1.0\nfile local.wav\n"}
    web.routes["/"] = body.format(path=path).encode() if body else status(302, f"Location: file://{path}")
    heard = []
    with pytest.raises(InputError):
        listen(web.url, lambda so_far: heard.extend(so_far.chunks), fast=True)
    assert not heard
