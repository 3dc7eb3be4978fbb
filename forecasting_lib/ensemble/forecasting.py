"""From a fitted model and a preprocessed panel to the forecast that is published."""

from dataclasses import replace

import numpy as np

from forecasting_lib.ensemble.fallbacks import exactly
from forecasting_lib.ensemble.forecast import METHODS, Forecast
from forecasting_lib.ensemble.limits import Limits
from forecasting_lib.ensemble.mixtures import mix_yearly_patterns
from forecasting_lib.ensemble.model import Model
from forecasting_lib.ensemble.newcomers import from_similar_series
from forecasting_lib.ensemble.response import predict_smoothly
from forecasting_lib.members import Prediction
from forecasting_lib.panel import Panel
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel
from forecasting_lib.preprocessing.yearly_patterns import YearlyPatterns, find_yearly_patterns

# Imputed values follow the seasonal difference of this many of the last actuals.
_RECENT_COUNT = 3


def predict_forecast(model: Model, preprocessed: PreprocessedPanel) -> Forecast:
    """Forecast each live and each new series of `preprocessed`, in the units of the actuals."""
    preprocessed = preprocessed.select_outlier_handling(model.config.limits_outliers)
    lifecycle, steps = preprocessed.lifecycle, np.arange(preprocessed.panel.horizon)
    panel = _impute_trailing_gaps(
        preprocessed.panel, preprocessed.is_up_to_date | lifecycle.reopens, model.spec.season
    )
    forecast = predict_smoothly(
        model, panel.take(~lifecycle.has_ended) if lifecycle.has_ended.any() else panel
    )
    series = panel.ids.get_indexer(forecast.attributes.index)
    if model.settings.preprocessing.closures == "auto":
        forecast = _apply_yearly_patterns(forecast, model, preprocessed, series)
    forecast = _restore_removed_effects(forecast, model, preprocessed, series)
    forecast = forecast.with_rows(lifecycle.reopens[series], "reopened")
    forecast = _mark_closed(
        forecast, lifecycle.reopens[series, None] & (steps < lifecycle.first_steps[series, None])
    )
    forecast = forecast.with_rows(preprocessed.omitted[series], "omitted")
    if lifecycle.new_series.empty:
        return forecast
    peers = (
        predict_forecast(model, preprocessed.sample.take(slice(None))) if preprocessed.sample else forecast
    )
    launches = from_similar_series(peers, lifecycle.new_series, model.settings)
    return Forecast.joined([forecast, _mark_closed(launches, steps < lifecycle.launch_steps[:, None])])


def _mark_closed(forecast: Forecast, cells: np.ndarray) -> Forecast:
    return forecast.with_rows(cells, "closed", exactly(np.zeros(cells.sum()), forecast.levels))


def _restore_removed_effects(
    forecast: Forecast, model: Model, preprocessed: PreprocessedPanel, series: np.ndarray
) -> Forecast:
    """Apply the effects that were removed before the model: recurring peaks, and the calendar's factors."""
    mean, std, quantiles = forecast.prediction
    mean = mean + abs(mean) * preprocessed.recurring_share[series[forecast.series]]
    if preprocessed.calendar_factors is not None:
        factors = preprocessed.calendar_factors[series].ravel()
        mean, std, quantiles = mean * factors, std * factors, quantiles * factors[:, None]
    limits = Limits.of(preprocessed.panel, model.settings, resolution=0).take(series[forecast.series])
    is_closed = (forecast.method == METHODS.index("closed")).reshape(len(series), -1)
    return _mark_closed(
        replace(forecast, prediction=limits.apply(Prediction(mean, std, quantiles))), is_closed
    )


def _apply_yearly_patterns(
    forecast: Forecast, model: Model, preprocessed: PreprocessedPanel, series: np.ndarray
) -> Forecast:
    """Mix in the closures and openings of earlier years."""
    actuals = preprocessed.select_outlier_handling(False).panel
    # A closure that a covariate declared is not a pattern of the calendar.
    actuals.values[model.spec.is_closed(replace(actuals, closed=None))[:, : actuals.length]] = np.nan
    if (patterns := find_yearly_patterns(actuals, model.settings)) is None:
        return forecast
    patterns = YearlyPatterns(*(part[series].ravel() for part in patterns))
    patterns = patterns.discount_closures(forecast.prediction.mean)
    probability = patterns.closure_probability + patterns.opening_probability
    rows = np.flatnonzero((probability > 0) & (forecast.method != METHODS.index("closed")))
    mixed = mix_yearly_patterns(
        Prediction(*(part[rows] for part in forecast.prediction)),
        YearlyPatterns(*(part[rows] for part in patterns)),
        forecast.levels,
    )
    limits = Limits.of(preprocessed.panel, model.settings, model.spec.resolution)
    prediction, method = Prediction(*(part.copy() for part in forecast.prediction)), forecast.method.copy()
    for whole, part in zip(prediction, limits.take(series[forecast.series[rows]]).apply(mixed), strict=True):
        whole[rows] = part
    method[rows[probability[rows] > 0.5]] = METHODS.index("last_years")
    return replace(forecast, prediction=prediction, method=method)


def _impute_trailing_gaps(panel: Panel, is_imputed: np.ndarray, season: int) -> Panel:
    """Continue each `is_imputed` series whose last periods are excluded up to the origin, by repeating its past."""
    if not len(with_gaps := np.flatnonzero(is_imputed & (panel.overdue > 0) & (panel.counts > 0))):
        return panel
    imputed = panel.values.copy()
    for series in with_gaps:
        values, gap = imputed[series], panel.idle[series]
        end, cycle = panel.length - gap, season if panel.counts[series] >= 2 * season else 1
        # Whole cycles that are as long as the gap keep the series' noise, and so the width of its intervals.
        lag = cycle * max(1, min(-(-gap // cycle), (end - panel.starts[series]) // cycle))
        recent = np.arange(max(end - _RECENT_COUNT, lag), end)
        differences = values[recent] - values[recent - lag]
        differences = differences[np.isfinite(differences)]
        change = np.median(differences) if len(differences) and gap <= cycle > 1 else 0.0
        floor = -np.inf if (values < 0).any() else np.nanmin(values)
        for time in range(end, panel.length):
            earlier = values[time - lag]
            values[time] = (
                values[end - 1] if np.isnan(earlier) else max(earlier + change * (earlier != 0), floor)
            )
    return replace(panel, values=imputed)
