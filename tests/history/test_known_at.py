import numpy as np
import pandas as pd
import pytest

from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.features.level import LevelView
from forecasting_lib.features.rows import Rows
from forecasting_lib.features.spec import FeatureSpec
from tests.projects import fitted, one_series, sales

HORIZON = 5


def weather_forecasts(rows, error, seed=0):
    """Each day's noon forecast of the coming days' heat, and of that day's own, which is exact."""
    rng = np.random.default_rng(seed)
    return pd.concat(
        rows[["date", "shop"]].assign(
            heat=rows.heat + (ahead > 0) * rng.normal(0, error, len(rows)),
            issued=rows.date + pd.Timedelta(days=0.5 - ahead),
        )
        for ahead in range(HORIZON + 1)
    )


def heated(shops, days):
    rows = sales(shops, days=days, noise=1)
    heat = np.random.default_rng(1).normal(0, 1, len(rows))
    return rows.assign(heat=heat, units=rows.units * (1 + 0.15 * heat))


def with_plans(project, rows, plans, **settings):
    columns = {"known_future": "heat", "known_at": "issued"}
    project.configure(columns=columns, future_source={"path": "plans.csv"}, **settings)
    return project.write(rows).write(plans, "plans.csv")


def test_a_training_row_sees_what_a_run_at_its_origin_saw(project):
    rows = heated(2, 90)
    with_plans(project, rows.drop(columns="heat"), weather_forecasts(rows, 1), horizon=HORIZON)
    now = project.panel("2024-03-20")
    spec, (series, step) = FeatureSpec.fit(now, project.job), np.divmod(np.arange(2 * HORIZON), HORIZON)
    for origin in (40, 61):
        then = project.panel(str(now.times[origin].date()))
        assert not np.allclose(
            then.known["heat"][:, -HORIZON:], now.known["heat"][:, origin + 1 :][:, :HORIZON]
        )
        for view in (AnchoredView, LevelView):
            late, live = (Rows(panel, spec, series, series * 0 + origin, step + 1) for panel in (now, then))
            np.testing.assert_array_equal(late.table(view).matrix, live.table(view).matrix)


def test_intervals_allow_for_the_error_of_a_covariates_forecast():
    rows = heated(60, 125)
    options = {"known_future": "heat", "known_at": "issued", "tune": False, "model": {"rows": 8000}}
    model = fitted(rows.drop(columns="heat"), HORIZON, weather_forecasts(rows, 1), "2024-04-29", **options)
    both = model.predict().merge(rows, left_on=["shop", "target_time"], right_on=["shop", "date"])
    assert both.units.between(both.p10, both.p90).mean() == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize(
    ("frequency", "settings", "origin", "in_time", "too_late"),
    [
        ("h", {"schedule": "0 * * * *", "data_delay_hours": 2}, "2024-01-03 07:00", "09:00", "10:01"),
        ("D", {"schedule": "0 10 * * *", "data_delay_hours": 2}, "2024-01-02", "09:00", "10:01"),
        ("D", {"schedule": "0 10 * * *"}, "2024-01-02", "09:59", "00:00"),  # a date may mean the evening
        ("D", {"schedule": "0 10 * * 1", "data_delay_hours": 2}, "2024-01-02", "01:00", "09:00"),
    ],
)
def test_known_means_known_when_the_run_was_due(project, frequency, settings, origin, in_time, too_late):
    rows = one_series(np.arange(80.0), "2024-01-01" if frequency == "h" else "2023-11-01", frequency)
    issues = {1: "2023-01-01 12:00", 2: f"2024-01-03 {in_time}", 3: f"2024-01-03 {too_late}"}
    plans = pd.concat(rows[["date"]].assign(heat=heat, issued=time) for heat, time in issues.items())
    panel = with_plans(project, rows, plans, **settings).panel(origin)
    assert panel.known["heat"][0, panel.length :].tolist() == [2] * 7


def test_plans_that_never_change_need_no_versions(project):
    rows = heated(2, 40)
    plans = rows.drop(columns="units").assign(issued=rows.date - pd.Timedelta(days=30))
    assert not with_plans(project, rows.drop(columns="heat"), plans).panel("2024-01-30").revisions
