"""Holding a forecast back before it is published."""

import numpy as np
import pandas as pd

from forecasting_lib.ensemble.forecast import METHODS, Forecast
from forecasting_lib.panel import Panel
from forecasting_lib.pipeline.run import Run
from forecasting_lib.store import bulk
from forecasting_lib.validation.findings import Finding
from forecasting_lib.validation.forecast_moves import describe_unexplained_move

_SAMPLE = 500  # series: enough for a move of the whole job, and quick to read


def check_forecast(run: Run, panel: Panel, forecast: Forecast) -> list[Finding]:
    """Against the latest earlier one. There is no finding if there is none of those in this unit."""
    panel, periods = panel.sample(_SAMPLE), panel.periods
    with run.store.reading() as session:
        last = session.first(run.comparable(session, "origin"))
        if last is None or (place := panel.times.get_indexer([pd.Timestamp(last.origin)])[0]) < 0:
            return []
        table, targets = session["forecasts"].c, panel.times[place + 1 : place + 1 + panel.horizon]
        query = session.select("forecasts", "series_id", "step", "forecast", origin=last.origin)
        query = query.where(table.target_time.in_(list(map(periods.stored, targets))))
        rows = bulk.fetch(session, query.where(table.series_id.in_(panel.ids.tolist())))
    previous = np.full((len(panel.ids), panel.horizon), np.nan)
    previous[panel.ids.get_indexer(rows.series_id), rows.step.to_numpy(int) - 1] = rows.forecast
    # A forecast from earlier years has its precedent, and an omitted one is not published.
    is_exempt = np.isin(forecast.method, [METHODS.index("last_years"), METHODS.index("omitted")])
    means = np.where(is_exempt, np.nan, forecast.prediction.mean).reshape(-1, panel.horizon)
    means = pd.DataFrame(means, forecast.attributes.index)
    problem = describe_unexplained_move(
        panel, means.reindex(panel.ids).to_numpy(), previous, panel.length - 1 - place
    )
    accepted = "forecast_jump" in {*run.ticket.accept, *run.job.validation.accept}
    return [
        Finding("forecast_jump", "warning" if accepted else "error", not problem, int(bool(problem)), problem)
    ]
