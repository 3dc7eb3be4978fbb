"""Forecasts for the series and periods that the members cannot speak for."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from forecasting_lib.ensemble.limits import Limits
from forecasting_lib.members.base import Prediction
from forecasting_lib.panel import Panel

# The actuals that a recent level is the mean of.
_RECENT = 7
# The standard deviation that is assumed before there are actuals to tell, as a share of the level.
_ASSUMED_SPREAD = 0.3


def recent_level(panel: Panel, series: np.ndarray, limits: Limits, levels: tuple[float, ...]) -> Prediction:
    """The mean of each series' last few actuals, with Student's t intervals that widen with the step.

    The spread starts from a share of the level, which the actuals outweigh as they come. Rows are series × steps.
    """
    own, horizon = panel.values[series], panel.horizon
    seen = np.isfinite(own)
    recent = seen & (seen[:, ::-1].cumsum(axis=1)[:, ::-1] <= _RECENT)
    count = recent.sum(axis=1)
    level = np.where(recent, own, 0).sum(axis=1) / count
    squares = (np.where(recent, own - level[:, None], 0) ** 2).sum(axis=1)
    std = np.sqrt((squares + (_ASSUMED_SPREAD * level) ** 2) / count * (1 + 1 / count))
    std = (std[:, None] * (1 + np.arange(horizon) / _RECENT) ** 0.25).ravel()
    level, count, series = (np.repeat(part, horizon) for part in (level, count, series))
    quantiles = level[:, None] + std[:, None] * stdtrit(count[:, None] + 2, np.array(levels))
    return limits.take(series).apply(Prediction(level, std, quantiles))


def exactly(value: np.ndarray, levels: tuple[float, ...]) -> Prediction:
    """A prediction with no uncertainty."""
    return Prediction(value, np.zeros(len(value)), np.repeat(value[:, None], len(levels), axis=1))


def with_usual_covariates(panel: Panel) -> tuple[Panel, np.ndarray]:
    """Fill each lacking future value with its series' recent median, or its commonest label.

    Also returns where that was needed, as series × steps.
    """
    known, lacking = dict(panel.known), np.zeros((len(panel.ids), panel.horizon), bool)
    for name, gaps in panel.future_gaps().items():
        if len(series := np.flatnonzero(gaps.any(axis=1))):
            values = known[name] = known[name].copy()
            recent = values[series, -max(365, 4 * panel.horizon) - panel.horizon :]
            if name in panel.labels:
                usual = np.array([np.bincount(own[np.isfinite(own)].astype(int)).argmax() for own in recent])
            else:
                usual = np.nanquantile(recent, 0.5, axis=1, method="lower")
            values[series, panel.length :] = np.where(
                gaps[series], usual[:, None], values[series, panel.length :]
            )
            lacking |= gaps
    return replace(panel, known=known), lacking
