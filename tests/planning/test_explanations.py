"""Explanations and scenarios, from the saved model."""

import holidays
import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import ConfigError, DataError
from tests.projects import fitted, one_series, sales

WEEK = np.array([-15, -10, -5, 0, 5, 20, 5.0])
HORIZON = 28


def known_effects(days=1100, end="2024-12-31", shops=4):
    """Rows, and the true parts of their expected values."""
    rng, frames = np.random.default_rng(0), []
    dates = pd.date_range(end=end, periods=days + HORIZON)
    for shop in range(shops):
        rows = pd.DataFrame({"date": dates, "shop": shop, "promo": (rng.random(len(dates)) < 0.15) * 1})
        rows["price"] = rng.choice([8, 10, 10, 12], len(dates))
        parts = {
            "level": 200 + 0.05 * np.arange(len(dates)),
            "weekly season": WEEK[dates.day_of_week],
            "yearly season": 30 * np.cos(2 * np.pi * dates.day_of_year / 365.25),
            "holidays": -60 * dates.isin(pd.DatetimeIndex(list(holidays.US(years=range(2020, 2026))))),
            "promo": 40 * rows.promo,
            "price": -8 * (rows.price - 10),
        }
        units = sum(np.asarray(part) for part in parts.values()) + rng.normal(0, 3, len(dates))
        rows["units"] = np.where(np.arange(len(dates)) < days, units, np.nan)
        frames.append(rows.assign(**{f"true {name}": np.asarray(part) for name, part in parts.items()}))
    return pd.concat(frames, ignore_index=True)


@pytest.fixture(scope="module")
def known():
    rows = known_effects()
    options = {"known_future": ["promo", "price"], "holidays": "US", "model": {"rows": 8000}}
    return rows, fitted(rows, HORIZON, tune=False, **options)


def wide(explained):
    return explained.pivot(index=["series_id", "target_time"], columns="component", values="value").fillna(0)


def test_the_parts_add_up_and_recover_known_effects(known):
    rows, model = known
    parts, truth = wide(model.explain()), rows[rows.units.isna()]
    np.testing.assert_allclose(parts.sum(axis=1), model.predict().forecast, rtol=1e-9)
    for name in ("level", "weekly season", "yearly season", "holidays", "promo", "price"):
        true = truth[f"true {name}"].to_numpy()
        assert abs(parts[name].to_numpy() - true).sum() < 0.15 * abs(true).sum(), name
    alone = wide(model.explain(2))
    np.testing.assert_allclose(alone, parts.loc[["2"], alone.columns], atol=1e-6)


