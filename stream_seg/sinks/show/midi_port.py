"""The process that holds a MIDI port, since drivers block, chatter, and do not outlive their server.

Run as a script, with the API's number, its own port's name and perhaps a part of another's. It sends each line of
standard input, a message in hexadecimal, and prints a line with its state whenever that changes.
"""

import os
import select
import sys
import time
from typing import Any

OPEN, TROUBLE = "open", "trouble: "
CLIENT_NAME = "stream-seg"
LOOK_SECONDS = 0.25  # how soon a port that comes or goes is noticed; sending to one that has gone raises nothing
CYCLE_SECONDS = 0.1  # JACK connects and sends on its next cycle; what comes before, or is left at the end, is lost


class _Port:
    def __init__(self, midi: Any, name: str, wanted: str | None) -> None:
        self._midi, self._name, self._wanted = midi, name, wanted
        self._joined: str | None = None
        if wanted is None:
            midi.open_virtual_port(name)

    def look(self) -> str:
        if self._wanted is None:
            return OPEN
        ports: list[str] = self._midi.get_ports()
        if self._joined in ports:
            return OPEN
        if self._joined is not None:
            self._joined = None
            self._midi.close_port()
        if not (matches := [port for port in ports if self._wanted.casefold() in port.casefold()]):
            return f"{TROUBLE}no such port; there is {', '.join(map(repr, ports)) or 'none'}"
        self._joined = min(matches, key=len)  # so that "Port 1" is not taken for "Port 10"
        self._midi.open_port(ports.index(self._joined), self._name)
        time.sleep(CYCLE_SECONDS)
        return OPEN


def _serve(midi: Any, port: _Port) -> None:
    state, next_look, unfinished = "", 0.0, b""
    while True:
        if time.monotonic() >= next_look:
            next_look, before, state = time.monotonic() + LOOK_SECONDS, state, port.look()
            if state != before:
                print(f"\n{state}", flush=True)  # a driver may have left its own line unfinished
        if select.select([0], [], [], LOOK_SECONDS)[0]:
            if not (data := os.read(0, 4096)):
                return
            *lines, unfinished = (unfinished + data).split(b"\n")
            for line in lines if state == OPEN else ():
                midi.send_message(bytes.fromhex(line.decode()))


def main(api: str, name: str, wanted: str | None = None) -> None:
    import rtmidi

    try:
        midi = rtmidi.MidiOut(int(api), CLIENT_NAME)
        _serve(midi, _Port(midi, name, wanted))
        time.sleep(CYCLE_SECONDS)
        midi.delete()  # JACK would stall all its clients while it waits for one that has just vanished
    except rtmidi.RtMidiError as error:
        print(f"\n{TROUBLE}cannot use MIDI: {str(error).rpartition(': ')[2]}", flush=True)
        select.select([0], [], [], 2.0)  # so that the next attempt is not made at once


if __name__ == "__main__":
    main(*sys.argv[1:])
