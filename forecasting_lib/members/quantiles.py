"""A whole prediction from a few of its quantiles."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

from forecasting_lib.compiled import kernel
from forecasting_lib.members.base import Prediction

# The mean and the standard deviation are those of the quantiles at the middles of this many equal slices.
_SLICES = 20


def from_quantiles(quantiles: np.ndarray, given: Sequence[float], wanted: Sequence[float]) -> Prediction:
    """`quantiles` is rows × the `given` levels. Between and beyond those, the distribution is normal in pieces."""
    sliced, at_wanted = _shares(tuple(given), tuple(wanted))
    ordered = np.sort(quantiles).astype(np.float64, copy=False)
    mean, std = _moments(ordered, sliced)
    return Prediction(mean, std, np.einsum("ij,kj->ik", ordered, at_wanted))


@cache
def _shares(given: tuple[float, ...], wanted: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """How much of each given quantile makes up each slice's, and each wanted one."""
    shares = make_interp_spline(ndtri(given), np.eye(len(given)), k=1)
    return np.ascontiguousarray(shares(ndtri((np.arange(_SLICES) + 0.5) / _SLICES)).T), shares(ndtri(wanted))


@kernel
def _moments(ordered: np.ndarray, sliced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means, stds, slices = np.empty(len(ordered)), np.empty(len(ordered)), np.empty(_SLICES)
    for row in range(len(ordered)):
        slices[:] = 0
        for level in range(len(sliced)):
            for place in range(_SLICES):
                slices[place] += ordered[row, level] * sliced[level, place]
        means[row], stds[row] = slices.mean(), slices.std()
    return means, stds
