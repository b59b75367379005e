"""`stream-seg stop`"""

from pathlib import Path

import click

from stream_seg.cli.reload import ask_run, config_option


@click.command("stop", short_help="End a run that has no terminal.")
@config_option
def command(config: Path | None) -> None:
    """End a run of yours on this computer, as Ctrl-C would, and wait until it has closed its files."""
    ask_run(config, "stop")
