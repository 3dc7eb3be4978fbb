"""What every member must do. The optional ones are tested where their extras are installed."""

import pickle
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.config import Settings
from forecasting_lib.features.rows import Rows
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members import DEFAULT_MEMBERS, job_members, make_member
from forecasting_lib.members.forest import DEFAULT_PARAMS
from forecasting_lib.panel import Panel
from forecasting_lib.periods import Periods

SERIES, DAYS, HORIZON, CUTOFF = 6, 160, 7, 139
SMALL_CHRONOS = "chronos:amazon/chronos-bolt-tiny"


def needs(module, entry):
    missing = pytest.mark.skipif(find_spec(module) is None, reason=f"{module} is not installed")
    return pytest.param(entry, marks=[missing, pytest.mark.live])


@pytest.fixture(
    scope="module",
    params=[
        *DEFAULT_MEMBERS,
        "sklearn.linear_model:Ridge",
        "sklearn.tree:ExtraTreeRegressor",
        needs("torch", "lstm"),
        needs("chronos", SMALL_CHRONOS),
    ],
)
def entry(request):
    return request.param


@pytest.fixture(scope="module")
def panel():
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=DAYS + HORIZON, unit="us")
    price = rng.normal(0, 1, (SERIES, len(times))).astype(np.float32)
    level = 100 + 20 * np.sin(2 * np.pi * np.arange(DAYS) / 7) - 2 * price[:, :DAYS]
    values = (level + rng.normal(0, 3, level.shape)) * np.arange(1, SERIES + 1)[:, None]
    values[0, :30] = values[1, 50:53] = np.nan
    attributes = pd.DataFrame(index=pd.Index(list("abcdef"), name="series_id"))
    visits = rng.random(values.shape, np.float32)
    return Panel(Periods("D", times[0]), times, attributes, values, {"price": price}, {"visits": visits})


def fit(entry, panel, threads=1):
    options = {"trees": 16, "members": [] if entry in DEFAULT_MEMBERS else [entry]}
    settings = Settings(horizon=HORIZON, quantiles=[0.02, 0.33], model=options, threads=threads)
    before, name = (
        panel.span(0, CUTOFF + 1),
        entry if entry in DEFAULT_MEMBERS else [*job_members(settings)][-1],
    )
    spec = FeatureSpec.fit(before, settings)
    return make_member(name, settings, DEFAULT_PARAMS).fit(
        TrainingSet.sample(before, spec, settings, 3000)
    ), spec


def rows_of(panel, spec, origins=(CUTOFF, CUTOFF + HORIZON)):
    grid = np.meshgrid(np.arange(len(panel.ids)), origins, np.arange(1, HORIZON + 1), indexing="ij")
    return Rows(panel, spec, *(part.ravel() for part in grid))


@pytest.fixture(scope="module")
def case(entry, panel):
    member, spec = fit(entry, panel)
    return member, spec, member.predict(rows_of(panel, spec))


def assert_same(one, other, rtol=0.0):
    np.testing.assert_allclose(np.column_stack(one), np.column_stack(other), rtol=rtol, equal_nan=False)


def test_it_gives_a_sensible_distribution_in_the_targets_units(case, panel):
    _, spec, found = case
    actual = rows_of(panel, spec).actual
    assert found.quantiles.shape == (len(actual), 5)
    assert (np.diff(found.quantiles) >= 0).all()
    assert abs(found.mean / actual - 1).mean() < 0.06
    assert abs(found.quantiles[:, 3] / actual - 1).mean() < 0.06
    assert 0.55 < ((found.quantiles[:, 1] <= actual) & (actual <= found.quantiles[:, 4])).mean() < 0.99
    assert 0.5 < ((actual - found.mean) / found.std).std() < 2


def test_nothing_after_a_rows_origin_matters(case, panel):
    member, spec, _ = case
    later = np.arange(DAYS) > CUTOFF
    changed = replace(
        panel,
        values=np.where(later, 1e4, panel.values),
        past={"visits": np.where(later, 9, panel.past["visits"])},
        known={"price": np.where(np.arange(DAYS + HORIZON) > CUTOFF + HORIZON, 9, panel.known["price"])},
    )
    assert_same(*(member.predict(rows_of(each, spec, [CUTOFF])) for each in (panel, changed)))


def test_neither_the_order_of_the_series_nor_the_others_matter(case, panel):
    member, spec, found = case
    some = member.predict(rows_of(panel.take(np.array([4, 1])), spec))
    rows = np.arange(len(found.mean)).reshape(SERIES, -1)[[4, 1]].ravel()
    assert_same(some, [part[rows] for part in found], rtol=1e-4)


def test_multiplying_the_data_multiplies_the_prediction(entry, case, panel):
    scaled = replace(panel, values=panel.values * 3.7e-5)
    member, spec = fit(entry, scaled)
    assert_same([part / 3.7e-5 for part in member.predict(rows_of(scaled, spec))], case[2], rtol=1e-4)


def test_another_fit_with_more_threads_gives_the_same(entry, case, panel):
    member, spec = fit(entry, panel, threads=2)
    # Only a pretrained model's rounding depends on the threads.
    assert_same(member.predict(rows_of(panel, spec)), case[2], rtol=1e-4 * (entry == SMALL_CHRONOS))


def test_it_can_be_pickled_and_keeps_no_panel(case, panel):
    member, spec, found = case
    stored = pickle.dumps(member)
    assert b"Panel" not in stored
    assert_same(pickle.loads(stored).predict(rows_of(panel, spec)), found)
