"""What the pipeline asks of a sink, and what it offers one."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from stream_seg.analysis.known import Index, Place
from stream_seg.analysis.programme_watch import ProgrammeWatch
from stream_seg.audio import Chunk
from stream_seg.clocks import StreamClock, wall
from stream_seg.commands import Command
from stream_seg.config.settings import Settings
from stream_seg.config.source import SourceSettings
from stream_seg.events import Alarm, AnyEvent

SourceState = Literal["opening", "listening", "trouble", "ended"]
# After a restart, a fault gets this much longer than its alarm's delay to show that it is still there.
GRACE_SECONDS = 30.0


@dataclass(slots=True)
class OutputStatus:
    """How one output is doing, for the terminal, the page and the metrics."""

    name: str
    healthy: bool = True
    detail: str = ""  # a few words for the user; never a password
    sent: int = 0
    dropped: int = 0
    expected: bool = True  # False for a broker that nobody asked for and that has never answered: that is no fault


class _Indexed(Protocol):
    index: Index


class LibraryStatus(Protocol):
    indexing: tuple[int, int] | None
    """How many files are done, and of how many, while any are being indexed."""

    @property
    def library(self) -> _Indexed: ...

    async def indexed(self) -> None:
        """Wait until all that the folder held at the start is in the index."""


@dataclass(slots=True)
class SourceStatus:
    """How one source is doing. The pipeline keeps it current; sinks only read it."""

    settings: SourceSettings
    time: float = 0.0  # stream seconds so far
    state: SourceState = "opening"
    cause: str = ""  # of the trouble, or of an end that was a failure
    clock: StreamClock = field(default_factory=StreamClock)
    paced: bool = True  # False with --fast, where stream time has nothing to do with any clock
    duration_seconds: float | None = None
    level_dbfs: float = -120.0
    loudness_steps: deque[float] = field(default_factory=deque)  # K-weighted powers of 100 ms; the journal takes them
    sensitivity: float = 0.5
    muted: bool = False
    place: Place | None = None  # in the known recording that is playing
    library: LibraryStatus | None = None
    latest: dict[str, AnyEvent] = field(default_factory=dict)  # by event type
    alarms: dict[str, Alarm] = field(default_factory=dict)  # the active ones
    acknowledged: set[str] = field(default_factory=set)  # alarms that the operator knows of

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def faulty(self) -> bool:
        """Whether somebody should look at it."""
        return bool(self.alarms or self.cause)

    @property
    def acknowledged_alarms(self) -> set[str]:
        """Those of `acknowledged` that are active. After a restart, the others wait to be raised anew."""
        return self.acknowledged & self.alarms.keys()

    def had_time_to_raise(self, alarm: str) -> bool:
        """Whether a fault from before this run would have shown by now that it is still there.

        The first audio does not disprove `offline`: an HLS playlist that has stopped still has its last segments.
        """
        waited = self.time > self.settings.alarms.longest_delay_seconds(alarm) + GRACE_SECONDS
        return self.state == "listening" and waited

    @property
    def now(self) -> float:
        """The stream time that is sounding just now."""
        return self.clock.now if self.paced else self.time

    @property
    def epoch(self) -> float:
        """The Unix time of stream time 0, as things stand. It follows drift, lasting lag and the wall clock's steps."""
        return self.unix_time(0.0) if self.settings.input.start else self.clock.origin + wall.offset

    def unix_time(self, stream_time: float) -> float:
        if start := self.settings.input.start:
            return start.timestamp() + stream_time
        return self.clock.origin_at(stream_time) + stream_time + wall.offset

    def lateness(self, stream_time: float) -> float:
        """How long ago that moment sounded. Every output judges by this, and by nothing else, what is too old."""
        return max(self.clock.now - stream_time, 0.0) if self.paced else 0.0


class Hub(Protocol):
    """The running process as a sink sees it. Call it on the event loop only."""

    @property
    def settings(self) -> Settings: ...

    @property
    def fast(self) -> bool:
        """Whether files run at full speed, so that stream time outruns the clock."""

    @property
    def sources(self) -> Mapping[str, SourceStatus]: ...

    @property
    def outputs(self) -> Sequence[OutputStatus]: ...

    @property
    def under_way(self) -> asyncio.Event:
        """Set once start-up is over, so that no mistake in the settings is still to be found."""

    def stop(self) -> None:
        """End the run, as Ctrl-C does."""

    async def reload(self, settings: Settings, commit: Callable[[], Awaitable[None]] | None = None) -> None:
        """Take over new sources and show control. `commit` is awaited between checking them and the first change."""

    def command(self, command: Command) -> None:
        """Carry out an operator's command, and pass it to every sink."""

    def programme_of(self, name: str) -> ProgrammeWatch | None:
        """The watch over this source's programme, if it has one."""

    def is_acknowledged(self, alarm: Alarm) -> bool:
        """Whether the operator knows of this active alarm, be it a source's or a sink's own."""

    def emit(self, event: AnyEvent) -> None:
        """Send an event of a sink's own, such as the alarm for a full disk; its timestamp is filled in."""

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Queue an MQTT message. A retained one is sent again after each reconnection; an empty one deletes it."""

    def subscribe(self, topic: str, receive: Callable[[bytes], None]) -> None:
        """Call `receive` with each new MQTT message on exactly this topic."""


class Sink:
    """An output. The `on_` methods run in the audio's path: they queue and return, and `run` does the slow work.

    The constructor checks the settings and opens nothing, so that `run --check` can call it.
    """

    outputs: Sequence[OutputStatus] = ()

    def __init__(self, hub: Hub) -> None:
        self.hub = hub

    async def start(self) -> None:
        """Open ports and files, before any audio. A `StreamSegError` here stops the process with its message."""

    async def run(self) -> None:
        """Work until cancelled. A `StreamSegError` stops the process; after any other it is called again."""

    async def catch_up(self) -> None:
        """With `--fast`, awaited between chunks: return once there is room, so that nothing is dropped."""

    async def stop(self) -> None:
        """After the last event, while `run` still runs: deliver what is queued and close, within seconds."""

    def on_event(self, event: AnyEvent) -> None:
        pass

    def on_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        """A source's own audio from `chunk.start` on. A sound card's can come 0.2 s after the events that it caused."""

    def on_command(self, command: Command) -> None:
        pass

    def on_source_added(self, source: SourceStatus) -> None:
        pass

    def on_source_state(self, source: SourceStatus) -> None:
        """Its `state` or `cause` has changed, at the stream time `source.time`."""

    def on_clock_step(self, seconds: float) -> None:
        """The wall clock was set forward, or back if negative. All timestamps from now on follow it."""

    def on_source_removed(self, source: SourceStatus) -> None:
        """A reload took the source off the list. One whose settings changed is removed and added again.

        The `alarms` that it still has go on, and are those of its successor from the start, with no new event.
        """
