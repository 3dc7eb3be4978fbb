"""SQL sources, on real databases."""

from datetime import date

import pandas as pd
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mssql

from forecasting_lib.config import Source
from forecasting_lib.errors import ConfigError, DataError, ForecastError, PassingFault
from forecasting_lib.reading import queries
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.databases import find_earliest_change
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.sources import read_database, source_identity
from forecasting_lib.sql import connect_engine
from tests import servers
from tests.projects import Project

pytestmark = pytest.mark.xdist_group("mariadb")
DAYS = pd.date_range("2024-01-01", periods=30).strftime("%Y-%m-%d")
SINCE = date(2024, 1, 25)


class Database:
    def __init__(self, project, url):
        self.project, self.url, self.kind = project, url, connect_engine(url).dialect.name

    def execute(self, *statements):
        with connect_engine(self.url).begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)

    def fill(self, date_type="date", shop_type="varchar(40)", shops=("a", "b")):
        values = ", ".join(f"('{day}', '{shop}', 1.5)" for day in DAYS for shop in shops)
        self.execute(
            "DROP TABLE IF EXISTS sales",
            f"CREATE TABLE sales (date {date_type}, shop {shop_type}, units decimal(9, 2))",
            f"INSERT INTO sales VALUES {values}",
        )

    def read(self, since=None, known=(), **selection):
        self.project.configure(
            source={"path": None, "url": self.url, "table": None, "query": None, **selection}
        )
        known = pd.DataFrame({":shop": pd.Categorical(known)}) if since else None
        return read_database(Parser(self.project.job, Conventions()), since, known)

    def counts(self, since=None, known=(), **selection):
        rows = self.read(since, known, **selection or {"table": "sales"})
        assert (rows.value == 1.5).all()
        return rows[":shop"].value_counts().to_dict()


@pytest.fixture(scope="module")
def mariadb():
    with servers.mariadb() as url:
        yield url


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mariadb"])
def database(request, project):
    in_a_file = request.param in ("sqlite", "duckdb")
    url = (
        f"{request.param}:///{project.folder}/shop.db"
        if in_a_file
        else request.getfixturevalue(request.param)
    )
    return Database(project, url)


def test_each_type_of_date_is_read_from_the_look_back(database):
    for date_type in ("date", "varchar(10)", "datetime" if database.kind == "mysql" else "timestamp"):
        database.fill(date_type)
        assert database.counts() == {"a": 30, "b": 30}
        assert database.counts(SINCE, ["a", "b"]) == {"a": 8, "b": 8}


def test_totals_computed_in_the_database_show_an_old_correction(database):
    database.project.configure(source={"path": None, "url": database.url, "table": "sales"})
    parser = Parser(database.project.job, Conventions())
    for date_type in ("date", "varchar(10)", "datetime" if database.kind == "mysql" else "timestamp"):
        database.fill(date_type)
        earliest_change, checksums = find_earliest_change(parser, None)
        assert earliest_change is None
        assert find_earliest_change(parser, checksums) == (date(2024, 1, 28), checksums)
        database.execute("UPDATE sales SET units = 1.51 WHERE date = '2024-01-05' AND shop = 'b'")
        assert find_earliest_change(parser, checksums)[0] == date(2023, 12, 30)


def test_a_new_series_is_read_from_its_start_whatever_the_type_of_its_key(database):
    ids = ["00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000b"]
    types = {"integer": ["1", "2"], "char(5)": ["a", "b"]}
    if database.kind == "postgresql":
        database.execute("CREATE TYPE shop_name AS ENUM ('a', 'b')")
    if database.kind != "sqlite":
        types |= {"shop_name" if database.kind == "postgresql" else "ENUM('a', 'b')": ["a", "b"], "uuid": ids}
    for shop_type, (old, new) in types.items():
        database.fill(shop_type=shop_type, shops=(old, new))
        assert database.counts(SINCE, [old]) == {old: 8, new: 30}


def test_columns_that_the_job_does_not_use_are_not_read(project, postgres):
    database = Database(project.configure(source={"aggregate": "sum"}), postgres)
    database.fill()
    database.execute(
        "ALTER TABLE sales ADD extra jsonb DEFAULT '{\"a\": [1]}', ADD tags int[] DEFAULT '{1, 2}', "
        "ADD valid_until timestamp DEFAULT 'infinity'"
    )
    assert database.counts() == {"a": 30, "b": 30}
    assert database.counts(SINCE, ["a"], query="SELECT * FROM sales") == {"a": 8, "b": 30}


def test_queries_as_people_write_them(database):
    database.fill()
    written = [
        "SELECT * FROM sales WHERE date >= :start AND date < :end;\n",
        "SELECT * FROM sales -- at 05:00, see :notes",
        "SELECT * FROM sales; -- it's all; really\n/* :start */",
        "SELECT * FROM sales WHERE shop <> '(?:x) :start; --' AND shop NOT LIKE 'z%'",
        "WITH recent AS (SELECT * FROM sales WHERE date >= :start) SELECT * FROM recent ORDER BY date",
    ]
    if database.kind in ("postgresql", "duckdb"):
        written += ["SELECT * FROM sales WHERE date::date >= :start::date AND shop <> $$ :end' $$"]
    if database.kind == "mysql":
        written += [r"SELECT * FROM sales WHERE shop <> 'it\'s' AND date >= :start AND shop <> 'x'"]
    for query in written:
        assert database.counts(SINCE, ["a"], query=query) == {"a": 8, "b": 30}, query


