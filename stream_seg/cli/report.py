"""`stream-seg report`: an as-run log from the journal."""

import os
from pathlib import Path
from urllib.parse import quote

import click

from stream_seg.errors import InputError, SettingsError
from stream_seg.files import refuse_existing, write_text


@click.command("report", short_help="Turn the journal into an as-run log.")
@click.argument("journal", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--from", "start", metavar="WHEN", help='Such as 2026-03-31, "31 March 18:00", yesterday or 24h.')
@click.option("--to", "end", metavar="WHEN", help="A day or month is included whole.")
@click.option("--on", "day", metavar="DAY", help="One day, or one month.")
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this source; may be repeated.")
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin or UTC.  [default: this machine's]")
@click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="Read the journal that these settings name."
)
@click.option("--out", "-o", type=click.Path(path_type=Path), metavar="FILE", help="Write FILE.csv or FILE.html.")
@click.option(
    "--format", "form", type=click.Choice(["csv", "html"], case_sensitive=False), help="[default: by --out, or csv]"
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(
    journal: Path | None,
    start: str | None,
    end: str | None,
    day: str | None,
    sources: tuple[str, ...],
    timezone: str | None,
    config: Path | None,
    out: Path | None,
    form: str | None,
    force: bool,
) -> None:
    """List the items, the shares of speech and music, and the outages of any span of time.

    JOURNAL is the journal's folder, or one of its files. Without it, it is the folder that `run` uses by default.
    """
    from stream_seg.journal.as_run import as_run
    from stream_seg.journal.as_run_csv import to_csv
    from stream_seg.journal.as_run_page import to_page
    from stream_seg.journal.sessions import read_sessions
    from stream_seg.journal.span import parse_span, zone_named

    if day and (start or end):
        raise SettingsError("give either --on, or --from and --to")
    form = form or _format_of(out)
    refuse_existing([out] if out else [], overwrite=force)
    span, zone = parse_span(day or start, day or end, timezone), zone_named(timezone)
    journal = journal or _configured_folder(config)
    if not (logs := as_run(read_sessions(journal, *span, sources), *span)):
        raise InputError(f"nothing was monitored in that span; {_extent(journal, timezone)}")
    if form == "html":
        text = to_page(logs, zone, lambda name: _clip_link(journal, name, out))
    else:
        text = to_csv(logs, zone)
        if out and not text.isascii():
            text = "\ufeff" + text  # or Excel reads the titles in its own code page
    if out:
        write_text(out, text, overwrite=force)
    else:
        click.echo(text.encode(errors="replace"), nl=False)


def _format_of(out: Path | None) -> str:
    form = {".csv": "csv", ".html": "html", ".htm": "html"}.get(out.suffix.lower()) if out else "csv"
    if not form:
        raise SettingsError(f"{out} ends in neither .csv nor .html; rename it, or give --format")
    return form


def _configured_folder(config: Path | None) -> Path:
    from stream_seg.config.load import load_settings
    from stream_seg.journal.format import default_folder

    path = load_settings(config).journal.path if config else None
    if path == "none":
        raise SettingsError(f"{config} turns the journal off; name the journal's folder instead")
    return Path(path).expanduser() if path else default_folder()


def _extent(journal: Path, timezone: str | None) -> str:
    from datetime import datetime

    from stream_seg.journal.reader import journal_files
    from stream_seg.journal.span import zone_named

    files = journal_files(journal)
    times = files[0].start, max(file.end() for file in files)
    first, last = (datetime.fromtimestamp(time, zone_named(timezone)) for time in times)
    return f"the journal reaches from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}"


def _clip_link(journal: Path, name: str, out: Path | None) -> str | None:
    from stream_seg.journal.format import CLIP_FOLDER

    clip = ((journal if journal.is_dir() else journal.parent) / CLIP_FOLDER / name).absolute()
    if not os.access(clip, os.R_OK):
        return None
    return quote(Path(os.path.relpath(clip, out.absolute().parent)).as_posix()) if out else clip.as_uri()
