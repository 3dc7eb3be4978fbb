"""Opening the store, and transactions on it."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd
import sqlalchemy as sa

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError, ForecastError
from forecasting_lib.files import reaching
from forecasting_lib.sql import CONNECTION_ID, connect_store_engine, parse_url, sql_faults

MIGRATIONS = Path(__file__).parent / "migrations"
REVISIONS = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
VERSION_TABLE = "forecast_schema_version"
PUBLIC_TABLES = (
    "forecasts",
    "forecasts_latest",
    "forecasts_final",
    "forecast_quantiles",
    "forecast_totals",
    "forecast_total_quantiles",
    "calendar_totals",
    "calendar_total_quantiles",
    "forecast_components",
    "forecast_vs_actual",
    "reference_forecasts",
    "forecast_vs_reference",
    "overrides",
    "override_results",
    "timeline",
    "series",
    "actuals",
    "runs",
    "accuracy",
    "drift_metrics",
    "validation_results",
    "search_trials",
    "members",
    "feature_importance",
)
_reflected: dict[str, sa.MetaData] = {}


class EmptyStore(ForecastError):
    """Nothing has run into this store yet."""


class _TextTime(sa.types.UserDefinedType[date]):
    """SQLite keeps times as text. A date stays a date there, and is read back as one."""

    cache_ok = True

    def bind_processor(self, dialect: sa.Dialect) -> Any:
        return lambda time: time and str(time)

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Any:
        return lambda text: text and (date if len(text) == 10 else datetime).fromisoformat(text)


def _reflect(connection: sa.Connection) -> sa.MetaData:
    if (dialect := connection.dialect.name) not in _reflected:
        metadata = sa.MetaData()

        @sa.event.listens_for(metadata, "column_reflect")
        def adapt(inspector: Any, table: Any, column: dict[str, Any]) -> None:
            if dialect == "sqlite" and isinstance(column["type"], sa.Date | sa.DateTime):
                column["type"] = _TextTime()
            elif isinstance(column["type"], sa.Float):
                column["type"] = sa.Double()

        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):  # of indexes on expressions
            metadata.reflect(
                connection,
                views=True,
                only=[*PUBLIC_TABLES, "jobs", "actual_checksums", "error_sums", "override_sheets"],
            )
        _reflected[dialect] = metadata
    return _reflected[dialect]


@dataclass(frozen=True)
class Session:
    """One transaction, on one job's rows. `session["runs"]` is a table."""

    connection: sa.Connection
    job: str

    def __getitem__(self, name: str) -> sa.Table:
        return _reflect(self.connection).tables[name]

    def select(self, name: str, *columns: str, **equal: Any) -> sa.Select[Any]:
        table = self[name]
        return sa.select(*(table.c[columns] if columns else table.c)).where(*self._matching(name, equal))

    def first(self, query: sa.Select[Any]) -> sa.Row[Any] | None:
        return self.connection.execute(query.limit(1)).first()

    def frame(self, query: sa.Executable) -> pd.DataFrame:
        result = self.connection.execute(query)
        return pd.DataFrame(result.all(), columns=list(result.keys()))

    def insert(self, name: str, **values: Any) -> None:
        self.connection.execute(self[name].insert().values(job=self.job, **values))

    def update(self, name: str, values: dict[str, Any], *conditions: Any, **equal: Any) -> int:
        query = self[name].update().where(*self._matching(name, equal), *conditions).values(values)
        return self.connection.execute(query).rowcount

    def delete(self, name: str, *conditions: Any, **equal: Any) -> None:
        self.connection.execute(self[name].delete().where(*self._matching(name, equal), *conditions))

    def _matching(self, name: str, equal: dict[str, Any]) -> list[Any]:
        return [self[name].c[column] == value for column, value in ({"job": self.job} | equal).items()]


