"""Small, seeded versions of benchmarks/replays.py."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.drift.inputs import _ks
from forecasting_lib.monitor.status import status_of
from forecasting_lib.pipeline.replay import replay
from tests.projects import sales


def replayed(project, rows, days):
    last = rows.date.max()
    attempts = list(replay(project.write(rows).job, str(last - pd.Timedelta(days=days - 1)), str(last)))
    assert all(attempt.run for attempt in attempts)
    return project.published()


def stepped(rows, days, shops=None):
    hit = (rows.date > rows.date.max() - pd.Timedelta(days=days)) & (rows.shop.isin(shops) if shops else True)
    return rows.assign(units=rows.units.mask(hit, rows.units * 1.3))


@pytest.mark.parametrize("series", [1, 20])
def test_stable_seasonal_data_does_not_alert(project, series):
    rows = sales(series, days=500)
    runs = replayed(
        project,
        rows.assign(units=rows.units * (1 + 0.2 * np.sin(2 * np.pi * rows.date.dt.day_of_year / 365))),
        32,
    )
    assert "alert" not in set(runs.drift)
    assert (runs.decision == "search").sum() <= 2


@pytest.mark.parametrize("series", [1, 20])
def test_a_lasting_step_alerts_within_three_runs_and_searches_once(project, series):
    runs = replayed(project, stepped(sales(series, days=200), 12), 16)
    assert 4 <= runs.drift.tolist().index("alert") < 7
    assert (runs.decision[1:] == "search").sum() == 1
    metrics = project.table("drift_metrics", status="alert")
    assert metrics.series_id.isna().all()
    assert "bias_high" in set(metrics.metric)
    assert not metrics.metric.isin(["psi", "ks", "out_of_range", "bias_low"]).any()


def test_a_step_in_a_few_series_puts_them_first_without_an_alert(project):
    shops = ["s0007", "s0100", "s0222", "s0301", "s0499"]
    runs = replayed(project, stepped(sales(500, days=100), 3, shops), 7)
    worst = json.loads(project.sql("SELECT state FROM runs ORDER BY origin DESC").state[0])["worst"]
    assert sorted(series["series_id"] for series in worst[:5]) == shops
    assert set(project.table("drift_metrics", metric="drift_score", status="warn").series_id) == set(shops)
    assert "alert" not in set(runs.drift)


def test_holidays_do_not_page(project):
    rows = sales(days=125, start="2023-08-27")
    rows = rows.assign(units=rows.units.mask(rows.date.between("2023-12-24", "2023-12-26"), rows.units * 0.3))
    assert "alert" in set(replayed(project, rows, 9).drift)
    assert "alert" not in set(
        replayed(
            project.configure(name="with_holidays", holidays="DE", source={"path": "sales.csv"}), rows, 9
        ).drift
    )


def test_an_alert_says_since_when_by_how_much_and_where(project):
    rows = sales(["n1", "n2", "n3", "s1", "s2", "s3", "s4", "s5", "s6"]).assign(
        region=lambda rows: rows.shop.str[0]
    )
    rows = rows.assign(
        units=rows.units.mask((rows.date >= "2024-04-25") & (rows.region == "n"), rows.units * 2)
    )
    replayed(project.configure(schedule=None, columns={"static": "region"}), rows, 9)
    status = status_of(project.job)
    [[change]] = project.sql(
        "SELECT sum(actual) / sum(forecast) - 1 FROM forecast_vs_actual "
        "WHERE origin = '2024-04-22' AND target_time >= '2024-04-25'"
    ).values
    assert status.state == "drifting"
    size, _, where = status.cause.partition(" (in total, up to 2024-04-29). ")
    assert size == f"Since 2024-04-25, actuals are {change:.0%} above the forecast from 2024-04-22"
    assert re.sub(r"\+(9\d|10\d)%", "doubled", where) == (
        "region=n has most of the gap (doubled). 3 of 9 series moved that way, "
        "led by 'n3' (doubled), 'n2' (doubled), 'n1' (doubled)."
    )


def test_a_horizon_of_one_does_not_hide_a_step(project):
    runs = replayed(project.configure(horizon=1, schedule=None), stepped(sales(), 5), 8)
    assert runs.drift.tolist().index("alert") in (4, 5)
    assert "Since 2024-04-25, actuals are 3" in status_of(project.job).cause


def test_ks_is_scipys():
    from scipy.stats import ks_2samp

    earlier, recent = (np.sort(np.random.default_rng(size).poisson(3, size)) for size in (200, 30))
    assert _ks(earlier, recent) == pytest.approx(ks_2samp(earlier, recent).statistic)
