"""What preprocessing leaves in the tables."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import ConfigError
from forecasting_lib.pipeline.backtesting import backtest
from tests.projects import fitted, one_series, sales

ROWS = sales(days=140)
OUT = (ROWS.shop == "a") & (ROWS.date > "2024-04-19")  # the last 30 days
STOCKED_OUT = ROWS.assign(units=ROWS.units.mask(OUT, 0))


@pytest.mark.parametrize(
    "said",
    [
        {"columns": {"available": "stock"}},
        {"columns": {"available": "in_stock"}},
        {"exclude": [{"from": "2024-04-20", "to": "2024-05-19", "where": {"shop": "a"}}]},
    ],
)
def test_a_stock_out_stays_in_the_tables_and_is_neither_learned_nor_scored(anywhere, said):
    anywhere.configure(**said).write(STOCKED_OUT.assign(stock=~OUT * 7, in_stock=~OUT))
    anywhere.run("2024-05-16", "never")
    anywhere.run(search="never")
    latest = anywhere.table("forecasts_latest", series_id="a")
    assert latest.forecast.mean() == pytest.approx(100, rel=0.05)
    assert (latest.p90 > latest.p10 + 2).all()
    actuals = anywhere.table("actuals")
    assert (len(actuals), actuals.value[actuals.excluded].tolist()) == (len(ROWS), [0] * 30)
    assert set(anywhere.table("forecast_vs_actual").series_id) == {"b", "c"}
    assert anywhere.table("accuracy", metric="wape").value.max() < 0.1


def test_an_exclusion_that_is_added_later_publishes_again(project):
    project.write(STOCKED_OUT).run(search="never")
    assert project.table("forecasts_latest", series_id="a").forecast.mean() < 20
    assert (
        "'a' since 2024-04-20"
        in project.table("validation_results", check_name="lasting_zeros").message.item()
    )
    project.configure(exclude={"from": "2024-04-20", "to": "2024-05-19", "where": {"shop": ["a"]}}).run()
    assert project.table("forecasts_latest", series_id="a").forecast.mean() > 90
    assert project.table("actuals").excluded.sum() == 30


def test_available_in_python():
    found = fitted(STOCKED_OUT.assign(stock=~OUT), available="stock", tune=False).predict()
    assert found.query("shop == 'a'").forecast.mean() == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"exclude": [{"from": "3/4/2024"}]}, "exclude.0.from: '3/4/2024' is not a time"),
        ({"exclude": [{"from": "2024-03-04", "to": "2024-03-01"}]}, "is before from"),
        ({"exclude": [{"from": "2024-03-04", "where": {"shpo": "a"}}]}, "Did you mean 'shop'"),
        ({"holidays": {"column": "region"}}, "holidays.column: 'region' is not a series or static"),
        ({"model": {"monotone": {"price": -1}}}, "'price' is not a known-future column"),
    ],
)
def test_a_mistaken_setting_is_named(project, wrong, message):
    with pytest.raises(ConfigError, match=message):
        _ = project.configure(**wrong).job


def test_a_new_series_is_in_the_tables_and_a_spike_is_a_warning_only_once(anywhere):
    spiked = sales(8, days=140)
    spiked.loc[len(spiked) - 10, "units"] = 4006381333931
    planned = one_series([np.nan] * 7, "2024-05-20", shop="new")
    anywhere.write(pd.concat([spiked, planned]))
    for origin, severity in (("2024-05-18", "warning"), ("2024-05-19", "info")):
        done = anywhere.run(origin, "never")
        found = anywhere.table("validation_results", run_id=done.ticket.run_id, check_name="unusual_values")
        assert found.severity.item() == severity
        assert "4.006381334e+12 in 's0006' on 2024-05-18" in found.message.item()
    assert anywhere.table("forecasts_latest").forecast.max() < 700
    assert set(anywhere.table("forecasts_latest", series_id="new").method) == {"similar_series"}
    assert anywhere.table("series", series_id="new")[["state", "first_time"]].to_numpy().tolist() == [
        ["new", date(2024, 5, 20)]
    ]


@pytest.mark.parametrize("blank", [True, False])
def test_a_week_that_lacks_days_is_not_taken_for_a_full_one(project, blank):
    days = one_series([10.0] * 140)
    gap = days.index.isin(range(72, 77))
    rows = days.assign(units=days.units.mask(gap)) if blank else days[~gap]
    panel = (
        project.configure(frequency="W", source={"aggregate": "sum", "absent": "missing"}).write(rows).panel()
    )
    assert panel.values[0].tolist() == [70] * 10 + [20] + [70] * 9
    assert np.flatnonzero(panel.excluded).tolist() == [10]


def test_a_day_whose_receipts_end_early_is_published_with_a_warning(project):
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-11-01", "2024-12-24").repeat(60) + pd.to_timedelta(
        rng.uniform(9, 20, 54 * 60), "h"
    )
    rows = pd.DataFrame({"date": times.floor("s"), "shop": "a", "units": 2}).query(
        "date < '2024-12-24 13:00'"
    )
    project.configure(frequency="D", source={"aggregate": "sum"}).write(rows).run("2024-12-24", "never")
    assert project.table("actuals").value.sum() == rows.units.sum()
    assert project.table("validation_results", check_name="early_end").severity.item() == "warning"
    assert project.table("forecasts_latest").forecast.mean() == pytest.approx(120, rel=0.1)


def test_an_override_publishes_a_period_that_has_no_rows(project):
    rows = sales(["a"], days=118)
    project.configure(overrides={"path": "changes.csv"}, horizon=14).write(rows[rows.date.dt.day_of_week < 6])
    project.write("from,value\n2024-05-05,80\n", "changes.csv").run(search="never")
    final = project.table("forecasts_final").set_index("target_time")
    assert (len(final), final.final[date(2024, 5, 5)], final.method[date(2024, 5, 5)]) == (13, 80, "closed")


def test_a_backtest_goes_on_through_a_drift_alert(project):
    rows = sales(days=150)
    found = backtest(
        project.write(rows.assign(units=rows.units * np.where(rows.index < 405, 1, 0.6))).job, 10, 1
    )
    assert found.rows.origin.nunique() == 10
