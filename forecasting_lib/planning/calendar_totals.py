"""Totals of days, weeks, months, quarters and years: the actuals so far, and the forecast of the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from forecasting_lib.config import Settings
from forecasting_lib.ensemble.forecast import Forecast, quantile_name
from forecasting_lib.ensemble.totals import Kind, groupings, totals
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY

_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}  # at most
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
COLUMNS = ("origin", "span", "level", "group_id", "first_time", "last_time", "periods", "actual_to_date")


def calendar_totals(
    forecast: Forecast, panels: Iterable[Panel], correlation: dict[str, float], settings: Settings
) -> pd.DataFrame:
    """For each calendar period that ends within the horizon. `panels` have the actuals as the tables show them."""
    values, frames = ["forecast", *map(quantile_name, forecast.levels)], []
    so_far, lengths = defaultdict(list), defaultdict(list)  # by span and last time
    for panel in panels if settings.totals.calendar else ():
        groups = groupings(panel.attributes, settings)
        for span, start, stop in _calendar_periods(panel, settings):
            period = (span, panel.times[stop - 1])
            so_far[period].append(_actuals_to_date(panel.values[:, start:], groups))
            lengths[period].append((stop - start, panel.times[start]))
    for (span, last), parts in so_far.items():
        count, first = max(lengths[span, last])
        ahead = slice(forecast.times.searchsorted(first), forecast.times.searchsorted(last) + 1)
        rows = _summed(forecast.of_steps(ahead), correlation, settings).set_index(["level", "group_id"])[
            values
        ]
        actual = pd.concat(parts).groupby(["level", "group_id"]).sum()
        rows = rows.join(actual.rename("actual_to_date"), how="outer").fillna(0.0)
        rows[values] = rows[values].add(rows.actual_to_date, axis=0)
        times = {"origin": forecast.origin, "first_time": first, "last_time": last}
        frames.append(rows.reset_index().assign(span=span, periods=count, **times))
    return (pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()).reindex(
        columns=[*COLUMNS, *values]
    )


def _actuals_to_date(actuals: np.ndarray, groups: dict[str, pd.Index]) -> pd.Series:
    """By level and group. A series that is no longer forecast still has its actuals in the totals."""
    counted = np.isfinite(actuals).any(axis=1)
    sums = pd.Series(np.nansum(actuals, axis=1)[counted])
    return pd.concat(
        {level: sums.groupby(ids[counted].to_numpy()).sum() for level, ids in groups.items()},
        names=["level", "group_id"],
    )


def _calendar_periods(panel: Panel, settings: Settings) -> Iterator[tuple[str, int, int]]:
    """The span of each, and its first and past-the-last position in the panel's times.

    A period of the data belongs to the calendar period of its local date.
    """
    periods = panel.periods
    dates = periods.local(panel.times.append(pd.DatetimeIndex([periods.shift(panel.times[-1], 1)])))
    days, months = dates.to_numpy("M8[D]").astype(int), dates.to_numpy("M8[M]").astype(int)
    for span in dict.fromkeys(settings.totals.calendar):
        if periods.length > 1.1 * _DAYS[span] * DAY:
            continue
        if span in _MONTHS:
            numbers = (months - (settings.totals.year_starts - 1)) // _MONTHS[span]
        else:
            numbers = (days + 3) // _DAYS[span]  # day 0 was a Thursday, and weeks start on Monday
        edges = np.r_[0, np.flatnonzero(np.diff(numbers)) + 1]
        yield from ((span, start, stop) for start, stop in pairwise(edges) if stop > panel.length)


def _summed(forecast: Forecast, correlation: dict[str, float], settings: Settings) -> pd.DataFrame:
    """The totals of all its steps, at every level."""
    count, wanted = len(forecast.times), {}
    for level in groupings(forecast.attributes[:0], settings):
        lengths = [None, *sorted({*settings.totals.periods, settings.horizon})]
        names = {length or 1: Kind(level, length, pd.Categorical([])).name for length in lengths}
        if known := {length: correlation[name] for length, name in names.items() if name in correlation}:
            # The search measured how errors move together in totals of some lengths. This one lies between them.
            between = np.interp(np.log(count), np.log(list(known)), list(known.values()))
            wanted[Kind(level, count, pd.Categorical([])).name] = float(between)
    options = settings.totals.model_copy(update={"periods": ()})
    found = totals(forecast, wanted, settings.model_copy(update={"horizon": count, "totals": options}))
    found = found[found.periods == count]
    if count == 1:  # one period of one series has quantiles of its own
        own = forecast.frame().rename(columns={"series_id": "group_id"}).assign(level="series")
        found = pd.concat([own.astype({"group_id": str}), found[found.level != "series"]])
    return found
