"""The arguments and options that several commands take, and what they stand for."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

from typer import Argument, Option

from forecasting_lib.cli import output
from forecasting_lib.errors import ConfigError, suggestion

if TYPE_CHECKING:
    from forecasting_lib.config import Job

Search = StrEnum("Search", ["auto", "force", "never"])
Accept = StrEnum(
    "Accept",
    [
        "stale",
        "missing_series",
        "unit_change",
        "one_off",
        "missing_covariates",
        "history_change",
        "forecast_jump",
    ],
)

JobFile = Annotated[Path, Argument(metavar="JOB", help="The job's YAML file.")]
AsOf = Annotated[str | None, Option(metavar="ORIGIN", help="The last period to see; by default the newest.")]
Searching = Annotated[Search, Option("--search", help="Whether to search for params.")]
Accepted = Annotated[
    list[Accept] | None, Option("--accept", help="Let this check only warn, because what it found is real.")
]
Reload = Annotated[bool, Option("--reload", help="Read all of the source again.")]
StoreUrl = Annotated[
    str | None,
    Option("--store", metavar="URL", help="In place of the job's store."),
]
SourceUrl = Annotated[
    str | None, Option(metavar="URL", envvar="FORECAST_SOURCE_URL", help="In place of a source's conn_id.")
]
Only = Annotated[str | None, Option(metavar="VALUE", help="Of a job that expands, the one for this value.")]


def jobs_of(
    file: Path, only: str | None, store: str | None = None, source_url: str | None = None
) -> list[Job]:
    from forecasting_lib.config import load_jobs

    jobs = load_jobs(file)
    values = [value for job in jobs if job.expand for value in job.expand.values]
    if only and only not in values:
        raise ConfigError(
            f"{file.name} does not expand over {only!r}. {suggestion(only, values) if values else ''}"
        )
    jobs = [job for job in jobs if not only or (job.expand and only in job.expand.values)]
    return [
        job.model_copy(update={"store": store or job.store}).connected(lambda conn_id: source_url)
        for job in jobs
    ]


def one_job(file: Path, only: str | None, store: str | None = None, source_url: str | None = None) -> Job:
    job, *others = jobs_of(file, only, store, source_url)
    if others:
        raise ConfigError(f"{file.name} expands to {len(others) + 1} jobs. Choose one with --only.")
    return job


@contextmanager
def writing(out: Path) -> Iterator[IO[bytes]]:
    from forecasting_lib import files

    if out.is_dir():
        raise ConfigError(f"{out} is a folder.")
    with files.writing(str(out.resolve())) as file:
        yield file
    output.say(f"Wrote {out}.")
