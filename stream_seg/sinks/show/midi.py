"""MIDI: notes, program changes and controllers from rules, and a clock from the beats."""

import asyncio
import time

from stream_seg.commands import Command, Mute
from stream_seg.config.outputs import MIDI_SYSTEMS, MidiSettings
from stream_seg.errors import OutputError, needs_extra
from stream_seg.events import Beat
from stream_seg.sinks.base import Hub
from stream_seg.sinks.show.midi_clock import MidiClock
from stream_seg.sinks.show.output import CHECK_SECONDS, Output

with needs_extra("midi"):
    import rtmidi

CLIENT_NAME = "stream-seg"
FLUSH_SECONDS = 0.1  # JACK sends on its next cycle, and forgets what a closed port still held


class MidiOutput(Output):
    """A port that is missing or unplugged is waited for. Without a port's name, other programs connect to ours."""

    def __init__(self, hub: Hub, name: str, settings: MidiSettings) -> None:
        super().__init__(hub, name, settings, f"MIDI to {settings.port}" if settings.port else "MIDI")
        self._wanted, self._system = settings.port, settings.system
        self._open_port: str | None = None
        self._checked = 0.0
        self._clock = MidiClock(self._send_now, settings.delay_seconds)
        self._clock_source = ""

    async def start(self) -> None:
        api = getattr(rtmidi, f"API_{MIDI_SYSTEMS.get(self._system or '', 'UNSPECIFIED')}")
        if self._system and api not in rtmidi.get_compiled_api():
            raise OutputError(f"output {self.name}: this computer has no MIDI system {self._system!r}")
        try:
            self._midi = rtmidi.MidiOut(api, CLIENT_NAME)
            if self._wanted is None:
                self._midi.open_virtual_port(self.name)
        except rtmidi.RtMidiError as error:
            raise OutputError(f"output {self.name}: cannot open MIDI ({error}); check its system and port") from None

    async def connect(self) -> None:
        if self._wanted is None:
            self._open_port = self.name
            return
        try:
            ports: list[str] = self._midi.get_ports()
            matches = [port for port in ports if self._wanted.casefold() in port.casefold()]
            if not matches:
                raise OSError(f"no such port; there is {', '.join(map(repr, ports)) or 'none'}")
            port = min(matches, key=len)  # so that "Port 1" is not taken for "Port 10"
            self._midi.open_port(ports.index(port), self.name)
        except rtmidi.RtMidiError as error:
            raise OSError(str(error)) from None
        self._open_port = port
        self.report(None)

    def check(self) -> None:
        # Sending to an unplugged port raises nothing.
        if self._wanted is not None and time.monotonic() - self._checked >= CHECK_SECONDS:
            self._checked = time.monotonic()
            if self._open_port not in self._midi.get_ports():
                raise OSError("the port has gone")

    async def send(self, content: bytes) -> None:
        try:
            self._midi.send_message(content)
        except rtmidi.RtMidiError as error:
            raise OSError(str(error)) from None

    def close(self) -> None:
        if self._wanted is not None and self._open_port is not None:
            self._clock.stop()
            self._open_port = None
            self._midi.close_port()

    def on_beat(self, beat: Beat, fresh_seconds: float, early_seconds: float) -> None:
        if self._open_port is not None and not self.hub.fast:  # at full speed there is no time to keep
            self._clock_source = beat.source
            self._clock.on_beat(beat, early_seconds)

    def on_command(self, command: Command) -> None:
        super().on_command(command)
        if isinstance(command, Mute) and command.muted and command.concerns(self._clock_source):
            self._clock.stop()

    async def stop(self) -> None:
        self._clock.stop()
        await super().stop()
        await asyncio.sleep(FLUSH_SECONDS)

    def _send_now(self, content: bytes) -> None:
        try:
            self._midi.send_message(content)
        except rtmidi.RtMidiError:
            self.status.dropped += 1
