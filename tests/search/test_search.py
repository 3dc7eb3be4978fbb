import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from forecasting_lib import ForestRegressor, SwarmSearchCV
from forecasting_lib.optimizers import OPTIMIZERS

X, Y = make_friedman1(200, noise=1, random_state=0)
SPACE = {
    "n_estimators": (5, 50),
    "max_depth": [2, 5, None],
    "min_samples_leaf": (1, 8),
    "max_leaf_nodes": [4, 20, None],
}
SMALL = {"population": 4, "iterations": 3}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        SwarmSearchCV(ForestRegressor(10), {"max_depth": (5, 9)}, population=2, iterations=2, cv=2),
        SwarmSearchCV(Ridge(), {"alpha": (0.1, 1.0)}, population=2, iterations=2, cv=2),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def by_size(model, X, y):
    return model.score(X, y) - 1e-4 * len(model.trees_.routes) - 1e-3 * model.n_estimators


@pytest.mark.parametrize(
    "scoring",
    [None, "neg_root_mean_squared_error", "neg_mean_absolute_error", "neg_median_absolute_error", by_size],
)
def test_shared_scores_equal_refits_on_time_ordered_folds(scoring):
    frame = pd.DataFrame(X).add_prefix("x")
    search = SwarmSearchCV(ForestRegressor(random_state=3), SPACE, scoring=scoring, **SMALL).fit(frame, Y)
    results = pd.DataFrame(search.cv_results_)
    assert len(results) == 12
    for row in results.itertuples():
        refits = cross_val_score(
            ForestRegressor(random_state=3, **row.params), frame, Y, cv=TimeSeriesSplit(5), scoring=scoring
        )
        assert (row.mean_test_score, row.split0_test_score) == pytest.approx((refits.mean(), refits[0]))
    assert search.best_score_ == results.mean_test_score.max()


def test_our_forest_is_fitted_only_for_the_winner(monkeypatch):
    fits, fit = [], ForestRegressor.fit
    monkeypatch.setattr(ForestRegressor, "fit", lambda *args: fits.append(1) or fit(*args))
    SwarmSearchCV(ForestRegressor(), SPACE, scoring="neg_median_absolute_error", **SMALL).fit(X, Y)
    assert len(fits) == 1


def test_threads_and_evictions_change_nothing():
    plain, squeezed = (
        SwarmSearchCV(ForestRegressor(), SPACE, **SMALL, **options).fit(X, Y).cv_results_["mean_test_score"]
        for options in ({}, {"n_jobs": 2, "cache_bytes": 50_000})
    )
    assert np.array_equal(plain, squeezed)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_two_stages_pick_from_the_fine_one(name):
    search = SwarmSearchCV(ForestRegressor(), SPACE, optimizer=(name, name), population=6, iterations=4).fit(
        X, Y
    )
    results = pd.DataFrame(search.cv_results_)
    coarse, fine = (results[results.stage == stage] for stage in ("coarse", "fine"))
    assert search.best_score_ == fine.mean_test_score.max()
    assert fine.params.iloc[0] == coarse.params[coarse.mean_test_score.idxmax()]
    assert coarse.split0_test_score.isna().all()


def test_a_pipeline_is_refitted_in_parallel():
    pipeline = make_pipeline(StandardScaler(), Ridge())
    search = SwarmSearchCV(
        pipeline, {"ridge__alpha": (1e-3, 1e5, "log")}, n_jobs=2, population=6, iterations=4
    ).fit(X, Y)
    assert search.best_params_["ridge__alpha"] < 100
    assert search.score(X, Y) > 0.6


def test_failing_candidates_are_reported_and_passed_over():
    with pytest.warns(FitFailedWarning, match="min_samples_leaf"):
        search = SwarmSearchCV(ForestRegressor(5), {"min_samples_leaf": [-1, 2]}, **SMALL).fit(X, Y)
    assert search.best_params_ == {"min_samples_leaf": 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": {"max_dept": (1, 3)}}, "'max_depth'"),
        ({"optimizer": "psoo"}, "'pso'"),
        ({"population": 1}, "population"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SwarmSearchCV(ForestRegressor(), **{"space": SPACE} | options).fit(X, Y)
