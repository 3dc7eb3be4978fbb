"""The latest actuals beside what was expected of them a week before, when the model had not yet adapted."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from forecasting_lib.drift.usual import SEASONS_BACK, median, periods_per_day, usual_season, usual_values
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY, Periods

# Drift is judged on days, or on periods where those are longer. "Day" means either in this package.
DAYS_WATCHED = 7
_MOST_DAYS = 28  # when runs are far apart
_NOISE_DAYS, _NOISE_SMOOTHING = 365, 4
_MAD_TO_DEVIATION = 1.48


def periods_needed(periods: Periods) -> int:
    """The longest window, and the seasons before it that say what is usual."""
    return _MOST_DAYS * periods_per_day(periods) + SEASONS_BACK * usual_season(periods, sys.maxsize)


def watched_origins(panel: Panel, origins: pd.DatetimeIndex) -> list[tuple[int, int, int]]:
    """Which forecasts to watch, of those from the earlier `origins`: for each period, the oldest that reaches it.

    Gives positions in the panel: an origin, and the first and last of its targets.
    """
    day, last = periods_per_day(panel.periods), panel.length - 1
    places = np.sort(panel.times[:last].get_indexer(origins))
    places = places[places >= 0]
    old_enough = np.count_nonzero(places <= last - DAYS_WATCHED * day)
    covered, parts = last - _MOST_DAYS * day, []
    for origin in places[max(old_enough - 1, 0) :].tolist():
        if (reach := min(origin + panel.horizon, last)) > covered:
            parts.append((origin, max(origin, covered) + 1, reach))
            covered = reach
    return parts


@dataclass(frozen=True)
class Window:
    """The periods from position `start` to the panel's origin. Arrays are series × those periods."""

    panel: Panel
    start: int
    forecast: np.ndarray
    width: np.ndarray  # from p10 to p90
    made_at: pd.Timestamp | None  # the forecasts' origin, if a single one reaches across the window
    ignored: np.ndarray  # by period: holidays and the like
    sample: Panel | None = None  # with the last year, where `panel` has only the `periods_needed`

    @classmethod
    def of(cls, panel: Panel, rows: pd.DataFrame, ignored: np.ndarray, sample: Panel | None = None) -> Self:
        """`rows` are the watched forecasts, with positions for `series` and `target_time`. `ignored` is by period."""
        start, origins = int(rows.target_time.min()), (rows.target_time - rows.step).unique()
        forecast, width = np.full((2, len(panel.ids), panel.length - start), np.nan)
        cells = (rows.series, rows.target_time - start)
        forecast[cells], width[cells] = rows.forecast, rows.p90 - rows.p10
        made_at = panel.periods.shift(panel.times[0], int(origins[0])) if len(origins) == 1 else None
        return cls(panel, start, forecast, width, made_at, ignored[start : panel.length], sample)

    @property
    def actual(self) -> np.ndarray:
        return self.panel.values[:, self.start :]

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.panel.times[self.start : self.panel.length]

    @property
    def weekly(self) -> bool:
        """Whether the data is daily or finer, so that the weeks before say what is usual."""
        return bool(self.panel.periods.length < 1.5 * DAY)

    @cached_property
    def usual(self) -> np.ndarray:
        season = usual_season(self.panel.periods, self.start)
        return usual_values(self.panel.values[:, : self.start], season, len(self.times))

    @property
    def expected(self) -> np.ndarray:
        """Under a short horizon every forecast has adapted already, so the usual values stand in."""
        return self.usual if self.made_at is None and self.weekly else self.forecast

    @cached_property
    def age(self) -> np.ndarray:
        """By period, in whole days before the origin."""
        return np.arange(len(self.times))[::-1] // periods_per_day(self.panel.periods)

    def by_day(self, values: np.ndarray) -> np.ndarray:
        """Sums over the series and each day's periods, newest day first. What is unknown or ignored adds 0."""
        return np.bincount(self.age, np.nansum(values, axis=0) * ~self.ignored)

    def gaps(self, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By day, newest first: the actuals less the reference, and the reference's size on the same cells."""
        gap = self.actual - reference
        return self.by_day(gap), self.by_day(np.where(np.isnan(gap), np.nan, abs(reference)))

    @cached_property
    def noise(self) -> float:
        """The share by which a few days' total normally differs from that of a season before."""
        day = periods_per_day(self.panel.periods)
        history = (self.sample or self.panel).values[:, : -len(self.times)][:, -_NOISE_DAYS * day :]
        season = usual_season(self.panel.periods, history.shape[1] // 2)
        change = history[:, season:] - history[:, :-season]
        size = (abs(history[:, season:]) + abs(history[:, :-season])) / 2
        changes, sizes = (
            pd.Series(np.nansum(part, axis=0)).rolling(_NOISE_SMOOTHING * day, min_periods=1).sum()
            for part in (change, size)
        )
        return _MAD_TO_DEVIATION * float(np.nan_to_num(median((changes / sizes).abs().to_numpy())))
