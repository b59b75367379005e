"""Fits a small network to yes-or-no questions of which there are few true examples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

Array = NDArray[np.float32]

HIDDEN = 24
BATCH = 256
STEPS = 1500
LEARNING_RATE = 0.006
# Against overfitting: the decay of the weights, and the noise on each input, in standard deviations.
DECAY = 0.3
INPUT_NOISE = 0.5
# Yes is rare, so it fills this share of each batch; the output's bias undoes that.
YES_SHARE = 0.25


@dataclass(frozen=True)
class Network:
    """One hidden layer with ReLU."""

    weights: list[Array]
    biases: list[Array]

    def logits(self, inputs: Array) -> Array:
        return (np.maximum(inputs @ self.weights[0] + self.biases[0], 0) @ self.weights[1] + self.biases[1])[:, 0]


def fit(inputs: Array, answers: NDArray[np.bool_], shares: Array, seed: int = 0) -> Network:
    """Minimise the cross-entropy with AdamW. A row is drawn in proportion to its share, which may be 0."""
    rng = np.random.default_rng(seed)
    sample = inputs[rng.choice(len(inputs), 8000, p=shares / shares.sum())]
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    scale = np.where(spread > 0.01, spread + 0.05, np.inf)  # an input that never varied gets no weight
    yes_count = round(BATCH * YES_SHARE)
    yes, no = shares * answers, shares * ~answers
    batches = np.hstack(
        [
            rng.choice(len(inputs), (STEPS, count), p=p / p.sum())
            for p, count in ((yes, yes_count), (no, BATCH - yes_count))
        ]
    )
    targets = (np.arange(BATCH) < yes_count).astype(np.float32)[:, None]
    noise = INPUT_NOISE * rng.standard_normal((16 * BATCH, len(mean)), np.float32)

    shapes = (len(mean), HIDDEN), (HIDDEN, 1)
    weights = [rng.standard_normal(shape, np.float32) / np.float32(2 * shape[0] ** 0.5) for shape in shapes]
    biases = [np.zeros(shape[1], np.float32) for shape in shapes]
    parameters = [*weights, *biases]
    momenta, energies = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    for step, rows in enumerate(batches):
        batch = (inputs[rows] - mean) / scale + noise[rng.integers(15 * BATCH) :][:BATCH]
        hidden = np.maximum(batch @ weights[0] + biases[0], 0)
        error = expit(hidden @ weights[1] + biases[1]) - targets
        hidden_error = (error * weights[1].T) * (hidden > 0)
        gradients = batch.T @ hidden_error, hidden.T @ error, hidden_error.sum(axis=0), error.sum(axis=0)
        rate = LEARNING_RATE * min((step + 1) / 100, 1 - step / STEPS)
        for parameter, gradient, momentum, energy in zip(parameters, gradients, momenta, energies, strict=True):
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            parameter -= rate * (momentum / np.sqrt(energy + 1e-8) + DECAY * (parameter.ndim - 1) * parameter)

    # The noise made it timid, and the batches made yes common: set the slope and the bias on the rows as they are.
    weights[0] /= scale[:, None]
    biases[0] -= mean @ weights[0]
    network = Network(weights, biases)
    rows = batches[:120].ravel()
    slope, bias = _calibrate(
        network.logits(inputs[rows]), answers[rows], yes.sum() / no.sum() / YES_SHARE * (1 - YES_SHARE)
    )
    return Network([weights[0], slope * weights[1]], [biases[0], slope * biases[1] + bias])


def _calibrate(logits: Array, answers: NDArray[np.bool_], yes_weight: float) -> Array:
    regression = LogisticRegression(class_weight={True: yes_weight, False: 1}).fit(logits[:, None], answers)
    return np.float32([regression.coef_.item(), regression.intercept_.item()])
