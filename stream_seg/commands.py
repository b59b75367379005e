"""What an operator can tell a running process, from the page, the keyboard or MQTT."""

from typing import Annotated, Literal

import msgspec

from stream_seg.events import Kind, LookName


class _Command(msgspec.Struct, frozen=True, kw_only=True, tag_field="command", forbid_unknown_fields=True):
    source: str | None = None  # None addresses every source

    def concerns(self, source: str) -> bool:
        return self.source in (None, source)


class Mute(_Command, frozen=True, kw_only=True, tag="mute"):
    """Hold back show control. Analysis and monitoring go on."""

    muted: bool = True


class Tap(_Command, frozen=True, kw_only=True, tag="tap"):
    """One tap of the tempo."""


class BeatOne(_Command, frozen=True, kw_only=True, tag="beat_one"):
    """The nearest beat is a downbeat."""


class Sensitivity(_Command, frozen=True, kw_only=True, tag="sensitivity"):
    value: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Acknowledge(_Command, frozen=True, kw_only=True, tag="acknowledge"):
    """Stop the reminders for an active alarm, or for all of them."""

    alarm: str | None = None


class Test(_Command, frozen=True, kw_only=True, tag="test"):
    """Send a made-up event to show control, for a desk's learn mode."""

    event: Literal["boundary", "cue", "upcoming", "cancel", "beat", "downbeat", "energy", "track", "look"] = "cue"
    kind: Kind = "drop"
    label: Annotated[str, msgspec.Meta(max_length=16)] = "A"
    look: LookName = "drop"
    # In place of `look`: the look that rules give a section of a known recording.
    name: Annotated[str, msgspec.Meta(max_length=500)] = ""
    recording: Annotated[str, msgspec.Meta(max_length=500)] = ""


Command = Mute | Tap | BeatOne | Sensitivity | Acknowledge | Test

_decoder: msgspec.json.Decoder[Command] = msgspec.json.Decoder(Command)


def from_json(payload: bytes | str) -> Command:
    """Read one command; raises `msgspec.DecodeError` on anything else."""
    return _decoder.decode(payload)
