"""A SQL source's table or query as something to select from."""

import re
from datetime import date

import sqlalchemy as sa

from forecasting_lib.config import Source

_END_OF_TIME = date(2200, 1, 1)
# SQL Server's `datetime` type starts here, and a query may cast a bound to it.
_SQL_SERVER_MIN_DATE = date(1753, 1, 1)
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`|(?P<tag>\$\w*\$).*?(?P=tag)"""
_QUOTED_WITH_ESCAPES = r"'(?:\\.|[^'\\])*'"
_BACKSLASH_ESCAPES = ("mysql", "mariadb", "snowflake", "bigquery", "databricks")
_BOUND = r"(?<![:\w\\]):(?P<bound>start|end)\b"
_TAKEN_FOR_A_PARAMETER = r"(?<![:\w$\\]):(?=[\w$]+(?![:\w$]))"


def _literally(sql: str) -> str:
    """Escape the colons that SQLAlchemy would read as parameters."""
    return re.sub(_TAKEN_FOR_A_PARAMETER, r"\\:", sql)


def _split(query: str, dialect: sa.Dialect) -> list[tuple[str, str]]:
    """The query in pieces, each with its kind: comment, quoted, bound or code."""
    quoted = f"{_QUOTED_WITH_ESCAPES}|{_QUOTED}" if dialect.name in _BACKSLASH_ESCAPES else _QUOTED
    pieces, end = [], 0
    for match in re.finditer(f"(?P<comment>{_COMMENT})|(?P<quoted>{quoted})|{_BOUND}", query, re.S):
        pieces += [("code", query[end : match.start()]), (str(match.lastgroup), match[0])]
        end = match.end()
    return [*pieces, ("code", query[end:])]


def _render_date_literal(value: date, dialect: sa.Dialect) -> str | None:
    """Return SQL for `value` in a dialect that cannot compare a DATE parameter with every time type, else None."""
    if dialect.name == "bigquery":
        # DATE is not coerced to TIMESTAMP, but a string literal is coerced to DATE, DATETIME and TIMESTAMP.
        return f"'{value.isoformat()}'"
    if dialect.name == "mssql":
        # DATETIME2 has precedence, so the bound is not converted to a column's narrower type, such as
        # smalldatetime (1900 to 2079). The cast also makes the text independent of SET DATEFORMAT.
        return f"CAST('{max(value, _SQL_SERVER_MIN_DATE).isoformat()}' AS DATETIME2)"
    return None


def make_date_bound(value: date, dialect: sa.Dialect) -> sa.ColumnElement[date]:
    """Return `value` as an expression that compares with a column of any date or timestamp type."""
    literal = _render_date_literal(value, dialect)
    return sa.literal_column(literal) if literal else sa.literal(value, sa.Date)


def as_written(query: str, start: date, dialect: sa.Dialect) -> sa.TextClause:
    """The user's query, without a closing semicolon, and with `:start` and `:end` bound to dates."""
    pieces = _split(query, dialect)
    while pieces and (pieces[-1][0] == "comment" or not pieces[-1][1].strip("; \t\r\n")):
        pieces.pop()
    bounds = {":start": start, ":end": _END_OF_TIME}
    literals = {text: _render_date_literal(bounds[text], dialect) for kind, text in pieces if kind == "bound"}
    # The parentheses let a cast follow, as in :start::date.
    sql = "".join(
        f"({literals[text] or text})" if kind == "bound" else _literally(text) for kind, text in pieces
    )
    parameters = [sa.bindparam(name[1:], bounds[name], sa.Date) for name in literals if not literals[name]]
    return sa.text(sql.rstrip("; \t\r\n") + "\n").bindparams(*parameters)


def can_be_nested(source: Source, dialect: sa.Dialect) -> bool:
    """SQL Server allows only a plain SELECT, without WITH or ORDER BY, inside another."""
    if dialect.name != "mssql" or not source.query:
        return True
    code = " ".join(text for kind, text in _split(source.query, dialect) if kind == "code")
    return bool(re.match(r"\s*select\b", code, re.I)) and not re.search(
        r"\b(order\s+by|option)\b", code, re.I
    )


def selection(source: Source, start: date, dialect: sa.Dialect) -> sa.FromClause | sa.TextClause:
    if source.query:
        return as_written(source.query, start, dialect).columns().subquery("source")
    parts = re.findall(r'"[^"]*"|`[^`]*`|\[[^]]*\]|[^.]+', source.table or "")
    quote = dialect.identifier_preparer.quote
    return sa.text(_literally(".".join(part if part[0] in '"`[' else quote(part) for part in parts)))
