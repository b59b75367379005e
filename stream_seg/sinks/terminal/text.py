"""Events as lines for people."""

from stream_seg.events import Alarm, AnyEvent, Boundary, Cancel, Content, Cue, Gap, Item, Known, Title, Track, Upcoming
from stream_seg.journal.format import from_timestamp, local_time
from stream_seg.sinks.base import SourceStatus
from stream_seg.text import printable
from stream_seg.timecode import clock


def is_on_air(source: SourceStatus) -> bool:
    """A station is heard for months, so the time since the start would tell nobody when something happened."""
    return source.settings.preset == "broadcast" and source.paced and source.duration_seconds is None


def _when(event: AnyEvent, source: SourceStatus | None) -> str:
    if source and is_on_air(source):
        return f"{local_time(from_timestamp(event.timestamp)):%Y-%m-%d %H:%M:%S}"
    return f"{clock(event.time):>9}"


def describe(event: AnyEvent, source: SourceStatus | None = None) -> str | None:
    """None for the events that come too often to read."""
    match event:
        case Boundary():
            again = " again" if event.repeat else ""
            text = (
                f"{event.kind}, section {event.label}{again}, strength {event.strength:.2f}, di {event.score.di:+.2f}"
            )
            text += f", {event.tier}" if event.energy else ""
        case Cue():
            text = f"{event.kind}, strength {event.strength:.2f}"
        case Upcoming():
            text = f"{event.kind} in {event.time - event.decided:.1f} s, confidence {event.confidence:.2f}"
        case Cancel():
            text = "not a change after all"
        case Content():
            text = event.content
        case Track():
            text = f"a new track, strength {event.strength:.2f}"
        case Known():
            place = f"{clock(event.position)} of {clock(event.length)}"
            text = f"began at {place}, speed {event.speed:.2f}" if event.active else f"ended at {place}"
            text = f"{event.name} {text}"
        case Alarm():
            text = f"{event.alarm} began" if event.active else f"{event.alarm} ended after {event.duration:.1f} s"
            text += f": {event.detail}" if event.detail else ""
        case Gap():
            text = f"{event.duration:.3f} s lost: {event.cause}"
        case Title():
            text = event.title
        case Item():
            loudness = "silent" if event.loudness_lufs is None else f"{event.loudness_lufs:.1f} LUFS"
            text = f"lasted {event.duration:.1f} s, {loudness}"
        case _:
            return None
    if isinstance(event, Boundary | Cue | Upcoming) and event.recording:
        text = f"{event.name or event.recording}: {text}"
    return f"{_when(event, source)}  {event.event_type:<8}  {printable(text)}"
