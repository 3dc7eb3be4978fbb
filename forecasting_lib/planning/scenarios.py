"""The forecast under other future covariates. Nothing is fitted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.ensemble.forecast import Forecast
from forecasting_lib.errors import ConfigError, DataError, suggestion
from forecasting_lib.panel import Panel
from forecasting_lib.planning.fitted import Fitted
from forecasting_lib.planning.inputs import Input, conventions_of, parsed_periods, read_cells, source_of
from forecasting_lib.reading.cells import naming
from forecasting_lib.reading.parsing import Parser, field


def scenario(job: Job, shards: Iterable[Fitted], future: Input) -> tuple[Forecast, pd.DataFrame]:
    """The forecast, and its rows with the published mean as `baseline`.

    `future` has the time, any of the key columns, and the values that differ. An empty key means every series.
    """
    baselines, found, complaints = [], [], []
    for fitted in shards:
        changed, unmatched = _changed_covariates(job, fitted, future)
        baselines.append(fitted.forecast)
        found.append(fitted.with_covariates(changed) if changed else fitted.forecast)
        complaints.append(unmatched)
    for complaint in (one for one in complaints[0] if all(one in others for others in complaints)):
        raise DataError(complaint)
    forecast = Forecast.joined(found)
    rows = forecast.frame().astype({"series_id": str, "method": str})
    rows.insert(rows.columns.get_loc("forecast"), "baseline", Forecast.joined(baselines).prediction.mean)
    return forecast, rows


def _changed_covariates(
    job: Job, fitted: Fitted, future: Input
) -> tuple[dict[str, np.ndarray], dict[str, None]]:
    """The columns that differ, and a message for each line that names none of these series."""
    panel = fitted.preprocessed.panel
    names = [name for name in job.columns.known_future if name in panel.known]
    if not names:
        raise ConfigError("A scenario changes columns.known_future, and this model was fitted without any.")
    conventions, columns = conventions_of(future), job.columns.model_copy(update={"known_at": None})
    conventions.is_text = {name: name in panel.labels for name in names}
    reading = job.model_copy(update={"future_source": source_of(future), "columns": columns})
    parser, changed = Parser(reading, conventions, future=True), dict[str, np.ndarray]()
    unmatched: dict[str, None] = {}
    for file, table in read_cells(job, future, parser.names).items():
        with naming(file):
            rows = parser.parse(table)
            if not (given := [name for name in names if field(name) in rows]):
                raise DataError(f"has none of the columns that a scenario can change: {', '.join(names)}.")
            rows, strangers = _placed(job, fitted, rows)
            unmatched |= dict.fromkeys(f"{file}: {message}" for message in strangers)
            for name in given if len(rows) else ():
                cells = rows.dropna(subset=field(name))
                values = changed.setdefault(name, panel.known[name].copy())
                values[cells.series, cells.place] = _values(panel, name, cells)
    return changed, unmatched


def _placed(job: Job, fitted: Fitted, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each row of the horizon, once for each `series` that it speaks of, with its `place` in the panel's times.

    Rows that give more keys come later, and so win. Also returns a message for each row that speaks of none.
    """
    panel, keys = (
        fitted.preprocessed.panel,
        [field(name) for name in job.columns.series if field(name) in rows],
    )
    rows = rows.assign(place=panel.times.get_indexer(parsed_periods(panel.periods, rows, keys)))
    if (rows := rows[rows.place >= panel.length]).empty:
        first, last = (panel.periods.shown(time) for time in fitted.forecast.times[[0, -1]])
        raise DataError(f"has no row in the forecast's horizon, {first} to {last}.")
    if (repeated := rows.duplicated([*keys, "place"])).any():
        raise DataError(
            f"line {rows.line[repeated].iloc[0]} repeats the series and period of an earlier line."
        )
    series = pd.concat([panel.attributes, fitted.preprocessed.lifecycle.new_series]).rename(columns=field)[
        keys
    ]
    series = series.astype(str).assign(series=np.arange(len(series)))
    patterns = rows[keys].notna().to_numpy() @ 2 ** np.arange(len(keys))
    parts = []
    for _, some in sorted(rows.groupby(patterns), key=lambda group: int(group[0]).bit_count()):
        on = [key for key in keys if some[key].notna().all()]
        some, wanted = some.astype(dict.fromkeys(on, str)), series[[*on, "series"]]
        parts.append(some.merge(wanted, "left", on) if on else some.merge(wanted, "cross"))
    rows = pd.concat(parts)
    strangers = [
        f"line {line}: no series has "
        + ", ".join(f"{key[1:]} {cell!r}" for key, cell in zip(keys, cells, strict=True) if pd.notna(cell))
        + "."
        for line, *cells in rows.loc[rows.series.isna(), ["line", *keys]].itertuples(index=False)
    ]
    return rows[rows.series < len(panel.ids)].astype({"series": int}), strangers


def _values(panel: Panel, name: str, cells: pd.DataFrame) -> np.ndarray:
    given = cells[field(name)]
    if name not in panel.labels:
        for line in cells.line[np.isinf(given)]:
            raise DataError(f"line {line}: {name} is infinite.")
        return given.to_numpy()
    codes = pd.Index(panel.labels[name]).get_indexer(given.astype(str))
    for line, label in zip(cells.line[codes < 0], given[codes < 0], strict=True):
        raise DataError(
            f"line {line}: {name} has never been {label!r}. {suggestion(label, panel.labels[name])}"
        )
    return codes
