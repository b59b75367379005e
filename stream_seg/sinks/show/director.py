"""Chooses which of the six looks suits one source."""

import math
from collections.abc import Container

from stream_seg.events import AnyEvent, Boundary, Cancel, Content, Cue, Energy, Known, LookName
from stream_seg.sinks.show.situation import Situation

# A drop or a break that no change has ended by then gives way, since that change may have been missed.
LONGEST_SECONDS = 32.0
MOST_OPEN_CUES = 16
# A song's end sounds like a break at first. A band's last bars may be this much longer or shorter than its recording's.
ENDING_SECONDS = 8.0
# The beat stays this sure through a break, and fades after a song. If in doubt, a break waits for the pause to be told.
STEADY_CONFIDENCE = 0.995
DOUBT_SECONDS = 3.5
FAINT_ENERGY = 0.1  # 23 dB down; breaks in music stay above it
NEW_ENERGY_SECONDS = 0.5  # an energy that comes sooner after a mark is of the bar before it

LOOK_OF_KIND: dict[str, LookName] = {"drop": "drop", "break": "break", "silence": "break"}
TALK = ("speech", "applause")


class Director:
    """`situation` has followed each event before this does."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._cues: dict[str, Cue] = {}  # those still open, by id
        self._boundary: Boundary | None = None
        self._paused_time = -math.inf  # the last at which no song was on
        self._recording_end = -math.inf  # when a known one last played to its end
        self._doubted_until = -math.inf  # for the boundary, if it is a break
        self._energy_time: float | None = None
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
                cue, self._boundary = self._cues.pop(event.id, None), event
                self._owes_look |= cue is None and self._latest_change is event
                is_doubted = not (event.recording or (cue and cue.kind == "break")) and self._is_beat_fading
                self._doubted_until = event.decided + DOUBT_SECONDS if is_doubted else -math.inf
            case Energy():
                self._energy_time = event.time
            case Known() if not event.active and event.length - event.position < ENDING_SECONDS:
                self._recording_end = event.time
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
        if self._awaits_tier and (look == "peak" or look == self._shown == "calm"):
            return None
        is_due = look != self._shown or self._owes_look
        self._shown, self._owes_look = look, False
        return look if is_due else None

    def owe_look(self) -> None:
        """Something else is on show, so the next look is due even if it is the last one again."""
        self._shown = None

    @property
    def section_id(self) -> str | None:
        """That of the change which began the section that is playing. None between songs."""
        return change.id if self._is_song and (change := self._latest_change) else None

    @property
    def _is_song(self) -> bool:
        """The energy is asked first, since it runs on through a rap that is taken for speech."""
        situation = self._situation
        if self._energy_time is None:
            return situation.content in (None, "music")
        return bool(situation.energy) and not (situation.content == "silence" and self._is_faint)

    @property
    def _is_faint(self) -> bool:
        return self._situation.energy is not None and self._situation.energy < FAINT_ENERGY

    @property
    def _is_beat_fading(self) -> bool:
        return self._situation.beat_confidence is not None and self._situation.beat_confidence < STEADY_CONFIDENCE

    @property
    def _awaits_tier(self) -> bool:
        """A mark is cued before any of its section is heard. Only a step down to `calm` is safe to take on time."""
        change = self._latest_change
        if not (isinstance(change, Cue) and change.recording) or self._energy_time is None:
            return False
        return self._energy_time < change.time + NEW_ENERGY_SECONDS

    @property
    def _latest_change(self) -> Cue | Boundary | None:
        changes: list[Cue | Boundary] = [*self._cues.values(), *([self._boundary] if self._boundary else [])]
        return max(changes, key=lambda change: change.time, default=None)

    def _suitable(self) -> list[LookName]:
        """The best first."""
        pause: list[LookName] = [self._pause_look, "idle"]
        music: list[LookName] = ["peak", "calm"] if self._situation.tier == "peak" else ["calm"]
        looks = music if self._is_song else pause
        change = self._latest_change
        if (
            change is None
            or change.kind not in LOOK_OF_KIND
            or change.time <= max(self._paused_time, self._time - LONGEST_SECONDS)
        ):
            return looks
        if change.kind == "drop":
            return ["drop", *looks]
        if not self._is_song:
            return pause
        if not change.recording and abs(change.time - self._recording_end) < ENDING_SECONDS:
            return pause if change.kind == "silence" or self._is_faint else ["calm"]
        if change is self._boundary and self._time < self._doubted_until:
            return pause if self._is_faint else music
        return ["break", *music]
