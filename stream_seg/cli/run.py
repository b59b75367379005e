"""`stream-seg run`"""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_seg import system
from stream_seg.cli.show_options import link_option
from stream_seg.cli.tempo_option import tempo_range_option
from stream_seg.config.names import is_path
from stream_seg.errors import SettingsError

if TYPE_CHECKING:
    from stream_seg.config.settings import Settings
    from stream_seg.config.store import SettingsStore
    from stream_seg.sinks.base import Hub, Sink


def _channels(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give channel numbers from 1, such as 3,4") from None


def _port(context: click.Context, option: click.Parameter, text: str | None) -> int | str | None:
    if text is not None and text != "none" and not text.isdecimal():
        raise click.BadParameter("give a port number, or none")
    return text if text in (None, "none") else int(text)


def _start(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    from stream_seg.journal.format import to_timestamp
    from stream_seg.journal.span import parse_span

    return to_timestamp(parse_span(text, None)[0])


def _recording(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path and not is_path(path):
        raise click.BadParameter("that is a source, not a place to save to; put --record after the source")
    return path


@click.command("run", short_help="Listen, and send events as they happen.")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--preset", metavar="live|broadcast|mix", help="Sections of music (the default), radio items, or tracks.")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Settings in TOML.")
@click.option("--library", metavar="FOLDER", help="Recordings to recognise, each with an optional label file.")
@click.option("--broker", metavar="URL|embedded|none", help="The MQTT broker.  [default: mqtt://localhost:1883]")
@click.option("--node", metavar="NAME", help="This process's name in topics.  [default: the host's name]")
@click.option("--feature", metavar="NAME", help="Segment on one feature, or a mix such as mfcc=1,rms=0.5.")
@click.option("--segments", type=int, metavar="N", help="How many segments the merge keeps.")
@click.option("--horizon", type=float, metavar="SECONDS", help="How far back the merge looks.")
@click.option("--cost", metavar="ward|greedy", help="Which neighbours are merged first.")
@click.option("--sensitivity", type=float, metavar="0..1", help="Higher finds more changes.  [default: 0.5]")
@tempo_range_option
@click.option("--models", metavar="FOLDER", help="Models of your own, in place of the shipped ones.")
@click.option("--channels", callback=_channels, metavar="1,2", help="Listen to these channels only.")
@click.option("--rate", type=int, metavar="HZ", help="The sample rate of raw PCM, or to open a device at.")
@click.option("--raw", metavar="FORMAT", help="Raw PCM: s16le, s24le, s32le, f32le, f64le, s16be or u8.")
@click.option("--raw-channels", type=int, metavar="N", help="How many channels the raw PCM has.  [default: 1]")
@click.option("--title-encoding", metavar="NAME", help="Of stream titles that are not UTF-8.  [default: windows-1252]")
@click.option("--json", "as_json", is_flag=True, help="Print one event a line, and nothing else on standard output.")
@click.option("--fast", is_flag=True, help="Run files at full speed, with no page and no journal.")
@click.option("--start", callback=_start, metavar="WHEN", help="With --fast: when an archive file was on air.")
@click.option("--web", callback=_port, metavar="PORT|none", help="The live page's port.  [default: 8642]")
@click.option("--osc", metavar="HOST:PORT", help="Send pulses for cues, boundaries and beats to a lighting desk.")
@link_option
@click.option("--journal", metavar="FOLDER|none", help="Where the journal is kept.")
@click.option(
    "--record",
    is_flag=False,
    flag_value=".",
    callback=_recording,
    metavar="[PATH]",
    help="Save the input as FLAC, with its marks.",
)
@click.option("--play", is_flag=True, help="Also sound the file, in step with its events.")
@click.option("--check", is_flag=True, help="Check the settings and stop.")
def command(sources: tuple[str, ...], config: Path | None, fast: bool, check: bool, **options: Any) -> None:
    """Listen to each SOURCE, and say where its sections change.

    SOURCE is device:NAME, a file, an http(s) URL, or - for standard input. Without one, it is the sources in the
    settings file, or else the default input. Without SOURCE, --config and --fast, the settings file is the one that the
    live page's set-up saves.
    """
    from stream_seg.config.store import SettingsStore, saved_file
    from stream_seg.journal.state import state_file
    from stream_seg.pipeline import Pipeline
    from stream_seg.pipeline.control import Control
    from stream_seg.pipeline.operator import Operator
    from stream_seg.pipeline.process import run_process

    is_plain = not (config or sources or fast)
    store = SettingsStore(saved_file() if is_plain else config, sources, _as_settings(options), optional=is_plain)
    settings = store.load()
    if is_plain and saved_file().exists():
        click.echo(f"stream-seg: using the settings in {saved_file()}", err=True)
    elif sources and not (config or fast or settings.show.outputs) and _has_outputs(saved_file()):
        how = _how_to_use(saved_file())
        click.echo(f"stream-seg: with a SOURCE, the lights that Set-up saved are not used; {how}", err=True)

    control = Control(store.path, store.load) if store.path else None

    def create_sinks(hub: "Hub") -> "list[Sink]":
        outputs = create_outputs(hub, record=options["record"], play=options["play"], store=store)
        reload = partial(control.reload, hub) if control else None
        return outputs + _terminal_sinks(hub, reload, as_json=options["as_json"])

    operator = Operator(None if fast else state_file(settings, "operator.json"))
    remedy = "choose an input or a station under Set-up on the live page" * (is_plain and settings.web.port != "none")
    pipeline = Pipeline(settings, create_sinks, fast=fast, operator=operator, remedy=remedy)
    if check:
        from stream_seg.config.file import read_file
        from stream_seg.config.unwatched import unwatched_programmes
        from stream_seg.sinks.show.checks import idle_rules

        doubts = list(filter(None, [*idle_rules(settings), *_unknown_names(settings), unwatched_programmes(settings)]))
        verdict = f"The settings load, but {'; and '.join(doubts)}" if doubts else "The settings are good"
        verdict += "." * (not verdict.endswith("?"))
        if config and not read_file(config):
            verdict = f"{config} holds no settings, so the defaults apply."
        click.echo(f"{verdict} Sources: {', '.join(source.name for source in settings.sources)}")
    else:
        run_process(pipeline, control=control)


def _has_outputs(path: Path) -> bool:
    from stream_seg.config.file import read_file

    try:
        show = read_file(path).get("show")
    except SettingsError:  # missing or broken, and this run does not need it
        return False
    return isinstance(show, dict) and any(show.get(key) for key in ("outputs", "osc", "link"))


def _how_to_use(config: Path) -> str:
    option, words = ["--config", str(config)], system.typed_arguments()
    if words[:1] != ["run"] or any("://" in word for word in words):  # a URL may hold a password
        return f"to use them, add {system.command_line(option)}"
    return f"to use them, run: {system.command_line(['stream-seg', 'run', *option, *words[1:]])}"


def _unknown_names(settings: "Settings") -> list[str]:
    if not any(rule.name or rule.recording for rule in settings.show.rules):
        return []
    from stream_seg.library.folder import read_names
    from stream_seg.sinks.show.checks import unknown_names

    logging.basicConfig(format="stream-seg: %(message)s")  # for a label file that cannot be read
    folders = {Path(source.library) for source in settings.sources if source.library}
    return list(unknown_names(settings, [names for folder in folders for names in read_names(folder)]))


def _as_settings(options: dict[str, Any]) -> dict[str, Any]:
    def named(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names}

    return {
        **named("preset", "library", "node"),
        "analysis": {
            **named("feature", "segments", "cost", "sensitivity", "tempo_range", "models"),
            "horizon_seconds": options["horizon"],
        },
        "input": named("channels", "rate", "raw", "raw_channels", "title_encoding", "start"),
        "mqtt": named("broker"),
        "show": named("osc", "link"),
        "web": {"port": options["web"]},
        "journal": {"path": options["journal"]},
    }


def create_outputs(
    hub: "Hub", *, record: str | None = None, play: bool = False, store: "SettingsStore | None" = None
) -> "list[Sink]":
    """Every sink but MQTT, which the pipeline makes, and the terminal."""
    from stream_seg.sinks import show, station

    # Show control comes first, since each sink's turn delays those after it.
    sinks = [*show.create(hub), *station.create(hub)]
    if record:
        from stream_seg.sinks.recorder.sink import Recorder

        sinks.append(Recorder(hub, Path(record)))
    if play:
        from stream_seg.sinks.player import Player
        from stream_seg.sources.decode import read_chunks

        if hub.fast:
            raise SettingsError("--play sounds a file in real time, so it cannot go with --fast")
        sinks.append(Player(hub, read_chunks))
    if not hub.fast and hub.settings.web.port != "none":
        from stream_seg.web.live.page import LivePage

        sinks.append(LivePage(hub, store))
    return sinks


def _terminal_sinks(hub: "Hub", reload: Callable[[], None] | None, *, as_json: bool) -> "list[Sink]":
    from stream_seg.sinks.terminal import lines

    sinks: list[Sink] = []
    on_screen = system.is_terminal(1)
    if as_json or not on_screen:
        sinks.append(lines.Lines(hub, lines.json_line if as_json else lines.plain_line))
    if hub.fast and (not as_json if on_screen else system.is_terminal(2) and system.can_redraw_stderr()):
        from stream_seg.sinks.terminal.progress import ProgressBar

        sinks.append(ProgressBar(hub, show_events=on_screen))
    elif on_screen and not as_json:
        from stream_seg.sinks.terminal.keys import Keys
        from stream_seg.sinks.terminal.view import LiveView

        keys = Keys(hub, reload)
        sinks += [LiveView(hub, keys.help), keys] if system.has_keyboard() else [LiveView(hub)]
    return sinks
