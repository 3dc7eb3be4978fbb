"""Parse delimited text into a table of string cells, indexed by line number."""

import csv
import io
import re
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from forecasting_lib.config import Source
from forecasting_lib.errors import DataError
from forecasting_lib.reading.headers import (
    count_matches,
    describe_header_row,
    find_header_index,
    get_search_row_count,
    make_column_names,
)

_DICTIONARY_TYPE = pa.dictionary(pa.int32(), pa.string())
_SNIFFED_ROWS = 60
_SEARCHED_BYTES = 500_000
_LINE_BREAK = r"\r\n|\r|\n"


def read_delimited(content: bytes, source: Source, expected_names: Sequence[str]) -> pd.DataFrame:
    """Return the rows below the header, each indexed by the line on which it starts."""
    text = _decode_to_utf8(content, source.encoding)
    head = text[:_SEARCHED_BYTES].splitlines()[: get_search_row_count(source)]
    lines = [line.decode(errors="ignore") for line in head] or [""]
    separator = source.separator or _sniff_separator(lines, source, expected_names)
    leading_rows = [_split_record(line, separator) for line in lines]
    header_index = find_header_index(leading_rows, source, expected_names)
    if (has_quotes := b'"' in text) and text.count(b'"') % 2:
        # pyarrow would take all that follows a quote that is never closed as one cell. This reader refuses it.
        body = islice(io.StringIO(text.decode(), newline=""), header_index, None)
        deque(csv.reader(body, delimiter=separator, strict=True), maxlen=0)
    names = make_column_names(_split_record("\n".join(lines[header_index:]), separator))
    # Dates and keys repeat, and are far quicker to work with as categories.
    column_types = [
        pa.large_string() if re.fullmatch(r"-?\d*\.\d+", cell) else _DICTIONARY_TYPE
        for cell in _pad_row(leading_rows[-1], len(names))
    ]
    terminated_text = text if text.endswith(b"\n") else text + b"\n"
    table, long_rows = _read_records(terminated_text, separator, header_index, column_types, has_quotes)
    record_numbers = table.index
    if has_quotes and terminated_text.count(b"\n") > header_index + len(table):
        table.index = _compute_start_lines(table)
    for record_number, row in long_rows.items():
        if (line := table.index[record_numbers.get_loc(record_number)]) not in source.skip_rows:
            _reject_extra_cells(row, line, len(names), header_index + 1)
    table = table.iloc[1:].set_axis(names, axis=1)
    table.attrs = {
        "header_row": header_index + 1,
        "separator": separator,
        "unterminated": not text.endswith((b"\n", b"\r")),
    }
    return table


def _decode_to_utf8(content: bytes, encoding: str | None) -> bytes:
    encodings = ["utf_8", "utf_16", encoding or "cp1252"]
    decoded = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if decoded is None:
        raise DataError(f"is not text in {', '.join(encodings)}. Set source.encoding.")
    text = content if decoded.encoding == "utf_8" and not decoded.bom else decoded.output()
    if (offset := text.find(b"\0")) >= 0:
        line = text.count(b"\n", 0, offset) + 1
        raise DataError(
            f"line {line} has a NUL character, so the file is damaged or is not text. Export it again."
        )
    return text


def _sniff_separator(lines: list[str], source: Source, expected_names: Sequence[str]) -> str:
    scores = [count_matches(re.split(r'[,;\t|"]', line), expected_names) for line in lines]
    first_line = source.header_row or int(np.argmax(scores)) + 1
    lines = [
        line
        for number, line in enumerate(lines, start=1)
        if number >= first_line and number not in source.skip_rows
    ]
    # Comments above a table may have any punctuation.
    lines = [line for line in lines if not line.startswith("#")] or lines
    dialect = clevercsv.Sniffer().sniff(
        "\n".join(filter(str.strip, lines[:_SNIFFED_ROWS])) or ",", delimiters=list(",;\t|")
    )
    return str((dialect and dialect.delimiter) or ",")


def _split_record(text: str, separator: str) -> list[str]:
    """Return the cells of the first record in `text`."""
    return next(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), [])


def _pad_row(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _read_records(
    text: bytes, separator: str, header_index: int, column_types: list[pa.DataType], has_quotes: bool
) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """Return the records from the header on, at the header's width, and the full cells of longer records.

    Both are indexed by record number, which is the line number unless a quoted cell has a line break.
    """
    ragged_rows: dict[int, list[str]] = {}
    types = {str(index): column_type for index, column_type in enumerate(column_types)}

    def collect_ragged_row(row: Any) -> str:
        ragged_rows[row.number] = _split_record(row.text, separator)
        return "skip"

    def read_csv(handler: Any) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                use_threads=not handler, skip_rows=header_index, column_names=list(types), block_size=2**22
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
        )

    try:
        table = read_csv(None).to_pandas()
    except pa.ArrowInvalid:  # only a single thread knows the numbers of the ragged records
        table = read_csv(collect_ragged_row).to_pandas().astype(str)
    table.index += header_index + 1
    if not ragged_rows:
        return table, {}
    padded = pd.DataFrame(
        [_pad_row(row, len(types)) for row in ragged_rows.values()], list(ragged_rows), table.columns, str
    )
    numbers = pd.RangeIndex(table.index.start, table.index.stop + len(padded)).difference(padded.index)
    long_rows = {number: row for number, row in ragged_rows.items() if len(row) > len(types)}
    return pd.concat([table.set_axis(numbers), padded]).sort_index(), long_rows


def _compute_start_lines(table: pd.DataFrame) -> pd.Index:
    """Convert the index from record numbers to line numbers."""
    break_counts = np.sum([cells.str.count(_LINE_BREAK) for _, cells in table.items()], axis=0)
    return table.index + (break_counts.cumsum() - break_counts)


def _reject_extra_cells(row: list[str], line: int, width: int, header_row: int) -> None:
    """Raise unless the cells beyond `width` are empty, or `row` is a note that contains the separator."""
    is_note = not any(re.match(r"\W{0,3}\d", cell) for cell in row[:width])
    if "".join(row[width:]).strip() and not is_note:
        raise DataError(
            f"line {line} has {len(row)} cells, but the header has {width}. "
            f"Quote any cell with a separator in it. {describe_header_row(header_row)}"
        )
