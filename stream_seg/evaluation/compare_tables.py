"""The thesis's tables from a comparison, with a row for each song. Numbers are per cent."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from stream_seg.evaluation.compare import Comparison


@dataclass(frozen=True)
class Table:
    """`rows` maps a song and a column to a cell. A table of numbers also has the means of its columns and its rows."""

    number: str
    title: str
    columns: tuple[str, ...]
    rows: Mapping[str, Mapping[str, float | str]]
    method: str | None = None
    column_means: Mapping[str, float] | None = None
    row_means: Mapping[str, float] | None = None
    mean: float | None = None


def _columns(rows: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for row in rows.values() for column in row))


def _numbers(number: str, title: str, shares: dict[str, dict[str, float]], method: str | None = None) -> Table:
    rows = {song: {column: 100 * share for column, share in row.items()} for song, row in shares.items()}
    columns = _columns(rows)
    column_means = {column: fmean(row[column] for row in rows.values() if column in row) for column in columns}
    row_means = {song: fmean(row.values()) for song, row in rows.items()}
    return Table(number, title, columns, rows, method, column_means, row_means, fmean(row_means.values()))


def method_tables(comparison: Comparison) -> list[Table]:
    """Tables 4.1 and 4.2 for each method."""

    def over_counts(method: str, value: Callable[[float], float]) -> dict[str, dict[str, float]]:
        return {
            song: {name: fmean(value(each.di) for each in trials) for name, trials in scores.trials[method].items()}
            for song, scores in comparison.songs.items()
        }

    return [
        table
        for method in (comparison.methods if comparison.songs else ())
        for table in (
            _numbers("4.1", "trials that beat static segments", over_counts(method, lambda di: di > 0), method),
            _numbers("4.2", "mean difference indicator", over_counts(method, float), method),
        )
    ]


def label_tables(comparison: Comparison) -> list[Table]:
    """Tables 3.1 to 3.5, over the songs that have label files; none if no song has."""
    di = {
        song: {name: {feature: score.di for feature, score in row.items()} for name, row in scores.marked.items()}
        for song, scores in comparison.songs.items()
        if scores.marked
    }
    if not di:
        return []
    tables = []
    for numbers, word, pick in ((("3.1", "3.2"), "best", max), (("3.3", "3.4"), "worst", min)):
        features = {song: {name: pick(row, key=row.__getitem__) for name, row in di[song].items()} for song in di}
        values = {song: {name: pick(row.values()) for name, row in di[song].items()} for song in di}
        tables.append(_numbers(numbers[0], f"difference indicator of the labels on their {word} feature", values))
        tables.append(Table(numbers[1], f"the {word} feature", _columns(features), features))
    means = {
        song: {feature: fmean(row[feature] for row in di[song].values()) for feature in comparison.features}
        for song in di
    }
    return [*tables, _numbers("3.5", "difference indicator on each feature, mean over the label sets", means)]
