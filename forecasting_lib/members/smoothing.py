"""Exponential smoothing of each series on its own."""

import numpy as np

from forecasting_lib.features.rows import Rows
from forecasting_lib.members.base import PriorWeight
from forecasting_lib.members.point import PointMember


class Smoothing(PointMember):
    """The anchor itself: a smoothed level plus a seasonal profile."""

    prior_weight = PriorWeight(0.3, 0)

    def median(self, rows: Rows) -> np.ndarray:
        return np.zeros(len(rows))
