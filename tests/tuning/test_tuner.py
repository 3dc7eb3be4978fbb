import numpy as np
import pandas as pd
import pytest

from forecasting_lib.cv import time_folds
from forecasting_lib.ensemble.calibration import band_misses, recalibrated
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.holdout import FOLD_TREES
from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.forest.params import resolve
from forecasting_lib.forest.trees import grow, predict
from forecasting_lib.members.base import SEED
from forecasting_lib.members.forest import DEFAULT_PARAMS, Forest
from forecasting_lib.optimizers import OPTIMIZERS, Trial
from forecasting_lib.tuning.tuner import Tuner
from tests.projects import sales

STUMP = DEFAULT_PARAMS | {"max_depth": 1}


def tuner_of(project, rows, incumbent=None, **settings):
    return Tuner(project.configure(**settings).write(rows).panel(), project.job, incumbent)


@pytest.mark.parametrize("seed", range(30))
def test_folds_adjoin_end_with_the_data_and_leave_half_to_train_on(seed):
    length, horizon, series = np.random.default_rng(seed).integers(1, [2000, 100, 500])
    folds = time_folds(length, horizon, series, 4, 12)
    assert [fold.end for fold in folds] == [*(fold.cutoff for fold in folds[1:]), length - 1][: len(folds)]
    assert all(fold.end > fold.cutoff >= length // 2 - 1 for fold in folds)
    assert folds or length < 16


def test_the_search_never_sees_the_dates_that_judge_its_winner(project):
    rows = sales(days=200)
    tuner = tuner_of(project, rows)
    unseen = rows.date > tuner.panel.times[tuner.folds[-1].cutoff]
    other = tuner_of(project, rows.assign(units=rows.units.mask(unseen, rows.units * 3)))
    assert tuner.search_both_stages() == other.search_both_stages()


def test_a_fold_learns_nothing_from_after_its_cutoff(project):
    rows = sales(days=200)
    tuner = tuner_of(project, rows)
    later = rows.date > tuner.panel.times[tuner.folds[0].cutoff]
    one, other = (
        tuner.searched[0],
        tuner_of(project, rows.assign(units=rows.units.mask(later, rows.units * 3))).searched[0],
    )
    np.testing.assert_array_equal(*(held.training.rows.table(AnchoredView).matrix for held in (one, other)))
    np.testing.assert_array_equal(one.training.rows.actual, other.training.rows.actual)
    assert not np.array_equal(one.rows.actual, other.rows.actual)


def test_the_pipelines_cut_forests_equal_refits(project):
    tuner = tuner_of(project, sales())
    held = tuner.latest[0]
    params = {"max_depth": 7, "min_samples_split": 40, "min_samples_leaf": 12, "max_features": 0.15}
    forest = Forest(held.settings, params)
    residuals = forest.fit_linear(held.training)
    data, (base, inputs) = residuals.binned, forest.inputs(held.rows)
    trees = grow(data, *resolve(params, data, held.training.distinct_actuals, SEED), range(FOLD_TREES))
    refitted = held.rows.table(AnchoredView).unscaled(base + residuals.expanded(predict(trees, inputs)))
    np.testing.assert_allclose(tuner.candidates(held)(params), refitted, rtol=1e-9)


@pytest.mark.parametrize(
    ("incumbent", "challenger", "replaced"), [(STUMP, DEFAULT_PARAMS, True), (DEFAULT_PARAMS, STUMP, False)]
)
def test_a_challenger_must_also_win_on_the_latest_dates(project, incumbent, challenger, replaced):
    rows = sales(days=407).assign(heat=np.random.default_rng(0).normal(size=1221))
    rows = rows.assign(units=(rows.units * (1 + 0.5 * np.cos(3 * rows.heat))).where(rows.index < 1200))
    tuner = tuner_of(project, rows, incumbent, columns={"known_future": "heat"}, model={"rows": 10_000})
    verdict = tuner.conclude([Trial(0, challenger, 0.0, ())])
    assert (verdict.replaced, verdict.config.params) == (replaced, DEFAULT_PARAMS)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_optimizer_serves_in_both_stages(project, name):
    tuner = tuner_of(project, sales(), search={"optimizer": name, "population": 5, "iterations": 4})
    coarse = tuner.search_coarse([])
    fine = tuner.search_fine(coarse)
    assert len({repr(trial.params) for trial in coarse}) > 4
    assert np.isfinite([trial.loss for trial in coarse + fine]).all()


def test_each_loss_is_its_own_and_finite_beside_a_constant_series(project):
    rows = pd.concat([sales(), sales(["zero"]).assign(units=0)])
    losses = {
        name: tuner_of(project, rows, search={"loss": name}).objective("fine")([DEFAULT_PARAMS]).mean()
        for name in ("scaled", "mse", "rmse", "mae", "mape")
    }
    assert 0 < losses["mape"] < losses["scaled"] < losses["mae"] < losses["rmse"] < losses["mse"] < 200


@pytest.mark.parametrize(("days", "note"), [(15, "too short to search"), (40, "only 2 of 4 folds")])
def test_a_short_history_gets_fewer_folds_and_says_so(project, days, note):
    project.write(sales(days=days)).run()
    assert note in project.published().reason.item()


@pytest.mark.parametrize("spread", [0.5, 2.0])
def test_live_errors_bring_intervals_back_to_four_in_five(spread):
    rng, config = np.random.default_rng(0), EnsembleConfig()
    for day in range(250):
        rows = {"step": 1, "target_time": day, "p50": 10.0, "actual": rng.normal(10, spread, 100)}
        rows |= {
            "p10": 10 - 1.2816 * config.calibration[0.1][0],
            "p90": 10 + 1.2816 * config.calibration[0.9][0],
        }
        config = recalibrated(config, band_misses(pd.DataFrame(rows)).assign(step=1, target_time=day))
    assert [config.calibration[0.1][0], config.calibration[0.9][0]] == pytest.approx(
        [spread, spread], rel=0.2
    )
