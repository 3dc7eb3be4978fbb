"""Whether a delivery changes the accepted past more than corrections, late rows and cancelled orders do."""

import numpy as np
import pandas as pd

from forecasting_lib.history.deliveries import ISOLATING_GAP_PERIODS, MIN_BLOCKING_ROWS
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.periods import DAY
from forecasting_lib.reading.parsing import field
from forecasting_lib.validation.findings import MAX_EXAMPLES, Finding, make_finding

# A delivery may delete or rewrite up to this share of the accepted actuals.
_MAX_REVISED_SHARE = 0.05
# A smaller relative change of an actual is a refinement, as when a statistics office revises a whole series.
_MAX_REFINEMENT = 0.05
# The last `source.lookback` periods may be provisional, but no more than this share of the history is.
_MAX_PROVISIONAL_SHARE = 0.25
# A newest period is a mistyped date if it follows a gap that is over twice any earlier one, and longer than a
# few periods. With as many rows as usual it may be the end of a closure, and the gap must be longer than that.
_MAX_CLOSURE, _MAX_INTRADAY_CLOSURE = 27 * DAY, 4 * DAY


def check_history_change(grid: PanelBuilder) -> Finding:
    """Return the finding `history_change`: why the delivery needs review, with examples of changed actuals."""
    history, problems = grid.history, list(grid.history.doubts)
    examples: tuple[dict[str, str], ...] = ()
    if len(revised := history.revised):
        deleted = revised.after.isna()
        rewritten = (revised.after - revised.before).abs() > _MAX_REFINEMENT * revised.before.abs()
        rewritten &= revised.time <= _find_last_final_period(grid)
        share = revised.share[deleted | rewritten].sum()
        if (deleted | rewritten).sum() >= MIN_BLOCKING_ROWS and share > _MAX_REVISED_SHARE:
            problems.append(
                f"The source deletes {deleted.sum():,} and rewrites {rewritten.sum():,} accepted actuals, "
                f"{share:.0%} of the history."
            )
        examples = _format_examples(grid, revised[deleted | rewritten])
    if problems and examples:
        problems.append(
            "The first: " + ", ".join(f"{name}={value}" for name, value in examples[0].items()) + "."
        )
    return make_finding("history_change", " ".join([*problems, *_describe_isolated_origin(grid)]), examples)


def _find_last_final_period(grid: PanelBuilder) -> pd.Timestamp:
    history, periods = grid.history, grid.periods
    newest = pd.Timestamp(history.manifest.accepted or grid.origin)
    length = (newest - history.times[1].min()) / periods.length
    return periods.shift(newest, -max(1, min(grid.job.source.lookback, int(_MAX_PROVISIONAL_SHARE * length))))


def _format_examples(grid: PanelBuilder, revised: pd.DataFrame) -> tuple[dict[str, str], ...]:
    columns = grid.job.columns
    return tuple(
        {name: str(row[field(name)]) for name in columns.series}
        | {
            columns.time[0]: grid.periods.text(row.time),
            "was": f"{row.before:.10g}",
            "now": "deleted" if np.isnan(row.after) else f"{row.after:.10g}",
        }
        for _, row in revised.head(MAX_EXAMPLES).iterrows()
    )


def _describe_isolated_origin(grid: PanelBuilder) -> list[str]:
    periods, accepted = grid.periods, grid.history.manifest.accepted
    series_counts = grid.reported.sum(axis=0)
    filled = np.flatnonzero(series_counts)
    if len(filled) < 5 or not series_counts[-1] or (accepted and pd.Timestamp(accepted) >= grid.origin):
        return []
    gaps = np.diff(filled)
    is_full = series_counts[-1] > np.median(series_counts[filled]) / 2
    closure = (_MAX_INTRADAY_CLOSURE if periods.intraday else _MAX_CLOSURE) if is_full else DAY
    if gaps[-1] <= max(2 * gaps[:-1].max(), ISOLATING_GAP_PERIODS, closure / periods.length):
        return []
    (codes, labels), rows = grid.row_periods, grid.history.rows
    isolated = rows[np.asarray(labels == grid.origin)[codes] & rows.value.notna()]
    return [
        f"{isolated.file.iloc[0]} line {isolated.line.iloc[0]:,} is dated {periods.text(grid.origin)}, but the actuals "
        f"before that date end on {periods.text(grid.panel.times[filled[-2]])}. Is it mistyped?"
    ]
