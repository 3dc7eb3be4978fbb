"""The watch on forecasts that are given, so that years take seconds."""

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.drift.watch import Watch
from forecasting_lib.drift.window import Window, watched_origins
from forecasting_lib.periods import Periods
from tests.projects import panel_of

START = 120


def noisy(series, periods, noise=0.05, seed=0):
    return 100 * np.random.default_rng(seed).lognormal(0, noise, (series, periods))


def watches(values, frequency="D", every=1, start=START, memory=3):
    """After each run, of a model that forecasts the mean of its last `memory` runs' actuals."""
    whole, watch, found = panel_of(values, frequency), Watch(), {}
    for last in range(start, values.shape[1], every):
        origin = last - 7 * every
        level = values[:, origin - memory * every + 1 : origin + 1].mean(axis=1, keepdims=True)
        forecast = np.repeat(level, 7 * every, axis=1)
        ignored = np.zeros(7 * every, bool)
        window = Window(
            whole.span(0, last + 1), origin + 1, forecast, 0.15 * forecast, whole.times[origin], ignored
        )
        watch = found[last] = Watch.model_validate_json(watch.observed(window)[0].model_dump_json())
    return found


def alerts(found):
    return {last: watch.alerting for last, watch in found.items() if watch.alerting}


@pytest.mark.parametrize(("series", "noise", "most"), [(1, 0.05, 0), (20, 0.05, 0), (1, 0.3, 2)])
def test_noise_rarely_alerts_even_if_it_is_as_large_as_a_costly_miss(series, noise, most):
    assert len(alerts(watches(noisy(series, START + 200, noise), memory=28))) <= most


@pytest.mark.parametrize("factors", [[100], [0], [0.8, 0.8], [1.1] * 10])
def test_one_wild_day_two_bad_ones_or_a_small_step_do_not_alert(factors):
    values = noisy(5, START + len(factors) + 4)
    values[:, START : START + len(factors)] *= factors
    assert alerts(watches(values)) == {}


@pytest.mark.parametrize(("frequency", "every"), [("D", 1), ("W-MON", 1), ("h", 24)])
@pytest.mark.parametrize(("factor", "name"), [(0.7, "bias_low"), (1.3, "bias_high")])
def test_a_step_alerts_on_its_second_day_and_is_remembered_after_the_model_adapts(
    frequency, every, factor, name
):
    start = START * every
    values = noisy(5, start + 45 * every, 0.02)
    values[:, start:] *= factor
    found = watches(values, frequency, every, start + every - 1)
    alerting = alerts(found)
    assert list(alerting.values()) == [[name]] * len(alerting)
    assert [(last - start) // every for last in alerting] == list(range(1, 1 + len(alerting)))
    assert 5 <= len(alerting) <= 8
    shift = found[start + 20 * every - 1].shift
    assert shift.since == panel_of(values, frequency).times[start]
    assert shift.change == pytest.approx(factor - 1, abs=0.03)
    assert found[max(found)].shift is None


def test_series_that_swap_alert_though_the_total_is_right():
    values = noisy(4, START + 6, 0.02)
    values[:, START:] *= np.array([[1.5], [0.5], [1.5], [0.5]])
    assert alerts(watches(values)) == {START + 4: ["error"], START + 5: ["error"]}


def test_a_forecast_that_stays_wrong_about_ordinary_actuals_alerts_in_the_end():
    whole, watch, alerting = panel_of(noisy(3, START + 12)), Watch(), []
    forecast = np.full((3, 7), 150.0)
    for last in range(START, START + 12):
        window = Window(
            whole.span(0, last + 1),
            last - 6,
            forecast,
            forecast / 5,
            whole.times[last - 7],
            np.zeros(7, bool),
        )
        watch, _ = watch.observed(window)
        alerting.append(bool(watch.alerting))
    assert alerting == [False] * 4 + [True] * 8


@pytest.mark.parametrize(
    ("horizon", "origins", "expected"),
    [
        (14, range(80, 99), [(92, 93, 99)]),
        (14, [97, 98], [(97, 98, 99)]),
        (14, [78, 85, 92], [(92, 93, 99)]),
        (5, range(80, 99), [(92, 93, 97), (93, 98, 98), (94, 99, 99)]),
        (60, [40], [(40, 72, 99)]),
        (7, [40], []),
    ],
)
def test_the_watched_forecasts_are_a_week_old_where_there_are_such(horizon, origins, expected):
    panel = panel_of(noisy(1, 100), horizon=horizon)
    assert watched_origins(panel, panel.times[list(origins)]) == expected


def test_a_watch_of_state_format_1_opens_with_its_alert():
    stored = {
        "sums": {"bias_high": 6.0, "bias_low": 0, "error": 0},
        "trail": [[1, 0.2, 1, 1]],
        "alerting": ["bias_high"],
    }
    periods = Periods("D", pd.Timestamp("2024-01-01"))
    assert Watch.model_validate(stored).describe(periods) == "Actuals have stayed above the forecast."
