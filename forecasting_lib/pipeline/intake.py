"""The steps that take data in: ingest and validate."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import BadRequest, ConfigError, DataError, PassingFault
from forecasting_lib.history import folder
from forecasting_lib.history.panel_builder import PanelBuilder, newest_origin
from forecasting_lib.history.parts import DamagedHistory
from forecasting_lib.history.updating import differences, update
from forecasting_lib.history.versions import History
from forecasting_lib.panel import Panel
from forecasting_lib.periods import parse_time
from forecasting_lib.pipeline import cohorts, custody, identity, shards
from forecasting_lib.pipeline.planning import Plans
from forecasting_lib.pipeline.preprocessing import preprocess_history
from forecasting_lib.pipeline.run import Run, Ticket, step
from forecasting_lib.preprocessing.lifecycle import Lifecycle
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel
from forecasting_lib.preprocessing.units import convert_to_newest_unit
from forecasting_lib.store import actuals, runs
from forecasting_lib.store.database import Store
from forecasting_lib.tuning.tuner import signature
from forecasting_lib.validation import suite as validation
from forecasting_lib.validation.findings import Finding, format_warnings, require_passed
from forecasting_lib.validation.unit_changes import find_accepted_unit_change

# A run that another one overtakes reads the source again, on top of that run's version, this many times.
_TRIES = 5


def choose_origin(job: Job, history: History, ticket: Ticket) -> pd.Timestamp:
    periods, clock = history.manifest.periods(job), pd.Timestamp.now("UTC")
    if ticket.as_of:
        try:
            origin = periods.containing(parse_time(ticket.as_of))
        except ConfigError as error:
            raise BadRequest(f"The origin {error}") from None
    elif ticket.logical_time:
        origin = periods.due(ticket.logical_time, job.data_delay_hours)
    else:
        origin = newest_origin(job, history, clock)
    if periods.end(origin) > clock:
        raise BadRequest(f"The period {periods.text(origin)} is not over yet, so it cannot be an origin.")
    return origin


def updated_history(
    job: Job, accepted: History | None, ticket: Ticket, *, may_write: bool = False
) -> History:
    """The accepted history with what is new at the sources, if it is this job's. See `update`."""
    takes_over = "history_change" in ticket.accept
    if accepted and not takes_over and differences(job, accepted.manifest):
        identity.require_owner(job, accepted.manifest, None)
    history = update(job, accepted, reload=ticket.reload, may_write=may_write)
    if accepted is None:
        identity.note_a_history_left_behind(job, history)
    elif not takes_over:
        identity.require_owner(job, accepted.manifest, history)
    identity.sign(job, history)
    return history


def check(job: Job, ticket: Ticket) -> tuple[PanelBuilder, list[Finding]]:
    """What a run would read and find. Nothing is written."""
    history = updated_history(job, custody.accepted_history(job), ticket)
    grid = PanelBuilder(job, history, choose_origin(job, history, ticket))
    sample, findings = cohorts.validated(grid, ticket.accept)
    findings += Plans.check(job, sample.panel)
    return grid, findings if any(one.blocks for one in findings) else findings + preprocess_history(sample)[1]


def _take_in(run: Run) -> History:
    """Read the sources, and choose the origin."""
    job, ticket = run.job, run.ticket

    def read(thorough: bool) -> History:
        return updated_history(job, custody.saved_history(job, thorough=thorough), ticket, may_write=True)

    try:
        history = run.history or read(thorough=ticket.reload)
    except DamagedHistory:  # in a part that was read only later
        history = read(thorough=True)
    ticket.since = history.manifest.since = ticket.run_id if history.replaced else history.manifest.since
    ticket.intraday = history.manifest.periods(job).intraday
    ticket.origin = choose_origin(job, history, ticket).to_pydatetime()
    return history


@step
def ingest(run: Run) -> str:
    job, ticket = run.job, run.ticket
    with Store.open(job).writing() as session:
        runs.start(session, ticket.run_id, ticket.airflow_run_id, in_one_process=not run.shared)
    history = _take_in(run)
    if run.shared:
        folder.save(job, history)
    run.files.put("history", replace(history, ledgers=[]) if run.shared else history)
    changes = ", ".join(f"{count:,} {what}" for what, count in history.changes.items() if count) or "none new"
    return f"Origin {history.manifest.periods(job).text(run.origin)}. Actuals: {changes}."


def _ingested(run: Run) -> History:
    """What `ingest` read. If this step has failed before, the source may have been corrected, and is read again."""
    with run.store.writing() as session:
        is_retry = session.update("runs", {"status": "running"}, run_id=run.ticket.run_id, status="failed")
    if is_retry or run.ticket.read_again:
        return _take_in(run)
    history: History = run.files.get("history")
    del run.files.held["history"]
    if not history.ledgers:
        sample = folder.load_sample(run.job, history.manifest, run.origin)
        history.ledgers, history.partial = sample.ledgers, sample.partial
    return history


