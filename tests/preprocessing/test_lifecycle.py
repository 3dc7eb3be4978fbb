"""Series that are launched, end and reopen, and covariates that take new values."""

import numpy as np
import pandas as pd
import pytest

from tests.projects import fitted, sales

DAYS = pd.date_range("2023-01-02", periods=314)
ORIGIN = DAYS[299]


def catalogue(items=40, seed=0):
    """Items of two brands in two shops, with rows for the 14 days ahead."""
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [DAYS, ["big", "small"], range(items)], names=["date", "shop", "item"]
    ).to_frame(index=False)
    rows["brand"] = np.where(rows["item"] % 2, "dear", "cheap")
    level = (
        rng.lognormal(3, 0.3, items)[rows["item"]]
        * np.where(rows.shop == "big", 4, 1)
        * np.where(rows.brand == "dear", 1, 5)
    )
    rows["expected"] = level * np.where(rows.date.dt.day_of_week == 5, 2, 1)
    return rows.assign(units=np.where(rows.date <= ORIGIN, rng.poisson(rows.expected), np.nan), promo=0)


def forecast(rows, **options):
    return fitted(rows, 14, series=["shop", "item"], static="brand", tune=False, **options)


@pytest.mark.parametrize("known_future", [(), "promo"])
def test_a_new_item_is_forecast_from_similar_ones_from_its_first_row(known_future):
    rows = catalogue()
    rows = rows[(rows["item"] >= 16) | (rows.date > ORIGIN + pd.Timedelta(days=2))]
    model = forecast(rows, known_future=known_future)
    found = model.predict().astype({"item": int}).query("item < 16")
    assert set(found.method[found.step <= 2]) == {"closed"}
    found = found.merge(rows, left_on=["shop", "item", "target_time"], right_on=["shop", "item", "date"])
    assert (len(found), set(found.method)) == (16 * 2 * 12, {"similar_series"})
    by_kind = found.groupby(["shop", "brand", found.date.dt.day_of_week == 5])[["forecast", "expected"]].sum()
    assert by_kind.forecast.to_numpy() == pytest.approx(by_kind.expected.to_numpy(), rel=0.35)
    actual = np.random.default_rng(1).poisson(found.expected)
    assert 0.7 < ((found.p10 <= actual) & (actual <= found.p90)).mean() < 0.97
    total = model.predict_totals().query("level == 'all' and periods == 14").forecast.item()
    assert total == pytest.approx(model.predict().forecast.sum())


@pytest.mark.parametrize("source", [{}, {"absent": "zero"}])
def test_an_item_without_rows_has_ended_and_one_with_rows_again_reopens(source):
    rows = catalogue(4)
    ended = (rows["item"] == 0) & (rows.date > DAYS[270])
    away = (rows["item"] == 1) & rows.date.between(DAYS[120], ORIGIN)
    found = forecast(
        rows[~ended & ~away], known_future="promo", source={"absent": "missing"} | source
    ).predict()
    found = found.astype({"item": int})
    assert set(found["item"]) == {1, 2, 3}
    reopened = found.query("item == 1")
    assert set(reopened.method) == {"reopened"}
    assert reopened.forecast.sum() == pytest.approx(
        rows[(rows["item"] == 1) & (rows.date > ORIGIN)].expected.sum(), rel=0.1
    )
    assert (reopened.p90 > 1.05 * reopened.p10).all()


def priced(ahead, **options):
    """A forecast at this price, for items that have had the prices 8, 9 and 10."""
    rows = sales(3, days=314)
    price = np.random.default_rng(0).choice([8.0, 9.0, 10.0], 45, p=[0.15, 0.15, 0.7])[rows.index // 21]
    rows = rows.assign(units=(rows.units * (price / 10) ** -2.5).where(rows.index < 900), price=price)
    rows.loc[900:, "price"] = ahead
    return fitted(rows, 14, known_future="price", tune=False, **options)


def at_prices(model, prices):
    return [
        model.predict(pd.DataFrame({"date": model.predict().target_time.unique(), "price": price}))
        for price in prices
    ]


@pytest.mark.parametrize("model", [{}, {"monotone": {"price": -1}}])
def test_the_response_to_a_price_is_smooth(model):
    forecasts = [
        rows.forecast.to_numpy() for rows in at_prices(priced(9.9, model=model), (9, 9.5, 9.9, 10, 11))
    ]
    ratios = np.sum(forecasts, axis=1) / forecasts[3].sum()
    assert ratios[:4] == pytest.approx((np.array([9, 9.5, 9.9, 10]) / 10) ** -2.5, rel=0.08)
    assert 1 < ratios[2] < 1.05
    assert 0.6 < ratios[4] < 0.95
    assert not model or (np.diff(forecasts, axis=0) <= 0).all()


def test_monotone_holds_even_against_the_data():
    low, high = at_prices(priced(10, model={"monotone": {"price": 1}}), (8, 10))
    columns = ["forecast", "p10", "p50", "p90"]
    assert (high[columns] >= low[columns] - 1e-9).all(axis=None)


def test_a_covariate_that_never_varied_is_reported():
    rows = catalogue(2).assign(price=lambda rows: np.where(rows.date > ORIGIN, 5, 6))
    (finding,) = (
        one for one in forecast(rows, known_future="price").findings_ if one.check == "covariate_variation"
    )
    assert (finding.failures, finding.severity) == (4, "warning")
    assert "No series shows its effect" in finding.message
