"""Generated sales of a few shops. A date's rows are always the same, and each day brings new ones."""

import io
from datetime import date, timedelta
from typing import Any

import holidays
import numpy as np
import pandas as pd
from fsspec import AbstractFileSystem

FIRST_DAY, _PLANNED_DAYS = date(2023, 1, 2), 42
_STORES = {"harbour": 1.0, "old_town": 1.6, "station": 2.3}
_ITEMS = {"bread": (120, 0.05), "coffee": (60, -0.15), "ice_cream": (35, 0.55), "umbrellas": (3, -0.4)}
_WEEK = np.array([0.85, 0.8, 0.9, 1.0, 1.25, 1.45, 0.75])


def shop_sales(last_day: date) -> pd.DataFrame:
    """Units sold up to `last_day`, with weekly and yearly seasons and holidays, and promotions planned beyond it."""
    days = pd.date_range(FIRST_DAY, last_day + timedelta(_PLANNED_DAYS))
    rows = pd.MultiIndex.from_product([days, _STORES, _ITEMS], names=["date", "store", "item"]).to_frame(
        index=False
    )
    time, age = rows.date.dt, (rows.date - days[0]).dt.days.to_numpy()
    level, summer = np.array([_ITEMS[item] for item in rows["item"]]).T
    closed = pd.DatetimeIndex(list(holidays.country_holidays("ES", years=days.year.unique().tolist())))
    series = np.arange(len(rows)) % (len(_STORES) * len(_ITEMS))
    promoted = np.random.default_rng(1).random((len(days), series.max() + 1))[age // 7, series] < 0.12
    expected = (
        level
        * rows.store.map(_STORES).to_numpy()
        * (1 + age / 8000)
        * _WEEK[time.day_of_week]
        * (1 + summer * np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 200) / 365.25))
        * np.where(promoted, 1.5, 1)
        * np.where(rows.date.isin(closed), 0.4, 1)
        * np.random.default_rng(2).lognormal(0, 0.05, len(rows))
    )
    units = pd.Series(np.random.default_rng(3).poisson(expected), dtype="Int64")
    return rows.assign(units=units.where(time.date <= last_day), promo=promoted.astype(int))


def last_years_sales(last_day: date) -> pd.DataFrame:
    """A forecast such as a shop might have already: the same weekday a year earlier."""
    rows = shop_sales(last_day).rename(columns={"units": "forecast"}).drop(columns="promo")
    rows["date"] += pd.Timedelta(weeks=52)
    return rows[rows.date.dt.date <= last_day + timedelta(_PLANNED_DAYS)]


_FILES = {"shops.csv": shop_sales, "last_year.csv": last_years_sales}


class GeneratedFiles(AbstractFileSystem):
    """Makes `generated://shops.csv` a file that has sales up to yesterday, and `last_year.csv` a reference."""

    protocol = "generated"

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        names = [name for name in _FILES if path in ("", name)]
        files = [{"name": name, "type": "file", "size": 0, "day": str(days_ago(1))} for name in names]
        return files if detail else [file["name"] for file in files]

    def _open(self, path: str, *arguments: Any, **options: Any) -> io.BytesIO:
        return io.BytesIO(_FILES[path](days_ago(1)).to_csv(index=False).encode())


def days_ago(count: int) -> date:
    return pd.Timestamp.now("Europe/Madrid").date() - timedelta(count)
