"""What the calendar says about each period."""

from dataclasses import dataclass
from typing import Self

import holidays
import numpy as np
import pandas as pd

from forecasting_lib.errors import ConfigError
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY

_AROUND_A_HOLIDAY = (3, -3, 2, -2, 1, -1, 0)  # the nearest comes last, and wins


def public_holidays(place: str, years: range) -> pd.Series:
    """Names by date, for a country (`ES`) or a region of one (`ES-CT`)."""
    country, _, region = place.upper().partition("-")
    try:
        found = holidays.country_holidays(country, subdiv=region or None, years=years, language="en_US")
    except NotImplementedError:
        raise ConfigError(
            f"holidays: {place!r} is not a known country or region, such as ES or US-CA."
        ) from None
    return pd.Series(list(found.values()), pd.DatetimeIndex(list(found)), dtype=str).sort_index()


@dataclass(frozen=True)
class Calendar:
    """Arrays over a panel's times."""

    parts: dict[str, np.ndarray]
    holidays: np.ndarray | None  # how many fall in the period
    year_before: np.ndarray | None  # the position of the same occasion a year earlier, or -1

    @classmethod
    def of(cls, panel: Panel, place: str | None) -> Self:
        periods, local = panel.periods, panel.periods.local(panel.times)
        days = periods.length / DAY
        parts = {"day_of_year": local.day_of_year - (local.is_leap_year & (local.month > 2))}
        if days < 1.5:
            parts |= {"weekday": local.day_of_week}
        if days < 20:
            parts |= {"day_of_month": local.day}
        if periods.intraday:
            parts |= {"time_of_day": local.hour * 60 + local.minute}

        dates, earlier, counts = local.normalize(), local - pd.DateOffset(years=1), None
        if place:
            names = public_holidays(place, range(local[0].year - 1, local[-1].year + 2))
            if days < 1.5:
                counts = dates.isin(names.index).astype(np.float32)
                moves = _days_to_last_years_holiday(names).reindex(dates).to_numpy()
                earlier = earlier.where(pd.isna(moves), local - moves)
            else:
                counts = periods.label(names.index).value_counts().reindex(local, fill_value=0).to_numpy("f4")
        positions = pd.Series(np.arange(len(local)), local)
        year_before = positions[~local.duplicated()].reindex(earlier, fill_value=-1).to_numpy()
        return cls(
            {name: np.asarray(part) for name, part in parts.items()},
            counts,
            year_before if days < 1.5 else None,
        )


def _days_to_last_years_holiday(names: pd.Series) -> pd.Series:
    """For the days on and around a holiday, how far back it was the year before. Easter moves by weeks."""
    dates = names.index.to_series()
    nth = dates.groupby([names, names.index.year]).cumcount()
    back = dates.groupby([names, nth]).diff()
    back = back[back.between(320 * DAY, 400 * DAY)]
    around = pd.concat([back.set_axis(back.index + away * DAY) for away in _AROUND_A_HOLIDAY])
    return around[~around.index.duplicated(keep="last")]
