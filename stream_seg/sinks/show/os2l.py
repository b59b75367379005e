"""OS2L: beats and buttons as JSON over TCP, the way DJ software talks to lighting software."""

import asyncio
import logging
from typing import TYPE_CHECKING

import msgspec

from stream_seg import system
from stream_seg.config.outputs import Os2lSettings, parse_peer
from stream_seg.events import Beat
from stream_seg.sinks.base import Hub
from stream_seg.sinks.show.output import Output
from stream_seg.sinks.show.wire import Message

if TYPE_CHECKING:
    from stream_seg.sinks.show.os2l_search import ReceiverSearch

log = logging.getLogger(__name__)

CONNECT_SECONDS = 2.0
UNANSWERED_SECONDS = 1  # the system gives up on a pulled cable, rather than delivering old cues later
TEMPO_CHANGE_BPM = 1.0  # less is the tracker's jitter, and would make the receiver resynchronise for nothing
BAR_BEATS = 4  # receivers take every fourth position for a downbeat


class Os2lOutput(Output, asyncio.Protocol):
    """What the peer sends back, feedback for a controller's lamps, is read and ignored."""

    def __init__(self, hub: Hub, name: str, settings: Os2lSettings) -> None:
        wanted = settings.to or settings.receiver
        self._wanted = f"OS2L to {wanted}" if wanted else "OS2L"
        super().__init__(hub, name, settings, self._wanted)
        self.spacing_seconds = settings.spacing_seconds
        self._to = settings.to
        self._search: ReceiverSearch | None = None
        if settings.to is None:
            from stream_seg.sinks.show import os2l_search  # slow to import

            self._search = os2l_search.ReceiverSearch(settings.receiver, self._open)
        self._transport: asyncio.Transport | None = None
        self._position = -1
        self._announced_bpm = 0.0

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            if self._search:
                await self._search.end()

    async def connect(self) -> None:
        if self._search:
            self.name_peer(self._wanted)
            found = await self._search.connect()
            log.info("output %s: found %s", self.name, found)
            self.name_peer(f"OS2L to {found}")
        elif self._to:
            await self._open(*parse_peer(self._to))
        self.report(None)

    async def _open(self, host: str, port: int) -> None:
        async with asyncio.timeout(CONNECT_SECONDS):
            self._transport, _ = await asyncio.get_running_loop().create_connection(
                lambda: self, host, port, happy_eyeballs_delay=0.1
            )
        system.drop_when_unanswered(self._transport.get_extra_info("socket"), UNANSWERED_SECONDS)

    def check(self) -> None:
        if self._transport is None or self._transport.is_closing():
            raise OSError("the connection was closed")
        if self._transport.get_write_buffer_size():
            raise OSError("it has stopped reading")

    async def send(self, content: bytes) -> None:
        assert self._transport is not None
        self._transport.write(content)

    def close(self) -> None:
        self._announced_bpm = 0.0
        if self._transport is not None:
            self._transport.abort()
            self._transport = None

    def on_beat(self, beat: Beat, fresh_seconds: float, early_seconds: float) -> None:
        skipped = (beat.beat - 2 - self._position) % BAR_BEATS
        self._position += 1 + skipped
        change = bool(skipped) or abs(beat.bpm - self._announced_bpm) >= TEMPO_CHANGE_BPM
        if change:
            self._announced_bpm = beat.bpm
        content = {"evt": "beat", "change": change, "pos": self._position, "bpm": round(beat.bpm, 2)}
        self.submit(beat.source, [Message(msgspec.json.encode(content))], fresh_seconds)
