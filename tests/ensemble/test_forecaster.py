import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.features.calendar import public_holidays
from tests.projects import fitted, one_series, sales

VALUES = ["forecast", "p10", "p50", "p90"]


def predict(rows, horizon=7, **options):
    return fitted(rows, horizon, **options).predict()


def ahead(rows, horizon):
    """The rows with their last periods' target empty, and those periods' actuals in the forecast's order."""
    later = rows.date > rows.date.unique()[-horizon - 1]
    return rows.assign(units=rows.units.mask(later)), rows[later].sort_values(
        ["shop", "date"]
    ).units.to_numpy()


@pytest.mark.parametrize("seed", range(3))
def test_nothing_after_the_origin_matters(seed):
    rng = np.random.default_rng(seed)
    rows = sales(days=150, seed=seed).assign(promo=rng.integers(0, 2, 450), visits=rng.random(450), size=1.0)
    origin = rows.date.unique()[rng.integers(90, 130)]
    later, beyond = rows.date > origin, rows.date > origin + pd.Timedelta(days=7)
    changed = rows.assign(
        units=rows.units.mask(later, rows.units * -1000),
        visits=rows.visits.mask(later, 9),
        size=rows["size"].mask(later, 5),
        promo=rows.promo.mask(beyond, 7),
    )
    changed = pd.concat([changed, changed[later & (rows.shop == "a")].assign(shop="later")])
    one, other = (
        fitted(data, as_of=origin, known_future="promo", past="visits", static="size")
        for data in (rows, changed)
    )
    assert one.model_.config == other.model_.config
    pd.testing.assert_frame_equal(one.predict(), other.predict(), check_exact=True)


@pytest.mark.parametrize("seed", range(2))
def test_neither_row_order_nor_threads_matter(seed):
    rows = sales(320, days=70, seed=seed)
    pd.testing.assert_frame_equal(
        predict(rows), predict(rows.sample(frac=1, random_state=seed), threads=2), check_exact=True
    )


@pytest.mark.parametrize("factor", [1e-6, 0.37, 1000, 1e9])
@pytest.mark.parametrize("counts", [False, True])
def test_multiplying_the_data_multiplies_the_forecast(factor, counts):
    rows = sales()
    rows = rows.assign(units=np.random.default_rng(0).poisson(rows.units / 100)) if counts else rows
    scaled = predict(rows.assign(units=rows.units * factor))[VALUES] / factor
    np.testing.assert_allclose(scaled, predict(rows)[VALUES], rtol=1e-4, atol=1e-6)


def test_a_trend_goes_on():
    np.testing.assert_allclose(
        predict(one_series(np.arange(1, 201)), 14).forecast, np.arange(201, 215), atol=1
    )


def test_a_season_that_grows_with_the_level():
    time = np.arange(132)
    values = 100 * 1.01**time * (1 + 0.3 * np.sin(2 * np.pi * time / 12))
    np.testing.assert_allclose(
        predict(one_series(values[:-12], "2010-01-01", "MS"), 12).forecast, values[-12:], rtol=0.04
    )


def test_a_season_that_the_calendar_lacks_is_found():
    values = 50 + 10 * np.sin(2 * np.pi * np.arange(330) / 30) + np.random.default_rng(0).normal(0, 1, 330)
    assert abs(predict(one_series(values[:300]), 30).forecast - values[300:]).mean() < 1.3


@pytest.mark.parametrize("freq", ["min", "30min", "h", "B", "W-SUN", "ME", "QS", "YS"])
def test_every_frequency(freq):
    forecast = predict(sales(days=60, start="1960-01-01", freq=freq), 3)
    assert (
        forecast.target_time[:3].tolist() == pd.date_range("1960-01-01", periods=63, freq=freq)[-3:].tolist()
    )
    assert forecast.forecast[:3].between(70, 130).all()


