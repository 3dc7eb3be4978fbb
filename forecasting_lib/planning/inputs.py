"""Tables that are read whole beside a job's data: references, overrides and scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting_lib.config import Job, Source
from forecasting_lib.periods import Periods
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.sources import DATABASE, read_database, read_files
from forecasting_lib.reading.tables import numbered
from forecasting_lib.reading.times import to_grid_time

# A DataFrame stands in for a source in Python.
type Input = Source | pd.DataFrame


@dataclass(frozen=True)
class _Cells(Parser):
    """Leaves a table as it was read."""

    wanted: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return list(self.wanted)

    def parse(self, table: pd.DataFrame) -> pd.DataFrame:
        return table


def source_of(given: Input) -> Source:
    return given if isinstance(given, Source) else Source(path="the frame")


def conventions_of(given: Input) -> Conventions:
    source = source_of(given)
    return Conventions(source.date_order, source.decimal, week_numbers=source.week_numbers)


def read_cells(job: Job, given: Input, wanted: Sequence[str]) -> dict[str, pd.DataFrame]:
    """By the name of each file, its cells. The index is their line."""
    if isinstance(given, pd.DataFrame):
        return {"the frame": numbered(given)}
    parser = _Cells(job.model_copy(update={"source": given}), Conventions(), wanted=wanted)
    return read_files(parser, {})[1] if given.path else {DATABASE: read_database(parser, None, None)}


def periods_of(
    periods: Periods, wall: np.ndarray, offset: np.ndarray | None, keys: pd.DataFrame | None = None
) -> pd.DatetimeIndex:
    """The period of each time on the job's clock.

    Of two rows with the same `keys` in the hour that a clock change repeats, the second is the later one.
    """
    if not len(wall):
        return pd.DatetimeIndex(wall)
    rows = pd.DataFrame({"time": wall}) if keys is None else keys.assign(time=wall)

    def repeats(some: np.ndarray) -> np.ndarray:
        return rows.iloc[some].duplicated().to_numpy() & (keys is not None)

    times = to_grid_time(wall, offset, repeats, periods.timezone, periods.intraday)
    codes, distinct = pd.factorize(times)
    return periods.label(pd.DatetimeIndex(distinct)).as_unit("us")[codes]


def parsed_periods(periods: Periods, rows: pd.DataFrame, keys: list[str]) -> pd.DatetimeIndex:
    """Of rows from a `Parser`."""
    offset = rows.offset.to_numpy() if "offset" in rows else None
    return periods_of(periods, rows.time.to_numpy(), offset, rows[keys])
