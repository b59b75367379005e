"""The show sinks."""

from stream_seg.sinks.base import Hub, Sink


def create(hub: Hub) -> list[Sink]:
    return []
