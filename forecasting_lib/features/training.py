"""The sample of rows that members learn from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from forecasting_lib import metrics
from forecasting_lib.config import Settings
from forecasting_lib.features.anchored import SMALLEST_SCALE, AnchoredView
from forecasting_lib.features.rows import (
    SHORTEST_HISTORY,
    FeatureTable,
    Rows,
    can_be_scored,
    rounded,
    usable_from,
)
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.panel import Panel

# Rows of one origin share most of the work on their features, so each sampled origin gives at least this many.
_STEPS_PER_ORIGIN = 3
# An origin that is this many horizons or seasons old is sampled half as often as the latest.
_RECENCY = 4
# Rows that share an actual add little, so a small panel gets this many for each, but at least the second number.
_ROWS_PER_ACTUAL = 2
_ROWS_OF_A_SMALL_PANEL = 10_000
# A row's weight stays within these multiples of the median one, so that no series takes over.
_WEIGHT_LIMITS = (0.1, 5)


@dataclass(frozen=True)
class TrainingSet:
    """Rows whose actuals are all known. `rows.panel` ends at the origin of the fit."""

    rows: Rows
    half_life: float | None = None

    @classmethod
    def sample(cls, panel: Panel, spec: FeatureSpec, settings: Settings, size: int) -> Self | None:
        """Up to about `size` rows, favouring recent origins. None if there are too few to learn from."""
        size = min(size, max(_ROWS_PER_ACTUAL * int(panel.counts.sum()), _ROWS_OF_A_SMALL_PANEL))
        series, origin, step = _sample_positions(panel, spec, size)
        known = can_be_scored(panel, spec, series, origin, step)
        if not known.any():
            return None
        rows = Rows(panel, spec, series[known], origin[known], step[known], settings.n_jobs)
        # After nothing but zeros there is no noise to scale the target by.
        rows = rows.take(rows.table(AnchoredView).scale > 10 * SMALLEST_SCALE)
        return cls(rows, settings.model.half_life) if len(rows) >= 2 * SHORTEST_HISTORY else None

    @cached_property
    def distinct_actuals(self) -> int:
        """Rows that share a target say little more than one of them, so this is the size of the evidence."""
        return len(np.unique(self.rows.cell))

    @cached_property
    def usual_error(self) -> np.ndarray:
        return metrics.error_scale(self.rows.panel.values, self.rows.spec.season)[self.rows.series]

    def target(self, table: FeatureTable) -> np.ndarray:
        """The actuals, scaled. Rounded like the features, so that the data's units change nothing."""
        return (table.scaled(self.rows.actual) * 2**16).round() / 2**16

    def weights(self, table: FeatureTable) -> np.ndarray:
        """What an error of one scaled unit costs in each row, in units of its series' usual error."""
        cost = np.nan_to_num(table.unit / self.usual_error, posinf=0)
        weight = rounded((cost / (np.median(cost) or 1)).clip(*_WEIGHT_LIMITS)).astype(float)
        return weight * self.recency

    @cached_property
    def recency(self) -> np.ndarray:
        """By row: its weight by age, under `half_life`."""
        return 0.5 ** ((self.rows.panel.length - 1 - self.rows.time) / (self.half_life or np.inf))

    @cached_property
    def unsampled_peaks(self) -> np.ndarray:
        """By row: the mean isolated peak over its origin's whole horizon, less the one at its target.

        That is 0 on average. Added to the errors, it cancels the chance of which rare large sales were sampled.
        """
        rows, values = self.rows, self.rows.panel.values
        is_scored = np.isfinite(values) & ~rows.spec.is_closed(rows.panel)[:, : rows.panel.length]
        peaks = np.zeros(values.shape)
        peaks[:, 1:-1] = (
            np.fmax(values[:, 1:-1] - np.fmax(values[:, :-2], values[:, 2:]), 0) * is_scored[:, 1:-1]
        )
        last = np.minimum(rows.origin + rows.panel.horizon, rows.panel.length - 1)
        total, count = (
            sums[rows.series, last] - sums[rows.series, rows.origin]
            for sums in (peaks.cumsum(axis=1), is_scored.cumsum(axis=1))
        )
        return total / count - peaks[rows.series, rows.time]


def _sample_positions(panel: Panel, spec: FeatureSpec, size: int) -> tuple[np.ndarray, ...]:
    """The series, origins and steps of about `size` rows, sorted by series."""
    rng, horizon, last = np.random.default_rng(0), panel.horizon, panel.length - 1
    ready = usable_from(panel, spec)
    order = np.argsort(ready, kind="stable")
    available = np.searchsorted(ready[order], np.arange(last), side="right")  # series, by origin
    if not available.any():
        return (np.zeros(0, int),) * 3
    steps = min(horizon, max(_STEPS_PER_ORIGIN, size // int(available.sum())))
    recency = 1 / (1 + np.arange(last, 0, -1) / (_RECENCY * max(horizon, spec.season)))
    wanted = available * _shares(recency, available, size / steps)
    counts = np.diff(np.floor(wanted.cumsum() + 1e-6), prepend=0).astype(int).clip(max=available)
    origin = np.repeat(np.arange(last), counts)
    # Evenly spaced among the series that an origin has, from a start that is drawn anew for each origin.
    nth = np.arange(len(origin)) - np.repeat(counts.cumsum() - counts, counts)
    series = order[((nth + rng.random(last)[origin]) / counts[origin] * available[origin]).astype(int)]
    series, origin = (np.repeat(part[np.lexsort((origin, series))], steps) for part in (series, origin))
    spaced = (np.arange(steps) + rng.random((len(series) // steps, 1))) / steps
    return series, origin, 1 + (spaced * horizon).astype(int).ravel()


def _shares(preference: np.ndarray, available: np.ndarray, total: float) -> np.ndarray:
    """Shares in proportion to `preference`, none above 1, that take `total` of what is available."""
    low, high = 0.0, 1 / preference.min()
    for _ in range(40):
        middle = (low + high) / 2
        too_few = (np.minimum(middle * preference, 1) * available).sum() < total
        low, high = (middle, high) if too_few else (low, middle)
    return np.minimum(high * preference, 1)
