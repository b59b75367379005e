"""One rule at work on one source's events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from stream_seg.config.actions import Action
from stream_seg.config.rules import EQUALITY_FILTERS, EXAMPLES, RuleSettings, fields_of, listed
from stream_seg.config.template import Fields
from stream_seg.events import AnyEvent, Beat, Boundary, Cancel, Content, Cue, Energy, Upcoming
from stream_seg.sinks.base import SourceStatus
from stream_seg.sinks.show.looks import Look, Looks
from stream_seg.sinks.show.metronome import Metronome
from stream_seg.sinks.show.names import Names, folded_names, is_for_one_section, recording_spellings
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.scenes import Choice, Scenes
from stream_seg.sinks.show.situation import Situation
from stream_seg.sinks.show.timeline import Timeline
from stream_seg.sinks.show.wire import Message, render

REMEMBERED_CHANGES = 64  # far more than can be open between their `upcoming` and their `boundary`


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule's settings with its actions parsed. All sources share it, and a group's rules share `looks`."""

    settings: RuleSettings
    output: Output
    send: Sequence[Action]
    undo: Sequence[Action]
    looks: Looks
    names: Names

    @property
    def is_by_name(self) -> bool:
        return bool(self.settings.name or self.settings.recording)

    def gives_way_to(self, other: "Rule") -> bool:
        """Only where their actions are known to replace each other. Elsewhere, one may be smoke and one a look."""
        mine, theirs = self.settings, other.settings
        are_looks = mine.group == theirs.group and bool(mine.group is not None or self.output.settings.looks)
        return are_looks and self.is_by_name and is_for_one_section(theirs) and not is_for_one_section(mine)

    def caption(self, event: AnyEvent, fields: Fields) -> str:
        """What the live page calls a firing. Those of every beat or bar, or beside an output's looks, would bury it."""
        is_constant = isinstance(event, Beat | Energy) and self.is_on(event)
        if is_constant or (self.output.settings.looks and not self.is_by_name):
            return ""
        if "scene" in fields:
            return f"scene {fields['scene']}"
        match event:
            case Upcoming() | Cue() | Boundary():
                return event.name or event.kind
            case Energy():
                return event.tier
            case Content():
                return event.content
        return event.event_type

    def is_on(self, event: AnyEvent, has_new_tier: bool = False) -> bool:
        triggers = listed(self.settings.on)
        if isinstance(event, Energy) and has_new_tier and "tier" in triggers:
            return True
        return event.event_type in triggers or (isinstance(event, Beat) and event.beat == 1 and "downbeat" in triggers)

    def disowns(self, change: Upcoming | Cue | Boundary) -> bool:
        """Whether the change has turned out to be of a kind or label that the rule is not for."""
        return self.is_on(change) and not self._matches(change, ("kind", "label"))

    def example_of(self, *, source: str, name: str, recording: str) -> Upcoming | Cue | Boundary | None:
        """A made-up start of that section, if the rule names it."""
        example = EXAMPLES[listed(self.settings.on)[0]]
        if not (self.is_by_name and isinstance(example, Upcoming | Cue | Boundary)):
            return None
        change = structs.replace(example, source=source, name=name, recording=recording)
        return change if self._matches(change, ("source", "name", "recording")) else None

    def passes(self, event: AnyEvent) -> bool:
        rule = self.settings
        if not self._matches(event, EQUALITY_FILTERS):
            return False
        if isinstance(event, Beat) and rule.every_bars and (event.bar - 1) % rule.every_bars:
            return False
        if rule.max_age_seconds is not None and event.decided - event.time > rule.max_age_seconds:
            return False
        min_confidence = rule.min_confidence
        if isinstance(event, Upcoming) and min_confidence is None:
            min_confidence = rule.min_strength  # a rule for big changes should not fire on every guess
        floors = {"strength": rule.min_strength, "confidence": min_confidence}
        return all(getattr(event, key, 1.0) >= floor for key, floor in floors.items() if floor is not None)

    def _matches(self, event: AnyEvent, keys: Sequence[str]) -> bool:
        return all(getattr(self.settings, key) is None or self._takes(event, key) for key in keys)

    def _takes(self, event: AnyEvent, key: str) -> bool:
        value, choices = getattr(event, key, None), getattr(self.settings, key)
        if key == "name" and isinstance(event, Upcoming | Cue | Boundary):
            return self.names.takes_section(self.settings, event.name, event.recording)
        if key in ("name", "recording"):  # a `known` event's name is that of its recording
            return not folded_names(choices).isdisjoint(recording_spellings(str(value)))
        return value in listed(choices)


