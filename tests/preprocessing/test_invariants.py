"""Seeded property tests of what preprocessing may and may not do to a forecast."""

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.ensemble.forecasting import predict_forecast
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.history.updating import update
from forecasting_lib.pipeline.preprocessing import preprocess_history
from tests.projects import fitted, one_series, sales

DAYS = pd.date_range(end="2024-06-23", periods=900)
HORIZON = 14
KINDS = (
    "plain",
    "closed_sundays",
    "discontinued",
    "launched",
    "outage",
    "yearly_closure",
    "seasonal",
    "spikes",
)


def generate_series(kind, rng):
    """Return Poisson counts whose level and event dates are random."""
    mean = rng.uniform(30, 200) * (1 + 0.2 * np.sin(2 * np.pi * np.arange(len(DAYS)) / 7 + rng.uniform(0, 7)))
    age, days_to_origin = np.arange(len(DAYS))[::-1], DAYS.day_of_year - DAYS[-1].day_of_year
    start = rng.integers(-20, HORIZON)
    is_zero = {
        "plain": age < 0,
        "closed_sundays": DAYS.day_of_week == 6,
        "discontinued": age < rng.choice([1, 2, 3, 4, 5, 8, 20, 29, 120]),
        "launched": age > rng.choice([0, 2, 3, 6, 7, 8, 30, 200]),
        "outage": (age >= (end := rng.integers(1, 15))) & (age < end + rng.integers(1, 40)),
        "yearly_closure": (days_to_origin >= start) & (days_to_origin < start + rng.integers(1, 22)),
        "seasonal": (days_to_origin < start) | (days_to_origin > start + 120),
        "spikes": age < 0,
    }[kind]
    values = rng.poisson(mean) * ~is_zero
    if kind == "spikes":
        values = np.where(rng.random(len(DAYS)) < 0.02, values * rng.uniform(0, 4, len(DAYS)), values)
    return values.round().astype(float)


def to_rows(values):
    index = pd.MultiIndex.from_product(
        [[f"s{n:04}" for n in range(len(values))], DAYS], names=["shop", "date"]
    )
    return index.to_frame(index=False).assign(units=values.ravel())


@pytest.fixture(scope="module")
def predict_means():
    """Gives series × steps from one fitted model, so that a difference is never the noise of a refit."""
    rng = np.random.default_rng(0)
    rows = to_rows(np.array([generate_series(kind, rng) for kind in KINDS * 4]))
    model = fitted(rows, HORIZON, tune=False, model={"rows": 10_000})

    def predict(values):
        grid = PanelBuilder(model.job, update(model.job, None, frames=[to_rows(values)]), DAYS[-1])
        return predict_forecast(model.model_, preprocess_history(grid)[0]).prediction.mean.reshape(
            -1, HORIZON
        )

    return predict


@pytest.mark.parametrize("kind", KINDS)
def test_one_unit_changes_a_forecast_by_a_small_share_of_the_level(predict_means, kind):
    rng = np.random.default_rng(KINDS.index(kind))
    values = np.array([generate_series(kind, rng) for _ in range(150)])
    ages = rng.choice([0, 0, 1, 2, 3, 6, 7, 14, 21, 40, 352, 358, 364, 366, 600], len(values))
    changed = values.copy()
    changed[np.arange(len(values)), -1 - ages] += rng.choice([-1, 1], len(values))
    levels = values.sum(axis=1) / (values > 0).sum(axis=1)
    shares = abs(predict_means(changed) - predict_means(values)) / levels[:, None]
    assert shares.mean(axis=1).max() < 0.12
    assert shares.max() < 0.25


def test_a_series_that_sells_is_not_closed_by_earlier_years(predict_means):
    rng = np.random.default_rng(0)
    days_to_origin = np.asarray(DAYS.day_of_year - DAYS[-1].day_of_year)
    starts, lengths, levels = (
        rng.integers(-40, -1, (100, 1)),
        rng.integers(45, 120, (100, 1)),
        rng.uniform(1, 50, (100, 1)),
    )
    was_closed = (days_to_origin >= starts) & (days_to_origin < starts + lengths) & (DAYS.year < 2024)
    means = predict_means((rng.poisson(levels, (100, len(DAYS))) * ~was_closed).astype(float))
    assert (means > 0).all()
    assert (means.mean(axis=1) > 0.25 * levels[:, 0]).all()


