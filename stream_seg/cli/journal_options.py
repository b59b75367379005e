"""What the commands that read a journal share."""

from datetime import tzinfo
from pathlib import Path

import click

from stream_seg.errors import SettingsError

journal_argument = click.argument("journal", required=False, type=click.Path(exists=True, path_type=Path))
timezone_option = click.option(
    "--timezone", metavar="ZONE", help="Such as Europe/Berlin or UTC.  [default: this machine's]"
)
config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="Read the journal that these settings name."
)
force_option = click.option("--force", is_flag=True, help="Replace the file if it exists.")


def configured_folder(config: Path | None) -> Path:
    from stream_seg.config.load import load_settings
    from stream_seg.journal.format import default_folder, folder_of

    if not config:
        return default_folder()
    if (settings := load_settings(config).journal).path == "none":
        raise SettingsError(f"{config} turns the journal off; name the journal's folder instead")
    return folder_of(settings)


def folder_around(journal: Path) -> Path:
    return journal.parent if journal.is_file() else journal


def shown(unix_time: float, zone: tzinfo | None) -> str:
    from stream_seg.journal.format import local_time

    return f"{local_time(round(unix_time), zone):%Y-%m-%d %H:%M:%S}"
