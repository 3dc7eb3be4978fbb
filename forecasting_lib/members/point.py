"""Members that predict one number for a row, and take their distribution from their own past errors."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.features.rows import FeatureTable, Rows, step_bands
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.features.view import View
from forecasting_lib.members.base import Member, Prediction

# Scaled errors are cut off here, so that one wild actual cannot move a mean or a split.
LARGEST_RESIDUAL = 30
# The same for errors in `FeatureTable.mean_unit`, unless more than the share below lie further out.
_LARGEST_EXCESS = 50
_OUTLIER_SHARE = 0.0005
# A change of level counts up to this many such units.
_LARGEST_SHIFT = 8
# In the mean error, this share of the rows counts in the target's units. Larger ones are scaled down.
_EQUAL_WEIGHT_SHARE = 0.9
# Below this share of its series' usual error, a row's unit is no measure of its error.
_SMALLEST_UNIT = 0.05
# A band of steps with fewer errors than this borrows those of all steps.
_FEWEST_ERRORS = 10


def compute_errors(training: TrainingSet, table: FeatureTable, predicted: np.ndarray) -> np.ndarray:
    """Return the training rows' errors in the target's units, so that their mean has no bias from the transform.

    The part of an error that an adjacent period shares is a change of level. It is clipped, or one launch would
    raise every later mean.
    """
    rows = training.rows
    errors = rows.actual - predicted
    adjacent = rows.panel.values[
        rows.series, np.minimum(np.add.outer([-1, 1], rows.time), rows.panel.length - 1)
    ]
    shared = np.minimum(np.nan_to_num(np.fmax.reduce(np.sign(errors) * (adjacent - predicted))), abs(errors))
    return errors - np.sign(errors) * np.fmax(shared - _LARGEST_SHIFT * table.mean_unit, 0)


def scale_errors(training: TrainingSet, table: FeatureTable, errors: np.ndarray) -> np.ndarray:
    """Return `errors` as multiples of `table.mean_unit`, with the extremes clipped."""
    scaled = errors / table.mean_unit
    # A long gap is filled without noise, so the unit after it is next to nothing, and says nothing about lumps.
    has_unit = ~(table.mean_unit < _SMALLEST_UNIT * training.usual_error)
    sizes = np.where(has_unit, abs(scaled), 0)
    largest = np.where(
        has_unit, max(_LARGEST_EXCESS, np.nanquantile(sizes, 1 - _OUTLIER_SHARE, method="lower")), 1
    )
    return scaled.clip(-largest, largest)


def compute_ratio_weights(training: TrainingSet, table: FeatureTable) -> np.ndarray:
    """Return the weights under which a mean of scaled errors is a ratio of sums, so that forecasts add up to actuals.

    They are known at each row's origin: weights from the whole series would be low just where a large sale followed.
    """
    return training.recency * np.minimum(
        table.mean_unit / np.quantile(table.mean_unit, _EQUAL_WEIGHT_SHARE), 1
    )


def estimate_error_moments(
    training: TrainingSet, table: FeatureTable, errors: np.ndarray, groups: Sequence[np.ndarray | slice]
) -> np.ndarray:
    """Return for each of the `groups` of rows the mean and standard deviation of `errors`, in `table.mean_unit`."""
    unclipped = (errors + training.unsampled_peaks) / table.mean_unit
    scaled = scale_errors(training, table, errors)
    ratio_weights, weights = compute_ratio_weights(training, table), training.weights(table)
    moments = []
    for rows in groups:
        mean = np.average(unclipped[rows], weights=ratio_weights[rows])
        moments.append((mean, np.sqrt(np.average((scaled[rows] - mean) ** 2, weights=weights[rows]))))
    return np.array(moments)


class PointMember(Member):
    """A subclass predicts the median of the scaled target in its `view`."""

    view: ClassVar[type[View]] = AnchoredView

    def learn(self, training: TrainingSet) -> None:
        """Fit whatever `median` needs."""

    @abstractmethod
    def median(self, rows: Rows) -> np.ndarray:
        """Scaled as in `rows.table(self.view)`."""

    def honest_median(self, training: TrainingSet) -> np.ndarray:
        """For the training rows. A member that can memorise them gives out-of-sample values, or NaN."""
        return self.median(training.rows)

    def fit(self, training: TrainingSet) -> Self:
        self.learn(training)
        table, median = training.rows.table(self.view), self.honest_median(training)
        residual = (training.target(table) - median).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL)
        bands, scored = step_bands(training.rows.step), np.isfinite(residual)
        errors = compute_errors(training, table, table.unscaled(median))
        offsets, band_rows = [], []
        for band in range(bands.max() + 1):
            own = scored & (bands == band)
            own = own if own.sum() >= _FEWEST_ERRORS else scored
            offsets.append(np.quantile(residual[own] - np.median(residual[own]), self.settings.levels))
            band_rows.append(own)
        self._offsets = np.array(offsets)
        self._moments = estimate_error_moments(training, table, errors, band_rows)
        return self

    def predict(self, rows: Rows) -> Prediction:
        table, median = rows.table(self.view), self.median(rows)
        bands = step_bands(rows.step, len(self._offsets))
        above, std = self._moments[bands].T * table.mean_unit
        return Prediction(
            table.unscaled(median) + above, std, table.unscaled(median[:, None] + self._offsets[bands])
        )
