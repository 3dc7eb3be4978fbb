"""Figures beside which a job must not be called healthy. They colour the page, and wake nobody."""

from math import inf
from typing import NamedTuple

import pandas as pd

from forecasting_lib.evaluation.published import Accuracy, window_in_words
from forecasting_lib.evaluation.scores import percent


class _Limits(NamedTuple):
    points: int  # the fewest forecasts that these limits hold for
    bias: float
    coverage: float
    skill: float


# A few forecasts must be far off before it is more than chance. So must those of one date, which share its weather.
_BY_POINTS = (
    _Limits(50, bias=0.15, coverage=0.6, skill=-0.1),
    _Limits(10, bias=0.2, coverage=0.4, skill=-0.5),
    _Limits(5, bias=0.25, coverage=0.2, skill=-inf),
    _Limits(1, bias=0.25, coverage=0, skill=-inf),
)
_ONE_DATE = _Limits(3, bias=0.25, coverage=0.2, skill=-inf)


def _faults(found: pd.Series, limits: _Limits) -> list[str]:
    side = "high" if found.bias > 0 else "low"
    faults = {
        f"the mean forecast was {percent(abs(found.bias))} too {side}": abs(found.bias) >= limits.bias,
        f"only {percent(found.coverage)} of actuals were inside p10–p90": found.coverage < limits.coverage,
        f"the mean forecast's error was {percent(-found.skill)} above seasonal naive's": found.skill
        < limits.skill,
    }
    return [fault for fault, holds in faults.items() if holds and found.points >= limits.points]


def doubts(accuracy: Accuracy) -> str:
    """What is wrong with the headline figures, or with those of the newest date; '' if nothing is."""
    if (headline := accuracy.headline) is None:
        return ""
    limits = next(limits for limits in _BY_POINTS if headline.points >= limits.points)
    if faults := _faults(headline, limits):
        return f"For {window_in_words(headline, accuracy.periods)}, {', and '.join(faults)}."
    newest = accuracy.by_date(accuracy.recent).iloc[-1]
    if len(faults := _faults(newest, _ONE_DATE)) > 1:
        return f"For {newest.name:%Y-%m-%d}, {', and '.join(faults)}."
    return ""
