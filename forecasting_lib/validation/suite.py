"""Runs all checks of a delivery. To add one, write a function that returns a `Finding`, and list it here."""

from collections.abc import Collection, Iterable

import numpy as np

from forecasting_lib.errors import plural
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.validation.completeness import (
    check_absent_rows,
    check_missing_covariates,
    check_missing_series,
    check_staleness,
)
from forecasting_lib.validation.findings import Finding, merge_findings
from forecasting_lib.validation.history_changes import check_history_change
from forecasting_lib.validation.renamed_series import check_renamed_series, compute_life_spans
from forecasting_lib.validation.row_checks import check_rows
from forecasting_lib.validation.sentinels import check_sentinels
from forecasting_lib.validation.time_grid import check_off_grid, report_times
from forecasting_lib.validation.unit_changes import check_unit_change


def validate(
    grid: PanelBuilder, accept: Collection[str] = (), pieces: Iterable[PanelBuilder] | None = None
) -> list[Finding]:
    """Return a finding for every check.

    Parameters
    ----------
    grid
        The job's history at the origin, or its sample.
    accept
        Checks that only warn in this run, besides those in the job's `validation.accept`.
    pieces
        If `grid` is a sample: all of the job's unchecked rows, a piece at a time.
    """
    history = grid.history
    findings = [
        finding
        for piece in ([grid] if pieces is None else pieces)
        for finding in (*check_rows(piece), check_off_grid(piece))
    ]
    findings = findings if pieces is None else merge_findings(findings)
    findings.append(check_history_change(grid))
    for finding in _check_panel(grid):
        if finding.message and pieces is not None:
            message = f"{finding.message} That is in a sample of {len(grid.panel.ids):,} series."
            finding = finding._replace(message=message)
        findings.append(finding)

    accepted = {*accept, *grid.job.validation.accept}
    if "one_off" in accepted:
        accepted.add("unit_change")
    findings = [
        finding._replace(severity="warning") if finding.check in accepted else finding for finding in findings
    ]
    findings += [Finding("history", "warning", False, 1, warning) for warning in history.warnings]
    findings += report_grid(grid)
    if not any(finding.blocks for finding in findings):  # otherwise no change is accepted
        findings += [
            Finding(f"actuals {change}", "info", True, count, f"{count:,} actuals {change}.")
            for change, count in history.changes.items()
            if count
        ]
    return findings


def _check_panel(grid: PanelBuilder) -> list[Finding]:
    """The checks of a job's series together, for which a large job's sample is enough."""
    checks = [check_staleness, check_missing_series, check_unit_change, check_absent_rows, check_sentinels]
    if grid.panel.known:
        checks.append(check_missing_covariates)
    is_first_run = not grid.history.manifest.accepted
    renamed = check_renamed_series(compute_life_spans(grid), grid.job, grid.panel, is_first_run=is_first_run)
    return [*(check(grid) for check in checks), renamed]


def report_grid(grid: PanelBuilder) -> list[Finding]:
    """Describe how the rows' times were placed, and what became of the periods without a row."""
    findings = list(report_times(grid))
    if count := int(np.count_nonzero(grid.unexplained)):
        outcome = f"without a row, {'taken as 0' if grid.absent_is_zero else 'left missing'}"
        message = f"{count:,} {plural('period', count)} {outcome}."
        findings.append(Finding(f"periods {outcome}", "info", True, count, message))
    return findings
