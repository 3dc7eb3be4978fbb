"""Runs at past origins, into a throwaway store."""

from collections.abc import Iterator, Mapping
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from croniter import croniter

from forecasting_lib.config import Job
from forecasting_lib.ensemble.forecast import Forecast, drop_omitted
from forecasting_lib.ensemble.totals import groupings
from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.evaluation.backtests import Backtest
from forecasting_lib.history.panel_builder import PanelBuilder, newest_origin
from forecasting_lib.history.updating import differences, update
from forecasting_lib.history.versions import History
from forecasting_lib.panel import Panel
from forecasting_lib.periods import Periods, parse_time
from forecasting_lib.pipeline import cohorts, custody, identity
from forecasting_lib.pipeline.replay import Track, attempts
from forecasting_lib.pipeline.run import Run
from forecasting_lib.planning.inputs import Input
from forecasting_lib.planning.references import at_origin, read_reference
from forecasting_lib.validation.history_changes import check_history_change

_WINDOWS = 3


def _history_to_test(job: Job) -> History:
    """The one that a run would see. A variant of the job, with other columns or data, has only its source."""
    accepted = custody.accepted_history(job)
    if accepted is None or differences(job, accepted.manifest):
        return update(job, None)
    history = update(job, accepted)
    is_own = accepted.manifest.job_file in (None, str(job.file)) or identity.reads_the_same(
        job, accepted.manifest, history
    )
    return history if is_own else update(job, None)


def backtest(
    job: Job,
    windows: int | None = None,
    step: int | None = None,
    track: Track = iter,
    *,
    first: str | None = None,
    last: str | None = None,
    search: str = "auto",
    grid: PanelBuilder | None = None,
    references: Mapping[str, Input] | None = None,
) -> Backtest:
    """At origins that the job's schedule and data delay give, at least `step` periods apart.

    With `first`, those are all from it to `last`. Without, they are the last `windows`, by default a horizon apart.
    `grid` stands in for the job's source, and `references` are added to the job's own.
    """
    if grid is None:
        history = _history_to_test(job)
        grid = PanelBuilder(job, history, newest_origin(job, history, pd.Timestamp.now("UTC")))
    sample = cohorts.trimmed(grid)
    if (change := check_history_change(sample)).blocks and "history_change" not in job.validation.accept:
        raise DataError(
            f"{change.message} A run would refuse that as `history_change`, until it is accepted."
        )
    origins = _origins(job, grid, windows, step, first, last)
    panel = (grid if sample is grid else cohorts.Lifetimes.of(grid).current(since=origins[0])).panel
    others = {**job.references, **(references or {})}
    read = {name: read_reference(job, given, panel.periods) for name, given in others.items()}
    # Each origin validates the rows up to it, as if they had only just arrived.
    manifest = grid.history.manifest.model_copy(update={"accepted": None, "checked": None})
    frames, sums, refused = [], [], {}
    with TemporaryDirectory() as folder:
        places = {
            "store": f"sqlite:///{folder}/store.db",
            "artifacts": folder,
            "store_schema": None,
            "readers": (),
        }
        alone = job.model_copy(update=places | {"references": {}, "overrides": None})
        for origin, run, refusal in attempts(
            alone, track(origins), search, History(manifest, grid.history.ledgers)
        ):
            if run:
                forecast = run.files.get("forecast")
                frames.append(_beside_actuals(forecast, panel))
                sums.append(_totals(run, forecast, frames[-1]))
            else:
                refused[panel.periods.text(origin)] = refusal
    if not frames:
        raise DataError(f"Every origin was refused. The last: {refusal}")
    rows = drop_omitted(pd.concat(frames, ignore_index=True).drop(columns="demand"))
    if not rows.scored.any():
        raise DataError("No forecast can be scored: each period is closed, excluded or without an actual.")
    rows.insert(0, "job", job.name)
    if panel.periods.intraday:
        rows["target_local"] = panel.periods.local(pd.DatetimeIndex(rows.target_time))
    notes = [note for name, reference in read.items() for note in _add_reference(rows, name, reference)]
    return Backtest(job, panel.without_excluded(), rows, pd.concat(sums, ignore_index=True), refused, notes)


def _is_scheduled(job: Job, periods: Periods, origin: pd.Timestamp) -> bool:
    """Whether a scheduled run has this origin. Any can, unless the job itself says when it runs."""
    if not isinstance(job.schedule, str) or not job.model_fields_set & {"schedule", "data_delay_hours"}:
        return True
    ready = periods.end(origin) + pd.Timedelta(hours=job.data_delay_hours, seconds=-1)
    start = croniter(job.schedule, ready.tz_convert(job.timezone).to_pydatetime()).get_next(float)
    return periods.due(pd.Timestamp(start, unit="s", tz="UTC"), job.data_delay_hours) == origin


