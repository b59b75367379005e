"""Finds out what a URL leads to, listens to it, and tries again when that fails."""

import re
import threading
import time
from collections.abc import Generator, Iterator

from stream_seg.audio import Chunk
from stream_seg.backoff import Backoff
from stream_seg.clocks import steady
from stream_seg.config.source import SourceSettings
from stream_seg.config.urls import host_of
from stream_seg.errors import InputError
from stream_seg.sources.base import Delivery, StreamTitle, Trouble
from stream_seg.sources.network.client import Client, NetworkError, Reply
from stream_seg.sources.network.decoding import Feed, decode_feed
from stream_seg.sources.network.download import decode_download
from stream_seg.sources.network.hls import Hls
from stream_seg.sources.network.hls_playlist import MediaPlaylist, is_hls, media_playlist, variants
from stream_seg.sources.network.hls_stale import age_seconds
from stream_seg.sources.network.playlist import entries, is_playlist, is_web_page, read_playlist
from stream_seg.sources.network.probation import Arrival, Probation
from stream_seg.sources.network.splice import STALL_SECONDS, Splicer
from stream_seg.sources.network.thrift import LONGEST_PIECE_SECONDS, gathered

MAX_NESTING = 3
MAX_FAILED_LINKS = 20  # per attempt, however the playlists branch

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 10.0  # longer spares a server, and prolongs each outage
_STABLE_SECONDS = 15.0  # audio for this long resets the back-off
_ENDLESS_BYTES = 10**9  # some live servers announce a length, and make it huge
_SHORT_FILE_BYTES = 2**24  # none announces less than this
# Each chunk costs the same Python, whatever its length: stations need thrift, and a show needs speed.
_LONG_CHUNK_SECONDS, _SHORT_CHUNK_SECONDS = 0.5, 0.02
_LEISURE_SECONDS = 0.4  # between a monitor's reads: more saves CPU, and delays its events


