"""A job's rows of one table, as a file."""

import json
from datetime import date
from typing import IO

import pandas as pd

from forecasting_lib.ensemble.forecast import quantile_name
from forecasting_lib.errors import ConfigError, suggestion
from forecasting_lib.periods import is_intraday
from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import PUBLIC_TABLES, EmptyStore, Session
from forecasting_lib.store.workbooks import SHEET_COLUMNS, SHEET_ROWS, write_workbook

FORMATS = ("csv", "parquet", "xlsx")
_FORECASTS = ("forecasts", "forecasts_latest", "forecasts_final")
_TOTAL_KEY = ["origin", "level", "group_id", "first_time"]
# Where the further quantiles of a table's rows are, and the key that they share.
_QUANTILES = {
    **dict.fromkeys(
        [*_FORECASTS, "forecast_vs_actual"], ("forecast_quantiles", ["origin", "series_id", "target_time"])
    ),
    "forecast_totals": ("forecast_total_quantiles", [*_TOTAL_KEY, "periods"]),
    "calendar_totals": ("calendar_total_quantiles", [*_TOTAL_KEY, "span"]),
}
_TIMES = ("origin", "time", "target_time", "first_time", "last_time", "first_origin")
_ORDER = (
    "origin",
    "run_id",
    "span",
    "reference",
    "level",
    "group_id",
    "series_id",
    "target_time",
    "time",
    "first_time",
    "stage",
    "number",
    "metric",
    "step",
    "periods",
    "quantile",
    "feature",
    "component",
    "override",
)


def read_table(session: Session, name: str, **equal: object) -> pd.DataFrame:
    """Times are dates unless the job is intraday."""
    if name not in PUBLIC_TABLES:
        raise ConfigError(f"There is no table {name!r}. {suggestion(name, PUBLIC_TABLES)}")
    if not (job := runs.job_row(session)):
        raise EmptyStore(f"The job {session.job} has not run yet.")
    intraday = bool(job.history) and is_intraday(job.history["frequency"])
    rows = session.frame(session.select(name, **equal))
    for column in rows.columns.intersection(_TIMES):
        codes, times = pd.factorize(rows[column])
        typed = pd.DatetimeIndex([*map(pd.Timestamp, times), pd.NaT])
        rows[column] = (typed if intraday else typed.date)[codes]
    for column in rows.columns.intersection(["params", "timings", "versions", "examples", "attributes"]):
        rows[column] = rows[column].map(
            lambda value: json.dumps(value, ensure_ascii=False), na_action="ignore"
        )
    unused = ["state"] * (name == "runs") + ["target_date", "target_local"] * (not intraday)
    order = [column for column in _ORDER if column in rows and (column != "origin" or name != "timeline")]
    return rows.drop(columns=unused, errors="ignore").sort_values(order, ignore_index=True)


def export_table(session: Session, name: str, **equal: object) -> pd.DataFrame:
    """As `read_table`, with the key and static columns by name, and a column for each further quantile."""
    rows = read_table(session, name, **equal)
    if name in _QUANTILES and len(rows):
        table, key = _QUANTILES[name]
        origin = {"origin": rows.origin.iloc[0]} if rows.origin.nunique() == 1 else {}
        further = read_table(session, table, **origin).pivot(index=key, columns="quantile", values="value")
        if len(further):
            levels = [quantile_name(level) for level in sorted([0.1, 0.5, 0.9, *further])]
            place, others = rows.columns.get_loc("p10"), rows.columns.drop(["p10", "p50", "p90"])
            rows = rows.join(further.rename(columns=quantile_name), key)[
                [*others[:place], *levels, *others[place:]]
            ]
    if "series_id" in rows:
        series = bulk.fetch(session, session.select("series", "series_id", "attributes"))
        cells = [json.loads(cell) if isinstance(cell, str) else cell for cell in series.attributes]
        rows = with_attributes(rows, pd.DataFrame(cells, series.series_id))
    return rows


def with_attributes(rows: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """With each series' columns after `series_id`. One whose name is taken gets `series_` in front."""
    attributes = attributes.drop(columns="series_id", errors="ignore").reindex(rows.series_id)
    attributes = attributes.rename(columns=lambda name: f"series_{name}" if name in rows else name)
    place = rows.columns.get_loc("series_id") + 1
    found = pd.concat([rows.iloc[:, :place], attributes.set_axis(rows.index), rows.iloc[:, place:]], axis=1)
    found.attrs["keys"] = list(attributes)
    return found


def export_sheets(session: Session, name: str) -> dict[str, pd.DataFrame]:
    """The table, and for the latest forecasts also their totals."""
    sheets = {name: (rows := export_table(session, name))}
    if name in _FORECASTS and rows.origin.nunique() == 1:
        for totals in ("forecast_totals", "calendar_totals"):
            if 0 < len(found := export_table(session, totals, origin=rows.origin.iloc[0])) <= SHEET_ROWS:
                sheets[totals] = found
    return sheets


def periods_across(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each series and a column for each period, of `final` if there is one and else of `forecast`."""
    labels = list(rows.columns[: rows.columns.get_loc("origin")])
    value = "final" if "final" in rows else "forecast"
    wide = rows.pivot(index=["job", "series_id"], columns="target_time", values=value)
    if "target_local" in rows:
        local = rows.drop_duplicates("target_time").set_index("target_time").target_local
        names = [f"{pd.Timestamp(time):%Y-%m-%d %H:%M}" for time in local[wide.columns]]
    else:
        names = list(map(str, wide.columns))
    series = rows[labels].drop_duplicates(["job", "series_id"]).set_index(["job", "series_id"], drop=False)
    found = pd.concat([series, wide.set_axis(names, axis=1)], axis=1).reset_index(drop=True)
    found.attrs = {"labels": len(labels), "keys": labels}
    return found


def write_export(sheets: dict[str, pd.DataFrame], file: IO[bytes], kind: str) -> None:
    """Only a workbook holds more than the first sheet. It also gets forecasts of one origin with periods across."""
    (name, rows), *others = sheets.items()
    if kind != "xlsx":
        write_table(rows, file, kind)
        return
    is_latest = name in _FORECASTS and len(rows) and (rows.groupby("job").origin.nunique() == 1).all()
    if is_latest and rows.target_time.nunique() + len(rows.columns) < SHEET_COLUMNS:
        others.insert(0, ("by_period", periods_across(rows)))
    write_workbook({name: rows, **dict(others)}, file)


def format_of(name: str) -> str:
    if (suffix := name.rpartition(".")[2].lower()) not in FORMATS:
        raise ConfigError(f"{name} must end in one of: .{', .'.join(FORMATS)}.")
    return suffix


def write_table(rows: pd.DataFrame, file: IO[bytes], kind: str) -> None:
    if kind == "parquet":
        rows.to_parquet(file, index=False)
    elif kind == "csv":
        _inert(rows).to_csv(file, index=False, header=list(_inert(rows.columns.to_frame(name="name")).name))
    else:
        write_workbook({"Sheet1": rows}, file)


def _inert(rows: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    texts = [
        name
        for name in rows
        if rows[name].dtype.kind == "O" and not isinstance(rows[name].dropna().head(1).squeeze(), date)
    ]
    return rows.assign(
        **{name: rows[name].astype(str).str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True) for name in texts}
    )
