"""What all views of the data share. A view turns rows into features, and chooses the units of their target."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecasting_lib.compiled import kernel
from forecasting_lib.features.adjusted import AdjustedHistory
from forecasting_lib.features.calendar import Calendar
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.panel import Panel

# The days before and after an event within which its distance is a feature.
_EVENT_REACH = 7
# The most years in which the same occasion is looked up.
_YEARS = 8


class Feature(NamedTuple):
    name: str
    values: np.ndarray
    linear: bool = False  # whether the target may be proportional to it, so that a linear model can use it


def median_of(stack: np.ndarray) -> np.ndarray:
    """The median along the first axis, without NaN. Many times faster than `np.nanmedian` on short stacks."""
    ordered, count = np.where(np.isnan(stack), np.inf, stack), np.isfinite(stack).sum(axis=0)
    _sort_columns(ordered)
    columns = np.arange(stack.shape[1])
    return np.where(
        count > 0, (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2, np.nan
    )


@kernel
def _sort_columns(stack: np.ndarray) -> None:
    """By exchanges between whole rows, which the processor does many at a time."""
    for last in range(1, len(stack)):
        for place in range(last, 0, -1):
            lower, upper = stack[place - 1], stack[place]
            for column in range(len(lower)):
                a, b = lower[column], upper[column]
                lower[column], upper[column] = (b if b < a else a), (a if b < a else b)


@kernel
def _seen(values: np.ndarray, series: np.ndarray, origin: np.ndarray, times: np.ndarray) -> np.ndarray:
    found = np.empty(times.shape, values.dtype)
    for place in range(len(times)):
        for row in range(len(series)):
            time = times[place, row]
            found[place, row] = values[series[row], time] if 0 <= time <= origin[row] else np.nan
    return found


@kernel
def _average(
    sums: np.ndarray, starts: np.ndarray, series: np.ndarray, origin: np.ndarray, ends: np.ndarray, count: int
) -> np.ndarray:
    found = np.full(ends.shape, np.nan)
    for place in range(len(ends)):
        for row in range(len(series)):
            own, end = series[row], ends[place, row]
            start = max(end + 1 - count, starts[own])
            if start <= end <= origin[row]:
                found[place, row] = (sums[own, end + 1] - sums[own, start]) / (end + 1 - start)
    return found


@kernel
def mean_of(stack: np.ndarray) -> np.ndarray:
    """The mean along the first axis, without NaN."""
    totals, counts = np.zeros(stack.shape[1]), np.zeros(stack.shape[1])
    for values in stack:
        for column in range(len(values)):
            is_seen = abs(values[column]) < np.inf
            totals[column] += values[column] if is_seen else 0.0
            counts[column] += is_seen
    return totals / counts


@dataclass
class View(ABC):
    """The features of some rows, which are given as positions in `panel`.

    A subclass sets `anchor` and `scale` for each row, from nothing after the row's origin. Members then
    learn the scaled target: (transformed actual − anchor) / scale.
    """

    panel: Panel
    spec: FeatureSpec
    calendar: Calendar
    history: AdjustedHistory
    smoothed: dict[str, np.ndarray]  # as `smoothing.smooth` gives it
    series: np.ndarray
    origin: np.ndarray
    step: np.ndarray

    def __post_init__(self) -> None:
        self.time = self.origin + self.step
        self.anchor, self.scale = self.anchor_and_scale()

    @abstractmethod
    def anchor_and_scale(self) -> tuple[np.ndarray, np.ndarray]:
        """Both on the transformed scale."""

    @abstractmethod
    def features(self) -> Iterator[Feature]:
        """The same names in the same order for any rows. NaN stands for what cannot be known."""

    def seen(self, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each row's own series at `times`; NaN before the data or after the row's origin."""
        found = _seen(values, self.series, self.origin, times.reshape(-1, len(self.series)))
        return found.reshape(times.shape)

    def average(self, sums: np.ndarray, end: np.ndarray, count: int) -> np.ndarray:
        """From running sums: the mean of up to `count` periods that end at `end`; NaN outside what was seen."""
        ends = end.reshape(-1, len(self.series))
        return _average(sums, self.history.starts, self.series, self.origin, ends, count).reshape(end.shape)

    def level(self, end: np.ndarray, count: int) -> np.ndarray:
        """That mean of the filled values."""
        return self.history.first[self.series] + self.average(self.history.sums, end, count)

    def planned(self, name: str, times: np.ndarray) -> np.ndarray:
        """A known-future covariate at `times`, as it stood at each row's origin."""
        values = self.history.covariates[name]
        times = times.clip(0, np.maximum(self.origin + self.panel.horizon, self.time))
        for covariate in self.spec.known:
            if covariate.name == name and covariate.column in self.panel.revisions:
                issued = self.panel.known_as_of(covariate.column, self.series, self.origin, times)
                return covariate.encode(issued, self.panel)
        return values.take(self.series * values.shape[1] + times)

    def cycles_back(self, cycle: int, count: int) -> np.ndarray:
        """The latest `count` times up to the origin that lie a whole number of cycles before the target."""
        return self.time - cycle * (-(-self.step // cycle) + np.arange(count)[:, None])

    def estimate(self, name: str, value: np.ndarray) -> Feature:
        """A feature from a transformed value that the target may be near."""
        return Feature(name, (value - self.anchor) / self.scale, linear=True)

    def change(self, name: str, change: np.ndarray) -> Feature:
        """A feature from a difference of transformed values."""
        return Feature(name, change / self.scale, linear=True)

    def same_occasions(self) -> Iterator[Feature]:
        """The surprises on the target's date, or its moving holiday, in earlier years."""
        if self.spec.has_last_year and (year_before := self.calendar.year_before) is not None:
            occasions = [year_before[self.time]]
            while len(occasions) < _YEARS and occasions[-1].max() >= 0:
                occasions.append(np.where(occasions[-1] < 0, -1, year_before[occasions[-1]]))
            surprises = self.seen(self.history.surprise, np.array(occasions))
            yield self.change("occasion_1", surprises[0])
            yield self.change("occasion_median", median_of(surprises))

    def context(self) -> Iterator[Feature]:
        """The distances to events, the calendar, and the series' attributes."""
        reach = _EVENT_REACH * (self.spec.season if self.panel.periods.intraday else 1)
        revised = [covariate.name for covariate in self.spec.known if covariate.revised]
        for name, flags in self.history.events.items():
            if name in revised:  # `flags` has their latest version, which a row's origin may not have known
                continue
            positions = np.arange(flags.shape[1])
            last = np.maximum.accumulate(np.where(flags, positions, -reach), axis=1)
            coming = np.minimum.accumulate(
                np.where(flags, positions, len(positions) + reach)[:, ::-1], axis=1
            )[:, ::-1]
            yield Feature(f"since {name}", np.minimum(self.time - last[self.series, self.time], reach))
            yield Feature(f"until {name}", np.minimum(coming[self.series, self.time] - self.time, reach))
        for name, part in self.calendar.parts.items():
            if name != "day_of_year" or self.spec.spans_a_year:
                yield Feature(name, part[self.time])
        for label, column in self.panel.attributes.items():
            categories = self.spec.categories.get(str(label))
            if categories is None:
                codes = column.to_numpy(float)
            else:  # a label that the fit did not see, as outside the sample, goes with the one before it
                codes = np.where(column.isna(), 0, categories.searchsorted(column.fillna(""), "right")) - 1
            yield Feature(f"attribute {label}", codes[self.series])
