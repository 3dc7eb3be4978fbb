"""The part of each period that the calendar explains, and that no season does because it moves from year to year.

In weekly and monthly data that is the working days and holidays such as Easter, and in daily data the month's end.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from forecasting_lib.config import Settings
from forecasting_lib.drift import usual
from forecasting_lib.features.calendar import public_holidays
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY
from forecasting_lib.preprocessing.events import iterate_regions

# An effect counts if it is this many standard errors from nothing. Differencing makes those look too small.
_STANDARD_ERRORS = 4
# A holiday moves if its date differs by more than this many days between years.
_MIN_MOVE_DAYS = 14
# The trade before a holiday is dated this many days before it.
_RUN_UP_DAYS = 4
_MIN_DIFFERENCES = 12
# A series has effects only if this share of its values is above 0.
_DENSE_SHARE = 0.9
# Days from the first of the month that may have an effect, judged over at most and at least this many months.
_MONTH_END_OFFSETS, _MAX_MONTHS, _MIN_MONTHS = (-2, -1, 0, 1), 24, 9
# Such an effect counts if this share of the months show it, and its log is this large.
_AGREEING_SHARE, _MIN_EFFECT = 0.85, 0.15


def fit_calendar_factors(panel: Panel, sample: Panel, settings: Settings) -> np.ndarray | None:
    """Return series × times: the calendar's factor on each period. None if it has no effect on any series.

    The effects that series have in common are those of `sample`, which has the same times.
    """
    with warnings.catch_warnings(action="ignore"):  # of series with no values to go by
        if DAY <= panel.periods.length < 1.5 * DAY:
            return _fit_month_end_factors(panel, sample)
        if (
            5 * DAY < panel.periods.length < 100 * DAY
            and panel.length > panel.periods.seasons[0] + _MIN_DIFFERENCES
        ):
            return _fit_working_day_factors(panel, sample, settings)
    return None


def _take_logs(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))


def _fit_month_end_factors(panel: Panel, sample: Panel) -> np.ndarray | None:
    """Each day around the turn of the month is compared with its weekday a week before and after."""
    week, months = panel.periods.seasons[0], panel.times.month
    position, factors = np.arange(len(months)), None
    firsts = position[1:][months[1:] != months[:-1]]
    for offset in _MONTH_END_OFFSETS:
        days = firsts + offset
        days = days[(days >= 0) & (days < len(months))]
        seen = days[(days >= week) & (days + week < panel.length)][-_MAX_MONTHS:]
        if len(seen) < _MIN_MONTHS:
            return None
        (dense, changes), (_, pooled) = (_compare_with_weekday(each, seen, week) for each in (panel, sample))
        common = _estimate_significant_median(usual.median(pooled.T)[None])[0] if len(pooled) else 0.0
        effects = np.zeros(len(dense))
        effects[dense] = common + _estimate_significant_median(changes - common)
        if effects.any():
            factors = np.ones((len(effects), len(months))) if factors is None else factors
            factors[:, days] = np.exp(effects)[:, None]
    return factors


def _compare_with_weekday(panel: Panel, days: np.ndarray, week: int) -> tuple[np.ndarray, np.ndarray]:
    """Which series have values on nearly all these days, and for those, each day's log ratio."""
    before, on, after = (_take_logs(panel.values[:, days + shift]) for shift in (-week, 0, week))
    changes = on - (before + after) / 2
    dense = np.isfinite(changes).mean(axis=1) > _DENSE_SHARE
    return dense, changes[dense]


def _select_dense_series(panel: Panel, series: np.ndarray) -> np.ndarray:
    return series[(panel.values[series] > 0).sum(axis=1) > _DENSE_SHARE * panel.counts[series]]


def _estimate_significant_median(changes: np.ndarray) -> np.ndarray:
    """By row: the median, if it is large and the months agree on it; otherwise 0."""
    median = usual.median(changes)
    # The median's standard error is 1.86 times the median deviation over the root of the count.
    error = 1.86 * usual.median(abs(changes - median[:, None])) / np.sqrt(np.isfinite(changes).sum(axis=1))
    agree = (changes * median[:, None] > 0).mean(axis=1) >= _AGREEING_SHARE
    return np.where(agree & (abs(median) > np.maximum(_STANDARD_ERRORS * error, _MIN_EFFECT)), median, 0)


