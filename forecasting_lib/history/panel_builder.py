"""The history as a run may see it: its origin, and a panel that ends there."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import DataError
from forecasting_lib.history import exclusions
from forecasting_lib.history.known_at import first_origins, revisions_of
from forecasting_lib.history.merging import row_keys
from forecasting_lib.history.versions import History
from forecasting_lib.limits import check_grid, check_span
from forecasting_lib.panel import Panel, Revisions, series_ids
from forecasting_lib.periods import DAY, Periods
from forecasting_lib.preprocessing.closures import find_expected_gaps
from forecasting_lib.reading.numbers import mask_marked_numbers
from forecasting_lib.reading.parsing import field

_USUAL_PERIODS = 60
# A sum is whole with this share of its usual rows. Months differ in their days, and more in their working days.
_WHOLE_PERIOD, _WHOLE_MONTH = 0.9, 0.8
# Rows come regularly if this share of a series' periods has the usual number. Orders do not.
_REGULAR = 0.7


def _occurring(times: pd.DatetimeIndex, codes: np.ndarray, wanted: np.ndarray) -> pd.DatetimeIndex:
    """Those of `times` that the wanted rows' codes point to."""
    return times if wanted.all() else times[pd.unique(codes[wanted])]


def _numbers(column: pd.Series, labels: list[str] | None) -> np.ndarray:
    """A column's values, or for text their positions in `labels`."""
    if labels is None:
        return column.to_numpy()
    codes = pd.Categorical(column).set_categories(labels).codes
    return np.where(codes < 0, np.nan, codes).astype(np.float32)


def _is_latest(rows: pd.DataFrame, by: list[str]) -> np.ndarray:
    """Whether no row with the same values of `by` became known later."""
    return (
        rows.known_at == rows.groupby(by, observed=True, dropna=False).known_at.transform("max")
    ).to_numpy()


def _mask_missing_marks(job: Job, history: History) -> pd.DataFrame:
    """Apply `source.missing_marks` to stored rows, which may have left the source before the mark was set."""
    rows = history.rows
    if not job.source.missing_marks:
        return rows
    decimal = history.manifest.feeds[0].conventions.decimal
    masked = {
        name: mask_marked_numbers(column.to_numpy(), decimal, job.source.missing_marks)
        for name, column in rows.items()
        if column.dtype.kind == "f"
    }
    return rows.assign(**masked)


def _times_with_actuals(history: History, rows: pd.DataFrame) -> pd.DatetimeIndex:
    codes, times = history.times
    return _occurring(times, codes, rows.value.notna().to_numpy()).sort_values()


def _find_short_ends(job: Job, history: History) -> dict[pd.Timestamp, bool]:
    """Return the first and the last period, if finer rows cover clearly less of them than of the others.

    Each maps to whether rows are certainly missing: whole days are, or the rows of all other periods reach both ends.
    Otherwise the opening hours may have differed.
    """
    if job.source.aggregate is None:
        return {}
    periods, times = history.manifest.periods(job), _times_with_actuals(history, history.rows)
    if times.empty:
        return {}
    covered = times.to_series().groupby(periods.label(times)).agg(["min", "max"])
    if len(covered) < 3 or len(covered) == len(times):
        return {}

    def end(period: pd.Timestamp) -> pd.Timestamp:
        return periods.end(period).tz_convert("UTC" if periods.intraday else job.timezone).tz_localize(None)

    tick = (times[1:] - times[:-1]).min()
    first, last = covered.head(_USUAL_PERIODS), covered.tail(_USUAL_PERIODS)
    late_start = first["min"] - first.index.map(lambda period: end(periods.shift(period, -1))) + tick
    early_end = (last.index.map(end) - last["max"])[::-1]
    return {
        gaps.index[0]: bool(gaps.iloc[0] - usual >= DAY or usual <= tick)
        for gaps in (late_start, early_end)
        if gaps.iloc[0] > 1.5 * (usual := gaps.iloc[1:].max())
    }


def newest_origin(job: Job, history: History, clock: pd.Timestamp) -> pd.Timestamp:
    """The newest period that has actuals and is complete."""
    rows = _mask_missing_marks(job, history)
    periods, times = history.manifest.periods(job), _times_with_actuals(history, rows)
    if times.empty:
        raise DataError(f"The column {job.columns.target!r} has no values.")
    labels = periods.label(times)
    labels = labels[
        (labels <= periods.last_complete(clock)) & ~labels.isin(list(_find_short_ends(job, history)))
    ]
    if labels.empty:
        raise DataError(f"No period with actuals is complete yet: the first is {periods.text(times.min())}.")
    return labels.max()


