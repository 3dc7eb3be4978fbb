"""Airflow connections as sources and stores."""

import json

import pytest
import sqlalchemy as sa

from forecasting_lib.errors import ConfigError
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.pipeline.runner import run_job
from forecasting_lib.sql import connect_engine
from tests.projects import sales

pytestmark = pytest.mark.xdist_group("airflow")


@pytest.fixture
def resolve(airflow_home, project, monkeypatch):
    """Gives a job whose source and perhaps store is the connection `warehouse`, as a task would see it."""
    from forecasting_lib.airflow.connections import resolved

    def resolve(connection, **settings):
        monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", json.dumps(connection))
        source = {"path": None, "conn_id": "warehouse", "table": "sales"}
        return resolved(project.configure(source=source, **settings).job)

    return resolve


def test_a_postgres_connection_keeps_the_extras_that_its_driver_knows(resolve, postgres):
    url = sa.make_url(postgres)
    place = {"host": url.host, "port": url.port, "login": url.username, "password": url.password}
    extra = {"keepalives_idle": 30, "application_name": "plans", "cursor": "dictcursor", "team": {"a": 1}}
    job = resolve(
        {"conn_type": "postgres", "schema": url.database, "extra": extra, **place}, store="warehouse"
    )
    sales(days=40).to_sql("sales", connect_engine(postgres), index=False)
    run_job(job, Ticket(search="never"))
    with connect_engine(job.source.url).connect() as connection:
        assert connection.scalar(sa.text("SHOW application_name")) == "plans"
        assert connection.scalar(sa.text("SELECT count(*) FROM forecasts")) == 21


def test_a_connection_that_cannot_be_used_is_explained(resolve):
    for kind, cause in {"http": "not a database", "exasol": "provider of 'exasol'"}.items():
        with pytest.raises(ConfigError, match=cause):
            run_job(resolve({"conn_type": kind, "password": "hunter2"}), Ticket())
    with pytest.raises(ConfigError, match="must be of type postgres or sqlite"):
        resolve({"conn_type": "mysql"}, store="warehouse")
