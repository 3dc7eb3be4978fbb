"""Tasks. Each is one call of a pipeline step, which it imports only when it runs."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from airflow.providers.standard.operators.branch import BranchMixIn
from airflow.sdk import BaseOperator, BaseOperatorLink
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from forecasting_lib.airflow.connections import airflow_path, resolved
from forecasting_lib.config import Job, load_jobs
from forecasting_lib.errors import ConfigError, ForecastError, PassingFault, ValidationFailedError
from forecasting_lib.monitor.advice import after_failure

if TYPE_CHECKING:
    from forecasting_lib.pipeline.run import Ticket

# The checks that a feed fails by being late.
_LATE = {"stale", "missing_series", "missing_covariates"}


class RunPageLink(BaseOperatorLink):
    name = "Forecast page"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return airflow_path(f"/dags/{ti_key.dag_id}/runs/{quote(ti_key.run_id, safe='')}/plugin/forecast-run")


def _require_lasting_places(job: Job, task_instance: Any) -> None:
    """A versioned bundle, such as git's, is checked out anew for each commit, and old checkouts are removed."""
    bundle = getattr(task_instance, "bundle_instance", None)
    if bundle is None or not bundle.version:
        return
    for key, place in {"store": job.store.removeprefix("sqlite:///"), "artifacts": job.artifacts}.items():
        if Path(place).is_relative_to(Path(bundle.path).resolve()):
            raise ConfigError(
                f"`{key}` is inside the DAG bundle {bundle.name}, so each commit would start the job afresh. "
                f"Set it, or FORECAST_{key.upper()}, to a place outside, and move what is there now: {place}"
            )


class StepOperator(BaseOperator):
    """Runs the step that has its task's id. Only the run's ticket goes through XCom."""

    operator_extra_links = (RunPageLink(),)
    shard = 0

    def __init__(self, *, job: Job, **options: Any) -> None:
        super().__init__(**options)
        self.job = job

    def execute(self, context: Any, event: Any = None, *, has_waited: bool = False) -> Any:
        from forecasting_lib.airflow.alerts import report_run
        from forecasting_lib.airflow.job_copies import publish_copy
        from forecasting_lib.pipeline.run import Run, cause_of, failed_step
        from forecasting_lib.pipeline.runner import STEPS

        ticket = self._ticket(context)
        ticket.read_again = has_waited
        if self.task_id == "alert":
            if drift := report_run(self.job, ticket, context):
                raise AirflowFailException(f"{drift} The forecast is published.")
            return None
        try:
            _require_lasting_places(self.job, context["ti"])
            if self.task_id == "ingest":
                publish_copy(self.job)
            summary = STEPS[self.task_id](Run(resolved(self.job), ticket, shared=True, task=self.shard))
        except Exception as error:
            ticket.failure = (failed_step(self.task_id, error), cause_of(error))
            if isinstance(error, ValidationFailedError):
                self._wait_for_late_data(error, ticket, context)
                raise AirflowFailException(
                    f"{error} {after_failure(self.task_id, error.checks, 'airflow')}"
                ) from None
            if isinstance(error, ForecastError) and not isinstance(error, PassingFault):
                raise AirflowFailException(str(error)) from None
            raise
        finally:
            if isinstance(self, ShardOperator):  # or its ticket would outrank that of a shard that failed
                ticket.timings.pop(self.task_id, None)
            context["ti"].xcom_push("ticket", ticket.model_dump(mode="json"))
        self.log.info("Summary of %s: %s", self.task_id, summary)
        if ticket.skipped:
            raise AirflowSkipException(summary)
        for asset in self.outlets:
            context["outlet_events"][asset].extra = ticket.model_dump(
                mode="json", include={"origin", "run_id", "decision"}
            )
        return self.follow(ticket, context)

    def _wait_for_late_data(self, refusal: ValidationFailedError, ticket: Ticket, context: Any) -> None:
        """Defer a scheduled run whose only fault is that data has not come yet, for half the time to its deadline."""
        from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger

        from forecasting_lib.pipeline.run import Run

        if (
            context["dag_run"].run_type != "scheduled"
            or not ticket.logical_time
            or set(refusal.checks) - _LATE
        ):
            return
        until = ticket.logical_time + timedelta(minutes=self.job.alerts.deadline_minutes / 2)
        if (left := until - datetime.now(UTC)) > timedelta(0):
            ticket.failure = None
            Run(resolved(self.job), ticket).record_waiting(f"{refusal} It waits until {until:%H:%M %Z}.")
            self.log.info("Summary of %s: %s Waiting for it.", self.task_id, refusal)
            pause = min(left, timedelta(seconds=self.job.airflow.retry_seconds))
            self.defer(trigger=TimeDeltaTrigger(pause), method_name="execute", kwargs={"has_waited": True})

    def follow(self, ticket: Ticket, context: Any) -> Any:
        return None

    def _ticket(self, context: Any) -> Ticket:
        from forecasting_lib.pipeline.run import Ticket

        earlier = (
            self.get_flat_relative_ids(upstream=True) if self.task_id == "alert" else self.upstream_task_ids
        )
        pulled = [context["ti"].xcom_pull(task_ids=task_id, key="ticket") or [] for task_id in earlier]
        pushed = [ticket for own in pulled for ticket in ([own] if isinstance(own, dict) else own)]
        # A run that was cleared may still hold the tickets of an earlier attempt.
        if tickets := [Ticket.model_validate(ticket) for ticket in pushed if ticket]:
            return max(
                tickets, key=lambda ticket: (ticket.run_id, len(ticket.timings), ticket.failure is not None)
            )
        asked = {
            name: value
            for name, value in context["params"].items()
            if name in ("as_of", "search", "accept", "reload") and value
        }
        return Ticket(**asked, logical_time=context.get("logical_date"), airflow_run_id=context["run_id"])


class ShardOperator(StepOperator):
    """One of a step's mapped tasks."""

    def __init__(self, *, path: str, name: str, shard: int, **options: Any) -> None:
        super().__init__(job=next(job for job in load_jobs(path) if job.name == name), **options)
        self.shard = shard


class DecideOperator(StepOperator, BranchMixIn):
    inherits_from_skipmixin = True

    def follow(self, ticket: Ticket, context: Any) -> Any:
        return self.do_branch(context, "coarse_search" if ticket.decision == "search" else "reuse_params")


class BrokenJobOperator(BaseOperator):
    def __init__(self, *, message: str, **options: Any) -> None:
        super().__init__(**options)
        self.message = message

    def execute(self, context: Any) -> None:
        raise AirflowFailException(self.message)


class WatchdogOperator(BaseOperator):
    def __init__(self, *, paths: list[Path], **options: Any) -> None:
        super().__init__(**options)
        self.paths = paths

    def execute(self, context: Any) -> None:
        from forecasting_lib.airflow.alerts import report_deadlines

        late = report_deadlines(self.paths, context)
        self.log.info("Summary: %s", f"late: {', '.join(late)}." if late else "no forecast is late.")
