"""The members' distribution, mixed with a yearly closure or opening by its probability."""

import numpy as np
from scipy.special import ndtri

from forecasting_lib.members import Prediction
from forecasting_lib.preprocessing.yearly_patterns import YearlyPatterns


def mix_yearly_patterns(
    prediction: Prediction, patterns: YearlyPatterns, levels: tuple[float, ...]
) -> Prediction:
    """Return the mixture of a closure, `prediction` and an opening. `patterns` has one value for each row.

    The three are taken not to overlap, so each quantile is one of theirs, at a rescaled level.
    """
    closure, opening, level, closure_share, opening_mean, opening_std = (part[:, None] for part in patterns)
    closure_value = closure_share * level
    mean, std, ordinary = prediction.mean[:, None], prediction.std[:, None], 1 - closure - opening
    mixed_mean = closure * closure_value + ordinary * mean + opening * opening_mean
    second_moment = (
        closure * closure_value**2
        + ordinary * (std**2 + mean**2)
        + opening * (opening_std**2 + opening_mean**2)
    )
    with np.errstate(
        divide="ignore", invalid="ignore"
    ):  # a level outside a component is NaN, and not selected
        from_members = _interpolate_quantiles(prediction.quantiles, levels, (levels - closure) / ordinary)
        from_opening = opening_mean + opening_std * ndtri((levels - closure - ordinary) / opening)
    quantiles = np.select(
        [levels <= closure, levels > closure + ordinary], [closure_value, from_opening], from_members
    )
    return Prediction(mixed_mean[:, 0], np.sqrt((second_moment - mixed_mean**2).clip(0))[:, 0], quantiles)


def _interpolate_quantiles(
    quantiles: np.ndarray, levels: tuple[float, ...], targets: np.ndarray
) -> np.ndarray:
    """Return each row's quantiles at its `targets` levels, linear in the normal score."""
    scores, target_scores = ndtri(levels), ndtri(targets.clip(min(levels) / 2, (1 + max(levels)) / 2))
    upper = scores.searchsorted(target_scores).clip(1, len(levels) - 1)
    low, high = (np.take_along_axis(quantiles, index, axis=1) for index in (upper - 1, upper))
    return low + (high - low) * (target_scores - scores[upper - 1]) / (scores[upper] - scores[upper - 1])
