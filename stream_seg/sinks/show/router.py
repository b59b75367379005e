"""Hands each event to the rules of each output."""

import asyncio
import dataclasses
import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from msgspec.structs import replace

from stream_seg.audio import Chunk
from stream_seg.commands import Command, Mute, Test
from stream_seg.config.rules import EXAMPLES, RuleSettings, listed
from stream_seg.errors import StreamSegError
from stream_seg.events import (
    AnyEvent,
    Beat,
    Boundary,
    Cancel,
    Content,
    Cue,
    Energy,
    Known,
    LookName,
    Segments,
    Upcoming,
)
from stream_seg.sinks.base import Hub, Sink, SourceStatus
from stream_seg.sinks.show.checks import idle_rules, unknown_names
from stream_seg.sinks.show.director import LOOK_OF_KIND, Director
from stream_seg.sinks.show.looks import Look, Looks, StateLooks
from stream_seg.sinks.show.metronome import BEAT_LATE_SECONDS, Metronome
from stream_seg.sinks.show.names import Names, is_for_one_section
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.rule import Rule, RuleRunner
from stream_seg.sinks.show.situation import Situation
from stream_seg.sinks.show.timeline import Timeline
from stream_seg.sinks.show.wire import Message, render

log = logging.getLogger(__name__)

LOOK_LATE_SECONDS = 1.0
Directing = Cue | Cancel | Boundary | Energy | Content


class _Lane:
    """The way from one source to one output."""

    def __init__(
        self, source: SourceStatus, output: Output, rules: Sequence[Rule], looks: StateLooks, fast: bool
    ) -> None:
        self.source, self.output = source, output
        self.timeline = Timeline(source, fast)
        self._metronome = Metronome(self.timeline, output.settings.lead_seconds, self._play_beat)
        self._situation = Situation()
        self._runners = [RuleRunner(rule, source, self.timeline, self._metronome, self._situation) for rule in rules]
        for runner in self._runners:
            runner.give_way_among(self._runners)
        self._director, self._looks = Director(self._situation), looks
        looks.stand_ins[source.name] = self._own_look
        self._messages = {
            name: [dataclasses.replace(render(action, {"look": name}), look=name) for action in actions]
            for name, actions in output.settings.look_actions().items()
        }

    def recall(self, arriving: AnyEvent | None) -> None:
        """After a reload, the section that is playing keeps its look. `arriving` is about to be followed."""
        earlier = [event for event in self.source.latest.values() if isinstance(event, Directing)]
        earlier.sort(key=lambda event: event.decided)
        for event in earlier:
            self._situation.recall(event)
            self._director.follow(event)
        for event, runner in product(earlier, self._runners):
            if isinstance(event, Cue | Boundary) and event.id == self._director.section_id and event is not arriving:
                runner.recall(event)
        if self._messages and (messages := self._own_look()):
            self._looks.show(Look(self.source, messages), LOOK_LATE_SECONDS)

    def on_event(self, event: AnyEvent) -> None:
        self.timeline.advance(event.decided)
        self._situation.follow(event)
        if self._messages and isinstance(event, Directing):
            self._direct(event)
        elif isinstance(event, Known):
            self._director.follow(event)
        if isinstance(event, Beat):
            self._metronome.on_beat(event)
        else:
            for runner in self._runners:
                runner.on_event(event)
            for runner in self._runners:
                runner.retract(event)

    def test_look(self, name: LookName) -> None:
        if name in self._messages:
            self._looks.force(Look(self.source, self._messages[name]), math.inf)

    def test_section(self, name: str, recording: str) -> None:
        for runner in self._runners:
            runner.test_section(name, recording)

    def on_test(self, event: AnyEvent) -> None:
        if isinstance(event, Cue | Boundary):
            self.test_look(LOOK_OF_KIND.get(event.kind, "calm"))
        for runner in self._runners:
            runner.on_test(event)
        if isinstance(event, Beat) and self.output.settings.keeps_time:
            self.output.on_beat(event, 1.0, 0.0)

    def clear(self) -> None:
        self.timeline.clear()
        self._metronome.clear()
        for runner in self._runners:
            runner.clear()

    def _direct(self, event: AnyEvent) -> None:
        """After a stall, only the look that the late events end in is shown."""
        if self._own_look() is not None:
            self._director.owe_look()
        self._director.follow(event)
        if self._own_look() is not None:
            return
        # Of two looks that come together, QLC+ may keep the first.
        if isinstance(event, Cue | Boundary) and any(runner.is_about_to_name(event) for runner in self._runners):
            return
        is_late = self.timeline.lateness(event.decided) > LOOK_LATE_SECONDS and not isinstance(event, Content)
        if not is_late and (name := self._director.next_look(self._messages)):
            self._looks.show(Look(self.source, self._messages[name]), LOOK_LATE_SECONDS)

    def _own_look(self) -> list[Message] | None:
        """What may be sent again for the section that is playing. None if no rule has given it a look by name."""
        if (section_id := self._director.section_id) is None:
            return None
        looks = [look for runner in self._runners if (look := runner.look_by_name(section_id)) is not None]
        return [message for look in looks for message in look] if looks else None

    def _play_beat(self, beat: Beat) -> None:
        early_seconds = beat.time - self.output.settings.lead_seconds - self.timeline.now
        fresh_seconds = BEAT_LATE_SECONDS + early_seconds
        if self.source.muted or fresh_seconds <= 0:
            return
        for runner in self._runners:
            runner.on_beat(beat, fresh_seconds)
        if self.output.settings.keeps_time:
            self.output.on_beat(beat, fresh_seconds, early_seconds)