def _fit_working_day_factors(panel: Panel, sample: Panel, settings: Settings) -> np.ndarray | None:
    logs, season = np.zeros((len(panel.ids), len(panel.times))), panel.periods.seasons[0]
    sampled = dict(iterate_regions(sample, settings))
    for region, series in iterate_regions(panel, settings):
        if not len(series := _select_dense_series(panel, series)):
            continue
        regressors = np.array(list(_iterate_regressors(panel, region)))
        regressors -= regressors[:, : panel.length].mean(axis=1, keepdims=True)
        changes, predictors = (
            _difference(_take_logs(panel.values[series]), season),
            _difference(regressors[:, : panel.length], season),
        )
        pooled = _difference(
            _take_logs(sample.values[_select_dense_series(sample, sampled.get(region, series[:0]))]), season
        )
        common = _select_slopes(np.nanmean(pooled, axis=0), predictors)
        effects, residuals = np.tile(common, (len(series), 1)), changes - common @ predictors
        # A series has effects of its own only where it differs significantly from the others.
        for index in np.flatnonzero(
            (_compute_t_statistics(residuals, predictors) > _STANDARD_ERRORS).any(axis=1)
        ):
            effects[index] += _select_slopes(residuals[index], predictors)
        logs[series] = np.einsum("ij,jk->ik", effects, regressors)
    return np.exp(logs) if logs.any() else None


def _difference(values: np.ndarray, season: int) -> np.ndarray:
    """Free of level, trend and season."""
    return np.diff(values[..., season:] - values[..., :-season])


def _iterate_regressors(panel: Panel, region: str | None) -> Iterator[np.ndarray]:
    periods, margin = panel.periods, 2 * panel.periods.length
    days = pd.date_range(panel.times[0] - margin, panel.times[-1] + margin, normalize=True)

    def count(dates: pd.DatetimeIndex) -> np.ndarray:
        return periods.label(dates).value_counts().reindex(panel.times, fill_value=0).to_numpy(float)

    names = (
        public_holidays(region, range(days[0].year, days[-1].year + 1)) if region else pd.Series(dtype=str)
    )
    yield np.log(count(days[(days.day_of_week < 5) & ~days.isin(names.index)]).clip(1))
    for _, dates in names.index.to_series().groupby(names):
        if (
            dates.dt.year.nunique() > 1
            and _MIN_MOVE_DAYS < np.ptp(dates.dt.day_of_year) < 365 - _MIN_MOVE_DAYS
        ):
            yield count(pd.DatetimeIndex(dates))
            yield count(pd.DatetimeIndex(dates) - _RUN_UP_DAYS * DAY)


def _compute_t_statistics(changes: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """Rows of `changes` × rows of `predictors`: the slope of one on the other, in standard errors."""
    seen, changes = np.isfinite(changes), np.nan_to_num(changes)
    count, squares = seen.sum(axis=1, keepdims=True), (changes**2).sum(axis=1, keepdims=True) + 1e-12
    explained = (changes @ predictors.T) ** 2 / (seen @ predictors.T**2 + 1e-12) / squares
    return np.sqrt(explained / (1 - explained + 1e-9) * (count - 2)) * (count >= _MIN_DIFFERENCES)


def _select_slopes(changes: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """Least-squares slopes on the rows of `predictors` that add significantly to the others, and 0 for the rest."""
    seen = np.isfinite(changes)
    changes, predictors, slopes = changes[seen], predictors[:, seen], np.zeros(len(predictors))
    chosen: list[int] = []
    residuals, others = changes, predictors
    while (
        len(chosen) < len(predictors)
        and (strength := _compute_t_statistics(residuals[None], others)[0]).max() > _STANDARD_ERRORS
    ):
        chosen.append(int(strength.argmax()))
        inverse = np.linalg.pinv(predictors[chosen])
        slopes[chosen] = changes @ inverse
        residuals, others = (
            changes - slopes @ predictors,
            (predictors - predictors @ inverse @ predictors[chosen]).round(9),
        )
    return slopes
