"""Tells what a stopped HLS encoder left in its playlist from audio that is on air."""

from stream_seg.clocks import wall
from stream_seg.sources.network.client import Reply
from stream_seg.sources.network.hls_playlist import START_SEGMENTS, MediaPlaylist, Segment

# How far a live stream's dates may trail the server's clock. Less would make more of them wait for a new segment.
_ENCODER_LAG_SECONDS = 60.0
_REMEMBERED_PLAYLISTS = 32


def age_seconds(playlist: MediaPlaylist, reply: Reply) -> float:
    """How long ago it last grew, by the server's own clock where it can be. 0 if nothing tells."""
    now, changed = reply.unix_time("Date"), reply.unix_time("Last-Modified")
    # A server that makes the playlist for each request calls it new each time.
    if now is not None and changed is not None and changed < now:
        return now - changed
    if playlist.ends_at is None:
        return 0.0
    return max((now or wall.now()) - playlist.ends_at - _ENCODER_LAG_SECONDS, 0.0)


class StaleSegments:
    """Where each playlist stopped. A station's variants and mirrors are tried in turn, and may be numbered apart."""

    def __init__(self) -> None:
        self._last_numbers: dict[str, int] = {}

    def knows(self, url: str) -> bool:
        return _without_token(url) in self._last_numbers

    def note(self, url: str, playlist: MediaPlaylist) -> None:
        """All that it lists now is old."""
        if playlist.segments:
            self._last_numbers.setdefault(_without_token(url), playlist.segments[-1].number)
        if len(self._last_numbers) > _REMEMBERED_PLAYLISTS:
            del self._last_numbers[next(iter(self._last_numbers))]

    def forget(self, url: str) -> None:
        self._last_numbers.pop(_without_token(url), None)

    def others(self, url: str, playlist: MediaPlaylist) -> list[Segment]:
        """Its segments that are not known to be old."""
        listed, last = playlist.segments, self._last_numbers.get(_without_token(url))
        if last is None or (listed and listed[-1].number < last - START_SEGMENTS):  # or it has been started anew
            return listed
        return [segment for segment in listed if segment.number > last]


def _without_token(url: str) -> str:
    return url.partition("?")[0]
