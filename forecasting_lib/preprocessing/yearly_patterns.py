"""The probability that a series closes or opens within the horizon, as it did in earlier years.

Members measure everything against the recent level, so they foresee neither a yearly closure nor the start of a
season. Each condition here is a number from 0 to 1, and they multiply, so the result is continuous in the actuals.
"""

import warnings
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from forecasting_lib.config import Settings
from forecasting_lib.drift.usual import median
from forecasting_lib.features.calendar import Calendar
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY
from forecasting_lib.preprocessing.events import iterate_calendars

_MAX_YEARS = 3
# With n earlier years that agree, a pattern has the probability n / (n + this). It stays below 0.95.
_PRIOR_YEARS = 0.2
# A weekday's level is this quantile of its sales, so that a short season sets it too.
_LEVEL_QUANTILE = 0.9
# A day's activity goes from 0 to 1 between these shares of its weekday's level.
_INACTIVE_SHARE, _ACTIVE_SHARE = 0.05, 0.25
# Between these rates of isolated changes of activity, a series' zeros go from patterns to chance.
_REGULAR_RATE, _INTERMITTENT_RATE = 0.08, 0.15
# This many days of the last week that contradict the earlier years cancel a pattern.
_CONTRADICTING_DAYS = 2
# One closure on these dates is expected again, as on the job's holidays. Each is 100 × month + day.
_YEAR_END = (1224, 1225, 1226, 1231, 101)
# The relative standard deviation of a season's level from year to year.
_YEARLY_SPREAD = 0.15
_CELLS_PER_BATCH = 500_000


class YearlyPatterns(NamedTuple):
    """Arrays are series × steps."""

    closure_probability: np.ndarray
    opening_probability: np.ndarray
    level: np.ndarray  # of an active period
    closure_share: np.ndarray  # of that level, which a closure retains
    # Of an opening:
    mean: np.ndarray
    std: np.ndarray

    def discount_closures(self, forecast: np.ndarray) -> Self:
        """Lower the closures' probability where the mean `forecast` is already that of an inactive period."""
        activity = np.divide(abs(forecast), self.level, out=np.zeros(len(forecast)), where=self.level > 0)
        return self._replace(
            closure_probability=self.closure_probability * np.minimum(activity / _ACTIVE_SHARE, 1)
        )


