"""Reading and validating all of the source as proposed, and settling what only that shows."""

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError, plural
from forecasting_lib.history.overlap import AmbiguousOverlapError
from forecasting_lib.history.panel_builder import PanelBuilder, newest_origin
from forecasting_lib.history.updating import update
from forecasting_lib.history.versions import History
from forecasting_lib.periods import DAY
from forecasting_lib.pipeline.cohorts import actuals_in_words, trimmed, validated
from forecasting_lib.proposal.draft import Proposal
from forecasting_lib.reading.cells import Ambiguous
from forecasting_lib.reading.frequency import IrregularTimes
from forecasting_lib.reading.times import UnknownWeek
from forecasting_lib.validation.findings import require_passed
from forecasting_lib.validation.sentinels import find_sentinels
from forecasting_lib.validation.time_grid import find_clock_change_zones

# Rows that are combined are on a grid of their own only if they fill this share of it. Others are events.
_MIN_FILLED_SHARE = 0.3
_AMBIGUITIES = {
    "source.date_order": ("Do the dates have the day first (dmy) or the month (mdy)?", ["dmy", "mdy"]),
    "source.decimal": ("Which is the decimal mark?", [".", ","]),
}


def try_out(proposal: Proposal) -> None:
    """Complete the job, and note what it gives. Raises what a run of it would raise."""
    grid = _build_grid(proposal)
    if zones := find_clock_change_zones(grid):
        proposal.guess(
            "timezone", "An hour comes twice, as when clocks go back. Which zone are the times in?", zones
        )
        grid = _build_grid(proposal)
    if _resolve_sentinels(proposal, grid):
        grid = _build_grid(proposal)
    conventions, periods = grid.history.manifest.feeds[0].conventions, grid.periods
    proposal.infer("source.date_order", conventions.date_order)
    proposal.infer("source.decimal", conventions.decimal == "," and ",")
    proposal.infer("horizon", _choose_horizon(grid), "periods to forecast")
    proposal.infer("frequency", periods.frequency, _FREQUENCY_REMARKS.get(periods.frequency, ""))
    _, findings = validated(grid := PanelBuilder(proposal.job, grid.history, grid.origin))
    if any(finding.check == "absent_rows" and finding.blocks for finding in findings):
        question = "The counts are never 0, and often have no row. What does a period without a row mean?"
        answers = ["zero", "missing"] if proposal.ways_to_combine[0] == "sum" else ["missing", "zero"]
        proposal.guess("source.absent", question, answers)
        _, findings = validated(grid := PanelBuilder(proposal.job, grid.history, grid.origin))
    require_passed(findings)
    series, rows = len(grid.layout.keys), len(grid.history.rows)
    proposal.summary = [
        f"Read and validated: {series:,} series from {rows:,} {plural('row', rows)}, "
        f"{periods.text(grid.times[0])} to {periods.text(grid.origin)} at frequency {periods.frequency}; "
        f"{actuals_in_words(grid)}.",
        *(
            f"{'Note' if finding.passed else 'Warning'}: {finding.message}"
            for finding in findings
            if finding.message and not finding.check.startswith("actuals ")
        ),
    ]


_FREQUENCY_REMARKS = {
    pattern: f"check this: years of 52 weeks. If some have 53, add the year's end: {pattern} nearest SAT JAN"
    for pattern in ("4-4-5", "4-5-4", "5-4-4")
}


def _resolve_sentinels(proposal: Proposal, grid: PanelBuilder) -> bool:
    """List suspected codes in `source.missing_marks` or `source.real_values`. Return whether there were any.

    A rare suspect that could be an amount, such as one refund of -200, is left to the run's warning.
    """
    sentinels = {
        sentinel.text: sentinel
        for sentinel in find_sentinels(grid)
        if sentinel.is_frequent
        or (abs(float(sentinel.text)) > 999 and proposal.job.source.aggregate != "sum")
    }
    for text, sentinel in sentinels.items():
        question = f"Is {text} in {sentinel.column!r} a code for a missing value, or real?"
        answer, remark = proposal.choose(question, ["missing", "real"])
        key = "source.missing_marks" if answer == "missing" else "source.real_values"
        proposal.settings[key] = [*proposal.listed(key), text]
        proposal.remarks[key] = f"{proposal.remarks.get(key, '')} {remark}".strip()
    return bool(sentinels)


def _build_grid(proposal: Proposal) -> PanelBuilder:
    history = _read_history(proposal)
    return PanelBuilder(proposal.job, history, newest_origin(proposal.job, history, pd.Timestamp.now("UTC")))


def _read_history(proposal: Proposal) -> History:
    """Read the source. Each retry sets one more key, so the recursion ends."""
    try:
        history = update(job := proposal.job, None)
    except Ambiguous as error:
        key = next((key for key in _AMBIGUITIES if key in str(error) and key not in proposal.settings), None)
        if not (key and proposal.ask):
            raise
        proposal.guess(key, *_AMBIGUITIES[key])
        return _read_history(proposal)
    except AmbiguousOverlapError as error:
        question = (
            "Files share series and dates. Do their rows add up, or does the newer file replace the older?"
        )
        answers = ["add", "replace"] if error.likely_setting == "add" else ["replace", "add"]
        proposal.guess("source.overlap", question, answers)
        return _read_history(proposal)
    except UnknownWeek:
        if "source.week_numbers" in proposal.settings:
            raise
        if not (answers := [name for name in ("epi", "retail", "jan1") if _has_such_weeks(proposal, name)]):
            raise
        proposal.guess(
            "source.week_numbers", "The week numbers are not ISO's. How are they counted?", answers
        )
        return _read_history(proposal)
    except IrregularTimes as error:
        if not error.within_days:
            raise
        return _read_as_events(proposal)
    periods, times = history.manifest.periods(job), history.times[1]
    is_sparse = len(times) < _MIN_FILLED_SHARE * ((times.max() - times.min()) / periods.length)
    return (
        _read_as_events(proposal)
        if job.source.aggregate and periods.intraday and is_sparse and not job.frequency
        else history
    )


def _has_such_weeks(proposal: Proposal, week_numbers: str) -> bool:
    try:
        update(Proposal(proposal.settings | {"source.week_numbers": week_numbers}).job, None)
    except DataError:
        return False
    return True


def _read_as_events(proposal: Proposal) -> History:
    proposal.guess(
        "frequency", "The rows are at irregular times. Into which periods do they go?", ["D", "h", "W", "MS"]
    )
    proposal.guess("source.aggregate", "How do the rows of a period combine?", proposal.ways_to_combine)
    return _read_history(proposal)


def _choose_horizon(grid: PanelBuilder) -> int:
    """Two days, four weeks, a quarter or a year, but no more than the history and the covariates allow."""
    days, length = grid.periods.length / DAY, grid.length
    span = 2 if days < 1 else 28 if days < 2 else 91 if days < 20 else 365
    usual = max(round(span / days), 3)
    longer = PanelBuilder(grid.job.model_copy(update={"horizon": usual}), grid.history, grid.origin)
    known = trimmed(longer).panel.known
    covered = [
        np.flatnonzero(np.isfinite(values[:, length:]).mean(axis=0) > 0.5) for values in known.values()
    ]
    return max(1, min(usual, length // 3, *(int(steps[-1]) + 1 for steps in covered if len(steps))))
