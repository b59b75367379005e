"""A picture for each factor of an analysis, with a panel per metric."""

import math
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from stream_seg.errors import needs_extra
from stream_seg.evaluation.statistics import ALPHA, Analysis, Anova, Correlation, grouped, paired
from stream_seg.evaluation.table import Sheet
from stream_seg.file_names import safe_name
from stream_seg.files import new_file, refuse_existing

with needs_extra("plot"):
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANELS_ACROSS = 4
_SONG_COLOUR, _SIGNIFICANT_COLOUR, _PLAIN_COLOUR = "#8fa6bd", "#c2410c", "#374151"


def plot_analysis(analysis: Analysis, sheet: Sheet, folder: Path, *, overwrite: bool = False) -> list[Path]:
    """Write FACTOR.png for each factor, and return the paths. Significant results are drawn in orange."""
    tests: list[Anova | Correlation] = [*analysis.anovas, *analysis.correlations]
    paths: dict[Path, str] = {}
    for number, factor in enumerate(dict.fromkeys(test.factor for test in tests), 1):
        path = folder / f"{_file_stem(factor)}.png"
        paths[path.with_stem(f"{path.stem}-{number}") if path in paths else path] = factor
    refuse_existing(paths, overwrite=overwrite)
    # Users' names are no formulas, and a glyph that the font lacks is no reason for a page of warnings.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings(action="ignore"):
        for path, factor in paths.items():
            with new_file(path, overwrite=overwrite) as temporary:
                _figure([test for test in tests if test.factor == factor], sheet).savefig(temporary, dpi=110)
    return list(paths)


def _file_stem(factor: str) -> str:
    return safe_name(re.sub(r"\W+", "_", factor.casefold())[:60])


def _figure(tests: Sequence[Anova | Correlation], sheet: Sheet) -> Figure:
    across = min(len(tests), _PANELS_ACROSS)
    down = math.ceil(len(tests) / across)
    # All panels take the order of the clearest result, so that only the first of a row needs the names.
    anovas = sorted((test for test in tests if isinstance(test, Anova)), key=lambda test: test.p)
    names = list(dict.fromkeys(group.name for test in anovas for group in test.groups))
    height = 1.1 + 0.16 * max(len(names), 4) if names else 2.8
    figure = Figure(figsize=(1.5 + 3.4 * across, 0.4 + height * down), layout="constrained")
    legend = "songs, and each mean with its 95 % interval" if names else "songs, and the least-squares line"
    figure.suptitle(f"Scores by {tests[0].factor}: {legend}. Orange: p < {ALPHA}")
    for index, test in enumerate(tests):
        axes = figure.add_subplot(down, across, index + 1)
        axes.spines[["top", "right"]].set_visible(False)
        colour = _SIGNIFICANT_COLOUR if test.p < ALPHA else _PLAIN_COLOUR
        if isinstance(test, Anova):
            _draw_groups(axes, test, sheet, names, colour)
            axes.tick_params(labelleft=index % across == 0)
        else:
            _draw_line(axes, test, sheet, colour)
    return figure


def _draw_groups(axes: Axes, test: Anova, sheet: Sheet, names: list[str], colour: str) -> None:
    samples = grouped(sheet.texts(test.factor), sheet.numbers(test.metric))
    for group in test.groups:
        row = names.index(group.name)
        axes.plot(samples[group.name], [row] * group.n, "|", color=_SONG_COLOUR, markersize=7)
        axes.plot([group.low, group.high], [row, row], color=colour, linewidth=1.8)
        axes.plot(group.mean, row, "o", color=colour, markersize=4)
    axes.set_yticks(range(len(names)), [name[:40] for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_title(
        f"{test.metric}: p = {test.p:.2g}, adjusted R² = {test.adjusted_r_squared:z.2f}", color=colour, size=9
    )


def _draw_line(axes: Axes, test: Correlation, sheet: Sheet, colour: str) -> None:
    xs, ys = paired(sheet.numbers(test.factor), sheet.numbers(test.metric))
    ends = [min(xs), max(xs)]
    axes.plot(xs, ys, ".", color=_SONG_COLOUR, markersize=5)
    axes.plot(ends, [test.intercept + test.slope * x for x in ends], color=colour)
    axes.set(xlabel=test.factor, ylabel=test.metric)
    axes.set_title(f"{test.metric}: r = {test.r:.2f}, p = {test.p:.2g}", color=colour, size=9)
