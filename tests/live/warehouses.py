"""Run by test_warehouses.py, beside the providers. Each driver is stopped where it would connect."""

import json
import socket

import pytest
import snowflake.connector
import sqlalchemy as sa
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.cloud.bigquery import dbapi as bigquery

from forecasting_lib.airflow.connections import resolved
from forecasting_lib.config import Job
from forecasting_lib.errors import PassingFault
from forecasting_lib.reading import queries
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.sources import read_database
from forecasting_lib.sql import connect_engine

KEY = rsa.generate_private_key(65537, 2048)
PLAIN = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
PEM = KEY.private_bytes(serialization.Encoding.PEM, *PLAIN).decode()


@pytest.fixture
def connecting(monkeypatch):
    """Gives what the driver's `connect` was called with, and the SQL that selects from a table's full name."""

    def refuse(*arguments, **options):
        pytest.fail("The test tried to use the network.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)

    def connecting(driver, connection, table):
        calls = []

        def connect(*arguments, **options):
            calls.append(options)
            raise RuntimeError("stopped")

        monkeypatch.setattr(driver, "connect", connect)
        monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", json.dumps(connection))
        source, columns = {"conn_id": "warehouse", "table": table}, {"time": "day", "target": "units"}
        job = resolved(
            Job(name="sales", source=source, columns=columns, horizon=7, store="sqlite:///unused.db")
        )
        with pytest.raises(PassingFault, match="stopped"):
            read_database(Parser(job, Conventions()), None, None)
        assert "PRIVATE" not in job.model_dump_json()
        dialect = connect_engine(job.source.url).dialect
        query = sa.select(sa.column("units")).select_from(queries.selection(job.source, None, dialect))
        return calls[0], " ".join(str(query.compile(dialect=dialect)).split())

    return connecting


def test_snowflake_gets_its_key_pair(connecting):
    extra = {"account": "example", "warehouse": "small", "database": "shop", "private_key_content": PEM}
    connection = {"conn_type": "snowflake", "login": "me", "schema": "public", "extra": extra}
    options, sql = connecting(snowflake.connector, connection, "shop.public.sales")
    assert options["private_key"] == KEY.private_bytes(serialization.Encoding.DER, *PLAIN)
    assert (options["user"], options["warehouse"]) == ("me", "small")
    assert sql == "SELECT units FROM shop.public.sales"


def test_bigquery_gets_its_service_account(connecting):
    account = {"type": "service_account", "project_id": "my-shop", "client_email": "me@example.invalid"}
    account |= {"private_key": PEM, "token_uri": "http://127.0.0.1/token"}
    connection = {
        "conn_type": "gcpbigquery",
        "extra": {"project": "my-shop", "keyfile_dict": json.dumps(account)},
    }
    options, sql = connecting(bigquery, connection, "my-shop.retail.sales")
    assert options["client"]._credentials.service_account_email == "me@example.invalid"
    assert sql == "SELECT `units` FROM `my-shop`.`retail`.`sales`"
