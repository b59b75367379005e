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
    for option in (
        click.option("--broker", metavar="URL", help="The MQTT broker, for outputs of type mqtt."),
        click.option("--osc", metavar="HOST:PORT", help="Send the default OSC addresses there."),
        click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Outputs and rules in TOML."),
    ):
        function = option(function)
    return function


def load_show(config: Path | None, osc: str | None, broker: str | None, link: bool | None = None) -> "Settings":
    from stream_seg.config.load import load_settings

    settings = load_settings(config, ["-"], {"show": {"osc": osc, "link": link}, "mqtt": {"broker": broker}})
    if not settings.show.outputs:
        raise SettingsError("there is nowhere to send to; give --osc HOST:PORT, or --config with [show.outputs.NAME]")
    return settings
