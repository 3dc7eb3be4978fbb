"""Any scikit-learn regressor."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from forecasting_lib.config import Settings
from forecasting_lib.features.rows import Rows
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members.base import SEED
from forecasting_lib.members.point import LARGEST_RESIDUAL, PointMember
from forecasting_lib.optimizers import Params

# The share of the training rows, the latest by target, on which the regressor's errors are measured.
_HELD_OUT = 0.25


class Regressor(PointMember):
    """Learns the forest's target from the forest's features. `estimator` is cloned, and seeded unless it was."""

    def __init__(self, settings: Settings, params: Params, estimator: Any) -> None:
        super().__init__(settings, params)
        given = estimator.get_params()
        unseeded = [name for name in given if name.endswith("random_state") and given[name] is None]
        self.estimator = clone(estimator).set_params(**dict.fromkeys(unseeded, SEED))

    def learn(self, training: TrainingSet) -> None:
        self.fitted = self._fit(training, np.ones(len(training.rows), bool))

    def median(self, rows: Rows) -> np.ndarray:
        return np.ravel(self.fitted.predict(self._inputs(rows)))

    def honest_median(self, training: TrainingSet) -> np.ndarray:
        """From a second fit, which has not seen the latest rows."""
        time = training.rows.time
        latest = time > np.quantile(time, 1 - _HELD_OUT)
        if not latest.any():
            return self.median(training.rows)
        median = np.full(len(time), np.nan)
        median[latest] = np.ravel(self._fit(training, ~latest).predict(self._inputs(training.rows)[latest]))
        return median

    def _fit(self, training: TrainingSet, used: np.ndarray) -> Any:
        table, estimator = training.rows.table(self.view), clone(self.estimator)
        target = training.target(table).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL)
        weighted = has_fit_parameter(estimator, "sample_weight")
        options = {"sample_weight": training.weights(table)[used]} if weighted else {}
        return estimator.fit(self._inputs(training.rows)[used], target[used], **options)

    def _inputs(self, rows: Rows) -> np.ndarray:
        matrix = rows.table(self.view).matrix
        if not get_tags(self.estimator).input_tags.allow_nan:
            return np.nan_to_num(matrix)
        return matrix
