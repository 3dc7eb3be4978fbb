"""A job's series side by side on one grid, as they were known at an origin."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from forecasting_lib.periods import Periods

SINGLE_SERIES = "all"


def series_ids(keys: pd.DataFrame) -> pd.Index:
    """One text id for each row of key columns. Backslashes escape, so that different keys never collide."""
    parts = [keys[name].astype(str) for name in keys]
    if len(parts) < 2:
        return pd.Index(parts[0] if parts else [SINGLE_SERIES] * len(keys), dtype=str, name="series_id")
    parts = [part.str.replace("\\", "\\\\").str.replace("/", "\\/") for part in parts]
    return pd.Index(parts[0].str.cat(parts[1:], sep="/"), name="series_id")


def id_hashes(ids: pd.Index) -> np.ndarray:
    """By series id, an unsigned 64-bit number that is the same on every machine. Stored histories depend on it."""
    return pd.util.hash_array(ids.to_numpy(object), categorize=False)


def sample_positions(ids: pd.Index, count: int) -> np.ndarray:
    """The ascending positions of the `count` ids with the lowest hashes."""
    return np.sort(np.argsort(id_hashes(ids), kind="stable")[:count])


@dataclass(frozen=True)
class Revisions:
    """Every version of a known-future column that was issued ahead of its period."""

    groups: np.ndarray  # by series: series of one group share their values
    periods: int  # of the grid that the keys count in
    keys: np.ndarray  # ascending, as `key` gives them
    values: np.ndarray
    offset: int = 0  # where the panel starts on that grid

    @staticmethod
    def key(group: np.ndarray, time: np.ndarray, origin: np.ndarray, periods: int) -> np.ndarray:
        """A number that sorts versions by group, by their period, and by the first origin that knew them."""
        return (group.astype(np.int64) * periods + time) * periods + origin

    def as_of(
        self, series: np.ndarray, origin: np.ndarray, time: np.ndarray, latest: np.ndarray
    ) -> np.ndarray:
        """The version that each origin knew; NaN if all came later, and `latest` where there are none."""
        wanted = self.key(self.groups[series], time + self.offset, origin + self.offset, self.periods)
        after = np.searchsorted(self.keys, wanted, side="right")
        known, later = (
            self.keys.take(place, mode="clip") // self.periods == wanted // self.periods
            for place in (after - 1, after)
        )
        found = np.where(known & (after > 0), self.values[after - 1], np.where(later, np.nan, latest))
        return np.where(time > origin, found, latest)


@dataclass(frozen=True)
class Panel:
    """Arrays are series × periods, with NaN where nothing is known.

    `values` and `past` end at the origin. `times` and `known` go on for the horizon. A text covariate
    holds positions in its `labels`. `attributes` has the key and static columns, indexed by series id.
    `known` has the latest version of each value, and `revisions` the earlier ones of columns that have any.
    """

    periods: Periods
    times: pd.DatetimeIndex
    attributes: pd.DataFrame
    values: np.ndarray
    known: dict[str, np.ndarray] = field(default_factory=dict)
    past: dict[str, np.ndarray] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)
    revisions: dict[str, Revisions] = field(default_factory=dict)
    closed: np.ndarray | None = None  # with the horizon: where a series is closed, and so is forecast as 0
    excluded: np.ndarray | None = None  # as `values`: the actuals that the job says are not demand
    outliers: np.ndarray | None = None  # as `values`: replaced by preprocessing, so inputs but never targets

    @property
    def ids(self) -> pd.Index:
        return self.attributes.index

    @property
    def length(self) -> int:
        return self.values.shape[1]

    @property
    def horizon(self) -> int:
        return len(self.times) - self.length

    @property
    def origin(self) -> pd.Timestamp:
        return self.times[self.length - 1]

    @cached_property
    def counts(self) -> np.ndarray:
        """Actuals in each series."""
        return np.isfinite(self.values).sum(axis=1)

    @cached_property
    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each series' lowest and highest actual."""
        return np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)

    @cached_property
    def starts(self) -> np.ndarray:
        """The position of each series' first actual; `length` if it has none."""
        return np.where(self.counts > 0, np.isfinite(self.values).argmax(axis=1), self.length)

    @cached_property
    def idle(self) -> np.ndarray:
        """Periods since each series' last actual; 0 if it has none."""
        return np.isfinite(self.values)[:, ::-1].argmax(axis=1)

    @cached_property
    def overdue(self) -> np.ndarray:
        """Those of the `idle` periods in which the series was not closed."""
        if self.closed is None:
            return self.idle
        since = np.arange(self.length) >= self.length - self.idle[:, None]
        return (since & ~self.closed[:, : self.length]).sum(axis=1)

    def future_gaps(self) -> dict[str, np.ndarray]:
        """By known-future column, series × steps: a value is lacking. Not so where cells are often empty."""
        recent, gaps = self.tail(max(365, 4 * self.horizon)), {}
        seen = np.isfinite(recent.values)
        for name, values in recent.known.items():
            empty = np.isnan(values)
            usually_given = (empty[:, : recent.length] & seen).sum(axis=1) < 0.2 * seen.sum(axis=1)
            gaps[name] = empty[:, recent.length :] & usually_given[:, None]
            if self.closed is not None:
                gaps[name] &= ~self.closed[:, self.length :]
        return gaps

    def known_as_of(self, name: str, series: np.ndarray, origin: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Values of a known-future column, each as it stood at an earlier origin. All three are positions."""
        latest = self.known[name][series, time]
        return self.revisions[name].as_of(series, origin, time, latest) if name in self.revisions else latest

    def seasonal_naive(
        self, season: int, series: np.ndarray, origin: np.ndarray, step: np.ndarray
    ) -> np.ndarray:
        """For each row, the latest actual up to its origin that lies whole seasons before its target.

        Where there is none, it is the latest actual of all, and NaN if there is none of those either.
        """
        found = np.full(len(series), np.nan)
        for cycle in (season, 1):
            time = origin - (-step % cycle)
            rows = np.flatnonzero(np.isnan(found) & (time >= 0))
            while len(rows):
                found[rows] = self.values[series[rows], time[rows]]
                time[rows] -= cycle
                rows = rows[np.isnan(found[rows]) & (time[rows] >= self.starts[series[rows]])]
        return found

    def without_excluded(self) -> Self:
        if self.excluded is None:
            return self
        return replace(self, values=np.where(self.excluded, np.nan, self.values), excluded=None)

    def take(self, series: np.ndarray | slice) -> Self:
        return replace(
            self,
            attributes=self.attributes.iloc[series],
            values=self.values[series],
            closed=None if self.closed is None else self.closed[series],
            excluded=None if self.excluded is None else self.excluded[series],
            outliers=None if self.outliers is None else self.outliers[series],
            known={name: values[series] for name, values in self.known.items()},
            past={name: values[series] for name, values in self.past.items()},
            revisions={
                name: replace(each, groups=each.groups[series]) for name, each in self.revisions.items()
            },
        )

    def sample(self, count: int) -> Self:
        """At most `count` series, chosen by a hash of the id, so that no pattern in their order can bias it."""
        return self if len(self.ids) <= count else self.take(sample_positions(self.ids, count))

    def span(self, start: int, stop: int) -> Self:
        """The periods from `start` to just before `stop`, as known at the last of them."""
        seen, ahead = slice(start, stop), slice(start, stop + self.horizon)
        return replace(
            self,
            times=self.times[ahead],
            values=self.values[:, seen],
            closed=None if self.closed is None else self.closed[:, ahead],
            excluded=None if self.excluded is None else self.excluded[:, seen],
            outliers=None if self.outliers is None else self.outliers[:, seen],
            known={name: values[:, ahead] for name, values in self.known.items()},
            past={name: values[:, seen] for name, values in self.past.items()},
            revisions={
                name: replace(each, offset=each.offset + start) for name, each in self.revisions.items()
            },
        )

    def tail(self, count: int | None) -> Self:
        return self.span(self.length - count, self.length) if count and count < self.length else self
