"""The rows that announce a series for the horizon: those with an empty target, and those of `future_source`."""

import numpy as np
import pandas as pd

from forecasting_lib.history.merging import concat
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.panel import series_ids
from forecasting_lib.periods import DAY
from forecasting_lib.preprocessing.lifecycle import ABSENCE_PERIODS, PlannedSeries
from forecasting_lib.reading.parsing import field


def find_planned_series(grid: PanelBuilder) -> PlannedSeries | None:
    """Return the series that the origin knows rows ahead for. None if the job has no such rows."""
    if (rows := select_planned_rows(grid)) is None:
        return None
    names = [*grid.job.columns.series, *grid.job.columns.static]
    ahead = rows[rows.step >= 0].sort_values("step", kind="stable")
    new_series = ahead[~ahead.id.isin(grid.layout.keys.index)].groupby("id").first()
    new_series = new_series.reindex(columns=list(map(field, names))).set_axis(names, axis=1)
    text_columns = [name for name in names if new_series[name].dtype == "category"]
    return PlannedSeries(
        ahead.groupby("id").step.min(),
        pd.Index(rows.id[rows.step == -ABSENCE_PERIODS]),
        new_series.astype(dict.fromkeys(text_columns, str)).rename_axis("series_id"),
    )


def select_planned_rows(grid: PanelBuilder) -> pd.DataFrame | None:
    """Return the rows that name a series and lie in the horizon or just before it, with `id` and `step`."""
    columns, periods = grid.job.columns, grid.periods
    keys, times = list(map(field, columns.series)), grid.times[max(grid.length - ABSENCE_PERIODS, 0) :]
    codes, labels = grid.row_periods
    tables = []
    # Rows that have since got their actuals would leak the future, so a run at a past origin has no plan here.
    if labels.max() > grid.origin and grid.end <= grid.origin + max(periods.length, DAY):
        rows = grid.history.rows[np.asarray(labels.isin(times))[codes]]
        tables.append(rows[rows.value.isna()])
    for plans in grid.history.tables[1:]:
        if "known_at" in plans:
            plans = plans[plans.known_at < periods.end(grid.origin).tz_convert(None)]
        if set(keys) <= set(plans.columns):
            tables.append(plans[plans.time >= times[0] - periods.length])
    tables = [rows.filter(["time", *keys, *map(field, columns.static)]) for rows in tables if len(rows)]
    if not tables:
        return None
    rows = concat(tables)
    rows[keys] = rows[keys].astype(str).fillna("")
    index = times.get_indexer(periods.label(pd.DatetimeIndex(rows.time)))
    rows = rows.assign(id=series_ids(rows[keys]), step=index - (len(times) - grid.job.horizon))
    return rows[(index >= 0) & (rows.id.str.strip("/") != "")]
