"""Reaching a SQL database, whether it is a source or the store."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from forecasting_lib.errors import ConfigError, PassingFault
from forecasting_lib.files import redact, shown

CONNECTION_ID = r"(?!.*:/)[^@=;]+"  # what is neither a URL nor a connection string
_LOCK_WAIT_SECONDS = 600
# No pool, because a task is short and may be forked.
ENGINE_OPTIONS: dict[str, Any] = {"poolclass": sa.NullPool, "hide_parameters": True}
_CONNECT_ARGUMENTS_BY_DRIVER: dict[str, dict[str, Any]] = {
    "pysqlite": {"timeout": _LOCK_WAIT_SECONDS},
    # Behind PgBouncer each transaction may get another session, which has other prepared statements.
    "psycopg": {"connect_timeout": 10, "prepare_threshold": None},
    "psycopg2": {"connect_timeout": 10},
}
# SQLite and MySQL raise OperationalError for mistakes in a statement too: these are their words and codes.
_MISTAKES = re.compile(r"no such|near |ambiguous|incomplete|\((1052|1054|1060|1142|1143|1305|1630),")
_FILE_DATABASES = ("sqlite", "duckdb")
_engine_makers: dict[str, Callable[[], sa.Engine]] = {}


def register_engine(name: str, make: Callable[[], sa.Engine]) -> str:
    """A URL that `connect_engine` answers by calling `make`: for credentials that a URL cannot hold."""
    _engine_makers[url := f"connection://{name}"] = make
    return url


def connect_engine(url: str) -> sa.Engine:
    return _engine_makers[url]() if url in _engine_makers else _engine_from_url(url)


def connect_store_engine(url: str) -> sa.Engine:
    """Like `connect_engine`, but PostgreSQL always gets psycopg 3, whose COPY interface the store uses."""
    return connect_engine(re.sub(r"^postgres(ql)?\+\w+:", "postgresql:", url))


def parse_url(url: str) -> sa.URL:
    """The messages quote nothing, since any part of a malformed URL may be its password."""
    try:
        parsed = sa.make_url(url)
    except sa.exc.ArgumentError, ValueError:
        raise ConfigError(
            "The database's URL is not of the form postgresql://user:password@host:5432/database. "
            "In a password, write @ as %40."
        ) from None
    expected = 1 + (parsed.username or "").count("@") + str(list(parsed.query.values())).count("@")
    if parsed.password and url.count("@") > expected:
        raise ConfigError("The database's URL has more than one @. In a password, write @ as %40.")
    return parsed.set(drivername=re.sub(r"^postgres\b", "postgresql", parsed.drivername))


def shown_database(url: str) -> str:
    """A database's URL as it may be printed or stored."""
    with suppress(ConfigError):
        return shown(f"{parse_url(url).get_backend_name()}://{url.partition('://')[2]}")
    return "a malformed URL"


def database_file(url: sa.URL) -> str | None:
    """The path of a database that is a local file."""
    is_file = url.get_backend_name() in _FILE_DATABASES and not re.match(r"\w{2,}:|:", url.database or ":")
    return url.database if is_file else None


@lru_cache(maxsize=32)
def _engine_from_url(url: str) -> sa.Engine:
    parsed = parse_url(url)
    if (
        parsed.drivername == "postgresql"
    ):  # the `postgres` extra's driver; SQLAlchemy 2.0 defaults to psycopg2
        parsed = parsed.set(drivername="postgresql+psycopg")
    try:
        defaults = _CONNECT_ARGUMENTS_BY_DRIVER.get(parsed.get_driver_name(), {})
        arguments = {key: value for key, value in defaults.items() if key not in parsed.query}
        return sa.create_engine(parsed, connect_args=arguments, **ENGINE_OPTIONS)
    except sa.exc.NoSuchModuleError:
        raise ConfigError(
            f"No SQLAlchemy dialect for {parsed.drivername}:// is installed. Check the spelling, or install it."
        ) from None
    except ImportError as error:
        advice = f"it, or name another: {parsed.get_backend_name()}+DRIVER://"
        if parsed.drivername == "postgresql+psycopg":
            advice = "the `postgres` extra"
        raise ConfigError(f"The driver {error.name} is not installed. Install {advice}.") from None
    except Exception as error:  # each dialect has errors of its own
        raise ConfigError(f"Cannot use {shown_database(url)}: {message_of(error, parsed)}") from None


def message_of(error: BaseException, url: sa.URL | None) -> str:
    """A driver's message on one line, without the credentials of the URL that it was given."""
    message = redact(" ".join(str(error).split()))
    for secret in [url.password or url.username, *url.query.values()] if url else []:
        if isinstance(secret, str) and secret:
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return message


@contextmanager
def sql_faults(what: str, url: sa.URL | None = None) -> Iterator[None]:
    """Sort database errors into those that may pass and those that need a person."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        cause = message_of(error.orig or error, url)
        if isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError) and not _MISTAKES.match(cause):
            raise PassingFault(f"Cannot use {what}: {cause}") from None
        raise ConfigError(f"{what.capitalize()} refused a statement: {cause}") from None
