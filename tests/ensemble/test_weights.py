import numpy as np
import pytest

from forecasting_lib.config import Settings
from forecasting_lib.ensemble.weights import prior_weights
from forecasting_lib.members.point import PointMember
from tests.projects import fitted, sales


class Oracle(PointMember):
    """Reads the answer from a covariate."""

    def median(self, rows):
        return rows.table(self.view).scaled(rows.panel.known["answer"][rows.series, rows.time].astype(float))


class Doubler(PointMember):
    def median(self, rows):
        return rows.table(self.view).scaled(2 * rows.panel.values[rows.series, rows.origin])


def test_a_good_member_gains_weight_and_a_bad_one_is_not_even_fitted():
    rows = sales(days=127, noise=10)
    model = fitted(
        rows.assign(answer=rows.units),
        as_of="2024-04-29",
        known_future="answer",
        tune=False,
        model={"members": [Oracle, Doubler]},
    )
    weights = model.members_.set_index("member").weight
    assert (weights["Oracle"] > 0.9, weights["Doubler"]) == (True, 0)
    assert "Doubler" not in model.model_.members


def test_few_actuals_favour_the_simple_members():
    few, many = (prior_weights(Settings(horizon=7), actuals) for actuals in (100, 100_000))
    assert few["smoothing"] > 0.25 > 0.01 > many["smoothing"]
    assert sum(few.values()) == pytest.approx(1)


def test_the_mean_of_lumpy_demand_is_not_cut_off_at_p90():
    rows, sizes, chances = sales(200, days=100), [0, 1, 2, 50], [0.5, 0.28, 0.16, 0.06]
    rows = rows.assign(units=np.random.default_rng(0).choice(sizes, len(rows), p=chances))
    forecast = fitted(rows, tune=False, model={"rows": 15_000}).predict()
    assert forecast.forecast.mean() == pytest.approx(rows.units.mean(), rel=0.12)
