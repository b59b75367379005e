"""Fits the beat tracker's two networks and writes their tables into cext/beats/.

    python -m training.beats CORPUS PACKAGES CACHE --soundfont FluidR3_GM.sf2 --soundfont TimGM6mb.sf2

It needs PyTorch and FluidSynth. docs/beats.md says what PACKAGES holds. Rebuild the kernels afterwards.
"""

from pathlib import Path

import click
import numpy as np
import torch

from training.beats_examples import examples
from training.beats_networks import BAR, PULSE, Network, fit, write_table
from training.beats_sources import fill_cache, load_sources

HOURS = 24
TABLES = Path(__file__).parents[1] / "cext" / "beats"
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("corpus", type=FOLDER)
@click.argument("packages", type=FOLDER)
@click.argument("cache", type=click.Path(path_type=Path))
@click.option("--soundfont", "soundfonts", multiple=True, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--leave-out", multiple=True, metavar="TEXT", help="Do not fit on pieces with this in their name.")
def main(corpus: Path, packages: Path, cache: Path, soundfonts: tuple[Path, ...], leave_out: tuple[str, ...]) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    fill_cache(cache, corpus, packages, list(soundfonts))
    sources = [source for source in load_sources(cache) if not any(text in source.name for text in leave_out)]
    steps, beats = map(np.concatenate, zip(*examples(sources, HOURS, rng), strict=True))
    for name, recipe, rows in (("pulse", PULSE, steps), ("bar", BAR, beats)):
        network = Network(*recipe.shape, recipe.dropout)
        fit(network, recipe, rows, rng)
        write_table(network, f"ss_{name}_layers", TABLES / f"{name}_weights.c")


if __name__ == "__main__":
    main()
