"""Follows an HLS playlist. Its segments are numbered, so an outage shorter than the playlist loses nothing."""

import base64
import math
from collections import deque
from collections.abc import Iterator

import av

from stream_seg.audio import Chunk
from stream_seg.clocks import steady
from stream_seg.config.urls import host_of
from stream_seg.sources.base import Delivery, Loss, StreamTitle, Trouble
from stream_seg.sources.network.client import Client, NetworkError
from stream_seg.sources.network.decoding import Feed, decode_feed
from stream_seg.sources.network.hls_playlist import START_SEGMENTS, MediaPlaylist, Resource, Segment, media_playlist
from stream_seg.sources.network.hls_stale import StaleSegments
from stream_seg.sources.network.hls_titles import playlist_title, tag_titles
from stream_seg.sources.network.playlist import read_playlist
from stream_seg.sources.network.splice import DRIFT

MAX_SEGMENT_BYTES = 64 * 2**20
_RETRY_SECONDS = 0.5


class _Cut:
    """The decoder must start afresh here."""


_Piece = bytes | _Cut | Trouble


class _Run:
    """The bytes of successive segments, up to the next cut."""

    def __init__(self, pieces: Iterator[_Piece], first: bytes) -> None:
        self._pieces, self._data = pieces, memoryview(first)
        self.over = False

    def read(self, size: int) -> bytes:
        while not self._data and not self.over:
            piece = next(self._pieces, None)
            self.over = not isinstance(piece, bytes)
            self._data = memoryview(piece if isinstance(piece, bytes) else b"")
        part, self._data = self._data[:size], self._data[size:]
        return bytes(part)


