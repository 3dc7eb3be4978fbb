"""The last check before publishing: has the forecast moved far more than the new data explains? No I/O."""

import numpy as np
import pandas as pd

from forecasting_lib.drift.usual import periods_per_day, usual_season, usual_values
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY

# How many times further than the new actuals the total may move: over the horizon, and on any one day.
_HORIZON_MOVE, _DAY_MOVE = 1.5, 3.0
# A total that the last year has seen is never held back: it is a promotion, a closure or a return to normal.
_PRECEDENT_DAYS, _PRECEDENT_MARGIN = 400, 1.1


def _sum_by_day(new: np.ndarray, old: np.ndarray, day: int) -> tuple[np.ndarray, np.ndarray]:
    """Return both arrays' daily sums of absolute values, over the cells that both have."""
    shared = np.isfinite(new + old)
    days = np.arange(new.shape[1]) // day
    new, old = (np.bincount(days, np.where(shared, abs(part), 0).sum(axis=0)) for part in (new, old))
    counted = np.bincount(days, shared.sum(axis=0)) > 0
    return new[counted], old[counted]


def _has_precedent(panel: Panel, forecast: np.ndarray) -> bool:
    """Whether the series' mean over these forecasts lies within that of as many periods in the last year."""
    series, periods = np.isfinite(forecast).any(axis=1), int(np.isfinite(forecast).any(axis=0).sum())
    history = abs(panel.values[series, -_PRECEDENT_DAYS * periods_per_day(panel.periods) :])
    means = pd.DataFrame(history).mean().rolling(min(periods, history.shape[1]), min_periods=1).mean()
    means = means.iloc[min(periods, len(means)) - 1 :]
    mean = np.nanmean(abs(forecast))
    return bool(means.min() / _PRECEDENT_MARGIN <= mean <= means.max() * _PRECEDENT_MARGIN)


def describe_unexplained_move(
    panel: Panel, forecast: np.ndarray, previous: np.ndarray, periods_since: int
) -> str:
    """Return why the forecast is held back, or ''. Both are series × steps; `previous` is `periods_since` older."""
    day, reference = periods_per_day(panel.periods), "the previous forecast"
    if not np.isfinite(previous[:, periods_since:]).any():
        if panel.periods.length > 1.5 * DAY:
            return ""
        # The two have no target in common, as in a day-ahead job.
        periods_since, reference = min(periods_since, panel.length - 1), "the weeks before"
        before = panel.values[:, : panel.length - periods_since]
        season = usual_season(panel.periods, before.shape[1])
        previous = usual_values(before, season, periods_since + forecast.shape[1])
    actual, expected = _sum_by_day(panel.values[:, -periods_since:], previous[:, :periods_since], day)
    miss_ratios = np.r_[actual[expected > 0] / expected[expected > 0], 1.0]
    steps = min(forecast.shape[1], previous.shape[1] - periods_since)
    old = previous[:, periods_since:][:, :steps]
    new = np.where(np.isnan(old), np.nan, forecast[:, :steps])
    spans = [(slice(0, steps), _HORIZON_MOVE)]
    spans += [(slice(first, min(first + day, steps)), _DAY_MOVE) for first in range(0, steps, day)]
    for span, allowed in spans:
        now, then = (float(total.sum()) for total in _sum_by_day(new[:, span], old[:, span], day))
        explained = miss_ratios.min() * then / allowed <= now <= miss_ratios.max() * then * allowed
        if then and not explained and not _has_precedent(panel, new[:, span]):
            first, last = (panel.periods.shown(time) for time in panel.times[panel.length :][span][[0, -1]])
            return (
                f"The forecast's total for {first if first == last else f'{first} to {last}'} is {now / then:.2g} "
                f"times that of {reference}. The new actuals do not explain that, and the last year has nothing "
                "like it, so it is held back."
            )
    return ""
