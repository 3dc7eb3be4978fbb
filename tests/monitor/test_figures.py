"""Each figure on a page equals the documented query."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.evaluation import published
from forecasting_lib.monitor import pages
from forecasting_lib.monitor.status import status_of
from tests.projects import ROOT, sales

MANUAL = (ROOT / "docs/monitor.md").read_text()


def documented(project, by=None):
    query = re.search(r"```sql\n(.*?)```", MANUAL, re.S)[1]
    if project.job.store.startswith("sqlite"):
        query = re.sub(r"f.target_time - .*", re.search(r"its time is `(.*?)`", MANUAL)[1], query)
    if by:
        query = query.replace("SELECT", f"SELECT f.{by},") + f"GROUP BY f.{by} ORDER BY f.{by}"
    return project.sql(query)


def numbers(text):
    return [float(number.replace(",", "")) / 100 for number in re.findall(r">([-+]?[\d,.]+)%<", text)]


def line(page, title):
    charts = map(json.loads, re.findall(r'<script type="application/json">(.*?)</script>', page))
    return next(chart for chart in charts if chart["title"] == title)["lines"][0]["values"]


def assert_page_equals_sql(project):
    page, overall = pages.job_page(project.job, "download"), documented(project).astype(float).iloc[0]
    cards = re.search(r'id="figures">(.*?)</dl>', page, re.S)[1]
    assert numbers(cards) == pytest.approx(list(overall[["bias", "wape", "skill", "coverage"]]), abs=0.00051)
    assert f"all {overall.points:.0f} rows" in page
    overview = pages.overview_page([status_of(project.job)], "")
    assert numbers(overview.partition("<body>")[2])[:3] == numbers(cards)[:3]
    dated = documented(project, "target_time")
    for title, name in (("Bias", "bias"), ("Error over time", "wape"), ("Coverage", "coverage")):
        assert line(page, title)[-len(dated) :] == pytest.approx(dated[name].astype(float).tolist())
    assert line(page, "Error by step") == pytest.approx(documented(project, "step").wape.tolist())
    worst = re.search(r'id="worst">(.*?)</table>', page, re.S)[1]
    by_series = documented(project, "series_id").set_index("series_id")
    shown = by_series.loc[re.findall(r'data-series="(.*?)"', worst), ["wape", "bias"]]
    assert np.reshape(numbers(worst), (-1, 3))[:, 1:] == pytest.approx(shown.to_numpy(), abs=0.00051)
    return overall


def test_figures_follow_a_replay_and_a_correction(anywhere, monkeypatch):
    monkeypatch.setattr(published, "_ROWS_CACHED", 0)
    rows = sales()
    rows = rows.assign(units=rows.units.mask(rows.index.isin([320, 341])))  # no actual, and so no naive
    wrong = rows.assign(units=rows.units.mask(rows.date == "2024-04-27", rows.units * 0.2))
    anywhere.configure(schedule=None, horizon=10).write(wrong).run(search="never")
    assert "No forecast has met its actual yet" in pages.job_page(anywhere.job, "download")
    for origin in ("2024-03-28", "2024-04-19", "2024-04-26"):
        anywhere.run(origin, "never")
    before = assert_page_equals_sql(anywhere)
    with monkeypatch.context() as patch:  # so the cache is out of date
        patch.setattr(published, "_ROWS_CACHED", np.inf)
        anywhere.write(rows).run(search="never")
    after = assert_page_equals_sql(anywhere)
    assert abs(after.bias) < 0.02 < 0.07 < before.bias
    anywhere.configure(horizon=4).run("2024-04-26", "never")
    assert assert_page_equals_sql(anywhere).points == after.points
    anywhere.sql("UPDATE error_sums SET error = absolute_actual")
    assert status_of(anywhere.job).accuracy.bias == pytest.approx(1)  # every cell came from the cache


def test_poor_figures_are_never_healthy_and_the_worst_series_has_the_largest_error(project, monkeypatch):
    rows = sales()
    last = rows.date == "2024-04-29"
    project.configure(schedule=None).write(rows[~last]).run("2024-04-22", "never")
    project.run(search="never")
    assert status_of(project.job).state == "healthy"
    project.write(rows.assign(units=rows.units.mask(last, rows.units * np.where(rows.shop == "a", 4, 1.4))))
    project.run(search="never")
    status = status_of(project.job)
    assert status.state == "degraded"
    assert re.fullmatch(
        r"For 2024-04-29, the mean forecast was 4\d\.\d% too low, and only 0\.0% .*", status.cause
    )

    for budget, covers in (
        (100, "04-23 to 2024-04-29, at every"),
        (9, "04-28 to 2024-04-29, at every"),
        (3, "04-29, at step 1"),
    ):
        monkeypatch.setattr(published, "_ROWS_RANKED", budget)
        worst = pages.job_page(project.job, "download").partition('id="worst"')[2]
        assert re.search(r'data-series="(.*?)"', worst)[1] == "a"
        assert f"absolute error for 2024-{covers}" in worst


def test_an_hourly_jobs_figures_and_times_are_on_its_own_clock(anywhere, monkeypatch):
    monkeypatch.setattr(published, "_ROWS_CACHED", 0)
    rows = sales(days=24 * 20, freq="h", start=pd.Timestamp("2024-03-01", tz="America/New_York"))
    anywhere.configure(schedule=None, horizon=30, timezone="America/New_York").write(rows)
    for origin in ("2024-03-18T03:00", "2024-03-19T03:00", "2024-03-20T03:00"):
        anywhere.run(origin, "never")
    page = pages.job_page(anywhere.job, "download")
    assert "The forecast from 2024-03-19 23:00 EDT is out" in page
    assert "for 2024-03-18 00:00 EDT to 2024-03-19 23:00 EDT" in page
    query = "SELECT sum(error) / sum(absolute_actual) AS bias FROM forecast_vs_actual "
    query += "GROUP BY target_date ORDER BY target_date"
    assert line(page, "Bias") == pytest.approx(anywhere.sql(query).bias.tolist())
