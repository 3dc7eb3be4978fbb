"""A date is never moved in silence, and each refusal's advice leads to the right result."""

import io
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.validation.findings import require_passed
from tests.projects import one_series

RANDOM = np.random.default_rng


def dated(times, shop="a"):
    return pd.DataFrame({"date": times, "shop": shop, "units": 100.5 + np.arange(len(times))})


def fiscal(pattern, year_end, years, long=-1):
    """First days of periods, from pandas' own year ends."""
    firsts = pd.date_range(str(years[0]), periods=len(years) + 1, freq=year_end) + pd.Timedelta(days=1)
    starts = []
    for first, following in pairwise(firsts):
        weeks = list(pattern)
        weeks[long] += (following - first).days // 7 - 52
        starts += [first + pd.Timedelta(weeks=sum(weeks[:place])) for place in range(len(weeks))]
    return pd.DatetimeIndex(starts)


def in_each_month(*days):
    months = pd.date_range("2021-01-01", periods=30, freq="MS")
    return pd.DatetimeIndex([month + pd.DateOffset(day=day) for month in months for day in days])


NRF = fiscal((4, 5, 4) * 4, "RE-N-JAN-SAT", range(2016, 2025))
CALENDARS = {
    "SMS-15": in_each_month(1, 15),
    "SMS-16": in_each_month(1, 16),
    "SME-15": in_each_month(15, 31),
    "days 5 20": in_each_month(5, 20),
    "days 1 11 21": in_each_month(1, 11, 21),
    "BME": pd.date_range("2021-01-01", periods=40, freq="BME"),
    "4-5-4 nearest SAT JAN": NRF,
    "4-4-5 nearest SAT DEC": fiscal((4, 4, 5) * 4, "RE-N-DEC-SAT", range(2012, 2022)) - pd.Timedelta(days=1),
    "5-4-4 last SAT DEC": fiscal((5, 4, 4) * 4, "RE-L-SEP-SAT", range(2014, 2024), long=2),
    "13x4 nearest SUN DEC": fiscal((4,) * 13, "RE-N-DEC-SUN", range(2012, 2022)),
    "4x13 last SAT JUL": fiscal((13,) * 4, "RE-L-JUL-SAT", range(2008, 2024)),
    "4-4-5": pd.Timestamp("2019-02-03") + pd.to_timedelta(7 * np.cumsum([0] + [4, 4, 5] * 24), "D"),
    "W-JAN1": pd.DatetimeIndex(
        [
            day
            for year in range(2019, 2023)
            for day in pd.date_range(f"{year}-01-01", f"{year}-12-31", freq="7D")
        ]
    ),
}


@pytest.mark.parametrize("frequency", CALENDARS)
def test_a_calendar_is_found_and_continued(project, frequency):
    times, horizon = CALENDARS[frequency], 4 if frequency.startswith("4x13") else 26
    project.configure(horizon=horizon).write(dated(times[:-horizon]))
    panel = project.panel()
    assert (panel.periods.frequency, list(panel.times)) == (frequency, list(times))
    assert panel.counts.tolist() == [len(times) - horizon]
    assert list(project.configure(frequency=frequency).panel().times) == list(times)


def test_the_53rd_week_may_lengthen_any_period(project):
    times = fiscal((4, 4, 5) * 4, "RE-N-JUN-SAT", range(2014, 2024), long=1)
    project.configure(frequency="4-4-5 nearest SAT JUN long 2", horizon=len(times) - 6).write(
        dated(times[:6])
    )
    assert list(project.panel().times) == list(times)


@pytest.mark.parametrize("frequency", ["4-5-4", None])
def test_fiscal_periods_are_published_run_after_run(project, frequency):
    project.configure(frequency=frequency, horizon=3, holidays="US")
    for count in (93, 94):
        project.write(dated(NRF[:count])).run(search="never")
    assert list(project.table("forecasts_latest").target_time) == list(NRF[94:97].date)


