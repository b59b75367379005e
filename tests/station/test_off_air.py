"""A station whose server answers with anything but the live stream."""

import asyncio
import threading

import numpy as np
import pytest

from stream_seg.audio import Chunk
from stream_seg.config.load import load_settings
from stream_seg.sources.base import StreamTitle
from stream_seg.sources.network.client import NetworkError
from stream_seg.sources.network.probation import Arrival, Probation
from tests.station.hub import until
from tests.station.web import MP3_BYTES_PER_SECOND, encoded, listen, radio, send_file, source

ENDED_HLS = b"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n/file\n#EXT-X-ENDLIST\n"
RATE = 8_000


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("stream_seg.sources.network.listener._FIRST_RETRY_SECONDS", 0.01)


def chunked(request):
    data = encoded(5)
    request.send(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(data), data))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda request: send_file(request, encoded(5)), "a file in place of the live stream"),
        (chunked, "a short recording in place of the live stream"),
        (lambda request: send_file(request, ENDED_HLS), "has ended the stream"),
        (lambda request: send_file(request, b"#EXTM3U\n/file\n/file\n"), "a file in place of the live stream"),
    ],
)
def test_a_recording_is_never_heard_and_the_stream_after_it_is(web, answer, cause):
    live = radio(encoded(2, rate=32_000))
    web.routes = {"/": lambda request: (answer if request.number < 3 else live)(request), "/file": encoded(5)}
    if answer is chunked:  # after brief answers, a stream has to keep the clock's pace
        live = paced(encoded(60, rate=32_000))
    heard = listen(web.url, lambda heard: heard.chunks, station=True)
    assert [cause in trouble for trouble in heard.troubles] == [True] * 3
    assert heard.chunks[0].rate == 32_000


def test_a_station_that_was_offline_is_not_believed_for_its_headers(web):
    web.routes["/"] = lambda request: request.send(b"HTTP/1.0 200 OK\r\nicy-name: a\r\n\r\n" + encoded(5))
    (opened := source(web.url, station=True)).doubt()
    heard = listen(opened, lambda heard: heard.troubles)
    assert ("a short recording" in heard.troubles[0], heard.chunks) == (True, [])


def paced(data):
    def serve(request):
        request.send(b"HTTP/1.0 200 OK\r\n\r\n")
        for start in range(0, len(data), step := MP3_BYTES_PER_SECOND // 10):
            request.send(data[start : start + step])
            request.wait(0.1)

    return serve


def test_what_makes_a_station(tmp_path):
    (path := tmp_path / "s.toml").write_text("sources = [{url = 'http://a/'}, {url = 'http://b/', station = false}]")
    assert [source.station for source in load_settings(path).sources] == [True, False]
    assert not load_settings(path, ["http://a/"]).sources[0].station
    assert load_settings(None, ["http://a/"], {"preset": "broadcast"}).sources[0].station


def test_with_fast_a_station_may_be_a_file(web):
    web.routes["/"] = encoded(2)
    assert listen(web.url, station=True, fast=True).seconds == pytest.approx(2, abs=0.1)


def connect(probation, seconds, *, burst=0.0, every=0.5, seed=0, announced=True):
    """Returns the seconds passed on, and when the first were. Audio comes in half seconds, `every` so often."""
    probation.begin("a", announced=announced)
    rng, passed, first = np.random.default_rng(seed), 0.0, None
    for due in np.arange(0, seconds, 0.5):
        now = max(due - burst, 0.0) // every * every
        chunk = Chunk(rng.random((RATE // 2, 1), np.float32), RATE)
        passed += sum(arrival.delivery.seconds for arrival in probation.push(Arrival(chunk, now, 0)))
        first = now if passed and first is None else first
    probation.end()
    return passed, first


@pytest.mark.parametrize("burst", [0, 30])
def test_the_same_announcement_at_each_attempt_is_heard_once(burst):
    probation = Probation()
    assert [connect(probation, 30, burst=burst)[0] for _ in range(4)] == [30, 0, 0, 0]
    assert connect(probation, 10, burst=4, seed=1) == (10, pytest.approx(2, abs=1))


def test_recordings_that_differ_do_not_pass_for_a_stream():
    probation = Probation()
    assert not any(connect(probation, 30, burst=30, seed=seed, announced=False)[0] for seed in range(3))
    with pytest.raises(NetworkError, match="a file in place"):
        connect(probation, 3_600, burst=3_600)


def test_an_endless_file_with_a_stations_headers_is_believed_only_once():
    probation = Probation()
    with pytest.raises(NetworkError, match="a file in place"):
        connect(probation, 3_600, burst=3_600)
    probation.end()
    assert connect(probation, 300, burst=300) == (0, None)


def test_a_stream_that_always_opens_with_one_advert_loses_nothing():
    probation = Probation()
    assert [connect(probation, seconds)[0] for seconds in (20, 200)] == [20, 200]
    assert connect(probation, 20) == (20, 0)


def test_a_stream_that_comes_in_blocks_is_on_air():
    assert connect(Probation(), 20, every=5, announced=False) == (20, 5)


def test_what_is_held_is_bounded_and_keeps_its_title():
    probation = Probation()
    probation.begin("a", announced=False)
    second = Chunk(np.zeros((48_000, 2), np.float32), 48_000)
    for delivery in [StreamTitle("old"), second, StreamTitle("now"), *[second] * 200]:
        assert not probation.push(Arrival(delivery, 0.0, 0))
    released = [arrival.delivery for arrival in probation.push(Arrival(second, 3.0, 1))]
    assert released[0] == StreamTitle("now")
    assert 55 < len(released) < 70


def drip(opening):
    def serve(request):
        request.send(opening)
        while not request.wait(0.05):
            request.send(b"0")

    return serve


DRIPS = [b"HTTP/1.1 200 OK\r\nX: ", b"ICY 2", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"]


@pytest.mark.parametrize("opening", DRIPS)
def test_a_dripping_server_meets_a_deadline(web, monkeypatch, opening):
    monkeypatch.setattr("stream_seg.sources.network._SHORTEST_TIMEOUT_SECONDS", 0.3)
    web.routes["/"] = drip(opening)
    heard = listen(web.url, lambda heard: heard.troubles, station=True, alarms={"offline_seconds": 0.1})
    assert "too little to use" in heard.troubles[0]


@pytest.mark.parametrize("answer", [drip(DRIPS[0]), lambda request: request.wait(), radio(b"")])
async def test_a_stopped_source_leaves_no_thread(web, answer):
    web.routes["/"] = answer
    before = set(threading.enumerate())
    reading = asyncio.ensure_future(anext(source(web.url, station=True, alarms={"offline_seconds": 3_600}).read()))
    await until(lambda: web.requests)
    (thread,) = [thread for thread in set(threading.enumerate()) - before if thread.name == "source"]
    reading.cancel()
    await until(lambda: not thread.is_alive())
