"""One rule at work on one source's events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from stream_seg.config.actions import Action
from stream_seg.config.rules import EQUALITY_FILTERS, RuleSettings, fields_of, listed
from stream_seg.config.template import Fields
from stream_seg.events import AnyEvent, Beat, Boundary, Cancel, Cue, Upcoming
from stream_seg.sinks.show.metronome import Metronome
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.scenes import Choice, Look, Looks, Scenes
from stream_seg.sinks.show.timeline import Timeline

REMEMBERED_CHANGES = 64  # far more than can be open between their `upcoming` and their `boundary`


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule's settings with its actions parsed. All sources share it, and a group's rules share `looks`."""

    settings: RuleSettings
    output: Output
    send: Sequence[Action]
    undo: Sequence[Action]
    looks: Looks

    def is_on(self, event: AnyEvent) -> bool:
        triggers = listed(self.settings.on)
        return event.event_type in triggers or (isinstance(event, Beat) and event.beat == 1 and "downbeat" in triggers)

    def passes(self, event: AnyEvent) -> bool:
        rule = self.settings
        for key in EQUALITY_FILTERS:
            wanted = getattr(rule, key)
            if wanted is not None and getattr(event, key, None) not in listed(wanted):
                return False
        if rule.max_age_seconds is not None and event.decided - event.time > rule.max_age_seconds:
            return False
        min_confidence = rule.min_confidence
        if isinstance(event, Upcoming) and min_confidence is None:
            min_confidence = rule.min_strength  # a rule for big changes should not fire on every guess
        floors = {"strength": rule.min_strength, "confidence": min_confidence}
        return all(getattr(event, key, 1.0) >= floor for key, floor in floors.items() if floor is not None)


@dataclass(eq=False, slots=True)
class _Firing:
    """One occasion for the rule, from the wait for its moment until it can no longer be cancelled."""

    event: AnyEvent
    waiting: bool = True
    fields: Fields | None = None
    choice: Choice | None = None
    look: Look | None = None
    fired_before: float = -math.inf
    fired: float = -math.inf


class RuleRunner:
    def __init__(self, rule: Rule, timeline: Timeline, metronome: Metronome) -> None:
        self._rule, self._settings = rule, rule.settings
        self._timeline, self._metronome = timeline, metronome
        self._scenes = Scenes(len(rule.settings.scenes))
        self._changes: dict[str, _Firing] = {}  # by id
        self._last_fired = -math.inf
        self._last_test: _Firing | None = None

    def on_event(self, event: AnyEvent, muted: bool) -> None:
        if isinstance(event, Upcoming | Cue | Boundary):
            self._on_change(event, muted)
            return
        if isinstance(event, Cancel) and (firing := self._changes.get(event.id)) and self._cancel(firing, muted):
            del self._changes[event.id]
        if not muted and self._rule.is_on(event) and self._rule.passes(event):
            # States hold until the next one, so they are never too late.
            self._begin(_Firing(event), self._fresh_seconds(event) if isinstance(event, Cancel) else math.inf)

    def on_beat(self, beat: Beat, fresh_seconds: float) -> None:
        if self._rule.is_on(beat) and self._rule.passes(beat):
            self._fire_unless_too_soon(_Firing(beat), fresh_seconds, beat.time)

    def on_test(self, event: AnyEvent) -> None:
        """Fire at once, whatever the timing keys say."""
        if isinstance(event, Cancel) and self._last_test is not None:
            self._cancel(self._last_test, muted=False)
            self._last_test = None
        if self._rule.is_on(event) and self._rule.passes(event):
            self._last_test = _Firing(event, waiting=False)
            self._fire(self._last_test, math.inf, is_test=True)

    def clear(self) -> None:
        """Give up what waits. A change that has happened is spent; one that was only expected may yet fire."""
        for change, firing in list(self._changes.items()):
            if firing.waiting and isinstance(firing.event, Upcoming):
                del self._changes[change]
            firing.waiting = False

    def _on_change(self, event: Upcoming | Cue | Boundary, muted: bool) -> None:
        earlier = self._changes.get(event.id)
        passes = self._rule.passes(event)
        wanted = passes and self._rule.is_on(event)
        if earlier is not None and not earlier.waiting:
            if isinstance(event, Boundary) and earlier.choice is not None and self._settings.remember:
                self._scenes.confirm(earlier.choice, event.label)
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
            self._changes[event.id] = firing = _Firing(event, waiting=not muted)
            if len(self._changes) > REMEMBERED_CHANGES:
                del self._changes[next(iter(self._changes))]
            self._begin(firing, fresh_seconds)

    def _fresh_seconds(self, event: AnyEvent) -> float:
        """How much longer the event is worth acting on."""
        moment = max(event.time, event.decided)
        return self._settings.late_seconds - max(self._timeline.now - moment, 0.0)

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
        if (fresh_seconds := self._settings.late_seconds - max(self._timeline.now - due, 0.0)) > 0:
            self._fire_unless_too_soon(firing, fresh_seconds, due)

    def _fire_unless_too_soon(self, firing: _Firing, fresh_seconds: float, moment: float) -> None:
        if not firing.waiting:
            return
        firing.waiting = False
        if not self._settings.min_interval_seconds or moment - self._last_fired >= self._settings.min_interval_seconds:
            firing.fired_before, firing.fired, self._last_fired = self._last_fired, moment, moment
            self._fire(firing, fresh_seconds)

    def _fire(self, firing: _Firing, fresh_seconds: float, is_test: bool = False) -> None:
        rule, settings = self._rule, self._settings
        firing.fields = fields = fields_of(firing.event)
        if settings.scenes:
            firing.choice = self._scenes.choose(str(fields["label"]) if settings.remember and not is_test else None)
            fields["scene"] = settings.scenes[firing.choice.scene]
        messages = [action.render(fields) for action in rule.send]
        showing = rule.looks.showing
        if settings.group is not None and not is_test and showing is not None and showing.messages == messages:
            parcel = showing.parcel  # pressing a desk's toggle again would switch the look off
        else:
            parcel = rule.output.submit(firing.event.source, messages, fresh_seconds)
        firing.look = Look(messages, parcel)
        rule.looks.add(firing.look)

    def _cancel(self, firing: _Firing, muted: bool) -> bool:
        """Take the firing back as far as the rule allows, and return whether nothing is left of it."""
        rule, look, source = self._rule, firing.look, firing.event.source
        firing.waiting = False
        if look is None or firing.fields is None:
            return True
        if firing.choice is not None:
            self._scenes.unlearn(firing.choice)
        sent_by_this = look.parcel.messages is look.messages
        if sent_by_this:
            rule.output.withdraw(look.parcel)
        if not look.parcel.dropped:
            if muted or self._settings.undo is None:
                return False
            earlier = rule.looks.take_back(look)
            if rule.undo and sent_by_this:
                undo = [action.render(firing.fields) for action in rule.undo]
                rule.output.submit(source, undo, self._settings.late_seconds)
            elif earlier is not None:
                rule.output.submit(source, earlier.messages, self._settings.late_seconds)
        if firing.choice is not None:
            self._scenes.step_back(firing.choice)
        if self._last_fired == firing.fired:
            self._last_fired = firing.fired_before
        return True
