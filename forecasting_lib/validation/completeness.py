"""Checks that a delivery has the periods, series and covariates that are due."""

import numpy as np
import pandas as pd

from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.periods import DAY
from forecasting_lib.validation.findings import MAX_EXAMPLES, Finding, make_finding

# The usual number of series is that of this many accepted periods, or of the same phase in this many seasons.
_REFERENCE_PERIODS, _REFERENCE_SEASONS = 8, 4
# Where zeros have no rows, a shortfall must exceed chance by this many standard deviations.
_CHANCE_DEVIATIONS = 4
# Counts without zeros have probably omitted them if they lack at least this many rows, and this share.
_MIN_GAP_COUNT, _MIN_GAP_SHARE = 20, 0.1


def check_staleness(grid: PanelBuilder) -> Finding:
    """Fail if a period in which a row is due lies between the newest actual and the origin."""
    panel, periods = grid.panel, grid.periods
    first_missing = panel.length - int(np.flip(grid.reported.any(axis=0)).argmax())
    gaps = grid.expected_gaps
    if first_missing == panel.length or (gaps is not None and gaps[:, first_missing : panel.length].all()):
        return make_finding("stale", "")
    newest = panel.times[first_missing - 1]
    problem = (
        f"The newest actuals are for {periods.text(newest)}, but the origin is {periods.text(panel.origin)}."
    )
    if panel.origin in grid.partial:
        problem += " The rows after it do not reach the end of their period."
    elif periods.length < 1.5 * DAY:
        hours = grid.job.data_delay_hours + (periods.end(panel.origin) - periods.end(newest)) / pd.Timedelta(
            hours=1
        )
        problem += f" If the data is always this late, the job file needs `data_delay_hours: {hours:.0f}`."
    return make_finding("stale", problem)


def check_missing_series(grid: PanelBuilder) -> Finding:
    """Fail if the origin has fewer than half of the usual series. An origin without any is `stale` instead."""
    panel, season, accepted = grid.panel, grid.periods.seasons[0], grid.history.manifest.accepted
    reported, origin = grid.reported, panel.length - 1
    if grid.expected_gaps is not None:
        reported = reported & ~grid.expected_gaps[:, [origin]]
    # Periods that were refused must not become the norm.
    stop = min(origin, int(panel.times.searchsorted(pd.Timestamp(accepted), "right"))) if accepted else origin
    same_phase = np.arange(origin % season, stop, season)[-_REFERENCE_SEASONS:]
    references = [
        reported[:, times] for times in (np.arange(stop)[-_REFERENCE_PERIODS:], same_phase) if len(times)
    ]
    usual = min((np.median(reference.sum(axis=0)) for reference in references), default=0)
    count, by_chance = reported[:, origin].sum(), 0.0
    if grid.absent_is_zero and references:
        rates = references[0].mean(axis=1)
        by_chance = _CHANCE_DEVIATIONS * np.sqrt((rates * (1 - rates)).sum())
    if not count or usual - count <= max(usual / 2, by_chance):
        return make_finding("missing_series", "")
    problem = f"Only {count:,} series have an actual for {grid.periods.text(panel.origin)}, of usually {usual:,.0f}."
    missing = panel.ids[~reported[:, origin] & references[0].any(axis=1)]
    return make_finding("missing_series", problem, [{"series_id": name} for name in missing[:MAX_EXAMPLES]])


def check_absent_rows(grid: PanelBuilder) -> Finding:
    """Fail if counts are never 0 and often have no row, and the job does not say what that means."""
    panel, source, problem = grid.panel, grid.job.source, ""
    if source.absent is None and source.aggregate != "sum" and grid.unexplained.sum() >= _MIN_GAP_COUNT:
        gap_count = (
            grid.unexplained & (np.arange(panel.length) < (panel.length - panel.idle)[:, None])
        ).sum()
        values = panel.values[grid.reported]
        share = gap_count / (gap_count + values.size)
        if share > _MIN_GAP_SHARE and (values >= 1).all() and not (values % 1).any():
            problem = f"{share:.0%} of the periods have no row, and no row is 0. Set source.absent to zero or missing."
    return make_finding("absent_rows", problem)


def check_missing_covariates(grid: PanelBuilder) -> Finding:
    """Fail if most series lack a known-future value in the horizon, and warn if some do."""
    panel = grid.panel
    is_live = panel.idle <= grid.job.retire_after
    is_incomplete, examples = np.zeros(len(panel.ids), bool), []
    for name, gaps in panel.future_gaps().items():
        is_incomplete |= gaps.any(axis=1) & is_live
        for series, step in np.argwhere(gaps & is_live[:, None])[:MAX_EXAMPLES]:
            time = grid.periods.text(panel.times[panel.length + step])
            examples.append({"series_id": panel.ids[series], "column": name, "time": time})
    count, live_count, problem = is_incomplete.sum(), is_live.sum(), ""
    if count:
        first = "{series_id!r}, without {column!r} for {time}".format(**examples[0])
        problem = f"{count:,} of {live_count:,} series lack known-future values; the first is {first}."
    return make_finding(
        "missing_covariates", problem, examples, "error" if 2 * count > live_count else "warning"
    )
