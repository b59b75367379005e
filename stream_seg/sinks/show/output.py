"""What all outputs share: a bounded queue, the delay, reconnection, and letting go of every button."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stream_seg import system
from stream_seg.commands import Command, Mute
from stream_seg.config.outputs import OutputSettings
from stream_seg.events import Beat
from stream_seg.sinks.base import Hub, OutputStatus, Sink
from stream_seg.sinks.show.wire import Message

log = logging.getLogger(__name__)

QUEUE_MESSAGES = 1_024  # a minute of beats and cues behind the longest delay
RETRY_SECONDS = 0.5  # less than a cue stays fresh, so a desk that has just come back still gets it
CHECK_SECONDS = 1.0  # how soon an idle output notices that its peer has gone
DRAIN_SECONDS = 3.0  # how long the last messages may hold up the exit


class Rejection(Exception):
    """One message failed, and the next can be tried at once."""


@dataclass(eq=False, slots=True)
class Parcel:
    """The messages of one firing. Times are `perf_counter`'s, since `monotonic` is coarse on Windows."""

    source: str
    messages: Sequence[Message]
    due: float
    expires: float
    began: bool = False
    dropped: bool = False


@dataclass(slots=True)
class _Hold:
    parcel: Parcel
    until: float


class ShowStatus(OutputStatus):
    """The status of an output that the user has named."""

    look = ""  # the last that left
    looks_sent = 0


