"""The search on workloads A to D, on one thread.

python -m benchmarks.search refit|tpe|quality [WORKLOADS]
"""

import sys
import time
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import optuna
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_score

from benchmarks.timing import cpu_seconds, header, row
from benchmarks.workloads import Workload, workload
from forecasting_lib import ForestRegressor, SwarmSearchCV
from forecasting_lib.forest.shared import CACHE_BYTES
from forecasting_lib.metrics import mse
from forecasting_lib.optimizers import Space, Stage
from forecasting_lib.optimizers.stages import Objective
from forecasting_lib.search.objectives import sharing

REFITTED, SEEDS, MOST_STARTS, SWARMS = 10, 5, 20, ("pso", "iso", "sabo", "ssa")


def search(work: Workload, optimizer: Any = None, seed: int = 0) -> SwarmSearchCV:
    budget = {
        "population": work.population,
        "iterations": work.iterations,
        "cv": work.splits,
        "scoring": work.scoring,
    }
    forest = ForestRegressor(**work.fixed, random_state=seed)
    return SwarmSearchCV(
        forest, work.space, optimizer=optimizer or work.optimizer, random_state=seed, **budget
    ).fit(*work.train)


def shared_objective(work: Workload, seed: int = 0) -> Objective:
    forest = ForestRegressor(**work.fixed, random_state=seed)
    return sharing(
        forest, *work.train, work.splits, work.scoring, 1, space=Space(work.space), cache_bytes=CACHE_BYTES
    )


def scikit_loss(work: Workload, params: dict[str, int], seed: int = 0) -> float:
    forest = RandomForestRegressor(**work.fixed, **params, random_state=seed)
    return -cross_val_score(forest, *work.train, cv=work.splits, scoring=work.scoring).mean()


def tpe(work: Workload, loss: Any, seed: int = 0) -> optuna.Study:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(
        lambda trial: loss({name: trial.suggest_int(name, *ends) for name, ends in work.space.items()}), 100
    )
    return study


def beside_refitting(name: str) -> None:
    work = workload(name)
    candidates = search(work).cv_results_["params"]
    ours = cpu_seconds(lambda: search(work), 3)
    sample = [candidates[place] for place in np.random.default_rng(0).choice(len(candidates), REFITTED)]
    each = cpu_seconds(lambda: [scikit_loss(work, params) for params in sample]) / REFITTED
    distinct = len({repr(params) for params in candidates})
    row(
        [
            name,
            len(candidates),
            ours,
            each * len(candidates),
            each * len(candidates) / ours,
            distinct,
            each * distinct / ours,
        ]
    )


def beside_tpe(name: str, seed: int) -> None:
    work, started = workload(name, seed), time.process_time()
    study = tpe(work, lambda params: scikit_loss(work, params, seed), seed)
    theirs = time.process_time() - started
    progress, started = [], time.process_time()

    def timed(objective: Objective, candidates: list[dict[str, int]]) -> np.ndarray:
        losses = objective(candidates)
        progress.append((time.process_time() - started, losses.mean(axis=1).min()))
        return losses

    # Part of TPE's best loss is the luck of one seed. A search that falls short of it starts again with the next.
    for start in range(MOST_STARTS):
        Stage(work.optimizer, work.population, work.iterations, seed=start).run(
            partial(timed, shared_objective(work, start)), Space(work.space)
        )
        if min(loss for _, loss in progress) <= study.best_value:
            break
    without_luck = shared_objective(work)([study.best_params]).mean()
    reached, matched = (
        next((at for at, loss in progress if loss <= goal), np.nan)
        for goal in (study.best_value, without_luck)
    )
    row([name, seed, theirs, reached, start + 1, theirs / reached, theirs / matched])


def test_errors(name: str, seed: int) -> dict[str, float]:
    work = workload(name, seed)
    objective = shared_objective(work, seed)
    found = {
        "default forest": {},
        "TPE": tpe(work, lambda params: objective([params]).mean(), seed).best_params,
    }
    for optimizer in ("grid", "random", *SWARMS):
        stage = Stage(optimizer, work.population, work.iterations, seed=seed)
        found[optimizer] = min(stage.run(objective, Space(work.space)), key=lambda trial: trial.loss).params
    found |= {f"{swarm}, two stages": search(work, (swarm, swarm), seed).best_params_ for swarm in SWARMS}
    features, actual = work.test
    forests = {
        method: ForestRegressor(**work.fixed, **params, random_state=seed) for method, params in found.items()
    }
    return {
        method: mse(actual, forest.fit(*work.train).predict(features)) for method, forest in forests.items()
    }


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    part, names = sys.argv[1], (sys.argv[2:] or ["ABCD"])[0]
    print(f"First search, with compiling or loading: {cpu_seconds(lambda: search(workload('A'))):.1f} s")
    if part == "quality":
        errors = {name: [test_errors(name, seed) for seed in range(SEEDS)] for name in names}
        header("test MSE, mean ± sd", *names)
        for method in errors[names[0]][0]:
            by_workload = [[run[method] for run in runs] for runs in errors.values()]
            row(
                [method, *(f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}" for values in by_workload)]
            )
    elif part == "tpe":
        header(
            "workload",
            "seed",
            "TPE, s",
            "ours to its loss, s",
            "searches",
            "ratio",
            "to its params' loss on our forest",
        )
        for name, seed in product(names, range(SEEDS)):
            beside_tpe(name, seed)
    else:
        header(
            "workload", "evaluations", "ours, s", "refitting, s", "ratio", "distinct", "ratio on those alone"
        )
        list(map(beside_refitting, names))
