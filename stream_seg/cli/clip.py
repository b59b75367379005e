"""`stream-seg clip`: any span out of the audio log."""

from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg.cli import journal_options as options
from stream_seg.errors import InputError, SettingsError, suggestion
from stream_seg.files import new_file, refuse_existing

if TYPE_CHECKING:
    from collections.abc import Iterator

    from stream_seg.journal.log.clip import Clip

_MOST_GAP_LINES = 10
_NOTICEABLE_SECONDS = 0.25


@click.command("clip", short_help="Cut a span out of the audio log.")
@options.journal_argument
@click.option("--source", metavar="NAME", help="Needed if the log has several.")
@click.option("--from", "start", required=True, metavar="WHEN", help='Such as 14:05, "yesterday 18:00:30" or 10min.')
@click.option("--to", "end", required=True, metavar="WHEN", help="Likewise, or a length such as +90s.")
@options.timezone_option
@options.config_option
@click.option(
    "--out", "-o", required=True, type=click.Path(path_type=Path), metavar="FILE", help="FLAC, WAV, MP3, M4A or Opus."
)
@options.force_option
def command(
    journal: Path | None,
    source: str | None,
    start: str,
    end: str,
    timezone: str | None,
    config: Path | None,
    out: Path,
    force: bool,
) -> None:
    """Save what one source had on air between two times. Gaps become silence, so that each moment keeps its place.

    JOURNAL is the folder of a run with `log_audio = true`. Without it, it is the folder that `run` uses by default.
    """
    from stream_seg.journal.log.clip import MAX_SECONDS, OUTPUTS, find_clip
    from stream_seg.journal.span import parse_span, zone_named

    if (suffix := out.suffix.lower()) not in OUTPUTS:
        raise SettingsError(f"{out} must end in one of {', '.join(OUTPUTS)}")
    refuse_existing([out], overwrite=force)
    span, zone = parse_span(start, end, timezone), zone_named(timezone)
    folder = options.folder_around(journal or options.configured_folder(config))
    source = source or _only_source(folder)
    if not (clip := find_clip(folder, source, *span)):
        raise InputError(_why_nothing(folder, source, zone))
    if clip.seconds > MAX_SECONDS:
        raise SettingsError(f"a clip may last {MAX_SECONDS / 86_400:.0f} days at most; give a shorter span")
    with new_file(out, overwrite=force) as temporary:
        clip.write(temporary, suffix)
    for line in _remarks(clip, *span, zone):
        click.echo(line, err=True)


def _sources(folder: Path) -> list[str]:
    from stream_seg.journal.log.catalogue import logged_sources

    if names := logged_sources(folder):
        return names
    raise InputError(f"no audio log in {folder}; `stream-seg run` keeps one with log_audio = true under [journal]")


def _only_source(folder: Path) -> str:
    if len(names := _sources(folder)) > 1:
        raise SettingsError(f"give --source; the audio log has {', '.join(names)}")
    return names[0]


def _why_nothing(folder: Path, source: str, zone: tzinfo | None) -> str:
    from stream_seg.journal.format import LATEST_TIME
    from stream_seg.journal.log.catalogue import logged_names, stretches
    from stream_seg.journal.log.index import named_source

    times = [name.time for name, _ in logged_names(folder) if name.source == named_source(source)]
    if source not in (sources := _sources(folder)) or not times:
        return f"the audio log has no source {source!r}; {suggestion(source, sources)}"
    last = max((stretch.end for stretch in stretches(folder, max(times), LATEST_TIME, [source])), default=max(times))
    extent = f"from {options.shown(min(times), zone)} to {options.shown(last, zone)}"
    return f"the audio log has nothing of {source} in that span; its audio reaches {extent}"


def _remarks(clip: "Clip", start: float, end: float, zone: tzinfo | None) -> "Iterator[str]":
    from stream_seg.journal.format import spoken_duration

    if clip.start - start > _NOTICEABLE_SECONDS:
        yield f"The clip begins at {options.shown(clip.start, zone)}: the log has nothing of the span before that."
    gaps = [(since, until) for since, until in clip.gaps if until - since > _NOTICEABLE_SECONDS]
    for since, until in gaps[:_MOST_GAP_LINES]:
        yield f"{spoken_duration(until - since)} from {options.shown(since, zone)} are not in the log, and are silent."
    if len(gaps) > _MOST_GAP_LINES:
        yield f"So are {len(gaps) - _MOST_GAP_LINES} more gaps."
    for time in clip.repeats[:_MOST_GAP_LINES]:
        yield f"The clock was set back, so the time from {options.shown(time, zone)} comes twice. Both are in the clip."
    if end - clip.end > _NOTICEABLE_SECONDS:
        yield f"The clip ends at {options.shown(clip.end, zone)}: the log has nothing of the span after that."
