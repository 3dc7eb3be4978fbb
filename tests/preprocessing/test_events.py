"""Spikes, outages and closures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.ensemble.totals import totals
from tests.projects import fitted, one_series, sales

ROWS = sales(6, days=420, start="2023-01-02", noise=6.0)
LAST = ROWS.date.max()


def forecast(rows, horizon=14, **options):
    model = fitted(rows, horizon, tune=False, **options)
    return model.predict(), {finding.check: finding for finding in model.findings_}, model


def with_event(first, days, change, shops=("s0000",), rows=ROWS):
    hit = rows.shop.isin(shops) & (LAST - rows.date).dt.days.between(first - days + 1, first)
    return rows.assign(units=rows.units.mask(hit, change(rows.units)))


@pytest.fixture(scope="module")
def clean():
    return forecast(ROWS)


def test_ordinary_data_is_left_alone(clean):
    assert "unusual_values" not in clean[1]


@pytest.mark.parametrize(
    ("first", "days", "change"),
    [
        (0, 1, lambda units: 1e12),
        (0, 1, lambda units: units * 3),
        (30, 1, lambda units: 1e6),
        (0, 1, lambda units: 0),
        (1, 2, lambda units: 0),
        (8, 6, lambda units: 0),
        (361, 6, lambda units: 0),
        (361, 6, lambda units: units * 0.05),
    ],
)
def test_a_one_off_is_reported_and_hardly_moves_any_forecast(clean, first, days, change):
    found, findings, model = forecast(with_event(first, days, change))
    assert findings["unusual_values"].failures == days
    assert findings["unusual_values"].examples[0]["series_id"] == "s0000"
    assert str((LAST - pd.Timedelta(days=first - days + 1)).date()) in findings["unusual_values"].message
    assert found.forecast.to_numpy() == pytest.approx(clean[0].forecast, rel=0.06)
    assert found.p10.to_numpy() == pytest.approx(clean[0].p10, rel=0.1)
    assert set(found.method) <= {"forest", "ensemble"}
    assert model.predict_totals().p90.to_numpy() == pytest.approx(clean[2].predict_totals().p90, rel=0.06)


def test_a_day_of_zeros_everywhere_does_not_wipe_out_the_forecast(clean):
    found = forecast(with_event(0, 1, lambda units: 0, ROWS.shop))[0]
    assert found.forecast.to_numpy() == pytest.approx(clean[0].forecast, rel=0.06)


@pytest.mark.parametrize("factor", [0.2, 4])
def test_a_level_that_lasts_is_believed(clean, factor):
    found, findings, _ = forecast(with_event(9, 10, lambda units: units * factor))
    assert "unusual_values" not in findings
    assert found.forecast[:7].sum() / clean[0].forecast[:7].sum() == pytest.approx(factor, rel=0.35)


def test_lasting_zeros_are_reported():
    finding = forecast(with_event(13, 14, lambda units: 0))[1]["lasting_zeros"]
    assert finding.examples == [{"series_id": "s0000", "since": "2024-02-12"}]


def test_a_rare_promotion_is_no_outlier():
    rows = sales(1, days=434, start="2023-01-02").assign(promo=lambda rows: (rows.index % 135 == 5) * 1)
    rows = rows.assign(units=(rows.units * (1 + 3 * rows.promo)).where(rows.index < 420))
    assert "unusual_values" not in forecast(rows, known_future="promo")[1]


@pytest.mark.parametrize(("days", "holidays"), [(715, None), (1080, None), (715, "DE")])
def test_a_closure_at_christmas_is_forecast_again(days, holidays):
    rows = sales(2, days=days, start="2022-01-01")
    rows = rows.assign(units=rows.units.mask(rows.date.dt.strftime("%m-%d") == "12-25", 0))
    found = forecast(rows, holidays=holidays)[0].query("shop == 's0000'").set_index("target_time")
    christmas = found.index.day == 25
    assert found[christmas][["p50", "method"]].to_numpy().tolist() == [[0, "last_years"]]
    assert 0 < found.forecast[christmas].item() < 20
    assert found.forecast[~christmas].between(75, 125).all()


@pytest.mark.parametrize("origin", ["2024-07-25", "2024-08-12", "2024-08-22"])
def test_a_summer_closure_is_forecast_and_so_is_its_end(origin):
    rows = sales(1, days=1100, start="2021-09-20")
    rows = rows.assign(units=rows.units.mask((rows.date.dt.month == 8) & (rows.date.dt.day <= 21), 0))
    found = forecast(rows[rows.date <= origin], 28)[0]
    actual = rows.set_index("date").units[found.target_time].to_numpy()
    assert found.forecast.to_numpy() == pytest.approx(actual, rel=0.2, abs=12)


@pytest.mark.parametrize(("off_season", "origin"), [(0, "2024-04-20"), (1, "2024-04-30"), (0, "2024-05-05")])
def test_a_seasonal_item_starts_when_its_season_does(off_season, origin):
    days = pd.date_range("2021-01-01", "2024-06-30")
    expected = pd.Series(np.where(days.month.isin([5, 6, 7, 8]), 120, off_season), days)
    rows = one_series(np.random.default_rng(0).poisson(expected), days[0])
    found = forecast(rows[rows.date <= origin], 28)[0]
    assert found.forecast.to_numpy() == pytest.approx(
        expected[found.target_time].to_numpy(), rel=0.15, abs=10
    )
    assert set(found.method[found.forecast > 60]) == {"last_years"}


@pytest.mark.parametrize("holidays", [None, "US"])
def test_one_closure_after_two_open_years_is_not_repeated(holidays):
    rows = sales(1, days=1270, start="2021-01-01")
    expected = forecast(rows, holidays=holidays)[0].set_index("target_time").loc["2024-07-04"]
    rows.loc[rows.date == "2023-07-04", "units"] = 0
    actual = forecast(rows, holidays=holidays)[0].set_index("target_time").loc["2024-07-04"]
    assert [actual.forecast, actual.p10] == pytest.approx([expected.forecast, expected.p10], rel=0.05)


@pytest.mark.parametrize("has_zero_rows", [True, False])
def test_a_shop_that_opens_on_sundays_in_advent_is_open_then(has_zero_rows):
    rows = sales(1, days=1420, start="2021-01-01")
    is_closed = (rows.date.dt.day_of_week == 6) & ~rows.date.dt.strftime("%m%d").between("1127", "1224")
    rows = rows.assign(units=rows.units.mask(is_closed, 0)) if has_zero_rows else rows[~is_closed]
    means = forecast(rows, 28)[0].set_index("target_time").forecast
    assert means.get("2024-11-24", 0) == 0
    assert means[["2024-12-01", "2024-12-08", "2024-12-15"]].tolist() == pytest.approx([111] * 3, rel=0.15)


def test_a_slow_item_that_sells_this_summer_is_not_closed():
    days = pd.date_range("2012-01-01", "2015-06-21")
    is_off = days.month.isin([6, 7, 8]) & (days.year < 2015)
    rows = one_series(np.random.default_rng(0).poisson(1, len(days)) * ~is_off, days[0])
    result = forecast(rows, 28, quantiles=[0.95])[0]
    assert (result.p95 >= 1).all()
    assert result.forecast.mean() > 0.4


@pytest.mark.parametrize("last_value", [0, 1, -1])
def test_a_discontinued_item_stays_at_zero_after_one_sale_or_return(last_value):
    rows = with_event(120, 121, lambda units: 0)
    rows.loc[(rows.shop == "s0000") & (rows.date == LAST), "units"] = last_value
    assert abs(forecast(rows)[0].query("shop == 's0000'").forecast.sum()) < 20


@pytest.mark.parametrize("days_since_launch", [6, 7, 8])
def test_a_launch_is_believed_on_a_closed_day_too(days_since_launch):
    rng = np.random.default_rng(0)
    values = np.r_[rng.integers(1, 4, 301), rng.poisson(600, days_since_launch)]
    values[6::7] = 0
    assert forecast(one_series(values))[0].forecast.sum() == pytest.approx(7200, rel=0.1)


def test_a_shop_that_is_closed_on_weekends_returns_after_a_long_closure():
    rows = sales(1, days=378)
    rows.loc[(rows.date.dt.day_of_week > 4) | rows.index.isin(range(300, 364)), "units"] = 0
    for day_count in range(370, 378):
        assert forecast(rows[:day_count])[0].forecast.sum() == pytest.approx(1000, rel=0.5)


def test_smooth_growth_has_no_outliers_and_a_mean_inside_its_band():
    weeks = np.arange(130)
    values = (
        10_000 / (1 + np.exp(-(weeks - 85) / 15)) * np.random.default_rng(0).lognormal(0, 0.02, len(weeks))
    )
    result, findings, _ = forecast(one_series(values, freq="W"), 52)
    assert result.forecast[:4].mean() == pytest.approx(9550, rel=0.1)
    assert (result.forecast >= result.p10 - 0.01).all()
    assert "unusual_values" not in findings | forecast(one_series(1.2 ** weeks[:70]))[1]


def test_a_total_of_nearly_nothing_has_finite_quantiles():
    forecast_model = forecast(one_series(np.random.default_rng(0).poisson(1, 200)))[2]
    state = forecast_model._state.forecast
    tiny = replace(state, prediction=state.prediction._replace(mean=state.prediction.mean * 1e-170))
    assert totals(tiny, {}, forecast_model.job)[["p10", "p50", "p90"]].to_numpy() == pytest.approx(0)


def test_zeros_before_a_launch_are_not_demand():
    rows = one_series(np.r_[np.zeros(465), np.random.default_rng(0).poisson(50, 35)], "2023-01-01")
    launched, cut = (forecast(some)[0].forecast.mean() for some in (rows, rows[465:]))
    assert launched == pytest.approx(cut, rel=0.04)
    assert launched == pytest.approx(50, rel=0.08)


def test_each_series_is_dark_or_tiny_on_its_own():
    other = sales(["load"], days=24 * 40, freq="h")
    sun = np.sin((other.date.dt.hour - 6) * np.pi / 12).clip(0).round(6) * other.units
    rows = pd.concat([other, other.assign(shop="solar", units=sun)])
    found = forecast(rows, 48)[0].query("shop == 'solar'")
    night = ~found.target_time.dt.hour.between(7, 17)
    assert (found.p90[night] == 0).all()
    assert (found.forecast[night] == 0).all()
    assert (found.forecast[~night] > 5).all()
    counts = sales(4).assign(units=lambda rows: (rows.units / 50).round())
    tiny = forecast(pd.concat([counts, sales(["tiny"]).assign(units=lambda rows: rows.units * 5e-9)]))[0]
    assert tiny.query("shop == 'tiny'").p50.mean() == pytest.approx(5e-7, rel=0.1)


@pytest.mark.parametrize(
    "chances", [[0.45, 0.25, 0.25, 0.05], [0.97, 0.02, 0.008, 0.002]], ids=["lumpy", "sparse"]
)
def test_no_lump_of_demand_is_taken_for_an_outlier(chances):
    rows = sales(100, days=300)
    rows["units"] = np.random.default_rng(0).choice([0, 1, 2, 50], len(rows), p=chances)
    assert "unusual_values" not in forecast(rows)[1]


def test_totals_respect_the_cap_and_the_floor():
    units = (100 - np.random.default_rng(0).exponential(0.3, 200)).round(0)
    for values, limit in ((units, {"cap": 100}), (200 - units, {"floor": 100})):
        totals = forecast(one_series(values), model=limit, quantiles=[0.001, 0.999])[2].predict_totals()
        whole = totals.query("level == 'series'").iloc[0]
        assert whole["p99.9"] <= 1400 if "cap" in limit else whole["p0.1"] >= 1400


def test_the_mean_stays_sane_after_long_gaps():
    rows = sales(2, days=600)
    rows["units"] = rows.units.mask(rows.date.dt.month.isin([3, 4, 5, 6]) & (rows.shop == "s0000"))
    found = forecast(rows)[0]
    assert found.forecast.to_numpy() == pytest.approx(found.p50, rel=0.05)
