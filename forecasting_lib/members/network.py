"""A small neural network. Unlike trees it responds smoothly, so its errors differ from theirs."""

from itertools import pairwise
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from forecasting_lib.compiled import kernel
from forecasting_lib.features.encoding import Encoder
from forecasting_lib.features.rows import Rows, rounded
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members.base import SEED, Member, Prediction, PriorWeight
from forecasting_lib.members.linear import LevelLinear, Linear
from forecasting_lib.members.point import LARGEST_RESIDUAL, compute_errors, estimate_error_moments
from forecasting_lib.members.quantiles import from_quantiles

# The quantiles that the network learns. The job's are interpolated from them.
LEVELS = np.array([0.025, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.975])
# The rest is tuned, and the error changes little around these values.
_HIDDEN = (64, 64)
_BATCH = 256
# Training goes this many times through the distinct actuals, within these numbers of batches.
_EPOCHS = 20
_BATCHES = (30, 1200)
_LEARNING_RATE = 0.004
_WARM_UP_BATCHES = 20
_WEIGHT_DECAY = 1.0
_INPUT_DROPOUT = 0.12


class Perceptron:
    """ReLU layers and a linear output for each of `LEVELS`, trained on the quantile loss by AdamW."""

    def __init__(self, inputs: int, rng: np.random.Generator) -> None:
        self.sizes = (inputs, *_HIDDEN, len(LEVELS))
        self.parameters = np.zeros(sum((a + 1) * b for a, b in pairwise(self.sizes)), np.float32)
        for weights, _ in self.layers(self.parameters)[:-1]:
            weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)

    def layers(self, flat: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's weights and biases, as views of an array that is laid out like `parameters`."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            block = flat[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, each hidden layer's output, and last the quantiles."""
        *hidden, (weights, biases) = self.layers(self.parameters)
        values = [inputs]
        for own_weights, own_biases in hidden:
            summed = values[-1] @ own_weights
            summed += own_biases
            values.append(np.maximum(summed, np.zeros_like(own_biases), out=summed))
        return [*values, values[-1] @ weights + biases]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """As the last of `activations`. BLAS rounds a row by its place among the others, and this does not."""
        layers = self.layers(self.parameters)
        for number, (weights, biases) in enumerate(layers, 1):
            inputs = _dense(inputs, weights, biases, np.float32(0 if number < len(layers) else -np.inf))
        return inputs

    def gradient(self, inputs: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Of the quantile loss, summed over the rows and the levels."""
        *values, quantiles = self.activations(inputs)
        slope: np.ndarray = (quantiles > target[:, None]) - LEVELS.astype(np.float32)
        gradient = np.empty_like(self.parameters)
        layers = list(zip(self.layers(self.parameters), self.layers(gradient), values, strict=True))
        for (weights, _), (by_weight, by_bias), below in reversed(layers):
            by_weight[:], by_bias[:] = below.T @ slope, slope.sum(axis=0)
            if below is not inputs:
                slope = (slope @ weights.T) * (below > 0)
        return gradient

    @threadpool_limits.wrap(1, "blas")  # threads only slow products this small
    def train(
        self, inputs: np.ndarray, target: np.ndarray, batches: np.ndarray, rng: np.random.Generator
    ) -> None:
        """`batches` has the rows of each. The learning rate warms up, and then falls to 0."""
        self.layers(self.parameters)[-1][1][:] = np.quantile(target, LEVELS)
        momentum, variance, decay = np.zeros((3, len(self.parameters)), np.float32)
        for weights, _ in self.layers(decay):
            weights[:] = _WEIGHT_DECAY
        # Each batch takes its dropout from a sliding window, which is far quicker than drawing it anew.
        kept = rng.random((sum(batches.shape), inputs.shape[1])) >= _INPUT_DROPOUT
        dropout = (kept / (1 - _INPUT_DROPOUT)).astype(np.float32)
        for number, rows in enumerate(batches):
            gradient = self.gradient(inputs[rows] * dropout[number : number + len(rows)], target[rows])
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient**2 - variance)
            rate = _LEARNING_RATE * min((number + 1) / _WARM_UP_BATCHES, 1) * (1 - number / len(batches))
            size = np.sqrt(variance / (1 - 0.99 ** (number + 1))) + 1e-6
            self.parameters -= rate * (momentum / size + decay * self.parameters)


