"""Chooses which of the six looks suits one source."""

import math
from collections.abc import Container

from stream_seg.events import AnyEvent, Boundary, Cancel, Content, Cue, Energy, LookName
from stream_seg.sinks.show.situation import Situation

# A drop or a break that no change has ended by then gives way, since that change may have been missed.
LONGEST_SECONDS = 32.0
MOST_OPEN_CUES = 16

LOOK_OF_KIND: dict[str, LookName] = {"drop": "drop", "break": "break", "silence": "break"}
TALK = ("speech", "applause")


class Director:
    """`situation` has followed each event before this does."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._cues: dict[str, Cue] = {}  # those still open, by id
        self._boundary: Boundary | None = None
        self._paused_time = -math.inf  # the last at which no song was on
        self._has_energy = False
        self._pause_look: LookName = "idle"
        self._time = 0.0
        self._owes_look = False
        self._shown: LookName | None = None

    def follow(self, event: AnyEvent) -> None:
        self._time = event.decided
        match event:
            case Cue():
                self._cues[event.id] = event
                self._owes_look = True
                if len(self._cues) > MOST_OPEN_CUES:
                    del self._cues[next(iter(self._cues))]
            case Cancel():
                self._cues.pop(event.id, None)
            case Boundary():
                was_cued, self._boundary = self._cues.pop(event.id, None) is not None, event
                self._owes_look |= not was_cued and self._latest_change is event
            case Energy():
                self._has_energy = True
            case Content() if event.content != "music":
                self._pause_look = "talk" if event.content in TALK else "idle"
        if isinstance(event, Energy | Content):
            if not self._is_song:
                self._paused_time = max(self._paused_time, event.time)
            elif isinstance(event, Energy) and self._situation.content == "music":
                self._pause_look = "idle"

    def next_look(self, mapped: Container[LookName]) -> LookName | None:
        """The look to send now, if any. It is sent again at each change, which ends one that was chosen by hand."""
        look = next((look for look in self._suitable() if look in mapped), None)
        is_due = look != self._shown or self._owes_look
        self._shown, self._owes_look = look, False
        return look if is_due else None

    def owe_look(self) -> None:
        """Something else is on show, so the next look is due even if it is the last one again."""
        self._owes_look = True

    @property
    def section_id(self) -> str | None:
        """That of the change which began the section that is playing. None between songs."""
        return change.id if self._is_song and (change := self._latest_change) else None

    @property
    def _is_song(self) -> bool:
        """The energy is asked first, since it runs on through a rap that is taken for speech."""
        situation = self._situation
        return bool(situation.energy) if self._has_energy else situation.content in (None, "music")

    @property
    def _latest_change(self) -> Cue | Boundary | None:
        changes: list[Cue | Boundary] = [*self._cues.values(), *([self._boundary] if self._boundary else [])]
        return max(changes, key=lambda change: change.time, default=None)

    def _suitable(self) -> list[LookName]:
        """The best first."""
        looks: list[LookName] = [self._pause_look, "idle"]
        if self._is_song:
            looks = ["peak", "calm"] if self._situation.tier == "peak" else ["calm"]
        change = self._latest_change
        if (
            change
            and change.kind in LOOK_OF_KIND
            and change.time > max(self._paused_time, self._time - LONGEST_SECONDS)
        ):
            return [LOOK_OF_KIND[change.kind], *looks]
        return looks
