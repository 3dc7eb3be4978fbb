from importlib.util import find_spec

import numpy as np
import pytest
from scipy.special import ndtri
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from forecasting_lib import metrics
from forecasting_lib.errors import ConfigError
from forecasting_lib.members.network import LEVELS, Perceptron
from forecasting_lib.members.quantiles import from_quantiles
from tests.projects import fitted, sales


def test_the_networks_gradient_is_that_of_the_quantile_loss():
    rng = np.random.default_rng(0)
    inputs, target, perceptron = rng.normal(size=(50, 4)), rng.normal(size=50), Perceptron(4, rng)
    start = perceptron.parameters = rng.normal(0, 0.2, len(perceptron.parameters))
    gradient = perceptron.gradient(inputs, target)

    def loss(parameters):
        perceptron.parameters = parameters
        return metrics.pinball(target, perceptron.activations(inputs)[-1], LEVELS).sum() * len(LEVELS) / 2

    for direction in rng.normal(0, 1e-8, (5, len(start))):
        assert (loss(start + direction) - loss(start - direction)) / 2 == pytest.approx(
            gradient @ direction, rel=1e-3
        )


def test_a_normal_distribution_is_recovered_from_three_quantiles():
    given, wanted = [0.1, 0.5, 0.9], [0.01, 0.3, 0.9]
    found = from_quantiles(10 + 2 * ndtri([given]), given, wanted)
    np.testing.assert_allclose(found.quantiles, 10 + 2 * ndtri([wanted]))
    assert (found.mean[0], found.std[0]) == pytest.approx((10, 2), rel=0.04)


def test_regressors_join_by_import_path_and_as_objects():
    members = ["sklearn.linear_model:Ridge", make_pipeline(StandardScaler(), Ridge()), Ridge(), Ridge(100)]
    losses = fitted(sales(), model={"members": members}, tune=False).members_.set_index("member").loss
    names = ["sklearn.linear_model:Ridge", "Pipeline", "Ridge", "Ridge #2"]
    assert (losses[names] < 1.3 * losses["seasonal_naive"]).all()
    assert losses[names[0]] == losses["Ridge"] != losses["Ridge #2"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("lstn", "is not lstm, chronos"),
        ("sklearn.linear_model:Rigde", "cannot import"),
        ("sklearn.linear_model:LogisticRegression", "neither a scikit-learn regressor"),
        ("sklearn.ensemble:VotingRegressor", "needs arguments"),
        ("math:pi", "neither a scikit-learn regressor"),
    ],
)
def test_a_wrong_member_is_refused_by_name(entry, message):
    with pytest.raises(ConfigError, match=message):
        fitted(sales(), model={"members": [entry]}, tune=False)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "forecasting_lib.members.lstm", None)
    with pytest.raises(ConfigError, match=r"needs the extra `neural`"):
        fitted(sales(), model={"members": ["lstm"]}, tune=False)


@pytest.mark.live
@pytest.mark.skipif(find_spec("chronos") is None, reason="the extra `pretrained` is not installed")
def test_a_job_with_both_extras_searches_and_reuses(project):
    project.configure(model={"members": ["lstm", "chronos:amazon/chronos-bolt-tiny"]}).write(sales())
    for origin in ("2024-04-20", "2024-04-21"):
        project.run(origin)
    losses = project.table("members").set_index("member").loss
    assert project.published().decision.tolist() == ["search", "reuse"]
    assert (losses[["lstm", "chronos"]] < 1.3 * losses["seasonal_naive"]).all()


@pytest.mark.live
@pytest.mark.skipif(find_spec("chronos") is None, reason="the extra `pretrained` is not installed")
def test_chronos_2_uses_future_covariates():
    rows = sales(["a"], days=207).assign(heat=np.random.default_rng(0).normal(size=207))
    rows = rows.assign(units=(rows.units + 30 * rows.heat).clip(0))
    model = fitted(rows, as_of=rows.date[199], known_future="heat", model={"members": "chronos"}, tune=False)
    losses = model.members_.set_index("member").loss
    assert losses["chronos"] < 0.5 * losses["smoothing"]
