"""The steps that end a run: publish and alert."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import chain

import numpy as np
import pandas as pd

from forecasting_lib.drift.metric import worst_status
from forecasting_lib.drift.watch import Watch
from forecasting_lib.ensemble.forecast import Forecast, drop_omitted, quantile_name
from forecasting_lib.ensemble.totals import totals
from forecasting_lib.errors import ForecastError
from forecasting_lib.evaluation.published import refresh_cache
from forecasting_lib.history.versions import Manifest
from forecasting_lib.periods import Periods
from forecasting_lib.pipeline.drift import Census, Drift
from forecasting_lib.pipeline.guard import check_forecast
from forecasting_lib.pipeline.planning import Plans, largest_series
from forecasting_lib.pipeline.run import Run, step
from forecasting_lib.pipeline.shards import delivered_panels
from forecasting_lib.pipeline.state import STATE_FORMAT
from forecasting_lib.pipeline.training import Plan
from forecasting_lib.planning.calendar_totals import calendar_totals
from forecasting_lib.store import actuals, publishing, runs
from forecasting_lib.store.artifacts import SAVED
from forecasting_lib.validation.findings import format_warnings, require_passed

_VERSIONS = ("forecasting-lib", "numpy", "numba", "pandas", "great-expectations")
_KEPT_MODELS = 3
_ROWS_AT_ONCE = 500_000


def _split_quantiles(
    rows: pd.DataFrame, levels: tuple[float, ...], key: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with only p10, p50 and p90, and the further quantiles in long format."""
    further = {quantile_name(level): level for level in levels if level not in (0.1, 0.5, 0.9)}
    long = [rows[key].assign(quantile=level, value=rows[name]) for name, level in further.items()]
    return rows.drop(columns=list(further)), pd.concat(long) if long else pd.DataFrame()


def _joined_forecast(run: Run) -> tuple[Forecast, pd.DataFrame]:
    """With the explanations of its largest series."""
    parts = [run.files.get(f"forecast-{number}", hold=False) for number in range(run.ticket.shards)]
    forecast = run.files.held["forecast"] = Forecast.joined([own for own, _ in parts])
    explained = pd.concat([own for _, own in parts])
    return forecast, explained[explained.series_id.isin(largest_series(forecast))] if len(
        explained
    ) else explained


