"""A suspected code for no value stays in the actuals until the job file says what it is."""

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.history.updating import update
from forecasting_lib.validation.sentinels import check_sentinels
from tests.projects import one_series


def make_rows(code, level=3.0, spread=0.3, count=10, length=100):
    values = np.random.default_rng(0).normal(level, spread, length).round(2)
    values[np.linspace(5, length - 1, count, dtype=int)] = code
    return one_series(values)


def check(project, origin=None):
    """Return the finding, and the sum of the actuals."""
    history = update(job := project.job, None)
    grid = PanelBuilder(job, history, pd.Timestamp(origin or history.end(job)))
    return check_sentinels(grid), np.nansum(grid.panel.values)


@pytest.mark.parametrize(
    "rows",
    [
        make_rows(-200),
        make_rows(-9999).round({"units": 0}),
        make_rows(999.9, 10, 8),
        make_rows(-200, 1000, 200),
        make_rows(-99.9, 0, 5),
        make_rows(float(np.finfo(np.float32).max)),
    ],
)
def test_a_frequent_code_is_refused_until_the_job_says_what_it_is(project, rows):
    code = rows.units[5]
    finding, _ = check(project.write(rows))
    assert finding.blocks
    assert "source.missing_marks" in finding.message
    assert "source.real_values" in finding.message
    text = finding.message.partition(" in 'units' (10×)")[0].split()[-1]
    finding, total = check(project.configure(source={"missing_marks": [text]}))
    assert (finding.passed, total) == (True, pytest.approx(rows.units[rows.units != code].sum()))
    finding, total = check(project.configure(source={"missing_marks": None, "real_values": [text]}))
    assert (finding.passed, total) == (True, pytest.approx(rows.units.sum()))


@pytest.mark.parametrize(
    "rows", [make_rows(-9999, count=1), make_rows(999, count=3), make_rows(-99.99, 50, 5, count=1)]
)
def test_a_rare_suspect_is_kept_with_a_warning(project, rows):
    finding, total = check(project.write(rows))
    assert (finding.passed, finding.severity, total) == (False, "warning", pytest.approx(rows.units.sum()))


@pytest.mark.parametrize(
    "rows", [make_rows(999, 500, 150), make_rows(-1, 5, 1), one_series([0, 0, 0, 99] * 25)]
)
def test_caps_and_small_returns_are_not_suspected(project, rows):
    assert check(project.write(rows))[0].passed


@pytest.mark.parametrize(("amount", "count"), [(999, 3), (-99.99, 1), (999, 60), (-99.99, 60)])
def test_summed_order_lines_are_kept_and_never_refused(project, amount, count):
    rows = make_rows(amount, 45, 10, count, length=600)
    rows["date"] = pd.date_range("2024-01-01", periods=60).repeat(10)
    finding, total = check(project.configure(source={"aggregate": "sum"}).write(rows))
    assert (finding.blocks, total) == (False, pytest.approx(rows.units.sum()))


def test_a_sensor_that_has_just_failed_is_refused_despite_a_long_history(project):
    rows = make_rows(3.0, length=700)
    rows.loc[694:, "units"] = -9999
    assert check(project.write(rows))[0].blocks


def test_marks_apply_to_covariates_and_before_means(project):
    rows = make_rows(-9999).assign(date=pd.date_range("2024-01-01", periods=100, freq="6h"))
    project.configure(frequency="D", source={"aggregate": "mean"}, columns={"past": "heat"})
    finding, _ = check(project.write(rows.assign(heat=make_rows(-99.9, 15, 3).units)))
    assert "-9999 in 'units' (10×), -99.9 in 'heat' (10×)" in finding.message
    panel = project.configure(source={"missing_marks": ["-9999", "-99.9"]}).panel()
    assert np.nanmin(panel.values) > 2
    assert np.nanmin(panel.past["heat"]) > 5


def test_rows_after_the_origin_are_not_evidence(project):
    assert not check(project.write(make_rows(-200)), "2024-01-20")[0].blocks
