"""Many runs in order."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.history.updating import update
from forecasting_lib.history.versions import History
from forecasting_lib.periods import parse_time
from forecasting_lib.pipeline import custody
from forecasting_lib.pipeline.run import Run, Ticket
from forecasting_lib.pipeline.runner import run_job

Track = Callable[[pd.DatetimeIndex], Iterable[pd.Timestamp]]


class Attempt(NamedTuple):
    origin: pd.Timestamp
    run: Run | None
    refusal: str = ""


def attempts(
    job: Job, origins: Iterable[pd.Timestamp], search: str = "auto", history: History | None = None
) -> Iterator[Attempt]:
    for origin in origins:
        try:
            yield Attempt(
                origin,
                run_job(
                    job, Ticket.model_validate({"as_of": str(origin), "search": search}), history=history
                ),
            )
        except DataError as error:
            yield Attempt(origin, None, str(error))


def replay(job: Job, first: str, last: str, search: str = "auto", track: Track = iter) -> Iterator[Attempt]:
    """One run per period. An origin whose data is refused is recorded, and the replay goes on."""
    periods = (custody.accepted_manifest(job) or update(job, None).manifest).periods(job)
    start, end = (periods.containing(parse_time(text)) for text in (first, last))
    if start > end or periods.end(end) > pd.Timestamp.now("UTC"):
        raise ConfigError(f"A replay goes forward and ends in the past; got {first} to {last}.")
    return attempts(job, track(periods.between(start, end)), search)
