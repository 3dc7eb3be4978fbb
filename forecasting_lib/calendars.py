"""Calendars that pandas has no offset for: fiscal periods, weeks counted from 1 January, fixed days of the month."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd

WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_YEARS = np.arange(1600, 3300)  # beyond any date that is read, with room for a horizon
_DAY, _WEEK = np.timedelta64(1, "D"), np.timedelta64(7, "D")

WEEKS_FROM_JANUARY_1 = "W-JAN1"
# The weeks in each period of a year of 52.
_PATTERNS = {
    "4-4-5": (4, 4, 5) * 4,
    "4-5-4": (4, 5, 4) * 4,
    "5-4-4": (5, 4, 4) * 4,
    "13x4": (4,) * 13,
    "4x13": (13,) * 4,
    "1x52": (52,),
}
# By rule: a year ends in the week that begins this many days from the last day of its month.
_YEAR_ENDS = {"nearest": -3, "last": -6, "after": 1}
_FISCAL = (
    rf"({'|'.join(_PATTERNS)})"
    rf"(?: ({'|'.join(_YEAR_ENDS)}) ({'|'.join(WEEKDAYS)}) ({'|'.join(_MONTHS)})(?: long (\d\d?))?)?"
)
_DAYS_OF_MONTH = r"days((?: (?:[1-9]|1\d|2[0-8])){2,4})"


@dataclass(frozen=True)
class Calendar:
    """`dates` has the date of every period, which is its first day unless `dated_by_end`."""

    dates: pd.DatetimeIndex
    dated_by_end: bool = False


def is_calendar(frequency: str) -> bool:
    if match := re.fullmatch(_FISCAL, frequency):
        return 1 <= int(match[5] or 1) <= len(_PATTERNS[match[1]])
    return frequency == WEEKS_FROM_JANUARY_1 or bool(re.fullmatch(_DAYS_OF_MONTH, frequency))


def is_fiscal(frequency: str) -> bool:
    return frequency.partition(" ")[0] in _PATTERNS


def lacks_year_end(frequency: str) -> bool:
    """Whether it is a fiscal calendar whose years all have 52 weeks, and which only its anchor ties to dates."""
    return frequency in _PATTERNS


def days_after_year_ends(years: np.ndarray, rule: str, weekday: str, month: str) -> np.ndarray:
    """The first day after the fiscal year that ends around that month of each year."""
    next_month = ((years - 1970) * 12 + _MONTHS.index(month) + 1).astype("M8[M]").astype("M8[D]")
    earliest_end = next_month + (_YEAR_ENDS[rule] - 1) * _DAY
    return np.busday_offset(earliest_end, 0, roll="forward", weekmask=weekday.title()) + _DAY


def _fiscal_starts(frequency: str, years: np.ndarray) -> np.ndarray:
    pattern, rule, weekday, month, *long = frequency.replace(" long", "").split()
    weeks, firsts = np.array(_PATTERNS[pattern]), days_after_year_ends(years, rule, weekday, month)
    has_53 = np.diff(firsts) > 52 * _WEEK
    after_long = np.arange(len(weeks)) >= int(long[0] if long else len(weeks))
    return (firsts[:-1, None] + _WEEK * (weeks.cumsum() - weeks + np.outer(has_53, after_long))).ravel()


def _dates(frequency: str, anchor: pd.Timestamp, years: np.ndarray, by_end: bool) -> tuple[np.ndarray, bool]:
    if frequency == WEEKS_FROM_JANUARY_1:
        firsts = (years - 1970).astype("M8[Y]").astype("M8[D]")
        return (firsts[:, None] + _WEEK * np.arange(53)).ravel(), False
    if frequency.startswith("days"):
        months = np.arange(*(years[[0, -1]] - 1970) * 12).astype("M8[M]").astype("M8[D]")
        return (months[:, None] + _DAY * (np.unique(np.array(frequency.split()[1:], int)) - 1)).ravel(), False
    if lacks_year_end(frequency):  # the anchor is the date of a quarter's first period
        weeks = np.array(_PATTERNS[frequency])
        within = weeks.cumsum() - (weeks[0] if by_end else weeks)
        days = _WEEK * (52 * (years - anchor.year)[:, None] + within).ravel()
        return np.datetime64(anchor.date()) + days, by_end
    by_end = WEEKDAYS[anchor.day_of_week] == frequency.split()[2]
    return _fiscal_starts(frequency, years) - _DAY * by_end, by_end


@lru_cache(maxsize=16)
def calendar_of(frequency: str, anchor: pd.Timestamp, weeks_dated_by_end: bool) -> Calendar:
    """With a year end, a fiscal period is dated by its last day if the anchor falls on that weekday."""
    dates, by_end = _dates(frequency, anchor, _YEARS, weeks_dated_by_end)
    return Calendar(pd.DatetimeIndex(dates.astype("M8[us]")), by_end)


def fits(frequency: str, anchor: pd.Timestamp, dates: pd.DatetimeIndex, by_end: bool) -> bool:
    """Whether these sorted dates are all on that calendar."""
    years = np.arange(dates[0].year - 2, dates[-1].year + 4 + (dates[-1].year - dates[0].year) // 100)
    return bool(np.isin(dates.to_numpy("M8[D]"), _dates(frequency, anchor, years, by_end)[0]).all())


def quarter_start(pattern: str, dates: pd.DatetimeIndex, by_end: bool) -> pd.Timestamp | None:
    """The anchor that puts these sorted dates on a calendar of 52-week years, if there is one."""
    weeks = np.array(_PATTERNS[pattern])
    anchors = dates[0] - pd.to_timedelta(7 * (weeks.cumsum() - (weeks[0] if by_end else weeks))[:3], "D")
    return next((anchor for anchor in anchors if fits(pattern, anchor, dates, by_end)), None)


def _with_year_ends(patterns: list[str], day: pd.Timestamp) -> Iterator[str]:
    """The usual ones first: dated by the first day, and with the 53rd week in the last period."""
    weekdays = [WEEKDAYS[day.day_of_week - 1], WEEKDAYS[day.day_of_week]]
    weekdays.sort(key=lambda weekday: weekday not in ("SAT", "SUN"))
    for long, weekday, rule, pattern, month in product(range(13), weekdays, _YEAR_ENDS, patterns, _MONTHS):
        if long < len(_PATTERNS[pattern]):
            yield f"{pattern} {rule} {weekday} {month}" + f" long {long}" * (long > 0)


def infer_fiscal(dates: pd.DatetimeIndex, pattern: str | None = None, by_end: bool = False) -> str | None:
    """The fiscal calendar that these sorted dates are on. It has a year end only if they show a 53rd week."""
    weeks = np.asarray((dates[1:] - dates[:-1]).days / 7)
    if len(dates) < 3 or (weeks % 1).any() or weeks.min() < 4:
        return None
    # The commonest length, so that a few absent periods change nothing.
    usual = pd.Series(weeks).mode()[0]
    patterns = (
        [pattern] if pattern else [name for name, lengths in _PATTERNS.items() if min(lengths) == usual]
    )
    patterns.sort(key=lambda name: name != "13x4" or (weeks == 5).mean() > 0.15)
    for name in patterns:
        if quarter_start(name, dates, by_end) is not None:
            return name
    return next(
        (name for name in _with_year_ends(patterns, dates[0]) if fits(name, dates[0], dates, by_end)), None
    )
