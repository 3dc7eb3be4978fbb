import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

from forecasting_lib.errors import DataError
from tests.projects import fitted, one_series, sales

NOISE = 1 + np.random.default_rng(0).normal(0, 0.01, 2000)


def test_each_series_has_the_holidays_of_its_region():
    rows = sales(["a", "b", "c", "d"], days=931, start="2022-01-01")
    rows["region"] = np.where(rows.shop < "c", "US", "FR")
    free = {place: holidays.country_holidays(place) for place in ("US", "FR")}
    on_holiday = [day in free[place] for day, place in zip(rows.date, rows.region, strict=True)]
    rows["units"] *= np.where(on_holiday, 0.4, 1)
    options = {"static": "region", "holidays": {"column": "region"}, "tune": False}
    found = fitted(rows, 21, as_of="2024-06-28", model={"rows": 10_000}, **options).predict()
    both = found.merge(rows, left_on=["shop", "target_time"], right_on=["shop", "date"])
    assert both.date.isin(pd.to_datetime(["2024-07-04", "2024-07-14"])).sum() == 8
    assert both.forecast.to_numpy() == pytest.approx(both.units, rel=0.25)
    with pytest.raises(DataError, match=r"Series 'a'.*'Atlantis' is not a known"):
        fitted(rows.assign(region="Atlantis"), **options)


def test_months_follow_their_working_days():
    months = pd.date_range("2015-01-01", periods=121, freq="MS").to_numpy("M8[D]")
    free = list(holidays.UK(subdiv="ENG", years=range(2015, 2025)))
    expected = 100 * np.busday_count(months[:-1], months[1:], holidays=free)
    rows = one_series(expected[:108] * NOISE[:108], months[0], "MS")
    assert fitted(rows, 12, holidays="GB-ENG").predict().forecast.to_numpy() == pytest.approx(
        expected[108:], rel=0.02
    )


@pytest.mark.parametrize(("freq", "periods", "horizon", "rise"), [("MS", 120, 6, 1.3), ("W-MON", 313, 20, 2)])
def test_easter_moves(freq, periods, horizon, rise):
    times = pd.date_range(end="2023-12-25", periods=periods, freq=freq)
    times = pd.date_range(times[0], periods=periods + horizon, freq=freq)
    expected = np.full(len(times), 1000.0)
    fridays = pd.DatetimeIndex([easter(year) for year in range(times[0].year, 2025)]) - pd.Timedelta(days=2)
    expected[times.searchsorted(fridays, "right") - 1] *= rise
    rows = one_series((expected * NOISE[: len(times)])[:periods], times[0], freq)
    found = fitted(rows, horizon, holidays="DE", tune=False).predict()
    assert found.forecast.to_numpy() == pytest.approx(expected[periods:], rel=0.05)


def test_february_has_a_month_end_too():
    days = pd.date_range("2022-01-01", "2025-03-07")
    expected = np.where(days.is_month_end | days.is_month_start, 2000, 1000)
    rows = one_series((expected * NOISE[: len(days)] ** 3)[:-21], days[0])
    found = fitted(rows, 21, model={"rows": 20_000}).predict()
    assert found.forecast.to_numpy() == pytest.approx(expected[-21:], rel=0.1)
