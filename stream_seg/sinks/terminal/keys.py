"""The operator's keys."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack

from stream_seg import system
from stream_seg.commands import Acknowledge, BeatOne, Mute, Sensitivity, Tap
from stream_seg.sinks.base import Hub, Sink

_SENSITIVITY_STEP = 0.1


class Keys(Sink):
    def __init__(self, hub: Hub, reload: Callable[[], None] | None) -> None:
        super().__init__(hub)
        self._reload = reload
        self._reading = ExitStack()

    def help(self) -> str:
        """Within 80 columns. Stations that drive no lights have nothing to mute or tap."""
        sources = self.hub.sources.values()
        is_show = any(source.muted or source.settings.analysis.detect != "items" for source in sources)
        keys = ["m mute", "t tap", "1 beat one"] if is_show or self.hub.settings.show.outputs else []
        return "  ".join([*keys, "+ - sensitivity", "a acknowledge", *["r reload"] * bool(self._reload), "q quit"])

    async def start(self) -> None:
        self._reading.enter_context(system.reading_keys(asyncio.get_running_loop(), self._press))

    async def stop(self) -> None:
        self._reading.close()

    def _press(self, key: str) -> None:
        hub = self.hub
        match key.lower():
            case "m":
                hub.command(Mute(muted=not all(source.muted for source in hub.sources.values())))
            case "t" | " ":
                hub.command(Tap())
            case "1":
                hub.command(BeatOne())
            case "a":
                hub.command(Acknowledge())
            case "r" if self._reload:
                self._reload()
            case "q":
                hub.stop()
            case "+" | "=" | "-":
                step = -_SENSITIVITY_STEP if key == "-" else _SENSITIVITY_STEP
                for source in hub.sources.values():
                    value = round(min(max(source.sensitivity + step, 0.0), 1.0), 2)
                    hub.command(Sensitivity(source=source.name, value=value))
