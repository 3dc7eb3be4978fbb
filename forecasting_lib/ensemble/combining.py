"""The members' predictions as one."""

from collections.abc import Mapping

import numpy as np

from forecasting_lib.ensemble.config import EnsembleConfig, Weights
from forecasting_lib.members.base import Prediction


def average(predictions: Mapping[str, Prediction], weights: Weights, part: str) -> np.ndarray:
    """The weighted average of one part of the members' predictions, such as `mean`."""
    return np.sum(
        [weight * getattr(predictions[name], part) for name, weight in sorted(weights.items())], axis=0
    )


def combine(
    predictions: Mapping[str, Prediction], config: EnsembleConfig, levels: tuple[float, ...], step: np.ndarray
) -> Prediction:
    """Average each quantile over the members, and calibrate its distance from the median."""
    quantiles = average(predictions, config.weights, "quantiles")
    median = quantiles[:, [levels.index(0.5)]]
    std = average(predictions, config.mean_weights, "std")
    mean = average(predictions, config.mean_weights, "mean") + config.mean_bias * std
    quantiles = median + config.widening(levels, step) * (quantiles - median)
    # The mean has weights of its own, but must agree with the quantiles. Only rare large sales put it outside them.
    return Prediction(np.maximum(mean, quantiles[:, levels.index(0.1)]), std, quantiles)
