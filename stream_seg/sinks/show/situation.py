"""What is on in one source, as its events have told so far."""

from dataclasses import dataclass

from stream_seg.config.rules import CONDITIONS, RANGE_CONDITIONS, RuleSettings, listed
from stream_seg.events import AnyEvent, Beat, Boundary, Content, ContentKind, Energy, Tier

PULSE_SECONDS = 3.0  # with no beat for this long, there is no tempo


@dataclass(slots=True)
class Situation:
    """None stands for what is not known."""

    content: ContentKind | None = None
    energy: float | None = None
    tier: Tier | None = None
    bpm: float | None = None
    beat_confidence: float | None = None  # of the last beat, however long ago
    has_new_tier: bool = False  # the last event brought it
    _energy_tier: Tier | None = None
    _beat_time: float = 0.0

    def follow(self, event: AnyEvent) -> None:
        self.has_new_tier = isinstance(event, Energy) and event.tier != self._energy_tier
        if event.decided > self._beat_time + PULSE_SECONDS:
            self.bpm = None
        match event:
            case Content():
                self.content = event.content
            case Energy():
                self.energy, self.tier, self._energy_tier = event.value, event.tier, event.tier
            case Boundary() if event.energy is not None:
                self.energy, self.tier = event.energy, event.tier
            case Beat():
                self.bpm, self.beat_confidence, self._beat_time = event.bpm, event.confidence, event.time

    def recall(self, event: AnyEvent) -> None:
        """Follow an event that the rules did not see. To them, the next tier is still a new one."""
        self.follow(event)
        self._energy_tier = None

    def suits(self, rule: RuleSettings) -> bool:
        """What is not known meets no condition."""
        for key in RANGE_CONDITIONS:
            limits, value = rule.limits(key), getattr(self, key)
            if limits and (value is None or not limits[0] <= value <= limits[1]):
                return False
        return all(not getattr(rule, key) or getattr(self, key) in listed(getattr(rule, key)) for key in CONDITIONS)
