"""The typed events: the one vocabulary that all parts share. docs/events.md describes each field."""

from typing import Any, ClassVar, Literal, get_args

import msgspec

Kind = Literal["drop", "break", "build", "silence", "start", "change"]
ContentKind = Literal["speech", "music", "silence", "noise", "applause"]
Tier = Literal["calm", "medium", "peak"]
LookName = Literal["drop", "break", "calm", "peak", "talk", "idle"]

SCHEMA = 1


class Score(msgspec.Struct, frozen=True):
    """The DS of a segmentation, that of as many equal segments, and their difference indicator (−1 to 1)."""

    ds: float
    ds_static: float
    di: float


class Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event_type"):
    """`time` is when it happened and `decided` when that was known, both in seconds of the stream.

    The analysis leaves `source`, `timestamp` and the `id` of a `Record` empty; the pipeline fills them.
    """

    retained: ClassVar[bool] = False
    """It states how things are, and holds until the next of its type."""
    superseded: ClassVar[bool] = False
    """Once there is a newer one of its type, it is of no use."""
    perishable: ClassVar[bool] = False
    """It is for acting on at once, and does harm when it is late."""

    schema: int = SCHEMA
    source: str = ""
    time: float
    decided: float
    timestamp: str = ""

    @property
    def event_type(self) -> str:
        return str(self.__struct_config__.tag)

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)


class Record(Event, frozen=True, kw_only=True):
    """An event that stands by itself. Its `id` tells a second delivery from a second event."""

    id: str = ""


class Boundary(Event, frozen=True, kw_only=True, tag="boundary"):
    """A section changed. Final. `energy` and `tier` are those of the new one, and None where they are not measured."""

    id: str
    strength: float
    score: Score
    kind: Kind
    label: str
    repeat: bool
    energy: float | None = None
    tier: Tier | None = None
    name: str = ""
    recording: str = ""


class Segments(Event, frozen=True, kw_only=True, tag="segments"):
    """The best N segments over the horizon; `edges` includes both ends."""

    retained: ClassVar[bool] = True
    superseded: ClassVar[bool] = True

    edges: tuple[float, ...]
    score: Score


class Cue(Event, frozen=True, kw_only=True, tag="cue"):
    """A change is happening now. A `Boundary` or a `Cancel` with the same id follows."""

    perishable: ClassVar[bool] = True

    id: str
    strength: float
    kind: Kind
    label: str
    name: str = ""
    recording: str = ""


class Cancel(Event, frozen=True, kw_only=True, tag="cancel"):
    """That change was not confirmed."""

    perishable: ClassVar[bool] = True

    id: str


class Upcoming(Event, frozen=True, kw_only=True, tag="upcoming"):
    """A change is expected at `time`, which lies ahead."""

    perishable: ClassVar[bool] = True

    id: str
    confidence: float
    kind: Kind
    label: str
    name: str = ""
    recording: str = ""


class Beat(Event, frozen=True, kw_only=True, tag="beat"):
    """A beat; `beat` is its place in the bar, and 1 the downbeat. `bar` counts from the section's start."""

    perishable: ClassVar[bool] = True

    bpm: float
    beat: int
    confidence: float
    bar: int = 1


class Energy(Event, frozen=True, kw_only=True, tag="energy"):
    """How intense the present section is, and how strong its three ranges are; all from 0 to 1."""

    retained: ClassVar[bool] = True
    superseded: ClassVar[bool] = True

    value: float
    tier: Tier
    bass: float
    mid: float
    treble: float


class Track(Record, frozen=True, kw_only=True, tag="track"):
    """At `time`, one piece of music gave way to another with no pause."""

    strength: float


class Content(Record, frozen=True, kw_only=True, tag="content"):
    """What is on air from `time` on."""

    retained: ClassVar[bool] = True

    content: ContentKind


class Known(Record, frozen=True, kw_only=True, tag="known"):
    """A recording of the library began or ended at `time`, `position` seconds into its `length`."""

    name: str
    active: bool
    position: float
    length: float
    speed: float
    confidence: float


class Alarm(Record, frozen=True, kw_only=True, tag="alarm"):
    """A fault began or ended at `time`; `duration` is how long it had lasted by then, or by `decided` if active."""

    retained: ClassVar[bool] = True

    alarm: str
    active: bool
    duration: float
    detail: str = ""


class Gap(Record, frozen=True, kw_only=True, tag="gap"):
    """Samples were lost from `time` on."""

    duration: float
    cause: str


class Title(Record, frozen=True, kw_only=True, tag="title"):
    """The stream's own title changed."""

    retained: ClassVar[bool] = True

    title: str


class Item(Record, frozen=True, kw_only=True, tag="item"):
    """The item that began at `time` has ended. Its EBU R128 loudness is None where all of it was silent."""

    duration: float
    loudness_lufs: float | None


Change = Boundary | Cue | Cancel | Upcoming  # the stages of one change share its id
AnyEvent = Change | Segments | Beat | Energy | Track | Content | Known | Alarm | Gap | Title | Item
EVENT_TYPES: dict[str, type[AnyEvent]] = {event.__struct_config__.tag: event for event in get_args(AnyEvent)}

_decoder: msgspec.json.Decoder[AnyEvent] = msgspec.json.Decoder(AnyEvent)


def from_json(line: bytes | str) -> AnyEvent:
    """Read one event back; raises `msgspec.DecodeError` on anything else."""
    return _decoder.decode(line)
