"""The process that holds a MIDI port, since drivers block, chatter, and do not outlive their server.

Its request has the API's number, its own port's name and perhaps a part of another's. It sends each line from its
parent, a message in hexadecimal, and answers with a line of its state whenever that changes.
"""

import ctypes
import time
from contextlib import suppress
from typing import NoReturn

from stream_seg.children.parent import Parent
from stream_seg.errors import SettingsError, needs_extra

# The binding brings a JACK library that talks only to a server of its own version. One loaded first takes its place.
with suppress(OSError):
    ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)
with needs_extra("midi"):
    from supriya_midi import MidiOut, RtMidiAPI, RtMidiError, get_compiled_apis

OPEN, TROUBLE = "open", "trouble: "
CLIENT_NAME = "stream-seg"
LOOK_SECONDS = 0.25  # how soon a port that comes or goes is noticed; sending to one that has gone raises nothing
CYCLE_SECONDS = 0.1  # JACK connects and sends on its next cycle; what comes before, or is left at the end, is lost


def choose_api(name: str) -> RtMidiAPI | None:
    """None if this computer lacks it."""
    compiled = get_compiled_apis()
    if name == "UNSPECIFIED":
        return RtMidiAPI.WINDOWS_MM if RtMidiAPI.WINDOWS_MM in compiled else RtMidiAPI.UNSPECIFIED
    return RtMidiAPI[name] if RtMidiAPI[name] in compiled else None


def check_own_port(api: RtMidiAPI, output: str) -> None:
    if api == RtMidiAPI.WINDOWS_MM:
        raise SettingsError(
            f"output {output!r} needs a `port`, since Windows lets no program offer its own. To reach a program on "
            f"this computer, make one with loopMIDI; {_choices(_names(MidiOut(api)))}"
        )


def _names(midi: MidiOut) -> list[str]:
    """On Windows, RtMidi ends each name with its place in the list, which changes as other ports come and go."""
    if midi.get_current_api() == RtMidiAPI.WINDOWS_MM:
        return [port.removesuffix(f" {place}") for place, port in enumerate(midi.get_ports())]
    return midi.get_ports()


def _choices(ports: list[str]) -> str:
    return f"there is {', '.join(map(repr, ports)) or 'none'}"


class Port:
    def __init__(self, midi: MidiOut, name: str, wanted: str | None) -> None:
        self._midi, self._name, self._wanted = midi, name, wanted
        self._is_windows = midi.get_current_api() == RtMidiAPI.WINDOWS_MM
        self._joined: str | None = None
        if wanted is None:
            midi.open_virtual_port(name)

    def look(self) -> str:
        if self._wanted is None:
            return OPEN
        ports = _names(self._midi)
        if self._joined in ports:
            return OPEN
        if self._joined is not None:
            self._joined = None
            self._midi.close_port()
        if not (matches := [port for port in ports if self._wanted.casefold() in port.casefold()]):
            advice = "; loopMIDI makes ports that lead to other programs" if self._is_windows else ""
            return f"{TROUBLE}no such port; {_choices(ports)}{advice}"
        chosen = min(matches, key=len)  # so that "Port 1" is not taken for "Port 10"
        try:
            self._midi.open_port(ports.index(chosen), self._name)
        except RtMidiError:
            if not self._is_windows:
                raise
            return f"{TROUBLE}cannot open {chosen!r}; Windows gives a port to one sender at a time, so close the other"
        self._joined = chosen
        time.sleep(CYCLE_SECONDS)
        return OPEN


def _report(parent: Parent, state: str) -> None:
    parent.send(f"\n{state}\n".encode())  # a driver may have left its own line unfinished


def _serve(parent: Parent, midi: MidiOut, port: Port) -> None:
    state, next_look, unfinished = "", 0.0, b""
    while True:
        if time.monotonic() >= next_look:
            next_look, before, state = time.monotonic() + LOOK_SECONDS, state, port.look()
            if state != before:
                _report(parent, state)
        if (data := parent.receive(LOOK_SECONDS)) == b"":
            return
        *lines, unfinished = (unfinished + (data or b"")).split(b"\n")
        for line in lines if state == OPEN else ():
            midi.send_message(bytes.fromhex(line.decode()))


def main() -> NoReturn:
    parent = Parent()
    request = parent.request
    try:
        midi = MidiOut(RtMidiAPI(request["api"]), CLIENT_NAME)
        _serve(parent, midi, Port(midi, request["name"], request["wanted"]))
        time.sleep(CYCLE_SECONDS)
        midi.delete()  # JACK would stall all its clients while it waits for one that has just vanished
    except (RtMidiError, RuntimeError) as error:
        _report(parent, f"{TROUBLE}cannot use MIDI: {str(error).rpartition(': ')[2]}")
        parent.receive(2.0)  # so that the next attempt is not made at once
    parent.leave()


if __name__ == "__main__":
    main()
