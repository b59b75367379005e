"""The flag that says whether music counts as 87 or as 174 bpm, live or in files."""

import click


def _tempo_range(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        slowest, fastest = map(float, text.split("-"))
    except ValueError:
        raise click.BadParameter("give the slowest and the fastest bpm, such as 90-180") from None
    return [slowest, fastest]


tempo_range_option = click.option(
    "--tempo-range", callback=_tempo_range, metavar="90-180", help="Double or halve beats to suit these bpm."
)
