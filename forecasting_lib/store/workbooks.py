"""Tables as an Excel workbook that is ready to use."""

from typing import IO, Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_range

from forecasting_lib.errors import ConfigError

SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384
_WIDTHS = (10, 40)  # of a column, in characters
_ROWS_MEASURED = 200


def write_workbook(sheets: dict[str, pd.DataFrame], file: IO[bytes]) -> None:
    """Text stays text. A sheet with `attrs["labels"]` has that many columns of labels, and gets totals of the rest."""
    for rows in (rows for rows in sheets.values() if len(rows) > SHEET_ROWS):
        raise ConfigError(
            f"{len(rows):,} rows do not fit in a sheet of {SHEET_ROWS:,}. Export CSV or Parquet."
        )
    with xlsxwriter.Workbook(file, {"nan_inf_to_errors": True}) as book:
        for name, rows in sheets.items():
            _write_sheet(book, book.add_worksheet(name), rows)


def _number_format(cells: pd.Series | pd.DataFrame) -> str:
    """With about three significant digits of a typical value."""
    sizes = abs(cells.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    decimals = int(np.clip(2 - np.floor(np.log10(np.median(sizes))), 0, 8)) if len(sizes) else 0
    return "#,##0" + "." * bool(decimals) + "0" * decimals


def _write_sheet(book: Any, sheet: Any, rows: pd.DataFrame) -> None:
    labels = rows.attrs.get("labels")
    header = book.add_format({"bold": True, "bottom": 1})
    across = None if labels is None else _number_format(rows.iloc[:, labels:])
    for place, (name, cells) in enumerate(rows.items()):
        kind, style = pd.api.types.infer_dtype(cells), None
        if kind in ("floating", "integer", "mixed-integer-float"):
            write = sheet.write_number
            if kind != "integer" and name not in rows.attrs.get("keys", ()):
                style = across or _number_format(cells)
        elif kind in ("date", "datetime", "datetime64"):
            has_clock = (
                kind != "date" and (pd.DatetimeIndex(cells.dropna()).normalize() != cells.dropna()).any()
            )
            write, style = sheet.write_datetime, "yyyy-mm-dd" + " hh:mm" * bool(has_clock)
        elif kind == "boolean":
            write = sheet.write_boolean
        else:  # XlsxWriter's general `write` takes some text for a formula or a link
            write, cells = sheet.write_string, cells.astype(str)
        longest = 16 if kind.startswith("date") else 0
        if kind == "string":
            longest = cells.head(_ROWS_MEASURED).str.len().fillna(0).max()
        width = float(np.clip(max(len(str(name)), longest) + 3, *_WIDTHS))
        style = style and book.add_format({"num_format": style})
        sheet.set_column(place, place, width, style)
        sheet.write_string(0, place, str(name), header)
        for row, cell in zip(np.flatnonzero(cells.notna()).tolist(), cells.dropna().tolist(), strict=True):
            write(row + 1, place, cell, style)
    sheet.freeze_panes(1, labels or 0)
    sheet.autofilter(0, 0, len(rows), len(rows.columns) - 1)
    if labels is not None:
        _write_totals(book, sheet, rows.iloc[:, labels:], labels, across)


def _write_totals(
    book: Any, sheet: Any, values: pd.DataFrame, labels: int, number_format: str | None
) -> None:
    """As formulas, so that they follow a planner's edits and filters."""
    style = book.add_format({"bold": True, "num_format": number_format})
    count, end = len(values), labels + values.shape[1]
    sheet.set_column(end, end, 14)
    sheet.write_string(0, end, "Total", style)
    sheet.write_string(count + 2, 0, "Total", style)
    by_row = values.sum(axis=1).tolist()
    for row, total in enumerate(by_row, 1):
        sheet.write_formula(row, end, f"=SUM({xl_range(row, labels, row, end - 1)})", style, total)
    for place, total in enumerate([*values.sum().tolist(), sum(by_row)], labels):
        sheet.write_formula(
            count + 2, place, f"=SUBTOTAL(109,{xl_range(1, place, count, place)})", style, total
        )