def _origins(
    job: Job, grid: PanelBuilder, windows: int | None, step: int | None, first: str | None, last: str | None
) -> pd.DatetimeIndex:
    """Without `last`, each has a full horizon of actuals. With it, one period is enough."""
    periods, times = grid.periods, grid.times[: grid.length - (1 if last else job.horizon)]
    if grid.length <= job.horizon and not last:
        times = times[:0]
    if last:
        end = parse_time(last)
        if periods.intraday and ":" not in last:  # a date includes all of that day
            end += pd.Timedelta(days=1, seconds=-1)
        times = times[times <= periods.containing(end)]
    if first:
        times = times[times >= periods.containing(parse_time(first))]
    else:
        windows, step = windows or _WINDOWS, step or job.horizon
    chosen: list[int] = []
    for place in range(len(times)) if first else reversed(range(len(times))):
        if len(chosen) == windows:
            break
        if (not chosen or abs(place - chosen[-1]) >= (step or 1)) and _is_scheduled(
            job, periods, times[place]
        ):
            chosen.append(place)
    if first and not chosen:
        raise ConfigError(
            f"No scheduled origin from {first} to {last or 'the last full horizon'} has actuals to be scored "
            f"against. The actuals run from {periods.text(grid.times[0])} to {periods.text(grid.origin)}."
        )
    if not first and len(chosen) < (windows or 0):
        raise ConfigError(
            f"{windows} windows of {job.horizon}, {step} apart, need more than the {grid.length:,} periods there "
            "are" + (f" on the schedule {job.schedule!r}." if job.schedule else ".")
        )
    return times[sorted(chosen)]


def _beside_actuals(forecast: Forecast, panel: Panel) -> pd.DataFrame:
    """`demand` is the actual without what is excluded, and 0 where the series was closed."""
    rows = forecast.frame().astype({"series_id": str, "method": str})
    series = panel.ids.get_indexer(forecast.attributes.index)[forecast.series]
    time = panel.times.get_indexer(forecast.times)[forecast.step - 1]
    known, cells = (series >= 0) & (time < panel.length), (series, time.clip(max=panel.length - 1))
    actual = np.where(known, panel.values[cells], np.nan)
    demand = actual if panel.excluded is None else np.where(panel.excluded[cells], np.nan, actual)
    # A period that was forecast as closed, and then had demand, is an error like any other.
    closed = rows.method.isin(["closed", "omitted"]).to_numpy() | (
        panel.closed is not None and panel.closed[cells]
    )
    closed &= known & (np.nan_to_num(actual) == 0)
    return rows.assign(
        actual=actual, scored=np.isfinite(demand) & ~closed, demand=np.where(closed, 0, demand)
    )


def _totals(run: Run, forecast: Forecast, rows: pd.DataFrame) -> pd.DataFrame:
    """The totals that the run published, each with its actual."""
    job, (rolling, calendar) = run.job, run.files.get("totals")
    spans = np.where(rolling.periods > 1, "next " + rolling.periods.astype(str), "each period")
    found = rolling.assign(span=spans, actual_to_date=0.0)
    if len(calendar):
        found = pd.concat([found, calendar], ignore_index=True)
    demand, actual = rows.demand.to_numpy().reshape(-1, job.horizon), np.full(len(found), np.nan)
    start, stop = (
        forecast.times.searchsorted(found.first_time),
        forecast.times.searchsorted(found.last_time) + 1,
    )
    for level, ids in groupings(forecast.attributes, job).items():
        sums = pd.DataFrame(demand).groupby(ids.to_numpy()).sum(skipna=False)
        group = sums.index.get_indexer(found.group_id)
        own = (found.level == level).to_numpy() & (group >= 0)
        running = np.pad(np.stack([sums.fillna(0), sums.isna()]).cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
        total, unknown = running[:, group[own], stop[own]] - running[:, group[own], start[own]]
        actual[own] = np.where(unknown > 0, np.nan, total)
    return found.assign(actual=actual + found.actual_to_date)


def _add_reference(rows: pd.DataFrame, name: str, reference: pd.DataFrame) -> Iterator[str]:
    """Give the rows its column. Yields what the reader should know about it."""
    ends, key = rows.groupby("origin").target_time.max(), ["series_id", "origin", "target_time"]
    own = pd.concat([at_origin(reference, origin, last) for origin, last in ends.items()])
    rows[f"reference:{name}"] = values = rows[key].merge(own, "left", key).forecast
    if (shared := int((values.notna() & rows.scored).sum())) < rows.scored.sum():
        yield (
            f"{name} has {shared:,} of the {rows.scored.sum():,} scored rows, and is compared on those. Its `origin`, "
            "if it has one, must be the last period that it saw; --from, --to and --step choose the job's."
        )
    if reference.origin.isna().any():
        yield f"{name} has no `origin`, so its lead time is unknown, and it is compared at every step."
