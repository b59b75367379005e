"""`stream-seg consensus`: the boundaries on which listeners agree."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg.cli.tables import print_json, print_table
from stream_seg.files import refuse_existing

if TYPE_CHECKING:
    from stream_seg.evaluation.consensus import Matrix
    from stream_seg.evaluation.study_results import SongResult


@click.command("consensus")
@click.argument("marks", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--window", type=float, metavar="SECONDS", help="A fixed window [default: the best from 1 to 3].")
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the boundaries as FOLDER/INSTRUCTION/SONG.lab, for `eval` and `compare`.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results, unrounded.")
@click.option("--force", is_flag=True, help="Replace label files that exist.")
def command(marks: tuple[Path, ...], window: float | None, out: Path | None, as_json: bool, force: bool) -> None:
    """Turn listeners' marks into boundaries with saliency.

    MARKS is the folder of a study that `label` ran; or, for one song, a label file from each listener.
    """
    from stream_seg.evaluation.study_results import read_marks, summarize
    from stream_seg.labels import write_labels

    results = summarize(read_marks(marks), window)
    if out:
        files = {
            out / instruction / f"{song}.lab": result.labels(instruction)
            for song, result in results.songs.items()
            for instruction in result.instructions
        }
        refuse_existing(files, overwrite=force)
        for path, labels in files.items():
            write_labels(path, labels, overwrite=force)
    if as_json:
        print_json(results)
        return
    for song, result in results.songs.items():
        _print_song(song, result)
    if len(results.songs) > 1:
        _print_matrix(f"Correlation, mean of {len(results.songs)} songs", results.correlation)


def _print_song(song: str, result: "SongResult") -> None:
    print_table(
        [song, "listeners", "window", "agreement", "boundaries in seconds (saliency)"],
        (
            (
                instruction,
                found.listeners,
                f"{found.window_seconds:.2f} s",
                f"{found.agreement:.2f}",
                "  ".join(f"{each.time:.2f} ({each.saliency:.2f})" for each in found.boundaries) or None,
            )
            for instruction, found in result.instructions.items()
        ),
        left=(0, 4),
    )
    click.echo()
    _print_matrix("Correlation", result.correlation)


def _print_matrix(title: str, matrix: "Matrix") -> None:
    if len(matrix) > 1:
        print_table([title, *matrix], ([name, *row.values()] for name, row in matrix.items()))
        click.echo()
