"""Particle swarm (Kennedy and Eberhart), with inertia that falls from 0.9 to 0.4."""

from typing import Any

import numpy as np

from forecasting_lib.optimizers.base import Moves, Optimizer

_PULL = 2.0
_TOP_SPEED = 0.3


class ParticleSwarm(Optimizer):
    """A particle stops at a wall; with `reflect`, its velocity also reverses."""

    def __init__(self, *args: Any, reflect: bool = True, **kwargs: Any) -> None:
        self.reflect = reflect
        super().__init__(*args, **kwargs)

    def begin(self) -> Moves:
        self.position, self.velocity = self.points, self.rng.uniform(-0.1, 0.1, self.shape)
        yield from super().begin()

    def iterate(self) -> Moves:
        inertia = 0.9 - 0.5 * self.iteration / (self.iterations - 1)
        own, social = _PULL * self.rng.random((2, *self.shape))
        pull = own * (self.points - self.position) + social * (self.best - self.position)
        self.velocity = (inertia * self.velocity + pull).clip(-_TOP_SPEED, _TOP_SPEED)
        free = self.position + self.velocity
        self.position = free.clip(0, 1)
        if self.reflect:
            self.velocity = np.where(free == self.position, self.velocity, -self.velocity)
        yield from self.try_points(self.position)
