"""A job's published forecasts beside those of a reference, or of another job."""

from typing import Any

import pandas as pd
import sqlalchemy as sa

from forecasting_lib.evaluation.comparisons import PAIRED_SUMS, Comparison, paired_figures, paired_sums
from forecasting_lib.evaluation.published import Accuracy
from forecasting_lib.panel import sample_positions
from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import Session

_HORIZONS = 6  # the least that a comparison looks back, so that it has several blocks
_ROWS_ON_A_PAGE = 100_000  # about a tenth of a second
_MOST_SAMPLED = 10_000  # series; SQLite takes 32,766 parameters
_METRICS = {"other_wape": "wape", "other_bias": "bias", "gain": "skill"}


def window_start(accuracy: Accuracy) -> pd.Timestamp:
    """The first period of a comparison."""
    return min(
        accuracy.chart_start, accuracy.periods.shift(accuracy.until, 1 - _HORIZONS * accuracy.job.horizon)
    )


def _reference_sums(accuracy: Accuracy, name: str, cells: pd.DataFrame, *conditions: Any) -> pd.DataFrame:
    """As `paired_sums` gives them."""
    session, stored, view = (
        accuracy.session,
        accuracy.periods.stored,
        accuracy.session["forecast_vs_reference"].c,
    )
    parts = [view[column.replace("other", "reference")] for column in PAIRED_SUMS[1:]]
    query = session.select("forecast_vs_reference", "target_time", "step", reference=name)
    query = query.add_columns(sa.func.count(), *map(sa.func.sum, parts)).group_by(view.target_time, view.step)
    rows: list[Any] = []
    # Naming the origin and the targets finds each row by its key.
    for origin, targets in cells.groupby("origin").target_time:
        own = (view.origin == stored(origin), view.target_time.in_(list(map(stored, targets))), *conditions)
        rows += session.connection.execute(query.where(*own)).all()
    sums = pd.DataFrame(rows, columns=["target_time", "step", *PAIRED_SUMS])
    return sums.assign(target_time=pd.to_datetime(sums.target_time))


def with_reference(accuracy: Accuracy, name: str) -> tuple[Comparison, pd.DataFrame, int | None]:
    """With its `paired_sums`. A large job is compared on a sample of its series, and then their count is given."""
    session, cells = accuracy.session, accuracy.cells(window_start(accuracy))
    ids = pd.Index(bulk.fetch(session, session.select("series", "series_id")).series_id)
    count, conditions = min(max(1, _ROWS_ON_A_PAGE // max(len(cells), 1)), _MOST_SAMPLED), []
    if count < len(ids):
        conditions = [
            session["forecast_vs_reference"].c.series_id.in_(ids[sample_positions(ids, count)].tolist())
        ]
    sums = _reference_sums(accuracy, name, cells, *conditions)
    return Comparison.of(name, sums, accuracy.periods), sums, count if conditions else None


def reference_accuracy(accuracy: Accuracy, name: str, first: pd.Timestamp) -> pd.DataFrame:
    """For the `accuracy` table: a reference's figures for the periods from `first` on, in all and by step."""
    if (sums := _reference_sums(accuracy, name, accuracy.cells(first))).empty:
        return pd.DataFrame()
    by_step = sums.groupby("step")[list(PAIRED_SUMS)].sum()
    found = paired_figures(pd.concat([by_step.sum().to_frame().T, by_step]))
    rows = found.assign(step=pd.array([None, *by_step.index], "Int64"))
    rows = rows.melt(["step", "points"], list(_METRICS), "metric")
    return rows.assign(metric=rows.metric.map(_METRICS) + f":{name}")


def with_job(accuracy: Accuracy, other: Session, first: pd.Timestamp) -> pd.DataFrame:
    """The `paired_sums` of two jobs, which may be in different stores. The actuals are the first job's."""
    session, stored, key = accuracy.session, accuracy.periods.stored, ["series_id", "step"]
    theirs = set(map(pd.Timestamp, other.connection.scalars(runs.published(other, "origin"))))
    cells, parts = accuracy.cells(first), []
    for origin, own in cells[cells.origin.isin(theirs)].groupby("origin"):
        view, span = (
            session["forecast_vs_actual"].c,
            (stored(own.target_time.min()), stored(own.target_time.max())),
        )
        query = session.select("forecast_vs_actual", *key, "forecast", "actual", origin=stored(origin))
        is_open = (view.method != "closed") | (view.actual != 0)
        rows = bulk.fetch(session, query.where(view.target_time.between(*span), is_open))
        query = other.select("forecasts", *key, "forecast", origin=stored(origin))
        others = bulk.fetch(other, query.where(other["forecasts"].c.target_time.between(*span)))
        if len(rows) and len(others):
            rows = rows.merge(others.rename(columns={"forecast": "other"}), on=key)
            parts.append(
                paired_sums(rows.assign(target_time=rows.step.map(own.set_index("step").target_time)))
            )
    return pd.concat(parts) if parts else pd.DataFrame(columns=["target_time", "step", *PAIRED_SUMS])
