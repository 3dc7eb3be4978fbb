"""One message when an incident begins, and one when it ends.

Open incidents are Airflow Variables, because the store's being down is one of the things to report.
"""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from airflow.sdk import BaseNotifier, Variable

from forecasting_lib.airflow.connections import airflow_url, with_store
from forecasting_lib.config import Job, load_jobs
from forecasting_lib.config.job import Alerts, Notifier, salvage
from forecasting_lib.errors import ConfigError, ForecastError, PassingFault
from forecasting_lib.monitor.messages import Message, describe
from forecasting_lib.monitor.status import Status, failed, status_of, statuses_of, unusable
from forecasting_lib.pipeline.publishing import alert
from forecasting_lib.pipeline.run import Run, Ticket

log = logging.getLogger(__name__)
_PATIENCE_SECONDS = 60  # for a store that hangs, so that the other jobs are still reported
_KILLED = ("", "A task ended without a word: it was killed, or ran out of time.")


def _notifier(channel: Notifier, message: Message) -> BaseNotifier:
    if channel.kind == "smtp":
        from airflow.providers.smtp.notifications.smtp import SmtpNotifier

        return SmtpNotifier(
            to=list(channel.to),
            subject=message.subject,
            html_content=message.html,
            smtp_conn_id=channel.conn_id,
        )
    if channel.kind == "slack":
        from airflow.providers.slack.notifications.slack_webhook import SlackWebhookNotifier

        return SlackWebhookNotifier(slack_webhook_conn_id=channel.conn_id, text=message.slack)
    from airflow.providers.http.notifications.http import HttpNotifier

    return HttpNotifier(http_conn_id=channel.conn_id, json=message._asdict(), extra_options={"timeout": 30})


def _announce(
    channels: Iterable[Notifier], status: Status, incidents: dict[str, bool], context: Any
) -> list[str]:
    """Tell each channel what it has not heard yet. Returns why any could not be reached; those hear next time."""
    url = airflow_url(f"/dags/{status.job}/plugin/forecast")
    problems = []
    for kind, ongoing in incidents.items():
        key, message = (
            f"forecast_incident.{status.job}.{kind}",
            Message(status.job, kind, not ongoing, describe(status), url),
        )
        told = before = set(Variable.get(key, default=[], deserialize_json=True))
        for channel in channels:
            if ((name := " ".join([channel.conn_id, *channel.to])) in told) == ongoing:
                continue
            try:
                # Calling the notifier itself would render text from the data as a template, and swallow errors.
                _notifier(channel, message).notify(context)
                told = told ^ {name}
            except Exception as error:
                problems.append(f"{channel.conn_id}: {type(error).__name__}: {error}")
        if told != before:
            Variable.set(key, sorted(told), serialize_json=True) if told else Variable.delete(key)
    return problems


def _require_sent(problems: list[str]) -> None:
    if problems:
        raise PassingFault(f"A notification could not be sent. {' | '.join(problems)}")


def _status(job: Job, airflow_run_id: str | None = None) -> Status:
    try:
        return status_of(with_store(job), airflow_run_id=airflow_run_id)
    except ConfigError as error:
        return unusable(job.name, "unreachable", error)


def report_run(job: Job, ticket: Ticket, context: Any) -> str:
    """Returns the run's drift alert, or ''."""
    published, drift = "publish" in ticket.timings, ""
    if published or ticket.skipped:
        status = _status(job)
        drift = alert(Run(with_store(job), ticket)) if published else ""
        incidents = {"failed": status.state == "failed", "drift": bool(status.watch.alerting)}
        incidents = {} if status.state == "unreachable" else incidents
    else:
        step, cause = ticket.failure or _KILLED
        if ticket.failure is None:
            with suppress(ForecastError):
                Run(with_store(job), ticket).record_failure(step, cause)
        status = failed(_status(job, ticket.airflow_run_id), step, ticket.origin, cause)
        # Whoever mistyped the origin is looking at the red task, and nobody else needs waking.
        incidents = {} if step == "request" else {"failed": True}
    log.info("Summary of alert: %s", describe(status))
    _require_sent(_announce(job.alerts.notify, status, incidents, context))
    return drift


def report_deadlines(paths: Iterable[Path], context: Any) -> list[str]:
    """Returns the jobs that are late. One whose run has failed was reported by that run."""
    alerts: dict[str, Alerts] = {}
    statuses, readers = [], {}
    for path in paths:
        try:
            jobs = [job for job in load_jobs(path) if job.schedule]
        except ConfigError as error:
            name, salvaged = salvage(path)
            jobs, alerts[name] = [], salvaged
            statuses.append(unusable(name, "broken", error))
        for job in jobs:
            alerts[job.name] = job.alerts
            try:
                readers[job.name] = partial(status_of, with_store(job))
            except ConfigError as error:
                statuses.append(unusable(job.name, "unreachable", error))
    late, problems = [], []
    for status in [*statuses, *statuses_of(readers, _PATIENCE_SECONDS)]:
        missed = status.late or status.state in ("broken", "unreachable")
        late += [status.job] * missed
        if not (missed and Variable.get(f"forecast_incident.{status.job}.failed", default=None)):
            problems += _announce(alerts[status.job].notify, status, {"late": missed}, context)
    _require_sent(problems)
    return late
