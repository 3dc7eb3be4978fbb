"""The check `unit_change`, and what accepting it means."""

from collections.abc import Collection

import pandas as pd

from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.panel import series_ids
from forecasting_lib.preprocessing.units import convert_to_newest_unit
from forecasting_lib.reading.parsing import field
from forecasting_lib.validation.findings import MAX_EXAMPLES, Finding, make_finding
from forecasting_lib.validation.scale_changes import ScaleChange, find_restatement, find_step

# Where the job file accepts every change, nobody reviews one, so only a factor of at least this is converted.
_MIN_UNREVIEWED_FACTOR = 50


def _find_scale_change(grid: PanelBuilder, *, only_blocking: bool) -> ScaleChange | None:
    history = grid.history
    panel, _ = convert_to_newest_unit(grid.panel.without_excluded(), history.manifest.unit_changes)
    if len(history.revised):
        ids = series_ids(history.revised[list(map(field, grid.job.columns.series))])
        revised = history.revised.set_axis(ids)
        if restatement := find_restatement(
            panel, revised[ids.isin(panel.ids)] if history.partial else revised
        ):
            return restatement
    accepted = pd.Timestamp(history.manifest.accepted) if history.manifest.accepted else None
    # A change that a person declares may have begun long before the accepted origin.
    step = find_step(panel, grid.job, accepted)
    if step is None and not only_blocking:
        step = find_step(panel, grid.job, None)
    if step is None or not only_blocking:
        return step
    if accepted and step.time <= accepted:
        # A step that was already corroborated at an accepted origin has been accepted by a person.
        stop = min(int(panel.times.searchsorted(accepted, "right")), panel.length)
        known = find_step(panel.span(0, stop), grid.job, step.time)
        if known and known.is_corroborated:
            return None
    return step if step.is_corroborated else None


def check_unit_change(grid: PanelBuilder) -> Finding:
    """Fail if accepted rows were rescaled, or a corroborated step to another scale lasts to the origin."""
    if (change := _find_scale_change(grid, only_blocking=True)) is None:
        return make_finding("unit_change", "")
    time, size = grid.periods.text(change.time), max(change.factor, 1 / change.factor)
    reference = "the accepted ones that they replace" if change.is_restatement else "usual"
    extent = f", in {min(change.share, 1):.0%} of the series" if len(grid.panel.ids) > 1 else ""
    problem = (
        f"From {time}, values are about {float(f'{size:.2g}'):,.0f} times "
        f"{'larger' if change.factor > 1 else 'smaller'} than {reference}{extent}. Has the unit changed?"
    )
    column = "accepted" if change.is_restatement else "usual"
    examples = [
        {"series_id": str(name), "time": time, "value": f"{row.value:.10g}", column: f"{row.expected:.10g}"}
        for name, row in change.examples[:MAX_EXAMPLES].iterrows()
    ]
    return make_finding("unit_change", problem, examples)


def find_accepted_unit_change(grid: PanelBuilder, accept: Collection[str]) -> pd.Timestamp | None:
    """Return the first period in a new unit, if the run's `accept` or the job file says that its step is one."""
    if "unit_change" in accept:
        change = _find_scale_change(grid, only_blocking=False)
        return change.time if change else None
    if "unit_change" in grid.job.validation.accept and "one_off" not in accept:
        change = _find_scale_change(grid, only_blocking=True)
        if change and max(change.factor, 1 / change.factor) >= _MIN_UNREVIEWED_FACTOR:
            return change.time
    return None
