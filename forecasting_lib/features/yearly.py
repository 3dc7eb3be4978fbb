"""A smooth yearly curve for daily data, from earlier years.

With one or two years of history, members have seen too few rows to learn that a summer's dip comes back.
"""

import numpy as np

from forecasting_lib.compiled import kernel

_WEEKS = 52
# Earlier years' changes count as far as they have held, over spans of this many weeks.
_SPAN = 4
# Before that is known they count by this share, as if this many weeks had shown it. Tuned.
_PRIOR_TRUST = 0.6
_PRIOR_WEEKS = 8
# The least weight of the latest year.
_YEARLY_RATE = 0.3
# A series with a larger share of zeros gets no curve, since adding one would blur them.
_MOST_ZEROS = 0.05


def yearly_effects(filled: np.ndarray, week: int, horizon: int) -> np.ndarray | None:
    """Series × periods: the curve's value a year after each. None if the horizon is too long for that.

    Only its differences have meaning. A value uses nothing that is not known a horizon before it applies.
    """
    lead = _WEEKS - 2 + -horizon // week  # the weeks after its own that a value may use
    return _yearly_effects(filled, week, lead) if lead > _WEEKS // 2 else None


@kernel
def _usual_changes(weekly: np.ndarray) -> np.ndarray:
    """Each week's change from the one before, less the trend, and averaged with the same week of earlier years."""
    smooth, changes, half = weekly.copy(), np.zeros(len(weekly)), _WEEKS // 2
    for at in range(1, len(weekly) - 1):  # a median of three drops a single odd week, as Easter's
        a, b, c = weekly[at - 1], weekly[at], weekly[at + 1]
        smooth[at] = max(min(a, b), min(max(a, b), c))
    for at in range(2, len(weekly) - half):
        trend = (smooth[at + half] - smooth[at - half]) / _WEEKS if at >= half else 0.0
        before = changes[at - _WEEKS] if at >= _WEEKS else 0.0
        rate = max(_YEARLY_RATE, 1 / (1 + at // _WEEKS))
        changes[at] = before + rate * (smooth[at] - smooth[at - 1] - trend - before)
    return changes


@kernel
def _curve(weekly: np.ndarray, zero_shares: np.ndarray, lead: int) -> np.ndarray:
    """By week, the running sum of the usual changes, each times the trust that it has earned."""
    changes, curve = _usual_changes(weekly), np.zeros(len(weekly))
    held = expected = squares = 0.0
    for at in range(1, len(weekly)):
        curve[at] = curve[at - 1]
        latest = at + lead
        if latest >= len(weekly):
            continue
        squares += changes[max(at - _SPAN + 1, 0) : at + 1].sum() ** 2
        share, then = 1.0, latest - _WEEKS
        if then >= _SPAN:
            usual = changes[then - _SPAN + 1 : then + 1].sum()
            held, expected = held + usual * (weekly[latest] - weekly[latest - _SPAN]), expected + usual**2
            if 0 <= weekly[latest] < weekly[then]:  # a series that has shrunk has smaller swings
                share = weekly[latest] / weekly[then]
        prior = _PRIOR_WEEKS * squares / at
        if prior > 0 and zero_shares[latest] <= _MOST_ZEROS:
            trust = (held + _PRIOR_TRUST * prior) / (expected + prior)
            curve[at] += share * min(max(trust, 0.0), 1.0) * changes[at]
    return curve


@kernel
def _yearly_effects(filled: np.ndarray, week: int, lead: int) -> np.ndarray:
    effects = np.zeros(filled.shape)
    for series in range(len(filled)):
        start = np.isnan(filled[series]).sum()
        own = filled[series, start:]
        weeks = len(own) // week
        weekly, zeros = np.zeros(weeks), np.zeros(weeks)
        for at in range(weeks):
            total, count = 0.0, 0
            for time in range(at * week, (at + 1) * week):
                total, count = total + own[time], count + (own[time] == 0)
            weekly[at], zeros[at] = total / week, count
        curve = _curve(weekly, zeros.cumsum() / (week * np.arange(1, weeks + 1)), lead)
        for at in range(weeks + 1 if weeks else 0):  # straight lines between the weeks' middles
            left, middle = curve[min(at, weeks - 1)], at * week + week // 2
            slope = (curve[min(at + 1, weeks - 1)] - left) / week
            for part in range(min(week, len(own) - middle)):
                effects[series, start + middle + part] = left + slope * part
    return effects