@dataclass(eq=False, slots=True)
class _Firing:
    """One occasion for the rule, from the wait for its moment until it can no longer be cancelled."""

    event: AnyEvent
    waiting: bool = True
    muted: bool = False
    fields: Fields | None = None
    choice: Choice | None = None
    look: Look | None = None
    fired_before: float = -math.inf
    fired: float = -math.inf


class RuleRunner:
    def __init__(
        self, rule: Rule, source: SourceStatus, timeline: Timeline, metronome: Metronome, situation: Situation
    ) -> None:
        self._rule, self._settings, self._source = rule, rule.settings, source
        self._timeline, self._metronome, self._situation = timeline, metronome, situation
        self._scenes = Scenes(len(rule.settings.scenes))
        self._changes: dict[str, _Firing] = {}  # by id
        self._last_fired = -math.inf
        self._last_test: _Firing | None = None
        self._rivals: list[RuleRunner] = []

    def give_way_among(self, runners: Sequence["RuleRunner"]) -> None:
        if self._rule.is_by_name:
            self._rivals = [runner for runner in runners if self._rule.gives_way_to(runner._rule)]

    def on_event(self, event: AnyEvent) -> None:
        # A look that can be sent again is followed through a mute, and held back until its end.
        muted = self._source.muted and not self._settings.resend
        if isinstance(event, Upcoming | Cue | Boundary):
            self._on_change(event, muted)
            return
        if isinstance(event, Cancel) and (firing := self._changes.get(event.id)) and self._cancel(firing, muted):
            del self._changes[event.id]
        if not muted and self._rule.is_on(event, self._situation.has_new_tier) and self._passes(event):
            # A new tier holds until the next, but each bar's energy is soon out of date.
            goes_stale = event.perishable or (event.superseded and self._rule.is_on(event))
            self._begin(_Firing(event), self._fresh_seconds(event) if goes_stale else math.inf)

    def recall(self, change: Cue | Boundary) -> None:
        """After a reload, take over the section that is playing if the rule names it. A toggle is not sent again."""
        rule, settings = self._rule, self._settings
        if not rule.is_by_name or change.id in self._changes or not (rule.is_on(change) and self._passes(change)):
            return
        self._changes[change.id] = firing = _Firing(change, waiting=False)
        if settings.scenes:  # nothing says which of them is on show
            firing.look = Look(self._source, (), change)
        elif settings.resend:
            self._fire(firing, settings.late_seconds)
        else:
            firing.fields = fields_of(change)
            firing.look = self._look(change, firing.fields)
            firing.look.sent = True

    def retract(self, event: AnyEvent) -> None:
        """Take back a group's look that the event shows to be wrong. Every rule has had its turn to replace it."""
        if self._settings.group is None or not isinstance(event, Cue | Boundary) or not self._rule.disowns(event):
            return
        firing = self._changes.get(event.id)
        if firing is not None and firing.look is not None:
            if firing.look is not self._rule.looks.current:
                self._rule.looks.forget(firing.look)
                self._give_back(firing)
            elif self._settings.undo == "previous":
                self._cancel(firing, self._source.muted and not self._settings.resend)
            del self._changes[event.id]

    def on_beat(self, beat: Beat, fresh_seconds: float) -> None:
        if self._rule.is_on(beat) and self._passes(beat):
            self._fire_unless_too_soon(_Firing(beat), fresh_seconds, beat.time)

    def on_test(self, event: AnyEvent) -> None:
        """Fire at once, whatever the timing keys and the conditions say."""
        if isinstance(event, Cancel) and self._last_test is not None:
            self._cancel(self._last_test, muted=False, is_test=True)
            self._last_test = None
        if self._rule.is_on(event, has_new_tier=True) and self._rule.passes(event):
            self._last_test = _Firing(event, waiting=False)
            self._fire(self._last_test, math.inf, is_test=True)

    def test_section(self, name: str, recording: str) -> None:
        """Fire if the rule names that section, whatever its other filters say."""
        example = partial(Rule.example_of, source=self._source.name, name=name, recording=recording)
        if (change := example(self._rule)) and not any(example(rival._rule) for rival in self._rivals):
            self._fire(_Firing(change, waiting=False), math.inf, is_test=True)

    def is_about_to_name(self, event: AnyEvent) -> bool:
        """Whether `on_event` will give the section that begins a look by name, at once."""
        rule = self._rule
        return rule.is_by_name and not self._settings.wait_for_downbeat and rule.is_on(event) and self._passes(event)

    def look_by_name(self, change_id: str) -> Sequence[Message] | None:
        """What may be sent again, if the rule is for certain sections of known recordings and this is one of them."""
        settings, firing = self._settings, self._changes.get(change_id)
        if firing is None or not self._rule.is_by_name:
            return None
        if settings.group is not None:  # it resends by itself, or its buttons may be toggles
            return () if firing.look and (settings.resend or not firing.look.lost) else None
        if firing.muted and not settings.scenes:
            return self._look(firing.event, fields_of(firing.event)).messages
        return firing.look.messages if firing.look else None

    def clear(self) -> None:
        """Give up what waits. A change that has happened is spent; one that was only expected may yet fire."""
        for change, firing in list(self._changes.items()):
            if firing.waiting and isinstance(firing.event, Upcoming):
                del self._changes[change]
            firing.waiting = False

    def _passes(self, event: AnyEvent) -> bool:
        if not (self._rule.passes(event) and self._situation.suits(self._settings)):
            return False
        return not (
            isinstance(event, Upcoming | Cue | Boundary) and any(rival._claims(event) for rival in self._rivals)
        )

    def _claims(self, change: Upcoming | Cue | Boundary) -> bool:
        """Whether the rule has fired for the change, or will by the time that it happens."""
        if (firing := self._changes.get(change.id)) and not firing.waiting:
            return firing.look is not None or firing.muted
        is_awaited = firing is not None or (isinstance(change, Upcoming) and "cue" in listed(self._settings.on))
        return (is_awaited or self._rule.is_on(change)) and self._passes(change)

    def _on_change(self, event: Upcoming | Cue | Boundary, muted: bool) -> None:
        earlier = self._changes.get(event.id)
        passes = self._passes(event)
        wanted = passes and self._rule.is_on(event)
        if earlier is not None and not earlier.waiting:
            if isinstance(event, Boundary) and earlier.choice is not None and self._settings.remember:
                self._scenes.confirm(earlier.choice, event.label)
            if self._settings.group is not None and self._rule.is_on(event) and not self._rule.disowns(event):
                self._correct(earlier, event, muted)
            return
        fresh_seconds = self._fresh_seconds(event)
        if wanted and fresh_seconds <= 0 and not muted:
            self._rule.output.note_late(event.event_type)
        if earlier is not None:
            if passes and (not wanted or fresh_seconds <= 0):
                return
            # What is known now replaces what was expected.
            earlier.waiting = False
            del self._changes[event.id]
        if wanted and fresh_seconds > 0 and not (muted and isinstance(event, Upcoming)):
            self._changes[event.id] = firing = _Firing(event, waiting=not muted, muted=muted)
            if len(self._changes) > REMEMBERED_CHANGES:
                del self._changes[next(iter(self._changes))]
            self._begin(firing, fresh_seconds)

    def _fresh_seconds(self, event: AnyEvent) -> float:
        """How much longer the event is worth acting on."""
        if self._settings.resend and isinstance(event, Boundary):  # its look is right until the next change
            return self._settings.late_seconds
        return self._settings.late_seconds - self._timeline.lateness(max(event.time, event.decided))

    def _begin(self, firing: _Firing, fresh_seconds: float) -> None:
        settings, event = self._settings, firing.event
        if fresh_seconds <= 0:
            return
        if isinstance(event, Upcoming):
            lead_seconds = settings.lead_seconds + settings.lead_beats * self._metronome.beat_seconds
            due = event.time - lead_seconds - self._rule.output.settings.lead_seconds
            self._timeline.at(due, partial(self._fire_after_wait, firing, max(due, self._timeline.now)))
        elif settings.wait_for_downbeat:
            self._metronome.at_downbeat(partial(self._fire_after_wait, firing))
        else:
            self._fire_unless_too_soon(firing, fresh_seconds, event.decided)

    def _fire_after_wait(self, firing: _Firing, due: float) -> None:
        """The timer itself may come late, after the process has stalled."""
        if (fresh_seconds := self._settings.late_seconds - self._timeline.lateness(due)) > 0:
            self._fire_unless_too_soon(firing, fresh_seconds, due)

    def _fire_unless_too_soon(self, firing: _Firing, fresh_seconds: float, moment: float) -> None:
        if not firing.waiting:
            return
        firing.waiting = False
        if not self._settings.min_interval_seconds or moment - self._last_fired >= self._settings.min_interval_seconds:
            firing.fired_before, firing.fired, self._last_fired = self._last_fired, moment, moment
            self._fire(firing, fresh_seconds)

    def _fire(self, firing: _Firing, fresh_seconds: float, is_test: bool = False) -> None:
        settings = self._settings
        firing.fields = fields = fields_of(firing.event)
        if settings.scenes:
            firing.choice = self._scenes.choose(str(fields["label"]) if settings.remember and not is_test else None)
            fields["scene"] = settings.scenes[firing.choice.scene]
        firing.look = self._look(firing.event, fields)
        if is_test or settings.group is None:
            self._rule.looks.force(firing.look, fresh_seconds)
        else:
            self._rule.looks.show(firing.look, fresh_seconds)

    def _correct(self, firing: _Firing, event: Upcoming | Cue | Boundary, muted: bool) -> None:
        """A later event of the change may give it another kind or letter, and so another look."""
        rule, wrong, fired = self._rule, firing.look, firing.fields
        if wrong is None or fired is None or (event.kind, event.label) == (fired["kind"], fired["label"]):
            return
        fields = {**fired, "kind": event.kind, "label": event.label}
        if isinstance(event, Boundary) and firing.choice is not None and self._settings.remember:
            fields["scene"] = self._settings.scenes[self._scenes.correct(firing.choice, event.label)]
        right = self._look(event, fields)
        if right.messages != wrong.messages and not muted and (fresh_seconds := self._fresh_seconds(event)) > 0:
            if wrong is rule.looks.current:
                rule.looks.withdraw(wrong)
            rule.looks.show(right, fresh_seconds)
            rule.looks.forget(wrong)
            firing.look, firing.fields = right, fields

    def _look(self, event: AnyEvent, fields: Fields) -> Look:
        caption = self._rule.caption(event, fields)
        messages = [replace(render(action, fields), look=caption) for action in self._rule.send]
        return Look(self._source, messages, event if isinstance(event, Upcoming | Cue | Boundary) else None)

    def _cancel(self, firing: _Firing, muted: bool, is_test: bool = False) -> bool:
        """Take the firing back as far as the rule allows, and return whether nothing is left of it."""
        rule, settings, look = self._rule, self._settings, firing.look
        firing.waiting = False
        if look is None or firing.fields is None:
            return True
        if firing.choice is not None:
            self._scenes.unlearn(firing.choice)
        rule.looks.withdraw(look)
        if not look.lost and (muted or settings.undo is None):
            return False
        if rule.undo and look.sent and not look.lost:
            rule.looks.forget(look)
            caption = look.messages[0].look and f"{look.messages[0].look} undone"
            undo = [replace(render(action, firing.fields), look=caption) for action in rule.undo]
            rule.output.submit(self._source.name, undo, settings.late_seconds)
        else:
            rule.looks.go_back_from(look, settings.late_seconds, despite_mute=is_test)
        self._give_back(firing)
        return True

    def _give_back(self, firing: _Firing) -> None:
        """What was undone uses up neither a scene nor the interval."""
        if firing.choice is not None:
            self._scenes.unlearn(firing.choice)
            self._scenes.step_back(firing.choice)
        if self._last_fired == firing.fired:
            self._last_fired = firing.fired_before
