import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.validation.completeness import check_missing_series
from tests.projects import sales

ROWS = sales(20, days=61)
LAST = ROWS.date == "2024-03-01"
FAULTS = {
    "shop is given": (
        ROWS.assign(shop=ROWS.shop.mask(ROWS.index == 1210)),
        "'shop' is empty in 1 row, first at sales.csv line 1212",
    ),
    "units is finite": (
        ROWS.assign(units=ROWS.units.mask(ROWS.index == 1210, np.inf)),
        "'units' is infinite.*shop=s0010, date=2024-03-01",
    ),
    "unique_keys": (pd.concat([ROWS, ROWS[-1:].assign(units=1)]), "different values for one period"),
    "stale": (ROWS[~LAST], "newest actuals are for 2024-02-29, but the origin is 2024-03-01"),
    "missing_series": (ROWS[:-18], "Only 2 series have an actual for 2024-03-01, of usually 20"),
    "unit_change": (
        ROWS.assign(units=ROWS.units.mask(LAST, ROWS.units * 100)),
        "From 2024-03-01, values are about .* times",
    ),
}


@pytest.mark.parametrize("check", FAULTS)
def test_bad_data_is_recorded_leaves_the_last_forecast_and_heals(project, check):
    project.write(ROWS[~LAST]).run(search="never")
    standing, accepted = project.table("forecasts_latest"), project.table("actuals")
    rows, message = FAULTS[check]
    with pytest.raises(DataError, match=message):
        project.write(rows).run("2024-03-01")

    assert project.table("forecasts_latest").equals(standing)
    assert project.table("actuals").equals(accepted)
    [failed] = project.table("runs", status="failed").itertuples()
    assert (failed.failed_step, str(failed.origin)) == ("validate", "2024-03-01")
    assert project.table("validation_results", run_id=failed.run_id, passed=False).check_name.tolist() == [
        check
    ]

    project.write(ROWS).run(search="never")
    assert project.table("actuals").value.sum() == pytest.approx(ROWS.units.sum())


@pytest.mark.parametrize("check", ["stale", "missing_series", "unit_change"])
def test_a_finding_that_is_real_can_be_accepted(project, check):
    project.write(FAULTS[check][0]).run("2024-03-01", "never", accept=[check])
    [finding] = project.table("validation_results", passed=False).itertuples()
    assert (finding.check_name, finding.severity) == (check, "warning")


@pytest.mark.parametrize("days", [1, 10])
def test_summed_shops_that_stop_delivering_are_refused_from_the_first_day(project, days):
    rows = sales(8, days=60 + days)
    project.configure(source={"aggregate": "sum"}).write(rows[: 8 * 60]).run(search="never")
    with pytest.raises(DataError, match=r"Only 1 series have an actual for .*, of usually 8"):
        project.write(rows[(rows.index < 8 * 60) | (rows.shop == "s0000")]).run()


def test_slow_items_are_absent_together_by_chance(project):
    rows = sales(8, days=120).assign(units=np.random.default_rng(0).poisson(0.7, 960))
    grid = (
        project.configure(source={"aggregate": "sum"}, frequency="D").write(rows[rows.units > 0]).check()[0]
    )
    assert not any(check_missing_series(replace(grid, origin=day)).blocks for day in grid.times[30:120])


def test_an_accepted_change_of_unit_does_not_block_the_next_run(project):
    rows = sales(days=62)
    project.write(rows.assign(units=rows.units.mask(rows.date >= "2024-03-01", rows.units * 100)))
    project.run("2024-03-01", "never", accept=["unit_change"])
    project.run("2024-03-02", "never")
    assert len(project.published()) == 2


def test_missing_covariates_block_only_when_most_series_lack_them(project):
    rows = sales(days=67).assign(price=np.arange(201) % 4 + 1.0)
    rows = rows.assign(units=rows.units.where(rows.date < "2024-03-01"))
    project.configure(columns={"known_future": "price"}).write(rows[:-1]).run(search="never")
    [finding] = project.table("validation_results", passed=False).itertuples()
    assert json.loads(finding.examples) == [{"series_id": "c", "column": "price", "time": "2024-03-07"}]
    flagged = project.table("forecasts", method="missing_covariates")
    assert flagged[["series_id", "step"]].values.tolist() == [["c", 7]]
    with pytest.raises(DataError, match="2 of 3 series lack known-future values"):
        project.configure(source={"path": "other.csv"}, name="other").write(rows[:-2], "other.csv").run()


