"""Readings that are a little off their grid, such as a logger's or a spreadsheet's, go to the nearest slot."""

import numpy as np
import pandas as pd

from forecasting_lib.reading.times import Times

_SECOND, _DAY = 1_000_000, 86_400
_STEPS = (
    np.array([1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440, 10_080, 20_160])
    * 60
)
NO_SLOTS = (0, 0)
# Times at random are near a slot with a chance of 0.4 each, so this many are not so by chance.
_ENOUGH = 12
_NEARLY_ALL = 0.9
_ON_THEIR_WEEKDAY = 0.75
_SAMPLE = 200_000


def _tolerance(step: int) -> float:
    """In seconds. It is under the hour of a clock change, but lets a week's date give way to a holiday."""
    return 2 * _DAY if step > _DAY else min(step / 5, 20 * 60)


def _seconds(times: Times) -> np.ndarray:
    """Since 1970, and NaN where there is no time. Dates stay dates, and other times are in UTC if that is known."""
    is_date = times.wall == times.wall.astype("M8[D]")
    by_wall_clock = np.isnat(times.offset) | (is_date | np.isnat(times.wall)).all()
    instants = np.where(by_wall_clock, times.wall, times.wall - times.offset)
    return (instants - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _distance(seconds: np.ndarray, step: int, phase: float) -> np.ndarray:
    """From the nearest slot, with its sign."""
    return (seconds - phase + step / 2) % step - step / 2


def _phase(seconds: np.ndarray, step: int) -> int:
    """Where most readings are exactly, or else the round time that they scatter around."""
    phases = pd.Series(seconds % step).value_counts(normalize=True)
    if phases.iloc[0] > 0.6:
        return round(phases.index[0])
    centre = np.angle(np.exp(2j * np.pi * seconds / step).sum()) / (2 * np.pi) * step
    for unit in (min(step, _DAY), 3600, 900, 300, 60):
        if unit <= step and abs(_distance(centre, unit, 0)) <= _tolerance(step) / 2:
            return round(centre / unit) * unit % step
    return round(centre) % step


def find_slots(times: Times, series: pd.DataFrame, longest: float) -> tuple[int, int] | None:
    """The step and the phase in seconds; `NO_SLOTS` if the readings have no grid; None if they are too few to tell.

    `series` has the rows' key columns. The step is at most `longest`.
    """
    rows = series[:_SAMPLE].reset_index(drop=True).assign(seconds=_seconds(times)[times.positions[:_SAMPLE]])
    rows = rows.dropna(subset="seconds").drop_duplicates().sort_values("seconds")
    owner = (
        rows.groupby(list(series), dropna=False, observed=True).ngroup()
        if len(series.columns)
        else 0 * rows.seconds
    )
    gaps, seconds = rows.seconds.groupby(owner).diff().dropna(), rows.seconds.unique()
    if min(len(gaps), len(seconds)) < _ENOUGH:
        return None
    step = int(_STEPS[abs(np.log(_STEPS / gaps.median())).argmin()])
    phase = _phase(seconds, step)
    is_near = abs(_distance(seconds, step, phase)) <= _tolerance(step)
    is_grid = is_near.mean() >= _NEARLY_ALL and (gaps > step / 2).mean() > 0.99
    if step > _DAY:  # a few weeks give way to holidays, but weeks counted from 1 January move with each year
        days = pd.to_datetime(seconds, unit="s")
        is_grid &= (seconds % step == phase).mean() >= _ON_THEIR_WEEKDAY and not (
            days.day_of_year % 7 == 1
        ).all()
    return (step, phase) if is_grid and step <= longest else NO_SLOTS


def corrections(times: Times, slots: tuple[int, int]) -> np.ndarray:
    """What to add to each distinct time. Times further off stay as they are, as do all if many are."""
    step, phase = slots
    distance = _distance(_seconds(times), step, phase)
    is_near = abs(distance) <= _tolerance(step)
    if is_near.sum() < _NEARLY_ALL * np.isfinite(distance).sum():
        is_near[:] = False
    return np.where(is_near, -distance * _SECOND, 0).round().astype("m8[us]")
