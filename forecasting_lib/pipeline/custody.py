"""Finding a job's accepted history, and accepting a new version of it.

The store names the newest version, and `artifacts` has all of them. Either is enough to get the actuals back.
"""

import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError
from forecasting_lib.history import folder, recovery
from forecasting_lib.history.parts import DamagedHistory, Selection
from forecasting_lib.history.versions import HISTORY_FORMAT, History, Manifest
from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import EmptyStore, Session, Store


def _fetch_stored_manifest(session: Session) -> Manifest | None:
    row = runs.job_row(session)
    return Manifest.model_validate(row.history) if row and row.history else None


def _find_newest_manifest(job: Job, stored: Manifest | None) -> Manifest | None:
    """`artifacts` is ahead of a store that was lost, or put back from a backup."""
    if stored and not folder.read_version(job, stored.version + 1):
        return stored
    readable = (folder.read_version(job, number) for number in reversed(folder.version_numbers(job)))
    return next(filter(None, readable), None)


def accepted_manifest(job: Job) -> Manifest | None:
    """Return the manifest of the newest accepted version, or None before the first."""
    try:
        with Store.of(job).reading() as session:
            return _find_newest_manifest(job, _fetch_stored_manifest(session))
    except EmptyStore:
        return _find_newest_manifest(job, None)
    except ConfigError:
        if "://" in job.store:
            raise
        return _find_newest_manifest(
            job, None
        )  # the store is an Airflow connection, which only Airflow can follow


def accepted_history(job: Job, *, whole: bool = True, thorough: bool = False) -> History | None:
    """It `is_new` if it had to be converted or rebuilt. Nothing is written.

    Unless `whole`, a large one is partial, and is searched for damage only if `thorough`.
    """
    if (manifest := accepted_manifest(job)) is None:
        return None
    try:
        if manifest.format < HISTORY_FORMAT:
            return recovery.convert_format_1(job, manifest)
        if whole or manifest.size <= folder.SMALL_HISTORY:
            return folder.load(job, manifest)
        for buckets in folder.pieces(manifest.size) if thorough else ():
            folder.load(job, manifest, Selection(buckets))
        return folder.load(job, manifest, Selection(range(1)))
    except DamagedHistory as damage:
        return _rebuild_from_store(job, manifest, damage)


def _rebuild_from_store(job: Job, manifest: Manifest, damage: DamagedHistory) -> History:
    try:
        with Store.of(job).reading() as session:
            actuals = bulk.fetch(session, session.select("actuals", "series_id", "time", "value"))
            series = session.frame(session.select("series", "series_id", "attributes"))
            job_row = runs.job_row(session)
    except EmptyStore:
        actuals = pd.DataFrame()
    if actuals.empty:
        raise DamagedHistory(
            f"{damage} The store has no actuals to rebuild it from. Put the file back from a backup, "
            "go back to a whole version with `forecast history --restore`, or give the job a new name."
        )
    attributes = pd.DataFrame(series.attributes.tolist(), series.series_id)
    actuals = actuals[actuals.series_id.isin(attributes.index)]
    published_version = job_row.history_version if job_row else 0
    history = recovery.rebuild_history(job, manifest, actuals, attributes, published_version)
    history.warnings.append(
        f"{damage} It was rebuilt from the store's {len(actuals):,} actuals, the readable files and the "
        "source. Covariates that only the lost files held are not in it."
    )
    return history


def saved_history(job: Job, *, thorough: bool = False) -> History | None:
    """For a run. One that had to be converted or rebuilt is kept as a version of its own."""
    while True:
        history = accepted_history(job, whole=False, thorough=thorough)
        if not (history and history.is_new) or accept(job, history):
            return history


def accept(job: Job, history: History, origin: pd.Timestamp | None = None) -> bool:
    """Make this the job's history, checked up to `origin`. False if another run has accepted one since it was read."""
    folder.save(job, history)
    with Store.of(job).writing() as session:
        manifest, current = history.manifest, _find_newest_manifest(job, _fetch_stored_manifest(session))
        if (current.version if current else 0) != manifest.version - history.is_new:
            folder.discard(job, history.drafts)
            return False
        if history.is_new:
            manifest.accepted_at = runs.now()
        elif current:
            manifest.accepted, manifest.checked = current.accepted, current.checked
            manifest.unit_changes = current.unit_changes | manifest.unit_changes
        history.manifest = manifest = manifest.passed(origin) if origin else manifest
        session.update("jobs", {"history": manifest.model_dump(mode="json")})
        if current and current.format == 1:  # which counted its runs there
            session.update("jobs", {"history_version": 0})
        if history.is_new or not folder.read_version(job, manifest.version):
            folder.write_version(job, manifest)
    return True