def test_days_are_summed_into_fiscal_periods(project):
    project.write(one_series([1] * (NRF[30] - NRF[0]).days, NRF[0])).configure(source={"aggregate": "sum"})
    with pytest.raises(DataError, match="give the year's end") as raised:
        project.configure(frequency="4-5-4").check()
    panel = project.configure(frequency=re.search("frequency: (.*)`", str(raised.value))[1]).panel()
    assert panel.values.tolist() == [list((NRF[1:31] - NRF[:30]).days)]


@pytest.mark.parametrize(
    "settings",
    [{"frequency": "4W"}, {"frequency": "MS"}, {"frequency": "4W", "source": {"aggregate": "sum"}}],
)
def test_fiscal_dates_on_another_grid_are_refused_with_their_own(project, settings):
    with pytest.raises(DataError, match="not on the grid") as raised:
        require_passed(project.configure(**settings).write(dated(NRF)).check()[1])
    panel = project.configure(frequency=re.search("frequency: (.*?)`", str(raised.value))[1]).panel()
    assert list(panel.times[: panel.length]) == list(NRF)


def test_the_first_53rd_week_is_refused_until_the_job_names_its_year_end(project):
    project.write(dated(NRF[24:96])).run(search="never")
    with pytest.raises(DataError, match=r"not on the grid.*--reload") as raised:
        project.write(dated(NRF[24:97])).run(search="never")
    project.configure(frequency=re.search("frequency: (.*?)`", str(raised.value))[1]).run(
        search="never", reload=True
    )
    assert list(project.table("actuals").time) == list(NRF[24:97].date)


@pytest.mark.parametrize("shops", [1, 40])
def test_one_row_a_month_on_any_day_is_monthly_and_said_to_be(project, shops):
    months = pd.date_range("2021-01-01", periods=24, freq="MS")
    rows = [
        dated(months + pd.to_timedelta(RANDOM(shop).integers(0, 28, 24), "D"), shop) for shop in range(shops)
    ]
    grid, findings = project.write(pd.concat(rows)).check()
    require_passed(findings)
    assert (list(grid.panel.times[:24]), grid.panel.counts.sum()) == (list(months), 24 * shops)
    assert any("dated by their period" in finding.message for finding in findings)


def test_paydays_that_give_way_to_weekends_are_twice_monthly(project):
    panel = project.write(dated(in_each_month(15, 31).map(pd.offsets.BDay().rollback))).panel()
    assert list(panel.times[: panel.length]) == list(in_each_month(15, 31))


def test_a_week_that_gives_way_to_a_holiday_keeps_its_weekday(project):
    fridays = pd.date_range("2024-01-05", periods=30, freq="W-FRI")
    panel = project.write(dated(fridays - pd.to_timedelta(1 * np.isin(range(30), [5, 12, 29]), "D"))).panel()
    assert (list(panel.times[:30]), panel.counts.tolist()) == (list(fridays), [30])


@pytest.mark.parametrize("settings", [{}, {"frequency": "20min", "source": {"aggregate": "mean"}}])
def test_readings_a_little_off_the_grid_go_to_the_nearest_slot(project, settings):
    slots = pd.date_range("2024-03-01", periods=100, freq="20min")
    rows = pd.concat(
        dated(slots + pd.to_timedelta(RANDOM(n).integers(-20, 21, 100), "s"), n) for n in range(3)
    )
    grid, findings = project.configure(**settings).write(rows).check()
    assert list(grid.panel.times[:100]) == list(slots)
    np.testing.assert_array_equal(grid.panel.values, rows.units.to_numpy().reshape(3, 100))
    assert any("nearest slot" in finding.message for finding in findings)


def test_one_early_reading_in_a_later_file_goes_to_its_slot(project):
    project.write(one_series(100.5 + np.arange(48), freq="h")).run(search="never")
    project.write("date,shop,units\n2024-01-02 23:59:41,a,150\n", "sales2.csv").run(search="never")
    assert project.table("actuals").iloc[-1][["time", "value"]].tolist() == [pd.Timestamp("2024-01-03"), 150]


