"""One attempt at a job: what was asked for, and the bookkeeping around each of its steps."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property, wraps
from typing import Any
from uuid import uuid4

import pandas as pd
import sqlalchemy as sa
from pydantic import BaseModel, Field

from forecasting_lib.config import Job
from forecasting_lib.config.source import Acceptable
from forecasting_lib.errors import BadRequest, ForecastError
from forecasting_lib.files import redact
from forecasting_lib.history.versions import History
from forecasting_lib.pipeline.decision import SearchMode
from forecasting_lib.store import runs
from forecasting_lib.store.artifacts import Workspace, stamp
from forecasting_lib.store.database import Session, Store


class Ticket(BaseModel):
    """All that travels from task to task. Without `as_of` and `logical_time`, the origin is the newest possible."""

    as_of: str | None = None
    logical_time: datetime | None = None
    search: SearchMode = "auto"
    accept: tuple[Acceptable, ...] = ()
    reload: bool = False
    airflow_run_id: str | None = None
    read_again: bool = False  # `validate` has waited for late data

    run_id: str = Field(default_factory=lambda: f"{stamp(datetime.now(UTC))}-{uuid4().hex[:6]}")
    origin: datetime | None = None
    intraday: bool = False
    since: str = ""  # the first run on the job's present columns and frequency
    history_version: int = 0
    history_end: datetime | None = None  # its newest period that has an actual
    unit_origin: datetime | None = None  # the first origin that was forecast in the present unit
    shards: int = 1
    sampled: bool = False  # the job's sample is not all of its series
    short_lives: bool = False  # most of its series are long gone, and shards set those apart
    skipped: bool = False
    decision: str | None = None
    failure: tuple[str, str] | None = None  # the step and the cause
    timings: dict[str, float] = {}


@dataclass
class Run:
    """With `shared`, each step may be in another process. With `history`, no source is read and none is kept."""

    job: Job
    ticket: Ticket
    shared: bool = False
    history: History | None = None
    task: int = 0  # of a mapped step: which of the job's `shards` tasks this is

    @property
    def is_mapped(self) -> bool:
        """Whether shards have tasks of their own. Otherwise the steps that join them do them in turn."""
        return self.shared and (self.job.shards or 1) > 1

    @property
    def own_shards(self) -> range:
        return range(self.task, self.ticket.shards, (self.job.shards or 1) if self.is_mapped else 1)

    @property
    def is_in_one_piece(self) -> bool:
        """Whether the sample is the whole job, and its only shard."""
        return self.ticket.shards == 1 and not self.ticket.sampled

    @cached_property
    def files(self) -> Workspace:
        return Workspace(self.job, self.ticket.run_id, self.shared)

    @cached_property
    def store(self) -> Store:
        return Store.of(self.job)

    @property
    def origin(self) -> pd.Timestamp:
        return pd.Timestamp(self.ticket.origin)

    @property
    def stored_origin(self) -> date:
        return self.origin.to_pydatetime() if self.ticket.intraday else self.origin.date()

    def earlier(self, session: Session, *columns: str) -> sa.Select[Any]:
        """The published runs that this one may learn from, newest first."""
        query = runs.published(session, *columns, before=self.stored_origin)
        return query.where(session["runs"].c.run_id >= self.ticket.since)

    def comparable(self, session: Session, *columns: str) -> sa.Select[Any]:
        """Those of the `earlier` runs whose forecasts are in the present unit."""
        query, first = self.earlier(session, *columns), self.ticket.unit_origin
        if first is None:
            return query
        return query.where(session["runs"].c.origin >= (first if self.ticket.intraday else first.date()))

    def record_waiting(self, reason: str) -> None:
        """The step that has just failed will be tried again soon, so nobody need act."""
        values = {"status": "running", "reason": reason, "failed_step": None, "finished_at": None}
        with self.store.writing() as session:
            session.update("runs", values, run_id=self.ticket.run_id, status="failed")

    def record_failure(self, step: str, cause: str) -> None:
        origin = self.ticket.origin and self.stored_origin
        with self.store.writing() as session:
            values = {"origin": origin, "reason": cause, "failed_step": step, "timings": self.ticket.timings}
            if runs.finish(session, self.ticket.run_id, "failed", **values) and "findings" in self.files.held:
                runs.write_findings(session, self.ticket.run_id, origin, self.files.held["findings"])


def failed_step(name: str, error: BaseException) -> str:
    return "request" if isinstance(error, BadRequest) else name


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, ForecastError) else redact(f"{type(error).__name__}: {error}")


Step = Callable[[Run], str]


def step(work: Step) -> Step:
    """Time a step, and record its failure. A step returns a summary for the log."""

    @wraps(work)
    def recorded(run: Run) -> str:
        started = time.perf_counter()
        try:
            summary = work(run)
        except BaseException as error:
            with suppress(Exception):  # the store may be what failed
                run.record_failure(failed_step(work.__name__, error), cause_of(error))
            raise
        run.ticket.timings[work.__name__] = round(time.perf_counter() - started, 3)
        return summary

    return recorded
