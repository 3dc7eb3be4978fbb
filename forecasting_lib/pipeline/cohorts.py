"""Series that are long gone, set apart so that they cost by their rows, and not by the span of the whole history.

Nothing is forecast or scored for them. Only the tables need them, so those that lived at about the same time form a
cohort, whose grid covers just their lives.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.drift.window import periods_needed
from forecasting_lib.history import sampling
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.history.planned_rows import select_planned_rows
from forecasting_lib.history.versions import History, counts
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY, Periods
from forecasting_lib.validation.findings import Finding
from forecasting_lib.validation.suite import validate

# Publishing usually needs only the newest actuals, so a shard hands on no more than this many periods of them.
_RECENT_PERIODS = 32
# A series is long gone after this many times the silence that retires it. The margin is for its own closed days.
_RETIREMENTS = 2
# A job has short lives if more than this share of its series are long gone.
_MOST = 0.5
# A cohort is split until it has this many cells for each period of its series' lives, or is this small anyway.
_CELLS_FOR_A_PERIOD_LIVED, _SMALL_COHORT = 3, 1_000_000


def recent_periods(job: Job, periods: Periods) -> int:
    """How many of the newest periods a daily run publishes or adds up."""
    return 366 * DAY // periods.length + 1 if job.totals.calendar else _RECENT_PERIODS


@dataclass(frozen=True)
class Lifetimes:
    """By series of the grid. Finding them does not build its panel."""

    grid: PanelBuilder
    first: np.ndarray  # the position of its first row
    last: np.ndarray  # and of its last up to the origin
    gone: np.ndarray

    @classmethod
    def of(cls, grid: PanelBuilder) -> Self:
        job, (keys, times, series, time), placed = grid.job, grid.layout, grid.placed
        first, last = np.full(len(keys), grid.length, np.int32), np.zeros(len(keys), np.int32)
        np.minimum.at(first, series[placed], time[placed])
        np.maximum.at(last, series[placed], time[placed])
        owner, period = np.divmod(
            pd.unique(grid.cells[placed & grid.rows.value.notna().to_numpy()]), len(times)
        )
        reported = grid.sample.reported if grid.sample else np.bincount(period, minlength=grid.length) > 0
        # Retirement counts only the periods in which a series is open, which for some are few.
        idle, usual_wait = grid.length - 1 - last, (last - first + 1) / np.bincount(owner)
        missed = np.r_[0, reported[::-1].cumsum()].take(idle, mode="clip")
        gone = missed > _RETIREMENTS * job.retire_after * usual_wait
        gone &= idle >= max(recent_periods(job, grid.periods), periods_needed(grid.periods))
        if (listed := select_planned_rows(grid)) is not None:
            gone &= ~keys.index.isin(listed.id)
        gone[last.argmax()] = False  # a panel needs a series
        return cls(grid, first, last, gone)

    def sample(self) -> PanelBuilder:
        """The grid with as many of those that are gone as a sample has room for, the latest first."""
        order = np.lexsort((-self.last, self.gone))
        spans = self.grid.length - np.minimum.accumulate(self.first[order]).astype(np.int64)
        room = np.count_nonzero(np.arange(1, len(order) + 1) * spans <= sampling.SAMPLE_ROWS)
        return self._without(order[max(room, np.count_nonzero(~self.gone)) :])

    def current(self, since: pd.Timestamp | None = None) -> PanelBuilder:
        """The grid without those that are gone, or without those of them that ended before `since`."""
        early = True if since is None else self.grid.times[self.last] < since
        return self._without(np.flatnonzero(self.gone & early))

    def cohorts(self) -> Iterator[Panel]:
        """The actuals of those that are gone."""
        grid, groups = self.grid, list(self._split(np.flatnonzero(self.gone)))
        numbers = np.full(len(self.gone) + 1, -1, np.int32)  # the spare one is for rows without a series
        for number, group in enumerate(groups):
            numbers[group] = number
        by_row, ledger = numbers[grid.layout.series], _counted_rows(grid.history)
        for number, rows in ledger[by_row >= 0].groupby(by_row[by_row >= 0]):
            history = History(grid.history.manifest, [rows.reset_index(drop=True)], partial=True)
            end = grid.times[self.last[groups[number]].max()]
            yield PanelBuilder(grid.job, history, end, grid.sample, has_ended=True).panel

    def _split(self, series: np.ndarray) -> Iterator[np.ndarray]:
        """In halves, by their starts or their ends, whichever differ more."""
        if not len(series):
            return
        first, last = self.first[series], self.last[series]
        cells = len(series) * int(last.max() - first.min() + 1)
        if cells <= max(_CELLS_FOR_A_PERIOD_LIVED * (last - first + 1).sum(), _SMALL_COHORT):
            yield series
            return
        place = max(first, last, key=np.ptp)
        early = place <= (place.min() + place.max()) // 2
        yield from self._split(series[early])
        yield from self._split(series[~early])

    def _without(self, series: np.ndarray) -> PanelBuilder:
        grid, history = self.grid, self.grid.history
        if not len(series):
            return grid
        rows = _counted_rows(history)[~np.isin(grid.layout.series, series)].reset_index(drop=True)
        return replace(grid, history=replace(history, ledgers=[rows, *history.ledgers[1:]], partial=True))


def short_lives(grid: PanelBuilder) -> Lifetimes | None:
    """None unless most series are long gone. Where a period without a row is a zero, none ever is."""
    if grid.absent_is_zero or not grid.is_sparse:
        return None
    lives = Lifetimes.of(grid)
    return lives if lives.gone.mean() > _MOST else None


def trimmed(grid: PanelBuilder) -> PanelBuilder:
    """The grid itself, unless it is large and of short lives. It keeps every series that is forecast."""
    lives = short_lives(grid)
    return lives.sample() if lives else grid


def validated(grid: PanelBuilder, accept: Collection[str] = ()) -> tuple[PanelBuilder, list[Finding]]:
    """The `trimmed` grid, and the findings of all rows."""
    sample = trimmed(grid)
    return sample, validate(sample, accept, None if sample is grid else [grid])


def actual_panels(grid: PanelBuilder) -> list[Panel]:
    """Together they have each series once. There is one, unless the grid is large and of short lives."""
    if (sample := trimmed(grid)) is grid:
        return [grid.panel]
    lives = Lifetimes.of(replace(grid, sample=sample.as_sample()))
    return [lives.current().panel, *lives.cohorts()]


def actuals_in_words(grid: PanelBuilder) -> str:
    panels = actual_panels(grid)
    count, total = sum(own.counts.sum() for own in panels), sum(np.nansum(own.values) for own in panels)
    return f"{count:,} actuals that sum to {total:,.2f}"


def _counted_rows(history: History) -> pd.DataFrame:
    """`history.rows`, with the columns that a ledger needs."""
    ledger = history.ledgers[0]
    return ledger if len(ledger) == len(history.rows) else ledger[counts(ledger)]
