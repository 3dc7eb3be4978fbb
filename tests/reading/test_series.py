"""Closed is not missing, one thing is one series, and a code for no value is not a value."""

import holidays
import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.validation.findings import require_passed
from tests.projects import one_series, sales


def closed_targets(project, as_of=None):
    """By series: the targets at which it is closed."""
    grid, findings = project.check(as_of)
    require_passed(findings)
    panel = grid.panel
    if panel.closed is None:
        return {}
    return {
        name: [panel.periods.text(time) for time in panel.times[panel.length :][closed]]
        for name, closed in zip(panel.ids, panel.closed[:, panel.length :], strict=True)
        if closed.any()
    }


def warnings_of(project):
    return {f.check: f.message for f in project.check()[1] if not f.passed and f.severity == "warning"}


@pytest.mark.parametrize("absent", [None, "zero"])
def test_a_weekday_without_rows_adds_nothing_and_is_zero_only_if_declared(project, absent):
    rows = sales(["a", "b"], days=118)
    rows = rows[(rows.date.dt.day_of_week < 6) | (rows.shop == "b")]
    project.configure(source={"absent": absent}).write(rows).run(search="never")
    forecasts = project.table("forecasts_latest")
    is_sunday = (forecasts.series_id == "a") & (forecasts.step == 1)
    expected = [[0, 0, "closed"]] if absent else []
    assert forecasts[is_sunday][["forecast", "p90", "method"]].to_numpy().tolist() == expected
    assert (forecasts[~is_sunday].forecast > 70).tolist() == [True] * 13
    total = project.table("forecast_totals", level="series", group_id="a").forecast.item()
    assert total == pytest.approx(rows[rows.shop == "a"].units.tail(6).sum(), rel=0.05)
    assert len(project.table("actuals")) == (2 * 118 if absent else len(rows))


def test_a_closed_origin_is_not_stale_but_the_open_day_after_it_is(project):
    rows = sales(days=118)
    project.write(rows[rows.date.dt.day_of_week < 6]).run("2024-04-28", "never")
    assert "stale_history" not in set(project.table("forecasts_latest").method)
    with pytest.raises(DataError, match="The newest actuals are for 2024-04-27"):
        project.run("2024-04-29", "never")


def test_opening_hours_follow_the_local_clock(project):
    local = pd.date_range("2024-03-04", "2024-04-05 23:00", freq="h")
    local = local[(local.hour >= 9) & (local.hour < np.where(local.day_of_week == 5, 13, 18))]
    project.configure(timezone="Europe/Madrid", horizon=24).write(
        one_series(local.hour + 0.5).assign(date=local)
    )
    panel = project.panel()
    is_open = ~panel.closed[0, panel.length :]
    assert list(panel.periods.local(panel.times[panel.length :])[is_open].hour) == [9, 10, 11, 12]


@pytest.mark.parametrize("settings", [{"holidays": "US"}, {"holidays": "US", "source": {"absent": "zero"}}])
def test_holidays_without_rows_are_closed(project, settings):
    rows = one_series(100.5 + np.arange(370) % 9, "2022-07-01", "B")
    days_off = holidays.country_holidays("US", years=[2022, 2023])
    open_ones = [day for day, name in days_off.items() if "Veterans" in name]
    rows = rows[~rows.date.dt.date.isin(days_off.keys() - open_ones)]
    project.configure(horizon=50, **settings).write(rows)
    assert closed_targets(project, "2023-10-31") == {"a": ["2023-11-23", "2023-12-25", "2024-01-01"]}


def test_a_date_that_has_no_row_in_any_year_is_closed_without_a_country(project):
    rows = one_series(100.5 + np.arange(1085) % 9, "2021-01-01")
    project.write(rows[rows.date.dt.strftime("%m-%d") != "12-25"])
    assert closed_targets(project) == {"a": ["2023-12-25"]}


