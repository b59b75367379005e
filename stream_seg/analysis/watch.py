"""Watches a source's own channels for faults, and measures the loudness of its items."""

from collections.abc import Sequence

from stream_seg.audio import Chunk
from stream_seg.config.source import SourceSettings
from stream_seg.events import AnyEvent


class Watch:
    def __init__(self, settings: SourceSettings) -> None:
        self._settings = settings

    def push(self, chunk: Chunk, time: float, epoch: float, events: Sequence[AnyEvent]) -> list[AnyEvent]:
        """Take a chunk of the chosen channels that begins at stream time `time`, and the events it caused.

        `epoch` is the Unix time of stream time 0. A jump in `time` is a gap.
        """
        return []

    def finish(self, events: Sequence[AnyEvent]) -> list[AnyEvent]:
        """The stream has ended with these last events."""
        return []
