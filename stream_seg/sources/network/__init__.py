"""Streams, files and playlists over HTTP(S). docs/radio.md describes what is understood."""

from collections.abc import AsyncGenerator
from pathlib import Path

from stream_seg.config.secrets import read_secret
from stream_seg.config.source import SourceSettings
from stream_seg.config.urls import is_url
from stream_seg.errors import InputError
from stream_seg.sources.base import Delivery, Source
from stream_seg.sources.network.client import Client, NetworkError
from stream_seg.sources.network.listener import Listener
from stream_seg.sources.network.playlist import MAX_PLAYLIST_BYTES, as_lines, entries
from stream_seg.sources.threaded import in_thread

_SHORTEST_TIMEOUT_SECONDS = 5.0  # a shorter one would drop connections that TCP is about to mend


class NetworkSource(Source):
    """An http(s) URL, or a local link file that lists some. With `fast`, a first failure is final."""

    measures_outages = True

    def __init__(self, settings: SourceSettings, fast: bool = False) -> None:
        super().__init__(settings)
        listed, login = _entries(settings), settings.input
        timeout_seconds = max(settings.alarms.offline_seconds, _SHORTEST_TIMEOUT_SECONDS)
        client = Client(listed[0][0], login.username, read_secret(login.password_file), login.ca_file, timeout_seconds)
        self._listener = Listener(listed, client, settings, fast=fast)

    @property
    def offline_seconds(self) -> float:
        return max(super().offline_seconds, self._listener.hls.patience_seconds)

    def doubt(self) -> None:
        self._listener.doubt()

    def read(self) -> AsyncGenerator[Delivery, None]:
        return in_thread(self._listener.listen, backlog=2)


def _entries(settings: SourceSettings) -> list[list[str]]:
    if is_url(settings.url):
        return [[settings.url.strip()]]
    path = Path(settings.url)
    try:
        with path.open("rb") as file:
            playlist = file.read(MAX_PLAYLIST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(playlist) > MAX_PLAYLIST_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_PLAYLIST_BYTES >> 20} MB for a playlist")
    try:
        listed = entries(as_lines(playlist, str(path)), "")
    except NetworkError as error:
        raise InputError(str(error)) from None
    if not listed:
        raise InputError(f"{path} lists no http(s) stream; name any local files as sources instead")
    return listed
