"""Interval widths, from errors that the ensemble made out of sample, and then from its live errors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from forecasting_lib import metrics
from forecasting_lib.ensemble.combining import average
from forecasting_lib.ensemble.config import EnsembleConfig, ExpectedErrors
from forecasting_lib.ensemble.holdout import Holdout
from forecasting_lib.ensemble.totals import fit_correlation
from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.features.rows import step_bands
from forecasting_lib.members import job_members
from forecasting_lib.members.forest import mean_scaled_error

_FACTOR_LIMITS = (0.4, 4.0)
# The variance of the log of the right factor, before any errors are seen, is the first of these plus the second
# over the number of actuals: members that saw few are too sure of themselves. Tuned.
_PRIOR_VARIANCE = 0.006
_PRIOR_VARIANCE_OF_FEW = 5
# The variance of the log of an estimated factor, times the number of errors beyond the quantile.
_SAMPLING_VARIANCE = 0.25
# Errors of neighbouring periods are correlated, so this many count as one.
_PERIODS_ALIKE = 9
# The expected size of the mean's bias before any errors are seen: in standard deviations, and as a share of it.
_PRIOR_BIAS, _PRIOR_RELATIVE_BIAS = 0.04, 0.01
# The change of a log factor for each period of live misses, and the most periods' worth that one run applies.
_LEARNING_RATE = 0.03
_MOST_MISSES = 5


def calibrated(config: EnsembleConfig, holdouts: Sequence[Holdout]) -> EnsembleConfig:
    """Complete a configuration that has its params and weights."""
    settings = holdouts[0].settings
    config = config.model_copy(update={"calibration": fit_factors(config, holdouts)})
    if config.method != "seasonal_naive":
        config = config.model_copy(update={"mean_bias": _estimate_mean_bias(config, holdouts)})
    scored = pd.concat([_errors(held, config) for held in holdouts], ignore_index=True)
    by_period = scored.assign(size=scored.z.abs()).groupby(["origin", "step"])[["z", "size"]].mean()
    usual = np.nan_to_num([by_period.z.std(), by_period["size"].mean(), by_period["size"].std()], nan=1)
    losses = {
        name: float(np.mean([held.loss(held.prediction(name, config.params).quantiles) for held in holdouts]))
        for name in job_members(settings)
    }
    found = {
        "expected": ExpectedErrors(error=mean_scaled_error(scored.forest_error.to_numpy()), z=usual.tolist()),
        "correlation": fit_correlation(scored, holdouts[-1].rows.panel.attributes, settings),
        "losses": losses,
    }
    return config.model_copy(update=found)


def _estimate_mean_bias(config: EnsembleConfig, holdouts: Sequence[Holdout]) -> float:
    """The mean's bias in standard deviations, as far as the folds agree on it."""
    found = [(held.rows.actual, held.published(config)) for held in holdouts]
    shifts = [(actual - each.mean).sum() / each.std.sum() for actual, each in found if each.std.any()]
    if len(shifts) < 2:
        return 0.0
    variance = np.var(shifts, ddof=1) / len(shifts) + 1 / sum(
        len(np.unique(held.rows.cell)) for held in holdouts
    )
    size = sum(abs(each.mean).sum() for _, each in found) / sum(each.std.sum() for _, each in found)
    prior_variance = min(_PRIOR_BIAS, _PRIOR_RELATIVE_BIAS * size) ** 2
    return float(np.mean(shifts) * prior_variance / (prior_variance + variance))


def _errors(held: Holdout, config: EnsembleConfig) -> pd.DataFrame:
    rows, levels, found = held.rows, held.settings.levels, held.published(config)
    low, high = (found.quantiles[:, levels.index(level)] for level in (0.1, 0.9))
    table, forest = rows.table(AnchoredView), held.prediction("forest", config.params)
    return pd.DataFrame(
        {
            "series": rows.series,
            "origin": rows.origin,
            "step": rows.step,
            "error": rows.actual - found.mean,
            "spread": found.std,
            "z": metrics.standardised(rows.actual, found.mean, low, high),
            "forest_error": table.scaled(rows.actual) - table.scaled(forest.quantiles[:, levels.index(0.5)]),
        }
    )


