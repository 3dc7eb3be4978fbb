"""The compiled features beside slow references in pandas."""

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.features import adjusted, smoothing


def noisy(seed, length=120):
    rng = np.random.default_rng(seed)
    return 50 + 5 * np.sin(2 * np.pi * np.arange(length) / 7) + rng.normal(0, 1, length).cumsum(), rng


@pytest.mark.parametrize("seed", range(3))
def test_levels_slopes_and_medians(seed):
    values, _ = noisy(seed, 32)
    state = dict(zip(smoothing.STATES, smoothing._summarise(values, values, 1, 0.0), strict=True))
    started = pd.Series([values[:4].mean(), *values])
    for name, rate in zip(smoothing.LEVELS, smoothing.RATES, strict=True):
        assert state[name] == pytest.approx(started.ewm(alpha=rate, adjust=False).mean().iloc[-1])
    misses = (started - started.ewm(alpha=0.3, adjust=False).mean().shift()).abs().dropna()
    expected = {
        "noise": misses.ewm(alpha=1 / 24).mean().iloc[-1],
        "noise_window": misses.mean(),
        "slope_long": np.polyfit(np.arange(32), values, 1)[0],
        "slope_short": np.polyfit(np.arange(8), values[-8:], 1)[0],
        "median_long": np.median(values[-16:]),
    }
    assert {name: state[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("season", [4, 7])
def test_the_seasonal_profile_is_a_weighted_classical_decomposition(season):
    values, profile = pd.Series(noisy(0, 9 * season + 2)[0]), np.empty(season)
    values += 4 * (values.index % season)
    kept = smoothing._profile(values.to_numpy(copy=True), season, profile)
    trend = values.rolling(season).mean()
    trend = (trend.rolling(2).mean() if season % 2 == 0 else trend).shift(-(season // 2))
    trend.iloc[len(values) - 1 - season // 2] *= np.nan if season % 2 else 1
    ago = len(values) - values.index
    weight = 0.85 ** ((ago - 1) // season) * np.where(trend.isna(), 0.5, 1)
    sums = pd.DataFrame({"away": weight * (values - trend.ffill().bfill()), "weight": weight})
    sums = sums.groupby(-ago % season).sum()
    expected = sums.away / sums.weight
    assert 0.5 < kept <= 1
    np.testing.assert_allclose(profile, kept * (expected - expected.mean()))


@pytest.mark.parametrize("seed", range(3))
def test_gaps_and_events_get_the_expected_value(seed):
    values, rng = noisy(seed)
    late = np.arange(len(values)) > 21
    values[late & (rng.random(len(values)) < 0.1)] = np.nan
    event = late & (rng.random(len(values)) < 0.1)
    filled, surprise = (part[0] for part in adjusted._expect(values[None], event[None], 7))
    earlier = pd.DataFrame({lag: pd.Series(filled).shift(lag) for lag in (1, 7, 14, 21)})
    usual = earlier[[7, 14, 21]].median(axis=1, skipna=False).fillna(earlier[7]).fillna(earlier[1])
    replaced, drift = np.isnan(values) | event, 0.0
    for time in range(1, len(values)):
        expected = usual[time] + drift
        assert filled[time] == pytest.approx(expected if replaced[time] else values[time])
        assert surprise[time] == pytest.approx(values[time] - expected, nan_ok=True)
        drift = 0.9 * drift if replaced[time] else drift + 0.15 * (values[time] - expected)


def test_steady_weekday_effects_are_each_days_distance_from_the_weeks_mean():
    week = np.random.default_rng(0).normal(0, 5, (7, 4))
    values = np.tile(week.ravel(), 6) + 0.1 * np.arange(6 * 28)
    effects = adjusted._weekday_effects(values[None], 4)[0]
    np.testing.assert_allclose(effects[-28:], (week - week.mean(axis=0)).ravel(), atol=1e-9)
