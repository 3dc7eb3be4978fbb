"""Searches side by side, each judged on the latest dates, which none of them saw. Nothing is published."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting_lib import metrics
from forecasting_lib.config import Settings
from forecasting_lib.ensemble.calibration import calibrated
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.holdout import Holdout
from forecasting_lib.errors import DataError
from forecasting_lib.members import job_members
from forecasting_lib.members.forest import Forest
from forecasting_lib.optimizers import Params, Trial, winners
from forecasting_lib.panel import Panel
from forecasting_lib.tuning.tuner import Tuner

SEEDS = 5
# A search is unstable if its held-out loss differs by more than this share between seeds.
_UNSTABLE = 0.1
# A gain below this share is not worth changing a setting for.
_WORTHWHILE = 0.01
_TREE_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)
_FOREST_ALONE = "default forest"
_WEIGHTS_ONLY = "weights only"


@dataclass(frozen=True)
class Comparison:
    """`scores` and `convergence` are means over the seeds. The rest is of `best`."""

    scores: pd.DataFrame  # by method
    convergence: dict[str, pd.DataFrame]  # by stage: the best loss so far, by trial and optimizer
    best: Params  # by cross-validated loss
    members: pd.DataFrame  # by member: its weights, and its own losses
    by_tree_count: pd.Series
    held_out: pd.DataFrame  # by time: the sums of actuals and forecasts; NaN where there is no actual
    out_of_bag_error: float
    cross_validated_error: float
    importance: pd.Series

    @property
    def unstable(self) -> pd.Series:
        """The spreads that are too large to trust a single search."""
        return self.scores.spread[self.scores.spread > _UNSTABLE]

    @property
    def verdict(self) -> str:
        """What the weights and the forest's params each gain, and whether the optimizer matters."""
        losses = self.scores["held-out loss"]
        searches = losses.drop([_FOREST_ALONE, _WEIGHTS_ONLY])
        best, worst = searches.idxmin(), searches.idxmax()
        advice = "The optimizers are level, so `search.optimizer` need not change."
        if searches[best] < (1 - max(_WORTHWHILE, self.scores.spread[[best, worst]].max())) * searches[worst]:
            advice = f"{best} beats {worst} by more than their seeds differ."
        return (
            f"On the held-out dates, weighing the members {_effect(losses[_WEIGHTS_ONLY], losses[_FOREST_ALONE])}. "
            f"The best search for the forest's params, {best}, then {_effect(searches[best], losses[_WEIGHTS_ONLY])}. "
            + advice
        )


def _effect(loss: float, before: float) -> str:
    change = loss / before - 1 if before else 0.0
    if abs(change) < 0.0005:
        return "leaves the loss as it is"
    return f"{'lowers' if change < 0 else 'raises'} the loss by {abs(change):.1%}"


def compare(
    panel: Panel,
    settings: Settings,
    optimizers: Sequence[str],
    track: Callable[[list[str]], Iterable[str]] = iter,
) -> Comparison:
    """An optimizer is a name, or `coarse+fine` for a different one in each stage."""
    tuner = Tuner(panel, settings)
    if not (tuner.latest and tuner.objective("coarse") and (objective := tuner.objective("fine"))):
        raise DataError(f"{panel.length} periods are too few to search on and to hold some out.")
    held, alone = tuner.latest[0], EnsembleConfig(params=tuner.start)

    def with_params(params: Params) -> EnsembleConfig:
        return tuner.provisional.model_copy(update={"params": params})

    def judged(name: str, params: Params, trials: int) -> dict[str, object]:
        searched = {"method": name, "params": params, "trials": trials, "CV loss": objective([params]).mean()}
        return searched | _scores(held, with_params(params))

    alone_loss = np.mean([fold.loss(fold.published(alone).quantiles) for fold in tuner.searched])
    results = [
        {"method": _FOREST_ALONE, "params": tuner.start, "trials": 0, "CV loss": alone_loss}
        | _scores(held, alone),
        judged(_WEIGHTS_ONLY, tuner.start, 0),
    ]
    curves: dict[str, dict[str, pd.Series]] = {"coarse": {}, "fine": {}}
    for name in track(list(dict.fromkeys([*optimizers, "random", "grid"]))):
        searches = [tuner.search_both_stages(name, seed) for seed in range(SEEDS)]
        results += [
            judged(name, winners(each["fine"], 1)[0], sum(map(len, each.values()))) for each in searches
        ]
        for stage, by_name in curves.items():
            by_name[name] = _best_so_far([each[stage] for each in searches])
    table = pd.DataFrame(results)
    by_method, best = table.groupby("method", sort=False), table.params[table["CV loss"].idxmin()]
    spread = by_method["held-out loss"].agg(np.ptp) / by_method["held-out loss"].mean()

    config, predict = calibrated(with_params(best), tuner.searched), tuner.candidates(held)
    forest = Forest(held.settings, best).fit(held.training)
    by_tree_count = {
        count: held.truth.loss(predict(best | {"n_estimators": count})[:, None], [0.5])
        for count in _TREE_COUNTS
    }
    return Comparison(
        by_method.mean(numeric_only=True).assign(spread=spread.fillna(0)),
        {stage: pd.DataFrame(by_name) for stage, by_name in curves.items()},
        best,
        _members(held, config),
        pd.Series(by_tree_count),
        _sums(held, config),
        forest.out_of_bag_error,
        config.expected.error or 0.0,
        pd.Series(forest.importance).sort_values(ascending=False),
    )


def _scores(held: Holdout, config: EnsembleConfig) -> dict[str, float]:
    """Squared errors are of the published `forecast`, and absolute ones of p50."""
    found, actual = held.published(config), held.rows.actual
    median = found.quantiles[:, held.settings.levels.index(0.5)]
    return {
        "held-out loss": held.loss(found.quantiles),
        "MSE": metrics.mse(actual, found.mean),
        "RMSE": metrics.rmse(actual, found.mean),
        "MAE": metrics.mae(actual, median),
        "MAPE": metrics.mape(actual, median),
        "R²": metrics.r2(actual, found.mean),
    }


def _best_so_far(searches: list[list[Trial]]) -> pd.Series:
    """By trial, the mean over searches. One that has stopped keeps its best loss."""
    losses = pd.DataFrame([[trial.loss for trial in trials] for trials in searches]).T
    return losses.cummin().ffill().mean(axis=1).set_axis(losses.index + 1)


def _members(held: Holdout, config: EnsembleConfig) -> pd.DataFrame:
    rows = {
        name: {
            "weight": config.weights.get(name, 0.0),
            "weight in the mean": config.mean_weights.get(name, 0.0),
            "CV loss": config.losses[name],
            "held-out loss": held.loss(held.prediction(name, config.params).quantiles),
        }
        for name in job_members(held.settings)
    }
    return pd.DataFrame(rows).T.rename_axis("member").sort_values("weight", ascending=False)


def _sums(held: Holdout, config: EnsembleConfig) -> pd.DataFrame:
    """Each series and period counts once, with its latest forecast."""
    rows = held.rows
    cells = pd.DataFrame({"actual": rows.actual, "forecast": held.published(config).mean})
    sums = cells.groupby([rows.time, rows.series]).last().groupby(level=0).sum()
    every_period = np.arange(rows.time.min(), rows.time.max() + 1)
    return sums.reindex(every_period).set_axis(rows.panel.times[every_period])
