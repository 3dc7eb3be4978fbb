"""A job's series in pieces that fit in memory.

Whatever concerns the job as a whole (the checks, the search, the fit) is judged on a sample of its series, which
is all of them unless there are many. Each shard is then cleaned, scored and forecast on its own, so the forecasts
are the same for any number of shards.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from math import ceil

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError
from forecasting_lib.history import folder, sampling
from forecasting_lib.history.panel_builder import PanelBuilder, Sample
from forecasting_lib.history.parts import DamagedHistory, Selection
from forecasting_lib.history.updating import refuse_stray_times
from forecasting_lib.history.versions import BUCKETS, History, Manifest
from forecasting_lib.limits import check_forecast_count, rows_with_room
from forecasting_lib.panel import Panel
from forecasting_lib.pipeline.cohorts import Lifetimes, recent_periods, short_lives
from forecasting_lib.pipeline.preprocessing import preprocess_history
from forecasting_lib.pipeline.run import Run
from forecasting_lib.planning import fitted
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel
from forecasting_lib.preprocessing.units import convert_to_newest_unit
from forecasting_lib.validation.findings import Finding

# A shard has at most about this many series × periods, and forecasts. Then a process needs under 3 GB.
_CELLS_IN_A_SHARD = 15_000_000
_FORECASTS_IN_A_SHARD = 1_000_000
# A covariate takes about half as much memory as the target.
_COVARIATE_COST = 0.5
# With fewer series than this to a shard, one might have none.
_FEWEST_SERIES = 20
# The number of series is estimated from the sample, to within about this share.
_ESTIMATE_ERROR = 0.05
_NOT_ON_THE_GRID = ("id", "file", "line", "lineage", "version", "rest")


def sample_grid(run: Run, history: History) -> PanelBuilder:
    """The job's sample at the run's origin. Notes in the ticket how the job is split."""
    job, ticket, limit = run.job, run.ticket, sampling.sample_limit(run.job, history, run.origin)
    if limit is None and history.partial:
        larger = folder.load_sample(job, history.manifest, run.origin)
        history = replace(history, ledgers=larger.ledgers, partial=larger.partial)
        limit = sampling.sample_limit(job, history, run.origin)
    grid = PanelBuilder(
        job, history if limit is None else sampling.with_hashes(job, history, 0, limit), run.origin
    )
    count, whole, ticket.short_lives = len(grid.layout.keys), grid, False
    if lives := short_lives(grid):
        grid = lives.sample()
        if limit is not None or grid is not whole:
            count, ticket.short_lives = int(np.count_nonzero(~lives.gone)), True
    scale = sampling.HASHES / (limit or sampling.HASHES)
    series, covariates = count * scale, len(job.columns.known_future + job.columns.past)
    check_forecast_count(round(series * (1 - _ESTIMATE_ERROR * bool(limit))), job.horizon)
    cells = max(series * len(whole.times), scale * np.count_nonzero(whole.placed) * ticket.short_lives)
    cells *= 1 + _COVARIATE_COST * covariates
    needed, tasks = (
        max(cells / rows_with_room(_CELLS_IN_A_SHARD), series * job.horizon / _FORECASTS_IN_A_SHARD),
        job.shards or 1,
    )
    ticket.sampled = limit is not None or ticket.short_lives
    ticket.shards = max(1, min(tasks * ceil(needed / tasks), int(series / _FEWEST_SERIES), BUCKETS))
    return grid


def unchecked_rows(run: Run, history: History, sample: PanelBuilder) -> Iterator[PanelBuilder]:
    """All of a sampled job's rows that have not passed validation, a piece at a time."""
    job, times, checked = run.job, sample.panel.times[: sample.panel.length], history.manifest.checked
    if run.history:
        yield PanelBuilder(job, history, run.origin)
        return
    folder.save(job, history)
    selection, share = Selection(), 1.0
    if checked:  # and at least the origin's, so that there are actuals to make a grid of
        passed = min(pd.Timestamp(checked), sample.periods.shift(run.origin, -1))
        selection = Selection(start=passed.to_pydatetime() + timedelta(microseconds=1))
        share = sample.reported[:, times > passed].sum() / sample.reported.sum()
    for buckets in folder.pieces(share * history.manifest.actuals):
        piece = _load(run, history.manifest, replace(selection, buckets=buckets))
        if len(piece.rows) and (piece.rows.value.notna() & (piece.rows.time < _end_of(sample))).any():
            refuse_stray_times(piece.rows, times)
            yield PanelBuilder(job, piece, run.origin)


