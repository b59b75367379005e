"""Fits a small network to yes-or-no questions of which there are few true examples."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

Array = NDArray[np.float32]

HIDDEN = 32
BATCH = 256
STEPS = 1500
LEARNING_RATE = 0.006
# Against overfitting: the decay of the weights, and the noise on each input, in standard deviations.
DECAY = 1.5
INPUT_NOISE = 0.5
# Yes is rare, so this many rows of each batch are drawn from it.
YES_ROWS = 64


@dataclass(frozen=True)
class Network:
    """One hidden layer with ReLU."""

    weights: list[Array]
    biases: list[Array]

    def logits(self, inputs: Array) -> Array:
        return np.maximum(inputs @ self.weights[0] + self.biases[0], 0) @ self.weights[1] + self.biases[1]


def fit(inputs: Array, answers: NDArray[np.bool_], shares: Array, seed: int = 0) -> Network:
    """One output for each column of `answers`. A row is drawn in proportion to its share, which may be 0."""
    rng = np.random.default_rng(seed)

    def draw(odds: Array, *shape: int) -> NDArray[np.int64]:
        return rng.choice(len(odds), shape, p=odds / odds.sum())

    sample = draw(shares, 30_000)
    mean, spread = inputs[sample].mean(axis=0), inputs[sample].std(axis=0)
    scale = np.where(spread > 0.01, spread + 0.05, np.inf)  # an input that never varied gets no weight
    yes = answers[:, 0]
    batches = np.hstack([draw(shares * yes, STEPS, YES_ROWS), draw(shares * ~yes, STEPS, BATCH - YES_ROWS)])
    weights, biases = _descend((((inputs[rows] - mean) / scale, answers[rows]) for rows in batches), rng)
    weights[0] /= scale[:, None]
    biases[0] -= mean @ weights[0]

    # The noise made it timid, and the batches made yes common: set each output's slope and bias on rows as they come.
    for output, logits in enumerate(Network(weights, biases).logits(inputs[sample]).T):
        line = LogisticRegression().fit(logits[:, None], answers[sample, output])
        weights[1][:, output] *= line.coef_.item()
        biases[1][output] = line.coef_.item() * biases[1][output] + line.intercept_.item()
    return Network(weights, biases)


def _descend(batches: Iterator[tuple[Array, Array]], rng: np.random.Generator) -> tuple[list[Array], list[Array]]:
    """The weights and biases that minimise the cross-entropy, by AdamW."""
    width, outputs = (part.shape[1] for part in next(batches))
    noise = INPUT_NOISE * rng.standard_normal((16 * BATCH, width), np.float32)
    shapes = (width, HIDDEN), (HIDDEN, outputs)
    weights = [rng.standard_normal(shape, np.float32) / np.float32(2 * shape[0] ** 0.5) for shape in shapes]
    biases = [np.zeros(shape[1], np.float32) for shape in shapes]
    parameters = [*weights, *biases]
    momenta, energies = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    for step, (inputs, answers) in enumerate(batches, 1):
        inputs += noise[rng.integers(15 * BATCH) :][:BATCH]
        hidden = np.maximum(inputs @ weights[0] + biases[0], 0)
        error = expit(hidden @ weights[1] + biases[1]) - answers
        hidden_error = (error @ weights[1].T) * (hidden > 0)
        gradients = inputs.T @ hidden_error, hidden.T @ error, hidden_error.sum(axis=0), error.sum(axis=0)
        rate = LEARNING_RATE * min(step / 100, 1 - step / STEPS)
        for parameter, gradient, momentum, energy in zip(parameters, gradients, momenta, energies, strict=True):
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            parameter -= rate * (momentum / np.sqrt(energy + 1e-8) + DECAY * (parameter.ndim - 1) * parameter)
    return weights, biases
