"""What a series usually does at a point of its season, judged without any model."""

import numpy as np

from forecasting_lib.periods import DAY, Periods

# Enough seasons that a fortnight's holiday does not set the median, and few enough to follow the level.
SEASONS_BACK = 5


def periods_per_day(periods: Periods) -> int:
    """1 for daily and coarser data."""
    return max(1, round(DAY / periods.length)) if periods.intraday else 1


def usual_season(periods: Periods, length: int) -> int:
    """The longest calendar season, up to a week for finer data, that fits in `length` periods."""
    seasons = periods.seasons if periods.intraday else periods.seasons[:1]
    return max((season for season in seasons if 0 < season <= length), default=1)


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, passing over NaN, and NaN where there is nothing. Of two middle values, their mean."""
    if not values.shape[-1]:
        return np.full(values.shape[:-1], np.nan)
    ordered, count = np.sort(values), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, place, -1)[..., 0] for place in ((count - 1) // 2, count // 2))
    return (low + high) / 2


def usual_values(history: np.ndarray, season: int, count: int) -> np.ndarray:
    """For the `count` periods that follow `history`: each series' median at that point of its latest seasons."""
    places = np.arange(count)[:, None] % season + history.shape[1] - season * np.arange(1, SEASONS_BACK + 1)
    if not history.shape[1]:
        return np.full((len(history), count), np.nan)
    return median(np.where(places >= 0, history[:, places.clip(0)], np.nan))
