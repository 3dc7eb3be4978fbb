"""Going back: to an earlier version of the history, or to before a published origin."""

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError, PassingFault
from forecasting_lib.history import folder
from forecasting_lib.history.panel_builder import PanelBuilder, newest_origin
from forecasting_lib.history.updating import differences
from forecasting_lib.history.versions import History, Manifest
from forecasting_lib.panel import Panel
from forecasting_lib.periods import parse_time
from forecasting_lib.pipeline import cohorts, custody
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.store import actuals, publishing, runs
from forecasting_lib.store.database import EmptyStore, Store


def _accepted(job: Job) -> Manifest:
    if (manifest := custody.accepted_manifest(job)) is None:
        raise EmptyStore(f"The job {job.name} has not run yet.")
    return manifest


def versions(job: Job) -> pd.DataFrame:
    """A row for each accepted version, oldest first."""
    current = _accepted(job)
    found = {number: folder.read_version(job, number) for number in folder.version_numbers(job)}
    return pd.DataFrame(
        {
            "version": manifest.version,
            "accepted (UTC)": f"{manifest.accepted_at:%Y-%m-%d %H:%M:%S}" if manifest.accepted_at else "",
            **{name: manifest.changes.get(name, 0) for name in ("added", "corrected", "deleted")},
            "from": manifest.note or "the earlier release; the next run numbers it",
        }
        for manifest in filter(None, (found | {current.version: current}).values())
    )


def _panels(job: Job, history: History) -> list[Panel]:
    """Of the actuals alone: that version may lack covariates that the job has now."""
    bare = job.columns.model_copy(update={"known_future": (), "past": (), "static": ()})
    job = job.model_copy(update={"columns": bare})
    accepted = history.manifest.accepted
    origin = pd.Timestamp(accepted) if accepted else newest_origin(job, history, pd.Timestamp.now("UTC"))
    return cohorts.actual_panels(PanelBuilder(job, History(history.manifest, history.ledgers[:1]), origin))


def restore(job: Job, number: int) -> tuple[int, int]:
    """Accept an earlier version again, as a new one. Returns its number, and how many actuals it has."""
    current = _accepted(job)
    if (manifest := folder.read_version(job, number)) is None:
        raise ConfigError(f"{job.name} has no version {number}. `forecast history` lists them.")
    if changed := differences(job, manifest):
        raise ConfigError(
            f"Version {number} was read with other settings: {', '.join(changed)}. Put those back first."
        )
    history = folder.load(job, manifest)
    panels, history.is_new = _panels(job, history), True
    manifest.version, manifest.note, manifest.changes = current.version + 1, f"version {number}, restored", {}
    manifest.job_file, manifest.source = current.job_file, current.source
    manifest.since = Ticket().run_id if differences(job, current) else current.since
    store = Store.open(job)
    if not custody.accept(job, history):
        raise PassingFault("A run changed the history just now. Look at it again.")
    with store.writing() as session:
        intraday, sums = panels[0].periods.intraday, actuals.added_up(list(map(actuals.checksums, panels)))
        actuals.write_actuals(session, lambda _: panels, sums, manifest.version, panels[0].origin, intraday)
        series = pd.concat(map(actuals.described, panels))
        states = np.full(len(series), "stale")
        actuals.write_series(session, series, job.columns.series, states, intraday, newest=False)
    return manifest.version, int(sum(panel.counts.sum() for panel in panels))


def withdraw(job: Job, origin: str) -> str | None:
    """Take a published origin out of the tables. Returns the origin that is now the latest, if any."""
    periods = _accepted(job).periods(job)
    stored = periods.stored(periods.containing(parse_time(origin)))
    with Store.open(job).writing() as session:
        if not publishing.remove_origin(session, stored, "withdrawn"):
            raise ConfigError(
                f"No run of {job.name} is published at {stored}. `forecast export --table runs` lists them."
            )
        row, newest = runs.job_row(session), session.first(runs.published(session, "origin"))
        assert row
        latest = newest and newest.origin
        values = {"latest_origin": latest}
        if row.pinned_origin and pd.Timestamp(row.pinned_origin) == pd.Timestamp(stored):
            values["pinned_origin"] = None
        if row.history and (latest is None or pd.Timestamp(latest) < pd.Timestamp(stored)):
            # What came after the latest origin is validated again before it is published again.
            mark = latest and str(pd.Timestamp(latest))
            marks = {name: mark and min(mark, row.history[name] or mark) for name in ("accepted", "checked")}
            values["history"] = row.history | marks
        session.update("jobs", values)
    return latest and periods.text(latest)
