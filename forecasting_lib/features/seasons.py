"""Seasons and lags, found from the autocorrelation of a panel."""

import numpy as np
from scipy import fft

from forecasting_lib.panel import Panel

# The series whose autocorrelations are averaged, and the periods of each.
_SAMPLE = 200
_PERIODS = 1500
# The most lags that become features.
_LAGS = 3
# A peak's prominence: above the first the calendar's season is kept, and above the second another may replace it.
_FAINT_PEAK = 0.02
_PLAIN_PEAK = 0.6
_LONGEST_SEASON = 400


def autocorrelation(panel: Panel) -> np.ndarray:
    """By lag, up to a third of the history: the mean over series, each with its trend line removed."""
    sample = panel.sample(_SAMPLE)
    values = sample.tail(max(_PERIODS, 4 * panel.periods.seasons[0])).values
    values = values[np.isfinite(values).sum(axis=1) > 2]
    seen, length = np.isfinite(values), values.shape[1]
    time = np.where(seen, np.arange(length), np.nan)
    time, rest = (np.nan_to_num(part - np.nanmean(part, axis=1, keepdims=True)) for part in (time, values))
    size = abs(rest).max(axis=1, keepdims=True, initial=0)
    rest = np.divide(rest, size, out=np.zeros_like(rest), where=size > 0)
    rest -= time * ((time * rest).sum(axis=1) / (time * time).sum(axis=1))[:, None]
    padded = fft.next_fast_len(2 * length)
    products = fft.irfft(abs(fft.rfft(rest, padded)) ** 2, padded)[:, : length // 3 + 1]
    products = products[products[:, 0] > 1e-9]
    return (products / products[:, :1]).mean(axis=0) if len(products) else np.ones(1)


def _prominence(correlation: np.ndarray) -> np.ndarray:
    """How far each lag rises above the lowest point before it."""
    return correlation - np.minimum.accumulate(correlation)


def find_season(correlation: np.ndarray, calendar: tuple[int, int]) -> int:
    """The calendar's short cycle, unless the data lacks it and plainly has another."""
    usual, rise = (
        calendar[0],
        _prominence(correlation)[: min(_LONGEST_SEASON, calendar[1] // 2 or _LONGEST_SEASON)],
    )
    if usual >= len(rise) or rise[usual] > _FAINT_PEAK or rise.max() < _PLAIN_PEAK:
        return usual
    peak = int(rise.argmax())
    return peak if correlation[peak] > 0.5 and peak < len(rise) - 1 else usual


def find_lags(correlation: np.ndarray, season: int) -> tuple[int, ...]:
    """The most prominent peaks that the season does not explain."""
    rise = _prominence(correlation)
    lags = np.arange(1, len(rise) - 1)
    peaks = (rise[lags] > rise[lags - 1]) & (rise[lags] >= rise[lags + 1]) & (correlation[lags] > 0.2)
    found = lags[peaks & (rise[lags] > 0.1) & ((lags % season > 0) | (season == 1))]
    return tuple(sorted(found[np.argsort(-rise[found], kind="stable")[:_LAGS]].tolist()))
