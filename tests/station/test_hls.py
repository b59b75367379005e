"""HLS, as FFmpeg's muxer writes it."""

import gzip
import io
import subprocess
import time

import av
import numpy as np
import pytest

from stream_seg.errors import InputError
from stream_seg.sources.base import StreamTitle
from stream_seg.sources.network.hls_playlist import variants
from tests.station.web import encoded, listen, send_file, source, status
from tests.support import music
from tests.support.programs import require


def segment(folder, *flags, seconds=8):
    music.write(folder / "in.wav", music.tone(seconds))
    call = [require("ffmpeg", "ffmpeg"), "-i", "in.wav", "-c:a", "aac", "-hls_time", "1", "-hls_list_size", "0"]
    subprocess.run([*call, *flags, "a.m3u8"], cwd=folder, check=True, capture_output=True)
    return {f"/{path.name}": path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    return segment(tmp_path_factory.mktemp("hls"), seconds=60)


def window(numbers, first_file=None):
    first_file = numbers[0] if first_file is None else first_file
    entries = "".join(f"#EXTINF:1.0,\na{first_file + index}.ts\n" for index in range(len(numbers)))
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:{numbers[0]}\n{entries}".encode()


def serve_live(web, segments, playlist, headers=""):
    """`playlist` takes the number of whole seconds since the first request, and may return None for a 503."""

    def serve(request):
        body = playlist(int(time.time() - web.requests[0].at))
        request.send(f"HTTP/1.0 200 OK\r\n{headers}\r\n".encode() + body) if body else status(503)(request)

    web.routes = segments | {"/": serve}


def fetched(web):
    return [int(request.path[2:-3]) for request in web.requests if request.path.endswith(".ts")]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-hls_segment_type fmp4",
        "-hls_flags single_file",
        "-hls_segment_type fmp4 -hls_flags single_file",
        "-hls_enc 1 -hls_enc_key 0123456789abcdef",
    ],
)
def test_each_kind_of_segment_joins_without_a_click(web, tmp_path, flags):
    web.routes = segment(tmp_path, *flags.split()) | {"/": b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\na.m3u8\n"}
    heard = listen(web.url)
    assert heard.seconds == pytest.approx(8, abs=0.1)
    assert np.abs(np.diff(heard.samples[5_000:-5_000, 0])).max() < 0.04
    assert not heard.losses


def test_packed_audio_may_change_its_format_at_a_discontinuity(web):
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na\n#EXT-X-DISCONTINUITY\n#EXTINF:2,\nb\n#EXT-X-ENDLIST"
    web.routes = {"/": playlist, "/a": encoded(2, "aac", "aac"), "/b": encoded(2, rate=32_000)}
    heard = listen(web.url)
    assert heard.seconds == pytest.approx(4, abs=0.15)
    assert heard.chunks[-1].rate == 32_000


def test_an_outage_shorter_than_the_playlist_loses_nothing(web, segments):
    serve_live(web, segments, lambda now: None if now == 1 else window(range(now, now + 20)))
    heard = listen(web.url, lambda heard: heard.seconds > 4.5)
    assert fetched(web)[:5] == [17, 18, 19, 20, 21]
    assert heard.troubles
    assert not heard.losses


def test_segments_that_were_missed_are_a_gap_of_their_length(web, segments):
    serve_live(web, segments, lambda now: None if now in (1, 2, 3) else window(range(now, now + 2)))
    heard = listen(web.url, lambda heard: heard.losses and heard.seconds > 3)
    assert sum(loss.seconds for loss in heard.losses) == fetched(web)[2] - fetched(web)[1] - 1 > 0


def test_a_segment_that_the_server_lacks_is_a_gap(web, segments):
    serve_live(web, segments | {"/a1.ts": status(404)}, lambda now: window(range(now + 3)))
    assert [loss.seconds for loss in listen(web.url, lambda heard: heard.seconds > 1.8).losses] == [1]


def test_a_playlist_that_stops_and_starts_anew_is_followed(web, segments):
    serve_live(web, segments, lambda now: window(range(500, 503), 0) if now < 5 else window(range(1), 10))
    heard = listen(web.url, lambda heard: heard.losses)
    assert "stopped growing" in heard.troubles[0]
    assert heard[-2] is heard.chunks[-1]  # the end of the old audio waits for the new
    assert heard.losses[0].seconds == pytest.approx(web.requests[-1].at - web.requests[0].at - 1, abs=1)


def dated(changed):
    return f"Date: Mon, 30 Mar 2026 06:00:00 GMT\r\nLast-Modified: {changed}\r\n"


@pytest.mark.parametrize("resumed", [window(range(501, 505), 1), window(range(2), 3)], ids=["goes on", "starts anew"])
def test_what_a_playlist_held_when_it_stopped_before_the_start_is_not_taken_for_new_audio(web, segments, resumed):
    stopped, is_back = window(range(500, 503), 0), []
    serve_live(web, segments, lambda now: resumed if is_back else stopped, dated("Mon, 30 Mar 2026 05:00:00 GMT"))
    heard = listen(web.url, lambda heard: is_back.extend(heard.troubles) or heard.chunks)
    assert "stopped growing" in heard.troubles[0]
    assert fetched(web)[0] == 3
    assert not heard.losses


@pytest.mark.parametrize(
    ("changed", "first"), [("Mon, 30 Mar 2026 05:59:59 GMT", 0), ("lately", 0), ("Thu, 01 Jan 1970 00:00:00 GMT", 3)]
)
def test_a_growing_playlist_is_heard_whatever_age_its_server_gives_it(web, segments, changed, first):
    serve_live(web, segments, lambda now: window(range(3 + 2 * bool(now))), dated(changed))
    listen(web.url, lambda heard: heard.chunks)
    assert fetched(web)[0] == first


def stamped(playlist, began):
    return playlist.replace(b"#EXTINF", f"#EXT-X-PROGRAM-DATE-TIME:{began}\n#EXTINF".encode(), 1)


@pytest.mark.parametrize(
    ("began", "headers", "first"),
    [
        ("2026-03-30T05:00:00.000+0000", "Date: Mon, 30 Mar 2026 06:00:00 GMT\r\n", 3),
        ("2026-03-30T05:00:00Z", dated("Mon, 30 Mar 2026 06:00:00 GMT"), 3),  # made anew for each request
        ("2020-03-30T05:00:00Z", "", 3),
        ("2026-03-30T07:59:20+02:00", "Date: Mon, 30 Mar 2026 06:00:00 GMT\r\n", 0),
        ("2026-03-30T05:00:00Z", dated("Mon, 30 Mar 2026 05:59:59 GMT"), 0),  # aired an hour late
        ("2020-03-30T05:00:00", "", 0),
        ("lately", "", 0),
    ],
)
def test_the_time_on_its_segments_tells_that_a_playlist_is_old(web, segments, began, headers, first):
    playlist = [stamped(window(range(count)), began) for count in (3, 5)]
    serve_live(web, segments, lambda now: playlist[web.count("/") > 1], headers)
    listen(web.url, lambda heard: heard.chunks)
    assert fetched(web)[0] == first


def test_a_station_that_was_offline_is_believed_once_its_playlist_grows(web, segments):
    serve_live(web, segments, lambda now: window(range(5 if web.count("/") > 1 else 3)))
    (opened := source(web.url)).doubt()
    listen(opened, lambda heard: heard.chunks)
    assert fetched(web)[0] == 3


@pytest.mark.parametrize("other", [500, 499, 800])
def test_no_reconnection_repeats_a_stopped_playlist_however_its_variants_are_numbered(web, segments, other):
    master = b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=2\nhigh\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlow\n"
    variants = {"/high": window(range(500, 503), 0), "/low": window(range(other, other + 3), 10)}
    web.routes = segments | variants | {"/": master}
    listen(web.url, lambda heard: web.count("/") > 2)
    assert fetched(web) == [0, 1, 2]


def test_a_mirror_with_other_numbers_takes_over_from_a_playlist_that_has_stopped(web, segments):
    def mirror(request):
        send_file(request, window(range(3 + request.number), 10))

    web.routes = segments | {"/": b"#EXTM3U\nmain\nmirror\n", "/main": window(range(500, 503), 0), "/mirror": mirror}
    heard = listen(web.url, lambda heard: heard.losses, station=True)
    assert fetched(web)[3] >= 13
    assert not heard.troubles


def test_an_encoder_may_restart_with_a_new_key_at_the_same_url(web, tmp_path):
    runs = []
    for key, first in (("a" * 16, 0), ("b" * 16, 3)):
        (folder := tmp_path / key).mkdir()
        flags = f"-hls_enc 1 -hls_enc_key {key} -start_number {first} -hls_flags omit_endlist"
        runs.append(segment(folder, *flags.split(), seconds=2.9))
        runs[-1]["/a.m3u8"] = gzip.compress(runs[-1]["/a.m3u8"])
    web.routes = runs[0]

    def restart_and_wait(heard):
        if heard.seconds > 2:
            web.routes = runs[1]
        return heard.seconds > 4.4 or len(heard.troubles) > 3

    assert listen(web.url + "/a.m3u8", restart_and_wait, station=True).seconds > 4.4


def test_long_segments_lengthen_the_wait_before_offline(web, segments):
    serve_live(web, segments, lambda now: window(range(3)).replace(b"DURATION:1", b"DURATION:20"))
    listen(opened := source(web.url), lambda heard: heard.chunks)
    assert opened.offline_seconds > 30


def test_copy_protection_is_named(web):
    web.routes["/"] = b'#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://a"\n#EXTINF:2,\na\n'
    with pytest.raises(InputError, match="copy-protected"):
        listen(web.url, fast=True)


def test_the_variant_with_the_best_audio_and_least_video_comes_first():
    master = [
        *('#EXT-X-STREAM-INF:BANDWIDTH=900,CODECS="mp4a.40.2,avc1.4d"', "big"),
        *("#EXT-X-STREAM-INF:BANDWIDTH=500,RESOLUTION=4x3", "small"),
        *('#EXT-X-STREAM-INF:CODECS="mp4a.40.5",BANDWIDTH=48', "low"),
        *("#EXT-X-STREAM-INF:AVERAGE-BANDWIDTH=1,BANDWIDTH=128", "high"),
        '#EXT-X-MEDIA:TYPE=AUDIO,NAME="a,b",URI="track"',
        '#EXT-X-MEDIA:TYPE=SUBTITLES,URI="words"',
    ]
    assert [url[9:] for url in variants(master, "http://a/")] == ["track", "high", "low", "small", "big"]


def timed_titles(heard):
    found, seconds = {}, 0.0
    for delivery in heard:
        if isinstance(delivery, StreamTitle):
            found[delivery.text] = seconds
        seconds += getattr(delivery, "seconds", 0)
    return found


def id3(title, artist="Björk"):
    fields = [(b"TIT2", b"\1" + title.encode("utf-16")), (b"TPE1", b"\0" + artist.encode("latin-1"))]
    frames = b"".join(name + len(text).to_bytes(4) + bytes(2) + text for name, text in fields)
    return b"ID3\3\0\0\0\0" + bytes(divmod(len(frames), 128)) + frames


def test_titles_are_read_from_the_playlist(web, segments):
    texts = [
        "no desc",
        "A - One, Two",
        "",
        "A - One, Two",
        'title="It\'s "On"",artist="B",url="song_spot=\\"M\\""',
        "id=7",
    ]
    entries = "".join(f"#EXTINF:1.0,{text}\na{number}.ts\n" for number, text in enumerate(texts))
    web.routes = segments | {"/": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{entries}#EXT-X-ENDLIST\n".encode()}
    heard = listen(web.url)
    assert len(heard.titles) == 2
    assert timed_titles(heard) == pytest.approx({"A - One, Two": 1, 'B - It\'s "On"': 4}, abs=0.3)


@pytest.mark.parametrize("kind", ["ts", "packed", "fmp4"])
def test_titles_are_read_from_timed_id3(web, tmp_path, kind):
    routes = segment(tmp_path, *["-hls_segment_type", "fmp4"] * (kind == "fmp4"), "-hls_time", "2")
    title, at = "Jóga " + "la" * 99, 4
    if kind == "fmp4":
        box = b"emsg\1\0\0\0" + bytes(20) + b"https://aomedia.org/emsg/ID3\0\0" + id3(title)
        routes["/a2.m4s"] = (len(box) + 4).to_bytes(4) + box + routes["/a2.m4s"]
    for number in range(5 * (kind != "fmp4")):
        if old := routes.get(name := f"/a{number}.ts"):
            with av.open(io.BytesIO(old)) as given:
                if kind == "packed":
                    routes[name] = id3(title) * (number >= 2) + b"".join(map(bytes, given.demux()))
                    continue
                with av.open(new := io.BytesIO(), "w", "mpegts") as out:
                    audio, tags, at = (
                        out.add_stream_from_template(given.streams[0]),
                        out.add_data_stream("timed_id3"),
                        5,
                    )
                    for index, packet in enumerate(packet for packet in given.demux() if packet.size):
                        if (number, index) == (2, 43):
                            tag = av.Packet(id3(title))
                            tag.stream, tag.pts, tag.dts, tag.time_base = tags, packet.pts, packet.pts, packet.time_base
                            out.mux(tag)
                        packet.stream = audio
                        out.mux(packet)
            routes[name] = new.getvalue()
    web.routes = routes
    heard = listen(web.url + "/a.m3u8")
    assert timed_titles(heard) == pytest.approx({f"Björk - {title}": at}, abs=0.3)
    assert (heard.seconds, heard.losses) == (pytest.approx(8, abs=0.1), [])
    assert all(chunk.packets for chunk in heard.chunks)
