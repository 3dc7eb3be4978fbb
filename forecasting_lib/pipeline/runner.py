"""The steps in order, in one process."""

from collections.abc import Callable, Iterator

from forecasting_lib.config import Job
from forecasting_lib.history.versions import History
from forecasting_lib.pipeline.drift import measure_drift
from forecasting_lib.pipeline.intake import ingest, validate
from forecasting_lib.pipeline.publishing import alert, publish
from forecasting_lib.pipeline.run import Run, Step, Ticket
from forecasting_lib.pipeline.scoring import score_shard
from forecasting_lib.pipeline.training import (
    build_features,
    coarse_search,
    decide,
    fine_search,
    forecast_shard,
    retrain,
    reuse_params,
)

STEPS: dict[str, Step] = {
    step.__name__: step
    for step in (
        ingest,
        validate,
        score_shard,
        measure_drift,
        build_features,
        decide,
        reuse_params,
        coarse_search,
        fine_search,
        retrain,
        forecast_shard,
        publish,
        alert,
    )
}
# Told a step's name as it starts, and again with its summary as it ends.
Observer = Callable[[str, str | None], None]


def _steps(ticket: Ticket) -> Iterator[Step]:
    yield from (ingest, validate)
    if not ticket.skipped:
        yield from (measure_drift, build_features, decide)
        yield from (coarse_search, fine_search) if ticket.decision == "search" else (reuse_params,)
        yield from (retrain, publish, alert)


def run_job(
    job: Job, ticket: Ticket, observer: Observer = lambda step, summary: None, history: History | None = None
) -> Run:
    run = Run(job, ticket, history=history)
    for step in _steps(ticket):
        observer(step.__name__, None)
        observer(step.__name__, step(run))
    return run
