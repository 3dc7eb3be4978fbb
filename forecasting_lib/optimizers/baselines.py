"""What a swarm has to beat."""

import math
from itertools import product

import numpy as np

from forecasting_lib.optimizers.base import Moves, Optimizer


class RandomSearch(Optimizer):
    def iterate(self) -> Moves:
        yield from self.try_points(self.rng.random(self.shape))


class GridSearch(Optimizer):
    """The finest even grid that fits the budget, in a shuffled order so that stopping early favours no corner."""

    def begin(self) -> Moves:
        room = max(1, self.population * self.iterations - len(self.start))
        counts = [1] * len(self.levels)
        while finer := [
            axis
            for axis, count in enumerate(counts)
            if count < self.levels[axis] and math.prod(counts) // count * (count + 1) <= room
        ]:
            counts[min(finer, key=counts.__getitem__)] += 1
        grid = np.array(list(product(*((np.arange(count) + 0.5) / count for count in counts))))
        self.queue = np.concatenate([self.start, self.rng.permutation(grid)])
        yield from self.iterate()

    def iterate(self) -> Moves:
        batch, self.queue = self.queue[: self.population], self.queue[self.population :]
        if len(batch):
            yield batch
