"""The random forest, which learns what a linear model misses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.features.rows import Rows, rounded
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.forest.grower import Training
from forecasting_lib.forest.params import resolve
from forecasting_lib.forest.quantiles import QuantileForest
from forecasting_lib.forest.shared import SharedForests
from forecasting_lib.forest.trees import grow, predict_out_of_bag, prepare
from forecasting_lib.members.base import SEED, Member, Prediction, PriorWeight
from forecasting_lib.members.linear import LevelLinear, Linear
from forecasting_lib.members.point import (
    LARGEST_RESIDUAL,
    compute_errors,
    compute_ratio_weights,
    scale_errors,
)
from forecasting_lib.optimizers import Params, Space

DEFAULT_PARAMS = {"max_depth": 30, "min_samples_split": 10, "min_samples_leaf": 4, "max_features": 0.4}
# Those of the forest on the level view: as good across data sets as the default ones, and a third quicker.
_LEVEL_PARAMS = DEFAULT_PARAMS | {"min_samples_leaf": 6, "max_features": 0.25}
# Residuals beyond this many median ones are compressed, so that outliers do not choose the splits. Tuned.
_COMPRESSED_FROM = 4
# Enough trees for an estimate of the out-of-bag error.
_OUT_OF_BAG_TREES = 32


def mean_scaled_error(errors: np.ndarray) -> float:
    """The mean size of errors in scaled units, with outliers cut off."""
    return float(abs(errors).clip(max=LARGEST_RESIDUAL).mean()) if len(errors) else 0.0


@dataclass(frozen=True)
class Residuals:
    """The linear model's errors on the training rows, ready for a forest with any params."""

    inputs: np.ndarray
    scaled: np.ndarray
    excess: np.ndarray
    typical: float  # the size beyond which they are compressed
    binned: Training

    def expanded(self, compressed: np.ndarray) -> np.ndarray:
        """Undo the compression of a forest's mean prediction."""
        return self.typical * np.sinh(compressed)


class Forest(Member):
    """A quantile regression forest: a row's distribution is that of the training rows which share its leaves."""

    is_tuned = True
    prior_weight = PriorWeight(0.05, 0.25)
    linear_model: type[Linear] = Linear

    def fit(self, training: TrainingSet) -> Self:
        residuals = self.fit_linear(training)
        data = residuals.binned
        growth, cut = resolve(self.params, data, training.distinct_actuals, SEED)
        trees = grow(data, growth, cut, range(self.settings.model.trees), self.settings.n_jobs, members=True)
        weights = compute_ratio_weights(training, training.rows.table(self.linear.view))
        self.forest = QuantileForest.of(
            trees, residuals.scaled, residuals.excess, weights.astype(data.weight.dtype)
        )
        if not self.is_tuned:  # a run reports on the tuned forest alone
            return self

        names = (*training.rows.table(self.linear.view).names, "linear")
        self.importance = dict(zip(names, trees.feature_shares.tolist(), strict=True))
        some = trees._replace(importance=trees.importance[:_OUT_OF_BAG_TREES])
        errors = residuals.scaled - residuals.expanded(
            predict_out_of_bag(some, data, growth, residuals.inputs)
        )
        self.out_of_bag_error = mean_scaled_error(errors[~np.isnan(errors)])
        return self

    def predict(self, rows: Rows) -> Prediction:
        table, (base, inputs) = rows.table(self.linear.view), self.inputs(rows)
        quantiles, above, std = self.forest.predict(inputs, np.array(self.settings.levels))
        return Prediction(
            table.unscaled(base) + above * table.mean_unit,
            std * table.mean_unit,
            table.unscaled(base[:, None] + quantiles),
        )

    def fit_linear(self, training: TrainingSet) -> Residuals:
        """All of a fit that does not depend on the params."""
        self.linear = self.linear_model.learned(self.settings, training)
        table, (base, inputs) = training.rows.table(self.linear.view), self.inputs(training.rows)
        scaled = (
            (training.target(table) - base).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL) * 2**16
        ).round() / 2**16
        typical = _COMPRESSED_FROM * float(np.median(abs(scaled))) or 1.0
        # Rows with the same target are drawn together, or every tree would see every actual.
        binned = prepare(
            inputs,
            np.arcsinh(scaled / typical),
            training.weights(table),
            training.rows.cell,
            self.settings.n_jobs,
        )
        excess = scale_errors(training, table, compute_errors(training, table, table.unscaled(base)))
        return Residuals(inputs, scaled, excess, typical, binned)

    def inputs(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The linear model's scaled prediction, and the features with that as one more."""
        base = self.linear.median(rows)
        return base, np.column_stack([rows.table(self.linear.view).matrix, rounded(base)])

    def candidates(
        self, training: TrainingSet, rows: Rows, space: Space, cache_bytes: int
    ) -> Callable[[Params], np.ndarray]:
        """A function from any params in `space` to the trees' average for `rows`, in the target's units.

        It cuts shared forests, which gives what a refit would at a small part of the cost.
        """
        residuals = self.fit_linear(training)
        table, (base, inputs) = rows.table(self.linear.view), self.inputs(rows)
        forests = SharedForests(
            residuals.binned, inputs, space.extremes, cache_bytes=cache_bytes, n_jobs=self.settings.n_jobs
        )
        count = {"n_estimators": self.settings.model.trees}
        return lambda params: table.unscaled(base + residuals.expanded(forests.predict(count | params, SEED)))


class LevelForest(Forest):
    """The same on the level view. Its params are fixed."""

    is_tuned = False
    prior_weight = PriorWeight(0.1, 0.25)
    linear_model = LevelLinear

    def __init__(self, settings: Settings, params: Params) -> None:
        super().__init__(settings, _LEVEL_PARAMS)