class Hls:
    """Lasts through failed attempts, and remembers how far it got."""

    def __init__(self, client: Client, chunk_seconds: float) -> None:
        self._client, self._chunk_seconds = client, chunk_seconds
        self.patience_seconds = 0.0  # the longest normal wait for audio
        self.doubted = False  # whether the station was off air when it was last tried
        self._next_number: int | None = None
        self._stale = StaleSegments()
        self._position = 0.0  # seconds of segments taken or lost
        self._lag = math.inf  # the least of clock minus the position of the playlist's end
        self._run_start = self._run_end = 0.0  # the positions between which the present decoder was fed
        self._grew_at = -math.inf
        self._lost_seconds, self._loss_cause = 0.0, ""
        self._titles: deque[tuple[float, str]] = deque()  # by position: the decoder reads ahead of its audio
        self._is_tagged = False
        self._key = ("", b"")
        self._leftover: list[Delivery] = []  # the decoder's last frames, which would pass for a sign of life

    def follow(self, url: str, playlist: MediaPlaylist, *, live: bool) -> Iterator[Delivery]:
        """A live playlist is followed until that fails; another is read to its end."""
        pieces = self._pieces(self._live_segments(url, playlist) if live else iter(playlist.segments))
        for piece in pieces:
            if isinstance(piece, Trouble):
                yield piece
            elif isinstance(piece, bytes):
                # What is lost while this run is being read belongs after it.
                before, self._leftover = self._leftover, []
                before += [Loss(self._loss_cause, self._lost_seconds)] if self._loss_cause else []
                self._lost_seconds, self._loss_cause = 0.0, ""
                yield from before
                yield from self._decode(_Run(pieces, piece), host_of(url), live=live)

    def _decode(self, run: _Run, host: str, *, live: bool) -> Iterator[Delivery]:
        start, heard_seconds = self._run_start, 0.0
        feed = Feed(run.read, self._client, host, timed=False)
        try:
            for delivery in decode_feed(feed, self._chunk_seconds):
                due: list[Delivery] = []
                if isinstance(delivery, Chunk):
                    while self._titles and self._titles[0][0] < start + heard_seconds + delivery.seconds / 2:
                        due = [StreamTitle(self._titles.popleft()[1])]
                heard_seconds += (delivery.seconds or 0.0) if isinstance(delivery, Chunk | Loss) else 0.0
                if feed.failure and live:
                    self._leftover += [*due, delivery]
                else:
                    yield from [*due, delivery]
            if not run.over:
                raise NetworkError(f"a segment from {host} cannot be decoded")
        finally:
            # A decoder passes over a damaged segment without a word.
            if live and (unheard := self._run_end - start - heard_seconds) > 1.0 + 0.02 * heard_seconds:
                self._lost_seconds, self._loss_cause = self._lost_seconds + unheard, "damaged audio"

    def _lose(self, seconds: float, cause: str) -> None:
        self._position += seconds
        self._lost_seconds, self._loss_cause = self._lost_seconds + seconds, cause

    def _live_segments(self, url: str, playlist: MediaPlaylist) -> Iterator[Segment]:
        while True:
            # A segment is due each target duration, and the playlist is fetched twice as often.
            self.patience_seconds = 1.5 * playlist.target_seconds + 2.0
            fetched_at = steady()
            if playlist.segments and self._is_in_doubt(playlist) and not self._stale.knows(url):
                self._stale.note(url, playlist)
                self._grew_at = fetched_at
            if segments := self._new_segments(url, playlist, fetched_at):
                self._stale.forget(url)
                self._grew_at, self.doubted = fetched_at, False
                yield from segments
            elif not playlist.ended and fetched_at - self._grew_at > self.patience_seconds:
                self._stale.note(url, playlist)
                self.doubted |= bool(playlist.segments)
                raise NetworkError(f"the HLS playlist from {host_of(url)} has stopped growing")
            if playlist.ended:
                raise NetworkError(f"{host_of(url)} has ended the stream")
            self._client.stopped.wait(fetched_at + playlist.target_seconds / 2 - steady())
            with self._client.get(url) as reply:
                lines = read_playlist(reply)
            playlist = media_playlist(lines, reply.url, self._next_number or 0)

    def _new_segments(self, url: str, playlist: MediaPlaylist, now: float) -> list[Segment]:
        listed, expected = self._stale.others(url, playlist), self._next_number
        if not listed:
            return []
        # A cache may serve an older playlist for a moment; one that stays behind has been started anew.
        restarted = expected is not None and listed[-1].number < expected - 1
        restarted = restarted and now - self._grew_at > self.patience_seconds
        if expected is None or restarted:
            if playlist.ended:  # a recording, or what a stopped encoder left
                return []
            segments = listed[-START_SEGMENTS:]
        elif not (segments := [segment for segment in listed if segment.number >= expected]):
            return []
        seconds = sum(segment.seconds for segment in segments)
        missing = now - self._lag - self._position - seconds
        skipped = 0 if expected is None or restarted else segments[0].number - expected
        by_number = skipped * seconds / len(segments)
        if skipped and abs(by_number - missing) < self.patience_seconds:
            self._lose(by_number, "segments left the playlist unread")
        elif restarted or skipped or missing > self.patience_seconds:
            self._lose(max(0.0, missing), "the stream was interrupted")
        self._next_number = segments[0].number
        self._lag = min(self._lag + DRIFT * seconds, now - self._position - seconds)
        return segments

    def _is_in_doubt(self, playlist: MediaPlaylist) -> bool:
        """Whether it may have stopped before it was first read. To be wrong costs its backlog, and a segment's wait."""
        if (expected := self._next_number) is None:
            return self.doubted or playlist.age_seconds > self.patience_seconds
        return self.doubted and not playlist.segments[0].number <= expected <= playlist.segments[-1].number + 1

    def _pieces(self, segments: Iterator[Segment]) -> Iterator[_Piece]:
        header: Resource | None = None
        running = False
        for segment in segments:
            if running and (segment.discontinuous or segment.header != header or self._loss_cause):
                running = False
                yield _Cut()
            try:
                data = self._fetch(segment.header) if segment.header and not running else b""
                data += self._fetch(segment.media)
            except NetworkError as error:
                if error.status not in (404, 410):
                    raise
                self._next_number = segment.number + 1
                self._lose(segment.seconds, "a segment is missing")
                yield from [_Cut()] if running else []
                running = False
                yield Trouble(f"{host_of(segment.media.url)} lacks segments that the playlist names")
                continue
            if not running:
                self._run_start = self._position
            self._next_number, header, running = segment.number + 1, segment.header, True
            self._note_titles(segment, data)
            self._position = self._run_end = self._position + segment.seconds
            yield data

    def _note_titles(self, segment: Segment, data: bytes) -> None:
        """Once a stream has shown tags, its playlist's text is passed over, or the two would take turns."""
        titles = tag_titles(data)
        self._is_tagged |= bool(titles)
        if not self._is_tagged and (title := playlist_title(segment.text)):
            titles = [(0.0, title)]
        self._titles += ((self._position + min(seconds, segment.seconds), title) for seconds, title in titles)

    def _fetch(self, resource: Resource) -> bytes:
        try:
            data = self._download(resource.url, resource.byte_range)
        except NetworkError:  # a CDN often lists a segment a moment before it has it
            self._client.stopped.wait(_RETRY_SECONDS)
            data = self._download(resource.url, resource.byte_range)
        return _decrypted(data, self._current_key(resource.key_url), resource) if resource.key_url else data

    def _current_key(self, url: str) -> bytes:
        """Fetched for each segment: an encoder that restarts puts a new key at the old URL, and nothing tells of it."""
        try:
            self._key = url, self._download(url, None)
        except NetworkError:
            if self._key[0] != url:
                raise
        return self._key[1]

    def _download(self, url: str, byte_range: tuple[int, int] | None) -> bytes:
        headers = {"Range": f"bytes={byte_range[0]}-{sum(byte_range) - 1}"} if byte_range else {}
        with self._client.get(url, headers) as reply:
            data = reply.read_all("segment", MAX_SEGMENT_BYTES)
        return data[byte_range[0] : sum(byte_range)] if byte_range and reply.status == 200 else data


def _decrypted(data: bytes, key: bytes, resource: Resource) -> bytes:
    """Python has no AES, and FFmpeg offers its own only as a protocol."""
    options = {"key": key[:16].hex(), "iv": f"{resource.iv % 2**128:032x}", "protocol_whitelist": "crypto,data"}
    try:
        with av.open(f"crypto:data:a/b;base64,{base64.b64encode(data).decode()}", "r", "data", options) as clear:
            return b"".join(map(bytes, clear.demux()))
    except av.FFmpegError:
        raise NetworkError(f"the segments from {host_of(resource.url)} cannot be decrypted") from None