def test_spreadsheet_times_that_were_filled_by_adding_an_hour(project):
    times = pd.date_range("2024-01-01", periods=240, freq="h") - pd.to_timedelta(5 * np.arange(240), "ms")
    dated(times).assign(units=1).to_excel(workbook := io.BytesIO(), index=False)
    project.write(workbook.getvalue(), "a.xlsx").configure(source={"path": "a.xlsx"})
    assert project.panel().values.tolist() == [[1] * 240]
    assert project.configure(frequency="D", source={"aggregate": "sum"}).panel().values.tolist() == [
        [24] * 10
    ]


def test_events_are_never_rounded_into_the_next_period(project):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(RANDOM(0).integers(0, 48 * 3600, 3000)), "s")
    project.write(dated(times).assign(units=1)).configure(frequency="h", source={"aggregate": "sum"})
    assert (
        project.panel().values[0, 1:47].tolist()
        == times.floor("h").value_counts().sort_index()[1:47].tolist()
    )


def test_other_irregular_dates_are_refused_with_what_was_seen(project):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.cumsum([0, 9, 41, 5, 17, 66, 12, 8, 30, 23]), "D")
    with pytest.raises(
        DataError, match=r"begin 2024-01-01, 2024-01-10.*from 5 days to 66 days apart. Set `frequency`"
    ):
        project.write(dated(days).assign(units=1)).check()
    assert project.configure(frequency="MS", source={"aggregate": "sum"}).panel().values[0, :4].tolist() == [
        2,
        2,
        1,
        0,
    ]


def test_a_time_far_off_its_grid_is_named(project):
    rows = one_series([2.0] * 50, freq="h")
    rows.loc[20, "date"] += pd.Timedelta(minutes=31)
    with pytest.raises(DataError, match=r"first 2024-01-01 20:31:00 at sales.csv line 22.*source.aggregate"):
        require_passed(project.write(rows).check()[1])
    grid, findings = project.configure(source={"aggregate": "mean"}).check()
    require_passed(findings)
    assert grid.panel.values.tolist() == [[2] * 50]


@pytest.mark.parametrize(
    ("zone", "start"), [("Europe/Berlin", "2024-10-26"), ("America/New_York", "2024-11-02")]
)
def test_the_hour_that_comes_twice_is_refused_with_the_time_zone(project, zone, start):
    project.write(dated(pd.date_range(start, periods=60, freq="h", tz=zone).tz_localize(None)))
    with pytest.raises(DataError, match=f"set timezone, such as {zone}") as raised:
        require_passed(project.check()[1])
    assert "aggregate" not in str(raised.value)
    assert project.configure(timezone=zone).panel().counts.tolist() == [60]


@pytest.mark.parametrize(
    ("numbers", "year", "first", "count"),
    [("jan1", 2019, "2019-01-01", 53), ("epi", 2014, "2013-12-29", 53), ("retail", 2017, "2017-01-29", 53)],
)
def test_weeks_that_are_not_iso_weeks(project, numbers, year, first, count):
    weeks = [(year, week) for week in range(1, count + 1)] + [(year + 1, week) for week in range(1, 9)]
    project.write(pd.DataFrame(weeks, columns=["year", "week"]).assign(shop="a", units=5))
    with pytest.raises(DataError, match=f"{year} has no week 53. Set source.week_numbers.*{numbers}"):
        project.configure(columns={"time": ["year", "week"]}).check()
    panel = project.configure(source={"week_numbers": numbers}).panel()
    assert (str(panel.times[0].date()), panel.values.tolist()) == (first, [[5] * len(weeks)])


