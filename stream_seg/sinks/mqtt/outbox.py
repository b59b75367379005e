"""What waits for the broker, in bounded memory, and what becomes of it after an outage."""

import asyncio
from collections import deque
from collections.abc import Container
from dataclasses import dataclass, field
from enum import Enum, auto

from stream_seg.clocks import steady
from stream_seg.sinks.base import OutputStatus

# A cue or a beat older than this would do more harm on stage than its absence.
STALE_SECONDS = 0.5
LATE_SECONDS = 2.0
_MOST_PERISHABLES = 1024


class Keep(Enum):
    BRIEFLY = auto()  # dropped when stale
    NEWEST = auto()  # a newer one on its topic replaces it
    ALWAYS = auto()  # delivered however late, while it fits the queue


@dataclass(slots=True, eq=False)
class Message:
    topic: str
    payload: bytes
    keep: Keep
    retain: bool = False
    is_event: bool = True
    change: str | None = None  # the id, for the events of a change that are not final
    held_up: bool = False
    due: float = field(default_factory=steady)  # when it would have left, had nothing held it or its audio up
    order: int = 0

    @property
    def lateness(self) -> float:
        return steady() - self.due

    @property
    def qos(self) -> int:
        # With QoS 1, the broker would store moments for absent subscribers, and fire them on their return.
        return 0 if self.keep is Keep.BRIEFLY or self.change else 1


class Outbox:
    """With `lossless`, nothing goes stale by the clock: the sender waits for room instead."""

    def __init__(self, capacity: int, status: OutputStatus, *, lossless: bool) -> None:
        self.filled = asyncio.Event()
        self._capacity, self._status, self._lossless = capacity, status, lossless
        self._perishable: deque[Message] = deque()
        self._durable: deque[Message] = deque()
        self._newest: dict[str, Message] = {}
        self._retained: dict[str, Message] = {}
        self._count = 0
        self._outage = False

    def __len__(self) -> int:
        return len(self._perishable) + len(self._durable) + len(self._newest)

    def give_up(self, unacknowledged: list[Message]) -> int:
        """Drop all that still waits, and return how many of them were events."""
        waiting = [*unacknowledged, *self._perishable, *self._durable, *self._newest.values()]
        self._perishable.clear()
        self._durable.clear()
        self._newest.clear()
        self._status.dropped += len(waiting)
        return sum(message.is_event for message in waiting)

    def holds_state(self, topic: str) -> bool:
        return topic in self._retained

    def put(self, message: Message) -> None:
        self._count += 1
        message.order, message.held_up = self._count, self._outage
        if message.retain:
            self._newest.pop(message.topic, None)
            self._retained.pop(message.topic, None)
            if message.payload:
                self._retained[message.topic] = message
        if message.keep is Keep.ALWAYS or (message.keep is Keep.NEWEST and self._lossless and not self._outage):
            self._durable.append(message)
            self._trim(self._durable, self._capacity)
        elif message.keep is Keep.NEWEST:
            self._newest[message.topic] = message
        else:
            self._perishable.append(message)
            self._trim(self._perishable, 0 if self._outage else self._capacity if self._lossless else _MOST_PERISHABLES)
        self.filled.set()

    def take(self) -> Message | None:
        """The oldest message that is still worth sending."""
        while self._perishable and self._perishable[0].lateness > STALE_SECONDS and not self._lossless:
            self._perishable.popleft()
            self._status.dropped += 1
        heads = (next(iter(queue), None) for queue in (self._perishable, self._durable, self._newest.values()))
        message = min(filter(None, heads), key=lambda head: head.order, default=None)
        if message is None:
            self.filled.clear()
        elif self._newest.get(message.topic) is message:
            del self._newest[message.topic]
        else:
            (self._perishable if message.keep is Keep.BRIEFLY else self._durable).popleft()
        return message

    def payload(self, message: Message) -> bytes:
        slow = not self._lossless and message.lateness > LATE_SECONDS
        if message.is_event and message.keep is Keep.ALWAYS and (message.held_up or slow):
            return message.payload[:-1] + b',"late":true}'
        return message.payload

    def forget(self, prefix: str, but: Container[str] = ()) -> None:
        """Delete the states under a topic from the broker."""
        for topic, last in list(self._retained.items()):
            if topic.startswith(prefix) and topic not in but:
                # A state that is published again at once then replaces its own deletion.
                self.put(Message(topic, b"", Keep.ALWAYS if last.is_event else Keep.NEWEST, True, is_event=False))

    def begin_outage(self, unacknowledged: list[Message]) -> None:
        if self._outage and not unacknowledged:
            return
        self._outage = True
        self._trim(self._perishable, 0)
        self._status.dropped += sum(message.keep is Keep.BRIEFLY for message in unacknowledged)
        waiting = (*unacknowledged, *self._durable)
        self._durable = deque(message for message in waiting if message.keep is Keep.ALWAYS)
        self._trim(self._durable, self._capacity)
        for message in self._durable:
            message.held_up = True

    def end_outage(self) -> None:
        """Queue each state again, since a broker may have restarted without them."""
        if self._outage:
            self._outage = False
            waiting = set(self._durable)
            for topic, message in self._retained.items():
                if message not in waiting:
                    self._count += 1
                    message.order, message.held_up = self._count, True
                    self._newest.pop(topic, None)
                    self._newest[topic] = message
        self.filled.set()

    def _trim(self, queue: deque[Message], length: int) -> None:
        while len(queue) > length:
            queue.popleft()
            self._status.dropped += 1
