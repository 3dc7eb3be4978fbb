"""Series made ready for smoothing: transformed, with gaps and events filled. No value uses a later one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting_lib.compiled import kernel
from forecasting_lib.features.calendar import Calendar
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.features.yearly import yearly_effects
from forecasting_lib.panel import Panel

# The least weight of a new week in a weekday's effect.
_WEEKLY_RATE = 0.1
# Weekday effects count as far as they have held over about this many weeks, and not at all below this share.
_WEEKS_JUDGED = 8
_LEAST_HELD = 0.4
# How fast the expected value follows surprises, and how much of that is kept through each period of a gap.
_DRIFT_RATE = 0.15
_DRIFT_KEPT = 0.9


@dataclass(frozen=True)
class AdjustedHistory:
    """Arrays are series × periods, on the transformed scale."""

    filled: (
        np.ndarray
    )  # gaps, closed periods and events have their expected value; NaN before a series starts
    adjusted: np.ndarray  # `filled` less the long season's effect, so that any two seasons compare
    # That effect, one long season on: the weekday's for data finer than daily, and the year's for daily data.
    next_long_effect: np.ndarray | None
    surprise: np.ndarray  # the actual less the expected value
    starts: np.ndarray  # by series
    first: np.ndarray  # by series: its first filled value
    # Before each period, the sums of the differences from that, and of their squares. They lose less to rounding.
    sums: np.ndarray
    squares: np.ndarray
    covariates: dict[str, np.ndarray]  # the known-future ones, standardised, with the horizon
    events: dict[str, np.ndarray]  # the covariates that are rare flags

    @classmethod
    def of(cls, panel: Panel, spec: FeatureSpec, calendar: Calendar) -> Self:
        covariates = {covariate.name: covariate.read(panel) for covariate in spec.known}
        events = {
            covariate.name: covariates[covariate.name] > 0 for covariate in spec.known if covariate.event
        }
        if calendar.holidays is not None:
            name = "public_holiday" + " (calendar)" * ("public_holiday" in covariates)
            covariates[name] = np.tile(calendar.holidays, (len(panel.ids), 1))
            if calendar.year_before is not None:
                events[name] = covariates[name] > 0
        closed = spec.is_closed(panel)
        if spec.closed:
            events["closed"] = closed
        values = spec.transform.forward(panel.values)
        values = (
            np.where(closed[:, : panel.length], np.nan, values)
            if closed.any()
            else np.ascontiguousarray(values)
        )
        unusual = np.zeros(values.shape, bool)
        for flags in events.values():
            unusual |= flags[:, : panel.length]
        filled, surprise = _expect(values, unusual, spec.season)
        adjusted, effect, long = filled, None, spec.long_season
        if panel.periods.intraday and long == 7 * spec.season:
            effect = _weekday_effects(filled, spec.season)
        elif not panel.periods.intraday and long == 52 * spec.season:
            effect = yearly_effects(filled, spec.season, panel.horizon)
        if effect is not None:
            adjusted = filled.copy()
            adjusted[:, long:] -= effect[:, :-long]
        starts, first, sums, squares = _running_sums(filled)
        return cls(filled, adjusted, effect, surprise, starts, first, sums, squares, covariates, events)


@kernel
def _running_sums(filled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`starts`, `first`, `sums` and `squares`."""
    count, length = filled.shape
    starts, first = np.full(count, length), np.full(count, np.nan)
    sums, squares = np.empty((count, length + 1)), np.empty((count, length + 1))
    for series in range(count):
        total = square = sums[series, 0] = squares[series, 0] = 0.0
        for time in range(length):
            value = filled[series, time]
            if not np.isnan(value):
                if starts[series] == length:
                    starts[series], first[series] = time, value
                total, square = total + (value - first[series]), square + (value - first[series]) ** 2
            sums[series, time + 1], squares[series, time + 1] = total, square
    return starts, first, sums, squares


@kernel
def _expect(values: np.ndarray, unusual: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray]:
    """The filled values and the surprises.

    The expected value is the median of the last three seasons, moved by the recent surprises.
    """
    filled, surprise = np.empty(values.shape), np.empty(values.shape)
    for series in range(len(values)):
        own, age, drift = filled[series], 0, 0.0
        for time in range(len(own)):
            if age >= 3 * season:
                a, b, c = own[time - season], own[time - 2 * season], own[time - 3 * season]
                usual = max(min(a, b), min(max(a, b), c))
            else:
                usual = own[time - (season if age >= season else 1)] if age else np.nan
            value = values[series, time]
            surprise[series, time] = value - usual - drift
            if np.isnan(value) or (unusual[series, time] and age):
                own[time] = usual + drift
                drift *= _DRIFT_KEPT
            else:
                own[time] = value
                drift += _DRIFT_RATE * (value - usual - drift) if age else 0.0
            age += not np.isnan(own[time])
    return filled, surprise


@kernel
def _weekday_effects(filled: np.ndarray, day: int) -> np.ndarray:
    """How far the same time next week should lie from that time on an average day.

    A series' effects count only as far as its earlier ones have held, so that noise is not taken for them.
    """
    effects, learned, week = np.zeros(filled.shape), np.empty(filled.shape[1]), 7 * day
    fade = 1 - 1 / (_WEEKS_JUDGED * week)
    for series in range(len(filled)):
        own, age, held, expected = filled[series], 0, 0.0, 0.0
        for time in range(week, len(own)):
            if np.isnan(own[time - week]):
                continue
            # The mean of the last seven days lags by three, which the week's change makes up for.
            average = own[time - 6 * day : time + 1 : day].mean() + 3 / 7 * (own[time] - own[time - week])
            effect, before = own[time] - average, learned[time - week] if age >= week else 0.0
            held, expected = fade * held + before * effect, fade * expected + before**2
            learned[time] = before + max(_WEEKLY_RATE, 1 / (1 + age // week)) * (effect - before)
            if age >= week + day and expected:
                effects[series, time] = learned[time] * min(max(2 * (held / expected - _LEAST_HELD), 0), 1)
            age += 1
    return effects
