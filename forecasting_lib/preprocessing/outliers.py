"""Limits the influence of outliers, by a continuous function of each series' own actuals.

A period's expected value is the median of its phase in the three cycles on either side. That median follows steps
and trends, and ignores deviations of up to three cycles. A square root whose residual exceeds the series' tolerance
is moved to the expected one along a linear ramp, so no single unit switches a value from kept to replaced.
"""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import maximum_filter1d

from forecasting_lib.compiled import batches, in_threads
from forecasting_lib.features.transforms import SquareRoot
from forecasting_lib.features.view import median_of
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY
from forecasting_lib.preprocessing.events import find_covariate_events

_HALF_WINDOW = 3  # cycles
_LATEST_PERIODS = 24  # whose level an outlier at the origin gets
_CELLS_PER_BATCH = 50_000  # which stay in the processor's cache
# A series' ordinary residual is the largest that this share of its blocks reaches, and at least this many blocks.
_ORDINARY_SHARE = 0.1
_ORDINARY_BLOCKS = 3
# Each test has a sign, and a number of adjacent periods that must all deviate: an outage is rarer than one low day.
_TESTS = ((1, 1), (-1, 1), (-1, 4))
# By sign: the tolerance as a multiple of the ordinary residual, and its minimum, which is double or half the
# expected value. Demand has a longer upper tail. Tuned.
_TOLERANCES = {1: (2.5, 2**0.5 - 1), -1: (1.5, 1 - 0.5**0.5)}
# The ramp starts and ends at these multiples of the tolerance.
_RAMP_START, _RAMP_END = 0.7, 1.1
# A residual with a precedent, a year apart or in a shift that lasts to the origin, gets this multiple as tolerance.
_PRECEDENT_FACTOR = 2
# Added tolerance on holidays and covariate events: about 100 times the expected value.
_EVENT_TOLERANCE = 9
# Added tolerance for a peak that no other year can confirm or refute: about 10 times the expected value.
_SINGLE_YEAR_TOLERANCE = 2
# A yearly peak or dip is limited for this long, so that it is not taken for the current level.
_LEVEL_MEMORY = 56 * DAY
# Rare large sales are demand, so a fully intermittent series gets this multiple of the tolerance.
_INTERMITTENT_FACTOR = 4
# The highest block of a dense series is capped at this multiple of its second highest.
_CAP_FACTOR = 4


class OutlierWindows(NamedTuple):
    """Lengths in periods, for one frequency."""

    cycle: int  # periods this far apart have the same phase
    block: int  # contributes one residual to the ordinary one
    shift: int  # a deviation in most of this many latest periods is a new level
    year: int
    year_margin: int  # how far a yearly event may move
    level_memory: int

    @classmethod
    def from_panel(cls, panel: Panel) -> Self:
        """Choose the windows from the panel's frequency and length."""
        period = panel.periods.length
        short, long = panel.periods.seasons
        year, memory = round(365.25 * DAY / period), _LEVEL_MEMORY // period
        if panel.periods.intraday:
            cycle = long if panel.length >= 2 * _HALF_WINDOW * long else short
            return cls(cycle, short, 3 * short, year, long, memory)
        if period < 1.5 * DAY:
            return cls(short, short, short, year, short, memory)
        return cls(1, 2, 5, year, int(period < 10 * DAY), 0)


class OutlierResult(NamedTuple):
    """Arrays are series × periods, in the target's units."""

    capped: np.ndarray  # with only a lone extreme value capped
    limited: np.ndarray
    is_replaced: np.ndarray  # `limited` is nearer to the expected value than to the actual
    recurring_share: np.ndarray  # by series: what recurring peaks add, as a share of `limited`


