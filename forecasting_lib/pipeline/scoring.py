"""Each shard's part of a run before the fit: preprocessing its actuals, and scoring its earlier forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from forecasting_lib import metrics
from forecasting_lib.drift import inputs
from forecasting_lib.drift.window import periods_needed, watched_origins
from forecasting_lib.ensemble.calibration import band_misses
from forecasting_lib.evaluation.scores import beside_actuals, naive_season, score_sums, scores
from forecasting_lib.features.rows import SHORTEST_HISTORY
from forecasting_lib.features.seasons import autocorrelation, find_season
from forecasting_lib.panel import Panel
from forecasting_lib.pipeline.run import Run, step
from forecasting_lib.pipeline.shards import Shard, shard_grid, whole_job
from forecasting_lib.store import actuals, bulk
from forecasting_lib.store.database import Session
from forecasting_lib.validation import suite as validation
from forecasting_lib.validation.completeness import check_missing_covariates
from forecasting_lib.validation.findings import Finding
from forecasting_lib.validation.renamed_series import compute_life_spans

_ORIGINS_READ = 11_000  # a week of runs by the minute, or the longest horizon
_IDS_IN_A_QUERY = 10_000  # databases limit a query's parameters
_COLUMNS = ("series_id", "target_time", "step", "forecast", "p10", "p50", "p90")
_CELL = ["target_time", "step"]


@dataclass(frozen=True)
class Scored:
    """One shard's earlier forecasts beside its actuals. A `target_time` is a position in the sample's times."""

    run_ids: pd.Series  # by origin: the runs that made them
    new: (
        pd.DataFrame
    )  # for the periods since the last run: `score_sums` and `band_misses`, by target and step
    by_series: pd.DataFrame  # the `scores` of those
    watched_sums: pd.DataFrame  # the `score_sums` of the forecasts that drift is judged by
    watched: pd.DataFrame  # those forecasts; `series` is a position in `recent`
    recent: Panel  # the actuals that drift needs
    out_of_range: np.ndarray


@dataclass(frozen=True)
class Summary:
    """All that later steps need to know of a shard, without its panel."""

    scored: Scored
    checksums: pd.Series
    series: pd.DataFrame  # as `actuals.described`
    states: np.ndarray  # for the `series` table, where a series is still forecast
    actuals: int  # that the model sees
    # Where `validate` has seen only a sample:
    findings: list[Finding]
    life_spans: pd.DataFrame


def _forecasts(
    session: Session, ids: pd.Index | None, origins: list[date], targets: list[date]
) -> pd.DataFrame:
    """Of some series, or with None, of all."""
    table = session["forecasts"].c
    query = session.select("forecasts", *_COLUMNS).where(table.origin.in_(origins))
    if ids is None:
        return bulk.fetch(session, query.where(table.target_time.between(min(targets), max(targets))))
    chunks = (ids[start : start + _IDS_IN_A_QUERY].tolist() for start in range(0, len(ids), _IDS_IN_A_QUERY))
    query = query.where(table.target_time.in_(targets))
    return pd.concat(
        [bulk.fetch(session, query.where(table.series_id.in_(own))) for own in chunks], ignore_index=True
    )


def _earlier_forecasts(run: Run, panel: Panel) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    """The run ids by origin, all forecasts of the periods that are new since the last run, and the watched ones."""
    ids, nothing = panel.ids if run.ticket.shards > 1 else None, pd.DataFrame(columns=_COLUMNS)

    def stored(times: Any) -> list[date]:
        return list(map(panel.periods.stored, times))

    with run.store.reading() as session:
        earlier = session.frame(run.comparable(session, "origin", "run_id").limit(_ORIGINS_READ))
        run_ids = earlier.run_id.set_axis(pd.to_datetime(earlier.origin))
        if earlier.empty:
            return run_ids, nothing, nothing
        targets = stored(
            panel.times[: panel.length][panel.times[: panel.length] > run_ids.index[0]][: panel.horizon]
        )
        new = (
            _forecasts(session, ids, earlier.origin.tolist()[: panel.horizon], targets)
            if targets
            else nothing
        )
        watched = [
            _forecasts(session, ids, stored([panel.times[origin]]), stored(panel.times[first : last + 1]))
            for origin, first, last in watched_origins(panel, run_ids.index)
        ]
    return run_ids, new, pd.concat(watched, ignore_index=True) if watched else nothing


def sample_season(run: Run) -> int:
    panel = run.files.get("panel").without_excluded().tail(run.job.model.window)
    return run.job.model.season or find_season(autocorrelation(panel), panel.periods.seasons)


def _score(run: Run, shard: Shard) -> Scored:
    panel, season = shard.panel.without_excluded(), naive_season(run.job, shard.panel.periods)
    run_ids, new, watched = _earlier_forecasts(run, panel)
    unit = metrics.error_scale(panel.values, sample_season(run))
    # Accuracy is of the actuals as the tables have them, and drift of those that the model sees.
    delivered = shard.delivered.tail(panel.length).without_excluded()
    # Sorted, so that the order in which a database returns rows cannot change a sum's rounding.
    new = beside_actuals(new, delivered, season, unit).sort_values([*_CELL, "series"])
    watched = beside_actuals(watched, panel, season, unit).sort_values([*_CELL, "series"])
    sums = score_sums(new)
    by_series = scores(sums.assign(series=new.series), "series").drop(columns=["mae", "wape"])
    recent = panel.tail(periods_needed(panel.periods))
    return Scored(
        run_ids,
        pd.concat([new[_CELL], sums, band_misses(new)], axis=1).groupby(_CELL).sum().reset_index(),
        by_series.assign(series_id=panel.ids[by_series.index]),
        score_sums(watched).sum().to_frame().T,
        watched[["series", *_CELL, "forecast", "p10", "p90"]],
        Panel(panel.periods, recent.times, panel.attributes, recent.values.copy()),
        inputs.out_of_range(panel),
    )


def _summary(run: Run, number: int) -> Summary:
    findings, spans, cohorts = [], pd.DataFrame(), iter(list[Panel]())
    if run.is_in_one_piece:
        shard = whole_job(run)
    else:
        grid, cohorts = shard_grid(run, number)
        shard = Shard.of(grid, run.files.get("preprocessed"))
        shard.keep(run, number)
        if run.ticket.sampled:
            findings, spans = [*validation.report_grid(grid), *shard.findings], compute_life_spans(grid)
            if grid.panel.known:
                findings.append(check_missing_covariates(grid)._replace(severity="warning"))
        del grid
    panel = shard.delivered
    states = np.select([panel.overdue > 0, panel.counts < SHORTEST_HISTORY], ["stale", "new"], "active")
    parts = [(actuals.checksums(panel), actuals.described(panel), shard.preprocessed.panel.counts.sum())]
    parts += [(actuals.checksums(own), actuals.described(own), own.counts.sum()) for own in cohorts]
    checksums, described, seen = zip(*parts, strict=True)
    series = pd.concat(described)
    states = np.r_[states, np.full(len(series) - len(states), "retired")]
    return Summary(
        _score(run, shard), actuals.added_up(checksums), series, states, int(sum(seen)), findings, spans
    )


@step
def score_shard(run: Run) -> str:
    series = 0
    for number in run.own_shards:
        run.files.put(f"summary-{number}", summary := _summary(run, number))
        series += len(summary.series)
    return f"{series:,} series are preprocessed, and their earlier forecasts scored."


def summaries(run: Run) -> Iterator[Summary]:
    for number in range(run.ticket.shards):
        yield run.files.get(f"summary-{number}", hold=False) if run.is_mapped else _summary(run, number)
