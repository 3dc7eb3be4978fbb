"""Planners' changes to a forecast. They are laid over it when it is published, and never reach the model."""

from datetime import datetime
from difflib import get_close_matches

import numpy as np
import pandas as pd
from pydantic import BaseModel

from forecasting_lib.config import Job
from forecasting_lib.ensemble.forecast import Forecast
from forecasting_lib.errors import DataError, plural
from forecasting_lib.periods import DAY, Periods
from forecasting_lib.planning.fitted import means
from forecasting_lib.planning.inputs import Input, conventions_of, periods_of, read_cells
from forecasting_lib.reading.cells import (
    Conventions,
    distinct_text,
    find_column,
    naming,
    plain_name,
    read_ids,
    require_column,
)
from forecasting_lib.reading.numbers import parse_numbers, settle_decimal
from forecasting_lib.reading.times import parse_times
from forecasting_lib.validation.findings import Finding

_OWN_COLUMNS = ("from", "to", "value", "factor", "who", "why")
_NAMED, _EXAMPLES = 5, 100  # bad rows in a finding's message, and in its examples
_NO_SUCH_WEEK = np.datetime64("2000")  # what lenient parsing gives for a week that does not exist
_NO_DAY = r"\d{4}[-/. ]?Q\d|Q\d[-/. ]?\d{4}|\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4}|\D*\d{4}"
COLUMNS = ("series_id", "target_time", "final", "override", "who", "why")


class Override(BaseModel):
    """One row of the planners' table. `first` and `last` are periods, and both are included."""

    line: str
    where: dict[str, str]  # by key or static column
    first: datetime
    last: datetime
    value: float | None  # of each period, for all its series together
    factor: float | None
    who: str | None
    why: str | None

    def described(self, periods: Periods) -> str:
        series = ", ".join(f"{name}={value}" for name, value in self.where.items()) or "all series"
        change = f"× {self.factor:.10g}" if self.value is None else f"= {self.value:.10g}"
        return f"{series}, {periods.shown(self.first)} to {periods.shown(self.last)}: {change}"


def read_overrides(job: Job, given: Input, periods: Periods) -> tuple[list[Override], dict[str, str]]:
    """The good rows, and by its line what is wrong with each bad one."""
    selectors, conventions = [*job.columns.series, *job.columns.static], conventions_of(given)
    found: list[Override] = []
    problems: dict[str, str] = {}
    wanted = [*selectors, *_OWN_COLUMNS, *([job.expand.column] if job.expand else [])]
    for file, table in read_cells(job, given, wanted).items():
        with naming(file):
            rows = _typed(job, _own_rows(job, table), periods, conventions)
        for line, row in zip(rows.index, rows.to_dict("records"), strict=True):
            place = f"{file.rpartition('/')[2]}, line {line}"
            if row["problem"]:
                problems[place] = row["problem"]
                continue
            row = {name: None if pd.isna(cell) or cell == "" else cell for name, cell in row.items()}
            where = {name: row[f":{name}"] for name in selectors if row.get(f":{name}")}
            found.append(Override(line=place, where=where, **row))
    return found, problems


def _own_rows(job: Job, table: pd.DataFrame) -> pd.DataFrame:
    """For a job that expands over a column: the rows of its own value, and those for every value."""
    if not job.expand or not (header := find_column(table.columns, job.expand.column)):
        return table
    ids = read_ids(table[header])
    return table[ids.isin(read_ids(pd.Series(job.expand.values, dtype=str))) | ids.isna()]


def _text(cells: pd.Series) -> pd.Series:
    positions, text = distinct_text(cells)
    return pd.Series(text.to_numpy()[positions], cells.index, dtype=str)


def _typed(job: Job, table: pd.DataFrame, periods: Periods, conventions: Conventions) -> pd.DataFrame:
    """The fields of an `Override`, each key as `:name`, and each row's `problem` if it has one."""
    selectors = [*job.columns.series, *job.columns.static]
    require_column(table.columns, "from")
    headers = {name: find_column(table.columns, name) for name in (*_OWN_COLUMNS, *selectors)}
    if not (headers["value"] or headers["factor"]):
        raise DataError("has neither a column 'value' nor a column 'factor'.")
    _refuse_mistyped_columns(table, headers)
    cells = {
        name: table[header] if header else pd.Series("", table.index) for name, header in headers.items()
    }
    text = pd.DataFrame({name: _text(column) for name, column in cells.items()})
    if (text := text[(text != "").any(axis=1)]).empty:
        return text
    cells = {name: column.loc[text.index] for name, column in cells.items()}
    rows = text[["who", "why"]].assign(problem="")

    def blame(wrong: np.ndarray | pd.Series, problem: str | pd.Series) -> None:
        rows["problem"] = rows.problem.mask(wrong & (rows.problem == ""), problem)

    ends = cells["to"].astype(object).where(text.to != "", cells["from"].astype(object))
    both = pd.concat([cells["from"].astype(object), ends]).rename("from")
    wall, offset = parse_times([both], conventions, strict=False)
    wall = np.where(wall == _NO_SUCH_WEEK, np.datetime64("NaT", "us"), wall)
    starts, stops = np.split(wall, 2)
    blame(np.isnat(starts), "from is not a date: '" + text["from"] + "'")
    blame(np.isnat(stops), "to is not a date: '" + text.to + "'")
    if periods.length < 27 * DAY:
        blame(_text(ends).str.fullmatch(_NO_DAY), "give the first and the last day, not a month or a year")
    if periods.intraday:  # a date without a time of day includes that whole day
        has_clock = np.array([isinstance(end, str) and ":" in end for end in ends])
        is_date = (stops == stops.astype("M8[D]")) & ~has_clock
        stops = np.where(is_date, stops + (DAY - pd.Timedelta(seconds=1)).to_timedelta64(), stops)
    wall = np.r_[starts, stops].astype("M8[us]")
    times = periods_of(periods, np.where(np.isnat(wall), periods.anchor.to_datetime64(), wall), offset)
    rows["first"], rows["last"] = times[: len(rows)], times[len(rows) :]
    blame(rows["last"] < rows["first"], "to is before from")

    settle_decimal([cells["value"], cells["factor"]], conventions, table.attrs.get("separator"))
    for name in ("value", "factor"):
        rows[name], wrong = parse_numbers(cells[name], conventions.decimal)
        blame(wrong | np.isinf(rows[name]), f"{name} is not a number: '" + text[name] + "'")
        blame(text[name].str.contains("%"), f"{name} has a % sign; write 20% more as a factor of 1.2")
    blame(rows.value.isna() == rows.factor.isna(), "give either a value or a factor")
    blame(rows.factor < 0, "factor is negative; write 20% less as 0.8")
    return rows.assign(**{f":{name}": read_ids(cells[name]) for name in selectors})


