"""`stream-seg features`: a recording's features as NPZ or CSV."""

from pathlib import Path

import click

from stream_seg.config.feature_choice import FEATURES, REFERENCE_SET, checked_feature, feature_weights


def _print_list(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    from stream_seg.analysis.extractor import Extractor

    click.echo(f"{'name':29}{'columns':9}{'unit':12}meaning")
    for name, columns in Extractor(FEATURES).columns.items():
        click.echo(f"{name:29}{columns.stop - columns.start:<9}{FEATURES[name].unit:12}{FEATURES[name].meaning}")
    context.exit()


def _names(words: tuple[str, ...]) -> list[str]:
    parts = [part.strip() for word in words for part in word.split(",") if part.strip()]
    names = [name for part in parts for name in (FEATURES if part.lower() == "all" else [str(checked_feature(part))])]
    return list(dict.fromkeys(names))


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("more_features", nargs=-1, metavar="")
@click.option(
    "--feature",
    "features",
    multiple=True,
    metavar="NAME ...",
    help=f"The features, or 'all'. Default: those in the settings, else {', '.join(REFERENCE_SET)}.",
)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The .npz or .csv file to write.")
@click.option("--config", type=click.Path(path_type=Path), help="Settings; [analysis.features] says how to compute.")
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_print_list, help="List the features and units."
)
def command(
    file: Path, more_features: tuple[str, ...], features: tuple[str, ...], out: Path, config: Path | None, force: bool
) -> None:
    """Write the features of each 512-sample block of a recording."""
    from stream_seg.analysis.extractor import Extractor
    from stream_seg.audio import BLOCK_SECONDS
    from stream_seg.config.load import load_analysis
    from stream_seg.feature_files import write_features
    from stream_seg.sources.decode import read_mono

    if more_features and (not features or Path(more_features[0]).is_file()):
        raise click.UsageError(f"{more_features[0]!r} is unexpected; give one file, and feature names after --feature")
    analysis = load_analysis(config)
    default = feature_weights(analysis.feature) if analysis.feature else REFERENCE_SET
    extractor = Extractor(_names(features + more_features) or default, analysis.features)
    blocks = write_features(out, map(extractor.process, read_mono(file)), extractor.columns, overwrite=force)
    click.echo(f"{out}: {blocks} blocks ({blocks * BLOCK_SECONDS:.1f} s) of {', '.join(extractor.columns)}", err=True)
