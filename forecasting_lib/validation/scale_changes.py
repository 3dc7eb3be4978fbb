"""Finds a step to another scale that is still in force at the origin, and accepted rows that were rescaled. No I/O."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forecasting_lib.config import Settings
from forecasting_lib.drift.usual import median, usual_season
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY
from forecasting_lib.preprocessing.events import count_holidays, find_covariate_events
from forecasting_lib.preprocessing.units import (
    REFERENCE_PERIODS,
    SAME_FACTOR,
    compute_log_sizes,
    estimate_log_sizes,
)

# A tenfold change must reach this on a slow day too.
_MIN_FACTOR = np.log(8)
# A holiday or a covariate event explains a factor up to this.
_MAX_EVENT_FACTOR = np.log(30)
# More than this share of the series must change: one of three, two of four to eight, and so on.
_MIN_SHARE, _SHARE_OFFSET = 0.2, 0.3
_SAMPLE_SIZE = 1000
# Steps are looked for from this many seasons before the first new period, or in this many periods of a first run.
_LOOKBACK_SEASONS, _FIRST_RUN_PERIODS, _MAX_SCANNED_PERIODS = 3, 60, 2000
# A value has a precedent if this many earlier ones, or one on the same occasion, came within the margin of it.
_PRECEDENT_COUNT, _PRECEDENT_MARGIN = 3, np.log(2)
_SAME_OCCASION = 7 * DAY
# Counts up to this often grow tenfold by demand. They were rescaled only if they became multiples of it.
_SMALL_COUNT = 10


class ScaleChange(NamedTuple):
    """Values from `time` on are `factor` times what was expected, in `share` of the series."""

    time: pd.Timestamp
    factor: float
    share: float
    examples: pd.DataFrame  # `value` and `expected`, by series id
    is_corroborated: bool  # by a second series, a second period or accepted rows
    is_restatement: bool = False  # of accepted actuals, which are then what was expected


def find_step(panel: Panel, settings: Settings, accepted: pd.Timestamp | None) -> ScaleChange | None:
    """Return the earliest recent step that lasts to the origin and has no precedent, preferring a corroborated one.

    `accepted` is the newest origin that passed validation, or None in a job's first run.
    """
    panel = panel.sample(_SAMPLE_SIZE)
    first = panel.length - _FIRST_RUN_PERIODS
    if accepted is not None:
        first_new = min(int(panel.times.searchsorted(accepted, "right")), panel.length)
        first = first_new - _LOOKBACK_SEASONS * _choose_season(panel, first_new)
    first = max(first, panel.length - _MAX_SCANNED_PERIODS, 1)
    offset = max(first - REFERENCE_PERIODS, 0)
    sizes = compute_log_sizes(panel.values[:, offset:])
    previous = pd.DataFrame(sizes.T).ffill().shift().to_numpy().T
    # Only a period that differs from the one before it, or from the last season, can begin a step.
    seasonal = np.roll(sizes, _choose_season(panel, first), axis=1)
    is_candidate = (np.fmax(abs(sizes - previous), abs(sizes - seasonal)) > SAME_FACTOR).any(axis=0)
    lone = None
    for start in first + np.flatnonzero(is_candidate[first - offset :]):
        step = _measure_step(panel, settings, int(start))
        if step and step.is_corroborated:
            return step
        lone = lone or step
    return lone


def _choose_season(panel: Panel, start: int) -> int:
    """Coarser data is compared with its latest periods, since a year of growth can look like a step."""
    return usual_season(panel.periods, start // 2) if panel.periods.length < 1.5 * DAY else 1


def _is_widespread(count: Any, series_count: Any) -> Any:
    return count >= _MIN_SHARE * series_count + _SHARE_OFFSET


def _measure_step(panel: Panel, settings: Settings, start: int) -> ScaleChange | None:
    season, series = _choose_season(panel, start), np.arange(len(panel.ids))
    sizes = compute_log_sizes(panel.values[:, start:])
    expected = estimate_log_sizes(panel, start, max(sizes.shape[1], season), season)
    ratios = sizes - expected[:, : sizes.shape[1]]
    is_measured = np.isfinite(ratios)
    first, last = is_measured.argmax(axis=1), ratios.shape[1] - 1 - is_measured[:, ::-1].argmax(axis=1)
    factors = median(ratios)
    # The first and the latest value must both be nearer to the new scale than to the old one.
    changed = abs(factors) >= _MIN_FACTOR
    changed &= np.fmin(ratios[series, first] * factors, ratios[series, last] * factors) > factors**2 / 2
    before = panel.values[:, max(0, start - REFERENCE_PERIODS) : start]
    # On a day when nearly all series are closed, the few that are open are not a large share.
    series_count = max(is_measured.any(axis=1).sum(), (abs(before[:, -4 * season :]) > 0).sum(axis=0).mean())
    if not _is_widespread(changed.sum(), series_count):
        return None

    factor = np.quantile(factors[changed], 0.5, method="lower")
    changed &= abs(factors - factor) < SAME_FACTOR
    # Growth is no step: the last value before it must still be at the old scale.
    earlier = compute_log_sizes(before)
    age = np.isfinite(earlier)[:, ::-1].argmax(axis=1)
    expected_before = estimate_log_sizes(panel, start - season, season, season)
    previous_ratios = np.nan_to_num(earlier[series, -1 - age] - expected_before[series, (-1 - age) % season])
    changed &= np.sign(factor) * (ratios[series, first] - previous_ratios) > _MIN_FACTOR - _PRECEDENT_MARGIN
    is_small_count = ~(before % 1 > 0).any(axis=1) & (median(earlier) <= np.log(_SMALL_COUNT))
    changed &= ~is_small_count | (factor < 0) | ~(panel.values[:, start:] % _SMALL_COUNT > 0).any(axis=1)
    extremes = -np.sort(-np.sign(factor) * earlier)[:, min(_PRECEDENT_COUNT, earlier.shape[1]) - 1]
    changed &= np.sign(factor) * sizes[series, last] > extremes + _PRECEDENT_MARGIN
    if not (_is_widespread(changed.sum(), series_count) and is_measured[changed, 0].any()):
        return None
    if _is_explained(panel.take(changed), settings, start, start + last[changed], factor):
        return None
    cells = series[changed], first[changed]
    examples = {"value": panel.values[:, start:][cells], "expected": np.exp(expected[cells])}
    return ScaleChange(
        time=panel.times[start],
        factor=float(np.exp(factor)),
        share=changed.sum() / series_count,
        examples=pd.DataFrame(examples, panel.ids[changed]),
        is_corroborated=is_measured[changed].sum() > 1,
    )


def _is_explained(panel: Panel, settings: Settings, start: int, latest: np.ndarray, factor: float) -> bool:
    """Whether an event, or the same occasion before `start`, explains the `latest` value of most series."""
    series, sizes = np.arange(len(latest)), np.sign(factor) * compute_log_sizes(panel.values)
    is_event = (count_holidays(panel, settings)[:, : panel.length] > 0) | find_covariate_events(panel)
    is_event_now, year = is_event[series, latest], 365.25 * DAY
    ages = panel.origin - panel.times[:start] + _SAME_OCCASION
    is_same_occasion = np.asarray((ages >= year) & (ages % year <= 2 * _SAME_OCCASION))
    is_comparable = is_same_occasion | (is_event[:, :start] & is_event_now[:, None])
    has_precedent = (
        is_comparable & (sizes[:, :start] + _PRECEDENT_MARGIN > sizes[series, latest, None])
    ).any(axis=1)
    return bool((has_precedent | (is_event_now & (abs(factor) < _MAX_EVENT_FACTOR))).mean() >= 0.5)


def find_restatement(panel: Panel, revised: pd.DataFrame) -> ScaleChange | None:
    """Return a rescaling of several accepted actuals. Those that it brings nearer to normal are corrections.

    `revised` has `time`, `before` and `after`, by series id.
    """
    before, after = (compute_log_sizes(revised[name].to_numpy(float)) for name in ("before", "after"))
    rows = revised.assign(old_size=before, new_size=after)[abs(after - before) >= _MIN_FACTOR]
    if len(rows) < 2:
        return None
    times = panel.periods.between(min(rows.time.min(), panel.times[0]), max(rows.time.max(), panel.origin))
    series_counts = pd.Series((abs(panel.values) > 0).sum(axis=0), panel.times[: panel.length])
    series_counts = series_counts.reindex(times).ffill().bfill()

    def keep_widespread(rows: pd.DataFrame) -> pd.DataFrame:
        counts = rows.groupby("time").time.transform("size").to_numpy()
        return rows[_is_widespread(counts, series_counts[rows.time].to_numpy())]

    if (rows := keep_widespread(rows)).empty:
        return None
    start = min(int(panel.times.searchsorted(rows.time.min())), panel.length)
    season = _choose_season(panel, start)
    usual = pd.DataFrame(estimate_log_sizes(panel, start, season, season), panel.ids).reindex(rows.index)
    phases = (times.get_indexer(rows.time) - times.get_loc(panel.times[0]) - start) % season
    expected = usual.to_numpy()[np.arange(len(rows)), phases]
    rows = keep_widespread(rows[~(abs(rows.new_size - expected) < abs(rows.old_size - expected))])
    if len(rows) < 2:
        return None
    first = rows[rows.time == rows.time.min()]
    return ScaleChange(
        time=first.time.iloc[0],
        factor=float(np.exp((rows.new_size - rows.old_size).quantile(0.5, "lower"))),
        share=len(first) / max(series_counts[first.time.iloc[0]], 1),
        examples=first.rename(columns={"after": "value", "before": "expected"})[["value", "expected"]],
        is_corroborated=True,
        is_restatement=True,
    )
