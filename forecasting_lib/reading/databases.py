"""What is new in a database: the job's columns since a look-back or an earlier change, and new series."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from forecasting_lib.config import Source
from forecasting_lib.errors import ConfigError, DataError, ForecastError, PassingFault
from forecasting_lib.limits import require_memory
from forecasting_lib.reading import queries
from forecasting_lib.reading.cells import find_column, naming, require_column
from forecasting_lib.reading.parsing import Parser, field
from forecasting_lib.reading.tables import needed_columns, numbered
from forecasting_lib.sql import connect_engine, database_file, message_of, sql_faults

DATABASE = "the database"
_START_OF_TIME = date(1700, 1, 1)
# A database compares times in its own zone, which can be up to 26 hours from the job's.
_MARGIN = timedelta(days=2)
_LONGEST_IN_LIST = 999  # Oracle's and old SQLite's limit
# Drivers give each value as a Python object, and a row costs as much as one more.
_BYTES_FOR_A_VALUE, _ROWS_AT_ONCE = 120, 100_000
_TOO_MANY = "Select fewer, or export them to files: a run takes those a few at a time."


class Checksums(NamedTuple):
    """A summary of a SQL source's rows, which shows later whether any before `last_day` have changed."""

    first_day: date
    last_day: date  # the newest day with a value, which may be incomplete and is not included
    by_month: dict[str, int]  # by YYYY-MM: a CRC of each day's row count and sum


def _compute_checksums(totals: pd.DataFrame, last_day: date) -> Checksums:
    past = totals[totals.index < last_day.isoformat()]
    by_month = {
        # Ten digits, since the order in which a database adds floats varies.
        str(month): zlib.crc32(days.to_csv(float_format="%.10g", lineterminator=";").encode())
        for month, days in past.groupby(past.index.str[:7])
    }
    return Checksums(date.fromisoformat(totals.index[0]), last_day, by_month)


def find_earliest_change(parser: Parser, previous: Checksums | None) -> tuple[date | None, Checksums | None]:
    """Compare counts and sums per day, computed in the database, with those of the `previous` read.

    Returns a local date before which no row has changed, and the new checksums. The date is None if all rows
    must be read, and `date.max` if the database cannot compute the totals.
    """
    with _connected(parser.source) as connection, naming(DATABASE):
        if not queries.can_be_nested(parser.source, connection.dialect):
            return date.max, None
        totals = _FilteringReader(parser, connection).fetch_daily_totals()
    if totals is None or not totals.value_count.any():
        return date.max, previous
    current = _compute_checksums(totals, date.fromisoformat(totals.index[totals.value_count > 0][-1]))
    if previous is None:
        return None, current
    comparable = _compute_checksums(totals, previous.last_day).by_month
    changed = {month for month, _ in comparable.items() ^ previous.by_month.items()}
    if current.first_day > previous.first_day:  # old rows have expired, which is no reason to read all others
        changed = {month for month in changed if month > f"{current.first_day:%Y-%m}"}
    return min(
        [previous.last_day, *(date.fromisoformat(f"{month}-01") for month in changed)]
    ) - _MARGIN, current


def read_database(parser: Parser, since: date | None, known: pd.DataFrame | None) -> pd.DataFrame:
    """All rows from the local date `since` on, and all rows of any series among them that `known` lacks.

    Some earlier rows of known series come too. They may be partial, so the caller drops them.
    """
    start = _START_OF_TIME if since is None or known is None else since - _MARGIN
    with _connected(parser.source) as connection, naming(DATABASE):
        if not queries.can_be_nested(parser.source, connection.dialect):
            reader: _Reader = _Reader(parser, connection)
        else:
            reader = _FilteringReader(parser, connection)
        if known is None or start == _START_OF_TIME or (table := reader.since(start)) is None:
            return parser.parse(reader.everything())
        recent = parser.parse(table)
        keys = [name for name in parser.columns.series if field(name) in known]
        if not keys or not (is_new := ~_among(recent, known, keys)).any():
            return recent
        first_key = table[require_column(table.columns, keys[0])]
        whole = parser.parse(reader.everything(matching=first_key[recent.line[is_new]]))
    rows = pd.concat([recent[~is_new], whole[~_among(whole, known, keys)]], ignore_index=True)
    return rows.astype({name: "category" for name in rows if rows[name].dtype in ("str", object)})


def _among(rows: pd.DataFrame, known: pd.DataFrame, keys: list[str]) -> pd.Series:
    fields = [field(name) for name in keys]
    series = pd.MultiIndex.from_frame(known[fields].drop_duplicates())
    return pd.Series(pd.MultiIndex.from_frame(rows[fields]).isin(series), rows.index)


@contextmanager
def _connected(source: Source) -> Iterator[sa.Connection]:
    if not source.url:
        raise ConfigError(
            f"source.conn_id {source.conn_id!r} needs Airflow. Give the database's URL with --source-url."
        )
    engine = connect_engine(source.url)
    if (file := database_file(engine.url)) and not Path(file).exists():  # connecting would create it
        raise DataError(f"There is no database at {file}.")
    with sql_faults("the source", engine.url):
        try:
            connection = engine.connect()
        except sa.exc.DBAPIError, ForecastError:
            raise
        except Exception as error:  # some drivers have errors of their own
            raise PassingFault(f"Cannot use the source: {message_of(error, engine.url)}") from None
        with connection:
            yield connection


