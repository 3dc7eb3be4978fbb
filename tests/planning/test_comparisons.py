"""References, shadow jobs and backtests."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from forecasting_lib.errors import ConfigError
from forecasting_lib.evaluation.comparisons import Comparison, paired_sums
from forecasting_lib.monitor.pages import report_page
from forecasting_lib.periods import Periods
from forecasting_lib.pipeline.backtesting import backtest
from forecasting_lib.pipeline.published import compare_jobs
from tests.projects import Project, one_series, sales

DAYS = Periods("D", pd.Timestamp("2024-01-01"))
ROWS = sales()
ERP = sales(days=130, noise=0).assign(forecast=lambda rows: 1.2 * rows.pop("units"))


def compared(seed, days, other_noise):
    """Of 50 series whose errors move together, and last for days."""
    rng = np.random.default_rng(seed)
    shared = lfilter([1], [1, -0.6], rng.normal(size=(2, days, 1)), axis=1)
    errors = (shared + 0.3 * rng.normal(size=(2, days, 50))).reshape(2, -1)
    times = pd.date_range("2024-01-01", periods=days).repeat(50)
    rows = pd.DataFrame({"target_time": times, "step": 7, "actual": 9.0, "forecast": 9 + errors[0]})
    return Comparison.of("erp", paired_sums(rows.assign(other=9 + other_noise * errors[1])), DAYS)


def test_the_interval_allows_for_errors_that_move_together():
    equal = [compared(seed, 56, 1) for seed in range(100)]
    assert 88 <= sum(found.low < 0 < found.high for found in equal) <= 99
    assert "is better" in compared(0, 91, 2).in_words()
    assert "is worse" in compared(0, 91, 0.5).in_words()
    assert (
        "too early to tell which is better: that takes at least 21 periods" in compared(0, 20, 2).in_words()
    )


def test_a_reference_is_scored_on_the_same_rows_and_lead_times(anywhere):
    project = anywhere.write(ROWS)
    project.run("2024-04-20", "never")  # before there was a reference
    issued = pd.concat(
        ERP[ERP.shop != "c"].assign(origin=f"2024-04-{day}", forecast=ERP.forecast + day)
        for day in (20, 21, 23)
    )
    project.configure(references={"erp": {"path": "erp.csv"}, "lost": {"path": "no.csv"}}).write(
        issued, "erp.csv"
    )
    for day in (22, 23, 25):
        project.run(f"2024-04-{day}", "never")
    rows = project.table("forecast_vs_reference")
    assert rows.groupby(rows.origin.astype(str)).size().to_dict() == {"2024-04-20": 10, "2024-04-23": 4}
    given = issued.set_index(["shop", "origin", issued.date.astype(str)]).forecast
    keys = rows[["series_id", "origin", "target_time"]].astype(str).itertuples(index=False)
    np.testing.assert_allclose(rows.reference_forecast, [given[tuple(key)] for key in keys])
    newest = rows[rows.target_time.astype(str) > "2024-04-23"]
    accuracy = project.table("accuracy", metric="skill:erp", step=None).iloc[-1]
    assert accuracy.value == pytest.approx(
        1 - newest.absolute_error.sum() / newest.reference_absolute_error.sum()
    )
    page, gain = report_page(project.job), 1 - rows.absolute_error.sum() / rows.reference_absolute_error.sum()
    assert f"{gain:.1%} less error than erp" in page
    assert "The reference lost cannot be read" in page


def test_a_shadow_job_in_another_store(project, forecast):
    shadow = Project(project.folder, "sqlite:///shadow.db", "shadow").configure(model={"cap": 150})
    for job, days in ((project, (20, 21, 23)), (shadow, (20, 22, 23))):
        for day in days:
            job.write(ROWS).run(f"2024-04-{day}", "never")
    found = compare_jobs(project.job, shadow.job)[0]
    ours, theirs = (job.table("forecast_vs_actual")[:9].absolute_error.sum() for job in (project, shadow))
    assert (found.points, found.gain) == (9, pytest.approx(1 - ours / theirs))
    assert "more error than sales" in forecast("compare shadow.yaml sales.yaml")


def test_an_hourly_job_without_a_schedule_is_tested_on_its_last_horizons(project):
    found = backtest(
        project.configure(horizon=6).write(sales(["a"], days=240, freq="h")).job, 2, search="never"
    )
    assert found.rows.origin.unique().astype(str).tolist() == ["2024-01-10 11:00:00", "2024-01-10 17:00:00"]


def test_a_backtest_follows_the_schedule_and_the_delay(project):
    hours = one_series(100 + 10 * np.sin(np.arange(24 * 20) * np.pi / 12), "2024-03-15", "h")
    project.configure(horizon=38, schedule="0 11 * * *", data_delay_hours=1, timezone="Europe/Madrid")
    hours["date"] = hours.date.dt.tz_localize("UTC")
    found = backtest(project.write(hours).job, first="2024-03-30", last="2024-03-31", search="never")
    # 09:00 on the local clock, on both sides of its change.
    assert found.rows.origin.astype(str).unique().tolist() == ["2024-03-30 08:00:00", "2024-03-31 07:00:00"]
    with pytest.raises(ConfigError, match="No scheduled origin"):
        backtest(project.job, first="2025-01-01")


def test_a_backtest_scores_only_demand_and_says_what_it_assumed(project, forecast):
    rows = sales(days=84, start="2023-11-20").assign(promo=lambda rows: (rows.date.dt.day_of_week == 2) * 1)
    rows["units"] *= rows.date.dt.day_of_week < 6
    project.configure(
        columns={"known_future": "promo"},
        schedule="0 5 * * MON",
        exclude=[{"from": "2024-02-06", "where": {"shop": "a"}}],
        references={"erp": {"path": "erp.csv"}},
        totals={"calendar": "week"},
    )
    found = backtest(project.write(rows).write(ERP, "erp.csv").job, 3, search="never")
    assert found.rows.origin.dt.day_name().unique().tolist() == ["Sunday"]
    scored = found.rows[found.rows.scored]
    assert len(scored[scored.origin == "2024-02-04"]) == 3 * 6 - 1
    assert (
        found.scores.loc["forecast", "inside p10–p90"] == scored.actual.between(scored.p10, scored.p90).mean()
    )
    own = scored[scored.series_id == "b"]
    assert found.by("shop").bias["b"] == pytest.approx(own.forecast.sum() / own.actual.sum() - 1)
    weeks = found.totals.query("span == 'week' and level == 'all'")
    true = rows.set_index("date").units.resample("W").sum()
    np.testing.assert_allclose(weeks.actual, [*true.iloc[-3:-1], np.nan])
    assert found.comparisons[0].points == len(scored)
    notes = " ".join(found.notes)
    assert "Too little history" not in notes
    early = backtest(project.job, last="2023-12-10", windows=1, search="never")
    assert "Too little history at 2023-12-10: 21 periods" in early.notes[0]
    assert "Realised covariates were used: promo" in notes
    printed = forecast("backtest sales.yaml --from 2024-02-01 --search never --report b.html")
    assert "less error than erp" in printed
    assert all(text in (project.folder / "b.html").read_text() for text in ("Bias by step", "Beside erp"))