def _refuse_mistyped_columns(table: pd.DataFrame, headers: dict[str, str | None]) -> None:
    """Ignoring a key column would apply its rows to every series."""
    lacking = [
        plain_name(name) for name, header in headers.items() if not header and name not in _OWN_COLUMNS
    ]
    for header in (name for name in (*table, *table.attrs.get("unread", ())) if name not in headers.values()):
        name = plain_name(header)
        similar = [key for key in lacking if key in name] or get_close_matches(
            name, lacking, n=1, cutoff=0.75
        )
        if similar or (lacking and name == "series_id"):
            raise DataError(f"has a column {header!r}, where the job's is {(similar or lacking)[0]!r}.")


def matched_cells(
    overrides: list[Override], attributes: pd.DataFrame, times: pd.DatetimeIndex
) -> tuple[list[tuple[np.ndarray, np.ndarray, int]], dict[str, str]]:
    """The series, steps and number of each override that reaches these times, and by line those that name no series."""
    matched, problems = [], {}
    labels = {name: read_ids(column) for name, column in attributes.items()}
    for number, override in enumerate(overrides):
        steps = np.flatnonzero((times >= override.first) & (times <= override.last))
        if not len(steps):
            continue
        chosen = np.ones(len(attributes), bool)
        for name, value in override.where.items():
            chosen &= labels[name] == value if name in labels else False
        if chosen.any():
            matched.append((np.flatnonzero(chosen), steps, number))
        else:
            named = " and ".join(f"{name} {value!r}" for name, value in override.where.items())
            problems[override.line] = f"no series that is forecast has {named}"
    return matched, problems


def apply_overrides(
    overrides: list[Override], forecast: Forecast, periods: Periods
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The `COLUMNS` of each forecast that is overridden, and by line the overrides that could not be applied.

    Overrides do not stack: the one for the fewest series wins, and then the later line. A group's value is
    shared in proportion to the forecasts, after the part that narrower overrides have fixed.
    """
    base = means(forecast).to_numpy()
    matched, problems = matched_cells(overrides, forecast.attributes, forecast.times)
    final, owner = base.copy(), np.full(base.shape, -1)
    for series, steps, number in sorted(matched, key=lambda match: (len(match[0]), -match[2])):
        override, cells = overrides[number], np.ix_(series, steps)
        free = owner[cells] < 0
        if override.value is None:
            changed = base[cells] * override.factor
        else:
            changed = _shared(override.value, base[cells], final[cells], free)
        final[cells], owner[cells] = (
            np.where(free, changed, final[cells]),
            np.where(free, number, owner[cells]),
        )
    series, steps = np.nonzero(owner >= 0)
    applied = {number: overrides[number] for *_, number in matched}
    notes = {number: (each.described(periods), each.who, each.why) for number, each in applied.items()}
    rows = pd.DataFrame.from_dict(notes, "index", columns=COLUMNS[3:]).loc[owner[series, steps]]
    rows = rows.assign(
        series_id=forecast.attributes.index[series],
        target_time=forecast.times[steps],
        final=final[series, steps],
    )
    return rows[list(COLUMNS)].reset_index(drop=True), problems


def _shared(value: float, base: np.ndarray, final: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Values for the `free` cells, with which each period's series add up to `value`. Arrays are series × steps."""
    rest = value - np.where(free, 0, final).sum(axis=0)
    if value >= 0 and (base >= 0).all():
        rest = rest.clip(0)
    sizes = abs(base) * free
    sizes = np.where(sizes.any(axis=0), sizes, free)
    shares = sizes / np.where(sizes.any(axis=0), sizes.sum(axis=0), 1)
    is_signed = (base < 0).any(axis=0)  # scaling forecasts of both signs would blow them up
    return np.where(is_signed, base + shares * (rest - (base * free).sum(axis=0)), shares * rest)


def overrides_finding(problems: dict[str, str]) -> Finding:
    if not problems:
        return Finding("overrides", "warning", True)
    examples = [{"row": line, "problem": problem} for line, problem in problems.items()]
    named = "; ".join("{row}: {problem}".format(**example) for example in examples[:_NAMED])
    message = f"{len(problems):,} {plural('override', len(problems))} not applied. {named}."
    return Finding("overrides", "warning", False, len(problems), message, examples[:_EXAMPLES])