GERMAN = [
    "Januar",
    "Februar",
    "März",
    "April",
    "Mai",
    "Juni",
    "Juli",
    "August",
    "September",
    "Oktober",
    "November",
    "Dezember",
]
LABELS = {
    "intervals": ("h", lambda t: f"{t:%d.%m.%Y %H:%M} - {t + pd.Timedelta(hours=1):%d.%m.%Y %H:%M} (CET)"),
    "short intervals": ("h", lambda t: f"{t:%Y-%m-%d %H:%M} - {t + pd.Timedelta(hours=1):%H:%M}"),
    "dotted clock": ("h", lambda t: f"{t:%d/%m/%Y %H.%M.%S}"),
    "24:00": ("h", lambda t: f"{t - pd.Timedelta(days=1):%Y-%m-%d} 24:00" if not t.hour else str(t)),
    "week spans": ("W-MON", lambda t: str(t.to_period("W"))),
    "year and week as one number": ("W-MON", lambda t: f"{t:%G%V}"),
    "year-week": ("W-MON", lambda t: f"{t:%G-%V}"),
    "week first": ("W-MON", lambda t: f"Week {t:%V %G}"),
    "flagged months": ("MS", lambda t: f"{t:%b-%y}" + "pr "[t.month % 3]),
    "noted months": ("MS", lambda t: f"{t:%Y %b}" + ["", "*", " (p)", " [note 2]"][t.month % 4]),
    "German months": ("MS", lambda t: f"{GERMAN[t.month - 1]} {t.year}"),
    "first days, day first": ("MS", lambda t: f"{t:%d/%m/%Y}"),
    "first days, month first": ("MS", lambda t: f"{t:%m/%d/%Y}"),
    "1Q24": ("QS", lambda t: f"{t.quarter}Q{t:%y}"),
    "year and quarter as one number": ("QS", lambda t: f"{t.year}{t.quarter}"),
    "half years": ("6MS", lambda t: f"{t.year}-S{1 + t.month // 7}"),
    "split years": ("YS", lambda t: f"{t.year}/{(t.year + 1) % 100:02}"),
    "World Bank years": ("YS", lambda t: f"{t.year} [YR{t.year}]"),
}


@pytest.mark.parametrize("kind", LABELS)
def test_period_labels(project, kind):
    frequency, write = LABELS[kind]
    times = pd.date_range(end="2024-01-16", periods=40, freq=frequency)
    panel = project.write(dated(list(map(write, times)))).panel()
    assert (list(panel.times[: panel.length]), panel.counts.tolist()) == (list(times), [40])


@pytest.mark.parametrize("clock", ["%H.%M.%S", "%H.%M", "%H%M", "%Hh%M", "%H:%M-%H:59", "%I:%M %p"])
def test_a_date_and_a_clock(project, clock):
    times = pd.date_range("2024-01-13", periods=100, freq="30min")
    project.write(dated(times.strftime("%d/%m/%Y")).assign(clock=times.strftime(clock)))
    assert list(project.configure(columns={"time": ["date", "clock"]}).panel().times[:100]) == list(times)


def test_a_time_over_five_columns(project):
    times, parts = (
        pd.date_range("2024-01-31", periods=100, freq="30min"),
        ["year", "month", "day", "hour", "minute"],
    )
    project.write(dated(times).assign(**{part: getattr(times, part) for part in parts}))
    assert list(project.configure(columns={"time": parts}).panel().times[:100]) == list(times)


def test_years_and_quarters_beside_months_are_their_summaries(project):
    months = pd.date_range("2021-01-01", periods=24, freq="MS")
    labels = ["2021", "2022", *months[::3].to_period("Q").strftime("%Y Q%q"), *months.strftime("%Y %b")]
    project.write(dated(labels))
    assert project.panel().values[0, [0, -1]].tolist() == [110.5, 133.5]
    assert project.configure(frequency="QS").panel().values[0, [0, -1]].tolist() == [102.5, 109.5]


def test_the_advice_on_a_cell_that_is_no_date_names_the_date_order_only_if_that_helps(project):
    project.configure(source={"date_order": "mdy"})
    with pytest.raises(DataError, match=r"Set source.date_order to dmy"):
        project.write(dated(["12/01/2024", "13/01/2024"])).check()
    assert project.configure(source={"date_order": "dmy"}).panel().length == 2
    with pytest.raises(DataError, match=r"line 3.*Correct them") as raised:
        project.write(dated(["12/01/2024", "soon 5"])).check()
    assert "date_order" not in str(raised.value)
