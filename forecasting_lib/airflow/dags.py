"""DAGs from job files."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, get_args

from airflow.sdk import DAG, Asset, CronTriggerTimetable, Param

from forecasting_lib.airflow.operators import (
    BrokenJobOperator,
    DecideOperator,
    ShardOperator,
    StepOperator,
    WatchdogOperator,
)
from forecasting_lib.config import Job, load_jobs
from forecasting_lib.config.job import AssetSchedule, salvage
from forecasting_lib.config.source import Acceptable
from forecasting_lib.errors import ConfigError

TAG = "forecast"
# The monitor finds a DAG's job by this start of its description.
JOB_FILE = "Forecast job: "
_START = datetime(1970, 1, 1, tzinfo=UTC)  # Airflow runs no task for a date before this
_RUNBOOK = Path(__file__).with_name("runbook.md")
_STEPS = ("ingest", "validate", "measure_drift", "build_features")


def _trigger_form() -> dict[str, Any]:
    checks = list(get_args(Acceptable))
    return {
        "as_of": Param(
            None,
            type=["null", "string"],
            title="Origin",
            description="The last period to see, such as 2026-03-31. "
            "If empty, the logical date decides, and without one, the data.",
        ),
        "search": Param("auto", type="string", enum=["auto", "force", "never"], title="Search for params"),
        "accept": Param(
            None,
            type=["null", "array"],
            items={"type": "string", "enum": checks},
            examples=checks,
            title="Accept findings",
            description="Checks that only warn in this run, because what they found is real.",
        ),
        "reload": Param(False, type="boolean", title="Reload", description="Read all of the source again."),
    }


def _dag(name: str, path: Path, **options: Any) -> DAG:
    return DAG(
        name,
        description=f"{JOB_FILE}{path}",
        tags={TAG},
        start_date=_START,
        catchup=False,
        max_active_runs=1,
        doc_md=_RUNBOOK.read_text("utf-8"),
        **options,
    )


def _schedule(job: Job) -> Any:
    if isinstance(job.schedule, AssetSchedule):
        return [
            Asset.ref(uri=name) if "://" in name else Asset.ref(name=name) for name in job.schedule.assets
        ]
    return CronTriggerTimetable(job.schedule, timezone=job.timezone) if job.schedule else None


def _job_dag(job: Job, path: Path) -> DAG:
    options = job.airflow
    defaults = {
        "retries": options.retries,
        "retry_delay": timedelta(seconds=options.retry_seconds),
        "execution_timeout": timedelta(minutes=options.timeout_minutes),
    } | options.model_dump(include={"queue", "pool"}, exclude_none=True)
    with _dag(job.name, path, schedule=_schedule(job), params=_trigger_form(), default_args=defaults) as dag:

        def task(step: str, **more: Any) -> StepOperator:
            return StepOperator(task_id=step, job=job, **more)

        ingest, validate, measure_drift, build_features = map(task, _STEPS)
        decide = DecideOperator(task_id="decide", job=job)
        retrain = task("retrain", trigger_rule="none_failed_min_one_success")
        publish = task("publish", outlets=[Asset(f"{job.name}.forecasts", f"forecast://{job.name}")])
        if (count := job.shards or 1) > 1:
            # Airflow stores a mapped task's arguments, so it gets the job's file, and not its passwords.
            score_shard, forecast_shard = (
                ShardOperator.partial(task_id=step, path=str(path), name=job.name).expand(
                    shard=list(range(count))
                )
                for step in ("score_shard", "forecast_shard")
            )
            validate >> score_shard >> measure_drift
            retrain >> forecast_shard >> publish
        else:
            validate >> measure_drift
            retrain >> publish
        ingest >> validate
        measure_drift >> build_features >> decide
        decide >> task("reuse_params") >> retrain
        decide >> task("coarse_search") >> task("fine_search") >> retrain
        # A teardown runs whatever happened before it, and has no say in the run's state. So it can report a
        # failure without hiding it, and turn red on drift without making a published run look failed.
        publish >> task("alert").as_teardown()
    return dag


def _broken_dag(path: Path, name: str, error: ConfigError) -> DAG:
    with _dag(name, path, schedule="@daily") as dag:
        BrokenJobOperator(task_id="ingest", message=str(error))
    return dag


def _dags(path: Path, taken: set[str]) -> list[DAG]:
    try:
        jobs = load_jobs(path)
    except ConfigError as error:
        name = salvage(path)[0]
        return [_broken_dag(path, name if name not in taken else f"{name}.{len(taken)}", error)]
    if clashes := taken & {job.name for job in jobs}:
        problem = ConfigError(f"{path.name}: another job file has the name {min(clashes)!r} too.")
        return [_broken_dag(path, f"{min(clashes)}.{len(taken)}", problem)]
    return [_job_dag(job, path) for job in jobs]


def forecast_dag(path: str | Path) -> DAG | list[DAG]:
    """The DAG of a job file, or a list if the job expands. A broken file gives a DAG that fails with the cause."""
    first, *others = _dags(Path(path).resolve(), set())
    return [first, *others] if others else first


def watchdog_dag(paths: Iterable[str | Path], dag_id: str = "forecast_watchdog") -> DAG:
    """Raises a missed deadline for each of these job files, even if its own DAG is paused or never starts."""
    with DAG(
        dag_id,
        description="Reports forecasts that are late.",
        schedule="*/10 * * * *",
        start_date=_START,
        catchup=False,
        max_active_runs=1,
        is_paused_upon_creation=False,
    ) as dag:
        WatchdogOperator(
            task_id="check_deadlines",
            paths=[Path(path).resolve() for path in paths],
            execution_timeout=timedelta(minutes=9),
        )
    return dag


def forecast_dags(folder: str | Path) -> list[DAG]:
    """A DAG for each job in a folder's YAML files, and their watchdog."""
    paths = sorted(path for path in Path(folder).resolve().glob("[!.]*") if path.suffix in (".yaml", ".yml"))
    dags = [watchdog_dag(paths)]
    for path in paths:
        dags += _dags(path, {dag.dag_id for dag in dags})
    return dags
