"""Findings that never block: what preprocessing did, and what the model cannot learn."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from forecasting_lib.drift.usual import usual_season
from forecasting_lib.errors import plural
from forecasting_lib.panel import Panel
from forecasting_lib.preprocessing.lifecycle import Lifecycle
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel
from forecasting_lib.validation.findings import MAX_EXAMPLES, Finding

# Zeros up to the origin are reported below this probability, given the series' earlier share of zeros.
_ZERO_RUN_PROBABILITY = 1e-9


def report_preprocessing(
    actuals: Panel, preprocessed: PreprocessedPanel, accepted: str | None
) -> list[Finding]:
    """Describe what preprocessing made of `actuals`. Only outliers after the `accepted` origin are a warning."""
    return [
        *_report_outliers(actuals, preprocessed.panel, pd.Timestamp(accepted or "1600")),
        *_report_lasting_zeros(actuals, preprocessed.lifecycle),
        *_report_lifecycle(actuals, preprocessed.lifecycle),
        *_report_constant_covariates(actuals),
    ]


def _report_outliers(actuals: Panel, limited: Panel, accepted: pd.Timestamp) -> Iterator[Finding]:
    if limited.outliers is None:
        return
    series, time = np.nonzero(limited.outliers)
    values, times, count = actuals.values[series, time], actuals.times[time], len(series)
    is_new = times > accepted
    examples = [
        {
            "series_id": actuals.ids[series[n]],
            "time": actuals.periods.text(times[n]),
            "value": f"{values[n]:.10g}",
        }
        for n in np.lexsort((-abs(values - limited.values[series, time]), ~is_new))[:MAX_EXAMPLES]
    ]
    listed = "; ".join("{value} in {series_id!r} on {time}".format(**example) for example in examples[:3])
    message = (
        f"The model limits the influence of {count:,} unusual {plural('value', count)}, such as {listed}."
    )
    severity = "warning" if is_new.any() else "info"
    yield Finding("unusual_values", severity, not is_new.any(), count, message, examples)


def _report_lasting_zeros(panel: Panel, lifecycle: Lifecycle) -> Iterator[Finding]:
    series = np.flatnonzero((panel.values[:, -1] == 0) & ~lifecycle.has_ended)
    values = panel.values[series]
    has_sale = abs(values) > 0
    starts = panel.length - has_sale[:, ::-1].argmax(axis=1)
    run_lengths = ((values == 0) & (np.arange(panel.length) >= starts[:, None])).sum(axis=1)
    zero_share = 1 - has_sale.sum(axis=1) / (panel.counts[series] - run_lengths + 1)
    is_lasting = zero_share**run_lengths < _ZERO_RUN_PROBABILITY
    if panel.periods.seasons[1]:  # daily and finer data must have been 0 for a week
        is_lasting &= run_lengths >= usual_season(panel.periods, panel.length)
    series, starts = series[is_lasting], starts[is_lasting]
    examples = [
        {"series_id": panel.ids[series[n]], "since": panel.periods.text(panel.times[starts[n]])}
        for n in np.argsort(-starts, kind="stable")[:MAX_EXAMPLES]
    ]
    if examples:
        message = (
            f"Only zeros for far longer than usual in {len(series):,} series, most recently "
            f"{examples[0]['series_id']!r} since {examples[0]['since']}. They are treated as demand. "
            "If it is a stock-out or an outage, declare it with columns.available or exclude."
        )
        yield Finding("lasting_zeros", "warning", False, len(series), message, examples)


def _report_lifecycle(panel: Panel, lifecycle: Lifecycle) -> Iterator[Finding]:
    for check, ids, description in (
        ("new_series", lifecycle.new_series.index, "rows ahead and no actuals: forecast from similar series"),
        (
            "reopened_series",
            panel.ids[lifecycle.reopens],
            "rows ahead after a long absence: forecast from before it",
        ),
        ("ended_series", panel.ids[lifecycle.has_ended], "no recent actuals and no rows ahead: not forecast"),
    ):
        if len(ids):
            message = f"{len(ids):,} series, such as {ids[0]!r}, with {description}."
            yield Finding(
                check, "info", True, len(ids), message, [{"series_id": name} for name in ids[:MAX_EXAMPLES]]
            )


def _report_constant_covariates(panel: Panel) -> Iterator[Finding]:
    for name, values in panel.known.items():
        past, ahead = values[:, : panel.length], values[:, panel.length :]
        low, high = np.fmin.reduce(past, axis=1), np.fmax.reduce(past, axis=1)
        changes = (np.fmin.reduce(ahead, axis=1) < low) | (np.fmax.reduce(ahead, axis=1) > high)
        if len(ids := panel.ids[changes & (low == high)]):
            others = "Other series show its effect." if (low < high).any() else "No series shows its effect."
            message = (
                f"{name!r} changes in the horizon, but has too little variation to learn from in {len(ids):,} "
                f"series, such as {ids[0]!r}: it has only ever had one value. {others}"
            )
            examples = [{"series_id": series_id, "column": name} for series_id in ids[:MAX_EXAMPLES]]
            yield Finding("covariate_variation", "warning", False, len(ids), message, examples)
