import numpy as np
import pandas as pd
import pytest

from tests.projects import fitted, sales


@pytest.fixture(scope="module")
def case():
    """Shops in regions. A region's shops share most of their noise."""
    rows = sales(400, days=154, noise=2)
    region = np.arange(len(rows)) % 400 // 4
    shared = np.random.default_rng(1).normal(0, 0.08, (154, 100))[np.arange(len(rows)) // 400, region]
    rows = rows.assign(region=region.astype(str), units=rows.units * (1 + shared)).assign(
        region=lambda rows: "r" + rows.region
    )
    options = {
        "static": "region",
        "totals": {"periods": 3, "groups": "region"},
        "model": {"rows": 30_000},
        "tune": False,
    }
    model = fitted(rows, 14, as_of="2024-05-19", **options)
    return rows[rows.date > "2024-05-19"], model.predict(), model.predict_totals()


def test_expected_values_add_up(case):
    _, forecast, totals = case
    for level in ("series", "region", "all"):
        own = totals[totals.level == level]
        assert own.forecast[own.periods == 14].sum() == pytest.approx(forecast.forecast.sum(), rel=1e-12)
        assert own.forecast[own.periods == 3].sum() == pytest.approx(
            forecast.forecast[forecast.step <= 3].sum(), rel=1e-12
        )


def test_quantiles_are_not_sums_of_quantiles(case):
    _, forecast, totals = case
    lead_time = totals.query("level == 'series' and periods == 14")
    assert (lead_time.p90 - lead_time.p10).sum() < 0.6 * (forecast.p90 - forecast.p10).sum()


@pytest.mark.parametrize(
    ("level", "column", "periods"), [("series", "shop", 14), ("series", "shop", 3), ("region", "region", 1)]
)
def test_intervals_hold_four_in_five(case, level, column, periods):
    later, _, totals = case
    own = totals[(totals.level == level) & (totals.periods == periods)]
    wide = later.groupby([column, "date"]).units.sum().unstack()
    actual = pd.Series(
        [wide.loc[row.group_id, row.first_time : row.last_time].sum() for row in own.itertuples()], own.index
    )
    assert actual.between(own.p10, own.p90).mean() == pytest.approx(0.8, abs=0.08)
