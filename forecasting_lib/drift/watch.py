"""What can page: a lasting miss of the total, or lasting errors that cancel in it."""

from datetime import datetime
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import ndtri

from forecasting_lib import metrics
from forecasting_lib.drift.metric import MEANINGS, Metric
from forecasting_lib.drift.shift import COSTLY_MISS, Shift, business_as_usual, latest_miss, shift_of
from forecasting_lib.drift.usual import median, periods_per_day
from forecasting_lib.drift.window import Window
from forecasting_lib.periods import Periods

_DAYS_TO_RECOVER = 10  # a forecast that strays from ordinary actuals for longer than this pages too
_DAYS_REMEMBERED = 28  # the page tells of a shift for this long after the forecast has caught up
_OFFSETTING_DAYS = 5
_ERROR_PER_WIDTH = 0.31  # a normal error's mean size, over the distance from p10 to p90
_ERROR_FACTOR = 2.0  # errors that cancel must be this many times what the intervals allow for


class Watch(BaseModel):
    """Carried from each published run to the next."""

    alerting: list[str] = []
    shift: Shift | None = None  # the latest that alerted, for as long as it is remembered
    missing_since: datetime | None = None  # the start of the lasting miss that goes on, if one does
    missing_side: int = 0

    def observed(self, window: Window) -> tuple[Self, list[Metric]]:
        """The watch after a run, and the statistics that it judged by."""
        periods, origin = window.panel.periods, window.panel.origin
        day = periods.length * periods_per_day(periods)
        miss = latest_miss(window)
        side = "bias_high" if miss.share > 0 else "bias_low"
        watch = type(self)()
        if self.shift and origin - self.shift.until <= _DAYS_REMEMBERED * day:
            watch.shift = self.shift
        if miss.is_shift:
            shift, watch.missing_side = shift_of(window, miss), int(np.sign(miss.share))
            goes_on = watch.missing_side == self.missing_side
            watch.missing_since = (goes_on and self.missing_since) or shift.since
            overdue = origin - watch.missing_since >= _DAYS_TO_RECOVER * day
            if overdue or not business_as_usual(window, miss):
                watch.alerting = [side]
                # Later windows begin inside the shift, and their forecasts have seen part of it.
                if not (side in self.alerting and watch.shift and window.times[0] > watch.shift.since):
                    watch.shift = shift
        offsetting, limit = _offsetting_errors(window)
        watch.alerting += ["error"] * (offsetting > limit)

        def judged(name: str, value: float, threshold: float) -> Metric:
            status = "alert" if name in watch.alerting else "warn" if value > threshold else "ok"
            return Metric(name, value, threshold, status)

        return watch, [
            judged("bias_high", max(miss.share, 0.0), miss.threshold),
            judged("bias_low", max(-miss.share, 0.0), miss.threshold),
            judged("error", offsetting, limit),
        ]

    def describe(self, periods: Periods) -> str:
        """What the alerts are about, in whole sentences; or the shift that the forecast has since caught up with."""
        told = ("bias_high", "bias_low") if self.shift else ()
        others = [f"{MEANINGS[name].capitalize()}." for name in self.alerting if name not in told]
        return " ".join(([_sentences(self.shift, periods)] if self.shift else []) + others)


def _sentences(shift: Shift, periods: Periods) -> str:
    text = periods.shown
    expected = f"the forecast from {text(shift.made_at)}" if shift.made_at else "their earliest forecasts"
    if shift.against == "usual":
        expected = "their level in the weeks before"
    side = "above" if shift.change > 0 else "below"
    size = f"Since {text(shift.since)}, actuals are {abs(shift.change):.0%} {side} {expected}"
    size += f" (in total, up to {text(shift.until)})."
    if shift.series < 2:
        return size
    group = shift.group
    where = f" {group.name} has most of the gap ({group.change:+.0%})." if group else ""
    names = ", ".join(f"{one.name!r} ({one.change:+.0%})" for one in shift.carriers)
    return f"{size}{where} {shift.moved:,} of {shift.series:,} series moved that way, led by {names}."


def _offsetting_errors(window: Window) -> tuple[float, float]:
    """The errors that cancel in the total, as a share of the forecast on the best of the last days; and its limit."""
    error = window.actual - window.forecast
    gap, size = window.gaps(window.forecast)
    days = np.flatnonzero(size > 0)[:_OFFSETTING_DAYS]
    if len(days) < _OFFSETTING_DAYS:
        return 0.0, COSTLY_MISS
    shares = (window.by_day(abs(error)) - abs(gap))[days] / size[days]
    allowed = _ERROR_PER_WIDTH * float(median(window.by_day(window.width + 0 * error)[days] / size[days]))
    return max(float(shares.min()), 0.0), max(_ERROR_FACTOR * allowed, allowed + COSTLY_MISS)


def series_drift(window: Window) -> tuple[pd.Series, float]:
    """By series id, the strongest recent run of errors to one side, signed; and the most that chance explains.

    The limit allows for the number of series that are tested.
    """
    z = metrics.standardised(window.actual, window.forecast, np.zeros_like(window.width), window.width)
    z = pd.DataFrame(z.T, columns=window.panel.ids)[~window.ignored]
    z = z.groupby(window.age[~window.ignored]).mean().T.dropna(how="all")
    if z.empty:
        return pd.Series(dtype=float), np.inf
    runs = (z.fillna(0).cumsum(axis=1) / np.sqrt(z.notna().cumsum(axis=1).clip(lower=1))).to_numpy()
    strongest = runs[np.arange(len(runs)), abs(runs).argmax(axis=1)]
    return pd.Series(strongest, z.index), max(metrics.LARGEST_Z, 1.3 * float(-ndtri(0.01 / z.size)))
