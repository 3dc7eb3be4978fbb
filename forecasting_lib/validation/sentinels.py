"""Detection of numbers that may be codes for "no value", such as -9999. Only the job file can drop them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting_lib.history.merging import row_keys
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.reading.parsing import field
from forecasting_lib.validation.findings import Finding, make_finding

# Nines, negative round numbers, the limits of integer types, and the fill values of floating-point formats.
_SENTINEL_PATTERN = re.compile(
    r"-1|-9(\.9+)?|-?9{2,}(\.9+)?|-[1-9]00+|-7{4,}|-8{4,}|-?3276[78]|65535|-?214748364[78]|4294967295|.*e\+[2-9]\d"
)
# A sentinel lies this many ranges beyond its series' other values, unless it is their only negative value.
_MIN_DISTANCE_IN_RANGES = 3
# A series with fewer distinct values than this, such as one of 0 and 99, has no meaningful range.
_MIN_DISTINCT_VALUES = 8
# Outlier handling absorbs rare values. It cannot absorb this many, if they are also this share of the rows.
_FREQUENT_COUNT, _FREQUENT_SHARE = 5, 0.02
# The share is also taken over this many latest periods, so that a sensor that has just failed is noticed.
_RECENT_PERIODS = 100
# Only this many of the affected series are examined, which bounds the cost.
_MAX_SERIES = 200


class Sentinel(NamedTuple):
    """A suspected code in one column."""

    text: str  # as `source.missing_marks` takes it
    column: str
    row_count: int
    is_frequent: bool  # enough to distort the forecast, so the job must say what it means


def _format_number(value: float) -> str:
    """Return the shortest text that parses back to `value`, in single precision if that is what it has."""
    if abs(value) < 1e20 and value == round(value):
        return f"{value:.0f}"
    with np.errstate(over="ignore"):
        return str(np.float32(value) if float(np.float32(value)) == value else value)


def _find_extreme_candidates(values: np.ndarray) -> Iterator[float]:
    """Yield the lowest and highest values that match the pattern, from the outside in."""
    for extreme in (np.fmin, np.fmax):
        value = float(extreme.reduce(values, initial=np.nan))
        while _SENTINEL_PATTERN.fullmatch(_format_number(value)):
            yield value
            values = np.where(values == value, np.nan, values)
            value = float(extreme.reduce(values, initial=np.nan))


def _is_out_of_range(candidate: float, others: pd.Series) -> bool:
    """Return whether `candidate` is far from the `others`, which are indexed by series, in most series."""
    ranges = others.groupby(level=0).agg(["min", "max", "nunique"])
    # Four digits or more, as in -9999, are implausible beside any values.
    ranges = ranges[ranges["nunique"] >= (2 if abs(candidate) > 999 else _MIN_DISTINCT_VALUES)]
    distance = np.maximum(ranges["min"] - candidate, candidate - ranges["max"])
    is_far = distance > _MIN_DISTANCE_IN_RANGES * (ranges["max"] - ranges["min"])
    is_far &= (candidate < 0) | (candidate > 2 * ranges["max"])
    return bool((is_far | ((ranges["min"] >= 0) & (candidate < -9))).mean() > 0.5)


def find_sentinels(grid: PanelBuilder) -> Iterator[Sentinel]:
    """Yield the suspected codes up to the origin. A column without any costs one minimum and one maximum."""
    columns, source, (time_codes, labels), rows = (
        grid.job.columns,
        grid.job.source,
        grid.row_periods,
        grid.rows,
    )
    if labels.max() > grid.origin:
        rows = rows[np.asarray(labels <= grid.origin)[time_codes]]
    names = {"value": columns.target} | {field(name): name for name in (*columns.known_future, *columns.past)}
    has_order_lines = grid.history.manifest.feeds[0].itemised
    for column in (column for column in names if column in rows and rows[column].dtype.kind == "f"):
        candidates = list(_find_extreme_candidates(values := rows[column].to_numpy()))
        for value in (one for one in candidates if not np.isclose(one, source.real_values, rtol=1e-7).any()):
            matches, series = values == value, row_keys(rows, [field(name) for name in columns.series])
            affected = np.isin(series, np.unique(series[matches])[:_MAX_SERIES]) & np.isfinite(values)
            others = affected & ~np.isin(values, candidates)
            if _is_out_of_range(value, pd.Series(values[others], series[others])):
                recent = (
                    affected & (rows.time > grid.origin - _RECENT_PERIODS * grid.periods.length).to_numpy()
                )
                is_frequent = any(
                    matches[window].sum() >= max(_FREQUENT_COUNT, _FREQUENT_SHARE * window.sum())
                    for window in (affected, recent)
                )
                # In order lines, or as a positive amount to be summed, a number such as 999 is a price.
                is_price = source.aggregate == "sum" and (has_order_lines or 0 < value < 1000)
                yield Sentinel(
                    _format_number(value), names[column], matches.sum(), is_frequent and not is_price
                )


def check_sentinels(grid: PanelBuilder) -> Finding:
    """Return the finding `no_value_codes`: an error for a frequent suspected code, and a warning for a rare one."""
    sentinels = list(find_sentinels(grid))
    listed = ", ".join(f"{one.text} in {one.column!r} ({one.row_count:,}×)" for one in sentinels)
    problem = (
        f"These numbers may be codes for 'no value': {listed}. List each in source.missing_marks to drop it, or in "
        "source.real_values to keep it."
    )
    severity = "error" if any(one.is_frequent for one in sentinels) else "warning"
    return make_finding("no_value_codes", problem if sentinels else "", severity=severity)