def fit_factors(config: EnsembleConfig, holdouts: Sequence[Holdout]) -> dict[float, list[float]]:
    """For p10, p90 and the quantiles beyond, by band of steps: the factor on the distance from the median."""
    levels = holdouts[0].settings.levels
    quantiles = np.concatenate(
        [
            average(
                {name: held.prediction(name, config.params) for name in config.weights},
                config.weights,
                "quantiles",
            )
            for held in holdouts
        ]
    )
    median = quantiles[:, levels.index(0.5)]
    errors = np.concatenate([held.rows.actual for held in holdouts]) - median
    bands = np.concatenate([step_bands(held.rows.step) for held in holdouts])
    cells = np.concatenate([held.rows.cell for held in holdouts])
    folds = np.repeat(np.arange(len(holdouts)), [len(held.rows) for held in holdouts])
    prior_variance = _PRIOR_VARIANCE + _PRIOR_VARIANCE_OF_FEW / holdouts[-1].training.distinct_actuals

    def estimate(level: float, rows: np.ndarray, prior: float) -> float:
        """Moves from the prior as far as there are misses to learn from, and the folds agree."""
        offset, tail = quantiles[:, levels.index(level)] - median, min(level, 1 - level)
        if not (rows := rows & (offset != 0)).any():
            return prior
        parts = [rows, *(rows & (folds == fold) for fold in np.unique(folds[rows]))]
        pooled, *each = np.log(
            [np.quantile(errors[part] / offset[part], 1 - tail).clip(*_FACTOR_LIMITS) for part in parts]
        )
        between_folds = np.var(each) / max(len(each) - 1, 1)
        variance = max(between_folds, _SAMPLING_VARIANCE / (tail * len(np.unique(cells[rows]))))
        trust = prior_variance / (prior_variance + variance)
        return float(prior ** (1 - trust) * np.exp(trust * pooled))

    factors: dict[float, list[float]] = {}
    for level in (0.1, 0.9, *(level for level in levels if not 0.1 <= level <= 0.9)):
        inner = factors.get(0.1 if level < 0.5 else 0.9, [1.0])
        overall = estimate(level, bands >= 0, float(inner[-1]))
        factors[level] = [estimate(level, bands == band, overall) for band in range(bands.max() + 1)]
    # A few errors understate the next one, as Student's t has it.
    count = max(2, len(np.unique(cells)) / _PERIODS_ALIKE)
    widening = {level: stdtrit(count, level) / ndtri(level) * np.sqrt(1 + 1 / count) for level in factors}
    return {level: (widening[level] * np.array(by_band)).tolist() for level, by_band in factors.items()}


def band_misses(scored: pd.DataFrame) -> pd.DataFrame:
    """By forecast beside its actual: whether each of p10 and p90 is judged, and how far it counts as missed.

    A quantile that sits on zero says nothing. An actual exactly on the quantile, as counts often are, is half a miss.
    """
    found = {}
    for name, sign in (("p10", -1), ("p90", 1)):
        found[f"{name}_judged"] = judged = (scored[name] != scored.p50) & (scored[name] != 0)
        found[f"{name}_missed"] = judged * (np.sign(sign * (scored.actual - scored[name])) + 1) / 2
    return pd.DataFrame(found)


def recalibrated(config: EnsembleConfig, sums: pd.DataFrame) -> EnsembleConfig:
    """Widen each side of the intervals where live actuals fell outside too often, and narrow it where too rarely.

    `sums` are those of `band_misses`, with their `target_time` and `step`.
    """
    factors = dict(config.calibration)
    for name, side in (("p10", 0.1), ("p90", 0.9)):
        bands = step_bands(sums.step.to_numpy(), len(factors[side]))
        periods = sums.groupby([bands, sums.target_time])[[f"{name}_missed", f"{name}_judged"]].sum()
        total = (periods[f"{name}_missed"] / periods[f"{name}_judged"] - 0.1).groupby(level=0).sum()
        total = total.reindex(range(len(factors[side])), fill_value=0).clip(-_MOST_MISSES, _MOST_MISSES)
        change = np.exp(_LEARNING_RATE * total.to_numpy())
        for level in (level for level in factors if (level < 0.5) == (side < 0.5)):
            factors[level] = (change * factors[level]).clip(*_FACTOR_LIMITS).tolist()
    return config.model_copy(update={"calibration": factors})
