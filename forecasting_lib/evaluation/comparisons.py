"""Whether one forecast is better than another on the rows that both have. No I/O."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from forecasting_lib.drift.usual import periods_per_day
from forecasting_lib.evaluation.scores import percent
from forecasting_lib.periods import Periods

# What adds up over rows that have an actual, a forecast of ours and the other one.
PAIRED_SUMS = ("points", "absolute_actual", "error", "absolute_error", "other_error", "other_absolute_error")
_CONFIDENCE = 0.95
_FEWEST_BLOCKS = 3


def paired_sums(rows: pd.DataFrame) -> pd.DataFrame:
    """The `PAIRED_SUMS` by target_time and step, of rows that have those two, `actual`, `forecast` and `other`."""
    rows = rows.dropna(subset=["actual", "forecast", "other"])
    ours, other = rows.forecast - rows.actual, rows.other - rows.actual
    parts = (1, rows.actual.abs(), ours, ours.abs(), other, other.abs())
    summands = pd.DataFrame(dict(zip(PAIRED_SUMS, parts, strict=True)), rows.index)
    return summands.groupby([rows.target_time, rows.step]).sum().reset_index()


def paired_figures(sums: pd.DataFrame) -> pd.DataFrame:
    """For each row of `PAIRED_SUMS`. `gain` is the share of the other's absolute error that ours does not have."""
    found = {
        "wape": sums.absolute_error / sums.absolute_actual,
        "other_wape": sums.other_absolute_error / sums.absolute_actual,
        "bias": sums.error / sums.absolute_actual,
        "other_bias": sums.other_error / sums.absolute_actual,
        "gain": 1 - sums.absolute_error / sums.other_absolute_error,
    }
    return pd.DataFrame(found).replace([np.inf, -np.inf], np.nan).assign(points=sums.points.astype(int))


class Comparison(NamedTuple):
    """`low` and `high` bound the gain with 95% confidence. They are NaN while there are too few periods."""

    other: str
    points: int = 0
    wape: float = np.nan
    other_wape: float = np.nan
    bias: float = np.nan
    other_bias: float = np.nan
    gain: float = np.nan
    low: float = np.nan
    high: float = np.nan
    periods: int = 0
    periods_needed: int = 0
    first: pd.Timestamp | None = None
    last: pd.Timestamp | None = None

    @classmethod
    def of(cls, other: str, sums: pd.DataFrame, periods: Periods) -> Self:
        """From `paired_sums`.

        The errors of all series in a period move together, and so do those of periods that one origin forecast.
        So the unit of evidence is a block of periods that is at least as long as the longest lead time.
        """
        if sums.empty:
            return cls(other)
        by_time = sums.groupby("target_time")[list(PAIRED_SUMS)].sum().astype(float)
        found = paired_figures(by_time.sum().to_frame().T).astype(object).iloc[0].to_dict()
        # Errors also last for a day, or for some of a short season, whatever the lead time.
        least = periods_per_day(periods) if periods.intraday else min(periods.seasons[0], 3)
        shortest = max(int(sums.step.max()), least)
        count = int(len(by_time) / max(shortest, len(by_time) ** 0.5))
        if count >= _FEWEST_BLOCKS and found["gain"] < 1:
            blocks = by_time.groupby(np.arange(len(by_time)) * count // len(by_time)).sum()
            ours, theirs = blocks.absolute_error, blocks.other_absolute_error
            # The standard error of the log of the ratio of their means, by the delta method.
            reach = (
                stdtrit(count - 1, (1 + _CONFIDENCE) / 2)
                * (ours / ours.mean() - theirs / theirs.mean()).sem()
            )
            found["low"], found["high"] = 1 - (1 - found["gain"]) * np.exp([reach, -reach])
        span = {"first": by_time.index[0], "last": by_time.index[-1], "periods": len(by_time)}
        return cls(other, **found, **span, periods_needed=_FEWEST_BLOCKS * shortest)

    def in_words(self, own: str = "The forecast") -> str:
        if not self.points:
            return f"It is too early to tell: no row that {self.other} forecast from the same origin has an actual."
        errors = f"(WAPE {percent(self.wape)} against {percent(self.other_wape)}, on {self.points:,} rows)"
        if self.gain != self.gain:
            return f"{self.other} has no error at all {errors}. Check that it does not hold the actuals."
        size = f"{percent(abs(self.gain))} {'less' if self.gain >= 0 else 'more'} error than {self.other} {errors}"
        if self.low != self.low:
            return (
                f"{own} has {size}. It is too early to tell which is better: that takes at least "
                f"{self.periods_needed:,} periods, and there are {self.periods:,}."
            )
        if self.low == self.high == 0:
            return f"{own} has the same error as {self.other} {errors}."
        verdict = "is better" if self.low > 0 else "is worse" if self.high < 0 else ""
        low, high = (f"{percent(abs(end))} {'less' if end >= 0 else 'more'}" for end in (self.low, self.high))
        interval = f"The 95% interval is from {low} to {high}"
        if verdict:
            return f"{own} {verdict}: it has {size}. {interval}."
        return f"{own} has {size}. {interval}, so it is too early to tell which is better."