def test_holidays_that_move_are_closed_without_a_country(project):
    rows = one_series(100.5 + np.arange(1200) % 9, "2020-01-01", "B")
    days_off = holidays.financial_holidays("NYSE", years=range(2020, 2025))
    project.configure(horizon=60).write(rows[~rows.date.dt.date.isin(days_off)])
    assert closed_targets(project, "2024-03-15") == {"a": ["2024-03-29", "2024-05-27"]}


def test_changed_opening_days(project):
    rows = sales(["closes", "opens", "advent", "new"], days=182)
    sunday, week = rows.date.dt.day_of_week == 6, (rows.date - rows.date.min()).dt.days // 7
    lacking = {"closes": week > 19, "opens": week < 25, "advent": week != 24, "new": True}
    for shop, weeks in lacking.items():
        rows = rows.drop(
            rows.index.intersection(sunday.index[sunday & weeks]).intersection(rows.index[rows.shop == shop])
        )
    assert sorted(closed_targets(project.write(rows))) == ["advent", "closes", "new"]


@pytest.mark.parametrize("share", [0.05, 0.3, 0.7, 0.98])
def test_gaps_at_random_and_outages_are_not_closures(project, share):
    rows = sales(100, days=800)
    rows = rows[np.random.default_rng(0).random(len(rows)) < share]
    rows = rows[~rows.date.between("2026-01-10", "2026-02-20")]
    panel = project.configure(horizon=28, holidays="US", frequency="D").write(rows).panel()
    assert panel.closed is None or panel.closed[:, panel.length :].mean() < 0.001


def test_absent_missing_turns_closures_off(project):
    rows = sales(days=118)
    project.write(rows[rows.date.dt.day_of_week < 6])
    assert any("or to missing to forecast them" in finding.message for finding in project.check()[1])
    assert closed_targets(project.configure(source={"absent": "missing"})) == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("101", "101.0"),
        ("007", "007.00"),
        ("New York", "New\xa0York"),
        ("New York", "New  York\u200b"),
        ("a", "\ufeffa"),
    ],
)
def test_ids_that_differ_invisibly_are_one_series(project, old, new):
    rows = sales([old, "7", "1.5"], days=30)
    panel = project.write(
        rows.assign(shop=rows.shop.mask((rows.shop == old) & (rows.index > 60), new))
    ).panel()
    assert dict(zip(panel.ids, panel.counts, strict=True)) == {old: 30, "7": 30, "1.5": 30}


@pytest.mark.parametrize(
    ("old", "new", "reported"),
    [
        ("North", "NORTH", True),
        ("Zürich", "Zurich", True),
        ("007", "7", True),
        ("Main St", "Main Street", True),
        ("Sku 1001", "Sku 1002", False),
        ("North", "South", False),
    ],
)
def test_a_series_that_stops_as_a_namesake_starts_is_reported(project, old, new, reported):
    rows = sales([old, "b", "c"], days=60)
    project.write(rows.assign(shop=rows.shop.mask((rows.shop == old) & (rows.index >= 150), new)))
    expected = f"{old!r} stops as {new!r} starts, on 2024-02-20"
    assert (expected in warnings_of(project).get("renamed_series", "")) == reported


def test_an_empty_key_beside_a_filled_one_is_allowed(project):
    rows = pd.concat(
        [sales(["x"], days=40).assign(part=None), sales(["x", "y"], days=40).assign(part="east")]
    )
    project.configure(columns={"series": ["shop", "part"]}, totals={"groups": ["part"]})
    project.write(rows).run(search="never")
    assert sorted(project.table("forecasts_latest").series_id.unique()) == ["x/", "x/east", "y/east"]
    with pytest.raises(DataError, match="'shop' is empty"):
        project.write(pd.concat([rows, rows[-1:].assign(shop=None, part=None)])).run(search="never")


def test_marks_match_by_value(project):
    project.configure(source={"missing_marks": ["-5", "kA"]})
    cells = ["1,5", "-5", "-5,0", "-5,00", "ka", "2,5"]
    panel = project.write(one_series(cells).to_csv(index=False, sep=";")).panel()
    np.testing.assert_array_equal(panel.values, [[1.5, *[np.nan] * 4, 2.5]])
