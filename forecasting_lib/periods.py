"""The grid of periods that a job's times lie on.

A time never carries a zone: it is a local date for daily and coarser data, and UTC for finer data.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from forecasting_lib import calendars
from forecasting_lib.errors import ConfigError, DataError

DAY = pd.Timedelta(days=1)
_MOST = 0.9  # of the dates on one weekday make it the weekday of the grid
_ENDS = (offsets.MonthEnd, offsets.QuarterEnd, offsets.YearEnd, offsets.BusinessMonthEnd)
_STARTS = (offsets.MonthBegin, offsets.QuarterBegin, offsets.YearBegin, offsets.BusinessMonthBegin)
_HALVES = (offsets.SemiMonthBegin, offsets.SemiMonthEnd)
# Spellings that pandas has retired and people still type.
_ALIASES = {"M": "MS", "Q": "QS", "Y": "YS", "A": "YS", "H": "h", "T": "min", "d": "D", "w": "W", "SM": "SME"}


def parse_frequency(frequency: str) -> offsets.BaseOffset:
    unit = frequency.lstrip("0123456789")
    try:
        offset = to_offset(frequency.removesuffix(unit) + _ALIASES.get(unit, unit))
    except ValueError:
        offset = None
    kinds = (
        offsets.Minute,
        offsets.Hour,
        offsets.Day,
        offsets.BusinessDay,
        offsets.Week,
        *_ENDS,
        *_STARTS,
        *_HALVES,
    )
    if type(offset) not in kinds or offset.n < 1:
        raise ConfigError(
            f"frequency: {frequency!r} is not one of min, 15min, h, D, B, W, SMS, MS, QS, YS, 4-4-5 and the like."
        )
    return offsets.Day(pd.Timedelta(offset) // DAY) if _whole_days(offset) else offset


def _whole_days(offset: offsets.BaseOffset) -> bool:
    return isinstance(offset, offsets.Tick) and not pd.Timedelta(offset) % DAY


def parse_time(text: str) -> pd.Timestamp:
    """An origin as a user gives it. Only ISO 8601, so that 03/04 cannot be misread."""
    with suppress(ValueError):
        if 1700 <= (time := pd.to_datetime(text.strip(), format="ISO8601")).year <= 2200:
            return time
    raise ConfigError(f"{text!r} is not a time such as 2026-03-31 or 2026-03-31T14:00.")


def is_intraday(frequency: str) -> bool:
    return not calendars.is_calendar(frequency) and isinstance(parse_frequency(frequency), offsets.Tick)


def nominal_length(frequency: str) -> pd.Timedelta:
    """Of an average period."""
    named = frequency if calendars.is_calendar(frequency) else parse_frequency(frequency).freqstr
    periods = Periods(named, pd.Timestamp("2000-01-01"))
    return replace(periods, anchor=periods.shift(periods.anchor, 1)).length


@dataclass(frozen=True)
class Periods:
    """`anchor` is any one time of the grid. A week is dated by its first day unless `weeks_dated_by_end`."""

    frequency: str
    anchor: pd.Timestamp
    timezone: str = "UTC"
    weeks_dated_by_end: bool = False

    @classmethod
    def following(
        cls, times: pd.DatetimeIndex, frequency: str, timezone: str, weeks_dated_by_end: bool = False
    ) -> Self:
        """The grid that the data itself is on: its weekday, month starts or ends, its minutes past the hour."""
        times = times.unique().sort_values()
        if calendars.is_calendar(frequency):
            return cls._on_calendar(times.normalize().unique(), frequency, timezone, weeks_dated_by_end)
        last, offset = times[-1], parse_frequency(frequency)
        if isinstance(offset, offsets.Tick):
            phases = pd.Series((times - last) % pd.Timedelta(offset))
            if phases.value_counts().iloc[0] < 0.6 * len(
                times
            ):  # finer rows: periods start at local midnight
                last = last.tz_localize("UTC").tz_convert(timezone).normalize().tz_convert(None)
            else:
                last += phases.mode()[0]
            return cls(offset.freqstr, last, timezone)
        dates = times.normalize()
        if isinstance(offset, offsets.Week):
            weekdays = dates.unique().day_of_week.value_counts(normalize=True)
            if weekdays.iloc[0] >= _MOST:
                dates = dates[dates.day_of_week == weekdays.index[0]]
                offset = offsets.Week(offset.n, weekday=int(weekdays.index[0]))
            elif "-" not in frequency:
                offset = offsets.Week(offset.n, weekday=6 if weeks_dated_by_end else 0)
        elif isinstance(offset, _ENDS[:3] + _STARTS[:3]):
            kind = (_ENDS + _STARTS).index(type(offset)) % 4
            months = (1, 3, 12)[kind]
            if (dates.is_month_end.all() or dates.is_month_start.all()) and (
                dates.month % months
            ).nunique() == 1:
                family = (_ENDS if last.is_month_end else _STARTS)[kind]
                offset = family(offset.n, False, *[last.month][:kind])
        elif isinstance(offset, offsets.SemiMonthBegin) and "-" not in frequency:
            days = {31 if date.is_month_end else date.day for date in dates}
            offset = (
                offsets.SemiMonthEnd()
                if days == {15, 31}
                else offsets.SemiMonthBegin(1, False, 16 - (days == {1, 15}))
            )
        anchor = offset.rollback(dates[-1])
        if isinstance(offset, _STARTS[0]) and not dates.is_month_start.all() and not 12 % offset.n:
            anchor -= (
                (anchor.month - 1) % offset.n * offsets.MonthBegin()
            )  # half years begin in January and July
        return cls(offset.freqstr, anchor, timezone, weeks_dated_by_end)

    @classmethod
    def _on_calendar(cls, dates: pd.DatetimeIndex, frequency: str, timezone: str, by_end: bool) -> Self:
        """A fiscal calendar without a year end takes one from the dates, if they show a 53rd week."""
        if calendars.lacks_year_end(frequency):
            if (anchor := calendars.quarter_start(frequency, dates, by_end)) is not None:
                return cls(frequency, anchor, timezone, by_end)
            if not (found := calendars.infer_fiscal(dates, frequency, by_end)):
                raise DataError(
                    f"The dates are not those of {frequency} periods. To put finer rows into such periods, "
                    f"give the year's end too, as in `frequency: {frequency} nearest SAT JAN`."
                )
            frequency = found
        if not calendars.fits(frequency, anchor := dates[-1], dates, by_end):
            # Finer rows: take a day that is no year end's weekday, or with `by_end` one that is.
            week = pd.date_range(anchor, periods=7)
            anchor = next(
                (day for day in week if calendars.calendar_of(frequency, day, by_end).dated_by_end == by_end),
                anchor,
            )
        periods = cls(frequency, anchor, timezone, by_end)
        return replace(periods, anchor=periods.label(dates[-1:])[0])

    def is_named_by(self, frequency: str) -> bool:
        """Whether a job with that `frequency` could have this grid."""
        if self._calendar or calendars.is_calendar(frequency):
            return frequency in (self.frequency, self.frequency.partition(" ")[0])
        if isinstance(self.offset, _HALVES) and frequency == "SMS":
            return True
        return (
            self.following(pd.DatetimeIndex([self.anchor]), frequency, self.timezone).frequency
            == self.frequency
        )

    @cached_property
    def _calendar(self) -> calendars.Calendar | None:
        if not calendars.is_calendar(self.frequency):
            return None
        return calendars.calendar_of(self.frequency, self.anchor, self.weeks_dated_by_end)

    @cached_property
    def offset(self) -> offsets.BaseOffset:
        """For a calendar that pandas does not have, it is of no kind and is never added."""
        return offsets.DateOffset() if self._calendar else to_offset(self.frequency)

    @cached_property
    def length(self) -> pd.Timedelta:
        """Of an average period."""
        return (self.shift(self.anchor, 60) - self.anchor) / 60

    @property
    def intraday(self) -> bool:
        return isinstance(self.offset, offsets.Tick)

    @property
    def seasons(self) -> tuple[int, int]:
        """The calendar's short and long cycle in periods; 1 and 0 where there is none."""
        days = self.length / DAY
        if self.intraday:
            return max(1, round(1 / days)), round(7 / days)
        if days < 1.5:
            return round(7 / days), round(364 / days)
        if self.frequency == calendars.WEEKS_FROM_JANUARY_1:
            return 53, 0
        return max(1, round(365.25 / days)), 0

    def shift(self, time: pd.Timestamp, count: int) -> pd.Timestamp:
        if not count:
            return time
        if self._calendar:
            dates = self._calendar.dates
            return dates[np.clip(dates.searchsorted(time) + count, 0, len(dates) - 1)]
        return time + count * self.offset

    def between(self, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        """From one time of the grid to another, both included."""
        if self._calendar:
            return self._calendar.dates[self._calendar.dates.slice_indexer(first, last)]
        return pd.date_range(first, last, freq=self.offset, unit="us")

    def label(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The period that each time falls in."""
        if self.intraday:
            return times - (times - self.anchor) % self.length
        away = (times.min() - self.anchor) // self.length
        grid = self.between(
            self.shift(self.anchor, away - abs(away) // 100 - 3), times.max() + 3 * self.length
        )
        if self._dated_by_end:
            return grid[grid.searchsorted(times.normalize())]
        return grid[grid.searchsorted(times, side="right") - 1]

    def containing(self, time: pd.Timestamp) -> pd.Timestamp:
        """The period of one time, with or without a zone. Without one it is read as the grid's own times are."""
        if time.tzinfo:
            time = time.tz_convert(None if self.intraday else self.timezone).tz_localize(None)
        return self.label(pd.DatetimeIndex([time]))[0]

    def end(self, period: pd.Timestamp) -> pd.Timestamp:
        """The instant, in UTC, at which a period is complete."""
        if self.intraday:
            return self.shift(period, 1).tz_localize("UTC")
        last_day = self._dated_by_end or isinstance(self.offset, offsets.BusinessDay)
        midnight = period + DAY if last_day else self.shift(period, 1)
        return midnight.tz_localize(self.timezone, ambiguous=False, nonexistent="shift_forward").tz_convert(
            "UTC"
        )

    def last_complete(self, clock: pd.Timestamp) -> pd.Timestamp:
        current = self.containing(clock)
        return current if self.end(current) <= clock else self.shift(current, -1)

    def due(self, logical_time: datetime, delay_hours: float) -> pd.Timestamp:
        """The origin of a run that is scheduled for this time."""
        return self.last_complete(pd.Timestamp(logical_time) - pd.Timedelta(hours=delay_hours))

    def local(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """As the wall clock shows them."""
        return (
            times.tz_localize("UTC").tz_convert(self.timezone).tz_localize(None) if self.intraday else times
        )

    def text(self, time: pd.Timestamp | np.datetime64) -> str:
        return pd.Timestamp(time).strftime("%Y-%m-%d %H:%M" if self.intraday else "%Y-%m-%d")

    def shown(self, time: date) -> str:
        """For people: a time of day is on the job's own clock, with its zone."""
        if not self.intraday:
            return pd.Timestamp(time).strftime("%Y-%m-%d")
        return pd.Timestamp(time).tz_localize("UTC").tz_convert(self.timezone).strftime("%Y-%m-%d %H:%M %Z")

    def stored(self, time: pd.Timestamp) -> date:
        """As the store takes it: a date, unless the periods are finer."""
        return time.to_pydatetime() if self.intraday else time.date()

    @property
    def _dated_by_end(self) -> bool:
        if self._calendar:
            return self._calendar.dated_by_end
        return isinstance(self.offset, (*_ENDS, offsets.SemiMonthEnd)) or (
            self.weeks_dated_by_end and isinstance(self.offset, offsets.Week)
        )
