"""A robust linear model. Trees are poor at weighted averages, and cannot extrapolate."""

from threading import Lock
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from forecasting_lib.compiled import kernel
from forecasting_lib.config import Settings
from forecasting_lib.features.level import LevelView
from forecasting_lib.features.rows import Rows, step_bands
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members.base import PriorWeight
from forecasting_lib.members.point import PointMember

# Inputs are cut off at this many scaled units. Beyond that they are outliers, which trees handle better.
_LARGEST_INPUT = 4
# The ridge penalty, in rows' worth of evidence for the anchor alone. Tuned.
_PENALTY = 100
# Reweighting approaches the least absolute error in this many rounds. Errors below the second count as squares.
_ROUNDS = 4
_SMALL_ERROR = 0.5
_SHARING = Lock()  # members are fitted side by side


class Linear(PointMember):
    """A ridge regression toward the anchor for each band of steps, which nearly minimises the absolute error."""

    prior_weight = PriorWeight(0, 0)
    coefficients: np.ndarray  # bands of steps × inputs

    @classmethod
    def learned(cls, settings: Settings, training: TrainingSet) -> Self:
        """Ready for `median`. The members that build on it share one."""
        shared = training.rows.shared
        with _SHARING:
            if cls not in shared:
                model = cls(settings, {})
                model.coefficients, shared[cls] = model._solved(training), model
        return shared[cls]

    def learn(self, training: TrainingSet) -> None:
        self.coefficients = self.learned(self.settings, training).coefficients

    @threadpool_limits.wrap(1, "blas")  # the rounding of a threaded product depends on the threads
    def _solved(self, training: TrainingSet) -> np.ndarray:
        rows, table = training.rows, training.rows.table(self.view)
        inputs, target, weight = self._inputs(rows), training.target(table), training.weights(table)
        bands = step_bands(rows.step)
        coefficients = np.zeros((bands.max() + 1, inputs.shape[1]))
        for band, fitted in enumerate(coefficients):
            own = bands == band
            x, y = inputs[own].astype(np.float64), target[own]
            # Rows that share a target say little more than one of them.
            repeats = max(1, own.sum() / max(1, len(pd.unique(rows.cell[own]))))
            for _ in range(_ROUNDS):
                weighted = x.T * (weight[own] / np.maximum(abs(y - x @ fitted), _SMALL_ERROR))
                penalty = _PENALTY * repeats * np.eye(len(fitted))
                fitted[:] = np.linalg.solve(weighted @ x + penalty, weighted @ y)
        return coefficients

    def median(self, rows: Rows) -> np.ndarray:
        table = rows.table(self.view)
        bands = step_bands(rows.step, len(self.coefficients))
        return _products(table.matrix, np.flatnonzero(table.linear), self.coefficients, bands)

    def _inputs(self, rows: Rows) -> np.ndarray:
        table = rows.table(self.view)
        inputs = table.matrix.compress(table.linear, axis=1).clip(-_LARGEST_INPUT, _LARGEST_INPUT)
        inputs[np.isnan(inputs)] = 0
        return inputs


@kernel
def _products(
    matrix: np.ndarray, columns: np.ndarray, coefficients: np.ndarray, bands: np.ndarray
) -> np.ndarray:
    """Each row's inputs, cut off as in the fit, times the coefficients of its band."""
    found = np.zeros(len(matrix))
    for row in range(len(matrix)):
        total = 0.0
        for place, column in enumerate(columns):
            value = matrix[row, column]
            if not np.isnan(value):
                total += min(max(value, -_LARGEST_INPUT), _LARGEST_INPUT) * coefficients[bands[row], place]
        found[row] = total
    return found


class LevelLinear(Linear):
    """Shrinks toward the series' long-run mean."""

    view = LevelView
