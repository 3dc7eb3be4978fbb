from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.config import Settings
from forecasting_lib.errors import ValidationFailedError
from forecasting_lib.monitor.status import status_of
from forecasting_lib.preprocessing.units import convert_to_newest_unit
from forecasting_lib.validation.forecast_moves import describe_unexplained_move
from forecasting_lib.validation.scale_changes import find_restatement, find_step
from tests.projects import panel_of, sales

WEEK = np.array([1, 1, 1, 1, 1, 0.4, 0.15])


def commuters(days=70, series=4):
    """Sundays are a seventh of a weekday. The first day is a Monday."""
    return 1000 * np.resize(WEEK, days) * np.random.default_rng(0).lognormal(0, 0.03, (series, days))


def find_blocking_step(values, new_count=1, frequency="D", known=None):
    """`new_count` periods are not accepted yet; with 0, it is the job's first run."""
    panel = replace(panel_of(values, frequency), known=known or {})
    step = find_step(
        panel, Settings(horizon=7), panel.times[panel.length - 1 - new_count] if new_count else None
    )
    return step if step and step.is_corroborated else None


def generate_panel(rng, series_count):
    levels = rng.lognormal(5, 1, (series_count, 1))
    return (
        levels
        * np.resize(WEEK, days := rng.integers(60, 500))
        * rng.lognormal(0, rng.uniform(0, 0.3), (series_count, days))
    )


