"""Sparrow search (Xue and Shen 2020)."""

import numpy as np

from forecasting_lib.optimizers.base import Moves, Optimizer

_PRODUCERS, _SCOUTS, _SAFETY = 0.2, 0.2, 0.8


class SparrowSearch(Optimizer):
    """Published terms that shrink toward zero shrink toward the best point, and jumps scale with the flock."""

    def iterate(self) -> Moves:
        order = self.losses.argsort(kind="stable")
        self.points, self.losses = self.points[order], self.losses[order]
        birds, best, worst = self.points, self.points[0], self.points[-1]
        rank = np.arange(1, self.population + 1)[:, None]
        # The floor fades, and keeps a flock that has landed on one point from stopping early.
        reach = birds.std(axis=0) + 0.1 * (1 - self.iteration / self.iterations) ** 2
        jump = self.rng.normal(size=self.shape) * reach

        calm = (self.rng.random(rank.shape) < _SAFETY) & (rank > 1)
        shrink = np.exp(-rank / ((1 - self.rng.random(rank.shape)) * self.iterations))
        producing = np.where(calm, best + (birds - best) * shrink, birds + jump)
        starving = best + jump * np.exp((worst - birds) / rank**2)
        following = best + self.rng.choice([-1, 1], self.shape) * abs(birds - best).mean(
            axis=1, keepdims=True
        )
        moved = np.where(rank > self.population / 2, starving, following)
        moved = np.where(rank <= max(1, _PRODUCERS * self.population), producing, moved)

        fleeing = best + self.rng.normal(size=self.shape) * abs(birds - best)
        # The published step divides by a difference of losses, and so depends on their units.
        fleeing[0] = best + self.rng.uniform(-1, 1, len(best)) * abs(best - worst)
        scouts = self.rng.permutation(self.population)[: max(1, int(_SCOUTS * self.population))]
        moved[scouts] = fleeing[scouts]
        yield from self.try_points(moved)