def _end_of(grid: PanelBuilder) -> pd.Timestamp:
    zone = "UTC" if grid.periods.intraday else grid.job.timezone
    return grid.periods.end(grid.origin).tz_convert(zone).tz_localize(None)


def _load(run: Run, manifest: Manifest, selection: Selection) -> History:
    try:
        return folder.load(run.job, manifest, selection)
    except DamagedHistory as damage:
        raise DataError(
            f"{damage} Run the job once with --reload (in Airflow, tick Reload) to rebuild it."
        ) from None


def shard_grid(run: Run, number: int) -> tuple[PanelBuilder, Iterator[Panel]]:
    """In a job of short lives, the series that are long gone are not in it: their actuals come beside it."""
    manifest, sample = run.files.get("sample")
    buckets = folder.split_buckets(run.ticket.shards)[number]
    if run.history:
        history = replace(sampling.in_buckets(run.job, run.history, buckets), manifest=manifest)
    else:
        history = _load(run, manifest, Selection(buckets, without=_NOT_ON_THE_GRID))
    grid = PanelBuilder(run.job, history, run.origin, sample)
    if not run.ticket.short_lives:
        return grid, iter(())
    lives = Lifetimes.of(grid)
    return lives.current(), lives.cohorts()


@dataclass(frozen=True)
class Shard:
    delivered: Panel  # the actuals as the tables show them
    panel: Panel  # the same in the newest unit, on the sample's times, for drift
    preprocessed: PreprocessedPanel  # for the model
    findings: Sequence[Finding] = ()  # of preprocessing

    @classmethod
    def of(cls, grid: PanelBuilder, preprocessed_sample: PreprocessedPanel) -> Shard:
        sample: Sample | None = grid.sample
        assert sample
        own, units = grid.panel.tail(sample.panel.length), grid.history.manifest.unit_changes
        return cls(
            grid.panel,
            convert_to_newest_unit(own, units, sample.panel)[0],
            *preprocess_history(grid, preprocessed_sample),
        )

    def keep(self, run: Run, number: int) -> None:
        """For later steps. Several shards are not held in memory at once."""
        with run.files.saving("inputs", run.origin, number) as file:
            fitted.save(self.preprocessed, file)
        recent = self.delivered.tail(recent_periods(run.job, self.panel.periods))
        run.files.put(f"actuals-{number}", replace(recent, known={}, past={}, revisions={}), hold=False)


def whole_job(run: Run) -> Shard:
    """Of a run that is in one piece."""
    panel = run.files.get("panel")
    return Shard(run.files.get("delivered") or panel, panel, run.files.get("preprocessed"))


def load_preprocessed_shard(run: Run, number: int) -> PreprocessedPanel:
    if run.is_in_one_piece:
        return run.files.get("preprocessed")
    name, remedy = f"Shard {number} of this run", "Clear the run from ingest."
    with run.files.saved("inputs", run.origin, f"{name} is not in `artifacts`. {remedy}", number) as file:
        return fitted.load(file, name, remedy)


def delivered_panels(run: Run, since: pd.Timestamp | None = None) -> Iterator[Panel]:
    """Each shard's actuals: at least those from `since`, and those that the job's calendar totals need."""
    if run.is_in_one_piece:
        yield whole_job(run).delivered
        return
    for number in range(run.ticket.shards):
        recent = run.files.get(f"actuals-{number}", hold=False)
        if since is None or since >= recent.times[0]:
            yield recent
        else:
            grid, cohorts = shard_grid(run, number)
            yield grid.panel
            yield from cohorts
