"""A file's bytes as a table of cells under its header, with line numbers as the index."""

import csv
import io
import re
from collections.abc import Sequence
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from forecasting_lib.config import Source
from forecasting_lib.errors import DataError, suggestion
from forecasting_lib.limits import BYTES_FOR_A_ROW, require_memory
from forecasting_lib.reading.cells import plain_name
from forecasting_lib.reading.delimited import read_delimited
from forecasting_lib.reading.headers import (
    count_matches,
    find_header_index,
    get_search_row_count,
    make_column_names,
)

_LARGE_TEXT_BYTES = 100_000_000  # from this size, a file's lines are counted before it is parsed
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    name: str, content: bytes, source: Source, expected_names: Sequence[str], all_columns: bool = False
) -> pd.DataFrame:
    """Parse a file. `expected_names` locate the header, and select Parquet's columns unless `all_columns`.

    `attrs` has the `header_row`, a text file's `separator`, a workbook's `sheet`, or Parquet's `unread` columns.
    """
    try:
        if content.startswith(b"PAR1"):
            return _read_parquet(content, source, [] if all_columns else expected_names)
        if content.startswith(_WORKBOOK_SIGNATURES) or re.search(r"\.(xls[xmb]?|ods)$", name, re.I):
            table = _read_workbook(content, source, expected_names)
        else:
            if len(content) > _LARGE_TEXT_BYTES:
                _require_row_memory(content.count(b"\n"))
            table = read_delimited(content, source, expected_names)
    except (pa.ArrowException, CalamineError, BadZipFile, csv.Error) as error:
        advice = "Close the quote that is left open." if isinstance(error, csv.Error) else "Export it again."
        raise DataError(f"cannot be read: {str(error).splitlines()[0]}. {advice}") from None
    return table[~table.index.isin(source.skip_rows)] if source.skip_rows else table


def _require_row_memory(row_count: int) -> None:
    advice = "Split it into several files, by date or by series. A run takes those a few at a time."
    require_memory(BYTES_FOR_A_ROW * row_count, f"has {row_count:,} rows", advice)


def numbered(table: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes columns, and the rows are counted from 1."""
    named = [name for name in table.index.names if name and name not in table]
    return (table.reset_index(named) if named else table).set_axis(pd.RangeIndex(1, len(table) + 1))


def needed_columns(headers: Sequence[str], source: Source, expected_names: Sequence[str]) -> list[str]:
    """The headers that the job uses. In a wide layout, or before there is a job, that is all of them."""
    names = set(map(plain_name, expected_names))
    return [
        header for header in headers if source.layout == "wide" or not names or plain_name(header) in names
    ]


def _read_parquet(content: bytes, source: Source, expected_names: Sequence[str]) -> pd.DataFrame:
    # In nanoseconds, an INT96 time outside 1677 to 2262 would overflow to a plausible date.
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us")
    headers = file.schema_arrow.names
    _require_row_memory(file.metadata.num_rows)
    columns = file.read(needed_columns(headers, source, expected_names), use_pandas_metadata=True)
    table = numbered(columns.to_pandas())
    # INT96 stores UTC instants, but has no annotation that says so.
    for column in file.schema:
        if column.physical_type == "INT96" and column.path in table:
            table[column.path] = pd.to_datetime(table[column.path], utc=True)
    table.attrs = {"unread": [name for name in headers if name not in table]}
    return table


def _read_workbook(content: bytes, source: Source, expected_names: Sequence[str]) -> pd.DataFrame:
    book, search_row_count = CalamineWorkbook.from_filelike(io.BytesIO(content)), get_search_row_count(source)
    if source.sheet and source.sheet not in book.sheet_names:
        raise DataError(f"has no sheet {source.sheet!r}. {suggestion(source.sheet, book.sheet_names)}")
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        for name in ([source.sheet] if source.sheet else book.sheet_names)
    }
    scores = {
        name: max((count_matches(row, expected_names) for row in rows[:search_row_count]), default=0)
        for name, rows in sheets.items()
    }
    candidates = [name for name in sheets if scores[name] == max(scores.values())]
    if len(candidates) > 1 and scores[candidates[0]]:
        raise DataError(f"has the job's columns on the sheets {', '.join(candidates)}. Set source.sheet.")
    sheet_name = max(candidates, key=lambda name: len(sheets[name]))
    rows = sheets[sheet_name]
    header_row = find_header_index(rows[:search_row_count], source, expected_names) + 1
    names = make_column_names(rows[header_row - 1])
    table = pd.DataFrame(rows[header_row:], range(header_row + 1, len(rows) + 1), names, object)
    table.attrs = {"header_row": header_row, "sheet": sheet_name if len(sheets) > 1 else None}
    return table
