"""Rows to learn from or to forecast, and their features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from forecasting_lib.compiled import batches, in_threads, kernel
from forecasting_lib.features.adjusted import AdjustedHistory
from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.features.calendar import Calendar
from forecasting_lib.features.level import LevelView
from forecasting_lib.features.smoothing import smooth
from forecasting_lib.features.sparsity import sparse_size
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.features.transforms import Transform
from forecasting_lib.features.view import View
from forecasting_lib.panel import Panel

# Raise this when a feature's meaning or the default members change: each job then searches again.
FEATURES_VERSION = 1
# The fewest actuals that a series needs before members forecast it.
SHORTEST_HISTORY = 8
# Features are built a batch at a time. These two bound a batch's memory.
_CELLS_AT_ONCE = 500_000
_ROWS_AT_ONCE = 20_000
# Fewer rows than this are built sooner than threads are started.
_ROWS_FOR_THREADS = 5000
_LARGEST_FEATURE = 1e6
_STEPS = 1024  # that a feature is rounded to, in each unit
_TILE = 64  # rows that stay in the cache while they are filled
# These share much of their work, and nearly every ensemble has both, so they are built together.
_USUAL_VIEWS: tuple[type[View], ...] = (AnchoredView, LevelView)
_BY_ROW = ("matrix", "anchor", "scale", "sparse_size")


def rounded(values: np.ndarray) -> np.ndarray:
    """As float32, with values that differ only by floating-point error made equal, whatever the data's units."""
    return (values.astype(np.float32).clip(-_LARGEST_FEATURE, _LARGEST_FEATURE) * _STEPS).round() / _STEPS


@kernel
def _rounded_rows(columns: np.ndarray) -> np.ndarray:
    """`rounded(columns).T`, in one pass."""
    rows = np.empty(columns.T.shape, np.float32)
    for first in range(0, len(rows), _TILE):
        for column in range(len(columns)):
            for row in range(first, min(first + _TILE, len(rows))):
                value = columns[column, row]
                value = (
                    np.copysign(np.float32(_LARGEST_FEATURE), value)
                    if abs(value) > _LARGEST_FEATURE
                    else value
                )
                rows[row, column] = np.rint(value * np.float32(_STEPS)) / np.float32(_STEPS)
    return rows


@dataclass(frozen=True)
class FeatureTable:
    """Some rows in one view. A scaled value is (transformed value − `anchor`) / `scale`."""

    names: tuple[str, ...]
    linear: np.ndarray  # by feature: whether a linear model can use it
    matrix: np.ndarray  # rows × features
    anchor: np.ndarray
    scale: np.ndarray
    sparse_size: np.ndarray
    transform: Transform

    @classmethod
    def joined(cls, tables: Sequence[FeatureTable]) -> FeatureTable:
        """The rows of several, one after another."""
        if len(tables) == 1:
            return tables[0]
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(table, name) for table in tables]) for name in _BY_ROW
        }
        return replace(tables[0], **joined)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.matrix[:, self.names.index(name)]

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Convert values in the target's units, one for each row, to scaled ones."""
        return (self.transform.forward(values) - self.anchor) / self.scale

    def unscaled(self, scaled: np.ndarray) -> np.ndarray:
        """Convert scaled values (rows, or rows × anything) to the target's units."""
        return self.transform.inverse(self.anchor + self.scale * scaled.T).T

    @cached_property
    def unit(self) -> np.ndarray:
        """One scaled unit of each row, in the target's units."""
        return self.transform.width(self.anchor, self.scale)

    @cached_property
    def mean_unit(self) -> np.ndarray:
        """What means and standard deviations are learned in: `unit`, made larger where rare sales would dwarf it."""
        return self.unit + self.sparse_size


