"""A smooth response to numeric covariates, and a monotone one where the job asks for it.

Trees answer a price that a series has never had as if it were the nearest threshold's, so a cut of 1% can be read
as a promotion. Here the model is asked only about values that the series has had, and its answers are interpolated.
"""

from dataclasses import replace

import numpy as np

from forecasting_lib.ensemble.forecast import Forecast
from forecasting_lib.ensemble.limits import Limits
from forecasting_lib.ensemble.model import Model, live_series
from forecasting_lib.members import Prediction
from forecasting_lib.panel import Panel

# With more distinct values than this, a series' thresholds are close enough as they are.
_FEW_VALUES = 12
# A monotone response is known at this many of a series' values, from its lowest to its highest.
_KNOTS = 5
# Beyond a series' values, the response goes on for at most this share of their range.
_FURTHEST = 0.5


def predict_smoothly(model: Model, panel: Panel) -> Forecast:
    """As `model.predict`. The effects of the interpolated covariates add up."""
    panel, directions = live_series(panel, model.settings), model.settings.model.monotone
    knots, bases = {}, {}
    for name in (name for name in panel.known if name not in panel.labels):
        usual = next((covariate.usual for covariate in model.spec.known if covariate.column == name), ())
        series, own = _knots(panel, name, name in directions, usual)
        if len(series):
            knots[name], bases[name] = (series, own), panel.known[name].copy()
            ahead = panel.known[name][series, panel.length :]
            # A monotone response must not depend on which knot is nearest.
            start = own[:, [_KNOTS // 2]] if name in directions else _neighbours(own, ahead)[0]
            bases[name][series, panel.length :] = np.where(np.isnan(ahead), np.nan, start)
    base = replace(panel, known=panel.known | bases) if bases else panel
    forecast = model.predict(base)
    if not knots:
        return forecast
    start = _stacked(forecast)
    total = start.copy()
    for name, (series, own) in knots.items():
        ahead = panel.known[name][series, panel.length :]

        def answer(values: np.ndarray, name: str = name, series: np.ndarray = series) -> np.ndarray:
            some = base.take(series)
            some.known[name][:, panel.length :] = values
            return _stacked(model.predict(some))

        if name in directions:
            answers = _monotone(
                np.array([answer(own[:, [knot]]) for knot in range(_KNOTS)]), directions[name]
            )
            low, high, share = _segment(own, ahead)
            lower, upper = (np.take_along_axis(answers, end[None, :, :, None], 0)[0] for end in (low, high))
        else:
            _, other, share = _neighbours(own, ahead)
            lower, upper = start[series], answer(other)
        change = lower + share[..., None] * (upper - lower) - start[series]
        total[series] += np.where(np.isnan(ahead)[..., None], 0, change)
    total = total.reshape(-1, total.shape[2])
    found = Prediction(total[:, 0], total[:, 1].clip(0), total[:, 2:])
    limits = Limits.of(panel, model.settings, model.spec.resolution)
    return replace(forecast, prediction=limits.take(forecast.series).apply(found))


def _stacked(forecast: Forecast) -> np.ndarray:
    """Series × steps × (mean, standard deviation, quantiles)."""
    return np.column_stack(forecast.prediction).reshape(len(forecast.attributes), len(forecast.times), -1)


def _knots(
    panel: Panel, name: str, is_monotone: bool, usual: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The series whose response is interpolated, and for each the values that it is known at, in order."""
    values = panel.known[name]
    past, ahead = values[:, : panel.length], values[:, panel.length :]
    if not is_monotone and (np.isnan(values) | (values == 0) | (values == 1)).all():
        return np.empty(0, int), past  # a flag
    series, knots = [], []
    for position, (own, coming) in enumerate(zip(past, ahead, strict=True)):
        seen = np.unique(own[np.isfinite(own)])
        if is_monotone and len(seen) < 2:  # other series may show the effect
            seen = np.unique(np.r_[seen, usual])
        is_new = len(seen) <= _FEW_VALUES and not np.isin(coming[np.isfinite(coming)], seen).all()
        if len(seen) > 1 and (is_monotone or is_new):
            series.append(position)
            knots.append(
                seen[
                    np.linspace(0, len(seen) - 1, _KNOTS if is_monotone else _FEW_VALUES).round().astype(int)
                ]
            )
    return np.array(series, int), np.array(knots)


def _segment(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The knots on both sides of each value, and its share of the way between them. Outside, they are the ends."""
    last = knots.shape[1] - 1
    below = (knots[:, None, :] < values[..., None]).sum(axis=2)
    outside = (below == 0) | (below > last)
    low, high = np.where(outside, 0, below - 1), np.where(outside, last, below)
    lower, upper = (np.take_along_axis(knots, end, 1) for end in (low, high))
    return low, high, np.nan_to_num((values - lower) / (upper - lower)).clip(-_FURTHEST, 1 + _FURTHEST)


def _neighbours(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each value: the nearer of its segment's knots, the other one, and its share of the way to that."""
    low, high, share = _segment(knots, values)
    lower, upper = (np.take_along_axis(knots, end, 1) for end in (low, high))
    flip = share > 0.5
    nearer, share = np.where(flip, upper, lower), np.where(flip, 1 - share, share)
    return nearer, np.where(share == 0, nearer, np.where(flip, lower, upper)), share


def _monotone(answers: np.ndarray, direction: int) -> np.ndarray:
    """Along the first axis: the middle of the lowest and the highest monotone curves that enclose the answers."""
    rising = direction * answers
    middle = (np.maximum.accumulate(rising) + np.minimum.accumulate(rising[::-1])[::-1]) / 2
    middle[..., 1] = rising[..., 1]  # the standard deviation has no direction
    return direction * middle
