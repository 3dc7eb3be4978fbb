"""Questions about what has been published: its saved model, and how it compares with another job's."""

from collections.abc import Iterator, Sequence
from typing import Any

import joblib
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError
from forecasting_lib.evaluation import rivals
from forecasting_lib.evaluation.comparisons import Comparison
from forecasting_lib.evaluation.published import Accuracy
from forecasting_lib.history.folder import split_buckets
from forecasting_lib.history.sampling import bucket_of
from forecasting_lib.history.versions import Manifest
from forecasting_lib.panel import id_hashes
from forecasting_lib.periods import Periods, parse_time
from forecasting_lib.planning import fitted
from forecasting_lib.store import runs
from forecasting_lib.store.artifacts import Workspace
from forecasting_lib.store.database import EmptyStore, Session, Store


def _latest(job: Job, session: Session) -> tuple[Periods, pd.Timestamp, Any]:
    """The job's periods, its latest origin, and the run that published it."""
    row = runs.job_row(session)
    columns = ("origin", "run_id", "state")
    if not (row and (run := session.first(runs.published(session, *columns, origin=row.latest_origin)))):
        raise EmptyStore(f"The job {job.name} has not published a forecast yet.")
    return Manifest.model_validate(row.history).periods(job), pd.Timestamp(run.origin), run


def latest_fitted(job: Job, ids: Sequence[str] = ()) -> Iterator[tuple[fitted.Fitted, list[str]]]:
    """The model behind `forecasts_latest`, with the data that it was given, a shard at a time.

    With `ids`, only the shards that those belong to, each with its own of them.
    """
    with Store.of(job).reading() as session:
        periods, origin, run = _latest(job, session)
    files, name = Workspace(job, run.run_id, shared=False), f"The model of origin {periods.text(origin)}"
    remedy = f"Run the job again, with --as-of {origin.isoformat().removesuffix('T00:00:00')}."
    missing, model = f"{name} is not in `artifacts`. {remedy}", None

    def load(folder: str, shard: int) -> Any:
        with files.saved(folder, origin, missing, shard) as file:
            return fitted.load(file, name, remedy)

    buckets = dict(zip(ids, bucket_of(id_hashes(pd.Index(ids))).tolist(), strict=True))
    for number, shard in enumerate(split_buckets(run.state.get("shards", 1))):
        if (own := [one for one in ids if buckets[one] in shard]) or not ids:
            preprocessed, forecast = load("inputs", number), load("forecasts", number)
            if model is None:  # only now is it known that this version wrote it
                with files.saved("models", origin, missing) as file:
                    model = joblib.load(file)
            yield fitted.Fitted(model, preprocessed, forecast), own


def compare_jobs(
    job: Job, other: Job, first: str | None = None, last: str | None = None
) -> tuple[Comparison, pd.DataFrame, Periods]:
    """On the rows that both published for the periods from `first` to `last`. With the `paired_sums`."""
    with Store.of(job).reading() as session, Store.of(other).reading() as others:
        (periods, origin, _), (other_periods, *_) = _latest(job, session), _latest(other, others)
        if periods.frequency != other_periods.frequency:
            raise ConfigError(
                f"{job.name} has frequency {periods.frequency} and {other.name} has {other_periods.frequency}, "
                "so they share no rows."
            )
        accuracy = Accuracy(
            job, session, periods, min(origin, periods.containing(parse_time(last))) if last else origin
        )
        start = periods.containing(parse_time(first)) if first else rivals.window_start(accuracy)
        if start > accuracy.until:
            raise ConfigError(f"--from is after {periods.text(accuracy.until)}, the last period to compare.")
        sums = rivals.with_job(accuracy, others, start)
    return Comparison.of(other.name, sums, periods), sums, periods
