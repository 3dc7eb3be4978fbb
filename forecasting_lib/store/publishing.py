"""Writing a run's rows in place of an earlier run's of the same origin."""

from collections.abc import Iterable
from datetime import date, timedelta

import pandas as pd

from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import Session

BY_ORIGIN = (
    "forecasts",
    "forecast_quantiles",
    "forecast_totals",
    "forecast_total_quantiles",
    "calendar_totals",
    "calendar_total_quantiles",
    "forecast_components",
    "overrides",
    "accuracy",
    "drift_metrics",
    "search_trials",
    "members",
    "feature_importance",
)


def remove_origin(session: Session, origin: date, status: str) -> bool:
    """Delete an origin's rows, and give its run this status. False if none is published."""
    if earlier := session.first(runs.published(session, "run_id", origin=origin)):
        session.update("runs", {"status": status}, run_id=earlier.run_id)
        session.delete("validation_results", run_id=earlier.run_id)
        for name in BY_ORIGIN:
            session.delete(name, origin=origin)
    return earlier is not None


def replace_origin(
    session: Session, origin: date, tables: Iterable[tuple[str, pd.DataFrame]], intraday: bool
) -> None:
    """`tables` has names with rows, and may give one table's in several pieces."""
    remove_origin(session, origin, "replaced")
    for name, rows in tables:
        bulk.insert(session, name, rows.assign(origin=pd.Timestamp(origin)), intraday)


def keep_only_notable_series_rows(session: Session, origin: date) -> None:
    """For an origin that is not the newest. Otherwise these tables would grow with the series each day."""
    session.delete("forecast_components", origin=origin)
    session.delete("accuracy", session["accuracy"].c.series_id.is_not(None), origin=origin)
    session.delete(
        "drift_metrics", session["drift_metrics"].c.series_id.is_not(None), origin=origin, status="ok"
    )


def apply_retention(session: Session, newest: date, days: int, pinned: date | None) -> None:
    """Remove the runs whose origin is more than `days` before the newest. Actuals and a pinned run's record stay."""
    oldest = newest - timedelta(days)
    for name in (*BY_ORIGIN, "validation_results", "reference_forecasts"):
        session.delete(name, session[name].c.origin < oldest)
    origin = session["runs"].c.origin
    session.delete("runs", origin < oldest, origin != (pinned or oldest))
