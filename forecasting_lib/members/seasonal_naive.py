"""The forecast that any other has to beat."""

import numpy as np

from forecasting_lib.features.rows import Rows
from forecasting_lib.members.base import Prediction, PriorWeight
from forecasting_lib.members.point import PointMember


class SeasonalNaive(PointMember):
    """The latest actual at the target's place in the season."""

    prior_weight = PriorWeight(0.1, 0)

    def median(self, rows: Rows) -> np.ndarray:
        values = rows.panel.seasonal_naive(rows.spec.season, rows.series, rows.origin, rows.step)
        return rows.table(self.view).scaled(values)

    def predict(self, rows: Rows) -> Prediction:
        found = super().predict(rows)
        return found._replace(mean=found.quantiles[:, self.settings.levels.index(0.5)])