def find_yearly_patterns(panel: Panel, settings: Settings) -> YearlyPatterns | None:
    """Compare the horizon with the same dates of earlier years. None if the data is coarser than daily, or short.

    Finer data is judged by its daily sums, and only for closures.
    """
    if panel.periods.length > 1.5 * DAY or panel.times[-1] - panel.times[0] < 364 * DAY:
        return None
    panel = panel.tail((_MAX_YEARS * 365 + 35) * DAY // panel.periods.length)
    day, dates = pd.factorize(panel.periods.local(panel.times).normalize())
    first_periods, day_count = np.flatnonzero(np.diff(day, prepend=-1)), day[panel.length]
    week = 7 if panel.periods.intraday else panel.periods.seasons[0]
    if day_count < 5 * week:
        return None
    patterns = np.zeros((len(YearlyPatterns._fields), len(panel.ids), len(dates) - day_count))
    for calendar, region_series in iterate_calendars(panel, settings):
        year_before, is_holiday = _convert_to_days(calendar, day, first_periods)
        is_holiday |= np.isin(dates.month * 100 + dates.day, _YEAR_END)
        batch_count = len(region_series) * panel.length // _CELLS_PER_BATCH + 1
        for series in filter(len, np.array_split(region_series, batch_count)):
            days = abs(panel.values[series, : first_periods[day_count]])
            if panel.periods.intraday:
                days = np.add.reduceat(days, first_periods[:day_count], axis=1)
            # A series that has never been low is always fully active.
            is_ever_low = np.fmin.reduce(days, axis=1) < _ACTIVE_SHARE * np.fmax.reduce(days, axis=1)
            if not is_ever_low.any():
                continue
            series, days = series[is_ever_low], days[is_ever_low]
            with warnings.catch_warnings(action="ignore"):  # of years and weekdays without actuals
                patterns[:, series] = _compare_years(days, week, year_before, is_holiday)
    if panel.periods.intraday:
        patterns[1], patterns[2] = 0, patterns[2] / panel.periods.seasons[0]
    return YearlyPatterns(*np.nan_to_num(patterns)[:, :, day[panel.length :] - day_count])


def _convert_to_days(
    calendar: Calendar, day: np.ndarray, first_periods: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return by day the index of the same occasion a year earlier, or -1, and whether it is a holiday."""
    assert calendar.year_before is not None
    earlier = calendar.year_before[first_periods]
    holidays = np.zeros(len(day)) if calendar.holidays is None else calendar.holidays
    return np.where(earlier < 0, -1, day[earlier]), holidays[first_periods] > 0


def _gather(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `values[:, indices]`, with NaN for indices outside the history."""
    is_known = (indices >= 0) & (indices < values.shape[1])
    return np.where(is_known, values[:, indices.clip(0, values.shape[1] - 1)], np.nan)


def _compare_years(
    days: np.ndarray, week: int, year_before: np.ndarray, is_holiday: np.ndarray
) -> YearlyPatterns:
    """`days` is series × past days. `year_before` and `is_holiday` are by day, with the horizon."""
    length = days.shape[1]
    levels, is_rest_weekday = _measure_weekday_levels(days, week)
    shares = days / levels[:, np.arange(length) % week]
    activity = np.clip((shares - _INACTIVE_SHARE) / (_ACTIVE_SHARE - _INACTIVE_SHARE), 0, 1)
    changes = np.fmin(abs(np.diff(activity))[:, week - 1 :], abs(activity[:, week:] - activity[:, :-week]))
    change_rate = np.nansum(changes, axis=1, keepdims=True) / np.nansum(activity, axis=1, keepdims=True)
    regularity = np.clip((_INTERMITTENT_RATE - change_rate) / (_INTERMITTENT_RATE - _REGULAR_RATE), 0, 1)

    # The last week is compared with the earlier years too. Indices are years × days.
    span, shifts = (
        np.arange(length - week, len(year_before)),
        52 * week * np.arange(1, _MAX_YEARS + 1)[:, None],
    )
    same_weekday, same_date = span - shifts, np.empty((_MAX_YEARS, len(span)), int)
    for year in range(_MAX_YEARS):
        later = same_date[year - 1] if year else span
        same_date[year] = np.where(later < 0, -1, year_before[later])
    by_weekday, is_rest_day = _gather(activity, same_weekday), is_rest_weekday[:, span % week]
    # A closure on a holiday says nothing about that weekday in other years.
    by_weekday[(by_weekday == 0) & is_holiday[same_weekday.clip(0)] & ~is_holiday[span]] = np.nan
    # A date that fell on a rest day says nothing about that date.
    substitute = np.where(is_holiday[span], np.nan, by_weekday)
    by_date = np.where(is_rest_weekday[:, same_date % week], substitute, _gather(activity, same_date))
    earlier = np.where(is_rest_day[:, None], by_weekday, by_date)
    year_count = np.isfinite(earlier).sum(axis=1)[:, week:]
    was_active, was_inactive = _score_agreement(earlier), _score_agreement(1 - earlier)

    excess = days[:, -week:] - np.fmax.reduce(_gather(days, same_date[:, :week]), axis=1)
    excess = excess.clip(0) / np.nanmean(days[:, -4 * week :], axis=1, keepdims=True)
    stays_open = _score_contradiction(was_inactive[:, :week] * excess)
    stays_closed = _score_contradiction(was_active[:, :week] * (1 - activity[:, -week:]))
    inactive_now, *inactive_then = (
        _measure_inactivity(activity, length - shift, week) for shift in (0, *shifts[:, 0])
    )
    phases = np.arange(len(span) - week) % week
    is_off_season = (inactive_now * _score_agreement(np.stack(inactive_then, axis=1)))[:, phases]
    is_off_season = np.where(is_rest_day[:, week:], 1, is_off_season)
    confidence = regularity * year_count / (year_count + _PRIOR_YEARS)
    is_confirmed = np.where((year_count > 1) | is_holiday[length:], 1, is_off_season)
    return YearlyPatterns(
        confidence * was_inactive[:, week:] * is_confirmed * (1 - stays_open[:, phases]),
        confidence * was_active[:, week:] * is_off_season * (1 - stays_closed[:, phases]),
        levels[:, span[week:] % week],
        median(_gather(shares, same_date[:, week:].T)).clip(0, _ACTIVE_SHARE) * ~is_rest_day[:, week:],
        *_average_active_days(days, activity, same_weekday[:, week:], week),
    )


def _measure_weekday_levels(days: np.ndarray, week: int) -> tuple[np.ndarray, np.ndarray]:
    """Return series × weekdays twice: the level of an active day, and whether the series usually has no sales."""
    levels, sale_counts = np.empty((2, len(days), week))
    for weekday in range(week):
        is_sale = days[:, weekday::week] > 0
        sales = np.sort(np.where(is_sale, days[:, weekday::week], np.nan))
        sale_counts[:, weekday] = is_sale.sum(axis=1)
        levels[:, weekday] = sales[
            np.arange(len(days)), (_LEVEL_QUANTILE * sale_counts[:, weekday]).astype(int)
        ]
    is_rest_weekday = 2 * sale_counts < sale_counts.max(axis=1, keepdims=True)
    return np.where(is_rest_weekday, np.fmax.reduce(levels, axis=1, keepdims=True), levels), is_rest_weekday


def _score_agreement(by_year: np.ndarray) -> np.ndarray:
    """From series × years × days: the score that the latest year and, if there is one, an earlier year both reach."""
    return np.fmin(by_year[:, 0], np.fmax.reduce(by_year[:, 1:], axis=1))


def _score_contradiction(by_day: np.ndarray) -> np.ndarray:
    """From the last week's contradictions: each cancels the pattern for its weekday, and several for all."""
    overall = np.nansum(by_day, axis=1, keepdims=True) / _CONTRADICTING_DAYS
    return np.minimum(np.fmax(by_day, overall), 1)


def _measure_inactivity(activity: np.ndarray, stop: int, week: int) -> np.ndarray:
    """Return series × the weekdays from `stop`: inactive in most of the week before, or in two of four weeks."""
    weeks = _gather(activity, np.arange(stop - 4 * week, stop).reshape(4, week))
    return 1 - np.fmin(np.sort(weeks, axis=1)[:, 1], median(weeks[:, -1])[:, None])


def _average_active_days(
    days: np.ndarray, activity: np.ndarray, same_weekday: np.ndarray, week: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and standard deviation of earlier years' active days on each target's weekday.

    The weeks on either side count too, and each year is scaled by the series' growth since then.
    """
    year = 52 * week
    years = _gather(days, days.shape[1] - year * np.arange(1, _MAX_YEARS + 2)[:, None] + np.arange(year))
    latest, earlier = years[:, :1], years[:, 1:]
    is_shared = np.isfinite(latest + earlier)
    # Growth is shrunk toward none where the two years share few active days.
    prior = _PRIOR_YEARS * np.nansum(latest, axis=2)
    latest, earlier = (np.where(is_shared, part, 0).sum(axis=2) + prior for part in (latest, earlier))
    growth = np.clip(latest / earlier, 0.5, 2)
    nearby = same_weekday[:, None] + week * np.arange(-1, 2)[:, None]
    values, weights = _gather(days, nearby) * growth[:, :, None, None], _gather(activity, nearby)
    weights = weights / np.nansum(weights, axis=(1, 2), keepdims=True)
    mean = np.nansum(weights * values, axis=(1, 2))
    variance = np.nansum(weights * (values - mean[:, None, None]) ** 2, axis=(1, 2))
    return mean, np.sqrt(variance + (_YEARLY_SPREAD * mean) ** 2)
