"""The record of attempts, and what later runs read from it."""

import os
import socket
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

import psutil
import sqlalchemy as sa

from forecasting_lib.store.database import Session

UNFINISHED = ("running", "failed")
_LOST_AFTER = timedelta(days=1)


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def job_row(session: Session) -> sa.Row[Any] | None:
    return session.first(session.select("jobs"))


def published(session: Session, *columns: str, before: date | None = None, **equal: Any) -> sa.Select[Any]:
    """The job's published runs, newest origin first."""
    origin = session["runs"].c.origin
    query = session.select("runs", *columns, status="published", **equal).order_by(origin.desc())
    return query if before is None else query.where(origin < before)


def attempts(session: Session, *columns: str, **equal: Any) -> sa.Select[Any]:
    """The job's runs, last started first."""
    return session.select("runs", *columns, **equal).order_by(session["runs"].c.run_id.desc())


def start(session: Session, run_id: str, airflow_run_id: str | None, *, in_one_process: bool) -> None:
    """Record an attempt. One that runs in one process says which, so that others can see whether it is alive."""
    process = {"host": socket.gethostname(), "pid": os.getpid()} if in_one_process else {}
    values = {"status": "running", "started_at": now(), "airflow_run_id": airflow_run_id, "state": process}
    session.insert("runs", run_id=run_id, **values)


def close_lost_attempts(session: Session, run_id: str, airflow_run_id: str | None) -> None:
    """A process that was killed could not record its own end. Attempts that may be alive are left alone."""
    for other in session.connection.execute(session.select("runs", status="running")).all():
        process = other.state or {}
        is_dead = process.get("host") == socket.gethostname() and not psutil.pid_exists(process["pid"])
        was_retried = airflow_run_id and other.airflow_run_id == airflow_run_id and other.run_id < run_id
        if is_dead or was_retried or other.started_at < now() - _LOST_AFTER:
            lost = {"status": "failed", "reason": "It never finished: its process was probably killed."}
            session.update("runs", lost, run_id=other.run_id)


def finish(session: Session, run_id: str, status: str, **values: Any) -> bool:
    """End an attempt. False if it had already ended well, which nothing alters."""
    unfinished = session["runs"].c.status.in_(UNFINISHED)
    values = {"status": status, "finished_at": now(), "failed_step": None} | values
    return session.update("runs", values, unfinished, run_id=run_id) > 0


def write_findings(session: Session, run_id: str, origin: date | None, findings: Sequence[Any]) -> None:
    session.delete("validation_results", run_id=run_id)
    names = ("check_name", "severity", "passed", "failures", "message", "examples")
    own = {"job": session.job, "origin": origin, "run_id": run_id}
    if rows := [
        own | dict(zip(names, found, strict=True), number=number) for number, found in enumerate(findings)
    ]:
        session.connection.execute(session["validation_results"].insert(), rows)
