"""Validation and drift on real daily sets: what they catch, and what they refuse or page for without cause.

python -m benchmarks.guards DATA_FOLDER [SET ...] [--rows=10000 | --default] [--days=365] [--no-replay]

Each set's last year is replayed through the whole pipeline, with a small model unless --default is given. Faults
are then injected into the panels and judged by the pipeline's own functions. That needs no refit: a step's first
seven runs are held against forecasts that were made before it. --no-replay measures only `unit_change`.
"""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.accuracy import job_for
from benchmarks.replays import table
from benchmarks.sets import DataSet, load_sets
from forecasting_lib.config import Job
from forecasting_lib.drift.watch import Watch
from forecasting_lib.drift.window import DAYS_WATCHED, Window, watched_origins
from forecasting_lib.evaluation.scores import beside_actuals
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.panel import Panel
from forecasting_lib.pipeline import intake
from forecasting_lib.pipeline.drift import near_events
from forecasting_lib.pipeline.replay import replay
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.store.database import Store
from forecasting_lib.validation.scale_changes import find_restatement, find_step

SETS = ["us_births_daily", "madrid_transport_daily", "chicago_ridership_daily", "nn5_daily"]
STEP_DATES, REREAD_DAYS = 10, 14


def scaled(panel: Panel, first: int, last: int, factor: float, series: slice = slice(None)) -> Panel:
    """As known at the position `last`, with the values from `first` on multiplied."""
    panel = panel.span(0, last + 1)
    values = panel.values.copy()
    values[series, first:] *= factor
    return replace(panel, values=values)


def is_blocked(job: Job, panel: Panel) -> bool:
    step = find_step(panel, job, panel.times[panel.length - 2])
    return bool(step and step.is_corroborated)


def injected_jumps(job: Job, panel: Panel, places: range) -> str:
    """On every day that has actuals for most series."""
    places = [place for place in places[:-1] if np.isfinite(panel.values[:, place]).mean() > 0.5]
    third, found = slice(-(-len(panel.ids) // 3)), []
    for name, factor, series in (
        ("unaltered", 1, slice(None)),
        ("×100", 100, slice(None)),
        ("÷100", 0.01, slice(None)),
        ("×100 in a third of the series", 100, third),
        ("×10", 10, slice(None)),
        ("÷10", 0.1, slice(None)),
    ):
        counts = [
            sum(is_blocked(job, scaled(panel, place, place + delay, factor, series)) for place in places)
            for delay in (0, 1)
        ]
        found.append(f"{name} {counts[0]} at once and {counts[1]} by the second day")
    refused = 0
    for place in places:
        window = slice(place - REREAD_DAYS, place)
        before = pd.DataFrame(panel.values[:, window], panel.ids, panel.times[window].rename("time")).stack()
        revised = before.rename("before").reset_index("time").assign(after=10 * before.to_numpy())
        refused += find_restatement(scaled(panel, window.start, place, 10), revised) is not None
    return f"  refused, of {len(places)} days: {', '.join(found)}, ×10 in the re-read fortnight {refused}"


def injected_steps(job: Job, panel: Panel, places: range) -> str:
    """A lasting step of 30%, each way, from every date; and from ten of them that are drawn at random."""
    runs, forecasts = table(job, "runs", status="published"), table(job, "forecasts")
    origins = pd.DatetimeIndex(pd.to_datetime(runs.origin))
    with Store.of(job).reading() as session:
        states = session.frame(session.select("runs", "origin", "state", status="published"))
    watches = pd.Series(states.state.array, pd.to_datetime(states.origin)).sort_index()
    by_origin = dict(
        list(forecasts[forecasts.step <= 2 * DAYS_WATCHED].groupby(pd.to_datetime(forecasts.origin)))
    )
    events = near_events(panel, FeatureSpec.fit(panel, job))

    def runs_to_alert(first: int, factor: float) -> float:
        watch = Watch.model_validate(watches[watches.index < panel.times[first]].iloc[-1]["watch"])
        for last in range(first, first + DAYS_WATCHED):
            seen = scaled(panel, first, last, factor)
            origin = panel.times[watched_origins(seen, origins[origins < panel.times[first]])[0][0]]
            watched = beside_actuals(by_origin[origin], seen, 1, np.ones(len(panel.ids)))
            if len(watched):
                watch, _ = watch.observed(Window.of(seen, watched, events))
            if ("bias_high" if factor > 1 else "bias_low") in watch.alerting:
                return last - first + 1
        return np.nan

    dates = places[: -DAYS_WATCHED + 1]
    delays = pd.DataFrame(
        {factor: [runs_to_alert(first, factor) for first in dates] for factor in (1.3, 0.7)}
    )
    drawn, caught = delays.sample(min(STEP_DATES, len(delays)), random_state=0), delays.notna().mean()
    return (
        f"  steps that alert within seven runs: {drawn.count().sum()} of {drawn.size} drawn; "
        f"from all {len(dates)} dates, "
        f"{caught[1.3]:.1%} up and {caught[0.7]:.1%} down, on run {delays.stack().median():.0f} at the median"
    )


def unaltered(job: Job, panel: Panel, places: range) -> str:
    failed, alerts = table(job, "runs", status="failed"), table(job, "drift_metrics", status="alert")
    failed, alerts = (
        rows[pd.to_datetime(rows.origin) >= panel.times[places[0]]] for rows in (failed, alerts)
    )
    checks = table(job, "validation_results", passed=False, severity="error")
    refusals = (
        checks[checks.run_id.isin(failed.run_id)]
        .groupby("check_name")
        .origin.agg(lambda days: " ".join(map(str, days)))
    )
    misses = " ".join(f"{row.origin} ({row.metric} {row.value:.0%})" for row in alerts.itertuples())
    return (
        f"  {len(failed)} of {len(places)} true days refused: {refusals.to_dict()}\n"
        f"  {alerts.origin.nunique()} days in alert: {misses}"
    )


def measure(data: DataSet, folder: str, days: int, options: dict[str, object], *, replays: bool) -> None:
    job = job_for(data, folder, **options)
    # A known-future column must reach across the horizon.
    last = data.wide.index[-1 - (data.horizon if data.known_future else 0)]
    first = last - pd.Timedelta(days=days + DAYS_WATCHED - 1)
    if replays:
        for _ in replay(job, str(first), str(last)):
            pass
    panel = intake.check(job, Ticket(as_of=str(last)))[0].panel
    places = range(panel.length - days, panel.length)
    print(f"{data.name}: {len(panel.ids)} series, to {last.date()}", flush=True)
    print(injected_jumps(job, panel, places), flush=True)
    if replays:
        print(unaltered(job, panel, places), injected_steps(job, panel, places), sep="\n", flush=True)


def small(rows: int) -> dict[str, object]:
    return {"model": {"rows": rows, "trees": 24}, "search": {"population": 4, "iterations": 2}}


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--default", action="store_true")
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--no-replay", action="store_true")
    given = parser.parse_args()
    for data in load_sets(given.folder, given.sets):
        with TemporaryDirectory() as folder:
            measure(
                data,
                folder,
                given.days,
                {} if given.default else small(given.rows),
                replays=not given.no_replay,
            )
