"""When each series starts and ends: by its leading zeros, and by its rows for the horizon."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from forecasting_lib.drift.usual import median
from forecasting_lib.features.rows import SHORTEST_HISTORY
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY

# A series without a row for this many periods, and at least as many days, is absent and not merely late.
ABSENCE_PERIODS = 7
# Where zeros have no rows, that takes this multiple of the series' mean interval between rows.
_ABSENCE_INTERVALS = 20
# Leading zeros precede a launch if there are more than this multiple of the longest later run of zeros.
_LAUNCH_RUN_FACTOR = 4
# Stray sales before a launch may add up to this share of the series' sales, and to one typical sale.
_STRAY_SHARE = 0.02


class PlannedSeries(NamedTuple):
    """The series that have rows in the horizon, or just before it."""

    first_steps: pd.Series  # by series id: the first step that has a row, counted from 0
    always_listed: pd.Index  # ids that the plan also lists `ABSENCE_PERIODS` before the horizon
    new_series: pd.DataFrame  # by id: the key and static columns of those without any actual


@dataclass(frozen=True)
class Lifecycle:
    """Arrays are by series of the panel, except `launch_steps`, which is by row of `new_series`."""

    has_ended: np.ndarray
    reopens: np.ndarray
    absent_periods: np.ndarray  # since the last actual
    first_steps: np.ndarray
    new_series: pd.DataFrame
    launch_steps: np.ndarray
    most_are_planned: bool = False  # of the job's series that are not absent

    @classmethod
    def from_plan(
        cls,
        panel: Panel,
        reported: np.ndarray,
        plan: PlannedSeries | None,
        *,
        absent_is_zero: bool,
        sample: Lifecycle | None,
    ) -> Self:
        """Classify the series.

        Parameters
        ----------
        panel, reported
            The actuals, and series × periods: whether the source had a value.
        plan
            None if the job has no rows for the horizon.
        absent_is_zero
            Whether a period without a row is a zero.
        sample
            For a shard, the lifecycle of its job's sample.
        """
        absent_periods = reported[:, ::-1].argmax(axis=1)
        if plan is None:
            false, zeros = np.zeros(len(panel.ids), bool), np.zeros(len(panel.ids), int)
            return cls(false, false, absent_periods, zeros, panel.attributes[:0], zeros[:0])
        first_steps = plan.first_steps.reindex(panel.ids).to_numpy(float)
        is_planned = np.isfinite(first_steps)
        is_absent = absent_periods >= (ABSENCE_PERIODS if panel.periods.seasons[1] else 3)
        is_absent &= absent_periods * panel.periods.length >= ABSENCE_PERIODS * DAY
        if absent_is_zero:
            interval = (panel.length - absent_periods - panel.starts) / reported.sum(axis=1).clip(1)
            is_absent &= absent_periods >= _ABSENCE_INTERVALS * interval
        most_are_planned = bool(2 * is_planned[~is_absent].sum() > (~is_absent).sum())
        if sample:
            most_are_planned = sample.most_are_planned
        return cls(
            has_ended=is_absent & ~is_planned & most_are_planned,
            reopens=is_absent & is_planned & ~panel.ids.isin(plan.always_listed),
            absent_periods=absent_periods,
            first_steps=np.nan_to_num(first_steps).astype(int),
            new_series=plan.new_series,
            launch_steps=plan.first_steps[plan.new_series.index].to_numpy(int),
            most_are_planned=most_are_planned,
        )

    def take(self, series: np.ndarray | slice) -> Self:
        """Return the lifecycle of these series, without the new ones."""
        return replace(
            self,
            has_ended=self.has_ended[series],
            reopens=self.reopens[series],
            absent_periods=self.absent_periods[series],
            first_steps=self.first_steps[series],
            new_series=self.new_series[:0],
            launch_steps=self.launch_steps[:0],
        )

    def mask_inactive_periods(self, panel: Panel) -> Panel:
        """Return `panel` with NaN for zeros that are not demand: before a launch, and before a series reopens."""
        starts, stops = _find_launches(panel), panel.length - self.absent_periods * self.reopens
        if not (starts.any() or self.reopens.any()):
            return panel
        times = np.arange(panel.length)
        is_active = (times >= starts[:, None]) & (times < stops[:, None])
        return replace(panel, values=np.where(is_active, panel.values, np.nan))


def _find_launches(panel: Panel) -> np.ndarray:
    """Return by series the index of its launch, or 0. It takes as many sales as the members need to forecast it."""
    launches = np.zeros(len(panel.ids), int)
    first_periods = np.minimum(panel.starts[:, None] + np.arange(SHORTEST_HISTORY), panel.length - 1)
    series = np.flatnonzero((np.take_along_axis(panel.values, first_periods, axis=1) == 0).any(axis=1))
    sizes, times = abs(panel.values[series]), np.arange(panel.length, dtype=np.int32)
    is_sale, is_zero = sizes > 0, sizes == 0
    stray_total = median(np.where(is_sale, sizes, np.nan)) * np.minimum(_STRAY_SHARE * is_sale.sum(axis=1), 1)
    is_launched = np.nancumsum(sizes, axis=1) >= stray_total[:, None]
    run_lengths = (times - np.maximum.accumulate(np.where(is_zero, 0, times), axis=1)) * is_launched
    has_launch = (is_zero & ~is_launched).sum(axis=1) > _LAUNCH_RUN_FACTOR * run_lengths.max(
        axis=1, initial=1
    )
    has_launch &= (is_sale & is_launched).sum(axis=1) >= SHORTEST_HISTORY
    launches[series] = is_launched.argmax(axis=1) * has_launch
    return launches
