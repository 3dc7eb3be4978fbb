"""Many rows in and out, by each database's fastest path."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from forecasting_lib.store import copy_format
from forecasting_lib.store.database import Session

_ROWS_IN_A_BATCH = 8192  # few, so that PostgreSQL stores one batch while the next is encoded
_ROWS_AS_OBJECTS, _VALUES_IN_A_STATEMENT = 250_000, 999
_ARROW_TYPES = {
    sa.BigInteger: pa.int64(),
    sa.Integer: pa.int32(),
    sa.Double: pa.float64(),
    sa.Boolean: pa.bool_(),
    sa.Date: pa.date32(),
    sa.DateTime: pa.timestamp("us"),
    sa.Text: pa.string(),
    sa.JSON: pa.string(),
}


def insert(session: Session, name: str, rows: pd.DataFrame, intraday: bool) -> None:
    """Add the job's rows to a table. JSON columns are given as text."""
    if rows.empty:
        return
    connection = session.connection
    rows = rows.assign(job=pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [session.job]))
    if connection.dialect.name == "postgresql":
        target = f"{name} ({', '.join(map(connection.dialect.identifier_preparer.quote, rows))})"
        columns = session[name].c
        _copy(connection, target, pa.table({key: _typed(rows[key], columns[key]) for key in rows}))
    else:
        _insert_values(connection, name, rows, intraday)


def _typed(cells: pd.Series, column: sa.Column[Any]) -> pa.Array:
    """A binary COPY converts nothing, so the cells must have exactly their column's type."""
    wanted = next(arrow for kind, arrow in _ARROW_TYPES.items() if isinstance(column.type, kind))
    return pa.array(cells, from_pandas=True).cast(wanted)


def _copy(connection: sa.Connection, target: str, rows: pa.Table) -> None:
    statement, driver = f"COPY {target} FROM STDIN (FORMAT binary)", connection.dialect.loaded_dbapi
    cursor: Any = connection.connection.cursor()
    try:
        with cursor, cursor.copy(statement) as copy:
            copy.write(copy_format.HEADER)
            for batch in rows.to_batches(_ROWS_IN_A_BATCH):
                copy.write(memoryview(copy_format.encoded(batch)))
            copy.write(copy_format.TRAILER)
    except driver.Error as error:
        raise sa.exc.DBAPIError.instance(statement, None, error, driver.Error) from None


def _insert_values(connection: sa.Connection, name: str, rows: pd.DataFrame, intraday: bool) -> None:
    """Many rows to a statement, which SQLite stores three times as fast as a statement for each.

    Handing over a value takes longer than storing it, so what all of a statement's rows share is given once.
    """
    quoted = list(map(connection.dialect.identifier_preparer.quote, rows))
    count = _VALUES_IN_A_STATEMENT // len(quoted)

    @cache
    def statement(shared: tuple[bool, ...], length: int) -> str:
        once, each = (
            [name for name, own in zip(quoted, shared, strict=True) if own == kind] for kind in (True, False)
        )
        marks = "".join(f"?{number}, " for number in range(1, len(once) + 1))
        values = ", ".join([f"({marks}{', '.join('?' * len(each))})"] * length)
        return f"INSERT INTO {name} ({', '.join(once + each)}) VALUES {values}"

    for start in range(0, len(rows), _ROWS_AS_OBJECTS):
        part = rows.iloc[start : start + _ROWS_AS_OBJECTS]
        firsts = np.arange(0, len(part), count)
        columns, alike = zip(*(_plain(part[key], intraday, firsts) for key in part), strict=True)
        for first, shared in zip(firsts.tolist(), np.column_stack(alike).tolist(), strict=True):
            shared[-1] &= not all(shared)
            each = [
                cells[first : first + count] for cells, own in zip(columns, shared, strict=True) if not own
            ]
            values = [cells[first] for cells, own in zip(columns, shared, strict=True) if own]
            values += np.column_stack(each).ravel().tolist()
            connection.exec_driver_sql(statement(tuple(shared), len(each[0])), tuple(values))


def _plain(column: pd.Series, intraday: bool, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Python's own values, with times as text and None for what is missing.

    Also returns, for the rows from each of `firsts` to the next, whether they have one value.
    """
    if column.dtype.kind in "fb":
        return column.to_numpy(object, na_value=None), np.zeros(len(firsts), bool)
    codes, distinct = pd.factorize(column)
    if column.dtype.kind == "M":
        clock = intraday and not str(column.name).endswith("_date")
        distinct = distinct.strftime("%Y-%m-%d %H:%M:%S" if clock else "%Y-%m-%d")
    alike = np.minimum.reduceat(codes, firsts) == np.maximum.reduceat(codes, firsts)
    return np.array([*distinct.tolist(), None], object)[codes], alike


def fetch(session: Session, query: sa.Select[Any]) -> pd.DataFrame:
    """Plain columns, read straight from the driver. Building SQLAlchemy's rows would take longer than the query."""
    with session.connection.execute(query) as result:
        return pd.DataFrame(result.cursor.fetchall(), columns=list(result.keys()))