def test_a_trend_and_the_seasons_of_hours_and_months():
    hours = np.arange(24 * 42)
    day, weekend = 20 * np.sin(2 * np.pi * hours / 24), -21.0 * (hours // 24 % 7 >= 5) + 6
    noise = np.random.default_rng(0).normal(0, 1, len(hours))
    rows = one_series(100 + day + weekend + noise, freq="h")[:-72]
    parts = wide(fitted(rows, 72, tune=False).explain())
    for name, true in (("daily season", day[-72:]), ("weekly season", weekend[-72:])):
        assert abs(parts[name] - true).sum() < 0.15 * abs(true).sum(), name
    months = np.arange(96)
    season = 30 * np.sin(2 * np.pi * months / 12)
    rows = one_series(300 + 4 * months + season + noise[:96], "2015-01-01", "MS")[:-12]
    parts = wide(fitted(rows, 12, tune=False).explain())
    for name, true in (("yearly season", season[-12:]), ("trend", 4 * np.arange(1, 13))):
        assert abs(parts[name] - true).sum() < 0.15 * abs(true).sum(), name


def test_fallbacks_closures_and_awkward_columns_add_up_too():
    rows = sales(days=107).assign(level=lambda rows: np.where(rows.date.dt.day % 9 == 0, "Sale", ""))
    rows = rows.assign(units=rows.units.where(rows.date.dt.day_of_week < 6, 0) * (1 + (rows.level == "Sale")))
    others = [
        one_series([5.0] * 107, shop="flat"),
        one_series([4.0, 6] + [0] * 7, "2024-04-08", shop="short"),
    ]
    rows = pd.concat([rows, *others, one_series([0] * 7, "2024-04-10", shop="new")])
    rows["units"] = rows.units.where(rows.date < "2024-04-10")
    model = fitted(rows.assign(visits=rows.units + 1), known_future="level", past="visits", tune=False)
    parts = wide(model.explain())
    assert {"level", "level (model)", "visits"} <= set(parts)
    assert model.predict().method.nunique() >= 4
    np.testing.assert_allclose(parts.sum(axis=1), model.predict().forecast, atol=1e-6)
    with pytest.raises(ConfigError, match="Did you mean 'flat'"):
        model.explain("flatt")


def test_a_scenario_changes_only_what_it_names(known):
    rows, model = known
    before = model.predict()
    day = rows[rows.units.isna() & (rows.shop == 1) & (rows.promo == 0)].date.iloc[3]
    found = model.predict(pd.DataFrame({"date": [day], "shop": 1, "promo": 1, "price": np.nan}))
    change = found.forecast - found.baseline
    assert found.baseline.equals(before.forecast)
    assert change[(found.shop == 1) & (found.target_time == day)].item() == pytest.approx(40, rel=0.15)
    assert (change[found.shop != 1] == 0).all()
    assert model.predict(rows).forecast.equals(before.forecast)
    everyone = model.predict(pd.DataFrame({"date": day, "shop": [3, None], "price": [8, 12]}))
    ahead = rows[rows.date == day]
    change = (everyone.forecast - everyone.baseline)[everyone.target_time == day]
    np.testing.assert_allclose(change, -8 * (np.array([12, 12, 12, 8]) - ahead.price), atol=6)
    assert model.predict().equals(before)


@pytest.mark.parametrize(
    ("future", "message"),
    [
        ({"date": "2024-12-20", "shop": 9, "promo": 1}, "line 1: no series has shop '9'"),
        ({"date": "2023-12-20", "promo": 1}, "no row in the forecast's horizon, 2024-12-04 to"),
        ({"date": "2024-12-20", "prmo": 1}, "none of the columns"),
        ({"date": "2024-12-20", "price": "low"}, "not numbers"),
        ({"date": "2024-12-20", "price": np.inf}, "line 1: price is infinite"),
    ],
)
def test_a_wrong_scenario_is_refused(known, future, message):
    with pytest.raises(DataError, match=message):
        known[1].predict(pd.DataFrame([future]))


def test_the_commands_use_the_saved_model_and_publish_nothing(forecast, project):
    rows = known_effects(200, shops=2)
    project.configure(horizon=HORIZON, columns={"known_future": ["promo", "price"]}).write(rows)
    assert "has not run yet" in forecast("explain sales.yaml --series 0", fails=True)
    project.run(search="never")
    (project.folder / "sales.csv").unlink()
    published = project.table("forecasts_latest")
    assert "weekly season" in forecast("explain sales.yaml --series 1 --out why.csv")
    parts = pd.read_csv("why.csv")
    assert list(parts) == ["series_id", "target_time", "component", "value"]
    np.testing.assert_allclose(parts.groupby("target_time").value.sum(), published.forecast[HORIZON:])
    stored = project.table("forecast_components").groupby(["series_id", "target_time"]).value.sum()
    np.testing.assert_allclose(stored, published.forecast)
    forecast("explain sales.yaml --series 1 --out why.html")
    forecast("report sales.yaml --out page.html")
    assert all("Why: 1" in (project.folder / name).read_text() for name in ("why.html", "page.html"))
    project.write("Date;Shop;Price\n20.12.2024;0;7,5\n", "plan.csv")
    assert "of 1 series change" in forecast("scenario sales.yaml --future plan.csv --out if.csv")
    np.testing.assert_allclose(pd.read_csv("if.csv").baseline, published.forecast)
    assert len(project.table("runs")) == 1
    next((project.folder / "forecasts.artifacts/sales/inputs").iterdir()).unlink()
    assert "--as-of 2024-12-03." in forecast("explain sales.yaml --series 0", fails=True)
