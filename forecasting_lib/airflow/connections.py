"""Airflow's connections and address, as the URLs that the rest of the package takes."""

import re
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

import sqlalchemy as sa
from airflow.sdk import Connection, conf
from airflow.sdk.exceptions import AirflowNotFoundException

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError
from forecasting_lib.sql import CONNECTION_ID, ENGINE_OPTIONS, message_of, register_engine


def _connection(conn_id: str) -> Connection:
    try:
        return Connection.get(conn_id)
    except AirflowNotFoundException:
        raise ConfigError(f"Airflow has no connection {conn_id!r}.") from None


def _hook(connection: Connection) -> Any:
    try:
        hook = connection.get_hook()
    except Exception as error:  # each provider has errors of its own
        raise ConfigError(
            f"Cannot use the connection {connection.conn_id!r}: {message_of(error, None)}. "
            f"Is the provider of {connection.conn_type!r} installed?"
        ) from None
    if not hasattr(hook, "get_sqlalchemy_engine"):
        raise ConfigError(
            f"The connection {connection.conn_id!r} is of type {connection.conn_type}, not a database."
        )
    return hook


def _engine(connection: Connection) -> sa.Engine:
    """The hook's own, since a URL has no place for a key pair or a service account."""
    hook = _hook(connection)
    try:
        return hook.get_sqlalchemy_engine(dict(ENGINE_OPTIONS))
    except Exception as error:  # each provider has errors of its own
        raise ConfigError(
            f"Cannot use the connection {connection.conn_id!r}: {message_of(error, None)}"
        ) from None


def _postgres_url(connection: Connection) -> str:
    """The URL of the hook's engine, with the extras that only its plain connections get, such as `sslmode`."""
    try:
        from psycopg.pq import Conninfo
    except ImportError:
        raise ConfigError("The driver psycopg is not installed. Install the `postgres` extra.") from None
    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    options = {name: str(value) for name, value in connection.extra_dejson.items() if name in known}
    return _hook(connection).sqlalchemy_url.update_query_dict(options).render_as_string(hide_password=False)


def _database_url(conn_id: str) -> str:
    connection = _connection(conn_id)
    if connection.conn_type == "sqlite":
        return f"sqlite:///{connection.host or connection.schema}"
    if connection.conn_type == "postgres":
        return _postgres_url(connection)
    return register_engine(conn_id, partial(_engine, connection))


def with_store(job: Job) -> Job:
    if not re.fullmatch(CONNECTION_ID, job.store):
        return job
    if not (url := _database_url(job.store)).startswith(("postgresql", "sqlite")):
        raise ConfigError(f"store: the connection {job.store!r} must be of type postgres or sqlite.")
    return job.model_copy(update={"store": url})


def resolved(job: Job) -> Job:
    return with_store(job).connected(_database_url)


def airflow_url(path: str) -> str:
    local = f"http://localhost:{conf.get('api', 'port', fallback='8080')}"
    return urljoin(local, conf.get("api", "base_url", fallback="")).rstrip("/") + path


def airflow_path(path: str) -> str:
    """For links within the UI, which must work under whatever host name it was reached by."""
    return urlsplit(airflow_url("")).path + path
