"""Recurring times at which a series is always 0, or never has a row. Both follow from one test of empty slots.

A slot is a set of periods that recur together, such as Sundays, 3 a.m. or 25 December.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from dateutil.easter import easter
from scipy.sparse import csr_array
from scipy.special import bdtr

from forecasting_lib.features.calendar import public_holidays
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY, Periods

# Given the series' other slots, an empty one must have a probability below this. A series has few holidays to test.
_MAX_PROBABILITY, _MAX_HOLIDAY_PROBABILITY = 5e-5, 1e-2
# Zeros are judged on this many days or weeks. Gaps are judged on the fewest, and with exceptions on the most.
_MIN_CYCLES, _ZERO_CYCLES, _MAX_CYCLES = 4, 10, 26
_EXCEPTION_SHARE = 0.1


def find_closures(panel: Panel) -> np.ndarray:
    """Return series × steps: whether that time of the day or week has been 0 in every recent cycle.

    A known-future flag that differs from the last cycle's may say that the series opens, and cancels the closure.
    """
    closed = np.zeros((len(panel.ids), panel.horizon), bool)
    if panel.periods.length > 1.5 * DAY:
        return closed
    panel = panel.tail((53 + _MIN_CYCLES) * panel.periods.seasons[panel.periods.intraday])
    has_sale, has_actual = abs(panel.values) > 0, np.isfinite(panel.values)
    for slots, cycle in _iterate_cycles(panel.times, panel.periods):
        window = _ZERO_CYCLES * cycle
        is_empty = _find_empty_slots(has_sale, has_actual, slots, _MIN_CYCLES, window)[
            :, slots[panel.length :]
        ]
        last_cycle = (panel.length - cycle + np.arange(panel.horizon) % cycle).clip(0)
        for values in panel.known.values():
            ahead = values[:, panel.length :]
            is_empty &= (ahead == values[:, last_cycle]) | ~np.isin(ahead, (0, 1)).all(axis=1, keepdims=True)
        closed |= is_empty
    return closed & ~_find_yearly_openings(has_sale, panel.horizon, panel.periods)


def find_expected_gaps(
    reported: np.ndarray,
    job_reported: np.ndarray,
    times: pd.DatetimeIndex,
    periods: Periods,
    region: str | None,
) -> np.ndarray | None:
    """Return series × `times`: whether no row is expected. None if there is no such period.

    `reported` is series × periods up to the origin, and `job_reported` says by period whether any series has an
    actual. The job's gaps apply to all series, new ones included. `region` is the job's `holidays`.
    """
    length, has_row = reported.shape[1], np.vstack([reported, job_reported])
    starts, stops = has_row.argmax(axis=1), length - has_row[:, ::-1].argmax(axis=1)
    has_gaps = has_row.sum(axis=1) < stops - starts
    if periods.length > 1.5 * DAY or not has_gaps.any():
        return None
    has_gaps[-1] = True
    # Column-major order makes counting by slot many times quicker.
    has_row = np.asfortranarray(has_row[has_gaps])
    is_due = np.logical_or.accumulate(has_row, axis=1)
    gaps = np.zeros((len(has_row), len(times)), bool, order="F")
    for slots, cycle in _iterate_cycles(times, periods):
        is_rare = _find_empty_slots(
            has_row, is_due, slots, _MIN_CYCLES, _MAX_CYCLES * cycle, _EXCEPTION_SHARE
        )
        is_rare &= _count_by_slot(has_row[:, -cycle:], slots[:length][-cycle:], slots.max() + 1) == 0
        gaps |= (is_rare | _find_empty_slots(has_row, is_due, slots, _MIN_CYCLES, _MIN_CYCLES * cycle))[
            :, slots
        ]
    gaps[:, length:] &= ~_find_yearly_openings(has_row, len(times) - length, periods)

    day, dates = pd.factorize(periods.local(times).normalize())
    is_due &= (np.arange(length) < stops[has_gaps, None]) & ~gaps[:, :length]
    has_row, is_due = (
        _count_by_slot(cells, day[:length], day[length - 1] + 1) > 0 for cells in (has_row & is_due, is_due)
    )
    for slots, min_count, probability in _iterate_yearly_slots(dates, region):
        is_empty = _find_empty_slots(
            has_row, is_due, slots, min_count, len(dates), max_probability=probability
        )
        if (
            probability == _MAX_HOLIDAY_PROBABILITY
        ):  # gaps on holidays do not make the other dates less regular
            is_due &= ~is_empty[:, slots[: is_due.shape[1]]]
        gaps |= is_empty[:, slots[day]]
    expected = np.tile(gaps[-1], (len(reported), 1))
    expected[has_gaps[:-1]] |= gaps[:-1]
    expected[:, :length] &= ~reported
    return expected if gaps.any() else None


def _count_by_slot(cells: np.ndarray, slots: np.ndarray, slot_count: int) -> np.ndarray:
    """Return series × slots: the number of true cells."""
    entries = np.ones(len(slots), np.int32), (slots, np.arange(len(slots)))
    return (csr_array(entries, (slot_count, len(slots))) @ cells.T).T


def _find_empty_slots(
    is_filled: np.ndarray,
    is_observed: np.ndarray,
    slots: np.ndarray,
    min_count: int,
    window: int,
    exception_share: float = 0,
    max_probability: float = _MAX_PROBABILITY,
) -> np.ndarray:
    """Return series × slots: observed `min_count` times in the last `window` periods, and empty beyond chance."""
    past = slots[: is_filled.shape[1]][-window:]
    filled, observed = (
        _count_by_slot(cells[:, -window:], past, slots.max() + 1) for cells in (is_filled, is_observed)
    )
    is_empty = (filled <= exception_share * observed) & (observed >= min_count)
    fill_rates = (filled * ~is_empty).sum(axis=1) / ((observed * ~is_empty).sum(axis=1) + 1)
    cells = np.nonzero(is_empty)
    is_empty[cells] = bdtr(filled[cells], observed[cells], fill_rates[cells[0]]) < max_probability
    return is_empty


def _find_yearly_openings(is_filled: np.ndarray, horizon: int, periods: Periods) -> np.ndarray:
    """Return series × steps: 52 weeks earlier the target was filled, though its slot had been empty weeks before."""
    week, length, steps = periods.seasons[periods.intraday], is_filled.shape[1], np.arange(horizon)
    target, before = length + steps - 52 * week, length + steps % week - (53 + _MIN_CYCLES) * week
    was_filled = (target >= 0) & (target < length) & is_filled[:, target.clip(0, length - 1)]
    return was_filled & (before >= 0) & ~is_filled[:, before.clip(0)]


def _iterate_cycles(times: pd.DatetimeIndex, periods: Periods) -> Iterator[tuple[np.ndarray, int]]:
    """Yield each time's slot on the local clock, with the cycle's length: for the day, if finer, and the week."""
    local = periods.local(times)
    minute = local.hour * 60 + local.minute
    if periods.intraday:
        yield pd.factorize(minute)[0], periods.seasons[0]
    yield pd.factorize(local.day_of_week * 1440 + minute)[0], periods.seasons[periods.intraday]


def _iterate_yearly_slots(
    dates: pd.DatetimeIndex, region: str | None
) -> Iterator[tuple[np.ndarray, int, float]]:
    """Yield each date's slot, the occurrences needed and the probability, for each way in which holidays are fixed."""
    years = range(dates[0].year, dates[-1].year + 1)
    if region:
        names = (
            public_holidays(region, years)
            .reindex(dates)
            .str.replace(r" \((observed|estimated).*", "", regex=True)
        )
        # All holidays as one slot cover those that have not occurred yet.
        yield names.notna().to_numpy(int), _MIN_CYCLES - 1, _MAX_HOLIDAY_PROBABILITY
        yield pd.factorize(names)[0] + 1, 1, _MAX_HOLIDAY_PROBABILITY
    easters = pd.DatetimeIndex(list(map(easter, years)))[dates.year - years[0]]
    nth_weekdays = (
        (dates.day - 1) // 7,
        (dates.days_in_month - dates.day) // 7,
    )  # from the month's start and end
    by_weekday = ((dates.month * 5 + nth) * 7 + dates.day_of_week for nth in nth_weekdays)
    for slots in (dates.month * 32 + dates.day, *by_weekday, (dates - easters).days + 366):
        yield np.asarray(slots), 2, _MAX_PROBABILITY
