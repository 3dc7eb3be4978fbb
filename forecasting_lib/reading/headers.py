"""Locate the header row of a text file or worksheet, and derive the column names from it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from forecasting_lib.config import Source
from forecasting_lib.errors import DataError
from forecasting_lib.reading.cells import as_text, plain_name

HEADER_SEARCH_ROWS = 200
_NUMBER = r"[-\d.,' ]+"
_TIME_HEADER = (
    r"(^|_)(date|time|datetime|timestamp|period|day|week|month|quarter|year|ds|datum|fecha|jahr)(_?\(.*\))?$"
)
# Totals and notes may account for the remaining rows.
_MAJORITY = 0.8


def get_search_row_count(source: Source) -> int:
    """Return how many leading rows `find_header_index` needs."""
    return (source.header_row or 0) + HEADER_SEARCH_ROWS


def describe_header_row(header_row: int | None) -> str:
    """Return advice for an error that a wrong header may cause; empty if the format has no header row."""
    if header_row is None:
        return ""
    return f"The header was read from line {header_row}; if it is on another line, set source.header_row."


def count_matches(row: Sequence[Any], expected_names: Sequence[str]) -> int:
    """Count the `expected_names` among the cells of `row`, ignoring case and spacing."""
    return len(set(map(plain_name, row)) & set(map(plain_name, expected_names)))


def make_column_names(header: Sequence[Any]) -> list[str]:
    """Name blank headers `column N` and number duplicates, so that a job can refer to any column."""
    names = [as_text(cell).strip() or f"column {index + 1}" for index, cell in enumerate(header)]
    total_counts, seen_counts = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        seen_counts[name] += 1
        names[index] = name if total_counts[name] == 1 else f"{name} ({seen_counts[name]})"
    return names


def find_header_index(rows: Sequence[Sequence[Any]], source: Source, expected_names: Sequence[str]) -> int:
    """Return the zero-based index of the header in `rows`.

    It is `source.header_row`, else the row with the most `expected_names`, else inferred from the layout.
    """
    cells = [
        [] if number in source.skip_rows else [as_text(cell).strip() for cell in row]
        for number, row in enumerate(rows, start=1)
    ]
    if not any(map(any, cells)):
        raise DataError("is empty. Export it again, or remove it.")
    if source.header_row:
        if source.header_row > len(cells) or not any(cells[source.header_row - 1]):
            raise DataError(
                f"has nothing on line {source.header_row}. Set source.header_row to the line of the column names."
            )
        return source.header_row - 1
    scores = [_score_names(row, expected_names) for row in cells]
    return int(np.argmax(scores)) if any(scores) else _infer_header_index(cells)


def _score_names(row: list[str], expected_names: Sequence[str]) -> int:
    """Blank cells count only beside another match, and a single cell counts half, since it may be a title."""
    if not count_matches(row, expected_names):
        return 0
    names = make_column_names(row)
    return count_matches([*row, *names], expected_names) * min(sum(map(bool, row)), 2)


def _has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _infer_header_index(rows: list[list[str]]) -> int:
    """Choose among the adjacent full-width rows that precede the first data row."""
    numeric_indices = [
        index for index, row in enumerate(rows) if any(re.fullmatch(_NUMBER, cell) for cell in row)
    ]
    # The later numeric rows are a sample of the body: metadata comes before them.
    body = [rows[index] for index in numeric_indices[len(numeric_indices) // 2 :]]
    digit_counts = Counter(column for row in body for column, cell in enumerate(row) if _has_digit(cell))
    digit_columns = sorted(column for column, count in digit_counts.items() if count >= _MAJORITY * len(body))
    body_width = float(np.median([sum(map(bool, row)) for row in body] or [0]))

    def is_full_width(row: list[str]) -> bool:
        filled_columns = [column for column, cell in enumerate(row) if cell]
        if len(filled_columns) >= max(2, body_width - 1):
            return True
        # The leading columns, which hold the time, often have blank headers.
        value_columns = {column for column in digit_columns if column >= min(filled_columns, default=np.inf)}
        return 0 < len(value_columns) < len(digit_columns) and value_columns <= set(filled_columns)

    def is_labelled(row: list[str]) -> bool:
        """Whether `row` starts with text in a column where the body has a date or a number."""
        column, cell = next((column, cell) for column, cell in enumerate(row) if cell)
        return column in digit_columns and not _has_digit(cell)

    full_indices = [index for index, row in enumerate(rows) if is_full_width(row)]
    data_indices = [
        index for index in full_indices if index in numeric_indices and not is_labelled(rows[index])
    ]
    # A single numeric row between text rows is metadata, such as a station's coordinates.
    if len(data_indices) > 1 and any(
        not any(re.match(r"\d", cell) for cell in rows[index])
        for index in full_indices
        if data_indices[0] < index < data_indices[1]
    ):
        del data_indices[0]
    data_start = next(iter(data_indices), len(rows))
    candidates = [index for index in full_indices if index < data_start]
    if not candidates:  # the headers are periods, or there is no header
        return min(data_start, len(rows) - 1)
    block_start = max(
        (lower for upper, lower in pairwise(candidates) if lower > upper + 1), default=candidates[0]
    )
    return max((index for index in candidates if index >= block_start), key=lambda i: _rank_header(rows[i]))


def _rank_header(row: list[str]) -> tuple[bool, bool, bool, int]:
    """Prefer text to numbers, a row that names the time, no `key: value` preamble, and distinct cells."""
    cells = [cell for cell in row if cell]
    is_text = not any(re.fullmatch(_NUMBER, cell) for cell in cells)
    names_time = bool(re.search(_TIME_HEADER, plain_name(cells[0]))) and not re.match(r"\d", cells[-1])
    is_preamble = bool(row[0]) and bool(re.search(r"\d{4}|:( |$)", " ".join(cells[:2])))
    return is_text, names_time, not is_preamble, len({row[0], *cells})
