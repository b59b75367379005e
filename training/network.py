"""Writes a fitted network as a C table for cext/model/network.h."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def write_table(
    path: Path, name: str, mean: Array, scale: Array, weights: Sequence[Array], biases: Sequence[Array], script: str
) -> None:
    """Define `const ss_network name` in `path`, for a network fitted on `(input - mean) / scale`.

    `weights` and `biases` are as scikit-learn's `coefs_` and `intercepts_`; `script` names what fitted them.
    """
    weights, biases = list(weights), list(biases)
    biases[0] = biases[0] - (mean / scale) @ weights[0]
    weights[0] = weights[0] / scale[:, None]
    values = np.concatenate([part.ravel() for layer in zip(biases, weights, strict=True) for part in layer])
    numbers = " ".join(f"{value:.5g}," for value in np.where(np.abs(values) < 1e-9, 0, values))
    widths = ", ".join(str(width) for width in (len(mean), *map(len, biases)))
    path.write_text(
        f'/* Written by {script}; do not edit. */\n#include "model/network.h"\n\n'
        f"static const float weights[] = {{\n{textwrap.indent(textwrap.fill(numbers, 116), '    ')}\n}};\n\n"
        f"const ss_network {name} = {{{len(biases)}, {{{widths}}}, weights}};\n"
    )