class Listener:
    """Runs on a thread of its own. The source reads `hls.patience_seconds` from another."""

    def __init__(self, listed: list[list[str]], client: Client, settings: SourceSettings, *, fast: bool) -> None:
        """`listed` has the entries to play in turn, each with the URLs that offer it."""
        self._listed, self._client, self._fast = listed, client, fast
        self._monitoring, self._title_encoding = settings.analysis.detect == "items", settings.input.title_encoding
        self._station = settings.station and not fast
        self._chunk_seconds = _LONG_CHUNK_SECONDS if self._monitoring or fast else _SHORT_CHUNK_SECONDS
        self._longest_piece_seconds = min(LONGEST_PIECE_SECONDS, settings.alarms.offline_seconds / 5)
        self._probation = Probation()
        self.hls = Hls(client, _LONG_CHUNK_SECONDS)
        self._splicer = Splicer()
        self._was_live = self._heard = self._doubted = False
        self._mid_file = False  # part of a file has been passed on, so it cannot be started again
        self._failed_links = 0

    def doubt(self) -> None:
        self._doubted = self.hls.doubted = True

    def listen(self, stopped: threading.Event) -> Iterator[Delivery]:
        self._client.stopped = stopped
        backoff, title = Backoff(_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS), ""
        while not stopped.is_set():
            first_heard: float | None = None
            self._failed_links = 0
            self._client.cookies.clear()
            try:
                for delivery in self._follow_entries(self._listed, depth=0):
                    if isinstance(delivery, Chunk):
                        self._heard = True
                        first_heard = first_heard or time.monotonic()
                        if time.monotonic() - first_heard > _STABLE_SECONDS:
                            backoff.reset()
                    elif isinstance(delivery, StreamTitle):
                        if delivery.text == title:
                            continue
                        title = delivery.text
                    yield delivery
                if not self._heard:
                    raise NetworkError(f"{host_of(self._listed[0][0])} has no audio at this URL")
                return
            except NetworkError as error:
                if self._gives_up(error):
                    raise InputError(str(error)) from None
                self._was_live |= self._heard  # a jingle before the stream is not played again
                yield Trouble(str(error))
            stopped.wait(backoff.next_seconds())

    def _gives_up(self, error: NetworkError) -> bool:
        """A station, or any stream that was on air, may come back whatever its server says now."""
        return self._mid_file or (not self._was_live and not self._station and (self._fast or error.mistake))

    def _follow_entries(self, listed: list[list[str]], depth: int) -> Iterator[Delivery]:
        """Files play in turn. A link that fails gives way to the next, and then the attempt has failed."""
        failure: NetworkError | None = None
        for urls in listed:
            expect_live, failure_before = self._station or self._was_live or bool(failure), failure
            for url in urls:
                heard = False
                try:
                    for delivery in self._follow(url, depth, expect_live=expect_live):
                        heard |= isinstance(delivery, Chunk)
                        yield delivery
                except NetworkError as error:
                    failure = error if heard else failure or error
                    self._failed_links += 1
                    if self._failed_links >= MAX_FAILED_LINKS or self._mid_file:
                        raise failure from None
                else:
                    failure = failure_before
                    break
        if failure:
            raise failure

    def _follow(self, url: str, depth: int, *, expect_live: bool) -> Iterator[Delivery]:
        with self._client.get(url, {"Icy-MetaData": "1"}) as reply:
            if not is_playlist(reply):
                yield from self._play(reply, expect_live=expect_live)
                return
            lines = read_playlist(reply)
        if not is_hls(lines):
            listed = entries(lines, reply.url)
        elif urls := variants(lines, reply.url):
            listed = [urls]
        else:
            playlist = media_playlist(lines, reply.url)
            playlist.age_seconds = age_seconds(playlist, reply)
            yield from self._play_hls(reply.url, playlist, expect_live=expect_live)
            return
        if not listed:
            raise NetworkError(f"the playlist from {reply.host} lists no http(s) stream", mistake=True)
        if depth == MAX_NESTING:
            raise NetworkError(f"the playlists from {reply.host} nest more than {MAX_NESTING} deep", mistake=True)
        yield from self._follow_entries(listed, depth + 1)

    def _play_hls(self, url: str, playlist: MediaPlaylist, *, expect_live: bool) -> Iterator[Delivery]:
        if playlist.ended and not expect_live:
            yield from self._play_file(self.hls.follow(url, playlist, live=False))
            return
        for delivery in self.hls.follow(url, playlist, live=True):
            self._was_live |= isinstance(delivery, Chunk)
            yield delivery

    def _play(self, reply: Reply, *, expect_live: bool) -> Iterator[Delivery]:
        if is_web_page(reply):
            cause = f"{reply.host} sends a web page, not audio; use the stream's own URL, or its .m3u or .pls link"
            raise NetworkError(cause, mistake=True)
        radio = any(name.lower().startswith(("icy-", "ice-")) for name in reply.headers)
        seekable = reply.headers.get("Accept-Ranges", "none").lower() != "none"
        if reply.length is None:
            live = True
        elif self._station:  # its probation finds out what a doubtful answer is
            live = reply.length >= _SHORT_FILE_BYTES and (radio or not seekable)
        else:
            live = radio or (reply.length >= _ENDLESS_BYTES and not seekable)
        if live:
            yield from self._play_live(reply, radio=radio)
        elif expect_live:
            raise NetworkError(f"{reply.host} sends a file in place of the live stream")
        else:
            yield from self._play_file(decode_download(self._client, reply, _LONG_CHUNK_SECONDS))

    def _play_file(self, deliveries: Iterator[Delivery]) -> Iterator[Delivery]:
        for delivery in deliveries:
            self._mid_file |= isinstance(delivery, Chunk)
            yield delivery
        self._mid_file = False

    def _play_live(self, reply: Reply, *, radio: bool) -> Iterator[Delivery]:
        was_live, began = self._was_live, time.monotonic()
        self._probation.begin(reply.host, announced=radio and (self._heard or not self._doubted))
        try:
            seconds = yield from self._spliced(reply)
        except NetworkError:
            self._probation.end()
            yield from self._splicer.disconnected()
            raise
        yield from self._splicer.disconnected()
        if self._probation.end():
            raise NetworkError(f"{reply.host} sends a short recording in place of the live stream")
        # A file can come without a length too. It then ends in good order, long before its playing time is up.
        rushed = reply.chunked and seconds > 2 * (time.monotonic() - began)
        if radio or was_live or self._station or not (rushed or self._fast):
            raise NetworkError(f"{reply.host} closed the stream")

    def _spliced(self, reply: Reply) -> Generator[Delivery, None, float]:
        """Returns the seconds of audio that came."""
        interval = re.fullmatch(r"[0-9]{1,9}", reply.headers.get("icy-metaint", "").strip())
        feed = Feed(reply.read, self._client, reply.host, timed=True)
        deliveries = decode_feed(feed, self._chunk_seconds, int(interval[0]) if interval else 0, self._title_encoding)
        if leisurely := self._monitoring and not self._fast:
            deliveries = gathered(deliveries, reply, self._longest_piece_seconds)
        seconds = 0.0
        for delivery in deliveries:
            if feed.failure and steady() - feed.arrived_at > STALL_SECONDS:
                continue  # the decoder's last frames would pass for a sign of life; the burst or the gap has them
            if isinstance(delivery, Chunk):
                self._was_live = True
                seconds += delivery.seconds
            arrival = Arrival(delivery, feed.arrived_at, reply.waits)
            for passed in self._probation.push(arrival) if self._station else [arrival]:
                yield from self._splicer.push(*passed)
            # Audio that is left waiting would count as lost, a little at each reconnection.
            reply.leisure_seconds = _LEISURE_SECONDS if leisurely and not self._splicer.is_joining else 0.0
        return seconds
