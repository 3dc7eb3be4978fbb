"""Forecasts that were made elsewhere, which a job's own are scored beside."""

import numpy as np
import pandas as pd

from forecasting_lib.config import Columns, Job
from forecasting_lib.errors import DataError
from forecasting_lib.panel import series_ids
from forecasting_lib.periods import Periods
from forecasting_lib.planning.inputs import (
    Input,
    conventions_of,
    parsed_periods,
    periods_of,
    read_cells,
    source_of,
)
from forecasting_lib.reading.cells import find_column, naming, refuse
from forecasting_lib.reading.parsing import Parser, field
from forecasting_lib.reading.times import parse_times

_KEY = ["series_id", "target_time", "origin"]


def read_reference(job: Job, given: Input, periods: Periods) -> pd.DataFrame:
    """Rows of series_id, target_time, origin and forecast. `origin` is NaT where the source has no such column."""
    columns = Columns(time=job.columns.time, target="forecast", series=job.columns.series)
    source, keys = source_of(given), [field(name) for name in columns.series]
    parser = Parser(job.model_copy(update={"source": source, "columns": columns}), conventions_of(given))
    has_origins = source.layout == "long" and "origin" not in columns.series
    frames = []
    for file, table in read_cells(job, given, [*parser.names, "origin"]).items():
        with naming(file):
            rows = parser.parse(table).dropna(subset="value").assign(origin=np.datetime64("NaT", "us"))
            if has_origins and len(rows) and (header := find_column(table.columns, "origin")):
                cells = table[header].loc[rows.line]
                wall, offset = parse_times([cells], parser.conventions)
                if np.isnat(wall).any():
                    raise refuse(cells[np.isnat(wall)], "does not hold a date")
                rows["origin"] = periods_of(periods, wall, offset)
            rows = pd.DataFrame(
                {
                    "series_id": series_ids(rows[keys].astype(str).fillna("")),
                    "target_time": parsed_periods(periods, rows, [*keys, "origin"]),
                    "origin": rows.origin.to_numpy(),
                    "forecast": rows.value.to_numpy(),
                    "line": rows.line.to_numpy(),
                }
            )
            if source.aggregate:
                rows = rows.groupby(_KEY, dropna=False, as_index=False).forecast.agg(source.aggregate)
            rows = rows[np.isfinite(rows.forecast)].drop_duplicates([*_KEY, "forecast"])
            if (repeated := rows.duplicated(_KEY)).any():
                raise DataError(
                    f"line {rows.line[repeated].iloc[0]} gives a second forecast for a series and period. Add an "
                    "`origin` column, or set `aggregate` if the rows are finer than the job's."
                )
        frames.append(rows[[*_KEY, "forecast"]])
    return pd.concat(frames).drop_duplicates(_KEY, keep="last")


def at_origin(reference: pd.DataFrame, origin: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """Its forecasts from this origin, up to the period `last`. One that has no origin counts for every origin."""
    is_own = reference.origin.isna() | (reference.origin == origin)
    rows = reference[is_own & (reference.target_time > origin) & (reference.target_time <= last)]
    return rows.assign(origin=origin).drop_duplicates(_KEY, keep="last")
