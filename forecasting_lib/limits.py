"""Refusing what would not fit, before any of it is built."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from forecasting_lib.errors import DataError
from forecasting_lib.periods import Periods

MAX_PERIODS = 10_000_000
MAX_FORECASTS = 30_000_000
# The memory that a process needs at its peak, as measured: for itself, and for each of these.
_IDLE_BYTES = 0.6e9
BYTES_FOR_A_ROW = 120  # of a file that is read
_BYTES_FOR_A_CELL = 60  # of series × periods
_BYTES_FOR_A_FORECAST = 150
_GRID_ADVICE = "Check those dates, the frequency and the series columns."


def memory() -> int:
    """The bytes that this process may use: the machine's, or less under a container's or a shell's limit."""
    limits = [psutil.virtual_memory().total]
    with suppress(AttributeError):  # only Linux and FreeBSD enforce these
        limits += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    with suppress(OSError, ValueError):  # it says "max" where there is no limit
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def rows_with_room(most: int) -> int:
    """So many rows or cells to work on at once, or fewer where those would take over half of the memory left."""
    return int(min(most, max(memory() - _IDLE_BYTES, _IDLE_BYTES) / 2 / BYTES_FOR_A_ROW))


def require_memory(size: float, what: str, advice: str) -> None:
    if (needed := _IDLE_BYTES + size) > (limit := memory()):
        raise DataError(
            f"{what}, which need about {needed / 1e9:,.1f} GB of memory; there are {limit / 1e9:,.1f} GB. {advice}"
        )


def check_forecast_count(series: int, horizon: int) -> None:
    what = f"{series:,} series with a horizon of {horizon:,} make {series * horizon:,} forecasts"
    if series * horizon > MAX_FORECASTS:
        raise DataError(f"{what}. The limit is {MAX_FORECASTS:,} a run: split the job with `expand`.")
    require_memory(_BYTES_FOR_A_FORECAST * series * horizon, what, "Split the job with `expand`.")


def _grid_in_words(series: int, first: pd.Timestamp, last: pd.Timestamp, periods: Periods) -> str:
    return f"{series:,} series from {first.date()} to {last.date()} at frequency {periods.frequency}"


def check_span(series: int, first: pd.Timestamp, last: pd.Timestamp, periods: Periods, horizon: int) -> None:
    if (length := (last - first) // periods.length + 1 + horizon) > MAX_PERIODS:
        what = _grid_in_words(series, first, last, periods)
        raise DataError(f"{what} span {length:,} periods. The limit is {MAX_PERIODS:,}. {_GRID_ADVICE}")


def check_grid(series: int, times: pd.DatetimeIndex, periods: Periods, horizon: int) -> None:
    """`times` go on for the horizon."""
    what, cells = _grid_in_words(series, times[0], times[-horizon - 1], periods), series * len(times)
    require_memory(_BYTES_FOR_A_CELL * cells, f"{what} make {cells:,} cells", _GRID_ADVICE)
    check_forecast_count(series, horizon)
