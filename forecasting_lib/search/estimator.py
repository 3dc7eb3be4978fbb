"""`SwarmSearchCV`."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import TimeSeriesSplit, check_cv
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils._param_validation import HasMethods, Interval
from sklearn.utils.validation import _num_samples, check_is_fitted

from forecasting_lib.errors import ConfigError, DataError, suggestion
from forecasting_lib.forest.regressor import ForestRegressor, seed_of
from forecasting_lib.forest.shared import CACHE_BYTES
from forecasting_lib.optimizers import Params, Space, Stage, Trial, winners
from forecasting_lib.optimizers.stages import Objective
from forecasting_lib.search.objectives import Split, can_share, refit_loss, refitting, sharing

_COARSE_FOLDS = 3


class SwarmSearchCV(RegressorMixin, MetaEstimatorMixin, BaseEstimator):
    """Tunes a regressor with a swarm. A `ForestRegressor` is scored by cutting shared forests; others are refitted.

    Parameters
    ----------
    estimator
        A scikit-learn regressor or pipeline.
    space
        By parameter: `(low, high)`, `(low, high, "log")` or a list of choices.
    optimizer
        `pso`, `iso`, `sabo`, `ssa`, `random`, `grid`, or an `Optimizer` class. A pair gives a coarse stage (the last
        three folds, the later half of their rows) and a fine one around its winners, with half of `iterations` each.
    population, iterations
        The swarm's size, and how often it moves.
    patience
        Iterations without a gain that end a stage. None never stops early.
    cv
        A number of expanding folds in row order, or any scikit-learn splitter.
    scoring, refit, n_jobs, random_state
        As in scikit-learn's `RandomizedSearchCV`.
    start
        Params to try first, such as an earlier search's best.
    cache_bytes
        The most memory that shared forests may hold.

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_, n_splits_
        As in scikit-learn.
    cv_results_
        A row for each evaluation, repeats included, with its `stage` and `iteration`.
    """

    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods(["fit", "predict"])],
        "space": [Mapping],
        "optimizer": [str, callable, tuple, list],
        "population": [Interval(Integral, 2, None, closed="left")],
        "iterations": [Interval(Integral, 1, None, closed="left")],
        "patience": [Interval(Integral, 1, None, closed="left"), None],
        "cv": ["cv_object"],
        "scoring": [str, callable, None],
        "cache_bytes": [Interval(Integral, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any,
        space: Mapping[str, Any],
        *,
        optimizer: Any = "pso",
        population: int = 20,
        iterations: int = 40,
        patience: int | None = None,
        cv: Any = 5,
        scoring: Any = None,
        start: Sequence[Params] = (),
        refit: bool = True,
        cache_bytes: int = CACHE_BYTES,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.space = space
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations
        self.patience = patience
        self.cv = cv
        self.scoring = scoring
        self.start = start
        self.refit = refit
        self.cache_bytes = cache_bytes
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._validate_params()
        if y is None:
            raise DataError("SwarmSearchCV requires y to be passed, but the target y is None.")
        space, seed, estimator = Space(self.space), seed_of(self.random_state), clone(self.estimator)
        for name in space.axes.keys() - (known := estimator.get_params()).keys():
            raise ConfigError(
                f"{type(estimator).__name__} has no parameter {name!r}. {suggestion(name, known)}"
            )
        if isinstance(estimator, ForestRegressor):
            # Candidates share trees only under one seed, and the winner must be the forest that was scored.
            own = estimator.random_state
            estimator.random_state = seed if own is None else seed_of(own)
        X, y, groups = indexable(X, y, groups)
        if (rows := _num_samples(X)) < 3:
            raise DataError(f"Too few rows to cross-validate: n_samples={rows}.")
        cv = TimeSeriesSplit(self.cv or 5) if isinstance(self.cv, Integral | None) else check_cv(self.cv)
        splits = [(np.asarray(train), np.asarray(test)) for train, test in cv.split(X, y, groups)]

        def objective(folds: list[Split]) -> Objective:
            scored = (estimator, X, y, folds, self.scoring, self.n_jobs)
            if can_share(estimator, space):
                return sharing(*scored, space=space, cache_bytes=self.cache_bytes)
            return refitting(*scored)

        coarse: list[Trial] = []
        if isinstance(self.optimizer, tuple | list):
            first, second = (
                Stage(name, self.population, max(1, self.iterations // 2), self.patience, seed)
                for name in self.optimizer
            )
            cheap = [(train[len(train) // 2 :], test) for train, test in splits[-_COARSE_FOLDS:]]
            coarse = first.run(objective(cheap), space, self.start)
            fine = second.refine(objective(splits), space, coarse, self.start)
        else:
            only = Stage(self.optimizer, self.population, self.iterations, self.patience, seed)
            fine = only.run(objective(splits), space, self.start)
        if not winners(fine):
            for split in splits:  # raises the cause, if it was an error
                refit_loss(fine[0].params, estimator, X, y, split, self.scoring)
            raise DataError("No candidate had a finite score.")

        self.cv_results_, self.n_splits_ = _results(coarse, fine), len(splits)
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        if self.refit:
            self.best_estimator_ = estimator.set_params(**clone(self.best_params_, safe=False)).fit(X, y)
            for name in ("n_features_in_", "feature_names_in_"):
                if hasattr(estimator, name):
                    setattr(self, name, getattr(estimator, name))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict(X)

    def score(self, X: Any, y: Any) -> float:
        """The best estimator's score, by `scoring`."""
        check_is_fitted(self, "best_estimator_")
        return check_scoring(self.best_estimator_, self.scoring)(self.best_estimator_, X, y)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan, tags.input_tags.sparse = (
            inner.input_tags.allow_nan,
            inner.input_tags.sparse,
        )
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags


def _results(coarse: list[Trial], fine: list[Trial]) -> dict[str, Any]:
    """A row per evaluation. Coarse scores are not comparable with fine ones, so they all rank last."""
    trials, folds = coarse + fine, len(fine[0].fold_losses)
    losses = np.array([trial.loss for trial in trials])
    ranked = np.where(np.isfinite(losses) & (np.arange(len(trials)) >= len(coarse)), losses, np.inf)
    by_fold = -np.array([(np.nan,) * (folds - len(t.fold_losses)) + t.fold_losses for t in trials])
    return {
        "params": [trial.params for trial in trials],
        **{f"param_{name}": [trial.params[name] for trial in trials] for name in fine[0].params},
        "stage": np.repeat(["coarse", "fine"], [len(coarse), len(fine)]),
        "iteration": np.array([trial.iteration for trial in trials]),
        **{f"split{fold}_test_score": by_fold[:, fold] for fold in range(folds)},
        "mean_test_score": -losses,
        "std_test_score": np.ma.masked_invalid(by_fold).std(axis=1).filled(np.nan),
        "rank_test_score": rankdata(ranked, method="min"),
    }
