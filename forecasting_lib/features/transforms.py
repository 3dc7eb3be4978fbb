"""The scales that members can work on. Values on such a scale are called transformed."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Transform:
    """Leaves values as they are."""

    def forward(self, values: np.ndarray) -> np.ndarray:
        return values

    def inverse(self, values: np.ndarray) -> np.ndarray:
        return values

    def width(self, level: np.ndarray, size: np.ndarray) -> np.ndarray:
        """What a step of `size` away from zero, at a transformed `level`, is in the target's units."""
        return self.inverse(abs(level) + size) - self.inverse(abs(level))

    def relative_level(self, level: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """How large a transformed level is beside its noise, by a measure that the data's units do not change."""
        return level / noise


class SquareRoot(Transform):
    """Tames seasons and noise that grow with the level. Keeps the sign."""

    def forward(self, values: np.ndarray) -> np.ndarray:
        return np.copysign(np.sqrt(abs(values)), values)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        return values * abs(values)


class Log(Transform):
    """Makes seasons and effects multiplicative. Needs values above zero."""

    def forward(self, values: np.ndarray) -> np.ndarray:
        return np.log(values)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values)

    def width(self, level: np.ndarray, size: np.ndarray) -> np.ndarray:
        return np.exp(level + size) - np.exp(level)

    def relative_level(self, level: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return noise
