"""Errors of a forecast against actuals of the same shape. Plain NumPy: a search calls these thousands of times."""

from collections.abc import Callable, Sequence

import numpy as np

_CELLS_AT_ONCE = 200_000  # which stay in the processor's cache


def mse(actual: np.ndarray, forecast: np.ndarray) -> float:
    return float(np.square(actual - forecast).mean())


def rmse(actual: np.ndarray, forecast: np.ndarray) -> float:
    return mse(actual, forecast) ** 0.5


def mae(actual: np.ndarray, forecast: np.ndarray) -> float:
    return float(abs(actual - forecast).mean())


def mape(actual: np.ndarray, forecast: np.ndarray) -> float:
    """As a share. An actual counts as at least a tenth of the mean one, so that zeros cannot take over."""
    size = np.maximum(abs(actual), 0.1 * abs(actual).mean() or 1)
    return float((abs(actual - forecast) / size).mean())


def r2(actual: np.ndarray, forecast: np.ndarray) -> float:
    error, variance = mse(actual, forecast), float(actual.var())
    return 1 - error / variance if variance else float(error == 0)


def pinball(actual: np.ndarray, quantiles: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """By row, twice the mean quantile loss over the levels. For the median alone, that is the absolute error."""
    errors = actual[:, None] - quantiles
    return np.einsum("ij,ij->i", errors, np.array(levels) - (errors < 0)) * (2 / len(levels))


LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "mse": mse,
    "rmse": rmse,
    "mae": mae,
    "mape": mape,
}


def error_scale(values: np.ndarray, season: int) -> np.ndarray:
    """By series, seasonal naive's mean absolute error in the past: MASE's unit. NaN if it never erred."""
    scale = np.full(len(values), np.nan)
    for series in np.array_split(np.arange(len(values)), values.size // _CELLS_AT_ONCE + 1):
        for lag in (season, 1):  # a series shorter than its season, or a pure cycle, is scaled by its steps
            own = values[series := series[np.isnan(scale[series])]]
            changes = abs(own[:, lag:] - own[:, :-lag])
            seen = np.isfinite(changes)
            total = changes.sum(axis=1, where=seen)
            scale[series] = np.where(total > 0, total, np.nan) / np.maximum(seen.sum(axis=1), 1)
    return scale


LARGEST_Z = 4.0


def standardised(actual: np.ndarray, forecast: np.ndarray, p10: np.ndarray, p90: np.ndarray) -> np.ndarray:
    """The error in the standard deviations that the interval implies; NaN where that has no width.

    However steady a series is, a miss of a few percent is not worth a page, so that is the least deviation.
    """
    spread = np.maximum(np.where(p90 > p10, p90 - p10, np.nan) / 2.563, 0.03 * abs(forecast))
    return ((actual - forecast) / spread).clip(-LARGEST_Z, LARGEST_Z)
