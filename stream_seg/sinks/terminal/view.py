"""The live view in a terminal."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from rich.console import Console
from rich.live import Live
from rich.text import Text

from stream_seg.clocks import wall
from stream_seg.events import (
    Alarm,
    AnyEvent,
    Beat,
    Boundary,
    Content,
    Cue,
    Energy,
    Gap,
    Known,
    Segments,
    Title,
    Track,
    Upcoming,
)
from stream_seg.journal.format import local_time
from stream_seg.sinks.base import Hub, OutputStatus, Sink, SourceStatus
from stream_seg.sinks.show.output import ShowStatus
from stream_seg.sinks.terminal.text import describe, is_on_air
from stream_seg.text import printable
from stream_seg.timecode import clock

_FRAMES_PER_SECOND = 4
_RECENT_EVENTS = 8
_DETAILED_SOURCES = 3
_OUTPUT_LINES, _OUTPUT_GAP = 4, "   "
_METER_CELLS, _METER_FLOOR_DBFS = 16, -60.0
_ENERGY_CELLS = 10
_TIER_COLOURS = {"calm": "deep_sky_blue1", "medium": "spring_green3", "peak": "orange1"}
_CUE_SHOWN_SECONDS = 2.0
_COLOURS = ("deep_sky_blue1", "orange1", "spring_green3", "orchid", "gold1", "slate_blue1", "indian_red1", "cyan3")


def _meter(level_dbfs: float) -> Text:
    lit = round(_METER_CELLS * min(max(1 - level_dbfs / _METER_FLOOR_DBFS, 0.0), 1.0))
    colour = "red" if level_dbfs > -6 else "green"
    return Text.assemble(("━" * lit, colour), ("─" * (_METER_CELLS - lit), "grey35"), f" {level_dbfs:4.0f} dB")


def _energy_bar(energy: Energy) -> Text:
    lit = round(_ENERGY_CELLS * energy.value)
    bar = ("━" * lit, _TIER_COLOURS[energy.tier]), ("─" * (_ENERGY_CELLS - lit), "grey35")
    return Text.assemble("energy ", *bar, f" {energy.tier if energy.value else 'none':6}")


def _strip(segments: Segments, width: int) -> Text:
    """The best N segments, with the newest audio at the right."""
    first, span = segments.edges[0], max(segments.edges[-1] - segments.edges[0], 1e-9)
    cells = sorted({round((edge - first) / span * width) for edge in segments.edges})
    strip = Text()
    for number, (start, end) in enumerate(pairwise(cells)):
        # The narrower last cell keeps neighbours apart on a terminal without colour.
        strip.append("█" * (end - start - 1) + "▌", _COLOURS[number % len(_COLOURS)])
    return strip


def _headline(source: SourceStatus, name_width: int) -> Text:
    now = f"{local_time(wall.now()):%H:%M:%S}" if is_on_air(source) else clock(source.time)
    line = Text.assemble((printable(source.name).ljust(name_width), "bold"), f" {now:>8}  ")
    if source.faulty:
        alarms = [alarm + " (acknowledged)" * (alarm in source.acknowledged) for alarm in source.alarms]
        line.append(f" {', '.join(alarms) or 'no audio'} ", "bold white on red").append("  ")
    if source.muted:
        line.append(" MUTED ", "bold black on yellow").append("  ")
    if source.state != "listening":
        return line.append(printable(source.cause) or source.state, "dim")
    line.append(_meter(source.level_dbfs))
    if isinstance(segments := source.latest.get("segments"), Segments):
        line.append(f"  di {segments.score.di:+.2f}")
    if isinstance(beat := source.latest.get("beat"), Beat) and source.time - beat.time < 2:
        line.append(f"  {beat.bpm:.0f} bpm, bar {beat.bar}, beat {beat.beat}")
    if isinstance(content := source.latest.get("content"), Content):
        line.append(f"  {content.content}")
    if isinstance(title := source.latest.get("title"), Title):
        line.append(f"  {printable(title.title)}", "italic")
    return line


def _known_line(source: SourceStatus) -> Text:
    line = Text()
    if source.library and (indexing := source.library.indexing):
        lit = _METER_CELLS * indexing[0] // indexing[1]
        line.append("━" * lit, "cyan").append("─" * (_METER_CELLS - lit), "grey35")
        line.append(f" {indexing[0]} of {indexing[1]} indexed  ", "dim")
    if (place := source.place) and source.state == "listening":
        line.append(printable(place.recording.name), "bold")
        line.append(
            f" {clock(place.position, 0)} of {clock(place.recording.seconds, 0)}  {printable(place.section.name)}"
        )
        if mark := place.next_mark:
            line.append(f"  {printable(mark.name) or 'next mark'} in {place.seconds_to(mark):.0f} s", "cyan")
    return line


def _section_line(source: SourceStatus) -> Text:
    boundary, cue, upcoming, cancel = map(source.latest.get, ("boundary", "cue", "upcoming", "cancel"))
    track, label = source.latest.get("track"), "A"
    if isinstance(boundary, Boundary) and not (track and track.decided > boundary.decided):
        label = boundary.label
    line = Text(f"section {label}")
    if isinstance(energy := source.latest.get("energy"), Energy):
        line.append("  ").append(_energy_bar(energy))
    line.append(f"  sensitivity {source.sensitivity:.1f}  ", "dim")
    if isinstance(cue, Cue) and source.time - cue.decided < _CUE_SHOWN_SECONDS:
        line.append(f" cue: {cue.kind} ", "bold black on cyan")
    elif isinstance(upcoming, Upcoming) and upcoming.time > source.time and upcoming.id != getattr(cancel, "id", ""):
        line.append(f"{upcoming.kind} expected in {upcoming.time - source.time:.0f} s", "cyan")
    return line


def _output_lines(outputs: Sequence[OutputStatus], width: int) -> list[Text]:
    """Those that fail come first, since a line too many is left out."""
    lines = [Text()]
    for output in sorted(outputs, key=lambda output: output.healthy):
        words = output.detail
        if not words.casefold().startswith(output.name.casefold()):
            words = f"{output.name} {words}"
        text = Text.assemble(("● ", "green") if output.healthy else ("✕ ", "red"), printable(words.rstrip()))
        if isinstance(output, ShowStatus) and output.look and output.healthy:
            text.append(", look ").append(printable(output.look), "bold cyan")
        if lines[-1] and lines[-1].cell_len + len(_OUTPUT_GAP) + text.cell_len > width:
            lines.append(Text())
        lines[-1].append(_OUTPUT_GAP * bool(lines[-1])).append(text)
    return lines[:_OUTPUT_LINES]


class LiveView(Sink):
    def __init__(self, hub: Hub, footer: Callable[[], str] = str) -> None:
        super().__init__(hub)
        self._footer = footer
        self._recent: deque[Boundary | Track | Known | Alarm | Gap] = deque(maxlen=_RECENT_EVENTS)
        self._console = Console()
        self._frame = Text()
        # Rich draws on a thread of its own, so a terminal that is held or slow never stalls the event loop.
        self._live = Live(
            console=self._console, get_renderable=lambda: self._frame, refresh_per_second=_FRAMES_PER_SECOND
        )

    def on_event(self, event: AnyEvent) -> None:
        if isinstance(event, Boundary | Track | Known | Alarm | Gap):
            self._recent.append(event)

    async def run(self) -> None:
        # Drawing nothing until there is something to show leaves a mistake at start-up as one line.
        await self.hub.under_way.wait()
        self._live.start()
        while True:
            self._compose(self._footer())
            await asyncio.sleep(1 / _FRAMES_PER_SECOND)

    async def stop(self) -> None:
        self._compose("")
        await asyncio.to_thread(self._live.stop)

    def _compose(self, footer: str) -> None:
        self._frame = Text("\n", no_wrap=True, overflow="ellipsis").join(self._lines(footer))

    def _lines(self, footer: str) -> Iterator[Text]:
        width, height = self._console.size
        sources = sorted(self.hub.sources.values(), key=lambda source: not source.faulty)
        name_width = min(max((len(source.name) for source in sources), default=0), 24)
        outputs = _output_lines([output for output in self.hub.outputs if output.expected], width)
        room = max(height - _RECENT_EVENTS - 4 - len(outputs), _DETAILED_SOURCES)
        for source in sources[:room]:
            yield _headline(source, name_width)
            if len(sources) <= _DETAILED_SOURCES:
                segments = source.latest.get("segments")
                yield _strip(segments, width) if isinstance(segments, Segments) else Text()
                yield _section_line(source)
                if source.library:
                    yield _known_line(source)
        if len(sources) > room:
            yield Text(f"and {len(sources) - room} more sources", "dim")
        yield Text()
        for event in self._recent:
            name = f"{printable(event.source).ljust(name_width)} " if len(sources) > 1 else ""
            words = describe(event, self.hub.sources.get(event.source))
            yield Text(f"{name}{words}", "red" if isinstance(event, Alarm) and event.active else "")
        if self._recent:
            yield Text()
        yield from outputs
        if footer:
            yield Text(footer, "dim")
