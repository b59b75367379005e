"""`stream-seg export`: a CUE sheet, chapters or pieces from labels, with no analysis."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg.cli.batch import Batch, format_option, out_option, shown
from stream_seg.cli.set_options import listed_tracks, split_format_option, tracklist_option, tracks_by_name
from stream_seg.cli.tempo_option import tempo_range_option
from stream_seg.errors import InputError, SettingsError, StreamSegError

if TYPE_CHECKING:
    from stream_seg.labels import Labels
    from stream_seg.labels.setlist import ListedTrack

_PATH = click.Path(path_type=Path)


@click.command("export")
@click.argument(
    "places", metavar="FILE|FOLDER...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--labels",
    type=click.Path(exists=True, path_type=Path),
    help="The label file, or a folder of them [default: beside each recording].",
)
@tracklist_option
@click.option("--library", type=_PATH, metavar="FOLDER", help="Tag tracks as the recordings that they are named after.")
@out_option
@format_option
@tempo_range_option
@click.option("--split", type=_PATH, metavar="FOLDER", help="Cut the audio into a file for each section.")
@split_format_option
@click.option("--force", is_flag=True, help="Replace files that exist.")
def command(
    places: tuple[Path, ...],
    labels: Path | None,
    tracklist: Path | None,
    library: Path | None,
    out: tuple[Path, ...],
    formats: tuple[str, ...],
    tempo_range: list[float] | None,
    split: Path | None,
    split_format: str | None,
    force: bool,
) -> None:
    """Make a CUE sheet, chapters or pieces from a recording's labels."""
    from stream_seg.config.load import load_analysis
    from stream_seg.offline import find_recordings
    from stream_seg.offline.exports import Exports

    if not (out or formats or split):
        raise SettingsError("say what to write, such as --format cue, --out set.ffmeta or --split tracks/")
    recordings = find_recordings(places)
    if labels and not labels.is_dir() and len(recordings) > 1:
        raise SettingsError(f"--labels {labels} is one file, and there are {len(recordings)} recordings; name a folder")
    listed = listed_tracks(tracklist, len(recordings))
    exports = Exports(
        recordings,
        out=out,
        formats=formats,
        split=split,
        split_format=split_format,
        tracks=tracks_by_name(listed, library),
        named_by_tags=True,
        tracklist=tracklist,
        overwrite=force,
        settings=load_analysis(flags={"analysis": {"tempo_range": tempo_range}}),
    )
    with Batch(len(recordings)) as batch:
        for done, (name, recording) in enumerate(recordings.items(), 1):
            try:
                if tracklist and not labels and all(track.start is not None for track in listed[1:]):
                    sections, source = _named(listed, recording, None), tracklist
                else:
                    sections, source = _labels(name, recording, labels)
                    sections = _named(listed, recording, sections) if listed else sections
                written = exports.write(name, sections)
            except StreamSegError as error:
                batch.fail(str(error))
                continue
            with batch.printing():
                click.echo("\n".join([f"read {shown(source)}", *(f"wrote {shown(path)}" for path in written)]))
            batch.show(done)
    for path in exports.finish():
        click.echo(f"wrote {shown(path)}")
    batch.raise_failures()


def _named(listed: Sequence["ListedTrack"], recording: Path, sections: "Labels | None") -> "Labels":
    """The times are those of the sections if there are any, and else the tracklist's."""
    from stream_seg.labels import Labels
    from stream_seg.labels.track_starts import named_sections
    from stream_seg.sources.decode import duration_seconds

    if sections:
        listed = [track._replace(start=None) for track in listed]
    found = sections or Labels((0.0,), ("",))
    end = found.end or duration_seconds(recording) or max(found.starts[-1], listed[-1].start or 0.0) + 1
    return named_sections(listed, found.until(end))


def _labels(name: str, recording: Path, given: Path | None) -> tuple["Labels", Path]:
    from stream_seg.labels import read_labels
    from stream_seg.labels.beside import edited_file, labels_named

    if given and not given.is_dir():
        return read_labels(given), given
    stems = [given / name] if given else [recording.with_suffix(""), recording]
    edited, fault = edited_file(stems[0])
    if edited.exists():
        return read_labels(edited), edited
    if fault:
        raise fault  # or an outdated sheet would stand in for an edited file with a mistake in it
    found = labels_named(stems)
    if not found:
        raise InputError(f"{recording} has no label file such as {edited}; name one with --labels")
    if len(found) > 1:
        raise InputError(f"{' and '.join(map(str, found.values()))} differ; name the one that counts with --labels")
    return next(iter(found.items()))
