"""A lasting gap between the actuals' total and the forecast: since when, how large, and which series carry it."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from forecasting_lib.drift.window import Window

# The shares and counts below were tuned on public daily sets; benchmarks/guards.py measures them.
COSTLY_MISS = 0.18  # of the total. A smaller miss wakes nobody, however sure it is
_DAILY_MISS = 0.15  # a day is part of a shift if it misses by this much, to the same side
_DAYS_FOR_AN_EXCEPTION = 5  # from this length on, one day may fall short
_DEVIATIONS = 5.0  # of the total's own noise, for one day; a longer shift needs less by the root of its days
_DEVIATIONS_OF_TWO_DAYS = 15.0  # each, so that a weekend's storm is not drift, but in very steady data
_ORDINARY = 0.08  # actuals this near to their usual level have not moved
_NAMED_SERIES = 3
_GROUP_GAP, _GROUP_SIZE = 0.7, 0.6  # a group is named if it has this much of the gap, and less of the total


class Miss(NamedTuple):
    """Of the total over the newest `days`, as a signed share of what was expected."""

    days: int
    share: float
    threshold: float
    lasting: bool

    @property
    def is_shift(self) -> bool:
        return self.lasting and abs(self.share) >= self.threshold


class Carrier(BaseModel):
    name: str
    change: float  # against what was expected of it
    part: float  # of the whole gap


class Shift(BaseModel):
    """`change` is the actuals' total from `since` to `until` over what was expected, less 1."""

    since: datetime
    until: datetime
    change: float
    made_at: datetime | None  # the origin of the forecast that it is measured against
    against: str = "forecast"  # or "usual": the weeks before
    moved: int  # series that went the same way
    series: int
    carriers: list[Carrier] = []
    group: Carrier | None = None


def _shares(gap: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.divide(gap, size, out=np.zeros(len(gap)), where=size > 0)


def latest_miss(window: Window) -> Miss:
    """The longest shift that reaches the origin. Without one, the miss of the last few days."""
    gap, size = window.gaps(window.expected)
    ages = np.flatnonzero(size > 0)
    daily, published = _shares(gap, size)[ages], _shares(*window.gaps(window.forecast))[ages]
    # The miss that is reported covers every period, so that one query on the tables gives it too.
    whole = window.actual - window.expected
    sums = [np.nansum(part, axis=0) for part in (whole, abs(window.expected) + 0 * whole)]
    reported = _shares(*(np.bincount(window.age, part).cumsum() for part in sums))[ages]

    def chance(deviations: float, side: float) -> float:
        """Noise multiplies, so a rise must be larger than a fall to be as unlikely."""
        return max(COSTLY_MISS, abs(float(np.expm1(side * deviations * window.noise))))

    misses = []
    for count in range(min(2, len(ages)) or 1, len(ages) + 1):
        share = float(reported[count - 1])
        side = np.sign(share) or 1
        missed = side * daily[:count] >= (_DAILY_MISS if count > 2 else chance(_DEVIATIONS_OF_TWO_DAYS, side))
        lasting = (
            count > 1
            and missed[0]
            and missed[-1]
            and side * published[count - 1] >= _DAILY_MISS
            and (~missed).sum() <= (count >= _DAYS_FOR_AN_EXCEPTION)
        )
        threshold = chance(_DEVIATIONS / count**0.5, side)
        misses.append(Miss(int(ages[count - 1]) + 1, share, threshold, bool(lasting)))
    shifts = [miss for miss in misses if miss.is_shift]
    return shifts[-1] if shifts else misses[0] if misses else Miss(0, 0.0, COSTLY_MISS, False)


def business_as_usual(window: Window, miss: Miss) -> bool:
    """Whether the actuals are at their usual level. Then it is the forecast that strayed, as after a holiday."""
    gap, size = (part[: miss.days].sum() for part in window.gaps(window.usual))
    return window.weekly and bool(abs(gap) < _ORDINARY * size)


def shift_of(window: Window, miss: Miss) -> Shift:
    recent = window.age < miss.days
    gaps = (window.actual - window.expected)[:, recent]
    sizes = np.where(np.isnan(gaps), np.nan, abs(window.expected[:, recent]))
    parts = pd.DataFrame({"gap": np.nansum(gaps, axis=1), "size": np.nansum(sizes, axis=1)}, window.panel.ids)
    parts, total = parts[parts["size"] > 0], parts.sum()

    def carriers(sums: pd.DataFrame, count: int) -> list[Carrier]:
        return [
            Carrier(name=name, change=sums.gap[name] / sums["size"][name], part=part)
            for name, part in (sums.gap / total.gap).nlargest(count).items()
            if part > 0
        ]

    groups = []
    for column, labels in window.panel.attributes.loc[parts.index].items():
        if 1 < labels.nunique() < len(parts):
            sums = parts.groupby(f"{column}=" + labels.astype(str)).sum()
            groups += carriers(sums[sums["size"] < _GROUP_SIZE * total["size"]], 1)
    group = max(groups, key=lambda group: group.part, default=None)
    return Shift(
        since=window.times[recent][0],
        until=window.times[-1],
        change=miss.share,
        made_at=window.made_at,
        against="forecast" if window.expected is window.forecast else "usual",
        moved=int((np.sign(miss.share) * parts.gap >= _DAILY_MISS * parts["size"]).sum()),
        series=len(parts),
        carriers=carriers(parts, _NAMED_SERIES),
        group=group if group and group.part >= _GROUP_GAP else None,
    )
