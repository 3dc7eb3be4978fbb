"""The date bounds and the driver that each database gets. No server but PostgreSQL is connected."""

from datetime import date

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, postgresql
from sqlalchemy.engine.default import DefaultDialect

from forecasting_lib.errors import ConfigError
from forecasting_lib.reading import queries
from forecasting_lib.sql import connect_engine
from tests.projects import sales


class BigQueryNamedDialect(DefaultDialect):
    """Has only the name of BigQuery's dialect, whose package the test environment lacks."""

    name = "bigquery"


@pytest.mark.parametrize(
    ("dialect", "start", "template"),
    [
        (BigQueryNamedDialect(), "1700-01-01", "'{}'"),
        (mssql.pyodbc.dialect(), "1753-01-01", "CAST('{}' AS DATETIME2)"),
        (mssql.pymssql.dialect(), "1753-01-01", "CAST('{}' AS DATETIME2)"),
    ],
)
def test_date_bounds_are_literals_where_a_date_parameter_fails(dialect, start, template):
    query = queries.as_written("SELECT ':start' WHERE t >= :start AND t < :end", date(1700, 1, 1), dialect)
    compiled = query.compile(dialect=dialect)
    lower, upper = template.format(start), template.format("2200-01-01")
    assert (str(compiled), compiled.params) == (
        f"SELECT ':start' WHERE t >= ({lower}) AND t < ({upper})\n",
        {},
    )
    condition = sa.column("t") >= queries.make_date_bound(date(2024, 1, 23), dialect)
    assert str(condition.compile(dialect=dialect)) == f"t >= {template.format('2024-01-23')}"


def test_date_bounds_are_parameters_elsewhere():
    dialect, start = postgresql.dialect(), date(1700, 1, 1)
    assert queries.as_written("SELECT :start", start, dialect).compile(dialect=dialect).params == {
        "start": start
    }
    assert list(queries.make_date_bound(start, dialect).compile(dialect=dialect).params.values()) == [start]


@pytest.mark.parametrize(
    ("scheme", "driver"),
    [
        ("postgresql", "psycopg"),
        ("postgres", "psycopg"),
        ("postgresql+psycopg2", "psycopg2"),
        ("postgres+psycopg2", "psycopg2"),
    ],
)
def test_an_explicit_driver_is_used(postgres, scheme, driver):
    engine = connect_engine(f"{scheme}://{postgres.partition('://')[2]}")
    with engine.connect() as connection:
        assert (engine.driver, connection.scalar(sa.text("SELECT 1"))) == (driver, 1)


def test_an_explicit_driver_that_is_not_installed_is_named():
    with pytest.raises(ConfigError, match=r"psycopg2cffi is not installed.*postgresql\+DRIVER"):
        connect_engine("postgresql+psycopg2cffi://127.0.0.1/shop")


def test_a_url_with_psycopg2_serves_as_source_and_store(project, postgres):
    url = f"postgresql+psycopg2://{postgres.partition('://')[2]}"
    (rows := sales(days=40)).to_sql("sales", connect_engine(url), index=False)
    project.configure(store=url, source={"path": None, "url": url, "table": "sales"}).run(search="never")
    assert project.table("actuals").value.sum() == pytest.approx(rows.units.sum())
    assert len(project.table("forecasts")) == 21
