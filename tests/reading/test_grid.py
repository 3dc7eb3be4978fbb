"""Rows onto periods."""

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.validation.findings import require_passed
from tests.projects import one_series, sales


def targets(panel):
    return [str(time).removesuffix(" 00:00:00") for time in panel.times[panel.length :]]


@pytest.mark.parametrize("last", ["2025-10-04 23:00", "2025-04-05 23:00"])
def test_hours_across_a_clock_change_are_distinct_instants(project, last):
    local = pd.date_range(end=last, periods=50, freq="h", tz="Australia/Sydney")
    project.configure(timezone="Australia/Sydney", horizon=6).write(
        one_series(range(50)).assign(date=local.tz_localize(None))
    )
    panel = project.panel()
    assert list(panel.times[panel.length :]) == list(
        local[-1].tz_convert(None) + pd.to_timedelta(range(1, 7), "h")
    )


def test_the_hour_that_a_clock_change_repeats_is_two_hours(project):
    local = pd.date_range("2025-04-05 12:00", periods=30, freq="h", tz="Australia/Sydney").tz_localize(None)
    panel = (
        project.configure(timezone="Australia/Sydney").write(one_series(range(30)).assign(date=local)).panel()
    )
    assert panel.values.tolist() == [list(range(30))]


def test_the_grid_follows_a_half_hour_offset(project):
    times = pd.date_range("2024-06-04 17:00+05:30", periods=4, freq="h")
    assert targets(project.configure(horizon=1).write(one_series(range(4)).assign(date=times)).panel()) == [
        "2024-06-04 15:30:00"
    ]


@pytest.mark.parametrize(
    ("start", "freq", "expected"),
    [
        ("2024-01-01", "MS", ["2024-07-01", "2024-08-01"]),
        ("2024-01-31", "ME", ["2024-07-31", "2024-08-31"]),
        ("2024-01-01", "W-MON", ["2024-02-12", "2024-02-19"]),
        ("2020-01-01", "QS", ["2021-07-01", "2021-10-01"]),
        ("2010-12-31", "YE", ["2016-12-31", "2017-12-31"]),
        ("2024-01-01", "15min", ["2024-01-01 01:30:00", "2024-01-01 01:45:00"]),
    ],
)
def test_targets_keep_the_datas_anchor(project, start, freq, expected):
    assert targets(project.configure(horizon=2).write(one_series(range(6), start, freq)).panel()) == expected


def test_business_days_have_no_weekend_targets(project):
    assert targets(project.configure(horizon=2).write(one_series(range(20), freq="B")).panel()) == [
        "2024-01-29",
        "2024-01-30",
    ]


@pytest.mark.parametrize(
    ("source", "filled"), [({}, np.nan), ({"aggregate": "sum"}, 0), ({"absent": "zero"}, 0)]
)
def test_lags_count_periods_and_gaps_are_counted(project, source, filled):
    grid, findings = (
        project.configure(source=source, frequency="D").write(one_series([10, 20, 30, 40]).drop(2)).check()
    )
    np.testing.assert_array_equal(grid.panel.values, [[10, 20, filled, 40]])
    assert [finding.failures for finding in findings if "without a row" in finding.check] == [1]


def test_counts_without_zeros_are_refused_until_the_job_says_what_a_gap_is(project):
    rows = sales(days=60).assign(units=np.random.default_rng(0).poisson(1, 180))
    project.configure(frequency="D").write(
        rows[(rows.units > 0) | (rows.date == rows.date.max())].assign(units=lambda kept: kept.units.clip(1))
    )
    with pytest.raises(DataError, match=r"source\.absent"):
        require_passed(project.check()[1])
    require_passed(project.configure(source={"absent": "zero"}).check()[1])


@pytest.mark.parametrize(("how", "value"), [("sum", 12), ("mean", 6), ("last", 7)])
def test_two_values_for_one_period(project, how, value):
    project.write("date,shop,units\n2024-01-01,a,1\n2024-01-02,a,5\n2024-01-02,a,7\n")
    with pytest.raises(DataError, match="shop=a, date=2024-01-02"):
        require_passed(project.check()[1])
    assert project.configure(source={"aggregate": how}).panel().values.tolist() == [[1, value]]


@pytest.mark.parametrize("source", [{}, {"aggregate": "sum"}])
def test_rows_in_overlapping_files_count_once(project, source):
    rows = one_series([1, 2, 3, 4])
    grid, findings = (
        project.configure(source=source).write(rows[:3], "sales1.csv").write(rows[1:], "sales2.csv").check()
    )
    require_passed(findings)
    assert grid.panel.values.tolist() == [[1, 2, 3, 4]]


def test_an_unfinished_newest_period_is_not_taken_for_a_full_one(project):
    project.configure(source={"aggregate": "sum"}, frequency="D").write(
        one_series([1] * (24 * 10 + 9), freq="h")
    )
    assert project.panel().values.tolist() == [[24] * 10]
    with pytest.raises(DataError, match="do not reach the end of their period"):
        require_passed(project.check("2024-01-11")[1])


def test_a_period_that_the_clock_has_not_finished_is_no_origin(project):
    today = pd.Timestamp.now("UTC").tz_localize(None).normalize()
    project.write(one_series(range(10), today - pd.Timedelta(days=9)))
    assert project.panel().origin == today - pd.Timedelta(days=1)
    with pytest.raises(DataError, match="not over yet"):
        project.check(str(today))


def test_a_grid_beyond_the_limits_is_refused(project):
    rows = pd.concat([sales(400, days=3, freq="min"), sales(400, days=3, start="2026-01-01", freq="min")])
    with pytest.raises(DataError, match=r"The limit is|GB of memory"):
        project.write(rows).check()
    with pytest.raises(DataError, match="The limit is 30,000,000 a run"):
        project.configure(horizon=10_000).write(sales(4000, days=3)).check()
