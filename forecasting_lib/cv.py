"""Folds in time. A fold trains on targets up to its cutoff, and is scored only on periods after it."""

from typing import NamedTuple

import numpy as np

# A fold with fewer scored periods than this, over all its series, is mostly noise.
_ENOUGH_POINTS, _MOST_ORIGINS = 2000, 40


class Fold(NamedTuple):
    """Positions on the time grid: the last training period, and the last scored one."""

    cutoff: int
    end: int

    def origins(self, horizon: int, most: int) -> np.ndarray:
        """Up to `most` origins from the cutoff on, spread evenly over those whose horizon fits in the fold."""
        last = max(self.cutoff, self.end - horizon)
        return np.unique(np.linspace(self.cutoff, last, min(most, _MOST_ORIGINS)).round().astype(int))


def time_folds(length: int, horizon: int, series: int, count: int, shortest_training: int) -> list[Fold]:
    """Up to `count` adjoining folds that end with the data, oldest first.

    A fold spans one horizon, or longer where there are few series. At least half of the periods, and
    `shortest_training`, stay before the first cutoff.
    """
    room = length - max(shortest_training, length // 2)
    span = max(horizon, min(_ENOUGH_POINTS // series, length // (3 * count)))
    if room < 2 * span:  # two short folds say more than one long one
        span = max(room // 2, 2)
    ends = range(length - 1, length - 1 - span * min(count, max(room, 0) // span), -span)
    return [Fold(end - span, end) for end in reversed(ends)]
