"""Counts each source's events, for the metrics."""

from collections import defaultdict
from weakref import WeakKeyDictionary

from stream_seg.events import Alarm, AnyEvent, Gap
from stream_seg.sinks.base import Hub, Sink, SourceStatus

Tallies = defaultdict[str, defaultdict[str, float]]

_by_hub: WeakKeyDictionary[Hub, Tallies] = WeakKeyDictionary()


def tallies(hub: Hub) -> Tallies:
    """By source: the count of each event type and of each alarm raised, and `lost_seconds`."""
    return _by_hub.setdefault(hub, defaultdict(lambda: defaultdict(float)))


class Tally(Sink):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._tallies = tallies(hub)

    def on_event(self, event: AnyEvent) -> None:
        counts = self._tallies[event.source]
        counts[event.event_type] += 1
        if isinstance(event, Gap):
            counts["lost_seconds"] += event.duration
        elif isinstance(event, Alarm):
            counts[event.alarm] += event.active

    def on_source_removed(self, source: SourceStatus) -> None:
        self._tallies.pop(source.name, None)
