"""Stores and artifact locations as they are really set up."""

from uuid import uuid4

import fsspec
import pytest
import sqlalchemy as sa

from forecasting_lib.errors import ConfigError
from forecasting_lib.sql import connect_engine
from forecasting_lib.store.database import Store
from tests import servers
from tests.projects import Project, sales


def test_a_store_behind_pgbouncer_in_transaction_mode(tmp_path, postgres):
    with servers.pgbouncer(postgres) as url:
        project = Project(tmp_path, url).configure(store_schema="plans").write(sales(days=60))
        for origin in ("2024-02-28", "2024-02-29"):
            project.run(origin, "never")
            with Store.of(project.job).reading() as session:
                for _ in range(8):  # the driver would prepare a statement that it sees this often
                    assert session.first(session.select("jobs", "job")).job == "sales"
        assert len(project.table("forecasts")) == 42


@pytest.mark.parametrize("url", ["mysql://me:pw@127.0.0.1/shop", "duckdb:///tables.duckdb"])
def test_a_store_on_another_kind_of_database_is_refused_before_connecting(tmp_path, url):
    with pytest.raises(ConfigError, match="need PostgreSQL or SQLite"):
        Project(tmp_path, url).write(sales()).run()


def test_readers_on_a_schema_of_another_owner(tmp_path, postgres):
    writer, reader = (f"{role}_{uuid4().hex}" for role in ("writer", "reader"))
    url = sa.make_url(postgres).set(username=writer, password="secret").render_as_string(False)
    job = Project(tmp_path, url).configure(store_schema="plans", readers=[reader]).job
    with connect_engine(postgres).connect().execution_options(isolation_level="AUTOCOMMIT") as owner:
        owner.exec_driver_sql(
            f"CREATE ROLE {writer} LOGIN PASSWORD 'secret'; CREATE ROLE {reader}; "
            f"CREATE SCHEMA plans; GRANT USAGE, CREATE ON SCHEMA plans TO {writer}"
        )
        try:
            with pytest.raises(ConfigError, match="Have the owner run: GRANT USAGE") as raised:
                Store.open(job)
            owner.exec_driver_sql(str(raised.value).partition("run: ")[2])
            Store.open(job)
            owner.exec_driver_sql(f"SET ROLE {reader}")
            assert owner.scalar(sa.text("SELECT count(*) FROM plans.forecasts_latest")) == 0
        finally:
            owner.exec_driver_sql(
                f"RESET ROLE; DROP OWNED BY {writer}, {reader} CASCADE; DROP ROLE {writer}, {reader}"
            )


def test_a_mistyped_bucket_is_not_created(project, monkeypatch):
    with servers.s3_server() as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(ConfigError, match="no such bucket"):
            project.configure(artifacts="s3://bukcet/artifacts").write(sales()).run(search="never")
        assert fsspec.filesystem("s3", skip_instance_cache=True).ls("") == ["bucket"]
