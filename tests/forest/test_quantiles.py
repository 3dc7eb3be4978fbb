import numpy as np
import pytest

from forecasting_lib.forest.binning import bin_features
from forecasting_lib.forest.params import resolve
from forecasting_lib.forest.quantiles import PICKS, QuantileForest
from forecasting_lib.forest.trees import apply, grow, prepare


@pytest.mark.parametrize("seed", range(3))
def test_the_distribution_is_that_of_the_training_rows_in_the_same_leaves(seed):
    rng, levels = np.random.default_rng(seed), np.array([0.103, 0.503, 0.903])
    features, queries = rng.normal(size=(2, 100, 3)).astype(np.float32)
    target, weight = features[:, 0] + rng.normal(size=100), rng.uniform(0.5, 2, 100)
    data = prepare(features, target)
    params = {"min_samples_leaf": 5, "max_features": 0.5, "bootstrap": False}
    trees = grow(data, *resolve(params, data, 100, seed), range(8), members=True)
    quantiles, mean, std = QuantileForest.of(trees, target, target**2, weight).predict(queries, levels)

    together = apply(trees, queries)[:, :, None] == apply(trees, features)[:, None]
    chances = (together / together.sum(axis=2, keepdims=True)).mean(axis=0)
    for row, own in enumerate(chances):
        # A leaf's picks are within one pick of its members' distribution, and the trees' offsets even that out.
        low, high = (
            np.quantile(target, levels + side * 0.4 / PICKS, weights=own, method="inverted_cdf")
            for side in (-1, 1)
        )
        assert ((low <= quantiles[row]) & (quantiles[row] <= high)).all()
        expected = np.average(target**2, weights=own * weight)
        spread = np.average((target**2 - expected) ** 2, weights=own * weight) ** 0.5
        assert (mean[row], std[row]) == pytest.approx((expected, spread), rel=1e-3)


def test_bins_keep_the_order_and_lose_nothing_of_few_values():
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.integers(0, 200, 5000), rng.lognormal(size=5000)]).astype(np.float32)
    codes = bin_features(features).codes
    np.testing.assert_array_equal(codes[:, 0], np.unique(features[:, 0], return_inverse=True)[1])
    assert (np.diff(codes[features[:, 1].argsort(), 1].astype(int)) >= 0).all()
    assert np.ptp(np.bincount(codes[:, 1])) <= 2
