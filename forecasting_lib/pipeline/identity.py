"""Distinguishing a job that was moved or renamed from a different job.

A history records its job file and its source. A job that moves away from both its store and its `artifacts` finds
neither, so the user's state directory also records where each job last ran.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import sqlalchemy as sa
from platformdirs import user_state_path
from pydantic import BaseModel

from forecasting_lib.config import Job
from forecasting_lib.config.job import salvage
from forecasting_lib.errors import ConfigError
from forecasting_lib.history.folder import has_files_of_format_1
from forecasting_lib.history.updating import differences
from forecasting_lib.history.versions import History, Manifest
from forecasting_lib.reading.sources import source_identity
from forecasting_lib.sql import shown_database
from forecasting_lib.store.database import EmptyStore, Store

# A job that moved with its data reads rows that its history has. Another job's rows are nearly all different.
_MIN_REPEATED_SHARE = 0.5


class _JobLocation(BaseModel):
    job_file: Path
    source: str
    store: str
    artifacts: str
    first_time: str


def reads_the_same(job: Job, accepted: Manifest, updated: History | None) -> bool:
    """Return whether `job` has the source of the `accepted` history, or mostly read rows that it already has."""
    repeats_rows = updated is not None and updated.repeated >= _MIN_REPEATED_SHARE
    return accepted.source == source_identity(job.source) or repeats_rows


def _defines_job(job_file: Path, name: str) -> bool:
    """Return whether `job_file` exists and defines the job `name`, directly or through `expand`."""
    return job_file.exists() and salvage(job_file)[0] in (name, name.rpartition(".")[0])


def require_owner(job: Job, accepted: Manifest, updated: History | None) -> None:
    """Raise `ConfigError` if the name belongs to another job file. `updated` is None if their settings differ."""
    if not (job.file and accepted.job_file) or (owner := Path(accepted.job_file)) == job.file:
        return
    is_sibling = owner.parent == job.file.parent and _defines_job(owner, job.name)
    if is_sibling or not reads_the_same(job, accepted, updated):
        raise ConfigError(
            f"The name {job.name} belongs to the job in {owner}, which reads {accepted.source}. Give this job "
            "another name. If it is that job, accept `history_change` for one run, and it takes the history over."
        )


def sign(job: Job, history: History) -> None:
    """Record the job's file and source in the manifest."""
    history.manifest.job_file = str(job.file) if job.file else None
    history.manifest.source = source_identity(job.source)


def _get_state_directory(job: Job) -> Path:
    return user_state_path("forecasting_lib") / "jobs" / job.name


def remember(job: Job, history: History) -> None:
    """Record in the user's state directory where a job with local `artifacts` keeps its history."""
    if not job.file or "://" in job.artifacts:
        return
    location = _JobLocation(
        job_file=job.file,
        source=source_identity(job.source),
        store=shown_database(job.store),
        artifacts=job.artifacts,
        first_time=str(history.times[1].min()),
    )
    path = _get_state_directory(job) / hashlib.sha256(job.artifacts.encode()).hexdigest()[:16]
    with suppress(OSError):  # a worker's home may be read-only
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(location.model_dump_json())


def _find_former_locations(job: Job) -> Iterator[tuple[pd.Timestamp, str]]:
    """Yield the first time of each history that the job has in another directory, and how to keep it."""
    for path in _get_state_directory(job).glob("*"):
        with suppress(OSError, ValueError):
            former = _JobLocation.model_validate_json(path.read_bytes())
            is_this_job = former.source == source_identity(job.source) or not former.job_file.exists()
            if (
                is_this_job
                and former.artifacts != job.artifacts
                and Path(former.artifacts, job.name).exists()
            ):
                message = (
                    f"The job {job.name} starts afresh here, but it ran before from {former.job_file}, with a "
                    f"history from {former.first_time[:10]}. To keep that, set `artifacts` to {former.artifacts} "
                    f"and `store` to {former.store}, or move both to where this job file looks for them."
                )
                yield pd.Timestamp(former.first_time), message


def _fetch_manifests(job: Job) -> dict[str, Manifest]:
    """Return the manifests of all jobs in the store, by name. Empty if the store cannot be read from here."""
    manifests = {}
    with suppress(EmptyStore, ConfigError), Store.of(job).reading() as session:
        jobs = session["jobs"].c
        for name, history in session.frame(sa.select(jobs.job, jobs.history)).itertuples(index=False):
            if isinstance(history, dict):
                with suppress(ConfigError):  # written by a newer release
                    manifests[name] = Manifest.model_validate(history)
    return manifests


def _find_former_names(job: Job) -> Iterator[tuple[pd.Timestamp, str]]:
    """Yield the first time of each history that the job has under another name, and how to keep it.

    That is a history with this job's file or source and its settings, whose job file no longer defines it.
    """
    for name, manifest in _fetch_manifests(job).items():
        starts = [part.span[0] for part in manifest.feeds[0].parts if part.span]
        if name == job.name or not (starts and job.file and manifest.job_file):
            continue
        is_this_job = manifest.job_file == str(job.file) or manifest.source == source_identity(job.source)
        if is_this_job and not _defines_job(Path(manifest.job_file), name) and not differences(job, manifest):
            message = (
                f"The job {job.name} starts afresh, but it ran before as {name}, with a history from "
                f"{min(starts):%Y-%m-%d}. To keep that, set `name` back to {name}, or copy "
                f"{job.artifacts}/{name}/history to {job.artifacts}/{job.name}/history."
            )
            yield pd.Timestamp(min(starts)), message


def note_a_history_left_behind(job: Job, history: History) -> None:
    """On a first run, report the job's earlier histories. One that starts before the source blocks the run."""
    if has_files_of_format_1(job):
        history.doubts.append(
            "`artifacts` has a history of this job from the earlier release, but the store that says which of its "
            "files was accepted is gone. Put the store back."
        )
    for first_time, message in (*_find_former_locations(job), *_find_former_names(job)):
        loses_actuals = first_time < history.times[1].min()
        (history.doubts if loses_actuals else history.warnings).append(message)