@dataclass(frozen=True)
class Store:
    engine: sa.Engine
    schema: str | None
    job: str

    @classmethod
    def of(cls, job: Job) -> Self:
        if re.fullmatch(CONNECTION_ID, job.store):
            raise ConfigError(f"store {job.store!r} is an Airflow connection. Give its URL with --store.")
        if (kind := parse_url(job.store).get_backend_name()) not in ("postgresql", "sqlite"):
            raise ConfigError(
                f"store: the tables need PostgreSQL or SQLite; got {kind}, which can only be a source."
            )
        store = cls(connect_store_engine(job.store), job.store_schema, job.name)
        if not store._postgres and (job.store_schema or job.readers):
            raise ConfigError("store_schema and readers need a PostgreSQL store.")
        if store.engine.dialect.name == "sqlite" and not store._file:
            raise ConfigError("store: a SQLite store needs a file, such as sqlite:///forecasts.db.")
        return store

    @classmethod
    def open(cls, job: Job) -> Self:
        """Ready for writing: the schema is created or brought up to date, and the job is in it."""
        store = cls.of(job)
        if store._file:
            with reaching(str(store._file)):
                store._file.parent.mkdir(parents=True, exist_ok=True)
            # Readers and a writer then never block each other. If it is locked, another run is setting it.
            with suppress(sa.exc.DBAPIError), store.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with store._transaction(lock="") as session:
            store._migrate(session.connection)
            store._grant(session.connection, job.readers)
            if not session.first(session.select("jobs", "job")):
                session.insert("jobs", history_version=0)
        return store

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One snapshot. It creates no store, and changes one only to upgrade an older schema."""
        if self._file and not self._file.exists():
            raise EmptyStore(f"The job {self.job} has not run yet.")
        with self._transaction(lock=None) as session:
            if (revision := self._revision(session.connection)) is None:
                raise EmptyStore(f"The job {self.job} has not run yet.")
            if revision == REVISIONS[-1]:
                yield session
                return
        with self._transaction(lock="") as session:
            self._migrate(session.connection)
        with self._transaction(lock=None) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """All or nothing, and one at a time for a job."""
        with self._transaction(lock=self.job) as session:
            yield session

    @property
    def _postgres(self) -> bool:
        return self.engine.dialect.name == "postgresql"

    @property
    def _file(self) -> Path | None:
        name = self.engine.url.database
        return Path(name) if self.engine.dialect.name == "sqlite" and name and name != ":memory:" else None

    @contextmanager
    def _transaction(self, lock: str | None) -> Iterator[Session]:
        with sql_faults("the store", self.engine.url), self.engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA cache_size = -262144")
                connection.exec_driver_sql("BEGIN" if lock is None else "BEGIN IMMEDIATE")
            elif self._postgres:
                if lock is None:
                    connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                else:
                    number = zlib.crc32(f"forecasting_lib/{self.schema}/{lock}".encode())
                    connection.execute(
                        sa.select(sa.func.pg_advisory_xact_lock(sa.cast(number, sa.BigInteger)))
                    )
                if self.schema:
                    connection.exec_driver_sql(f'SET LOCAL search_path TO "{self.schema}"')
            yield Session(connection, self.job)

    def _revision(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table(VERSION_TABLE):
            return None
        revision = connection.scalar(sa.select(sa.table(VERSION_TABLE, sa.column("version_num"))))
        if revision not in REVISIONS:
            raise ConfigError(
                f"The store has schema {revision}, from a newer version of forecasting-lib than this one, "
                f"which knows up to {REVISIONS[-1]}. Upgrade the package."
            )
        return str(revision)

    def _migrate(self, connection: sa.Connection) -> None:
        if self._revision(connection) == REVISIONS[-1]:
            return
        from alembic import command, config

        if self.schema and not sa.inspect(connection).has_schema(self.schema):
            connection.execute(sa.schema.CreateSchema(self.schema))
        settings = config.Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")

    def _grant(self, connection: sa.Connection, readers: tuple[str, ...]) -> None:
        quote = connection.dialect.identifier_preparer.quote_identifier
        for reader in readers:
            schema = str(connection.scalar(sa.select(sa.func.current_schema())))
            grants = {
                f"GRANT USAGE ON SCHEMA {quote(schema)} TO {quote(reader)}": [
                    sa.func.has_schema_privilege(reader, schema, "USAGE")
                ],
                f"GRANT SELECT ON {', '.join(PUBLIC_TABLES)} TO {quote(reader)}": [
                    sa.func.has_table_privilege(reader, table, "SELECT") for table in PUBLIC_TABLES
                ],
            }
            for grant, privileges in grants.items():
                is_granted = sa.select(sa.and_(*privileges))
                # Granting again would wait for, and could deadlock with, another job's publishing.
                if connection.scalar(is_granted):
                    continue
                connection.exec_driver_sql(grant)
                if not connection.scalar(is_granted):  # PostgreSQL only warns of a grant that it did not make
                    raise ConfigError(
                        f"readers: the store's user may not give {reader} access. Have the owner run: {grant}"
                    )
