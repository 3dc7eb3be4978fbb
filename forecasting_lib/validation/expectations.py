"""A job's own expectations, with each argument in the type of the column that it is compared with."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from forecasting_lib.config.source import Expectation
from forecasting_lib.errors import ConfigError, suggestion
from forecasting_lib.periods import Periods, parse_time
from forecasting_lib.reading.cells import require_column

_COLUMNS = ("column", "column_A", "column_B", "column_list")
_TEXTS = ("regex", "regex_list", "like_pattern", "like_pattern_list", "strftime_format", "row_condition")
_BOUNDS = ("min_value", "max_value")
# Bounds are values of the column in these expectations. In others they are counts, lengths or shares.
_BOUNDS_ARE_VALUES = re.compile(r"column(values|min|max|mean|median|sum|stdev)tobebetween$")
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?|true|false")


def _normalise_name(given: Expectation) -> str:
    return "expect" + given.expect.replace("_", "").lower().removeprefix("expect")


def _map_values(convert: Any, given: Any) -> Any:
    return (
        [_map_values(convert, item) for item in given]
        if isinstance(given, list)
        else given
        if given is None
        else convert(given)
    )


def _parse_literal(given: Any) -> Any:
    """The job file is read as text, and these arguments have no field to give them a type."""
    return json.loads(given) if isinstance(given, str) and _NUMBER.fullmatch(given) else given


def resolve_columns(given: Expectation, names: Sequence[str]) -> dict[str, Any]:
    """Return the arguments that name columns, with the job's own spelling of each."""
    return {
        key: _map_values(lambda name: require_column(names, str(name)), value)
        for key, value in given.args.items()
        if key in _COLUMNS
    }


def make_comparable(frame: pd.DataFrame, expectations: Sequence[Expectation]) -> pd.DataFrame:
    """Return `frame` with numbers as they were written, and with ids as numbers where an expectation bounds them."""
    bounded = {
        resolve_columns(given, list(frame)).get("column")
        for given in expectations
        if _BOUNDS_ARE_VALUES.search(_normalise_name(given))
    }
    typed = {}
    for name, column in frame.items():
        if column.dtype == np.float32:  # whose 9.99 is not a double's
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            typed[name] = distinct.to_numpy().astype(str).astype(float)[codes]
        elif name in bounded and column.dtype == "str":
            numbers = pd.to_numeric(column, errors="coerce")
            typed[name] = numbers if numbers.count() == column.count() else column
    return frame.assign(**typed)


def build_expectation(given: Expectation, frame: pd.DataFrame, periods: Periods) -> Any:
    """Return the expectation, for a frame from `make_comparable`."""
    import great_expectations.expectations as gxe

    kinds = {name.lower(): getattr(gxe, name) for name in dir(gxe) if name.startswith("Expect")}
    if (kind := kinds.get(_normalise_name(given))) is None:
        names = [kind.expectation_type for kind in kinds.values() if kind is not gxe.Expectation]
        raise ConfigError(
            f"validation.expectations: unknown {given.expect!r}. {suggestion(given.expect, names)}"
        )

    def parse_job_time(text: Any) -> Any:
        """Without an offset it is on the job's clock."""
        time = parse_time(str(text))
        if periods.intraday and not time.tzinfo:
            time = time.tz_localize(periods.timezone, ambiguous=False, nonexistent="shift_forward")
        return (
            (time.tz_convert(None if periods.intraday else periods.timezone) if time.tzinfo else time)
            .replace(tzinfo=None)
            .to_pydatetime()
        )

    try:
        columns = resolve_columns(given, list(frame))
        dtype = frame[columns["column"]].dtype if "column" in columns else np.dtype(float)
        parse_value = parse_job_time if dtype.kind == "M" else str if dtype == "str" else _parse_literal
        values = ("value_set", *(_BOUNDS if _BOUNDS_ARE_VALUES.search(_normalise_name(given)) else ()))
        arguments = {
            key: value
            if key in _TEXTS
            else _map_values(parse_value if key in values else _parse_literal, value)
            for key, value in given.args.items()
        }
        return kind(**arguments | columns)
    except ValueError as error:
        raise ConfigError(
            f"validation.expectations: {given.expect}: {' '.join(str(error).split())}"
        ) from None
