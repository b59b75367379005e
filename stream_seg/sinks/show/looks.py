"""What a rule or a group of rules has put on show, where each firing replaces the one before."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stream_seg.events import Boundary, Cue, Upcoming
from stream_seg.sinks.base import SourceStatus
from stream_seg.sinks.show.output import Output, Parcel
from stream_seg.sinks.show.wire import Message

REMEMBERED_LOOKS = 16  # more than can wait for their confirmation at once
WATCH_SECONDS = 0.25  # less than any desk takes to restart
TOGETHER_SECONDS = 0.02  # one frame of a desk
RESEND_SECONDS = 1.0
RESENDS = 3  # a desk opens its port before it has loaded its show; more would overrule the operator for longer


@dataclass(eq=False, slots=True)
class Look:
    source: SourceStatus
    messages: Sequence[Message]
    change: Upcoming | Cue | Boundary | None = None
    parcel: Parcel | None = None  # the one that put it on show, which may be that of an equal look before it
    sent: bool = False  # whether the parcel is its own

    @property
    def lost(self) -> bool:
        """Whether it was to be sent, and never left."""
        return self.parcel is not None and self.parcel.dropped

    def follows(self, other: "Look") -> bool:
        """Whether it is for a later change in the same music."""
        if self.change is None or other.change is None or self.source is not other.source:
            return False
        return self.change.id != other.change.id and self.change.time > other.change.time


class Looks:
    """For buttons that may be toggles: what is on show is not sent again, since that would switch it off."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._history: list[Look] = []

    @property
    def current(self) -> Look | None:
        return next((look for look in reversed(self._history) if not look.lost), None)

    def show(self, look: Look, fresh_seconds: float) -> None:
        """A boundary may come after the next change's cue. Its look is then only one to go back to."""
        place = next((index for index, other in enumerate(self._history) if other.follows(look)), len(self._history))
        if self.current not in self._history[place:]:
            self._put_on(look, fresh_seconds)
        self._remember(look, place)

    def force(self, look: Look, fresh_seconds: float) -> None:
        """Send it whatever is on show."""
        look.change = None
        self._send(look, fresh_seconds)
        self._remember(look, len(self._history))

    def withdraw(self, look: Look) -> None:
        if look.sent and look.parcel is not None:
            self._output.withdraw(look.parcel)

    def forget(self, look: Look) -> None:
        if look in self._history:
            self._history.remove(look)

    def go_back_from(self, look: Look, fresh_seconds: float, *, despite_mute: bool) -> None:
        was_current = look is self.current
        self.forget(look)
        earlier = self.current
        if was_current and earlier is not None and earlier.messages != look.messages:
            self._output.submit(look.source.name, earlier.messages, fresh_seconds)

    def _put_on(self, look: Look, fresh_seconds: float) -> None:
        if (current := self.current) is not None and current.messages == look.messages:
            look.parcel = current.parcel
        else:
            self._send(look, fresh_seconds)

    def _send(self, look: Look, fresh_seconds: float) -> None:
        look.parcel, look.sent = self._output.submit(look.source.name, look.messages, fresh_seconds), True

    def _remember(self, look: Look, place: int) -> None:
        self._history.insert(place, look)
        del self._history[:-REMEMBERED_LOOKS]


class StateLooks(Looks):
    """For actions that set a state. Nothing is assumed about the desk: whenever in doubt, the look is sent again."""

    def __init__(self, output: Output, first_scene: Sequence[Message]) -> None:
        super().__init__(output)
        self._first_scene = first_scene
        self._last_parcel: Parcel | None = None
        # By source: what to send again in place of its look, or None while that look is the right one.
        self.stand_ins: dict[str, Callable[[], Sequence[Message] | None]] = {}

    @property
    def current(self) -> Look | None:
        """The look that should be on show, whether or not it has got there."""
        return self._history[-1] if self._history else None

    def go_back_from(self, look: Look, fresh_seconds: float, *, despite_mute: bool) -> None:
        was_current = look is self.current
        self.forget(look)
        if not self._history and self._first_scene:
            self._history.append(Look(look.source, self._first_scene))
        if was_current and (earlier := self.current) is not None:
            (self._send if despite_mute else self._put_on)(earlier, fresh_seconds)

    def forget_source(self, source: SourceStatus) -> None:
        self._history = [look for look in self._history if look.source is not source]
        self.stand_ins.pop(source.name, None)

    async def keep_on_show(self) -> None:
        """Send the look again after a mute, after the desk was away, and when it was dropped on its way."""
        troubles, owed, last_resent = self._output.troubles, 0, 0.0
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            troubles, troubles_before = self._output.troubles, troubles
            if (look := self.current) is None:
                continue
            if troubles != troubles_before:
                owed = RESENDS
            if look.source.muted:
                owed = max(owed, 1)
            elif (owed or look.lost) and time.monotonic() - last_resent >= RESEND_SECONDS:
                owed, last_resent = max(owed - 1, 0), time.monotonic()
                self._resend(look)
            else:
                self._output.probe()

    def _send(self, look: Look, fresh_seconds: float) -> None:
        """Of two looks that arrive together, QLC+ may keep the first, so only the second is sent."""
        super()._send(look, fresh_seconds)
        earlier, self._last_parcel = self._last_parcel, look.parcel
        if earlier and look.parcel and look.parcel.due - earlier.due < TOGETHER_SECONDS and not self._output.hub.fast:
            self._output.supersede(earlier)

    def _resend(self, look: Look) -> None:
        stand_in = self.stand_ins.get(look.source.name)
        if stand_in is None or (messages := stand_in()) is None:
            messages = look.messages
        look.parcel, look.sent = self._output.submit(look.source.name, messages, RESEND_SECONDS), True

    def _put_on(self, look: Look, fresh_seconds: float) -> None:
        if look.source.muted:
            look.parcel, look.sent = Parcel(look.source.name, look.messages, 0.0, 0.0, dropped=True), False
        else:
            self._send(look, fresh_seconds)