@kernel
def _dense(inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray, least: float) -> np.ndarray:
    """One layer. It takes four inputs at a time, which spares three in four of the writes."""
    outputs, whole = np.empty((len(inputs), len(biases)), np.float32), len(weights) // 4 * 4
    for row in range(len(inputs)):
        for unit in range(len(biases)):
            outputs[row, unit] = biases[unit]
        for at in range(0, whole, 4):
            a, b, c, d = inputs[row, at], inputs[row, at + 1], inputs[row, at + 2], inputs[row, at + 3]
            for unit in range(len(biases)):
                first = a * weights[at, unit] + b * weights[at + 1, unit]
                outputs[row, unit] += first + (c * weights[at + 2, unit] + d * weights[at + 3, unit])
        for at in range(whole, len(weights)):
            for unit in range(len(biases)):
                outputs[row, unit] += inputs[row, at] * weights[at, unit]
        for unit in range(len(biases)):
            outputs[row, unit] = max(outputs[row, unit], least)
    return outputs


def draw_batches(
    training: TrainingSet, weights: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """Batches × rows, drawn in proportion to `weights`. Few actuals get few batches, or they would be memorised."""
    count = int(np.clip(_EPOCHS * training.distinct_actuals / _BATCH, _BATCHES[0], most))
    return rng.choice(len(weights), (count, _BATCH), p=weights / weights.sum())


class Network(Member):
    """Learns the quantiles of what a linear model misses, as the forest does."""

    prior_weight = PriorWeight(0.2, 0.22)
    linear_model: type[Linear] = Linear

    def fit(self, training: TrainingSet) -> Self:
        self.linear = self.linear_model.learned(self.settings, training)
        table, base = training.rows.table(self.linear.view), self.linear.median(training.rows)
        residual = (training.target(table) - base).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL)
        self.typical = float(abs(residual).mean()) or 1.0
        self.encoder, inputs = Encoder.fit_transform(training.rows, self.linear.view)
        inputs, weights = _with_base(inputs, base), training.weights(table)
        self.learn(training, inputs, rounded(residual / self.typical), weights)
        # Quantiles say nothing of what lies beyond them, which for rare sales is all of the mean.
        found = self._from_quantiles(training.rows, base, inputs)
        errors = compute_errors(training, table, found.mean)
        [(self.tail_mean, std)] = estimate_error_moments(training, table, errors, [slice(None)])
        explained = np.average((found.std / table.mean_unit) ** 2, weights=weights)
        self.tail_std = np.sqrt(max(std**2 - explained, 0))
        return self

    def predict(self, rows: Rows) -> Prediction:
        base, unit = self.linear.median(rows), rows.table(self.linear.view).mean_unit
        found = self._from_quantiles(rows, base, _with_base(self.encoder.transform(rows), base))
        return Prediction(
            found.mean + self.tail_mean * unit, np.hypot(found.std, self.tail_std * unit), found.quantiles
        )

    def _from_quantiles(self, rows: Rows, base: np.ndarray, inputs: np.ndarray) -> Prediction:
        scaled = base[:, None] + self.typical * self.quantiles(rows, inputs)
        return from_quantiles(
            rows.table(self.linear.view).unscaled(scaled), LEVELS.tolist(), self.settings.levels
        )

    def learn(
        self, training: TrainingSet, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> None:
        rng = np.random.default_rng(SEED)
        self.perceptron = Perceptron(inputs.shape[1], rng)
        self.perceptron.train(inputs, target, draw_batches(training, weights, _BATCHES[1], rng), rng)

    def quantiles(self, rows: Rows, inputs: np.ndarray) -> np.ndarray:
        """Rows × `LEVELS`, of the target that `learn` was given."""
        return self.perceptron.predict(inputs)


class LevelNetwork(Network):
    prior_weight = PriorWeight(0.25, 0.28)
    linear_model = LevelLinear


def _with_base(inputs: np.ndarray, base: np.ndarray) -> np.ndarray:
    return np.column_stack([inputs, rounded(2 * np.arcsinh(base / 2))])
