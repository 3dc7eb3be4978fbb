"""Preprocessing of a job's accepted history."""

from dataclasses import replace

from forecasting_lib.errors import DataError
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.history.planned_rows import find_planned_series
from forecasting_lib.preprocessing.lifecycle import Lifecycle
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel, preprocess_panel
from forecasting_lib.preprocessing.units import convert_to_newest_unit
from forecasting_lib.validation.findings import Finding
from forecasting_lib.validation.reports import report_preprocessing


def preprocess_history(
    grid: PanelBuilder, sample: PreprocessedPanel | None = None
) -> tuple[PreprocessedPanel, list[Finding]]:
    """Return the panel that the model sees, and findings on what was done to it.

    For a shard, `sample` is the result for its job's sample. The shard then gets the same times.
    """
    lifecycle = Lifecycle.from_plan(
        grid.panel,
        grid.reported,
        find_planned_series(grid),
        absent_is_zero=grid.absent_is_zero,
        sample=sample.lifecycle if sample else None,
    )
    manifest, panel = grid.history.manifest, grid.panel.without_excluded()
    if grid.sample and sample:
        pooled = grid.sample.panel.without_excluded()
        panel, _ = convert_to_newest_unit(panel.tail(pooled.length), manifest.unit_changes, pooled)
        pooled = sample.lifecycle.mask_inactive_periods(
            convert_to_newest_unit(pooled, manifest.unit_changes)[0]
        )
        panel, pooled = (
            lifecycle.mask_inactive_periods(panel).tail(sample.panel.length),
            pooled.tail(sample.panel.length),
        )
    else:
        panel = lifecycle.mask_inactive_periods(convert_to_newest_unit(panel, manifest.unit_changes)[0])
        if not panel.counts.any():
            raise DataError("No actual is left to forecast from. Check exclude and columns.available.")
        pooled = panel = panel.tail(panel.length - panel.starts.min())
    preprocessed = preprocess_panel(
        panel,
        pooled,
        lifecycle,
        grid.job,
        is_up_to_date=grid.panel.overdue == 0,
        absent_is_zero=grid.absent_is_zero,
    )
    if len(lifecycle.new_series):
        preprocessed = replace(preprocessed, sample=sample)
    return preprocessed, report_preprocessing(panel, preprocessed, manifest.accepted)
