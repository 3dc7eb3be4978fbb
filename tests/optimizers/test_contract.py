from functools import partial

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, special_ortho_group

from forecasting_lib.errors import ConfigError
from forecasting_lib.optimizers import OPTIMIZERS, ParticleSwarm, Space, Stage, winners
from forecasting_lib.optimizers.subtraction import ImprovedSubtractionAverage

SWARMS = ["pso", "iso", "sabo", "ssa", pytest.param(partial(ParticleSwarm, reflect=False), id="pso-clip")]
every = pytest.mark.parametrize("name", OPTIMIZERS)
SHAPES = {
    "sphere": lambda z: (z**2).sum(axis=1),
    "valley": lambda z: (z**2 * np.logspace(0, 2, z.shape[1])).sum(axis=1),
    "ripples": lambda z: (25 * z**2 - np.cos(20 * z)).sum(axis=1),
}
MIXED = Space({"n": (1, 50), "rate": (1e-4, 1.0, "log"), "kind": ["a", None, [1, 2]], "flag": (False, True)})


def best_of(optimizer, loss, seed, evaluations=300):
    make = OPTIMIZERS.get(optimizer, optimizer)
    iterations = evaluations // (20 if optimizer == "iso" else 10)
    search, seen = make([np.inf] * 5, population=10, iterations=iterations, seed=seed), []
    while (points := search.ask()) is not None:
        assert ((points >= 0) & (points <= 1)).all()
        seen += list(losses := loss(points))
        search.tell(losses)
    assert len(seen) == evaluations
    return min(seen)


def moved(shape, seed):
    """The shape with its optimum anywhere in the cube, and its axes turned."""
    centre = np.random.default_rng(1000 + seed).uniform(0.05, 0.95, 5)
    turn = special_ortho_group.rvs(5, random_state=seed)
    return lambda points: SHAPES[shape]((points - centre) @ turn)


def mixed_loss(candidates):
    return np.array(
        [abs(p["n"] - 37) / 50 + abs(np.log10(p["rate"]) + 2) + (p["kind"] is not None) for p in candidates]
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("swarm", SWARMS)
def test_a_swarm_beats_random_search_on_shifted_and_rotated_optima(swarm, shape):
    ours, random = (
        [best_of(name, moved(shape, seed), seed) for seed in range(30)] for name in (swarm, "random")
    )
    assert mannwhitneyu(ours, random, alternative="less").pvalue < 0.01


@pytest.mark.parametrize("swarm", SWARMS)
def test_a_swarm_does_no_better_near_zero_than_near_one(swarm):
    low, high = (
        [best_of(swarm, lambda points, at=at: ((points - at) ** 2).sum(axis=1), seed) for seed in range(30)]
        for at in (0.1, 0.9)
    )
    assert mannwhitneyu(low, high, alternative="less").pvalue > 0.001


@every
def test_axes_keep_their_types_and_bounds(name):
    trials = Stage(name, 10, 20).run(mixed_loss, MIXED)
    for params in (trial.params for trial in trials):
        assert type(params["n"]) is int
        assert 1 <= params["n"] <= 50
        assert 1e-4 <= params["rate"] <= 1
        assert type(params["flag"]) is bool
    assert min(trial.loss for trial in trials) < 0.6


@every
def test_only_the_seed_and_the_order_of_losses_matter(name):
    def path(loss, seed):
        return [trial.params for trial in Stage(name, 6, 8, seed=seed).run(loss, MIXED)]

    assert path(mixed_loss, 1) == path(lambda c: 2**20 * mixed_loss(c), 1) != path(mixed_loss, 2)


@every
def test_failures_do_not_end_a_search(name):
    def flaky(candidates):
        return np.where([p["n"] < 25 for p in candidates], np.nan, mixed_loss(candidates))

    assert winners(Stage(name, 10, 10).run(flaky, MIXED))[0]["n"] >= 25
    assert winners(Stage(name, 4, 3).run(lambda c: np.full(len(c), np.nan), MIXED)) == []


@every
def test_a_start_is_tried_first_and_repeats_are_scored_once(name):
    space, scored = Space({"a": (1, 4), "b": ["x", "y"]}), []

    def loss(candidates):
        scored.extend(map(str, candidates))
        return np.array([p["a"] for p in candidates])

    trials = Stage(name, 5, 10).run(loss, space, [{"a": 3, "b": "y"}, {"a": 99, "gone": 1}])
    assert [trials[0].params, trials[1].params["a"]] == [{"a": 3, "b": "y"}, 4]
    assert len(scored) == len(set(scored)) < len(trials)


@every
def test_patience_stops_a_flat_search(name):
    trials = Stage(name, 5, 40, patience=3).run(lambda c: np.ones(len(c)), MIXED)
    assert trials[-1].iteration == 3


@every
def test_a_fine_stage_stays_near_its_start(name):
    trials = Stage(name, 8, 8).run(
        lambda c: np.array([p["x"] for p in c]), Space({"x": (0.0, 1.0)}), [{"x": 0.7}], near_start=True
    )
    assert all(0.549 < trial.params["x"] < 0.851 for trial in trials)


def test_the_chaotic_start_does_not_collapse():
    points = ImprovedSubtractionAverage([np.inf], population=500, iterations=1, seed=0).ask()
    assert np.histogram(points[-300:], bins=4, range=(0, 1))[0].min() > 30


def test_a_grid_covers_a_small_space_once():
    trials = Stage("grid", 5, 10).run(lambda c: np.zeros(len(c)), Space({"a": (1, 3), "b": [0, 1]}))
    assert sorted(tuple(trial.params.values()) for trial in trials) == [
        (a, b) for a in (1, 2, 3) for b in (0, 1)
    ]


@pytest.mark.parametrize("axis", [(5, 1), (0, 1, "log"), [], "wide", (1, 2, 3)])
def test_a_bad_axis_is_named(axis):
    with pytest.raises(ConfigError, match="'depth'"):
        Space({"depth": axis})