def test_intervals_hold_four_in_five_and_never_cross():
    rows, actual = ahead(sales(300, days=112, noise=10), 14)
    forecast = predict(rows, 14, quantiles=[0.025, 0.25, 0.975], model={"rows": 10_000, "trees": 40})
    assert pd.Series(actual).between(forecast.p10, forecast.p90).mean() == pytest.approx(0.8, abs=0.03)
    assert pd.Series(actual).between(forecast["p2.5"], forecast["p97.5"]).mean() == pytest.approx(
        0.95, abs=0.02
    )
    assert (np.diff(forecast[["p2.5", "p10", "p25", "p50", "p90", "p97.5"]]) >= 0).all()


def test_intermittent_counts_have_a_zero_median_and_an_unbiased_mean():
    rows, rng = sales(200, days=100), np.random.default_rng(0)
    draws = [rows.assign(units=rng.poisson(0.2, len(rows))) for _ in range(4)]
    forecast = pd.concat([predict(data, model={"rows": 10_000}, tune=False) for data in draws])
    assert (forecast.p50 == 0).mean() > 0.98
    assert forecast.forecast.mean() == pytest.approx(0.2, rel=0.12)


def test_odd_series_get_flagged_fallbacks_and_do_not_stop_the_others():
    odd = [
        one_series([5, 6, 4, 7, 5], "2024-04-25", shop="short"),
        one_series([9], "2024-04-29", shop="single"),
        one_series([0] * 120, shop="zero"),
        one_series([4.5] * 120, shop="constant"),
        sales(["stale"], days=109),
        sales(["retired"], days=60),
    ]
    forecast = predict(pd.concat([sales(), *odd])).set_index("shop")
    assert forecast.method.groupby("shop").first().to_dict() == dict.fromkeys("abc", "forest") | {
        "short": "short_history",
        "single": "short_history",
        "zero": "constant",
        "constant": "constant",
        "stale": "stale_history",
    }
    assert (forecast.loc["zero", VALUES] == 0).all(axis=None)
    assert (forecast.loc["constant", VALUES] == 4.5).all(axis=None)
    assert (forecast.p10 < forecast.p90)[["short", "single", "stale"]].all()
    assert forecast.origin.nunique() == 1


def test_a_history_without_negatives_gives_none():
    for values in ([9, 7, 5, 3, 1, 0], np.linspace(60, 0, 61)):
        assert (predict(one_series(values))[VALUES] >= 0).all(axis=None)


def test_negatives_work_unless_the_transform_is_log():
    with pytest.raises(DataError, match="has 0 at 2024-01-02"):
        predict(one_series([5, 0, -2, 6]), model={"transform": "log"})
    assert predict(sales(["a"]).eval("units = units - 200")).forecast.between(-125, -75).all()


def test_floor_and_cap():
    forecast = predict(sales(["a"]), model={"floor": 95, "cap": 105})[VALUES]
    assert (forecast.min(axis=None), forecast.max(axis=None)) == (95, 105)


def test_an_absurd_forecast_is_refused():
    with pytest.raises(DataError, match="absurd against history"):
        predict(sales(), model={"floor": 1e9})


def test_seasonal_naive_is_published_when_nothing_beats_it():
    steps = np.random.default_rng(0).normal(0, 30, (40, 7)).cumsum(axis=0) * (np.arange(40) < 8)[:, None]
    values = (1000 + steps + 50 * np.arange(7)).ravel()
    forecast = predict(one_series(values))
    assert set(forecast.method) == {"seasonal_naive"}
    np.testing.assert_allclose(forecast.forecast, values[-7:])


@pytest.mark.parametrize("kind", ["flag", "text", "second source"])
def test_promotions_are_used(kind):
    rows = sales(days=214)
    promo = np.random.default_rng(0).random(len(rows)) < 0.15
    rows, actual = ahead(
        rows.assign(
            units=rows.units * (1 + promo), promo=np.where(promo, "flyer", "") if kind == "text" else promo
        ),
        14,
    )
    future = rows.drop(columns="units") if kind == "second source" else None
    forecast = predict(
        rows.dropna().drop(columns="promo") if future is not None else rows,
        14,
        future=future,
        known_future="promo",
    )
    assert abs(forecast.forecast / actual - 1).mean() < 0.05