def _forecast_tables(forecast: Forecast, periods: Periods) -> Iterator[tuple[str, pd.DataFrame]]:
    """A few steps at a time, in the order of the table's key, which makes inserting them appending."""
    count = max(1, _ROWS_AT_ONCE // max(len(forecast.attributes), 1))
    for first in range(0, len(forecast.times), count):
        part = forecast.of_steps(slice(first, first + count))
        rows = part.frame().sort_values("step", kind="stable")
        local = periods.local(part.times)[rows.step - 1]
        rows = rows.assign(step=rows.step + first, target_date=local.normalize())
        rows = rows.assign(target_local=local) if periods.intraday else rows
        split = _split_quantiles(drop_omitted(rows), forecast.levels, ["series_id", "target_time"])
        yield from zip(("forecasts", "forecast_quantiles"), split, strict=True)


def _other_tables(run: Run, forecast: Forecast, plan: Plan, drift: Drift) -> dict[str, pd.DataFrame]:
    assert plan.state.config
    correlation, importance = plan.state.config.correlation, run.files.get("fit")[0]
    trials = [
        (
            stage,
            number,
            trial.iteration,
            json.dumps(trial.params),
            trial.loss if np.isfinite(trial.loss) else np.nan,
        )
        for stage, found in (plan.trials or {}).items()
        for number, trial in enumerate(found)
    ]
    tables = {
        "accuracy": drift.accuracy,
        "drift_metrics": pd.concat([pd.DataFrame(drift.metrics), drift.by_series]),
        "search_trials": pd.DataFrame(trials, columns=["stage", "number", "iteration", "params", "loss"]),
        "members": plan.verdict.config.member_table() if plan.verdict else pd.DataFrame(),
        "feature_importance": pd.DataFrame(importance.items(), columns=["feature", "importance"]),
    }
    rolling, calendar = run.files.held["totals"] = (
        totals(forecast, correlation, run.job),
        calendar_totals(forecast, delivered_panels(run), correlation, run.job),
    )
    tables["forecast_totals"], tables["forecast_total_quantiles"] = _split_quantiles(
        rolling, forecast.levels, ["level", "group_id", "first_time", "periods"]
    )
    tables["calendar_totals"], tables["calendar_total_quantiles"] = _split_quantiles(
        calendar, forecast.levels, ["span", "level", "group_id", "first_time"]
    )
    return tables


def _series(census: Census, forecast: Forecast) -> tuple[pd.DataFrame, np.ndarray]:
    """For `write_series`: all series, with those that have no actual yet, and their states."""
    places = census.series.index.get_indexer(forecast.attributes.index)
    newcomers = forecast.attributes[places < 0]
    states = np.where(np.isin(np.arange(len(census.states)), places), census.states, "retired")
    if not len(newcomers):
        return census.series, states
    newcomers = newcomers.assign(**dict.fromkeys((actuals.FIRST, actuals.LAST), forecast.times[0]))
    return pd.concat([census.series, newcomers]), np.r_[states, ["new"] * len(newcomers)]


@step
def publish(run: Run) -> str:
    job, ticket, origin = run.job, run.ticket, run.stored_origin
    with run.store.reading() as session:
        if session.first(
            session.select("runs", run_id=ticket.run_id).where(~session["runs"].c.status.in_(runs.UNFINISHED))
        ):
            return "An earlier try of this task has published this run."
    panel, plan, drift, census = (run.files.get(name) for name in ("panel", "plan", "drift", "census"))
    forecast, explained = _joined_forecast(run)
    findings = run.files.held["findings"] = [
        *run.files.get("findings"),
        *check_forecast(run, panel, forecast),
    ]
    require_passed(findings)
    drift.metrics = [*drift.metrics, *run.files.get("fit")[1]]
    tables = _other_tables(run, forecast, plan, drift) | {"forecast_components": explained}
    plans = Plans.read(job, panel.periods)
    record = {
        "origin": origin,
        "decision": ticket.decision,
        "reason": plan.reason,
        "drift": worst_status(drift.metrics),
        "series": len(forecast.attributes),
        "params": plan.state.config.params,
        "incumbent_loss": plan.verdict and plan.verdict.incumbent_loss,
        "challenger_loss": plan.verdict and plan.verdict.challenger_loss,
        "timings": ticket.timings,
        "versions": {name: version(name) for name in _VERSIONS},
        "state": plan.state.model_dump(mode="json")
        | {
            "format": STATE_FORMAT,
            "fingerprint": run.files.get("fingerprint"),
            "shards": ticket.shards,
            "history_version": ticket.history_version,
            "worst": drift.worst,
        },
    }
    with run.store.writing() as session:
        row = runs.job_row(session)
        assert row
        rival = session.first(runs.published(session, "state", origin=origin))
        if rival and rival.state.get("history_version", 0) > ticket.history_version:
            reason = "Another run has published this origin from a later version of the history."
            runs.finish(session, ticket.run_id, "replaced", origin=origin, reason=reason)
            run.files.discard()
            return reason
        latest = row.latest_origin and pd.Timestamp(row.latest_origin)
        shown = session.first(runs.published(session, "run_id", origin=row.latest_origin))
        outdated = shown is not None and shown.run_id < ticket.since
        newest = latest is None or run.origin >= latest or outdated
        forecast = plans.keep_overridden_rows(session, run, forecast, newest)
        rows = chain(_forecast_tables(forecast, panel.periods), tables.items())
        publishing.replace_origin(session, origin, rows, ticket.intraday)
        end = run.origin if outdated else pd.Timestamp(ticket.history_end)
        actuals.write_actuals(
            session,
            partial(delivered_panels, run),
            census.checksums,
            ticket.history_version,
            end,
            ticket.intraday,
        )
        series, states = _series(census, forecast)
        actuals.write_series(session, series, job.columns.series, states, ticket.intraday, newest=newest)
        if latest not in (None, run.origin):
            publishing.keep_only_notable_series_rows(session, row.latest_origin if newest else origin)
        if newest:
            session.update("jobs", {"latest_origin": origin})
        if (
            newest
            and job.retention_days
            and (before := session.first(runs.published(session, before=origin)))
        ):
            # Counted from the run before, so that one origin with a mistyped date cannot delete the real ones.
            reached = panel.periods.stored(
                min(run.origin, panel.periods.shift(pd.Timestamp(before.origin), 1))
            )
            publishing.apply_retention(session, reached, job.retention_days, row.pinned_origin)
        runs.finish(session, ticket.run_id, "published", **record)
        plans.write(session, run, forecast, panel.periods, newest)
        runs.write_findings(session, ticket.run_id, origin, [*findings, *plans.findings()])
        runs.close_lost_attempts(session, ticket.run_id, ticket.airflow_run_id)
    _clean_up(run)
    with suppress(ForecastError):  # the run is published, and the next one catches up
        refresh_cache(job, run.store, panel.periods, drift.sums)
    where = "" if newest else " A later origin stays in forecasts_latest."
    where += format_warnings(plans.findings())
    return f"Published {forecast.row_count:,} forecasts from origin {panel.periods.text(run.origin)}.{where}"


def _clean_up(run: Run) -> None:
    """What cannot be removed now will be by the next run, so this never fails one that is published."""
    with suppress(Exception):
        run.files.discard()
        # Listed first, so that the runs of all of them are in the snapshot.
        models = [f"{folder}/{name}" for folder in SAVED for name in run.files.names(folder)]
        with run.store.reading() as session:
            kept = list(session.connection.scalars(runs.published(session, "run_id").limit(_KEPT_MODELS)))
            kept += session.connection.scalars(session.select("runs", "run_id", status="running"))
        for name in models:
            if not any(run_id in name for run_id in kept):
                run.files.remove(name)


def alert(run: Run) -> str:
    """What the run's drift alerts say, or '' if it has none. Whoever called the steps passes that on."""
    with run.store.reading() as session:
        row, shown = (
            runs.job_row(session),
            session.first(runs.published(session, "state", origin=run.stored_origin)),
        )
    if not (row and shown and (watch := Watch.model_validate(shown.state.get("watch", {}))).alerting):
        return ""
    return f"Drift alert: {watch.describe(Manifest.model_validate(row.history).periods(run.job))}"
