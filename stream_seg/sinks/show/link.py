"""Ableton Link: the session's tempo and bar follow the music. No other module imports the library, which is GPL."""

import asyncio
import logging

from stream_seg.commands import Command, Tap
from stream_seg.config.outputs import LinkSettings
from stream_seg.errors import needs_extra
from stream_seg.events import AnyEvent, Beat, Content
from stream_seg.sinks.base import Hub, SourceStatus
from stream_seg.sinks.show.director import TALK
from stream_seg.sinks.show.link_steering import Correction, Session, Steering
from stream_seg.sinks.show.output import Output

with needs_extra("link"):
    import aalink

log = logging.getLogger(__name__)

FOUNDING_BPM = 120.0  # only of a session that we found; Link gives a newcomer the tempo of the one that is there
# A peer that we leave alone, as in a reload, founds a new session. Of two that are less than half a second apart in
# age, Link picks one at random, and ours would bring its made-up tempo.
JOINING_SECONDS = 1.0
STEP_SECONDS = 0.1
READING_SECONDS = 0.002  # how far apart Link's clock and the source's may be read, and still be compared


class LinkOutput(Output):
    """Link's clock is never compared with ours: the session's phase and the stream time are read at the same moment.

    It takes beats as events, and not from the metronome, since a late one tells as much of the grid as any other.
    """

    def __init__(self, hub: Hub, name: str, settings: LinkSettings) -> None:
        super().__init__(hub, name, settings, "Link, off with --fast" if hub.fast else "Link")
        self._steering = Steering()
        self._source: SourceStatus | None = None
        self._link: aalink.Link | None = None
        self._peers = 0
        self._is_talk: dict[str, bool] = {}  # by source

    async def start(self) -> None:
        await super().start()
        if not self.hub.fast:
            self._link = aalink.Link(FOUNDING_BPM)
        for source in self.hub.sources.values():  # after a reload, it may be long until the next
            if content := source.latest.get("content"):
                self.on_event(content)

    async def run(self) -> None:
        await asyncio.sleep(JOINING_SECONDS)
        while self._link is not None:
            self._link.enabled = True
            self._step(self._link)
            await asyncio.sleep(STEP_SECONDS)

    async def stop(self) -> None:
        if self._link is not None:
            link, self._link = self._link, None
            if correction := self._steering.let_go():
                self._apply(link, correction)
                await asyncio.sleep(STEP_SECONDS)  # Link tells its peers of changes 20 times a second at most
            link.enabled = False

    def on_event(self, event: AnyEvent) -> None:
        if self._link is None or self.settings.source not in (None, event.source):
            return
        if isinstance(event, Content):
            self._is_talk[event.source] = event.content in TALK
        elif isinstance(event, Beat):
            self._source = self._source or self.hub.sources.get(event.source)  # a replay may have several
            if self._source and self._source.name == event.source:
                self._steering.on_beat(event, is_talk=self._is_talk.get(event.source, False))

    def on_command(self, command: Command) -> None:
        if isinstance(command, Tap):
            for source in self.hub.sources.values():
                if command.concerns(source.name) and self.settings.source in (None, source.name):
                    self._steering.on_tap(source.time)

    def on_source_removed(self, source: SourceStatus) -> None:
        self._is_talk.pop(source.name, None)
        if source is self._source:
            if self._link is not None and (correction := self._steering.let_go()):
                self._apply(self._link, correction)
            self._steering, self._source = Steering(), None

    def _step(self, link: "aalink.Link") -> None:
        if self._source and (correction := self._correction(link, self._source)):
            self._apply(link, correction)
        if (peers := link.num_peers) != self._peers:
            self._peers = peers
            log.info("output %s: Ableton Link has %s", self.name, _counted(peers))
        bpm = self._steering.bpm
        state = f"{bpm:.1f} bpm" if bpm else "muted" if self._source and self._source.muted else "waiting for a beat"
        self.name_peer(f"Link, {_counted(peers)}, {state}")

    def _correction(self, link: "aalink.Link", source: SourceStatus) -> Correction | None:
        offset = self.settings.lead_seconds - self.settings.delay_seconds
        self._steering.advance(source.now + offset)
        if source.muted:
            return self._steering.let_go()
        link.quantum = self._steering.bar_beats
        before, session, now = source.now, Session(link.tempo, link.phase), source.now
        return self._steering.steer(now + offset, session) if now - before < READING_SECONDS else None

    def _apply(self, link: "aalink.Link", correction: Correction) -> None:
        if correction.phase is not None:
            link.force_beat(correction.phase)
        link.tempo = correction.bpm
        self.status.sent += 1


def _counted(peers: int) -> str:
    return f"{peers or 'no'} peer{'s' * (peers != 1)}"