class Router(Sink):
    def __init__(self, hub: Hub, outputs: Sequence[Output]) -> None:
        super().__init__(hub)
        self._kept: list[StateLooks] = []
        self._rules = {output: self._parse_rules(output) for output in outputs}
        self._looks = {output: StateLooks(output, ()) for output in outputs}
        self._kept += [looks for output, looks in self._looks.items() if output.settings.looks]
        self._lanes: dict[str, list[_Lane]] = {}  # by source

    def on_event(self, event: AnyEvent) -> None:
        if not isinstance(event, Segments):
            for lane in self._lanes_of(event.source, event):
                lane.on_event(event)

    def on_audio(self, source: SourceStatus, chunk: Chunk) -> None:
        if self.hub.fast:
            for lane in self._lanes_of(source.name):
                lane.timeline.advance(chunk.start)

    def on_command(self, command: Command) -> None:
        lanes = [lane for name in self.hub.sources if command.concerns(name) for lane in self._lanes_of(name)]
        if isinstance(command, Mute) and command.muted:
            for lane in lanes:
                lane.clear()
        elif isinstance(command, Test):
            self._test(command, lanes)

    def on_source_removed(self, source: SourceStatus) -> None:
        for looks in self._kept:
            looks.forget_source(source)
        for lane in self._lanes.pop(source.name, ()):
            lane.clear()

    async def start(self) -> None:
        for line in idle_rules(self.hub.settings):
            log.warning("%s", line)

    async def run(self) -> None:
        if not self.hub.fast:
            await asyncio.gather(self._check_names(), *(looks.keep_on_show() for looks in self._kept))

    async def stop(self) -> None:
        for looks, source in product(self._kept, self.hub.sources.values()):
            looks.forget_source(source)
        for lanes in self._lanes.values():
            for lane in lanes:
                lane.clear()

    async def _check_names(self) -> None:
        """A misspelt song would otherwise come to light only on stage."""
        if not any(rule.is_by_name for rules in self._rules.values() for rule in rules):
            return
        await self.hub.under_way.wait()
        libraries = {source.library for source in self.hub.sources.values() if source.library}
        with suppress(StreamSegError):  # a library that cannot be read says so itself
            for shared in libraries:
                await shared.indexed()
            recordings = [recording for shared in libraries for recording in shared.library.index.recordings]
            names = [(recording.name, [mark.name for mark in recording.marks]) for recording in recordings]
            for line in await asyncio.to_thread(list, unknown_names(self.hub.settings, names)):
                log.warning("%s", line)

    def _test(self, command: Test, lanes: Sequence[_Lane]) -> None:
        """Each output gets the event once, from the first source that it takes: twice would undo a toggle."""
        event = None if command.event == "look" else EXAMPLES[command.event]
        if isinstance(event, Upcoming | Cue | Boundary):
            event = replace(event, kind=command.kind, label=command.label)
        for output, rules in self._rules.items():
            named = {name for rule in rules for name in listed(rule.settings.source or ())}
            candidates = [lane for lane in lanes if lane.output is output]
            lane = min(candidates, key=lambda lane: lane.source.name not in named, default=None)
            if lane and event is None and (command.name or command.recording):
                lane.test_section(command.name, command.recording)
            elif lane and event is None:
                lane.test_look(command.look)
            elif lane and event:
                lane.on_test(replace(event, source=lane.source.name, time=lane.source.time, decided=lane.source.time))

    def _parse_rules(self, output: Output) -> list[Rule]:
        rules, action = self.hub.settings.show.rules_for(output.name), output.settings.action
        groups = {
            name: self._looks_of(output, [rule for rule in rules if rule.group == name])
            for name in {rule.group for rule in rules} - {None}
        }
        names = Names(rules)
        rules = sorted(rules, key=is_for_one_section)  # where several fire, the desk ends on the song's own look
        return [
            Rule(
                rule,
                output,
                send=rule.actions("send", action),
                undo=rule.actions("undo", action),
                looks=groups.get(rule.group) or Looks(output),
                names=names,
            )
            for rule in rules
        ]

    def _looks_of(self, output: Output, group: Sequence[RuleSettings]) -> Looks:
        if not group[0].resend:
            return Looks(output)
        first_scene = []
        if rule := next((rule for rule in group if rule.scenes), None):
            fields = {**rule.shared_fields(), "scene": rule.scenes[0]}
            actions, caption = rule.actions("send", output.settings.action), f"scene {rule.scenes[0]}"
            first_scene = [dataclasses.replace(render(action, fields), look=caption) for action in actions]
        self._kept.append(StateLooks(output, first_scene))
        return self._kept[-1]

    def _lanes_of(self, name: str, arriving: AnyEvent | None = None) -> list[_Lane]:
        if name not in self._lanes and name in self.hub.sources:
            self._lanes[name] = [
                _Lane(self.hub.sources[name], output, rules, self._looks[output], self.hub.fast)
                for output, rules in self._rules.items()
                if output.settings.source in (None, name)
            ]
            for lane in self._lanes[name]:
                lane.recall(arriving)
        return self._lanes.get(name, [])