@dataclass(frozen=True)
class Sample:
    """What is judged for a job as a whole, so that no series' panel depends on which others share its shard."""

    panel: Panel
    reported: np.ndarray  # by period: whether any series has an actual
    short_ends: dict[pd.Timestamp, bool]
    end: pd.Timestamp


class Layout(NamedTuple):
    """Where the rows belong. It takes memory by the rows, and not by the cells."""

    keys: pd.DataFrame  # by series id
    times: pd.DatetimeIndex  # with the horizon
    # By row, its position in those two; -1 is outside.
    series: np.ndarray
    time: np.ndarray


@dataclass(frozen=True)
class PanelBuilder:
    """`cells` places each row of the history in the panel, with series × times flattened; -1 is outside.

    The history of a shard comes with its job's `sample`. One that `has_ended` is of series that are long gone: it
    spans only their lives, and its origin is the last of their periods.
    """

    job: Job
    history: History
    origin: pd.Timestamp
    sample: Sample | None = None
    has_ended: bool = False

    def as_sample(self) -> Sample:
        return Sample(self.panel, self._reported_anywhere, self._short_ends, self.end)

    @cached_property
    def end(self) -> pd.Timestamp:
        """The newest period that has an actual, which may be after the origin."""
        return self.sample.end if self.sample else self.history.end(self.job)

    @cached_property
    def periods(self) -> Periods:
        return self.history.manifest.periods(self.job)

    @cached_property
    def row_periods(self) -> tuple[np.ndarray, pd.DatetimeIndex]:
        """Each row's position among the distinct times, and the period of each of those."""
        codes, times = self.history.times
        return codes, self.periods.label(times)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The history's rows, with NaN for the numbers in `source.missing_marks`."""
        return _mask_missing_marks(self.job, self.history)

    @cached_property
    def layout(self) -> Layout:
        rows, periods, names = self.rows, self.periods, list(self.job.columns.series)
        (codes, labels), fields = self.row_periods, [field(name) for name in names]
        seen = np.isfinite(rows.value.to_numpy())
        if labels.max() > self.origin:
            seen &= np.asarray(labels <= self.origin)[codes]
        if fields and all(rows[name].hasnans for name in fields):
            seen &= rows[fields].notna().any(axis=1).to_numpy()
        if not seen.any():
            raise DataError(f"There are no actuals up to {periods.text(self.origin)}.")
        keys, used = row_keys(rows, fields), slice(None) if seen.all() else seen
        example = np.full(keys.max() + 1, -1)
        example[keys[used]] = np.arange(len(rows), dtype=np.int32)[used]
        attributes = rows.iloc[example[example >= 0]][fields].astype(str).fillna("").set_axis(names, axis=1)
        attributes = attributes.set_axis(series_ids(attributes))
        order = attributes.index.argsort()
        series = np.full(len(example), -1, np.int32)
        series[np.flatnonzero(example >= 0)[order]] = np.arange(len(order))

        first = _occurring(labels, codes, seen).min()
        first = min(first, self.sample.panel.times[0]) if self.sample and not self.has_ended else first
        check_span(len(order), first, self.origin, periods, self.job.horizon)
        times = periods.between(first, periods.shift(self.origin, self.job.horizon))
        return Layout(
            attributes.iloc[order],
            times,
            series[keys],
            times.get_indexer(labels).astype(np.int32)[codes],
        )

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.layout.times

    @property
    def length(self) -> int:
        """Periods up to the origin."""
        return len(self.times) - self.job.horizon

    @cached_property
    def cells(self) -> np.ndarray:
        keys, times, series, time = self.layout
        cells = series * (np.int32 if len(keys) * len(times) < 2**31 else np.int64)(len(times))
        cells += time
        cells[(series < 0) | (time < 0)] = -1
        return cells

    @cached_property
    def placed(self) -> np.ndarray:
        """By row: whether it has a cell up to the origin."""
        return (self.cells >= 0) & (self.layout.time < self.length)

    @property
    def is_sparse(self) -> bool:
        """Whether most cells up to the origin have no row."""
        return bool(2 * np.count_nonzero(self.placed) < len(self.layout.keys) * self.length)

    @cached_property
    def has_repeats(self) -> bool:
        """Whether there are more rows up to the origin than cells that they fill."""
        if self.is_sparse:
            return not pd.Index(self.cells[self.placed]).is_unique
        return bool(np.count_nonzero(self.placed) > np.count_nonzero(self._reported[1]))

    @cached_property
    def _reported(self) -> tuple[np.ndarray, np.ndarray]:
        """Series × periods up to the origin: the actuals as given, and whether there was a row at all."""
        attributes, times, _, _ = self.layout
        check_grid(len(attributes), times, self.periods, self.job.horizon)
        shape, length = (len(attributes), len(times)), self.length
        values = self._spread(self.rows, "value", self.cells, shape, self.job.source.aggregate)
        values[:, times.isin(self.partial)] = np.nan
        present = np.zeros(values.size + 1, bool)
        present[self.cells] = True
        return values[:, :length], present[:-1].reshape(shape)[:, :length]

    def _lacks_parts(self, shape: tuple[int, int], length: int) -> np.ndarray:
        """By cell: its series has about the same number of finer rows in most periods, and clearly fewer in this."""
        cells = self.cells[(self.cells >= 0) & self.rows.value.notna().to_numpy()]
        parts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        seen = np.ma.masked_equal(parts[:, :length], 0)
        usual = np.ma.median(seen, axis=1, keepdims=True)
        least = usual * (_WHOLE_MONTH if self.periods.length > 20 * DAY else _WHOLE_PERIOD)
        is_regular = ((seen >= least) & (seen * least <= usual**2)).mean(axis=1, keepdims=True) > _REGULAR
        return np.ma.filled(is_regular & (parts < least), False)

    @cached_property
    def partial(self) -> list[pd.Timestamp]:
        """The periods at either end that the rows demonstrably cover only in part. They have no actual."""
        return [period for period, is_certain in self._short_ends.items() if is_certain]

    @property
    def ends_early(self) -> list[pd.Timestamp]:
        """The newest period, if its rows stop hours early, as after a half day or an incomplete export."""
        return [
            period for period, is_certain in self._short_ends.items() if not is_certain and period >= self.end
        ]

    @cached_property
    def _short_ends(self) -> dict[pd.Timestamp, bool]:
        return self.sample.short_ends if self.sample else _find_short_ends(self.job, self.history)

    @cached_property
    def reported(self) -> np.ndarray:
        return ~np.isnan(self._reported[0])

    @cached_property
    def _reported_anywhere(self) -> np.ndarray:
        if not self.sample:
            return np.logical_or.reduce(self.reported)
        return np.pad(self.sample.reported, (self.reported.shape[1] - len(self.sample.reported), 0))

    @cached_property
    def absent(self) -> np.ndarray:
        """Periods without a row, after a series' first and up to the newest period that has any actual."""
        reported = self.reported
        arrived = np.logical_or.accumulate(self._reported_anywhere[::-1])[::-1]
        return ~self._reported[1] & np.logical_or.accumulate(reported, axis=1) & arrived

    @cached_property
    def expected_gaps(self) -> np.ndarray | None:
        """Series × times: no row is expected. None if there is no such period, or `source.absent` is `missing`."""
        if self.job.source.absent == "missing" or self.has_ended:
            return None
        return find_expected_gaps(
            self.reported, self._reported_anywhere, self.times, self.periods, self.job.holiday_place
        )

    @cached_property
    def unexplained(self) -> np.ndarray:
        """The absent periods in which a row was expected."""
        return (
            self.absent
            if self.expected_gaps is None
            else self.absent & ~self.expected_gaps[:, : self.absent.shape[1]]
        )

    @property
    def absent_is_zero(self) -> bool:
        source = self.job.source
        return source.absent == "zero" or (source.absent is None and source.aggregate == "sum")

    @cached_property
    def panel(self) -> Panel:
        attributes, times, series, time = self.layout
        rows, columns, values = self.rows, self.job.columns, self._reported[0]
        shape, length = (len(attributes), len(times)), values.shape[1]
        for name in columns.static:
            given = pd.DataFrame({"series": series, "time": rows.time, "value": rows[field(name)]})
            given = given[(series >= 0) & (time >= 0) & (time < length)].dropna()
            latest = given.loc[given.groupby("series").time.idxmax()].set_index("series").value
            latest = latest.astype(str) if latest.dtype == "category" else latest
            attributes = attributes.assign(**{name: latest.reindex(range(len(attributes))).array})
        labels, arrays = {}, {}
        for name in (*columns.known_future, *columns.past):
            holders = [table[field(name)] for table in self.history.tables if field(name) in table]
            if texts := [column.cat.categories for column in holders if column.dtype == "category"]:
                others = self.sample.panel.labels.get(name, []) if self.sample else []
                labels[name] = sorted({label for text in (*texts, others) for label in text})
            arrays[name] = np.full(shape, np.nan, np.float32)
            if field(name) in rows:
                arrays[name] = self._spread(rows, field(name), self.cells, shape, "mean", labels.get(name))
        revisions = {}
        for table in self.history.tables[1:]:
            revisions = self._add_plans(table, attributes, times, arrays, labels)
        return Panel(
            self.periods,
            times,
            attributes,
            np.where(self.absent, 0, values) if self.absent_is_zero else np.ascontiguousarray(values),
            {name: arrays[name] for name in columns.known_future},
            {name: arrays[name][:, :length] for name in columns.past},
            labels,
            revisions,
            closed=self.expected_gaps,
            excluded=self._excluded(attributes, shape),
        )

    def _excluded(self, attributes: pd.DataFrame, shape: tuple[int, int]) -> np.ndarray | None:
        times, name = self.times[: -self.job.horizon], self.job.columns.available
        has_parts = self.job.source.aggregate == "sum" and self.job.source.absent == "missing"
        if not (self.job.exclude or name or has_parts):
            return None
        excluded = exclusions.listed(self.job, self.periods, times, attributes)
        if has_parts:
            excluded |= self._lacks_parts(shape, len(times))[:, : len(times)] & self.reported
        if name:
            flags = pd.DataFrame({"no": exclusions.unavailable(self.rows[field(name)])})
            share = self._spread(flags, "no", self.cells, shape, "mean")[:, : len(times)]
            excluded |= share > exclusions.UNAVAILABLE_SHARE
        return excluded if excluded.any() else None

    def _add_plans(
        self,
        rows: pd.DataFrame,
        attributes: pd.DataFrame,
        times: pd.DatetimeIndex,
        arrays: dict[str, np.ndarray],
        labels: dict[str, list[str]],
    ) -> dict[str, Revisions]:
        """The second source alone speaks for the horizon, and fills gaps before it. It may lack key columns.

        With `known_at`, the latest versions go into `arrays`, and the earlier ones are returned.
        """
        keys = [name for name in self.job.columns.series if field(name) in rows]
        origins, revisions = times[: len(times) - self.job.horizon], {}
        if versioned := "known_at" in rows:
            rows = rows.assign(origin=first_origins(self.job, self.periods, origins, rows.known_at))
            rows = rows[rows.origin < len(origins)]
            rows = rows[_is_latest(rows, [*map(field, keys), "time", "origin"])]
        group, groups = pd.factorize(series_ids(attributes[keys]))
        own = groups.get_indexer(series_ids(rows[[field(name) for name in keys]].astype(str).fillna("")))
        time = times.get_indexer(self.periods.label(pd.DatetimeIndex(rows.time))) if len(rows) else own
        placed = (own >= 0) & (time >= 0)
        current = _is_latest(rows, [*map(field, keys), "time"]) if versioned else True
        cells = np.where(placed & current, own * len(times) + time, -1)
        for name in (name for name in self.job.columns.known_future if field(name) in rows):
            planned = self._spread(
                rows, field(name), cells, (len(groups), len(times)), "mean", labels.get(name)
            )[group]
            arrays[name] = np.where(np.isnan(arrays[name]) | (times > self.origin), planned, arrays[name])
            if versioned:
                value = _numbers(rows[field(name)], labels.get(name))
                versions = pd.DataFrame({"group": own, "time": time, "origin": rows.origin, "value": value})
                how = "last" if name in labels else "mean"
                if found := revisions_of(versions[placed], group, arrays[name], self.job.horizon, how):
                    revisions[name] = found
        return revisions

    @staticmethod
    def _spread(
        rows: pd.DataFrame,
        column: str,
        cells: np.ndarray,
        shape: tuple[int, int],
        how: str | None,
        labels: list[str] | None = None,
    ) -> np.ndarray:
        """A column on the grid. Several rows in a cell are summed or averaged, or else the latest counts."""
        values, how = _numbers(rows[column], labels), how if labels is None else "last"
        cells = cells if (finite := np.isfinite(values)).all() else np.where(finite, cells, -1)
        grid = np.full(shape[0] * shape[1] + 1, np.nan, values.dtype)  # the spare cell takes the -1s
        grid[cells] = values
        if np.count_nonzero(cells >= 0) > np.count_nonzero(~np.isnan(grid[:-1])):
            # Sorted, so that the order of the rows cannot change a sum's rounding.
            order = np.argsort(rows.time if how == "last" else values, kind="stable")
            cells, values = np.asarray(cells[order]), values[order]
            grouped = pd.Series(values).groupby(cells).agg(how or "last")
            grid[grouped.index] = grouped
        return grid[:-1].reshape(shape)
