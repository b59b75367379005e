"""`stream-seg analyze`: segment recordings."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg.cli.batch import (
    Batch,
    cluster_option,
    config_option,
    format_option,
    jobs_option,
    out_option,
    shown,
)
from stream_seg.cli.library import indexed_library
from stream_seg.cli.set_options import listed_tracks, split_format_option, tracklist_option, tracks_by_name
from stream_seg.cli.tables import print_json, print_table
from stream_seg.cli.tempo_option import tempo_range_option
from stream_seg.errors import SettingsError, StreamSegError
from stream_seg.timecode import clock

if TYPE_CHECKING:
    from stream_seg.offline import Segmentation
    from stream_seg.offline.crate.track import Preparation

_PATH = click.Path(path_type=Path)
# A feature with more values than this is left to --json.
_MAX_PRINTED_VALUES = 4


@click.command("analyze")
@click.argument("places", metavar="FILE|FOLDER...", nargs=-1, required=True, type=_PATH)
@click.option(
    "--method",
    default="auto",
    metavar="NAME",
    help="auto (the default), ward, optimal, greedy, static, spectral, foote or online.",
)
@click.option("--segments", type=int, metavar="N", help="How many segments [default: the method chooses].")
@click.option(
    "--feature",
    metavar="NAME",
    help="A feature, or a mix such as mfcc=1,rms=0.5. It gives values and DS, and guides all but auto and spectral.",
)
@click.option(
    "--preset", metavar="NAME", help="live finds sections, mix a DJ set's tracks, broadcast a programme's items."
)
@click.option("--sensitivity", type=float, metavar="0..1", help="Higher gives more boundaries, in auto and online.")
@click.option("--models", metavar="FOLDER", help="Models of your own, in place of the shipped ones.")
@click.option("--library", type=_PATH, metavar="FOLDER", help="Name the known recordings that are heard: a tracklist.")
@tracklist_option
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each file.")
@out_option
@format_option
@tempo_range_option
@click.option("--split", type=_PATH, metavar="FOLDER", help="Cut the audio into a file for each segment.")
@split_format_option
@click.option("--plot", type=_PATH, help="Draw the spectrogram and segments: a .png, .svg or .pdf file, or a folder.")
@click.option("--matrix", is_flag=True, help="Add the self-similarity matrix to the plot.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@jobs_option
@cluster_option
def command(
    places: tuple[Path, ...],
    method: str,
    segments: int | None,
    feature: str | None,
    preset: str | None,
    sensitivity: float | None,
    models: str | None,
    library: Path | None,
    tracklist: Path | None,
    config: Path | None,
    as_json: bool,
    out: tuple[Path, ...],
    formats: tuple[str, ...],
    tempo_range: list[float] | None,
    split: Path | None,
    split_format: str | None,
    plot: Path | None,
    matrix: bool,
    force: bool,
    jobs: int | None,
    cluster: str | None,
) -> None:
    """Find the sections of recordings, the tracks of a set, or grids and cues for a DJ's crate."""
    import msgspec

    from stream_seg.config.load import load_settings
    from stream_seg.offline import Failure, Request, analyze_files, find_recordings
    from stream_seg.offline.exports import Exports

    if library and (segments or cluster):
        raise SettingsError("--library cannot go with --segments or --cluster")
    if tracklist and (library or segments):
        raise SettingsError("--tracklist cannot go with --library or --segments")
    preset = preset or ("mix" if (library or tracklist) and not config else None)
    flags = {"preset": preset, "analysis": {"sensitivity": sensitivity, "models": models, "tempo_range": tempo_range}}
    [source] = load_settings(config, ["-"], flags).sources
    request = Request(method.lower(), segments, feature, source.analysis, source.input.channels)
    recordings = find_recordings(places)
    if listed := listed_tracks(tracklist, len(recordings)):
        request = replace(request, segments=len(listed), tracklist=listed)
    exports = Exports(
        recordings,
        out=out,
        formats=formats,
        plot=plot,
        matrix=matrix,
        split=split,
        split_format=split_format,
        tracks=tracks_by_name(listed, library),
        named_by_tags=source.analysis.detect != "items",  # a station knows its spots by their files
        tracklist=tracklist,
        overwrite=force,
    )
    if library:
        # One process holds the index.
        request, jobs = replace(request, known=indexed_library(library, jobs).index), 1
    with Batch(len(recordings)) as batch:
        results = analyze_files(
            list(recordings.values()),
            request,
            picture=exports.picture,
            for_dj=exports.for_dj,
            jobs=jobs,
            cluster=cluster,
            progress=batch.show,
        )
        for name, result in zip(recordings, results, strict=True):
            if isinstance(result, Failure):
                batch.fail(result.message)
                continue
            try:
                written = exports.write(name, result.segmentation.to_labels(), result.picture, result.preparation)
            except StreamSegError as error:
                batch.fail(str(error))
                continue
            found = msgspec.structs.replace(
                result.segmentation, labels=exports.written_names(result.segmentation.labels)
            )
            track = None if result.preparation is None or result.preparation.is_set else result.preparation
            with batch.printing():
                if as_json:
                    fields = msgspec.to_builtins(found) | (_json_of_track(track) if track else {})
                    print_json({"file": click.format_filename(result.path), **fields})
                else:
                    if track:
                        _print_track(result.path, track)
                    else:
                        _print_segments(result.path, found)
                    _print_written(written)
                    click.echo(nl=len(recordings) > 1)
    written = exports.finish()
    if not as_json:
        _print_written(written)
    batch.raise_failures()


def _print_segments(path: Path, found: "Segmentation") -> None:
    count, score = len(found.labels), found.score
    click.echo(
        f"{shown(path)}: {count} segment{'s' * (count != 1)} by {found.method}; "
        f"DS {score.ds:.6g} on {found.feature}, against {score.ds_static:.6g} static; di {score.di:.1%}"
    )
    if not count:
        return
    with_values = len(found.values[0]) <= _MAX_PRINTED_VALUES
    print_table(
        ["start", "end", "length", "label", *[found.feature] * with_values],
        (
            [
                *(clock(seconds, decimals=2) for seconds in (start, end, end - start)),
                label,
                *[" ".join(f"{x:.5g}" for x in values)] * with_values,
            ]
            for start, end, label, values in zip(found.edges, found.edges[1:], found.labels, found.values, strict=False)
        ),
        left=(3,),
    )


def _json_of_track(track: "Preparation") -> dict[str, object]:
    return {"grid": [marker._asdict() for marker in track.grid], "cues": [cue._asdict() for cue in track.cues]}


def _print_track(path: Path, track: "Preparation") -> None:
    click.echo(shown(path))
    if track.cues_from:
        click.echo(f"cues follow {shown(track.cues_from)}")
    if not track.grid:
        click.echo("no steady pulse, so no grid and only memory cues")
        return
    first, count = track.grid[0], len(track.grid)
    click.echo(f"{first.bpm:.2f} bpm from {clock(first.time, decimals=2)}" + f", {count} grid markers" * (count > 1))
    hot = [f"{shown(cue.name)} {clock(cue.time, decimals=0)}" for cue in track.cues if cue.slot is not None]
    click.echo(f"hot cues: {', '.join(hot)}")


def _print_written(paths: list[Path]) -> None:
    for path in paths:
        click.echo(f"wrote {shown(path)}")