def limit_outliers(panel: Panel, holidays: np.ndarray, n_jobs: int) -> OutlierResult:
    """Limit the outliers of each series, from its own actuals up to the origin.

    Parameters
    ----------
    panel
        The actuals, and the known-future covariates that may explain an extreme value.
    holidays
        Series × times: the number of holidays in each period.
    n_jobs
        The number of threads.
    """
    windows = OutlierWindows.from_panel(panel)
    result = OutlierResult(
        panel.values.copy(), panel.values.copy(), np.zeros(panel.values.shape, bool), np.zeros(len(panel.ids))
    )

    def process(batch: slice) -> None:
        with np.errstate(all="ignore"):  # a series without variation has NaN residuals
            _limit_batch(
                panel.take(batch), holidays[batch], windows, OutlierResult(*(part[batch] for part in result))
            )

    if panel.length > windows.block:
        in_threads(process, batches(len(panel.ids), n_jobs, largest=_CELLS_PER_BATCH // panel.length), n_jobs)
    return result


def _limit_batch(panel: Panel, holidays: np.ndarray, windows: OutlierWindows, out: OutlierResult) -> None:
    values, transform = panel.values, SquareRoot()
    roots = transform.forward(values).astype(np.float32)
    expected = _compute_seasonal_median(roots, windows.cycle)
    peaks = _sort_block_maxima(abs(values), windows.block)
    typical = median_of(np.where(peaks > 0, peaks, np.nan).T)[:, None]
    scale = np.maximum(abs(expected), np.sqrt(typical).astype(np.float32) / 2)
    residuals = (roots - expected) / scale
    unexpected_zeros = (np.isfinite(roots) & ((roots == 0) != (expected == 0))).sum(axis=1)
    intermittency = np.minimum(unexpected_zeros / np.count_nonzero(abs(roots) > 0, axis=1), 1)
    widening = 1 + (_INTERMITTENT_FACTOR - 1) * intermittency
    is_short = np.isfinite(peaks).sum(axis=1) < 2 * _ORDINARY_BLOCKS

    weights = np.zeros(values.shape, np.float32)
    for sign, run_length in _TESTS:
        deviations, (multiple, minimum) = _keep_runs(sign * residuals, run_length), _TOLERANCES[sign]
        largest, ordinary = _measure_ordinary_deviation(deviations, windows.block)
        ordinary = np.maximum(ordinary, 2 * intermittency)  # the residual of a typical sale among zeros
        tolerance = widening * np.maximum(multiple * ordinary, minimum)
        if len(series := np.flatnonzero(~is_short & (largest > _RAMP_START * tolerance))):
            allowed = _add_yearly_tolerance(tolerance[series, None], deviations[series], sign, windows)
            is_event = (holidays[series, : panel.length] > 0) | find_covariate_events(panel.take(series))
            allowed += _EVENT_TOLERANCE * is_event
            recent = slice(-(_HALF_WINDOW + 1) * windows.cycle, None)
            shift = _measure_level_shift(roots[series], sign, windows)
            allowed[:, recent] += _PRECEDENT_FACTOR * shift[:, None] / scale[series, recent]
            ramp = (deviations[series] / allowed - _RAMP_START) / (_RAMP_END - _RAMP_START)
            weights[series] = np.fmax(weights[series], ramp.clip(0, 1))
    # In a series' first cycles the median is one-sided, and would take growth for a dip.
    weights[
        (residuals < 0) & (np.arange(panel.length) < panel.starts[:, None] + _HALF_WINDOW * windows.cycle)
    ] = 0
    if weights[:, -1].any():
        _follow_latest_level(expected, residuals, scale, weights)

    cap = np.where(peaks[:, 1] > 0, _CAP_FACTOR * widening**2 * peaks[:, 1], np.inf)[:, None]
    np.clip(values, -cap, cap, out=out.capped)
    out.limited[is_short] = out.capped[is_short]
    out.is_replaced[:] = (weights > 0.5) | (is_short[:, None] & (abs(values) > cap))
    cells = np.nonzero(weights)
    weight = weights[cells].astype(float)
    limited = transform.inverse((1 - weight) * transform.forward(values[cells]) + weight * expected[cells])
    affected, rows = np.unique(cells[0], return_inverse=True)
    is_whole = ~(values[affected] > np.floor(values[affected])).any(axis=1)
    out.limited[cells] = np.where(is_whole[rows], limited.round(), limited)
    out.recurring_share[affected] = _measure_recurring_share(
        values[affected], out.limited[affected], typical[affected], windows.block
    )


def _measure_ordinary_deviation(deviations: np.ndarray, block: int) -> tuple[np.ndarray, np.ndarray]:
    """Return by series the largest deviation, and the ordinary one."""
    maxima = _sort_block_maxima(deviations, block)
    rank = np.maximum(_ORDINARY_BLOCKS - 1, (_ORDINARY_SHARE * np.isfinite(maxima).sum(axis=1)).astype(int))
    return maxima[:, 0], maxima[np.arange(len(maxima)), rank.clip(max=maxima.shape[1] - 1)]


def _follow_latest_level(
    expected: np.ndarray, residuals: np.ndarray, scale: np.ndarray, weights: np.ndarray
) -> None:
    """Move `expected` to the level just before an outlier at the origin, where the median lags."""
    offset = np.zeros(len(expected))
    for time in range(-min(_LATEST_PERIODS, expected.shape[1]), 0):
        expected[:, time] += weights[:, -1] * np.maximum(offset * scale[:, time], -abs(expected[:, time]))
        offset += (1 - weights[:, time]) * np.nan_to_num(residuals[:, time].clip(-1, 1) - offset) / 3


def _compute_seasonal_median(roots: np.ndarray, cycle: int) -> np.ndarray:
    """Return the centred median by phase. Beyond the origin, the series continues at its latest such median."""
    width, margin = 2 * _HALF_WINDOW + 1, _HALF_WINDOW * cycle
    continuation = np.tile(_compute_phase_median(roots, cycle, range(width)), _HALF_WINDOW)
    padded = np.hstack([np.full_like(continuation, np.nan), roots, continuation])
    shifted = [padded[:, start : start + roots.shape[1]] for start in range(0, 2 * margin + 1, cycle)]
    # A partial bubble sort of whole arrays is the fast path. It gives NaN where a window has a gap.
    rest = list(shifted)
    for _ in range(_HALF_WINDOW + 1):
        medians = rest.pop()
        for index, values in enumerate(rest):
            rest[index], medians = np.minimum(values, medians), np.maximum(values, medians)
    gaps = np.nonzero(np.isnan(medians))
    medians[gaps] = median_of(np.array([values[gaps] for values in shifted]))
    return medians


def _compute_phase_median(roots: np.ndarray, cycle: int, cycles_back: range) -> np.ndarray:
    """Return series × phases: the median over these cycles, where 0 is the one that ends at the origin."""
    times = roots.shape[1] - cycle * (1 + np.array(cycles_back))[:, None] + np.arange(cycle)
    stack = np.where(times >= 0, roots[:, times.clip(0)], np.nan).swapaxes(0, 1)
    return median_of(stack.reshape(len(times), -1)).reshape(len(roots), cycle)


def _keep_runs(deviations: np.ndarray, run_length: int) -> np.ndarray:
    """Return for each period the largest deviation that a whole run of `run_length` periods around it reaches."""
    if run_length == 1:
        return deviations
    padded = np.pad(deviations, ((0, 0), (run_length - 1, run_length - 1)))
    minima = reduce(
        np.fmin,
        (padded[:, start : start + deviations.shape[1] + run_length - 1] for start in range(run_length)),
    )
    runs = reduce(np.fmax, (minima[:, start : start + deviations.shape[1]] for start in range(run_length)))
    return np.minimum(runs, deviations)


def _sort_block_maxima(values: np.ndarray, block: int) -> np.ndarray:
    """Return each block's maximum, in descending order with NaN last."""
    padded = np.pad(values, ((0, 0), (0, -values.shape[1] % block)), constant_values=np.nan)
    return -np.sort(-reduce(np.fmax, (padded[:, phase::block] for phase in range(block))))


def _add_yearly_tolerance(
    tolerance: np.ndarray, deviations: np.ndarray, sign: int, windows: OutlierWindows
) -> np.ndarray:
    """Return by period `tolerance` plus what the deviations at about that date in the adjacent years justify."""
    year, precedent = windows.year, np.full(deviations.shape, -np.inf, np.float32)
    if year < 2:
        return tolerance + np.zeros_like(precedent)
    nearby = maximum_filter1d(np.nan_to_num(deviations, nan=-np.inf), 2 * windows.year_margin + 1)
    precedent[:, year:] = nearby[:, :-year]
    precedent[:, :-year] = np.maximum(precedent[:, :-year], nearby[:, year:])
    added = _PRECEDENT_FACTOR * precedent.clip(0, _EVENT_TOLERANCE / _PRECEDENT_FACTOR)
    if sign > 0:
        older = slice(-max(windows.level_memory, windows.shift))
        added[:, older][np.isinf(precedent[:, older])] = _SINGLE_YEAR_TOLERANCE
    added[:, max(deviations.shape[1] - windows.level_memory, 0) :] = 0
    if sign < 0 and windows.level_memory:
        # Yearly closures of daily and finer data are forecast by `yearly_patterns`, so a zero stays limited.
        return np.maximum(np.minimum(tolerance + added, 1 / _RAMP_END), tolerance)
    return tolerance + added


def _measure_level_shift(roots: np.ndarray, sign: int, windows: OutlierWindows) -> np.ndarray:
    """Return by series the size of a deviation in direction `sign` that lasts to the origin.

    Most of the latest periods must have it, and it is 0 once a quarter of them are back to normal. Phases that were
    usually closed, such as nights, are skipped. So is a zero where zeros were usual, in judging a return to normal.
    """
    before = _compute_phase_median(roots, windows.cycle, range(_HALF_WINDOW + 1, 2 * _HALF_WINDOW + 1))
    recent = roots[:, -2 * windows.shift :]
    usual = before[:, np.arange(-recent.shape[1], 0) % windows.cycle]
    deviations = sign * (recent - usual)
    is_open = np.isfinite(deviations) & (
        2 * abs(usual) >= np.nan_to_num(abs(before)).mean(axis=1, keepdims=True)
    )

    def sort_latest(is_counted: np.ndarray, count: int) -> np.ndarray:
        age = is_counted[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.sort(np.where(is_counted & (age <= count), deviations, np.nan))

    majority = median_of(sort_latest(is_open, windows.shift).T)
    count = (3 * windows.shift + 1) // 4
    lower_quartile = sort_latest(is_open & ((recent != 0) | (usual != 0)), count)[:, count // 4]
    return np.nan_to_num(np.minimum(majority, lower_quartile)).clip(0)


def _measure_recurring_share(
    values: np.ndarray, limited: np.ndarray, typical: np.ndarray, block: int
) -> np.ndarray:
    """Return by series the removed peaks' sum over that of `limited`. One peak alone does not count as recurring."""
    removed = np.nan_to_num(values - limited).clip(0)
    # Beyond the events' tolerance, a peak is a data error and fades out of the sum.
    removed *= np.clip(2 - removed / (typical * (1 + _EVENT_TOLERANCE) ** 2), 0, 1)
    sums = -np.sort(-np.add.reduceat(removed, np.arange(0, values.shape[1], block), axis=1))
    return np.nan_to_num((sums[:, 1] + sums[:, 1:].sum(axis=1)) / np.nansum(abs(limited), axis=1), posinf=0)