def test_a_value_that_has_always_meant_zero_gives_zero():
    rows = sales(days=134).assign(open=np.random.default_rng(1).random(402) > 0.15)
    rows, actual = ahead(rows.assign(units=rows.units * rows.open), 14)
    forecast = predict(rows, 14, known_future="open")
    assert (actual == 0).sum() > 2
    assert (forecast.loc[actual == 0, VALUES] == 0).all(axis=None)
    assert abs(forecast.forecast / actual - 1)[actual > 0].mean() < 0.05


def test_a_past_covariate_that_leads_the_target_is_used():
    visits = np.random.default_rng(0).normal(0, 1, (20, 201))
    rows = sales(20, days=200).assign(
        visits=visits[:, 1:].T.ravel(), units=100 + 10 * visits[:, :-1].T.ravel()
    )
    assert abs(predict(rows, 1, past="visits").forecast - (100 + 10 * visits[:, -1])).mean() < 4


def test_a_holiday_that_moves():
    rows = sales(["a"], days=1190, start="2021-01-01")
    easter_mondays = pd.to_datetime(["2021-04-05", "2022-04-18", "2023-04-10", "2024-04-01"])
    days = public_holidays("DE-BY", range(2021, 2025)).index
    assert easter_mondays.isin(days).all()
    rows, actual = ahead(rows.assign(units=rows.units.mask(rows.date.isin(days), rows.units * 0.3)), 7)
    np.testing.assert_allclose(
        predict(rows, holidays="DE-BY", model={"rows": 8000}).forecast, actual, atol=15
    )


def test_known_at_shows_the_plan_as_it_stood():
    rows = sales(days=127).assign(promo=np.random.default_rng(0).random(381) < 0.2)
    rows = rows.assign(units=rows.units * (1 + rows.promo))
    plan = rows.drop(columns="units").assign(planned="2023-12-01")
    revised = plan.assign(promo=~plan.promo, planned="2024-04-30")
    options = {"as_of": "2024-04-29", "known_future": "promo", "known_at": "planned"}
    then, now = (
        predict(rows.drop(columns="promo"), future=future, **options)
        for future in (plan, pd.concat([plan, revised]))
    )
    pd.testing.assert_frame_equal(then, now)
    in_time = pd.concat([plan, revised[revised.date > "2024-04-29"].assign(planned="2024-04-29")])
    assert (
        abs(predict(rows.drop(columns="promo"), future=in_time, **options).forecast / then.forecast - 1).min()
        > 0.2
    )


@pytest.mark.parametrize(
    "options",
    [
        {"model": {"lags": [3, 10]}},
        {"model": {"transform": "log"}},
        {"model": {"transform": "none"}},
        {"model": {"window": 60}},
        {"model": {"half_life": 10}},
        {"model": {"season": 14}},
        {"search": {"bounds": {"max_depth": [2, 3]}}},
    ],
    ids=str,
)
def test_an_option_changes_the_forecast_and_keeps_it_good(options):
    rows, actual = ahead(sales(days=127), 7)
    forecast = predict(rows, **options).forecast
    assert not forecast.equals(predict(rows).forecast)
    assert abs(forecast / actual - 1).mean() < 0.05


def test_a_window_hides_what_is_before_it():
    rows = sales(days=200)
    other = rows.assign(units=rows.units.mask(rows.index < 300, rows.units * 3))
    pd.testing.assert_frame_equal(*(predict(data, model={"window": 100}) for data in (rows, other)))


def test_a_covariate_of_every_second_series_is_not_lost_to_sampling():
    rows = sales(502, days=67)
    on_sale = np.arange(len(rows)) % 2 == 1
    promo = on_sale & (np.random.default_rng(0).random(len(rows)) < 0.15)
    rows, actual = ahead(
        rows.assign(units=rows.units * (1 + promo), promo=np.where(promo, "flyer", "none")), 7
    )
    forecast = predict(rows, known_future="promo", tune=False, model={"rows": 8000})
    promoted = rows[rows.units.isna()].sort_values(["shop", "date"]).promo.to_numpy() == "flyer"
    assert (forecast.forecast / actual)[promoted].mean() == pytest.approx(1, abs=0.08)