def _accepted(run: Run) -> tuple[PanelBuilder, PreprocessedPanel, list[Finding]]:
    """Validate what was read, and accept it as the job's history. The grid is of the job's sample."""
    job, history = run.job, _ingested(run)
    for _ in range(_TRIES):
        try:
            grid = shards.sample_grid(run, history)
            rows = shards.unchecked_rows(run, history, grid) if run.ticket.sampled else None
            findings = run.files.held["findings"] = validation.validate(grid, run.ticket.accept, rows)
            require_passed(findings)
        except ConfigError, DataError:
            folder.discard(job, history.drafts)
            raise
        if since := find_accepted_unit_change(grid, run.ticket.accept):
            history.manifest.unit_changes = {str(since): str(run.origin)} | history.manifest.unit_changes
        preprocessed, reports = preprocess_history(grid)
        if not run.ticket.sampled:  # otherwise each shard has its own
            findings += reports
        if not run.is_in_one_piece:
            if not run.history:
                folder.save(job, history)  # so that the manifest names all that the shards will read
            run.files.put("sample", (history.manifest.model_copy(deep=True), grid.as_sample()))
        if run.history:
            history.manifest = history.manifest.passed(run.origin)
            with run.store.writing() as session:
                session.update("jobs", {"history": history.manifest.model_dump(mode="json")})
            return grid, preprocessed, findings
        if custody.accept(job, history, run.origin):
            identity.remember(job, history)
            return grid, preprocessed, findings
        history = _take_in(run)
    raise PassingFault("Other runs of this job kept changing its history. Let fewer run at once.")


@step
def validate(run: Run) -> str:
    job, ticket = run.job, run.ticket
    grid, preprocessed, findings = _accepted(run)
    panel, sums, manifest = grid.panel, actuals.checksums(grid.panel), grid.history.manifest
    # The series outside the sample may have changed with any new version.
    fingerprint = (
        _fingerprint(job, panel, sums, preprocessed.lifecycle) + f" {manifest.version}" * ticket.sampled
    )
    ticket.history_version, ticket.history_end = manifest.version, grid.end.to_pydatetime()
    with run.store.writing() as session:
        same = session.first(runs.published(session, "state", origin=run.stored_origin))
        asked = ticket.as_of or ticket.reload or ticket.search != "auto"
        if same and same.state.get("fingerprint") == fingerprint and not asked:
            ticket.skipped = True
            summary = (
                f"Origin {panel.periods.text(run.origin)} is already published, and its data has not changed."
            )
            if not ticket.sampled:
                actuals.write_actuals(
                    session, lambda _: [panel], sums, manifest.version, grid.end, ticket.intraday
                )
            runs.finish(session, ticket.run_id, "skipped", origin=run.stored_origin, reason=summary)
            run.files.discard()
            return summary
        session.update("runs", {"origin": run.stored_origin}, run_id=ticket.run_id)
    units = manifest.unit_changes
    origins = [origin for origin in map(pd.Timestamp, units.values()) if origin <= run.origin]
    ticket.unit_origin = max(origins).to_pydatetime() if origins else None
    converted, notes = convert_to_newest_unit(panel, units)
    findings += [Finding("converted unit", "info", True, 1, note) for note in notes]
    # The model sees the `preprocessed` panel, and drift the `panel` of all actuals in one unit. The tables get them
    # as they were `delivered`, if that differs.
    files = {"preprocessed": preprocessed, "panel": converted, "delivered": panel if notes else None}
    for name, value in (files | {"findings": findings, "fingerprint": fingerprint}).items():
        run.files.put(name, value)
    warnings = format_warnings(findings) + "".join(f" {note}" for note in notes)
    passed = sum(finding.passed and finding.severity != "info" for finding in findings)
    size = f"{len(panel.ids):,} series, {panel.counts.sum():,} actuals"
    size = (
        f"{manifest.actuals:,} actuals, with a sample of {len(panel.ids):,} series"
        if ticket.sampled
        else size
    )
    split = f" The series are in {ticket.shards} shards." * (ticket.shards > 1)
    return f"{size}; {passed} checks passed.{split}{warnings}"


def _fingerprint(job: Job, panel: Panel, sums: pd.Series, lifecycle: Lifecycle) -> str:
    """Of everything that a forecast at this origin is made from."""
    digest = hashlib.sha256(f"{signature(panel, job)} {job.model!r} {panel.labels}".encode())
    digest.update(Plans.read(job, panel.periods).digest(job).encode())
    for array in (
        sums,
        pd.util.hash_pandas_object(panel.attributes),
        pd.util.hash_pandas_object(lifecycle.new_series.index.to_series()),
        np.flatnonzero(lifecycle.has_ended | lifecycle.reopens),
        *panel.known.values(),
        *panel.past.values(),
    ):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
