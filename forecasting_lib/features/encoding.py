"""A view's features as the inputs of a neural network: smooth, of similar size, and never missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting_lib.features.rows import Rows
from forecasting_lib.features.view import View
from forecasting_lib.periods import DAY

# With a shorter history, the day of the year would only tell the training dates apart.
_DAYS_FOR_A_YEARLY_CURVE = 540
# An input that varies less than this is not blown up to a standard deviation of 1.
_LEAST_SPREAD = 0.25
_LARGEST_INPUT = 5


@dataclass(frozen=True)
class Encoder:
    view: type[View]
    yearly: bool
    mean: np.ndarray
    factor: np.ndarray  # 0 for an input that was constant

    @classmethod
    def fit_transform(cls, rows: Rows, view: type[View]) -> tuple[Self, np.ndarray]:
        yearly = rows.panel.origin - rows.panel.times[0] > _DAYS_FOR_A_YEARLY_CURVE * DAY
        columns = np.array(list(_columns(rows, view, yearly)), np.float32)
        seen = np.isfinite(columns)
        count = seen.sum(axis=1).clip(1)
        mean = (columns.sum(axis=1, where=seen) / count).astype(np.float32)[:, None]
        spread = np.sqrt(np.square(columns - mean).sum(axis=1, where=seen) / count)
        factor = (spread > 1e-3) / np.maximum(spread, _LEAST_SPREAD)
        encoder = cls(view, yearly, mean, factor.astype(np.float32)[:, None])
        return encoder, encoder._standardised(columns)

    def transform(self, rows: Rows) -> np.ndarray:
        """Rows × inputs."""
        return self._standardised(np.array(list(_columns(rows, self.view, self.yearly)), np.float32))

    def _standardised(self, columns: np.ndarray) -> np.ndarray:
        columns = ((columns - self.mean) * self.factor).clip(-_LARGEST_INPUT, _LARGEST_INPUT)
        columns[np.isnan(columns)] = 0
        return np.ascontiguousarray(columns.T)


def _columns(rows: Rows, view: type[View], yearly: bool) -> Iterator[np.ndarray]:
    table = rows.table(view)
    periods_a_day = max(1, DAY / rows.panel.periods.length)
    for name, values in zip(table.names, np.ascontiguousarray(table.matrix.T), strict=True):
        if name == "step":
            yield from (np.log(values), values)
        elif name == "time_of_day":
            yield from _waves(values / (24 * 60), 4)
        elif name == "weekday":
            yield from (values == day for day in range(7))
        elif name == "day_of_year":
            yield from _waves(values / 365, 2 * yearly)
        elif name.startswith(("since ", "until ")):
            yield np.exp(-values / periods_a_day)
        elif name != "day_of_month" and not name.startswith("attribute "):  # their order means nothing
            yield 2 * np.arcsinh(values / 2)  # nearly unchanged, but for outliers


def _waves(turns: np.ndarray, count: int) -> Iterator[np.ndarray]:
    for harmonic in range(1, count + 1):
        yield from (wave(2 * np.pi * harmonic * turns) for wave in (np.sin, np.cos))
