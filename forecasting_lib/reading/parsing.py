"""A table of cells as typed rows.

Rows have `time`, `value` and `line`, perhaps `known_at` and `rest`, and each other column as `field(name)`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting_lib.config import Columns, Job, Source
from forecasting_lib.periods import DAY, nominal_length
from forecasting_lib.reading import slots, wide
from forecasting_lib.reading.cells import (
    Conventions,
    MissingColumnError,
    distinct_text,
    find_column,
    read_ids,
    read_labels,
    refuse,
    require_column,
)
from forecasting_lib.reading.headers import describe_header_row
from forecasting_lib.reading.numbers import parse_numbers, settle_decimal
from forecasting_lib.reading.times import Times, parse_times, read_times, to_grid_time
from forecasting_lib.reading.undated_rows import find_undated_data, join_cells


def field(name: str) -> str:
    """A user's column, under a name that cannot clash with ours."""
    return f":{name}"


def _line_numbers(lines: pd.Index) -> np.ndarray:
    if isinstance(lines, pd.RangeIndex):  # which would first spell itself out, at twice the size
        return np.arange(lines.start, lines.stop, lines.step, dtype=np.int32)
    return lines.to_numpy(np.int32)


@dataclass(frozen=True)
class Parser:
    """Reads the job's main source, or with `future` its second one, which needs only the time column."""

    job: Job
    conventions: Conventions
    future: bool = False

    @property
    def source(self) -> Source:
        return self.job.future_source if self.future and self.job.future_source else self.job.source

    @property
    def columns(self) -> Columns:
        return self.job.columns

    @property
    def names(self) -> list[str]:
        """The columns that the job may use."""
        also = [self.job.expand and self.job.expand.column, self.future and self.columns.known_at]
        return list(dict.fromkeys([*self._roles, *(name for name in also if isinstance(name, str))]))

    @property
    def _roles(self) -> list[str]:
        return [*self.columns.time, self.columns.target, *self.columns.series, *self.columns.covariates]

    def parse(self, table: pd.DataFrame) -> pd.DataFrame:
        """`time` is as the wall clock showed it, with `offset` from UTC beside it where the source gave one."""
        separator, unread = table.attrs.get("separator"), table.attrs.get("unread")
        header_row = table.attrs.get("header_row")
        try:
            table = self._own_rows(self._long(table) if self.source.layout == "wide" else table)
            cells = self._pick(table, unread or [])
        except MissingColumnError as error:
            raise MissingColumnError(f"{error} {describe_header_row(header_row)}".strip()) from None
        series = {field(name): read_ids(cells[name]) for name in self.columns.series if name in cells}
        read = self._on_slots(self._times(cells), pd.DataFrame(series, pd.RangeIndex(len(table)), copy=False))
        times, offsets = read.localize_midnights(self.job.timezone).by_row()
        if (unwanted := np.isnat(read.wall) | self._summaries(read)).any():
            undated, wanted = np.isnat(times), ~unwanted[read.positions]
            self._reject_undated_values(table, undated, has_header_row=bool(header_row))
            table, cells = table[wanted], {name: column[wanted] for name, column in cells.items()}
            series = {name: ids[wanted].remove_unused_categories() for name, ids in series.items()}
            times, offsets = times[wanted], None if offsets is None else offsets[wanted]
        rows = {"time": times, "line": _line_numbers(table.index)}
        if offsets is not None:
            rows["offset"] = offsets

        covariates = [name for name in self.columns.covariates if name in cells]
        measured = covariates if self.future else [self.columns.target, *covariates]
        settle_decimal([cells[name] for name in measured], self.conventions, separator)
        if not self.future:
            rows["value"] = self._numbers(cells[self.columns.target])
        rows |= series
        rows |= {field(name): self._covariate(name, cells[name]) for name in covariates}
        if self.future and self.columns.known_at:
            rows["known_at"] = self._known_at(cells[self.columns.known_at])
        if self.source.aggregate in ("sum", "mean") and unread is None:
            # Two sales can agree in all the job's columns. The others tell them from one sale in two files.
            rest = table.loc[:, ~table.columns.isin([column.name for column in cells.values()])]
            rows["rest"] = np.zeros(len(table), np.uint64)
            for _, column in rest.items():
                positions, text = distinct_text(column)
                rows["rest"] = (
                    rows["rest"] * np.uint64(31) + pd.util.hash_array(text.to_numpy(object))[positions]
                )
        return pd.DataFrame(rows, copy=False)

    def _times(self, cells: dict[str, pd.Series]) -> Times:
        conventions, frequency = self.conventions, self.job.frequency
        conventions.week_numbers = self.source.week_numbers
        if self.source.week_numbers or (frequency and round(nominal_length(frequency) / DAY) == 7):
            conventions.number_after_year = "week"
        return read_times([cells[name] for name in self.columns.time], conventions)

    def _on_slots(self, times: Times, series: pd.DataFrame) -> Times:
        conventions, frequency = self.conventions, self.job.frequency
        if conventions.slots is None:
            period = nominal_length(frequency).total_seconds() if frequency else np.inf
            # Rows that are to be summed or averaged may well be on any day of the week.
            longest = min(period, DAY.total_seconds()) if self.source.aggregate else period
            conventions.slots = slots.find_slots(times, series, longest)
        if conventions.slots in (None, slots.NO_SLOTS):
            return times
        corrections = slots.corrections(times, conventions.slots or slots.NO_SLOTS)
        conventions.rounded |= bool(corrections.any())
        return times._replace(wall=times.wall + corrections)

    def _summaries(self, times: Times) -> np.ndarray:
        """By distinct time: it is a year or a quarter beside months, as statistical offices list them."""
        spans = times.months_spanned()
        kinds, counts = np.unique(spans[spans > 0], return_counts=True)
        if len(kinds := kinds[counts > 1]) < 2:
            return np.zeros(len(spans), bool)
        months = nominal_length(self.job.frequency).days // 30 if self.job.frequency else 0
        return (spans > 0) & (spans != (months if months in kinds else kinds[0]))

    def _pick(self, table: pd.DataFrame, unread: list[str]) -> dict[str, pd.Series]:
        columns, headers = self.columns, [*table.columns, *unread]
        if self.future:
            required = [*columns.time, *filter(None, [columns.known_at])]
            optional = [*columns.series, *columns.known_future]
        else:
            optional = list(columns.known_future) if self.job.future_source else []
            required = [name for name in self._roles if name not in optional]
        found = {name: find_column(headers, name) for name in optional}
        found |= {name: require_column(headers, name) for name in required}
        return {name: table[header] for name, header in found.items() if header is not None}

    def _own_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """For a job that expands over a column, the rows of its own value."""
        if not (expand := self.job.expand) or (self.future and not find_column(table.columns, expand.column)):
            return table
        own = read_ids(pd.Series(expand.values, dtype=str))
        return table[read_ids(table[require_column(table.columns, expand.column)]).isin(own)]

    def _long(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = self.columns
        if not self.source.aggregate and not find_column(table.columns, columns.time[0]):
            wide.refuse_repeated_periods(list(table.columns), self.conventions)
        return wide.to_long(table, self.names, columns, self.conventions)

    def _reject_undated_values(self, table: pd.DataFrame, undated: np.ndarray, has_header_row: bool) -> None:
        """Raise if a row without a time holds a value, and is neither a total, a credit nor header metadata."""
        cells = self._pick(table[undated], [])
        value_names = self.columns.known_future if self.future else [self.columns.target]
        time_text = join_cells([cells[name] for name in self.columns.time])
        first_dated_line = table.index[~undated].min() if has_header_row and not undated.all() else 0
        is_data = find_undated_data(
            table[undated],
            time_text,
            [cells[name] for name in value_names if name in cells],
            first_dated_line,
        )
        if not is_data.any():
            return
        invalid_times = time_text[is_data & ~time_text.index.where(is_data, -1).duplicated()]
        advice = self._advice_on_dates(invalid_times)
        # Later rows move as the file grows, so a fixed line number would skip data.
        if leading_lines := invalid_times.index[invalid_times.index < first_dated_line].tolist():
            skip_rows = sorted({*self.source.skip_rows, *leading_lines})
            advice += f" If the rows under the header are not data, set source.skip_rows to {skip_rows}."
        raise refuse(invalid_times, "does not hold a date", advice)

    def _advice_on_dates(self, written: pd.Series) -> str:
        """It names the other date order only if that would read these cells."""
        if (order := self.conventions.date_order) and (other := {"dmy": "mdy", "mdy": "dmy"}.get(order)):
            if (
                self.source.date_order
                and not np.isnat(parse_times([written], Conventions(other), strict=False)[0]).any()
            ):
                return f"Dates are read as {order}. Set source.date_order to {other}, or correct them."
            return f"Dates are read as {order}. Correct them, or remove those lines."
        return "Write them as 2024-03-31 or 2024-03-31 14:00, or remove those lines."

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        values, wrong = parse_numbers(cells, self.conventions.decimal, self.source.missing_marks)
        if wrong.any():
            decimal = (
                f" with {self.conventions.decimal!r} as the decimal mark" if self.conventions.decimal else ""
            )
            advice = "Correct them, or list marks that mean 'no value' in source.missing_marks."
            raise refuse(cells[wrong], f"has values that are not numbers{decimal}", advice)
        return values

    def _covariate(self, name: str, cells: pd.Series) -> np.ndarray | pd.Categorical:
        is_text = self.conventions.is_text
        if name not in is_text:
            values, wrong = parse_numbers(cells, self.conventions.decimal, self.source.missing_marks)
            if not wrong.any() and np.isnan(values).all():
                return values
            # Codes such as 0, a, b, c are text. One word among many different numbers is a mistake.
            is_text[name] = bool(wrong.any()) and len(pd.unique(values)) <= 2 * cells[wrong].nunique() + 3
        if is_text[name]:
            return read_labels(cells, fold_case=name not in self.columns.static)
        return self._numbers(cells).astype(float if name in self.columns.static else np.float32)

    def _known_at(self, cells: pd.Series) -> np.ndarray:
        """In UTC."""
        wall, offsets = parse_times([cells], self.conventions)
        if np.isnat(wall).any():
            raise refuse(cells[np.isnat(wall)], "does not hold a date")
        return to_grid_time(
            wall, offsets, lambda rows: np.ones(len(rows), bool), self.job.timezone, intraday=True
        )