def test_a_table_by_its_full_name(database):
    database.fill()
    name = sa.make_url(database.url).database
    full = {"sqlite": "main", "duckdb": "shop.main", "postgresql": f"{name}.public", "mysql": name}[
        database.kind
    ]
    assert database.counts(table=f"{full}.sales") == {"a": 30, "b": 30}
    quoted = connect_engine(database.url).dialect.identifier_preparer.quote_identifier("Daily Sales")
    database.execute(f"DROP TABLE IF EXISTS {quoted}", f"CREATE TABLE {quoted} AS SELECT * FROM sales")
    assert database.counts(table="Daily Sales") == database.counts(table=quoted) == {"a": 30, "b": 30}


def test_a_mistake_in_a_query_is_not_retried(database):
    database.fill()
    for query in ("SELECT nothing FROM sales", "SELECT * FROM nowhere", "SELEC 1", "SELECT unknown(1)"):
        with pytest.raises(ConfigError, match="refused a statement"):
            database.read(query=query)
    database.project.configure(columns={"target": "unit"})
    with pytest.raises(DataError, match="Did you mean 'units'"):
        database.read(table="sales")


@pytest.mark.parametrize(
    ("query", "nested"),
    [
        ("SELECT * FROM sales WHERE shop <> 'order by'", True),
        ("-- daily\nWITH s AS (SELECT * FROM sales WHERE date >= :start) SELECT * FROM s", False),
        ("SELECT * FROM sales WHERE date >= :start ORDER BY date;", False),
    ],
)
def test_what_sql_server_cannot_nest_is_run_as_written(project, monkeypatch, query, nested):
    assert queries.can_be_nested(Source(url="", query=query), mssql.dialect()) == nested
    monkeypatch.setattr(queries, "can_be_nested", lambda *arguments: nested)
    database = Database(project, f"sqlite:///{project.folder}/shop.db")
    database.fill()
    assert database.counts(SINCE, ["a"], query=query) == {"a": 8, "b": 30}


def test_a_source_behind_pgbouncer(project, postgres):
    with servers.pgbouncer(postgres) as url:
        database = Database(project, url)
        database.fill()
        assert database.counts(SINCE, ["a"]) == {"a": 8, "b": 30}


@pytest.mark.parametrize(
    ("zone", "unit", "settings"),
    [
        ("Asia/Tokyo", "date_trunc('day', local)", {}),
        ("America/Los_Angeles", "date_trunc('day', local)", {}),
        ("Asia/Tokyo", "ts", {"frequency": "D"}),
        ("Asia/Tokyo", "date_trunc('week', local) + interval '6 days'", {"weeks_dated_by": "end"}),
    ],
)
def test_the_edge_of_the_look_back_overwrites_no_period_with_a_part_of_it(
    project, postgres, zone, unit, settings
):
    database, days = Database(project, postgres), 7 if "week" in unit else 1
    query = (
        f"SELECT {unit} AS date, 'a' AS shop, count(*) AS units FROM "
        f"(SELECT ts, ts AT TIME ZONE '{zone}' AS local FROM orders WHERE ts >= :start) AS o GROUP BY 1"
    )
    source = {
        "path": None,
        "url": postgres,
        "query": query,
        "lookback": 3,
        "aggregate": "sum" if unit == "ts" else None,
    }
    project.configure(source=source, timezone=zone, horizon=2, **settings)
    for periods in (15, 16, 17):
        database.execute(
            "DROP TABLE IF EXISTS orders",
            f"CREATE TABLE orders AS SELECT (timestamp '2024-04-01' + hour * interval '1 hour') AT TIME ZONE '{zone}' "
            f"AS ts FROM generate_series(0, {24 * days * periods - 1}) AS hour",
        )
        project.run(search="never")
        assert project.table("actuals").value.tolist() == [24 * days] * periods


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:p@hunter2@127.0.0.1:{port}/shop", "write @ as %40"),
        ("postgresql://me:p@ss/hunter2@127.0.0.1:{port}/shop", "write @ as %40"),
        ("postgresql://me:p%40hunter2@127.0.0.1:{port}/shop", "Connection refused"),
        ("postgresql://127.0.0.1:{port}/shop?password=hunter2", "Connection refused"),
        ("postgresql://me:hunter2/shop", "not of the form"),
        ("postgresql:/me:hunter2@127.0.0.1/shop", "not of the form"),
        ("host=127.0.0.1 port={port} password='a hunter2'", "not of the form"),
        ("postgrse://me:hunter2@127.0.0.1/shop", "No SQLAlchemy dialect|need PostgreSQL"),
        ("oracle://me:hunter2@127.0.0.1/shop", "driver .* is not installed|need PostgreSQL"),
        ("mysql+pymysql://me@127.0.0.1:{port}/shop?sig=hunter2", "sig|need PostgreSQL"),
    ],
)
def test_a_bad_url_is_explained_without_its_secret(tmp_path, url, cause):
    url = url.format(port=servers.free_port())
    source = Project(tmp_path).configure(source={"path": None, "url": url, "table": "sales"})
    for project in (source, Project(tmp_path, url, "stored")):
        with pytest.raises(ForecastError, match=cause) as raised:
            project.run()
        assert "hunter2" not in str(raised.value) + source_identity(project.job.source)
    assert "hunter2" not in source.table("runs").to_csv()


def test_a_token_in_place_of_the_user_is_not_in_the_servers_answer(project, mariadb):
    url = mariadb.replace(mariadb.partition("//")[2].partition("@")[0], "hunter2")
    with pytest.raises(PassingFault, match="Access denied") as raised:
        Database(project, url).read(table="sales")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_mistyped_database_file_is_not_created(project, kind):
    with pytest.raises(DataError, match="There is no database at"):
        Database(project, f"{kind}:///{project.folder}/shpo.db").read(table="sales")
    assert not (project.folder / "shpo.db").exists()
