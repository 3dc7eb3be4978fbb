"""Tell data rows whose time cannot be parsed from totals, credits and metadata, which have no time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecasting_lib.reading.numbers import parse_numbers

_TOTAL_WORD = r"(?:grand |sub)?(?:totals?|sum|summe|gesamt)\b"
_CREDIT = r"(?i)^\W*(?:sources?|quelle|notes?|copyright)\b|©|\(c\)"  # such a line may have a year in any cell


def join_cells(columns: Sequence[pd.Series]) -> pd.Series:
    """Return each row's cells as one string, in a series named after all `columns`."""
    texts = [column.astype(str).fillna("").to_numpy() for column in columns]
    name = ", ".join(str(column.name) for column in columns)
    return pd.Series([" ".join(row).strip() for row in zip(*texts, strict=True)], columns[0].index, str, name)


def find_undated_data(
    rows: pd.DataFrame, time_text: pd.Series, value_columns: Sequence[pd.Series], first_dated_line: int
) -> np.ndarray:
    """Return a mask of the `rows` that hold a value, so that dropping them would lose data.

    Args:
        rows: The rows without a time, indexed by line number.
        time_text: Their time cells, from `join_cells`.
        value_columns: Their cells in the columns that hold the job's values.
        first_dated_line: The line of the table's first row with a time, or 0 if no metadata can precede it.
    """
    time_has_digit = time_text.str.contains(r"\d").to_numpy()
    has_value, has_text = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
    for cells in value_columns:
        (point_values, point_invalid), (comma_values, comma_invalid) = (
            parse_numbers(cells, decimal) for decimal in ".,"
        )
        has_value |= ~np.isnan(point_values) | ~np.isnan(comma_values)
        has_value |= time_has_digit & join_cells([cells]).str.match(r"\W{0,3}\d").to_numpy()
        has_text |= point_invalid & comma_invalid
    # The header extends to the last row above the first date that has text where the values belong.
    lines = rows.index.to_numpy()
    header_end = lines[has_text & ~time_has_digit & (lines < first_dated_line)].max(initial=0)
    is_metadata = (lines <= header_end) & ~time_has_digit
    is_credit = time_text.str.contains(_CREDIT).to_numpy()
    return has_value & ~is_metadata & ~is_credit & ~_find_totals(rows, time_text)


def _find_totals(rows: pd.DataFrame, time_text: pd.Series) -> np.ndarray:
    """A total is labelled in its time cells, or in another cell if those do not look like a mistyped date."""
    is_total = time_text.str.contains(rf"(?i)\b{_TOTAL_WORD}").to_numpy()
    has_no_date = time_text.str.fullmatch(r"\D*|\d{4}").to_numpy()
    for _, cells in rows.items():
        labels = cells.astype(str).fillna("").str.strip()
        is_total = is_total | (has_no_date & labels.str.match(rf"(?i)(?:\d{{4}} )?{_TOTAL_WORD}").to_numpy())
    return is_total
