"""`stream-seg reload`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from stream_seg.mailbox import Action

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The run's settings file.  [default: that of a plain `stream-seg run`]",
)


def ask_run(config: Path | None, action: "Action") -> None:
    from stream_seg.config.store import saved_file
    from stream_seg.mailbox import Mailbox

    click.echo(Mailbox(config or saved_file()).ask(action))


@click.command("reload", short_help="Make a run take over its changed settings file.")
@config_option
def command(config: Path | None) -> None:
    """Make a run of yours on this computer take over the sources, libraries and show in its settings file.

    Unchanged sources are not interrupted, and a file with a mistake changes nothing.
    """
    ask_run(config, "reload")
