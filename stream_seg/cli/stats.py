"""`stream-seg stats`: which properties of songs go with better or worse scores."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_seg.cli.tables import print_json, print_table

if TYPE_CHECKING:
    from stream_seg.evaluation.statistics import Analysis, Anova


@click.command("stats")
@click.argument("scores", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--metric", "metrics", metavar="COLUMN", multiple=True, help="A score to test [default: eval's].")
@click.option("--by", "factors", metavar="COLUMN", multiple=True, help="What to test against [default: all else].")
@click.option("--category", "categories", metavar="COLUMN", multiple=True, help="Take this column as categories.")
@click.option("--number", "numbers", metavar="COLUMN", multiple=True, help="Take this column as numbers.")
@click.option("--plot", metavar="FOLDER", type=click.Path(file_okay=False, path_type=Path), help="Draw each factor.")
@click.option("--json", "as_json", is_flag=True, help="Print every result, unrounded, with the t-test of each pair.")
@click.option("--force", is_flag=True, help="Replace plots that exist.")
def command(
    scores: Path,
    metrics: tuple[str, ...],
    factors: tuple[str, ...],
    categories: tuple[str, ...],
    numbers: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Test scores against the songs' metadata.

    SCORES is a CSV file with a row per song, as `eval --csv` writes it. Categories get a one-way ANOVA, and numbers
    Pearson's r. Group means are shown where they differ, and for each --metric.
    """
    from stream_seg.evaluation.statistics import analyze_scores
    from stream_seg.evaluation.table import read_sheet

    sheet = read_sheet(scores)
    analysis = analyze_scores(sheet, metrics, factors, categories=categories, numbers=numbers)
    if plot:
        from stream_seg.evaluation.statistics_plots import plot_analysis

        for path in plot_analysis(analysis, sheet, plot, overwrite=force):
            click.echo(f"wrote {path}", err=True)
    if as_json:
        print_json(analysis)
    else:
        _print_analysis(analysis, all_groups=bool(metrics))


def _print_analysis(analysis: "Analysis", *, all_groups: bool) -> None:
    from stream_seg.evaluation.statistics import ALPHA

    def p_cells(p: float) -> tuple[str, str]:
        return f"{p:.2g}", "*" if p < ALPHA else ""

    for factor in dict.fromkeys(test.factor for test in analysis.anovas):
        tests = [test for test in analysis.anovas if test.factor == factor]
        rows = [(test.metric, test.n, test.f, test.adjusted_r_squared, *p_cells(test.p)) for test in tests]
        print_table([f"By {factor}", "songs", "F", "adjusted R²", "p", ""], rows)
        click.echo()
        for test in tests:
            if all_groups or test.p < ALPHA:
                _print_groups(test)
    for factor in dict.fromkeys(line.factor for line in analysis.correlations):
        lines = [line for line in analysis.correlations if line.factor == factor]
        print_table([f"Against {factor}", "songs", "r", "p", ""], ((c.metric, c.n, c.r, *p_cells(c.p)) for c in lines))
        click.echo()
    for factor, reason in analysis.skipped.items():
        click.echo(f"Not tested: {factor}, since {reason}.")
    count = len(analysis.anovas) + len(analysis.correlations)
    click.echo(f"{analysis.songs} songs. * marks p < {ALPHA}, with no correction for making {count} tests.")
    if analysis.anovas:
        click.echo("Groups that share no letter differ, by a t-test of that pair.")


def _print_groups(test: "Anova") -> None:
    print_table(
        [f"{test.metric} by {test.factor}", "songs", "mean", "95 % from", "to", "letters"],
        ((g.name, g.n, f"{g.mean:.4f}", f"{g.low:.4f}", f"{g.high:.4f}", g.letters) for g in test.groups),
        left=(0, 5),
    )
    click.echo()
