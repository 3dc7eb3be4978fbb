import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from forecasting_lib import ForestRegressor
from forecasting_lib.forest.shared import SharedForests
from forecasting_lib.forest.trees import prepare

X, Y = make_friedman1(1500, 20, noise=1, random_state=0)
EXTREMES = {
    "n_estimators": (1, 40),
    "max_depth": (1, 12),
    "min_samples_split": (2, 30),
    "max_leaf_nodes": (2, 60),
}


@parametrize_with_checks(
    [ForestRegressor(10), ForestRegressor(10, bootstrap=False, max_features=None)],
    # As in scikit-learn's own forest: repeated rows are drawn apart, and a weighted row is drawn whole.
    expected_failed_checks=lambda forest: (
        {"check_sample_weight_equivalence_on_dense_data": "bootstrap"} if forest.bootstrap else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "limits",
    [{}, {"max_depth": 4}, {"min_samples_leaf": 7}, {"min_samples_split": 0.1}, {"max_leaf_nodes": 17}],
    ids=str,
)
def test_a_tree_without_randomness_equals_scikit_learns(limits, seed):
    rng = np.random.default_rng(seed)
    rows, weight = rng.permutation(len(Y))[:240], rng.uniform(0.5, 2, 240)
    ours = ForestRegressor(1, bootstrap=False, **limits).fit(X[rows], Y[rows], weight)
    theirs = DecisionTreeRegressor(random_state=0, **limits).fit(X[rows], Y[rows], weight)
    assert len(ours.trees_.routes) == theirs.tree_.node_count
    np.testing.assert_allclose(ours.predict(X[rows]), theirs.predict(X[rows]))


def test_thresholds_equal_scikit_learns_on_unseen_rows():
    # Large leaves, because in tiny nodes several features give the same partition.
    ours = ForestRegressor(1, bootstrap=False, min_samples_leaf=15).fit(X[:250], Y[:250])
    theirs = DecisionTreeRegressor(min_samples_leaf=15).fit(X[:250], Y[:250])
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-5)


@pytest.mark.parametrize(
    "params", [{}, {"max_features": "sqrt"}, {"min_samples_leaf": 5, "max_samples": 0.5}], ids=str
)
@pytest.mark.parametrize(
    "features", [X, np.c_[(X * 4).round(), np.ones((len(X), 5))]], ids=["smooth", "ties"]
)
def test_forests_match_scikit_learns_error(features, params):
    def error(kind):
        forests = [kind(40, random_state=seed, **params).fit(features[:600], Y[:600]) for seed in range(5)]
        return np.mean([(forest.predict(features[600:]) - Y[600:]) ** 2 for forest in forests])

    assert error(ForestRegressor) == pytest.approx(error(RandomForestRegressor), rel=0.04)


def test_out_of_bag_score_is_near_the_held_out_one():
    forest = ForestRegressor(oob_score=True, random_state=0).fit(X[:800], Y[:800])
    assert forest.oob_score_ == pytest.approx(forest.score(X[800:], Y[800:]), abs=0.04)


def test_threads_and_pickling_change_nothing():
    one, three = (ForestRegressor(13, n_jobs=jobs, random_state=5).fit(np.tile(X, 4), Y) for jobs in (1, 3))
    assert np.array_equal(
        one.predict(np.tile(X, 4)), pickle.loads(pickle.dumps(three)).predict(np.tile(X, 4))
    )
    assert np.array_equal(one.feature_importances_, three.feature_importances_)


def test_missing_values_can_be_split_from_the_lowest():
    values = np.r_[np.full(3, np.nan), np.arange(2000.0)][:, None]
    forest = ForestRegressor(1, bootstrap=False).fit(values, np.isnan(values[:, 0]) * 1.0)
    assert forest.predict([[np.nan], [0], [-1e6]]).tolist() == [1, 0, 0]


@pytest.mark.parametrize(("scale", "offset"), [(2.0**100, 0), (2.0**-100, 0), (1, 2.0**20)])
def test_the_targets_units_do_not_matter(scale, offset):
    plain, moved = (
        ForestRegressor(5, min_samples_leaf=10, random_state=0).fit(X, y).predict(X)
        for y in (Y, Y * scale + offset)
    )
    np.testing.assert_allclose((moved - offset) / scale, plain, rtol=1e-6)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    searched=st.sets(st.sampled_from(list(EXTREMES))),
    growth=st.fixed_dictionaries(
        {
            "min_samples_leaf": st.integers(1, 6),
            "max_features": st.sampled_from([1.0, 3, "sqrt"]),
            "max_samples": st.sampled_from([None, 0.6]),
        }
    ),
    cache_bytes=st.sampled_from([0, 30_000, 2**30]),
    draw=st.data(),
)
def test_a_cut_equals_a_refit(searched, growth, cache_bytes, draw):
    features, target = X[:300].round(1), Y[:300].round()  # with ties in both
    extremes = {name: EXTREMES[name] for name in sorted(searched)}
    shared = SharedForests(prepare(features, target), X[300:400], extremes, cache_bytes=cache_bytes)
    for _ in range(3):
        params = {
            "n_estimators": 5,
            **growth,
            **{name: draw.draw(st.integers(*ends)) for name, ends in extremes.items()},
        }
        refit = ForestRegressor(random_state=7, **params).fit(features, target)
        assert np.array_equal(shared.predict(params, 7), refit.predict(X[300:400]))
        assert shared.cached_bytes <= cache_bytes
