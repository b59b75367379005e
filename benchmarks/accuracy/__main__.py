"""Prints the figures of docs/research/results.md for the corpus in the folder CORPUS, as Markdown.

Without SETS it measures all but `methods`, which compares the methods of `analyze`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from benchmarks.accuracy import crate, live, merge, whole_file
from benchmarks.accuracy.listener import Listener
from corpus.manifest import CorpusError
from corpus.scoring.scenes import SCORERS
from stream_seg.errors import StreamSegError

SETS: dict[str, Callable[[Listener], Iterator[str]]] = {
    "sections": live.sections,
    "left-out": live.left_out,
    "venue": live.venue,
    "beats": live.beats,
    **{preset: partial(live.programme_set, preset) for preset in ("broadcast", "mix")},
    "auto": whole_file.auto,
    "di": merge.di,
    **{name: partial(live.scene_set, name) for name in SCORERS},
    "known": live.known,
    "crate": crate.crate,
    "methods": whole_file.methods,
}


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(file_okay=False, path_type=Path))
@click.argument("sets", nargs=-1, type=click.Choice(list(SETS)))
@click.option("--models", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Not the shipped ones.")
@click.option("--sensitivity", type=click.FloatRange(0, 1), help="Not the preset's.")
@click.option("--each", is_flag=True, help="Also print a row for each file.")
@click.option(
    "--msaf",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="What benchmarks/msaf_peer.py printed, for `methods`.",
)
def main(
    corpus: Path, sets: tuple[str, ...], models: Path | None, sensitivity: float | None, each: bool, msaf: Path | None
) -> None:
    listener = Listener(corpus, models, sensitivity, each, msaf)
    try:
        for name in sets or [name for name in SETS if name != "methods"]:
            click.echo(f"## {name}\n")
            for paragraph in SETS[name](listener):
                click.echo(paragraph)
    except (CorpusError, StreamSegError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
