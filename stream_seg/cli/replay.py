"""`stream-seg replay`"""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_seg.cli.show_options import link_option, load_show, show_options
from stream_seg.errors import InputError

if TYPE_CHECKING:
    from stream_seg.events import AnyEvent
    from stream_seg.journal.reader import JournalFile
    from stream_seg.pipeline.rehearsal import Rehearsal

    Run = Sequence[JournalFile]
    Entries = Iterator[tuple[float, AnyEvent]]


def _seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if not re.fullmatch(r"(\d{1,6}:){0,2}\d{1,9}([.,]\d*)?", text.strip()):
        raise click.BadParameter("give a time into the run, such as 90, 12:30 or 1:05:00")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.replace(",", ".").split(":"))))


@click.command("replay", short_help="Play a journal back through the rules, for rehearsal.")
@click.argument("journal", type=click.Path(path_type=Path), required=False)
@show_options
@link_option
@click.option("--list", "listing", is_flag=True, help="List the journal's runs, and stop.")
@click.option("--run", "number", type=click.IntRange(1), metavar="N", help="Which run to play.  [default: the last]")
@click.option("--from", "start", callback=_seconds, metavar="TIME", help="Begin this far into the run, such as 12:30.")
@click.option("--to", "end", callback=_seconds, metavar="TIME", help="End this far into the run.")
@click.option("--source", metavar="NAME", help="Play this source's events only.")
@click.option("--fast", is_flag=True, help="Run at full speed.")
def command(journal: Path | None, listing: bool, number: int | None, fast: bool, **options: Any) -> None:
    """Send the events of an earlier run through the rules again, with their original timing.

    JOURNAL is a journal's folder or one of its files. Without it, it is the journal that `run` would write.
    """
    from itertools import chain

    from stream_seg.config.load import load_settings
    from stream_seg.journal.reader import runs
    from stream_seg.pipeline.rehearsal import Rehearsal

    config = options["config"]
    flags = {name: options[name] for name in ("osc", "broker", "link")}
    settings = load_settings(config, ["-"]) if listing else load_show(config, **flags)
    if journal is None and settings.journal.path not in (None, "none"):
        journal = Path(str(settings.journal.path))
    known = runs(journal)
    if listing:
        click.echo("\n".join(_describe(index, run) for index, run in enumerate(known, 1)))
        return
    number = number or len(known)
    if number > len(known):
        raise InputError(f"there is no run {number}: the journal has {len(known)}, and --list shows them")
    end = math.inf if options["end"] is None else options["end"]
    entries = _entries(known[number - 1], options["start"] or 0.0, end, options["source"])
    if (first := next(entries, None)) is None:
        raise InputError(f"run {number} has no such events; --list shows each run's length and sources")
    rehearsal = Rehearsal(settings, fast=fast)
    click.echo(_describe(number, known[number - 1]), err=True)
    rehearsal.run(lambda: _play(chain([first], entries), first[0], rehearsal))


def _describe(number: int, run: "Run") -> str:
    from datetime import datetime

    from stream_seg.text import printable
    from stream_seg.timecode import clock

    began = datetime.fromtimestamp(run[0].start).strftime("%Y-%m-%d %H:%M")
    sources = ", ".join(dict.fromkeys(source for file in run for source in file.opening_sources()))
    return printable(f"run {number}  {began}  {clock(_length_seconds(run))} long  {run[0].header.node}: {sources}")


def _length_seconds(run: "Run") -> float:
    return run[-1].end() - run[0].start - sum(file.step_seconds() for file in run[:-1])


def _entries(run: "Run", start: float, end: float, source: str | None) -> "Entries":
    """Each event with the seconds into the run at which it was sent."""
    from stream_seg.journal.format import Mark

    began = run[0].start
    for file in run:
        if file.start <= began + end and file.end() >= began + start:
            for when, event in file.entries():
                if not isinstance(event, Mark) and source in (None, event.source):
                    sent = when + event.decided - event.time - began
                    if start <= max(sent, 0.0) <= end:
                        yield sent, event
        began += file.step_seconds()


async def _play(entries: "Entries", first_sent: float, rehearsal: "Rehearsal") -> None:
    import asyncio

    from stream_seg.clocks import steady

    pipeline, shift = rehearsal.pipeline, steady() - first_sent
    pipeline.under_way.set()
    for sent, event in entries:
        await asyncio.sleep(0 if pipeline.fast else sent + shift - steady())
        source = rehearsal.source(event.source)
        source.time = event.decided
        source.clock.set(event.decided + steady() - sent - shift)
        rehearsal.send(event)
        if pipeline.fast:
            await pipeline.catch_up()
