"""Picks the kind of source for a SOURCE argument. Each is imported only when it is used, to start quickly."""

import time

from stream_seg.config.names import DEVICE_PREFIX, is_stream
from stream_seg.config.source import SourceSettings
from stream_seg.errors import SettingsError
from stream_seg.sources.base import Source


def create_source(settings: SourceSettings, *, fast: bool) -> Source:
    if start := settings.input.start:
        if not fast:
            raise SettingsError("a start time is for an archive file; add --fast")
        if not 1971 <= start.year < 3_000 or start.timestamp() > time.time():
            raise SettingsError(f"the start time of {settings.name} must lie between 1971 and now")
    url = settings.url.lower()
    if url.startswith(DEVICE_PREFIX):
        from stream_seg.sources.device.source import DeviceSource

        return DeviceSource(settings)
    if is_stream(url):
        from stream_seg.sources.network import NetworkSource

        return NetworkSource(settings, fast=fast)
    if url == "-":
        from stream_seg.sources.stdin import StdinSource

        return StdinSource(settings, fast=fast)
    from stream_seg.sources.file import FileSource

    return FileSource(settings, fast=fast)
