"""The subtraction-average optimizer (Trojovský and Dehghani 2023), plain and improved."""

import numpy as np

from forecasting_lib.optimizers.base import Moves, Optimizer

_OPPOSE_EVERY = 5


class SubtractionAverage(Optimizer):
    """`sabo`: each member moves toward the better members and away from the worse ones.

    The published x − v·x_j, with v in {1, 2}, is measured from the best point and not from zero.
    """

    def iterate(self) -> Moves:
        offsets = self.points - self.best
        stretch = self.rng.integers(1, 3, (self.population, *self.shape))
        worse = (self.losses[:, None] > self.losses).astype(int) - (self.losses[:, None] < self.losses)
        average = (worse[..., None] * (stretch * offsets - offsets[:, None])).mean(axis=1)
        yield from self.try_points(self.points + 2 * self.rng.random(self.shape) * average)


class ImprovedSubtractionAverage(Optimizer):
    """`iso`: a chaotic start, opposite points, and moves by the average difference from better members.

    The published r2·x is measured from the middle of the best members and not from zero.
    """

    def first_points(self) -> np.ndarray:
        points = self.rng.random(self.shape)
        for row in range(1, self.population):
            # A skewed tent: with slope 2 the sequence would run out of binary digits and stay at 0.
            points[row] = np.minimum(points[row - 1] / 0.7, (1 - points[row - 1]) / 0.3)
        return points

    def begin(self) -> Moves:
        yield from super().begin()
        yield from self.try_points(1 - self.points)

    def iterate(self) -> Moves:
        better = self.losses[:, None] > self.losses
        ahead = better.sum(axis=1, keepdims=True)
        average = (ahead * self.points - better @ self.points) / ahead.clip(min=1)
        centre = self.points[self.losses.argsort(kind="stable")[:3]].mean(axis=0)
        r1, r2 = self.rng.uniform(-1, 1, self.shape), self.rng.uniform(0, 2 * np.pi, self.shape)
        yield from self.try_points(self.points + r1 * (average - r2 * (self.points - centre)))
        # Opposites within the swarm's own box, which shrinks; those in the whole cube would mostly be wasted.
        opposites = self.points.min(axis=0) + self.points.max(axis=0) - self.points
        if self.iteration % _OPPOSE_EVERY == 0:
            opposites[self.losses.argmax()] = 1 - self.best
        yield from self.try_points(opposites)