def test_a_series_that_has_long_been_zero_does_not_return_on_one_sale(predict_means):
    rng = np.random.default_rng(0)
    levels = rng.uniform(5, 200, 100)
    values = rng.poisson(levels[:, None], (100, len(DAYS))).astype(float)
    values[np.arange(len(DAYS))[::-1] < rng.integers(30, 300, (100, 1))] = 0
    without_sale = predict_means(values).mean(axis=1)
    values[np.arange(100), -1 - rng.integers(0, 10, 100)] = np.where(np.arange(100) % 2, 1, levels.round())
    assert (predict_means(values).mean(axis=1) < without_sale + 0.05 * levels).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_rate_is_never_zero_because_a_row_is_absent(seed):
    rng = np.random.default_rng(seed)
    rows = one_series(1.1 + rng.normal(0, 0.002, 1090).cumsum(), "2021-01-01")
    is_absent = rows.date.dt.strftime("%m-%d").isin(["12-25", "12-26", "01-01"]) | (
        rng.random(len(rows)) < 0.01
    )
    rows = rows[~is_absent & (rows.date.dt.day_of_week < 5 + seed) & (rows.date <= "2023-12-20")]
    forecast = fitted(rows, HORIZON, tune=False, frequency="D", holidays="DE" if seed else None).predict()
    assert 5 < len(forecast) < HORIZON
    assert forecast.forecast.to_numpy() == pytest.approx(rows.units.iloc[-1], rel=0.05)


@pytest.mark.parametrize(
    ("base", "lumps"),
    [(20, {1000: 4}), (0, {1: 120, 3: 60, 40: 8})],
    ids=["large orders", "lumpy"],
)
def test_the_mean_of_lumpy_demand_is_unbiased(base, lumps):
    """Each day has the same lumps in other series, so that a panel of this size has no drift by chance."""
    rng, rows = np.random.default_rng(0), sales(400, days=300)
    day = np.repeat([*lumps, 0], [*lumps.values(), 400 - sum(lumps.values())])
    rows["units"] = rng.poisson(base, len(rows)) + rng.permuted(np.tile(day, (300, 1)), axis=1).ravel()
    forecast = fitted(rows, HORIZON, tune=False, model={"rows": 20_000}).predict()
    assert forecast.forecast.mean() == pytest.approx(rows.units.mean(), rel=0.03)


def add_spikes(is_spike, factor=4):
    rows = sales(30, days=330)
    return rows.assign(units=rows.units * np.where(is_spike(*np.divmod(rows.index, 30)), factor, 1))


def test_preprocessing_can_be_turned_off():
    rows = add_spikes(lambda day, shop: day == 329 - shop)
    rows.loc[rows.date.dt.day_of_week == 6, "units"] = 0
    default, off = (
        fitted(rows, tune=False, preprocessing=options)
        for options in ({}, {"outliers": "off", "closures": "off"})
    )
    assert np.array_equal(off._state.preprocessed.panel.values, rows.units.to_numpy().reshape(-1, 30).T)
    assert default._state.preprocessed.panel.values.sum() < 0.995 * rows.units.sum()
    assert ["closed" in set(model.predict().method) for model in (default, off)] == [True, False]


def test_the_search_keeps_outlier_handling_for_random_spikes():
    rows = add_spikes(lambda day, shop: np.random.default_rng(0).random(len(day)) < 0.01)
    assert fitted(rows).model_.config.limits_outliers


def test_the_search_turns_outlier_handling_off_for_peaks_that_can_be_forecast(project):
    rows = add_spikes(lambda day, shop: (day + 3 * shop) % 91 == 0, 30)
    project.configure(horizon=14, model={"lags": [91], "rows": 30_000}).write(rows[:-30]).run()
    assert "Outlier handling is off" in project.published().reason.item()
    rows.loc[len(rows) - 1, "units"] = 1e9
    run = project.write(rows).run()
    assert (run.ticket.decision, run.files.get("plan").state.config.limits_outliers) == ("reuse", False)
    assert project.table("forecasts_latest").forecast.max() < 100_000