def test_a_users_expectations_block_or_warn(project):
    between = {"expect": "column_values_to_be_between", "args": {"column": "units", "max_value": 400}}
    known = {
        "expect": "ExpectColumnValuesToBeInSet",
        "args": {"column": "shop", "value_set": ["a", "b"]},
        "severity": "warning",
    }
    project.configure(validation={"expectations": [between, known]}).write(sales()).run(search="never")
    [warning] = project.table("validation_results", passed=False).itertuples()
    assert (warning.failures, json.loads(warning.examples)[0]["shop"]) == (120, "c")
    with pytest.raises(DataError, match=r"column_values_to_be_between.*units=401"):
        project.write(
            sales(days=121).assign(units=lambda rows: rows.units.mask(rows.index == 362, 401))
        ).run()
    with pytest.raises(ConfigError, match="Did you mean 'expect_column_values_to_be_between'"):
        project.configure(
            validation={"expectations": [between | {"expect": "column_values_between"}]}
        ).check()


def priced(future_price):
    rows = sales(days=67).assign(price=np.resize([0.99, 9.99], 201))
    future = rows.date >= "2024-03-01"
    return rows.assign(
        units=rows.units.mask(future), price=rows.price.mask(rows.date > "2024-03-05", future_price)
    )


@pytest.mark.parametrize("second_source", [False, True])
def test_a_users_rules_cover_future_values(project, second_source):
    rules = [
        {
            "expect": "column_values_to_be_between",
            "args": {"column": "price", "min_value": 0.5, "max_value": 9.99},
        },
        {"expect": "column_values_to_not_be_null", "args": {"column": "units"}},
    ]
    project.configure(columns={"known_future": "price"}, validation={"expectations": rules})

    def findings(rows):
        if second_source:
            project.configure(future_source={"path": "plan.csv"}).write(
                rows.drop(columns="units"), "plan.csv"
            )
            rows = rows.dropna().drop(columns="price")
        return [finding for finding in project.write(rows).check()[1] if finding.blocks]

    assert findings(priced(9.99)) == []
    [finding] = findings(priced(-999))
    assert (finding.failures, finding.examples[0]["date"], finding.examples[0]["price"]) == (
        6,
        "2024-03-06",
        "-999.0",
    )


@pytest.mark.parametrize(
    ("expect", "column", "good", "bad"),
    [
        ("be_in_set", "shop", "value_set: ['1', 2, 010]", "value_set: [1, 2, 10]"),
        ("be_in_set", "price", "value_set: [0.99, 9.99]", "value_set: [0.99, 9.98]"),
        ("be_between", "shop", "max_value: 10", "max_value: 9"),
        ("be_between", "date", "min_value: 2024-01-01", "min_value: 2024-01-02"),
        ("match_regex", "shop", "regex: '1|2'", "regex: 1"),
    ],
)
def test_a_rules_values_are_compared_in_their_columns_type(project, expect, column, good, bad):
    rows = priced(9.99)
    project.configure(columns={"known_future": "price"})
    project.write(rows.assign(shop=rows.shop.map({"a": "1", "b": "2", "c": "010"})))
    text = project.file.read_text() + "validation:\n  expectations:\n"
    for arguments, passes in ((good, True), (bad, False)):
        project.file.write_text(
            f"{text}  - {{expect: column_values_to_{expect}, args: {{column: {column}, {arguments}}}}}"
        )
        [finding] = [found for found in project.check()[1] if found.check == f"column_values_to_{expect}"]
        assert (finding.passed, finding.failures > 0) == (passes, not passes)


def test_conflicting_rows_are_shown_in_pairs_and_nothing_is_said_to_be_added(project):
    findings = project.write(pd.concat([ROWS, ROWS[-8:].assign(units=1)])).check()[1]
    [finding] = [finding for finding in findings if finding.message]
    assert [(row["shop"], row["line"]) for row in finding.examples[:4]] == [
        ("s0012", "1214"),
        ("s0012", "1222"),
        ("s0013", "1215"),
        ("s0013", "1223"),
    ]
    assert (
        f"in 8 cases. The first is shop=s0012, date=2024-03-01: units={ROWS.units[1212]} at sales.csv line 1214"
        in finding.message
    )
    assert finding.message.endswith(
        "but units=1.0 at sales.csv line 1222. The examples leave out 6 more rows."
    )


def test_late_data_names_the_delay_that_would_fit(project):
    with pytest.raises(DataError, match="needs `data_delay_hours: 48`"):
        project.write(ROWS).run(logical_time=pd.Timestamp("2024-03-04 05:00Z"))
    run = project.configure(data_delay_hours=48).run(
        search="never", logical_time=pd.Timestamp("2024-03-04 05:00Z")
    )
    assert str(run.stored_origin) == "2024-03-01"