@dataclass(frozen=True)
class _Reader:
    """Runs the user's query as it is written."""

    parser: Parser
    connection: sa.Connection

    def since(self, start: date) -> pd.DataFrame | None:
        """At least the rows from `start` on, or None if the database cannot pick them."""
        return self._fetch(queries.as_written(self.parser.source.query or "", start, self.connection.dialect))

    def everything(self, matching: pd.Series | None = None) -> pd.DataFrame:
        """At least the rows whose column of that name has a value in `matching`."""
        query = queries.as_written(self.parser.source.query or "", _START_OF_TIME, self.connection.dialect)
        return self._fetch(query)

    def _fetch(self, query: sa.Executable) -> pd.DataFrame:
        result, rows = self.connection.execute(query), list[sa.Row[Any]]()
        size = _BYTES_FOR_A_VALUE * (len(result.keys()) + 1)
        for more in result.partitions(_ROWS_AT_ONCE):
            rows += more
            require_memory(size * len(rows), f"gives {len(rows):,} rows or more", _TOO_MANY)
        table = numbered(pd.DataFrame(rows, columns=list(result.keys()), dtype=object))
        table.attrs["unread"] = []
        return table


class _FilteringReader(_Reader):
    """Selects from the table or the query, so that the database picks the rows and the columns."""

    def since(self, start: date) -> pd.DataFrame | None:
        time, example = self._sample_time(start)
        if example is None:
            return None
        bound = (
            _untyped(start.isoformat())
            if isinstance(example, str)
            else queries.make_date_bound(start, self.connection.dialect)
        )
        return self._rows(start, time >= bound)

    def fetch_daily_totals(self) -> pd.DataFrame | None:
        """Return the counts of rows and values and the target's sum by ISO day, or None if times are not dates."""
        time, example = self._sample_time(_START_OF_TIME)
        if example is None:
            return None
        day: sa.ColumnElement[Any] = time
        if isinstance(example, str):
            day = sa.func.substring(time, sa.literal_column("1"), sa.literal_column("10"))
        elif isinstance(example, datetime):
            day = sa.cast(time, sa.Date)
        aggregates: list[Any] = [sa.func.count(), sa.func.count(), sa.literal_column("0")]
        if header := find_column(self._headers, self.parser.columns.target):
            target: sa.ColumnClause[Any] = sa.column(header)
            aggregates[1] = sa.func.count(target)
            value = self._sample_value(_START_OF_TIME, target)
            # Only SQLite sums text without an error, and no database needs the sum of flags.
            if self.connection.dialect.name == "sqlite" or (
                isinstance(value, Number) and type(value) is not bool
            ):
                aggregates[2] = sa.func.sum(target * sa.literal_column("1.0"))
        query = self._select(_START_OF_TIME, day, *aggregates).where(time.is_not(None)).group_by(day)
        totals = pd.DataFrame(
            self.connection.execute(query), columns=["day", "row_count", "value_count", "total"]
        )
        days = pd.to_datetime(totals.pop("day").astype(str).str[:10], format="%Y-%m-%d", errors="coerce")
        return totals.astype(float).groupby(days.dt.strftime("%Y-%m-%d")).sum()

    def _sample_value(self, start: date, column: sa.ColumnClause[Any]) -> Any:
        return self.connection.scalar(self._select(start, column).where(column.is_not(None)).limit(1))

    def _sample_time(self, start: date) -> tuple[sa.ColumnClause[Any], date | str | None]:
        """Return the time column and one of its values, or None unless it is one column of dates or ISO text."""
        names = self.parser.columns.time
        header = find_column(self._headers, names[0]) if len(names) == 1 else None
        time: sa.ColumnClause[Any] = sa.column(header or names[0])
        example = self._sample_value(start, time) if header else None
        is_iso_text = isinstance(example, str) and re.match(r"\d{4}-\d\d-\d\d", example)
        return time, example if isinstance(example, date) or is_iso_text else None

    def everything(self, matching: pd.Series | None = None) -> pd.DataFrame:
        if matching is None or len(values := matching.dropna().unique()) > _LONGEST_IN_LIST:
            return self._rows(_START_OF_TIME)
        key: sa.ColumnClause[Any] = sa.column(str(matching.name))
        conditions = [key.in_([_untyped(value) for value in values])] * (len(values) > 0)
        return self._rows(_START_OF_TIME, sa.or_(*conditions, *[key.is_(None)] * bool(matching.hasnans)))

    @cached_property
    def _headers(self) -> list[str]:
        with self.connection.execute(self._select(_START_OF_TIME, sa.text("*")).where(sa.false())) as result:
            return list(result.keys())

    def _select(self, start: date, *columns: Any) -> sa.Select[Any]:
        return sa.select(*columns).select_from(
            queries.selection(self.parser.source, start, self.connection.dialect)
        )

    def _rows(self, start: date, *conditions: Any) -> pd.DataFrame:
        needed = needed_columns(self._headers, self.parser.source, self.parser.names)
        columns: list[Any] = [sa.column(name) for name in needed] or [sa.text("*")]
        table = self._fetch(self._select(start, *columns).where(*conditions))
        table.attrs["unread"] = [name for name in self._headers if name not in table]
        return table


def _untyped(value: object) -> sa.BindParameter[Any]:
    """A value that the database reads as of the column's own type, such as an ENUM or a UUID."""
    return sa.bindparam(None, value, sa.types.NullType())
