"""Holding a job to the params of an earlier run."""

from typing import Any

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError
from forecasting_lib.periods import parse_time
from forecasting_lib.pipeline.custody import accepted_manifest
from forecasting_lib.store import runs
from forecasting_lib.store.database import EmptyStore, Store


def pin(job: Job, origin: str | None) -> dict[str, Any] | None:
    """Later origins reuse this one's params, which are returned, and never search. None releases the job."""
    if (manifest := accepted_manifest(job)) is None:
        raise EmptyStore(f"The job {job.name} has not run yet.")
    periods = manifest.periods(job)
    stored = periods.stored(periods.containing(parse_time(origin))) if origin else None
    with Store.of(job).writing() as session:
        run = stored and session.first(runs.published(session, "params", origin=stored))
        if stored and not run:
            raise ConfigError(
                f"No run of {job.name} is published at {stored}. `forecast export --table runs` lists them."
            )
        session.update("jobs", {"pinned_origin": stored})
    return run.params if run else None
