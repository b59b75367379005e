"""Notices when PulseAudio or PipeWire moves our capture to another input, as both do when one is unplugged.

ALSA's gateways to them cannot forbid the move, and say nothing of it, so this asks the server itself.
"""

import os
from contextlib import closing, suppress
from typing import Any

from stream_seg.errors import InputError

_GLANCE_SECONDS = 1e-6  # to pulsectl, 0 means for ever
_PLACEHOLDER = "auto_null"  # what the server offers while there is no input at all
_GLANCES = 2  # libpulse may take a message's header and its body in separate turns


def choose_input(name: str) -> None:
    """Make the gateways open this input, and not whichever is now the default."""
    os.environ["PULSE_SOURCE"] = os.environ["PIPEWIRE_NODE"] = name


def has_unnamed_channels(output: str) -> bool:
    """Whether the output's channels are merely numbered, as under the profiles for studio interfaces."""
    import pulsectl

    server = pulsectl.Pulse("stream-seg", connect=False)
    with suppress(pulsectl.PulseError, pulsectl.PulseDisconnected), closing(server):
        server.connect(autospawn=False)
        return bool(server.get_sink_by_name(output).channel_list[0].startswith("aux"))
    return False


class InputGuard:
    """`name` is the server's name for the input that the capture belongs on, once that is known."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self._changed = True
        self._server: Any = None
        try:
            import pulsectl
        except OSError:  # without libpulse there is no such server to ask
            return
        self._errors = (pulsectl.PulseError, pulsectl.PulseDisconnected)
        try:
            server = pulsectl.Pulse("stream-seg", connect=False)
            server.connect(autospawn=False)
            server.event_mask_set("source", "source_output")
        except self._errors:
            return
        server.event_callback_set(self._note_change)
        self._server = server

    def check_present(self) -> None:
        """Before opening: PipeWire would take the default in place of a missing input."""
        if self._server and self.name and self.name not in self._inputs().values():
            raise InputError(f"the input {self.name!r} is unplugged")

    def check(self) -> None:
        """Call between reading audio and passing it on: the server tells of a move before the new input is heard."""
        if not self._server:
            return
        try:
            for _ in range(_GLANCES):
                self._server.event_listen(_GLANCE_SECONDS)
            while self._changed:
                self._changed = False
                self._look()
        except self._errors:
            if self.name:
                raise InputError("the sound server has gone") from None
            self._server = None  # the capture does not go through it

    def _note_change(self, event: object) -> None:
        self._changed = True

    def _inputs(self) -> dict[int, str]:
        return {source.index: source.name for source in self._server.source_list()}

    def _look(self) -> None:
        captures, inputs, own = self._server.source_output_list(), self._inputs(), str(os.getpid())
        used = (inputs.get(item.source) for item in captures if item.proplist.get("application.process.id") == own)
        current = next(used, None)
        if self.name and self.name not in inputs.values():
            raise InputError(f"the input {self.name!r} is unplugged")
        # The server moves a capture only to its default. Any other move was made by hand, in a mixer.
        if self.name and current not in (None, self.name) and current == self._server.server_info().default_source_name:
            raise InputError(f"the sound server moved the capture away from {self.name!r}")
        if current and not current.startswith(_PLACEHOLDER):
            self.name = current
