"""The members' weights, from their out-of-sample predictions."""

from collections.abc import Callable, Sequence

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.ensemble.config import ONLY_SEASONAL_NAIVE, EnsembleConfig, Weights
from forecasting_lib.ensemble.holdout import Holdout
from forecasting_lib.members import job_members, make_member
from forecasting_lib.optimizers import Params, Space, Stage, winners

# With this many actuals to learn from, the prior lies halfway between that for few and that for many. Tuned.
_HALFWAY_ACTUALS = 1500
# What the squared distance from the prior weights costs, as a share of the loss. Tuned: a few folds are so noisy
# that the weights which are best on them do worse afterwards.
_SHRINKAGE = 0.15
# Seasonal naive is published unless the ensemble beats it by this share.
_NAIVE_MARGIN = 0.01
# The swarm gives each member a whole number of parts, up to this many. So tiny weights, which would each cost a
# fit in every run, do not arise.
_PARTS = 20
_ITERATIONS = 25
# More rows of a fold than this would not change the weights.
_MOST_ROWS = 4000


def prior_weights(settings: Settings, actuals: int) -> Weights:
    """The weights that are best across data sets, for members that learn from this many actuals."""
    plenty = actuals / (actuals + _HALFWAY_ACTUALS)
    priors = {name: make_member(name, settings, {}).prior_weight for name in job_members(settings)}
    return _shares({name: (1 - plenty) * prior.few + plenty * prior.many for name, prior in priors.items()})


def default_config(settings: Settings, params: Params, actuals: int) -> EnsembleConfig:
    """For a run that has no search to go by."""
    weights = prior_weights(settings, actuals)
    return EnsembleConfig(params=params, weights=weights, mean_weights=weights)


def fit_weights(holdouts: Sequence[Holdout], params: Params) -> tuple[Weights, Weights]:
    """The weights for the quantiles, by the job's loss, and those for the mean, by scaled squared errors."""
    settings, names = holdouts[0].settings, list(job_members(holdouts[0].settings))
    folds = [held.stacked(names, params, _MOST_ROWS) for held in holdouts]
    median = settings.levels.index(0.5)

    def loss(weights: np.ndarray) -> float:
        return sum(
            truth.loss(np.tensordot(weights, found.quantiles, 1), settings.levels) for truth, found in folds
        )

    def loss_of_median(weights: np.ndarray) -> float:
        return sum(
            truth.loss((weights @ found.quantiles[..., median])[:, None], [0.5]) for truth, found in folds
        )

    def loss_of_mean(weights: np.ndarray) -> float:
        return sum(truth.squared_loss(weights @ found.mean) for truth, found in folds)

    def vector(weights: Weights) -> np.ndarray:
        return np.array([weights.get(name, 0.0) for name in names])

    prior = vector(prior_weights(settings, holdouts[-1].training.distinct_actuals))
    # The member whose params are searched always keeps a part, so that a later search can judge them.
    space = Space({name: (int(make_member(name, settings, params).is_tuned), _PARTS) for name in names})
    weights = _minimise(loss, space, prior)
    if loss_of_median(vector(weights)) >= (1 - _NAIVE_MARGIN) * loss_of_median(vector(ONLY_SEASONAL_NAIVE)):
        return ONLY_SEASONAL_NAIVE, ONLY_SEASONAL_NAIVE
    return weights, _minimise(loss_of_mean, space, vector(weights))


def _shares(parts: Params) -> Weights:
    total = sum(parts.values())
    return {name: part / total for name, part in parts.items() if part}


def _minimise(loss: Callable[[np.ndarray], float], space: Space, prior: np.ndarray) -> Weights:
    negligible = 1e-6 * loss(prior) or 1.0

    def penalised(parts: Params) -> float:
        weights = np.array(list(parts.values())) / sum(parts.values())
        return np.log(loss(weights) + negligible) + _SHRINKAGE * np.square(weights - prior).sum()

    # The swarm starts from the prior, from each member alone, and from halfway between.
    points = [prior, *np.eye(len(prior)), *(prior + np.eye(len(prior)))]
    start = [dict(zip(space.axes, (_PARTS * point / point.max()).round(), strict=True)) for point in points]
    trials = Stage("pso", len(start), _ITERATIONS).run(
        lambda batch: np.array([penalised(parts) for parts in batch]), space, start
    )
    return _shares(next(iter(winners(trials, 1)), start[0]))
