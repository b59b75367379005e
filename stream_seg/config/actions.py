"""What a rule can send, for each type of output, and how an event's fields get into it without changing its shape.

`render` raises `ValueError` for a wrong action. Each action is rendered once at load, so that it cannot at the gig.
"""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from urllib.parse import quote

import msgspec
from msgspec import Meta

from stream_seg.config.table import Table
from stream_seg.config.template import Fields, Value, fill_json, fill_text, fill_value

PULSE_SECONDS = 0.1  # long enough for a desk that polls at 25 Hz, and over before the next beat
HoldSeconds = Annotated[float, Meta(ge=0, le=60)]
Text = Annotated[str, Meta(max_length=4096)]
MidiNumber = Annotated[int, Meta(ge=0, le=127)] | Text

_NOT_IN_OSC_NAME = re.compile(r"[^!-~]|[#*,/?\[\]{}]")
_NOT_IN_TOPIC_LEVEL = re.compile("[/+#$]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True, slots=True)
class Message:
    """What one output sends. A button also has a `release`, which follows after `hold_seconds` whatever happens."""

    content: Any
    release: bytes | None = None
    hold_seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Publication:
    topic: str
    payload: bytes
    retain: bool


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str  # percent-encoded
    headers: dict[str, str]
    body: bytes


class Action(Table, frozen=True):
    def render(self, fields: Fields) -> Message:
        raise NotImplementedError

    def _needs_one_of(self, *keys: str) -> None:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(keys)}")


class OscAction(Action, frozen=True):
    pulse: Text | None = None
    hold_seconds: HoldSeconds = PULSE_SECONDS
    address: Text | None = None
    args: Annotated[tuple[Text | int | float | bool, ...], Meta(max_length=12)] = ()

    def __post_init__(self) -> None:
        self._needs_one_of("pulse", "address")
        if self.pulse is not None and self.args:
            raise ValueError("a pulse sends 1.0 and 0.0; for args of your own, write address in place of pulse")

    def render(self, fields: Fields) -> Message:
        address = fill_text(self.pulse or self.address or "", fields, lambda text: _name(text, _NOT_IN_OSC_NAME))
        if not re.fullmatch(r"/[!-~]*", address):
            raise ValueError(f"the OSC address {address!r} must begin with / and be ASCII without spaces")
        if self.pulse:
            return Message(_datagram(address, [1.0]), _datagram(address, [0.0]), self.hold_seconds)
        return Message(_datagram(address, [fill_value(argument, fields) for argument in self.args]))


class Os2lAction(Action, frozen=True):
    button: Text
    page: Text | None = None
    hold_seconds: HoldSeconds = PULSE_SECONDS

    def render(self, fields: Fields) -> Message:
        button = {"evt": "btn"}
        for key, template in (("name", self.button), ("page", self.page)):
            if template is not None:
                # Some receivers find the end of a message by its braces.
                button[key] = fill_text(template, fields, lambda text: _name(text, re.compile("[{}]")))
                if not re.fullmatch("[^{}]+", button[key]):
                    raise ValueError(f"an OS2L {key} cannot be empty or hold braces")
        on, off = (msgspec.json.encode(button | {"state": state}) for state in ("on", "off"))
        return Message(on, off, self.hold_seconds)


class MidiAction(Action, frozen=True):
    channel: Annotated[int, Meta(ge=1, le=16)] = 1
    note: MidiNumber | None = None
    velocity: MidiNumber = 127
    hold_seconds: HoldSeconds = PULSE_SECONDS
    program: MidiNumber | None = None
    control: MidiNumber | None = None
    value: MidiNumber = 127

    def __post_init__(self) -> None:
        self._needs_one_of("note", "program", "control")

    def render(self, fields: Fields) -> Message:
        def number(key: str) -> int:
            template = getattr(self, key)
            value = fill_value(template, fields)
            if not isinstance(value, int | float) or (template == "{scene}" and value not in range(128)):
                raise ValueError(f"{key} must be a whole number from 0 to 127, not {value!r}")
            if template in ("{strength}", "{confidence}"):
                value *= 127
            return min(max(round(value), 0), 127)

        channel = self.channel - 1
        if self.program is not None:
            return Message(bytes([0xC0 | channel, number("program")]))
        if self.control is not None:
            return Message(bytes([0xB0 | channel, number("control"), number("value")]))
        note, velocity = number("note"), max(number("velocity"), 1)  # a velocity of 0 would mean "note off"
        return Message(bytes([0x90 | channel, note, velocity]), bytes([0x80 | channel, note, 0]), self.hold_seconds)


class MqttAction(Action, frozen=True):
    topic: Text
    payload: Text | int | float | None = None
    json: Any = None
    retain: bool = False

    def __post_init__(self) -> None:
        self._needs_one_of("payload", "json")

    def render(self, fields: Fields) -> Message:
        topic = fill_text(self.topic, fields, lambda text: _name(text, _NOT_IN_TOPIC_LEVEL))
        if not topic or re.search("[+#]", topic) or not topic.isprintable():
            raise ValueError(f"the topic {topic!r} cannot be empty or hold +, # or control characters")
        return Message(Publication(topic, _body(self.payload, self.json, fields), self.retain))


class HttpAction(Action, frozen=True):
    path: Text = ""
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] | None = None
    headers: dict[str, Text] = msgspec.field(default_factory=dict)
    body: Text | None = None
    json: Any = None

    def __post_init__(self) -> None:
        if self.body is not None:
            self._needs_one_of("body", "json")
        if self.path[:1] not in ("", "/", "?"):
            raise ValueError("path must begin with /; the host belongs in the output's url")
        check_headers(self.headers)

    def render(self, fields: Fields) -> Message:
        path = quote(fill_text(self.path, fields, _url_part), safe="/?&=%:@!$'()*+,;~")
        headers = {
            name: fill_text(value, fields, lambda text: _CONTROL.sub(" ", text)) for name, value in self.headers.items()
        }
        has_body = self.body is not None or self.json is not None
        if has_body and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = "text/plain; charset=utf-8" if self.json is None else "application/json"
        method = self.method or ("POST" if has_body else "GET")
        return Message(Request(method, path, headers, _body(self.body, self.json, fields)))


def check_headers(headers: dict[str, str]) -> None:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or _CONTROL.search(value):
            raise ValueError(f"the header {name!r} has a character that HTTP does not allow")


def _name(text: str, forbidden: re.Pattern[str]) -> str:
    return "".join(letter if letter.isprintable() else "_" for letter in forbidden.sub("_", text)) or "_"


def _url_part(text: str) -> str:
    # Servers resolve dot segments even where they are percent-encoded.
    return "_" * len(text) if text in (".", "..") else quote(text, safe="")


def _body(text: Value, json: Any, fields: Fields) -> bytes:
    if json is not None:
        return msgspec.json.encode(fill_json(json, fields))
    if isinstance(text, str) and re.match(r'\s*[\[{][\s\[{]*"', text):
        raise ValueError("write JSON as a table, such as json = { ps = 3 }, so that fields are quoted in it")
    return b"" if text is None else fill_text(str(text), fields).encode()


def _datagram(address: str, arguments: list[Value]) -> bytes:
    from pythonosc.osc_message_builder import BuildError, OscMessageBuilder

    builder = OscMessageBuilder(address)
    for argument in arguments:
        # A zero byte would end an OSC string early.
        builder.add_arg(argument.replace("\0", " ") if isinstance(argument, str) else argument)
    try:
        return builder.build().dgram
    except (BuildError, OverflowError):
        raise ValueError(f"a number in {arguments} is too large for OSC") from None
