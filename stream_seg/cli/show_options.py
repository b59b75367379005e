"""The options of the commands that drive show control without audio."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stream_seg.errors import SettingsError

if TYPE_CHECKING:
    from stream_seg.config.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

# Where it is not given, it is None, which leaves the matter to the settings file.
link_option = click.option(
    "--link", is_flag=True, default=None, help="Lead Ableton Link software with the music's tempo and bar."
)


def show_options(function: F) -> F:
    config_help = "Outputs and rules in TOML.  [default: what the live page's set-up saved]"
    for option in (
        click.option("--broker", metavar="URL", help="The MQTT broker, for outputs of type mqtt."),
        click.option("--osc", metavar="HOST:PORT", help="Send the default OSC addresses there."),
        click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help=config_help),
    ):
        function = option(function)
    return function


def load_show(config: Path | None, osc: str | None, broker: str | None, link: bool | None = None) -> "Settings":
    """Told of no output, it takes those that the live page's set-up saved, as a plain `run` does."""
    from stream_seg.config.load import load_settings
    from stream_seg.config.store import saved_file

    if not (config or osc or link) and saved_file().exists():
        config = saved_file()
        click.echo(f"stream-seg: using the settings in {config}", err=True)
    settings = load_settings(config, ["-"], {"show": {"osc": osc, "link": link}, "mqtt": {"broker": broker}})
    if not settings.show.outputs:
        raise SettingsError("there is nowhere to send to; give --osc HOST:PORT, or --config with [show.outputs.NAME]")
    return settings
