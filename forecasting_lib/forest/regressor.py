"""The forest as a scikit-learn estimator."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from forecasting_lib.forest.params import resolve
from forecasting_lib.forest.trees import grow, predict, predict_out_of_bag, prepare

FEATURES: dict[str, Any] = {"dtype": np.float32, "order": "C", "ensure_all_finite": "allow-nan"}


class ForestRegressor(RegressorMixin, BaseEstimator):
    """A random forest with the parameters of scikit-learn's `RandomForestRegressor`, for one dense target.

    Each feature is reduced to 256 bins, and a missing value counts as lower than any other.
    `sample_weight` multiplies a row's weight in each bootstrap sample.

    Parameters
    ----------
    n_estimators
        The number of trees.
    max_depth, max_leaf_nodes
        Limits on each tree. None sets no limit.
    min_samples_split, min_samples_leaf
        The fewest rows in a node that is split, and in a leaf: a count, or a share of all rows.
    max_features
        The features tried at each split: a count, a share, `sqrt` or `log2`.
    bootstrap, max_samples
        Whether each tree draws its rows with replacement, and how many: a count or a share.
    oob_score
        Whether to compute `oob_prediction_` and their R², `oob_score_`.
    n_jobs
        Threads. They do not change the result.
    random_state
        The seed.
    """

    _parameter_constraints: ClassVar = RandomForestRegressor._parameter_constraints | {
        "oob_score": ["boolean"]
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        max_samples: float | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.max_samples = max_samples
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check_params(self) -> None:
        self._validate_params()
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise ValueError("oob_score and max_samples need bootstrap=True.")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check_params()
        X, y = validate_data(self, X, y, y_numeric=True, **FEATURES)
        weight = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if not weight.any():
            raise ValueError("sample_weight is zero for every row.")
        used = slice(None) if weight.all() else weight > 0
        data = prepare(X[used], y[used], weight[used], n_jobs=self.n_jobs)
        growth, cut = resolve(vars(self), data, len(data.target), seed_of(self.random_state))
        self.trees_ = grow(data, growth, cut, range(self.n_estimators), self.n_jobs)
        if self.oob_score:
            self.oob_prediction_ = (
                predict(self.trees_, X, self.n_jobs) if not weight.all() else np.empty(len(y))
            )
            self.oob_prediction_[used] = predict_out_of_bag(self.trees_, data, growth, X[used])
            scored = ~np.isnan(self.oob_prediction_)
            self.oob_score_ = r2_score(y[scored], self.oob_prediction_[scored])
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return predict(self.trees_, validate_data(self, X, reset=False, **FEATURES), self.n_jobs)

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.trees_.feature_shares

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def seed_of(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
