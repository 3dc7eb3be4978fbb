"""The map between params and the unit cube that optimizers move in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from forecasting_lib.errors import ConfigError

Params = dict[str, Any]


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included; whole ones if both ends are."""

    low: float
    high: float
    log: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.low, Integral) and isinstance(self.high, Integral)

    @property
    def levels(self) -> float:
        return self.high - self.low + 1 if self.whole else math.inf

    @property
    def extremes(self) -> Sequence[Any]:
        return self.low, self.high

    def _ends(self) -> tuple[float, float]:
        # Half a step more at each end gives the first and last integer their fair share of the axis.
        low, high = self.low - self.whole / 2, self.high + self.whole / 2
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def decode(self, units: np.ndarray) -> list[Any]:
        low, high = self._ends()
        values = low + units * (high - low)
        values = (np.exp(values) if self.log else values).clip(self.low, self.high)
        return (values.round().astype(int) if self.whole else values).tolist()

    def encode(self, value: Any) -> float:
        if not isinstance(value, Real):
            return 0.5
        low, high = self._ends()
        inside = min(max(float(value), self.low), self.high)
        return ((math.log(inside) if self.log else inside) - low) / (high - low or 1)


@dataclass(frozen=True)
class Choice:
    """Listed values. Swarms take neighbours in the list to be alike."""

    extremes: Sequence[Any]

    @property
    def levels(self) -> float:
        return len(self.extremes)

    def decode(self, units: np.ndarray) -> list[Any]:
        return [self.extremes[min(int(unit * self.levels), len(self.extremes) - 1)] for unit in units]

    def encode(self, value: Any) -> float:
        return (self.extremes.index(value) + 0.5) / self.levels if value in self.extremes else 0.5


def _axis(name: str, spec: Any) -> Range | Choice:
    match spec:
        case list() if spec:
            return Choice(spec)
        case tuple((bool(), bool())):
            return Choice(list(spec))
        case tuple((Real(), Real())) if spec[0] <= spec[1]:
            return Range(*spec)
        case tuple((Real(), Real(), "log")) if 0 < spec[0] <= spec[1]:
            return Range(spec[0], spec[1], log=True)
    raise ConfigError(
        f"The axis {name!r} must be (low, high), (low, high, 'log') with low above 0, "
        f"or a list of choices; got {spec!r}."
    )


class Space:
    """Named axes, each `(low, high)`, `(low, high, "log")` or a list of choices."""

    def __init__(self, axes: Mapping[str, Any]) -> None:
        if not axes:
            raise ConfigError("The search space needs at least one axis.")
        self.axes = {name: _axis(name, spec) for name, spec in axes.items()}

    @property
    def extremes(self) -> dict[str, Sequence[Any]]:
        return {name: axis.extremes for name, axis in self.axes.items()}

    def decode(self, points: np.ndarray) -> list[Params]:
        columns = [axis.decode(units) for axis, units in zip(self.axes.values(), points.T, strict=True)]
        return [dict(zip(self.axes, values, strict=True)) for values in zip(*columns, strict=True)]

    def encode(self, candidates: Sequence[Params]) -> np.ndarray:
        """The nearest points. A value that is absent or foreign lands mid-axis."""
        points = [
            [axis.encode(params.get(name)) for name, axis in self.axes.items()] for params in candidates
        ]
        return np.array(points).reshape(len(candidates), len(self.axes))
