"""The contract that every optimizer keeps."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence

import numpy as np

# Yields points to score, and is sent their losses.
Moves = Generator[np.ndarray, np.ndarray]


class Optimizer(ABC):
    """Minimises a black box over the unit cube: `ask` for points, `tell` their losses, until `ask` gives None.

    `levels` is the number of distinct values on each axis. The rows of `start` are among the first points
    asked for. A NaN loss counts as the worst possible. Only the order of losses matters, never their units.
    """

    def __init__(
        self,
        levels: Sequence[float],
        *,
        population: int,
        iterations: int,
        seed: int,
        start: np.ndarray | None = None,
    ) -> None:
        self.levels, self.population, self.iterations = levels, population, iterations
        self.shape = (population, len(levels))
        self.rng = np.random.default_rng(seed)
        self.start = np.empty((0, len(levels))) if start is None else start[:population]
        self.iteration = 0
        # Each member's best point so far, and its loss.
        self.points, self.losses = np.empty(self.shape), np.full(population, np.inf)
        self._moves = self._all_moves()
        self._asked: np.ndarray | None = next(self._moves)

    def ask(self) -> np.ndarray | None:
        return self._asked

    def tell(self, losses: Sequence[float] | np.ndarray) -> None:
        try:
            self._asked = self._moves.send(np.where(np.isnan(losses), np.inf, losses))
        except StopIteration:
            self._asked = None

    def _all_moves(self) -> Moves:
        self.points = self.first_points()
        self.points[: len(self.start)] = self.start
        yield from self.begin()
        for iteration in range(1, self.iterations):
            self.iteration = iteration
            yield from self.iterate()

    @property
    def best(self) -> np.ndarray:
        return self.points[self.losses.argmin()]

    def first_points(self) -> np.ndarray:
        return self.rng.random(self.shape)

    def begin(self) -> Moves:
        yield from self.try_points(self.points)

    @abstractmethod
    def iterate(self) -> Moves:
        """One iteration after the first."""

    def try_points(self, points: np.ndarray) -> Moves:
        """Score a point for each member, which keeps it unless it is worse."""
        points = points.clip(0, 1)
        losses = yield points
        kept = losses <= self.losses
        self.points, self.losses = (
            np.where(kept[:, None], points, self.points),
            np.minimum(losses, self.losses),
        )
