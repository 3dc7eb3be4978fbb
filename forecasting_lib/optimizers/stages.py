"""One stage of a search: an optimizer, a budget, and a memory of what was already scored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecasting_lib.errors import ConfigError, suggestion
from forecasting_lib.optimizers.base import Optimizer
from forecasting_lib.optimizers.baselines import GridSearch, RandomSearch
from forecasting_lib.optimizers.pso import ParticleSwarm
from forecasting_lib.optimizers.space import Params, Space
from forecasting_lib.optimizers.ssa import SparrowSearch
from forecasting_lib.optimizers.subtraction import ImprovedSubtractionAverage, SubtractionAverage

OPTIMIZERS: dict[str, type[Optimizer]] = {
    "pso": ParticleSwarm,
    "iso": ImprovedSubtractionAverage,
    "sabo": SubtractionAverage,
    "ssa": SparrowSearch,
    "random": RandomSearch,
    "grid": GridSearch,
}
# A fine stage starts from this many winners, in their box widened by this share of each axis.
_WINNERS = 5
_MARGIN = 0.15

# Candidates in; for each, its loss in every fold out. NaN marks a failure.
Objective = Callable[[list[Params]], np.ndarray]


class Trial(NamedTuple):
    iteration: int
    params: Params
    loss: float  # the mean over folds
    fold_losses: tuple[float, ...]


def winners(trials: Sequence[Trial], count: int = _WINNERS) -> list[Params]:
    """The best distinct params, best first. Among equals the earlier wins."""
    scored = sorted((trial for trial in trials if math.isfinite(trial.loss)), key=lambda trial: trial.loss)
    best: list[Params] = []
    for trial in scored:
        if len(best) < count and trial.params not in best:
            best.append(trial.params)
    return best


@dataclass(frozen=True)
class Stage:
    """`patience` ends the stage after that many iterations without a better loss."""

    optimizer: str | Callable[..., Optimizer] = "pso"
    population: int = 20
    iterations: int = 40
    patience: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.optimizer, str) and self.optimizer not in OPTIMIZERS:
            raise ConfigError(
                f"Unknown optimizer {self.optimizer!r}. {suggestion(self.optimizer, OPTIMIZERS)}"
            )

    def refine(
        self, objective: Objective, space: Space, coarse: Sequence[Trial], start: Sequence[Params] = ()
    ) -> list[Trial]:
        """Run as the fine stage after a coarse one: around its winners, and `start`."""
        return self.run(objective, space, [*winners(coarse), *start], near_start=True)

    def run(
        self, objective: Objective, space: Space, start: Sequence[Params] = (), *, near_start: bool = False
    ) -> list[Trial]:
        """Every evaluation in order, repeats included. `near_start` shrinks the box around `start`."""
        given = space.encode(start)
        levels = np.array([axis.levels for axis in space.axes.values()])
        low, high = np.zeros(len(levels)), np.ones(len(levels))
        if near_start and len(given):
            margin = np.maximum(_MARGIN, 1 / levels)
            low, high = (given.min(axis=0) - margin).clip(0, 1), (given.max(axis=0) + margin).clip(0, 1)
        make = OPTIMIZERS[self.optimizer] if isinstance(self.optimizer, str) else self.optimizer
        optimizer = make(
            np.ceil(levels * (high - low)).tolist(),
            population=self.population,
            iterations=self.iterations,
            seed=self.seed,
            start=(given - low) / (high - low),
        )
        trials: list[Trial] = []
        scored: dict[str, tuple[float, tuple[float, ...]]] = {}
        best, improved_at = math.inf, 0
        while (points := optimizer.ask()) is not None:
            if self.patience is not None and optimizer.iteration > improved_at + self.patience:
                break
            candidates = space.decode(low + points * (high - low))
            keys = [repr(params) for params in candidates]  # a choice need not be hashable
            if new := {
                key: params for key, params in zip(keys, candidates, strict=True) if key not in scored
            }:
                folds = np.reshape(objective(list(new.values())), (len(new), -1))
                results = zip(folds.mean(axis=1).tolist(), map(tuple, folds.tolist()), strict=True)
                scored.update(zip(new, results, strict=True))
            batch = [
                Trial(optimizer.iteration, p, *scored[key]) for key, p in zip(keys, candidates, strict=True)
            ]
            losses = [trial.loss for trial in batch]
            if (lowest := np.fmin.reduce(losses)) < best:
                best, improved_at = lowest, optimizer.iteration
            trials += batch
            optimizer.tell(losses)
        return trials
