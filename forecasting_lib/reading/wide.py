"""A wide table as a long one. Its headers are series, periods, or a part of the time such as the month."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting_lib.config import Columns
from forecasting_lib.errors import DataError
from forecasting_lib.reading.cells import (
    Conventions,
    MissingColumnError,
    distinct_text,
    find_column,
    plain_name,
    require_column,
)
from forecasting_lib.reading.labels import without_flag
from forecasting_lib.reading.times import parse_times

_SUMMARY = r"(?i)(?:^|\W)(?:totals?|sum|summe|gesamt|ytd|average|avg|mean|change)\b"
_TRIED_ROWS = 20


def _readings(columns: list[pd.Series], conventions: Conventions) -> Iterator[np.ndarray]:
    """For each order that the dates may have: which rows then hold a time."""
    for order in [conventions.date_order] if conventions.date_order else ["dmy", "mdy"]:
        yield ~np.isnat(parse_times(columns, replace(conventions, date_order=order), strict=False)[0])


def is_summary(header: str) -> bool:
    return bool(re.search(_SUMMARY, header))


def is_total_header(header: str) -> bool:
    return plain_name(header) in ("total", "grand_total")


def period_labels(headers: list[str], conventions: Conventions) -> dict[str, str]:
    """For each header that names a period, that name without any note after it, as in `2001 before revision`."""
    found: dict[str, str] = {}
    for words in (None, 3, 2, 1):
        rest = [header for header in headers if header not in found and not is_summary(header)]
        labels = pd.Series([" ".join(header.split()[:words]) for header in rest], dtype=str)
        has_note = [not words or not re.match(r"\d", "".join(header.split()[words:])) for header in rest]
        for is_time in _readings([labels], conventions):
            found |= {
                rest[place]: labels[place] for place in np.flatnonzero(is_time & np.array(has_note, bool))
            }
    return {header: found[header] for header in headers if header in found}


def to_long(
    table: pd.DataFrame, names: list[str], columns: Columns, conventions: Conventions
) -> pd.DataFrame:
    """`names` are all of the job's columns. The last time column, or else the last series column, gets the headers."""
    time, series, target = list(columns.time), columns.series, columns.target
    kept = [found for name in names if name != target and (found := find_column(table.columns, name))]
    spread = [
        header
        for header, cells in table.items()
        if header not in kept and not is_total_header(header) and any(distinct_text(cells)[1])
    ]
    if find_column(table.columns, time[-1]):
        if not series:
            raise DataError("is wide with a column per series, so columns.series must give them a name.")
        # A column without any digit, such as the weekday's name, is not a series.
        numeric = [header for header in spread if distinct_text(table[header])[1].str.contains(r"\d").any()]
        name, labels = series[-1], {header: header for header in numeric or spread}
    elif len(time) == 1:
        name, labels = time[0], _periods_of(spread, kept, conventions)
    else:
        name, labels = time[-1], parts_of_time(table, spread, time, conventions)
    if not labels:
        raise MissingColumnError(f"has no column {name!r}, and no headers that could stand for it.")
    long = table.melt(kept, list(labels), name, "\0", ignore_index=False).rename(columns={"\0": target})
    headers = pd.Categorical(list(labels.values()))
    long[name] = headers.take(np.arange(len(labels)).repeat(len(table)))
    # A note under the table has no values at all.
    positions, text = distinct_text(long[target])
    has_values = (text != "").to_numpy()[positions].reshape(len(labels), -1).any(axis=0)
    return long if name in series else long[np.tile(has_values, len(labels))]


def _periods_of(spread: list[str], kept: list[str], conventions: Conventions) -> dict[str, str]:
    """A header with no period in it, such as `Latitude`, is a column that the job does not use."""
    if misplaced := list(period_labels(kept, conventions)):
        raise DataError(
            f"has the periods {', '.join(misplaced)} among the job's columns. Take them out of `columns`."
        )
    labels = period_labels(spread, conventions)
    unread = [header for header in spread if header not in labels and not is_summary(header)]
    if mistyped := [header for header in unread if re.search(r"^\d|\d{4}", header)]:
        raise DataError(
            f"has headers that are not periods: {', '.join(mistyped[:5])}. Correct or remove them."
        )
    return labels


def repeated_periods(labels: dict[str, str]) -> list[str]:
    """The headers that name a period which another header names too."""
    names = pd.Series({header: without_flag(label) for header, label in labels.items()}, dtype=str)
    return list(names.index[names.duplicated(keep=False)])


def refuse_repeated_periods(headers: list[str], conventions: Conventions) -> None:
    if repeated := repeated_periods(period_labels(headers, conventions)):
        raise DataError(
            f"has several columns for one period: {', '.join(map(repr, repeated[:6]))}. "
            "Remove all but one, or set source.aggregate to last to take the one furthest right."
        )


def parts_of_time(
    table: pd.DataFrame, spread: list[str], time: list[str], conventions: Conventions
) -> dict[str, str]:
    """The headers that complete a time, such as months beside a column of years."""
    if re.search("hour|time", plain_name(time[-1])):  # a word after a date would pass for a zone
        spread = [header for header in spread if re.search(r"\d", header)]
    if not spread:
        return {}
    columns = [table[require_column(table.columns, name)].head(_TRIED_ROWS) for name in time[:-1]]
    columns = [pd.Series(np.tile(cells.to_numpy(object), len(spread)), name=cells.name) for cells in columns]
    parts = pd.Series(np.repeat(spread, min(len(table), _TRIED_ROWS)), name=time[-1], dtype=str)
    found = {part for is_time in _readings([*columns, parts], conventions) for part in parts[is_time]}
    return {header: header for header in spread if header in found}
