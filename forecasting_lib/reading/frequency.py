"""Which calendar a source's times are on. Times that are on none are refused, with what was seen."""

import numpy as np
import pandas as pd

from forecasting_lib import calendars
from forecasting_lib.errors import DataError, plural
from forecasting_lib.periods import DAY, Periods, nominal_length

_MONTH = 30.44 * DAY
# A calendar fits if the series have a row in this share of its periods, and never two in one.
_FILLED = 0.7
# A grid fits if this share of the times are on it. Validation then names the others.
_MOST = 0.9
# Dates that are sometimes this close are days, with the others absent.
_CLOSE_DATES = 3 * DAY
_ADVICE = "Set `frequency`, and `source.aggregate` if a period has several rows."


class IrregularTimes(DataError):
    """The times are on no calendar."""

    within_days = False  # some are on one day, as events are


def _irregular(times: pd.DatetimeIndex) -> IrregularTimes:
    gaps = times[1:] - times[:-1]
    examples = ", ".join(str(time.floor("s")).removesuffix(" 00:00:00") for time in times[:4])
    low, high = (
        f"{gap.days} {plural('day', gap.days)}" if gap >= DAY else str(gap.round("s").to_pytimedelta())
        for gap in (gaps.min(), gaps.max())
    )
    error = IrregularTimes(
        f"The times are irregular: they begin {examples}, and are from {low} to {high} apart. {_ADVICE}"
    )
    error.within_days = gaps.min() < DAY / 2
    return error


def infer_frequency(times: pd.DatetimeIndex, rows: pd.DataFrame | None = None) -> str:
    """The frequency of these wall-clock times. `rows` has them by `series`, since each may have its own day."""
    distinct = times.unique().sort_values()
    if len(distinct) < 2:
        raise DataError("One date is too few to tell the frequency. Set `frequency` in the job.")
    rows = pd.DataFrame({"series": 0, "time": distinct}) if rows is None else rows.drop_duplicates()
    own_gaps = rows.sort_values("time").groupby("series").time.diff().dropna()
    gaps = pd.Series(distinct[1:] - distinct[:-1])
    if (own_gaps if len(own_gaps) else gaps).quantile(0.1) < DAY / 2 or (
        (usual := gaps.mode()[0]) < DAY - pd.Timedelta(hours=1) and (gaps == usual).mean() >= _MOST
    ):
        usual = gaps.mode()[0]
        if usual % pd.Timedelta(minutes=1) or (gaps == usual).mean() < 0.3:
            raise _irregular(distinct)
        return str(pd.tseries.frequencies.to_offset(usual).freqstr)
    rows = rows.assign(time=rows.time.dt.normalize())
    dates = distinct.normalize().unique()
    if len(dates) < 2:
        raise _irregular(distinct)
    exact = _exact_calendar(dates)
    # Series that each have a day of their own make the dates look finer than they are.
    if exact and not own_gaps.median() > 2 * nominal_length(exact):
        return exact
    if frequency := _one_row_in_each(rows) or exact or _nearest_grid(dates):
        return frequency
    raise _irregular(dates)


def _exact_calendar(dates: pd.DatetimeIndex) -> str | None:
    """A calendar that has every one of these dates."""
    gaps = pd.Series(dates[1:] - dates[:-1])
    usual = gaps.mode()[0]
    if usual == DAY:
        return "B" if dates[-1] - dates[0] > 14 * DAY and (dates.day_of_week < 5).all() else "D"
    days = sorted({31 if date.is_month_end else date.day for date in dates})
    if (len(days) == 1 or dates.day.nunique() == 1) and gaps.min() >= 28 * DAY:
        return _every(round(usual / _MONTH))
    if 1 < len(days) <= 4 and len(dates) >= 2 * len(days) and usual < 27 * DAY and np.diff(days).min() > 3:
        if len(days) == 2 and (days[0] == 1) != (days[1] == 31):
            return f"SMS-{days[1]}" if days[0] == 1 else f"SME-{days[0]}"
        if days[-1] <= 28:
            return " ".join(["days", *map(str, days)])
    if not (gaps % usual).any() and (gaps == usual).mean() >= 0.5:
        return f"{usual.days // 7}W" if usual.days % 7 == 0 else f"{usual.days}D"
    if usual == 7 * DAY and (dates.day_of_year % 7 == 1).all():
        return calendars.WEEKS_FROM_JANUARY_1
    for frequency in ("BME", "BMS"):
        if len(dates) > 5 and all(map(pd.tseries.frequencies.to_offset(frequency).is_on_offset, dates)):
            return frequency if usual < 1.5 * _MONTH else None
    return calendars.infer_fiscal(dates) if len(dates) > 5 else None


def _every(months: int) -> str:
    return f"{months // 12}YS" if months % 12 == 0 else "QS" if months == 3 else f"{months}MS"


def _one_row_in_each(rows: pd.DataFrame) -> str | None:
    """A calendar in whose periods each series has one row, on whatever day."""
    dates = pd.DatetimeIndex(rows.time)
    # Of the ways to halve a month, first the one that moves the fewest dates.
    own_days = {
        "SMS-16": dates.day.isin([1, 16]),
        "SMS-15": dates.day.isin([1, 15]),
        "SME-15": (dates.day == 15) | dates.is_month_end,
    }
    halves = sorted(own_days, key=lambda name: -own_days[name].sum())
    for frequency in ("YS", "6MS", "QS", "2MS", "MS", *halves, "W"):
        periods = Periods.following(dates, frequency, "UTC")
        labels = periods.label(dates)
        place = pd.Series(periods.between(labels.min(), labels.max()).get_indexer(labels), rows.index)
        spans = place.groupby(rows.series).agg(["min", "max", "size", "nunique"])
        steps, possible = (spans["size"] - 1).sum(), (spans["max"] - spans["min"]).sum()
        if (spans["size"] == spans["nunique"]).all() and steps >= max(2, _FILLED * possible):
            return frequency
    return None


def _nearest_grid(dates: pd.DatetimeIndex) -> str | None:
    gaps = pd.Series(dates[1:] - dates[:-1])
    usual = gaps.mode()[0]
    if usual.days % 7 == 0 and pd.Series((dates - dates[0]) % usual).value_counts().iloc[0] >= _MOST * len(
        dates
    ):
        return f"{usual.days // 7}W"
    days = pd.Series(np.where(dates.is_month_end, 31, dates.day))
    if (months := round(usual / _MONTH)) and days.value_counts(normalize=True).iloc[0] > 0.5:
        return _every(months)
    return "D" if gaps.min() <= _CLOSE_DATES else None
