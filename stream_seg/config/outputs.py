"""The `[show.outputs.NAME]` tables: where show control is sent."""

from typing import Annotated, Any, ClassVar, get_args
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from stream_seg.config.actions import (
    Action,
    ActionTables,
    HttpAction,
    MidiAction,
    MqttAction,
    Os2lAction,
    OscAction,
    check_headers,
)
from stream_seg.config.rules import listed
from stream_seg.config.table import Table, convert
from stream_seg.config.urls import is_web_address, resembles_url
from stream_seg.errors import suggestion
from stream_seg.events import LookName

MIDI_SYSTEMS = {"alsa": "LINUX_ALSA", "jack": "UNIX_JACK", "coremidi": "MACOSX_CORE"}
LINK_TAKES_NO_ACTIONS = "Ableton Link carries only the tempo and the bar"


class OutputSettings(Table, frozen=True, kw_only=True, tag_field="type"):
    action: ClassVar[type[Action]]

    source: str | None = None
    delay_seconds: Annotated[float, Meta(ge=0, le=60)] = 0.0
    lead_seconds: Annotated[float, Meta(ge=0, le=2)] = 0.0
    looks: dict[str, Any] = msgspec.field(default_factory=dict)  # `look_actions` checks them, and can name the key

    def look_actions(self) -> dict[LookName, list[Action]]:
        """Raises `ValueError` for a wrong name or action."""
        names: tuple[LookName, ...] = get_args(LookName)
        tables = {}
        for name, value in self.looks.items():
            try:
                tables[name] = listed(msgspec.convert(value, ActionTables))
            except msgspec.ValidationError:
                if name in names:
                    raise ValueError(f"looks.{name}: give an action in braces, or a list of 1 to 32") from None
                raise ValueError(f"{name!r} is no look, yet stands under looks; move it to its own heading") from None
            if name not in names:
                raise ValueError(f"looks: unknown look {name!r}; {suggestion(name, names)}")
        return {
            name: [convert(table, self.action, f"looks.{name}") for table in tables[name]]
            for name in names
            if name in tables
        }

    @property
    def type_name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def keeps_time(self) -> bool:
        """Whether it sends a beat or a clock of its own, which can follow only one source."""
        return False


class OscSettings(OutputSettings, frozen=True, kw_only=True, tag="osc"):
    action = OscAction

    to: str
    default_addresses: bool = False

    def __post_init__(self) -> None:
        parse_peer(self.to)


class Os2lSettings(OutputSettings, frozen=True, kw_only=True, tag="os2l"):
    action = Os2lAction

    to: str | None = None  # None: look for it
    receiver: Annotated[str, Meta(min_length=1, max_length=255)] | None = None  # an announced name, or its computer's
    beats: bool = True
    # QLC+ loses messages that it reads together. More spacing survives a busier desk, and delays a cue behind a beat.
    spacing_seconds: Annotated[float, Meta(ge=0, le=0.2)] = 0.025

    def __post_init__(self) -> None:
        if self.to is not None:
            parse_peer(self.to)
            if self.receiver is not None:
                raise ValueError("give either to, which is an address, or receiver, which is a name to look for")

    @property
    def keeps_time(self) -> bool:
        return self.beats


class LinkSettings(OutputSettings, frozen=True, kw_only=True, tag="link"):
    action = Action

    def __post_init__(self) -> None:
        if self.looks:
            raise ValueError(f"{LINK_TAKES_NO_ACTIONS}, so it has no looks")

    @property
    def keeps_time(self) -> bool:
        return True


class MidiSettings(OutputSettings, frozen=True, kw_only=True, tag="midi"):
    action = MidiAction

    port: str | None = None  # None: offer a port of our own
    system: str | None = None
    clock: bool = False

    def __post_init__(self) -> None:
        if self.system is not None and self.system not in MIDI_SYSTEMS:
            raise ValueError(f"unknown MIDI system {self.system!r}; {suggestion(self.system, MIDI_SYSTEMS)}")

    @property
    def keeps_time(self) -> bool:
        return self.clock


class MqttTopicSettings(OutputSettings, frozen=True, kw_only=True, tag="mqtt"):
    action = MqttAction


class HttpSettings(OutputSettings, frozen=True, kw_only=True, tag="http"):
    action = HttpAction

    url: str  # may hold a password or a token, so no message quotes it
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    timeout_seconds: Annotated[float, Meta(ge=0.05, le=60)] = 2.0

    def __post_init__(self) -> None:
        check_headers(self.headers)
        if not is_web_address(self.url) or set("?# ") & set(self.url):
            raise ValueError(
                "url must be http://HOST or https://HOST, with a port and a path if need be, and no ? or #"
            )


OUTPUT_TYPES: dict[str, type[OutputSettings]] = {
    str(table.__struct_config__.tag): table
    for table in (OscSettings, Os2lSettings, MidiSettings, MqttTopicSettings, HttpSettings, LinkSettings)
}


def parse_peer(text: str) -> tuple[str, int]:
    """Split HOST:PORT; an IPv6 host stands in brackets."""
    try:
        parts = urlsplit(f"//{text.strip()}")
        if parts.hostname and parts.port and parts.netloc == text.strip() and not {"@", " "} & set(parts.netloc):
            parts.hostname.encode("idna")
            return parts.hostname, parts.port
    except ValueError:
        pass
    shown = "that URL" if resembles_url(text) else repr(text)
    raise ValueError(f"{shown} is not HOST:PORT, such as 127.0.0.1:7700")