@dataclass(frozen=True)
class Rows:
    """Each row is a series, an origin and a step. The first two are positions in `panel`.

    Rows are sorted by series. `panel` may go on after a row's origin, and then has the row's actual.
    """

    panel: Panel
    spec: FeatureSpec
    series: np.ndarray
    origin: np.ndarray
    step: np.ndarray
    n_jobs: int = 1
    shared: dict[Any, Any] = field(
        default_factory=dict, init=False, repr=False
    )  # between the members of one fit
    _tables: dict[type[View], FeatureTable] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def time(self) -> np.ndarray:
        """The position of each row's target."""
        return self.origin + self.step

    @cached_property
    def cell(self) -> np.ndarray:
        """A number that rows share if they have the same series and target time."""
        return self.series.astype(np.int64) * 2**32 + self.time

    @cached_property
    def actual(self) -> np.ndarray:
        """NaN where it is missing or still to come."""
        last = self.panel.length - 1
        return np.where(self.time <= last, self.panel.values[self.series, self.time.clip(max=last)], np.nan)

    def take(self, which: np.ndarray) -> Rows:
        """Some of the rows, with the features that were already built for them."""
        rows = Rows(
            self.panel, self.spec, self.series[which], self.origin[which], self.step[which], self.n_jobs
        )
        for view, table in self._tables.items():
            rows._tables[view] = replace(table, **{name: getattr(table, name)[which] for name in _BY_ROW})
        return rows

    def table(self, view: type[View]) -> FeatureTable:
        """The rows' features in a view. They are built once, and shared by the members that ask for them."""
        if view not in self._tables:
            views = _USUAL_VIEWS if view in _USUAL_VIEWS else (view,)
            calendar = Calendar.of(self.panel, self.spec.holidays)
            cells = int(np.count_nonzero(np.diff(self.series)) + 1) * self.panel.length
            largest = min(_ROWS_AT_ONCE, len(self) * _CELLS_AT_ONCE // cells)
            n_jobs = self.n_jobs if len(self) > _ROWS_FOR_THREADS else 1
            parts = batches(len(self), n_jobs, largest=largest)
            built = in_threads(lambda part: self._build(views, calendar, part), parts, n_jobs)
            for own, tables in zip(views, zip(*built, strict=True), strict=True):
                self._tables[own] = FeatureTable.joined(tables)
        return self._tables[view]

    def _build(self, views: Sequence[type[View]], calendar: Calendar, part: slice) -> list[FeatureTable]:
        present, series = np.unique(self.series[part], return_inverse=True)
        batch, origin, step, tables = self.panel.take(present), self.origin[part], self.step[part], []
        sparse = sparse_size(batch.values, series, origin)
        with np.errstate(all="ignore"):  # what cannot be computed is NaN
            history = AdjustedHistory.of(batch, self.spec, calendar)
            smoothed = smooth(history, self.spec, series, origin, step)
            for view in views:
                built = view(batch, self.spec, calendar, history, smoothed, series, origin, step)
                names, values, linear = zip(*built.features(), strict=True)
                matrix = _rounded_rows(np.array(values, np.float32))
                tables.append(
                    FeatureTable(
                        names,
                        np.array(linear),
                        matrix,
                        built.anchor,
                        built.scale,
                        sparse,
                        self.spec.transform,
                    )
                )
        return tables


def usable_from(panel: Panel, spec: FeatureSpec) -> np.ndarray:
    """For each series, the first origin with enough open periods behind it; `length` if there is none."""
    return _nth_true(np.isfinite(panel.values) & ~spec.is_closed(panel)[:, : panel.length], SHORTEST_HISTORY)


@kernel
def _nth_true(flags: np.ndarray, count: int) -> np.ndarray:
    """By row: the position at which so many flags have been set, or the row's length."""
    found = np.full(len(flags), flags.shape[1])
    for row in range(len(flags)):
        seen = 0
        for place in range(flags.shape[1]):
            seen += flags[row, place]
            if seen == count:
                found[row] = place
                break
    return found


def can_be_scored(
    panel: Panel, spec: FeatureSpec, series: np.ndarray, origin: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """By row: whether there are actuals at its origin and at its target, and the target is not closed or an outlier."""
    time = (origin + step).clip(max=panel.length - 1)
    present = np.isfinite(panel.values[series, time]) & np.isfinite(panel.values[series, origin])
    if panel.outliers is not None:
        present &= ~panel.outliers[series, time]
    return (origin + step < panel.length) & present & ~spec.is_closed(panel)[series, time]


def step_bands(step: np.ndarray, count: int = 99) -> np.ndarray:
    """Number the bands of steps that are treated alike: 1, 2–3, 4–7 and so on, in at most `count` bands."""
    return np.log2(step).astype(int).clip(max=count - 1)
