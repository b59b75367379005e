"""`stream-seg fire`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from stream_seg.cli.show_options import load_show, show_options
from stream_seg.errors import SettingsError, suggestion

if TYPE_CHECKING:
    from stream_seg.config.show import ShowSettings


@click.command("fire", short_help="Send a test event to a desk, for its learn mode.")
@click.argument("events", nargs=-1, metavar="[EVENT|ADDRESS]...")
@show_options
@click.option("--kind", default="drop", show_default=True, help="drop, break, build, silence, start or change.")
@click.option("--label", default="A", show_default=True, help="The section's letter.")
@click.option(
    "--look", metavar="NAME", help="Show drop, break, calm, peak, talk, idle, or a section that a rule names."
)
@click.option("--recording", metavar="NAME", help="The song that the section of --look belongs to.")
@click.option("--source", metavar="NAME", help="The source that it seems to come from, where rules name one.")
@click.option(
    "--interval", type=click.FloatRange(0, 600), default=1.0, metavar="SECONDS", help="Between events.  [default: 1]"
)
def command(
    events: tuple[str, ...], config: Path | None, osc: str | None, broker: str | None, interval: float, **fields: Any
) -> None:
    """Send made-up events through the rules, with no audio running.

    EVENT is cue (the default), boundary, upcoming, cancel, beat, downbeat, energy or track. An event may fire several
    OSC addresses; to teach a desk just one, give that ADDRESS, such as /stream-seg/cue/drop.
    """
    import asyncio

    from msgspec.structs import replace

    from stream_seg.commands import Test
    from stream_seg.pipeline.rehearsal import Rehearsal
    from stream_seg.sinks.show.output import ShowStatus

    settings = load_show(config, osc, broker)
    wants_look = fields["look"] or fields["recording"]
    names: list[Any]
    if any(name.startswith("/") for name in events):
        if len(events) > 1:
            raise SettingsError("give an OSC address alone, since a desk learns one at a time")
        settings, names = replace(settings, show=_only_pulsing(events[0], settings.show)), ["cue"]
    else:
        names = [_choice("event", name) for name in events or ["look" if wants_look else "cue"]]
    fields |= _look_fields(fields.pop("look"), fields.pop("recording"), settings.show)
    fields["kind"] = _choice("kind", fields["kind"])
    tests = [Test(event=name, **fields) for name in names]
    rehearsal = Rehearsal(settings)

    async def fire() -> None:
        for name in [fields["source"]] if fields["source"] else settings.show.named_sources or ["test"]:
            rehearsal.source(name)
        for number, test in enumerate(tests):
            await asyncio.sleep(interval if number else 0)
            rehearsal.pipeline.command(test)

    rehearsal.run(fire)
    counts = {output.name: output.sent for output in rehearsal.pipeline.outputs if isinstance(output, ShowStatus)}
    if not any(counts.values()):
        raise SettingsError(
            "no rule fires on that event; try another EVENT, --kind, --label, --look, --recording or --source"
        )
    for name, count in counts.items():
        click.echo(f"{name}: sent {count} message{'s' * (count != 1)}")


def _choice(field: str, text: str) -> Any:
    from stream_seg.commands import Test

    choices = get_args(Test.__annotations__[field])
    if field == "event" and text.lower() in get_args(Test.__annotations__["kind"]):
        raise SettingsError(f"{text} is a kind of event; write: fire cue --kind {text.lower()}")
    if text.lower() not in choices:
        raise SettingsError(f"unknown {field} {text!r}; {suggestion(text, choices)}")
    return text.lower()


def _look_fields(look: str | None, recording: str | None, show: "ShowSettings") -> dict[str, str]:
    """One of the six, or a section's own. A section that only songs' own rules name is taken from the first of them."""
    from stream_seg.config.rules import listed
    from stream_seg.events import LookName
    from stream_seg.sinks.show.names import folded, folded_names, section_spellings

    if recording:
        return {"name": look or "", "recording": recording}
    if not look or folded(look) in get_args(LookName):
        return {"look": folded(look or "drop")}
    rules = [rule for rule in show.rules if "known" not in rule.event_types]
    naming = [rule for rule in rules if folded_names(rule.name) & section_spellings(look)]
    if not naming:
        sections = sorted({name for rule in rules for name in folded_names(rule.name) if name})
        raise SettingsError(f"unknown look {look!r}; {suggestion(look, [*get_args(LookName), *sections])}")
    songs = [listed(rule.recording or "")[0] for rule in naming]
    return {"name": look, "recording": songs[0] if all(songs) else ""}


def _only_pulsing(address: str, show: "ShowSettings") -> "ShowSettings":
    """A show that has the same OSC outputs, and one pulse for each."""
    from stream_seg.config.outputs import OscSettings
    from stream_seg.config.show import ShowSettings
    from stream_seg.config.table import convert

    peers = {name: output.to for name, output in show.outputs.items() if isinstance(output, OscSettings)}
    if not peers:
        raise SettingsError(f"{address} is an OSC address, and there is no OSC output; give --osc HOST:PORT")
    outputs = {name: {"type": "osc", "to": peer} for name, peer in peers.items()}
    rules = [{"output": name, "send": {"pulse": address}} for name in peers]
    return convert({"outputs": outputs, "rules": rules}, ShowSettings)
