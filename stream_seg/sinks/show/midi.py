"""MIDI: notes, program changes and controllers from rules, and a clock from the beats."""

import asyncio
from contextlib import suppress

from stream_seg.children.child import Child
from stream_seg.commands import Command, Mute
from stream_seg.config.outputs import MIDI_SYSTEMS, MidiSettings
from stream_seg.errors import SettingsError
from stream_seg.events import Beat
from stream_seg.sinks.base import Hub
from stream_seg.sinks.show import midi_port
from stream_seg.sinks.show.midi_clock import MidiClock
from stream_seg.sinks.show.output import Output

OPENING_SECONDS = 10.0
# A client of a JACK server that has gone gets no error and keeps its list of ports. This line is the only sign.
_JACK_HAS_GONE = "JackSocketClientChannel read fail"


class MidiOutput(Output):
    """A port that is missing or unplugged is waited for. Without a port's name, other programs connect to ours."""

    def __init__(self, hub: Hub, name: str, settings: MidiSettings) -> None:
        super().__init__(hub, name, settings, f"MIDI to {settings.port}" if settings.port else "MIDI")
        if (api := midi_port.choose_api(MIDI_SYSTEMS.get(settings.system or "", "UNSPECIFIED"))) is None:
            raise SettingsError(f"output {name!r}: this computer has no MIDI system {settings.system!r}")
        if not settings.port:
            midi_port.check_own_port(api, name)
        self._request = {"api": api, "name": name, "wanted": settings.port or None}
        self._child: Child | None = None
        self._listener: asyncio.Task[None] | None = None
        self._answered = asyncio.Event()
        self._trouble: str | None = "not open yet"
        self._clock = MidiClock(self._write, settings.delay_seconds)
        self._clock_source = ""
        self._stopping = False

    async def start(self) -> None:
        """Open the port before the first cue, where it is there."""
        await super().start()
        with suppress(OSError):
            await self.connect()

    async def connect(self) -> None:
        if not self._stopping and (self._listener is None or self._listener.done()):
            self._answered.clear()
            self._child = await Child.start(midi_port.__file__, self._request, chatter=True)
            self._listener = asyncio.create_task(self._listen(self._child))
        await asyncio.wait_for(self._answered.wait(), OPENING_SECONDS)
        self.check()
        self.report(None)

    def check(self) -> None:
        if self._trouble:
            raise OSError(self._trouble)
        if self._child and self._child.is_stuck:
            raise OSError("the MIDI driver does not answer")

    async def send(self, content: bytes) -> None:
        self._write(content)

    def close(self) -> None:
        self._clock.stop()

    def on_beat(self, beat: Beat, fresh_seconds: float, early_seconds: float) -> None:
        if self.status.healthy and not self.hub.fast:  # at full speed there is no time to keep
            self._clock_source = beat.source
            self._clock.on_beat(beat, early_seconds)

    def on_command(self, command: Command) -> None:
        super().on_command(command)
        if isinstance(command, Mute) and command.muted and command.concerns(self._clock_source):
            self._clock.stop()

    async def stop(self) -> None:
        self._clock.stop()
        await super().stop()
        if self._child and self._listener:
            self._stopping = True
            self._child.hang_up()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._listener, 0.8)

    def _write(self, content: bytes) -> None:
        if self._child:
            self._child.send(f"{content.hex()}\n".encode())

    async def _listen(self, child: Child) -> None:
        try:
            async for raw in child.output:
                line = raw.decode(errors="replace").strip()
                if line == midi_port.OPEN or line.startswith(midi_port.TROUBLE):
                    self._trouble = None if line == midi_port.OPEN else line.removeprefix(midi_port.TROUBLE)
                    self._answered.set()
                elif _JACK_HAS_GONE in line:
                    self._trouble = "the JACK server has gone"
                    return
            if not self._stopping:
                self._trouble = self._trouble or "the MIDI driver crashed"
        finally:
            self._answered.set()
            await child.end()