class Output(Sink):
    """Subclasses implement `send`, and `connect`, `check` and `close` as needed. They report failure as `OSError`."""

    spacing_seconds = 0.0

    def __init__(self, hub: Hub, name: str, settings: OutputSettings, peer: str) -> None:
        super().__init__(hub)
        self.name, self.settings, self._peer = name, settings, peer
        self.status = ShowStatus(name, detail=peer)
        self.outputs = (self.status,)
        self._queue: deque[tuple[Parcel, Message]] = deque()
        self._held: dict[bytes, _Hold] = {}  # by the message that releases it
        self._changed = asyncio.Event()
        self._settled = asyncio.Event()  # nothing waits, or waiting is of no use
        self._settled.set()
        self._told_of_lateness = False
        self.troubles = 0  # how often the peer was found away or refused something

    async def start(self) -> None:
        """The user's name may be that of one of the process's own outputs, and metrics need the two told apart."""
        while any(other is not self.status and other.name == self.status.name for other in self.hub.outputs):
            self.status.name = f"show.{self.status.name}"

    async def connect(self) -> None:
        pass

    async def send(self, content: Any) -> None:
        raise NotImplementedError

    def check(self) -> None:
        """Called before each message and while idle."""

    def probe(self) -> None:
        """Called while a look is kept on show, for outputs that would not otherwise notice their peer's restart."""

    def close(self) -> None:
        pass

    def on_beat(self, beat: Beat, fresh_seconds: float, early_seconds: float) -> None:
        """A beat, `early_seconds` before it is due here (negative once past), for outputs that keep time."""

    def submit(self, source: str, messages: Sequence[Message], fresh_seconds: float) -> Parcel:
        """Queue messages, which are dropped unless they can leave within `fresh_seconds` of their time."""
        due = time.perf_counter() + (0.0 if self.hub.fast else self.settings.delay_seconds)
        parcel = Parcel(source, messages, due, math.inf if self.hub.fast else due + fresh_seconds)
        self._queue.extend((parcel, message) for message in messages)
        while len(self._queue) > QUEUE_MESSAGES:
            self._drop(self._queue.popleft()[0])
        if self.status.healthy:
            self._settled.clear()
        self._changed.set()
        return parcel

    def note_late(self, event_type: str) -> None:
        """A rule has passed over a late event. Without a word, a source that is always late would seem dead."""
        self.status.dropped += 1
        if not self._told_of_lateness:
            self._told_of_lateness = True
            log.warning("output %s: ignored a late %s; a rule's late_seconds sets the limit", self.name, event_type)

    def withdraw(self, parcel: Parcel) -> None:
        """Take back what has not left yet, and let go of what it holds down."""
        parcel.dropped = parcel.dropped or not parcel.began
        for hold in self._held.values():
            if hold.parcel is parcel:
                hold.until = 0.0
        self._changed.set()

    def supersede(self, parcel: Parcel) -> None:
        """Leave out what has not begun, because a later parcel makes it pointless. That is no loss to count."""
        if not parcel.began:
            parcel.dropped = True
            self._queue = deque(entry for entry in self._queue if entry[0] is not parcel)

    def on_command(self, command: Command) -> None:
        if isinstance(command, Mute) and command.muted:
            for parcel in [*(parcel for parcel, _ in self._queue), *(hold.parcel for hold in self._held.values())]:
                if command.concerns(parcel.source):
                    self.withdraw(parcel)
            self._queue = deque(entry for entry in self._queue if not command.concerns(entry[0].source))

    def name_peer(self, peer: str) -> None:
        """For outputs that learn only as they run whom they reach."""
        self._peer = peer
        if self.status.healthy:
            self.status.detail = peer

    def report(self, trouble: str | None) -> None:
        """Say how the peer is doing. The user hears of changes only."""
        self.troubles += bool(trouble)
        if trouble and self.status.healthy:
            log.warning("output %s (%s): %s", self.name, self._peer, trouble)
        elif not trouble and not self.status.healthy:
            log.info("output %s (%s) works again", self.name, self._peer)
        self.status.healthy = not trouble
        self.status.detail = f"{self._peer}: {trouble}" if trouble else self._peer

    async def run(self) -> None:
        while True:
            try:
                await self.connect()
                await self._work()
            except OSError as error:
                self.report(describe(error))
            finally:
                self.close()
            self._discard_stale()
            self._settled.set()
            await asyncio.sleep(RETRY_SECONDS)

    async def catch_up(self) -> None:
        if self.status.healthy:
            await self._settled.wait()

    async def stop(self) -> None:
        await self._settle(DRAIN_SECONDS)
        while self._queue:
            self._drop(self._queue.popleft()[0])
        for hold in self._held.values():
            hold.until = 0.0
        await self._settle(1.0)

    async def _settle(self, timeout_seconds: float) -> None:
        if self._queue or self._held:
            self._settled.clear()
            self._changed.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), timeout_seconds)

    async def _work(self) -> None:
        while True:
            self._changed.clear()
            self.check()
            self._discard_stale()
            now = time.perf_counter()
            release = min(self._held, key=lambda message: self._held[message].until, default=None)
            release_due = math.inf if release is None else self._held[release].until
            press_due = self._queue[0][0].due if self._queue else math.inf
            if release is not None and release_due <= now:
                await self._release(release)
            elif press_due <= now:
                again = self._queue[0][1].release
                if again in self._held:  # desks re-arm only once a button is up
                    await self._release(again)
                else:
                    await self._press(*self._queue.popleft())
            else:
                if not self._queue and not self._held:
                    self._settled.set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(release_due - now, press_due - now, CHECK_SECONDS)):
                        await self._changed.wait()
                continue
            if self.spacing_seconds:
                await asyncio.sleep(self.spacing_seconds)

    async def _press(self, parcel: Parcel, message: Message) -> None:
        parcel.began = True
        if message.release is not None:
            # Noted first: if sending fails halfway, the release follows on the next connection.
            hold_seconds = 0.0 if self.hub.fast else message.hold_seconds
            self._held[message.release] = _Hold(parcel, time.perf_counter() + hold_seconds)
        try:
            await self.send(message.content)
        except Rejection as rejection:
            self._drop(parcel)
            self.report(str(rejection))
            if self.hub.fast:
                self._settled.set()
        except OSError:
            self._drop(parcel)
            raise
        else:
            self.status.sent += 1
            if message.look:
                self.status.look, self.status.looks_sent = message.look, self.status.looks_sent + 1

    async def _release(self, release: bytes) -> None:
        await self.send(release)
        del self._held[release]

    def _discard_stale(self) -> None:
        now = time.perf_counter()
        while self._queue and (self._queue[0][0].dropped or self._queue[0][0].expires < now):
            self._drop(self._queue.popleft()[0])

    def _drop(self, parcel: Parcel) -> None:
        parcel.dropped = True
        self.status.dropped += 1


def describe(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "nothing is listening there"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return (system.error_words(error.errno) if error.errno and error.errno > 0 else error.strerror) or str(error)