@pytest.mark.parametrize("factor", [100, 0.01])
def test_a_rescaled_third_blocks_at_once_and_one_series_on_its_second_period(factor):
    rng = np.random.default_rng(0)
    for series_count in rng.choice([1, 2, 3, 4, 6, 9, 30], 40):
        values, changed_count = generate_panel(rng, series_count), -(-series_count // 3)
        assert not find_blocking_step(values)
        values[:changed_count, -2:] *= factor
        assert bool(find_blocking_step(values[:, :-1])) == (changed_count > 1)
        for new_count in (0, 1, 2):
            assert find_blocking_step(values, new_count).factor == pytest.approx(factor, rel=0.7)


def test_a_period_after_which_values_were_normal_never_blocks():
    rng = np.random.default_rng(0)
    for series_count in rng.choice([1, 4, 30], 60):
        values, end = generate_panel(rng, series_count), rng.integers(1, 20)
        values[:, -end - rng.integers(1, 6) : -end] *= rng.choice([0, 1e-3, 0.05, 20, 1e6])
        assert not find_blocking_step(values, rng.integers(0, 30))


def test_a_lone_extreme_value_is_published_around_and_reported(project):
    rows = sales(["a"], days=122)
    project.write(rows[:120]).run(search="never")
    project.write(scaled(rows, "2024-04-30", 100)[:121]).run(search="never")
    assert project.table("forecasts_latest").forecast.mean() == pytest.approx(100, rel=0.05)
    assert project.table("validation_results", check_name="unusual_values").severity.item() == "warning"
    with pytest.raises(ValidationFailedError, match="From 2024-04-30, values are about"):
        project.write(scaled(rows, "2024-04-30", 100)).run()
    project.run(search="never", accept=["unit_change"])
    assert project.table("forecasts_latest").forecast.mean() == pytest.approx(10_000, rel=0.05)


def test_a_step_that_was_accepted_as_real_blocks_no_later_run(project):
    project.write(scaled(sales(), "2024-04-27", 12)).run("2024-04-27", "never", accept=["one_off"])
    assert not any(finding.blocks for finding in project.check()[1])


def test_a_peak_with_a_flag_or_a_yearly_precedent_passes():
    values, flags = commuters(800), np.zeros((4, 807), np.float32)
    values[:, -1] *= 10
    flags[:, 799] = 1
    assert find_blocking_step(values)
    assert not find_blocking_step(values, known={"sale": flags})
    values[:, -365] *= 10
    assert not find_blocking_step(values)


def test_a_promotion_in_one_of_four_series_passes():
    values = commuters()
    values[0, -5:] *= 10
    assert not find_blocking_step(values, 5)


@pytest.mark.parametrize(("frequency", "rate"), [("W", 0.06), ("D", 0.35), ("MS", 0.5)])
def test_smooth_growth_is_no_change_of_unit(frequency, rate):
    times = np.arange(120)
    values = 1e6 / (1 + np.exp(-rate * (times - 100))) * np.random.default_rng(0).lognormal(0, 0.05, (3, 120))
    assert not any(find_blocking_step(values[:, :stop], 0, frequency) for stop in range(60, 121, 5))
    panel = panel_of(values, frequency)
    assert convert_to_newest_unit(panel, [panel.times[90]])[1] == []


def test_closures_and_lumpy_demand_pass():
    values = commuters()
    values[:, -3] = 0
    assert not find_blocking_step(values[:, :-2])
    lumpy = np.random.default_rng(0).choice([0, 1, 2, 50.0], (1, 400), p=[0.5, 0.3, 0.15, 0.05])
    assert [day for day in range(200, 400) if find_blocking_step(lumpy[:, :day])] == []


def test_rows_that_are_read_again_may_be_corrected_but_not_scaled():
    values = commuters()
    panel = panel_of(values)
    revised = pd.DataFrame(
        {"time": panel.times[62], "before": values[:, 62], "after": 10 * values[:, 62]}, panel.ids
    )
    assert find_restatement(panel, revised[:2]).factor == pytest.approx(10)
    assert find_restatement(panel, revised.rename(columns={"before": "after", "after": "before"})) is None
    assert find_restatement(panel, revised.assign(after=3 * revised.before)) is None


@pytest.mark.parametrize("factors", [[1000] * 4, [0.01] * 4, [100, 1, 1, 1], [60, 60, 1000, 1]])
def test_each_series_is_converted_by_its_own_factor(factors):
    true = commuters() * np.array(factors)[:, None]
    values = np.c_[commuters()[:, :-2], true[:, -2:]]
    panel = panel_of(values)
    converted, _ = convert_to_newest_unit(panel, [panel.times[68]])
    assert converted.values == pytest.approx(true, rel=0.05)
    assert (
        convert_to_newest_unit(panel_of(true), [panel.times[68]])[1] == []
    )  # the source has restated its past


def test_a_series_that_was_nearly_closed_at_the_change_gets_the_others_factor():
    true = 100 * commuters()
    true[0, -2] /= 35
    panel = panel_of(np.c_[true[:, :-2] / 100, true[:, -2:]])
    assert convert_to_newest_unit(panel, [panel.times[68]])[0].values == pytest.approx(true)


def test_an_hourly_change_of_unit_begins_in_the_night():
    true = np.tile(np.r_[[1.0] * 6, [500] * 18], (2, 30))
    values = np.c_[true[:, :-24], 100 * true[:, -24:]]
    step = find_blocking_step(values, 24, "h")
    assert step.time == pd.Timestamp("2024-01-30")
    assert convert_to_newest_unit(panel_of(values, "h"), [step.time])[0].values == pytest.approx(100 * true)


def scaled(rows, first, factor, last="2200"):
    return rows.assign(units=rows.units.mask(rows.date.between(first, last), rows.units * factor))


def assert_level(project, level):
    means = project.table("forecasts_latest").groupby("series_id").forecast.mean()
    assert means.tolist() == pytest.approx(level * np.array([1, 2, 3]), rel=0.05)


@pytest.mark.parametrize("first", ["2024-04-27", "2024-04-20"], ids=["new rows", "a rolling file"])
def test_an_accepted_unit_gives_forecasts_in_it_and_the_tables_keep_the_actuals(project, first):
    rows = sales()
    project.configure(schedule=None).write(rows[rows.date < "2024-04-27"]).run(search="never")
    rows = scaled(rows, first, 100)
    with pytest.raises(
        ValidationFailedError, match=f"From {first}, values are about (9\\d|1[01]0) times larger"
    ):
        project.write(rows[rows.date.between("2024-04-20", "2024-04-27")]).run()
    assert "unit_change chosen under Accept findings" in status_of(project.job).action
    project.run(search="never", accept=["unit_change"])
    assert_level(project, 10_000)
    for origin in ("2024-04-27", "2024-04-28", "2024-04-29"):
        project.write(rows[rows.date >= "2024-04-20"]).run(origin, "never")
        assert_level(project, 10_000)
    assert project.table("actuals").value.sum() == pytest.approx(rows.units.sum())
    assert "alert" not in set(project.published().drift)
    assert "before 2024-04-27 are in the old unit" in status_of(project.job).cause


def test_a_one_off_converts_nothing(project):
    project.write(scaled(sales(), "2024-04-28", 12, "2024-04-28")).run("2024-04-27", "never")
    run = project.run("2024-04-28", "never", accept=["one_off"])
    assert run.files.get("panel").values[0, :100].mean() == pytest.approx(100, rel=0.02)
    assert project.run(search="never").stored_origin.day == 29


def test_a_forecast_that_the_new_data_does_not_explain_is_held_back(anywhere):
    anywhere.write(sales()).run("2024-04-28", "never")
    standing = anywhere.table("forecasts_latest")
    anywhere.configure(model={"floor": 500})
    with pytest.raises(
        ValidationFailedError,
        match=r"2024-04-30 to 2024-05-05 is 2\.[56] times that of the previous forecast",
    ):
        anywhere.run(search="never")
    assert anywhere.table("forecasts_latest").equals(standing)
    assert "forecast_jump chosen under Accept findings" in status_of(anywhere.job).action
    anywhere.run(search="never", accept=["forecast_jump"])
    assert anywhere.table("forecasts_latest").forecast.min() == 500


@pytest.mark.parametrize("horizon", [1, 7], ids=["no shared target", "shared targets"])
def test_a_move_passes_if_the_actuals_moved_too_or_it_has_a_precedent(horizon):
    def held(values, factor):
        week = np.ones((4, horizon)) * 1000
        previous, forecast = (
            week * np.resize(WEEK, horizon),
            factor * week * np.resize(np.roll(WEEK, -1), horizon),
        )
        return bool(describe_unexplained_move(panel_of(values, horizon=horizon), forecast, previous, 1))

    values = commuters(71)
    assert [held(values, factor) for factor in (1, 1.4, 2, 0.05)] == [False, False, True, True]
    assert not held(np.c_[values[:, :-1], 2 * values[:, -1:]], 2)
    values[:, 7:14] *= 2
    assert not held(values, 2)
