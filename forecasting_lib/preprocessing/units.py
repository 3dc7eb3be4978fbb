"""Converts the actuals before an accepted change of unit to the new unit."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting_lib.drift.usual import median, periods_per_day, usual_season, usual_values
from forecasting_lib.panel import Panel

# Two factors are the same if their logs differ by less than this.
SAME_FACTOR = np.log(3)
REFERENCE_PERIODS = 400
_MIN_REFERENCE_COUNT = 4
_MEASURED_DAYS = 7
# If this share of the series has one factor, the others differ by noise, and get it too.
_COMMON_SHARE = 0.9
# A factor whose log is this near to that of a power of ten is rounded to it.
_ROUNDING_TOLERANCE = np.log(1.5)


def compute_log_sizes(values: np.ndarray) -> np.ndarray:
    """Return the logs of the absolute values. A zero says nothing about the unit, so it is NaN."""
    return np.log(np.where(values != 0, abs(values), np.nan))


def estimate_log_sizes(panel: Panel, start: int, count: int, season: int) -> np.ndarray:
    """Return series × `count` periods from `start`: the usual log size at that phase, from earlier periods only."""
    before = compute_log_sizes(panel.values[:, max(0, start - max(REFERENCE_PERIODS, 5 * season)) : start])
    usual = usual_values(before, season, count)
    usual = np.where(np.isnan(usual), median(before)[:, None], usual)
    return np.where(np.isfinite(before).sum(axis=1, keepdims=True) >= _MIN_REFERENCE_COUNT, usual, np.nan)


def convert_to_newest_unit(
    panel: Panel, changes: Iterable[str | pd.Timestamp], sample: Panel | None = None
) -> tuple[Panel, list[str]]:
    """Return the converted panel, and a message for each conversion.

    Factors are measured in every run, so a change is dropped once the source has restated its past.

    Parameters
    ----------
    panel
        The actuals as they were delivered.
    changes
        The first period of each new unit.
    sample
        For a shard: its job's sample, on the same times. It gives the factor that the series have in common.
    """
    messages = []
    for since in sorted(map(pd.Timestamp, changes)):
        start = int(panel.times.searchsorted(since))
        if not 0 < start < panel.length:
            continue
        sample_ratios = _measure_log_ratios(sample or panel, start)
        panel, factors = _convert(panel, start, sample_ratios)
        sample = sample and _convert(sample, start, sample_ratios)[0]
        if len(changed := factors[factors != 1]):
            messages.append(
                f"For the model, the actuals of {len(changed):,} series before {panel.periods.shown(since)} "
                f"are multiplied by {np.median(changed):.3g}, to be in the new unit."
            )
    return panel, messages


def _measure_log_ratios(panel: Panel, start: int) -> np.ndarray:
    """Return series × the first days from `start`: log values over expected ones. 0 in a series without a step."""
    count = min(_MEASURED_DAYS * periods_per_day(panel.periods), panel.length - start)
    after = compute_log_sizes(panel.values[:, start : start + count])
    ratios = after - estimate_log_sizes(panel, start, count, usual_season(panel.periods, start // 2))
    # Growth also departs from earlier seasons, but not from the periods just before.
    step = median(after) - median(compute_log_sizes(panel.values[:, max(0, start - count) : start]))
    factors = abs(median(ratios))
    return ratios * ~((factors < SAME_FACTOR) | (abs(step) < factors / 3))[:, None]


def _convert(panel: Panel, start: int, sample_ratios: np.ndarray) -> tuple[Panel, np.ndarray]:
    measured = median(sample_ratios)
    if not (measured := measured[np.isfinite(measured)]).any():
        return panel, np.ones(len(panel.ids))
    common, ratios = np.median(measured[measured != 0]), _measure_log_ratios(panel, start)
    # A third of a series' periods is enough, since the others may be closures.
    counts, near_counts = np.isfinite(ratios).sum(axis=1), (abs(ratios - common) < SAME_FACTOR).sum(axis=1)
    # A series that has had no value since goes with the majority.
    has_common = np.where(counts > 0, 3 * near_counts >= counts, (measured != 0).mean() > 0.5)
    has_common |= (abs(measured - common) < SAME_FACTOR).mean() >= _COMMON_SHARE
    logs = np.where(has_common, common, np.nan_to_num(median(ratios)))
    powers = np.round(logs / np.log(10))
    factors = np.where(abs(logs - powers * np.log(10)) < _ROUNDING_TOLERANCE, 10.0**powers, np.exp(logs))
    values = panel.values.copy()
    values[:, :start] *= factors[:, None]
    return replace(panel, values=values), factors
