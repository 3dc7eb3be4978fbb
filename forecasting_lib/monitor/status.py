"""Is the forecast out, can it be trusted, and if not, what should be done?"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd
import sqlalchemy as sa
from croniter import croniter

from forecasting_lib.config import Job
from forecasting_lib.drift.watch import Watch
from forecasting_lib.errors import ForecastError
from forecasting_lib.evaluation.published import Accuracy
from forecasting_lib.history.versions import Manifest
from forecasting_lib.monitor import advice
from forecasting_lib.monitor.advice import Door
from forecasting_lib.monitor.doubts import doubts
from forecasting_lib.periods import DAY, Periods
from forecasting_lib.pipeline.run import cause_of
from forecasting_lib.store import runs
from forecasting_lib.store.database import EmptyStore, Session, Store

log = logging.getLogger(__name__)
STATES = (
    "unreachable",
    "broken",
    "failed",
    "late",
    "drifting",
    "degraded",
    "waiting",
    "healthy",
)  # worst first
_ATTEMPTS_READ = 1000  # back to the last published one; an hourly job may have failed for weeks
_NOT_SHOWN = {
    "skipped": "This run published nothing.",
    "replaced": "This run published origin {origin}, but a later run of that origin has replaced its rows.",
    "withdrawn": "This run published origin {origin}, which has since been withdrawn.",
}


@dataclass
class Status:
    """Of a job, in one of `STATES`. That of a single run may also be skipped, replaced, withdrawn or unknown."""

    job: str
    state: str = "healthy"
    verdict: str = ""
    cause: str = ""
    action: str = ""
    door: Door = "airflow"
    late: bool = False
    periods: Periods | None = None
    latest_origin: Any = None
    run: sa.Row[Any] | None = None  # the published run that is shown
    attempt: sa.Row[Any] | None = None  # the one that the verdict is about
    findings: list[sa.Row[Any]] = field(default_factory=list)  # of that attempt
    accuracy: pd.Series | None = None  # the headline figures
    pinned: str | None = None

    def text(self, time: Any) -> str:
        if time is None:
            return "–"
        return self.periods.shown(time) if self.periods else str(time)

    @property
    def standing(self) -> str:
        """Whether the last forecast still stands, if there is no new one."""
        if self.state not in ("failed", "late"):
            return ""
        if self.latest_origin is None:
            return "No earlier forecast was found."
        return f"The forecast from {self.text(self.latest_origin)} still stands."

    @property
    def watch(self) -> Watch:
        return Watch.model_validate(self.run.state.get("watch", {}) if self.run else {})

    @property
    def drift(self) -> str:
        """The alert in words; or else the last shift, if it is recent."""
        return self.watch.describe(self.periods) if self.periods else ""

    def concluded(self, state: str, verdict: str, action: str, cause: str = "") -> Status:
        return replace(self, state=state, verdict=verdict, action=action, cause=cause)


def unusable(job: str, state: str, error: Exception | str) -> Status:
    verdict = {
        "broken": "The job file is broken, so nothing new is published.",
        "unreachable": "The store cannot be read, so the forecast's state is unknown.",
    }[state]
    return Status(job, state, verdict, str(error), advice.in_state(state, "airflow"))


def failed(status: Status, step: str | None, origin: Any, cause: str) -> Status:
    which, where = f" for {status.text(origin)}" if origin else "", f" in {step}" if step else ""
    verdict = (
        "The run was given an origin that it cannot use."
        if step == "request"
        else f"The run{which} failed{where}."
    )
    checks = [found.check_name for found in status.findings if found.severity == "error" and not found.passed]
    return status.concluded("failed", verdict, advice.after_failure(step, checks, status.door), cause)


def status_of(
    job: Job, now: datetime | None = None, airflow_run_id: str | None = None, *, has_run: bool = False
) -> Status:
    """Never raises, so that one job cannot take down the page or the watchdog of all.

    `has_run` says that the job is known to have published, so that a store without it is a lost one.
    """
    try:
        try:
            with Store.of(job).reading() as session:
                return read_status(job, session, airflow_run_id, now)
        except EmptyStore:
            if lost := lost_file(job, has_run):
                return unusable(job.name, "unreachable", lost)
            return _of_run(Status(job.name)) if airflow_run_id else _of_job(Status(job.name), job, now)
    except Exception as error:
        if not isinstance(error, ForecastError):
            log.exception("The status of %s could not be read.", job.name)
        return unusable(job.name, "unreachable", cause_of(error))


def statuses_of(readers: Mapping[str, Callable[[], Status]], patience: float) -> Sequence[Status]:
    """Of several jobs at once, by name. Once none has answered for `patience` seconds, the rest are given up on."""
    answers: SimpleQueue[tuple[str, Status]] = SimpleQueue()

    def answer(name: str) -> None:
        answers.put((name, readers[name]()))

    for name in readers:
        # Not a pool's threads, which a process must wait for before it can end.
        Thread(target=answer, args=(name,), daemon=True).start()
    silence = f"It did not answer within {patience:g} seconds."
    found = {name: unusable(name, "unreachable", silence) for name in readers}
    try:
        found.update(answers.get(timeout=patience) for _ in readers)
    except Empty:
        log.warning("A store did not answer in time.")
    return list(found.values())


def lost_file(job: Job, has_run: bool = False) -> str:
    """Why a SQLite store that is not there looks lost, and not new."""
    if (
        not job.store.startswith("sqlite:///")
        or (file := Path(job.store.removeprefix("sqlite:///"))).exists()
    ):
        return ""
    if has_run or Path(job.artifacts, job.name).exists():
        return f"The job has run before, but its store {file} is not there. Is its disk mounted?"
    if not file.parent.exists():
        return (
            f"The folder of its store {file} is not there. Is its disk mounted? A first run would create it."
        )
    return ""


def read_status(
    job: Job,
    session: Session,
    airflow_run_id: str | None = None,
    now: datetime | None = None,
    door: Door = "airflow",
) -> Status:
    """Of the job now, or of one DAG run."""
    status, unit_origins = Status(job.name, door=door), []
    if row := runs.job_row(session):
        if row.history:
            manifest = Manifest.model_validate(row.history)
            status.periods, unit_origins = (
                manifest.periods(job),
                list(map(pd.Timestamp, manifest.unit_changes.values())),
            )
        status.pinned, status.latest_origin = (
            row.pinned_origin and status.text(row.pinned_origin),
            row.latest_origin,
        )
    if airflow_run_id:
        status.attempt = session.first(runs.attempts(session, airflow_run_id=airflow_run_id))
        status.run = status.attempt if status.attempt and status.attempt.status == "published" else None
    else:
        if status.latest_origin:
            status.run = session.first(runs.published(session, origin=status.latest_origin))
        status.attempt = _open_failure(session, status.run) or status.run
    if status.attempt:
        findings = session.select("validation_results", run_id=status.attempt.run_id)
        status.findings = list(session.connection.execute(findings))
    poor = ""
    if status.run and status.periods:
        accuracy = Accuracy(job, session, status.periods, pd.Timestamp(status.run.origin))
        status.accuracy, poor = accuracy.headline, doubts(accuracy)
        for origin in unit_origins:
            if poor and accuracy.recent.origin.min() < origin <= accuracy.until:
                poor += f" The forecasts from before {status.text(origin)} are in the old unit."
    return _of_run(status, poor) if airflow_run_id else _of_job(status, job, now, poor)


def _open_failure(session: Session, shown: sa.Row[Any] | None) -> sa.Row[Any] | None:
    """The latest failure that no later run has made good.

    A run that skips shows that the source can be read, and that its own origin is out, but not that a later one is.
    Backfills, and runs that were given a wrong origin, say nothing about the job.
    """
    table = session["runs"].c
    query = runs.attempts(session, "run_id", "origin", "status", "failed_step", "reason")
    query = query.where(table.status.in_(("failed", "skipped")))
    if shown:
        query = query.where(
            table.run_id > shown.run_id, table.origin.is_(None) | (table.origin >= shown.origin)
        )
    skipped = []
    for attempt in session.connection.execute(query.limit(_ATTEMPTS_READ)).all():
        if attempt.status == "skipped":
            skipped.append(attempt.origin)
        elif attempt.failed_step != "request" and not any(
            attempt.origin is None or attempt.origin <= origin for origin in skipped
        ):
            return attempt
    return None


def _missed_deadline(job: Job, status: Status, now: datetime) -> datetime | None:
    """The latest deadline that has passed, if what was due by then is not published."""
    if not job.schedule:
        return None
    grace = timedelta(minutes=job.alerts.deadline_minutes)
    if isinstance(job.schedule, str):
        tick = croniter(job.schedule, (now - grace).astimezone(ZoneInfo(job.timezone))).get_prev(datetime)
    elif (
        status.periods
    ):  # nothing says when an asset is due, so it is given until the next period ends, or a day
        tick, grace = now - grace - max(status.periods.length, DAY), grace + max(status.periods.length, DAY)
        tick = status.periods.end(status.periods.due(tick, job.data_delay_hours)) + timedelta(
            hours=job.data_delay_hours
        )
    else:
        return None
    met = (
        status.run
        and status.periods
        and pd.Timestamp(status.run.origin) >= status.periods.due(tick, job.data_delay_hours)
    )
    return None if met else tick + grace


def _of_job(status: Status, job: Job, now: datetime | None, poor: str = "") -> Status:
    deadline, attempt = _missed_deadline(job, status, now or datetime.now(UTC)), status.attempt
    status.late = deadline is not None
    if attempt and attempt.status == "failed":
        return failed(status, attempt.failed_step, attempt.origin, attempt.reason)
    if deadline:
        verdict = f"The forecast that was due by {deadline:%Y-%m-%d %H:%M %Z} is not out."
        return status.concluded("late", verdict, advice.in_state("late", status.door), _trouble(status, poor))
    if status.run is None:
        return status.concluded("waiting", "This job has not run yet.", advice.in_state("new", status.door))
    return _of_published(status, poor)


def _of_run(status: Status, poor: str = "") -> Status:
    attempt, elsewhere = status.attempt, advice.in_state("elsewhere", status.door)
    if attempt is None:
        cause = "It has not started, it failed before it reached the store, or retention_days has removed it."
        return status.concluded("unknown", "The store has no record of this run.", elsewhere, cause)
    if attempt.status == "failed":
        return failed(status, attempt.failed_step, attempt.origin, attempt.reason)
    if attempt.status == "running":
        action = advice.in_state("running", status.door)
        return status.concluded("waiting", "This run has not published anything yet.", action)
    if attempt.status in _NOT_SHOWN:
        verdict = _NOT_SHOWN[attempt.status].format(origin=status.text(attempt.origin))
        return status.concluded(
            attempt.status, verdict, elsewhere, attempt.reason * (attempt.status == "skipped")
        )
    return _of_published(status, poor)


def _trouble(status: Status, poor: str) -> str:
    return status.drift if status.watch.alerting else poor


def _of_published(status: Status, poor: str) -> Status:
    assert status.run
    out = f"The forecast from {status.text(status.run.origin)} is out"
    if status.watch.alerting:
        action = advice.in_state("drifting", status.door)
        return status.concluded("drifting", f"{out}, with a drift alert.", action, status.drift)
    past_shift = status.drift and f"The last drift alert, which has ended, said: {status.drift}"
    if poor:
        verdict, action = f"{out}, but recent forecasts were poor.", advice.in_state("degraded", status.door)
        return status.concluded("degraded", verdict, action, f"{poor} {past_shift}".strip())
    warned = any(not found.passed for found in status.findings)
    action = "Read the warnings under Validation." if warned else "Nothing to do."
    return status.concluded("healthy", f"{out}, with no drift alert.", action, past_shift)
