"""Two ways to cross-validate candidates, with the same answers: refit each one, or cut shared forests."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_X_y

from forecasting_lib import metrics
from forecasting_lib.compiled import in_threads
from forecasting_lib.forest.regressor import FEATURES, ForestRegressor, seed_of
from forecasting_lib.forest.shared import SharedForests
from forecasting_lib.forest.trees import prepare
from forecasting_lib.optimizers import Params, Space
from forecasting_lib.optimizers.stages import Objective

Split = tuple[np.ndarray, np.ndarray]

# scikit-learn's scorers check their input on each call, which takes longer than cutting a forest.
_QUICK_LOSSES: dict[Any, Callable[[np.ndarray, np.ndarray], float]] = {
    "neg_mean_squared_error": metrics.mse,
    "neg_root_mean_squared_error": metrics.rmse,
    "neg_mean_absolute_error": metrics.mae,
    **dict.fromkeys(["r2", None], lambda actual, forecast: -metrics.r2(actual, forecast)),
}


def _or_nan(loss: Callable[..., float], params: Params, *args: Any) -> float:
    try:
        return loss(params, *args)
    except Exception as error:
        warnings.warn(f"{params} failed, and scores NaN: {error!r}", FitFailedWarning, stacklevel=2)
        return np.nan


def refit_loss(params: Params, estimator: Any, X: Any, y: Any, split: Split, scoring: Any) -> float:
    train, test = split
    model = clone(estimator).set_params(**clone(params, safe=False))
    model.fit(_safe_indexing(X, train), _safe_indexing(y, train))
    return -check_scoring(model, scoring)(model, _safe_indexing(X, test), _safe_indexing(y, test))


def refitting(
    estimator: Any, X: Any, y: Any, splits: Sequence[Split], scoring: Any, n_jobs: int | None
) -> Objective:
    return lambda candidates: np.array(
        Parallel(n_jobs)(
            delayed(_or_nan)(refit_loss, params, estimator, X, y, split, scoring)
            for params in candidates
            for split in splits
        )
    )


class _Candidate(ForestRegressor):
    """What a scorer is given. It is really fitted only if the scorer wants more than the test predictions."""

    train: tuple[Any, Any]
    test: tuple[Any, np.ndarray]

    @cached_property
    def _refitted(self) -> ForestRegressor:
        return ForestRegressor(**self.get_params()).fit(*self.train)

    def predict(self, X: Any) -> np.ndarray:
        return self.test[1] if X is self.test[0] else self._refitted.predict(X)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_"):
            return getattr(self._refitted, name)
        raise AttributeError(name)

    def __sklearn_is_fitted__(self) -> bool:
        return True


def can_share(estimator: Any, space: Space) -> bool:
    """Whether this is our forest, and valid all over the space. Refitting reports the invalid candidates."""
    if type(estimator) is not ForestRegressor:
        return False
    ends = [{name: end} for name, values in space.extremes.items() for end in values]
    try:
        for params in [*ends, *(end | {"bootstrap": False} for end in ends if {"bootstrap": False} in ends)]:
            ForestRegressor(**vars(estimator) | params).check_params()
    except TypeError, ValueError:
        return False
    return True


def sharing(
    forest: ForestRegressor,
    X: Any,
    y: Any,
    splits: Sequence[Split],
    scoring: Any,
    n_jobs: int | None,
    *,
    space: Space,
    cache_bytes: int,
) -> Objective:
    features, target = check_X_y(X, y, y_numeric=True, **FEATURES)
    fixed, scorer = forest.get_params(), check_scoring(forest, scoring)
    quick_loss = _QUICK_LOSSES.get(scoring)

    def fold_loss(train: np.ndarray, test: np.ndarray) -> Callable[[Params], float]:
        forests = SharedForests(
            prepare(features[train], target[train]),
            features[test],
            space.extremes,
            cache_bytes=cache_bytes // len(splits),
            n_jobs=max(1, effective_n_jobs(n_jobs) // len(splits)),
        )
        actual = target[test]
        train_rows, test_rows = ((_safe_indexing(X, rows), _safe_indexing(y, rows)) for rows in (train, test))

        def loss(candidate: Params) -> float:
            params = fixed | candidate
            predicted = forests.predict(params, seed_of(params["random_state"]))
            if quick_loss:
                return quick_loss(actual, predicted)
            model = _Candidate(**params)
            model.train, model.test = train_rows, (test_rows[0], predicted)
            return -scorer(model, *test_rows)

        return loss

    # Later folds are larger. Starting with them keeps the threads evenly busy.
    folds = [fold_loss(*split) for split in reversed(splits)]
    return lambda candidates: np.transpose(
        in_threads(lambda loss: [_or_nan(loss, params) for params in candidates], folds, n_jobs)[::-1]
    )
