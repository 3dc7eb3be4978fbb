"""What values a series can take."""

from typing import NamedTuple, Self

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.features.spec import COUNT_WINDOW, NEGATIVE_SHARE
from forecasting_lib.members.base import Prediction
from forecasting_lib.panel import Panel

# Counts that usually change by more than this are treated as continuous: rounding them would gain nothing.
_SMALL_CHANGE = 9.5


class Limits(NamedTuple):
    """By series: the lowest and the highest value, and what small counts are multiples of (0 for other data)."""

    floor: np.ndarray
    cap: np.ndarray
    resolution: np.ndarray

    @classmethod
    def of(cls, panel: Panel, settings: Settings, resolution: float) -> Self:
        """`resolution` is the job's, as `FeatureSpec` has it."""
        options, count = settings.model, len(panel.ids)
        # The floor sinks with the share of negative actuals, so that one return does not remove it.
        negative_share = (panel.values < 0).sum(axis=1) / panel.counts.clip(1)
        floor = np.fmin(panel.extremes[0], 0) * negative_share / NEGATIVE_SHARE + 0.0
        floor = floor if options.floor is None else np.full(count, options.floor)
        cap = np.full(count, np.inf if options.cap is None else options.cap)
        return cls(np.minimum(floor, cap), cap, resolution * _are_small_counts(panel, resolution))

    def take(self, series: np.ndarray) -> Limits:
        """The limits of each row, given its series."""
        return Limits(*(part[series] for part in self))

    def apply(self, prediction: Prediction) -> Prediction:
        """Keep each row within its limits, with its quantiles in order, and whole where the data is."""
        floor, cap, resolution = (part[:, None] for part in self)
        quantiles = prediction.quantiles
        whole = np.round(quantiles / np.where(resolution > 0, resolution, 1)) * resolution
        quantiles = np.sort(np.where(resolution > 0, whole, quantiles)).clip(floor, cap) + 0.0  # no -0.0
        return Prediction(prediction.mean.clip(self.floor, self.cap), prediction.std, quantiles)


def _are_small_counts(panel: Panel, resolution: float) -> np.ndarray:
    """By series: whether its recent values are all small multiples of the resolution."""
    if not resolution or panel.length < 2:
        return np.zeros(len(panel.ids), bool)
    counts = np.nan_to_num(panel.values[:, -COUNT_WINDOW:] / resolution)
    small = np.median(abs(np.diff(counts)), axis=1) < _SMALL_CHANGE
    return small & (abs(counts - counts.round()) <= 1e-6 * abs(counts).clip(max=1)).all(axis=1)
