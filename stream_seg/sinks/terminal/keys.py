"""The operator's keys."""

import asyncio
import os
import termios
import tty
from typing import Any

from stream_seg.commands import Acknowledge, BeatOne, Mute, Sensitivity, Tap
from stream_seg.sinks.base import Hub, Sink

HELP = "m mute   t tap   1 beat one   + - sensitivity   a acknowledge   q quit"
_SENSITIVITY_STEP = 0.1


def is_available() -> bool:
    """A job in the background would be stopped for touching the terminal."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


class Keys(Sink):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._modes: list[Any] = []

    async def start(self) -> None:
        self._modes = termios.tcgetattr(0)
        tty.setcbreak(0)
        asyncio.get_running_loop().add_reader(0, self._read)

    async def stop(self) -> None:
        asyncio.get_running_loop().remove_reader(0)
        if os.isatty(0):
            termios.tcsetattr(0, termios.TCSANOW, self._modes)

    def _read(self) -> None:
        try:
            typed = os.read(0, 64).decode(errors="ignore")
        except OSError:
            typed = ""
        if not typed:  # the terminal has closed
            asyncio.get_running_loop().remove_reader(0)
        # Arrow and function keys arrive as escape sequences, whose letters are no commands.
        for key in typed.partition("\x1b")[0].lower():
            self._press(key)

    def _press(self, key: str) -> None:
        hub = self.hub
        match key:
            case "m":
                hub.command(Mute(muted=not all(source.muted for source in hub.sources.values())))
            case "t" | " ":
                hub.command(Tap())
            case "1":
                hub.command(BeatOne())
            case "a":
                hub.command(Acknowledge())
            case "q":
                hub.stop()
            case "+" | "=" | "-":
                step = -_SENSITIVITY_STEP if key == "-" else _SENSITIVITY_STEP
                for source in hub.sources.values():
                    value = round(min(max(source.sensitivity + step, 0.0), 1.0), 2)
                    hub.command(Sensitivity(source=source.name, value=value))
