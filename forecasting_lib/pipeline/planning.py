"""What a run publishes besides its forecast: overrides, references and explanations. None of them can stop it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from forecasting_lib.config import Job
from forecasting_lib.ensemble.forecast import METHODS, Forecast
from forecasting_lib.errors import DataError, ForecastError
from forecasting_lib.evaluation import rivals
from forecasting_lib.evaluation.published import Accuracy
from forecasting_lib.panel import Panel
from forecasting_lib.periods import Periods
from forecasting_lib.pipeline.run import Run
from forecasting_lib.planning.explanations import explain
from forecasting_lib.planning.fitted import Fitted, means
from forecasting_lib.planning.overrides import (
    Override,
    apply_overrides,
    matched_cells,
    overrides_finding,
    read_overrides,
)
from forecasting_lib.planning.references import at_origin, read_reference
from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import Session
from forecasting_lib.validation.findings import Finding

# The series that a run explains for the pages. `forecast explain` does any other.
_EXPLAINED = 12
_SHEET = TypeAdapter(list[Override])


def largest_series(forecast: Forecast) -> list[str]:
    return means(forecast).abs().sum(axis=1).nlargest(_EXPLAINED).index.tolist()


def largest_explained(fitted: Fitted) -> pd.DataFrame:
    """For `forecast_components`."""
    with suppress(
        DataError
    ):  # a forecast under usual covariates can be absurd where the published one is not
        if ids := largest_series(fitted.forecast):
            return explain(fitted, ids)
    return pd.DataFrame()


@dataclass
class Plans:
    """What the job's overrides and references hold now."""

    overrides: list[Override] | None = None  # None if they could not be read
    problems: dict[str, str] = field(default_factory=dict)  # of single overrides, by line
    references: dict[str, pd.DataFrame] = field(default_factory=dict)
    warnings: list[Finding] = field(default_factory=list)

    @classmethod
    def read(cls, job: Job, periods: Periods) -> Self:
        plans = cls()
        try:
            if job.overrides:
                plans.overrides, plans.problems = read_overrides(job, job.overrides, periods)
        except ForecastError as error:
            message = f"The overrides cannot be read, so those of the last run still hold. {error}"
            plans.warnings.append(Finding("overrides", "warning", False, 1, message))
        for name, source in job.references.items():
            try:
                plans.references[name] = read_reference(job, source, periods)
            except ForecastError as error:
                message = f"The reference {name} cannot be read. {error}"
                plans.warnings.append(Finding("references", "warning", False, 1, message))
        return plans

    @classmethod
    def check(cls, job: Job, panel: Panel) -> list[Finding]:
        """What a run at the panel's origin would say of them."""
        plans = cls.read(job, panel.periods)
        plans.problems |= matched_cells(plans.overrides or [], panel.attributes, panel.times[panel.length :])[
            1
        ]
        return plans.findings()

    def digest(self, job: Job) -> str:
        """Changes when a run at the same origin would publish something else. Empty for a job without plans."""
        parts = [f"{job.totals.calendar} {job.totals.year_starts}"] if job.totals.calendar else []
        parts += [f"{self.overrides} {self.problems}"] if job.overrides else []
        parts += [
            f"{name} {pd.util.hash_pandas_object(rows, index=False).sum()}"
            for name, rows in self.references.items()
        ]
        return " ".join(parts)

    def findings(self) -> list[Finding]:
        return [*self.warnings, *([] if self.overrides is None else [overrides_finding(self.problems)])]

    def keep_overridden_rows(self, session: Session, run: Run, forecast: Forecast, newest: bool) -> Forecast:
        """Return `forecast` with each omitted period that has an override published as closed."""
        is_omitted = (forecast.method == METHODS.index("omitted")).reshape(-1, len(forecast.times))
        if not (run.job.overrides and is_omitted.any()):
            return forecast
        is_overridden = np.zeros_like(is_omitted)
        overrides = self._in_force(session, run, newest)
        for series, steps, _ in matched_cells(overrides, forecast.attributes, forecast.times)[0]:
            is_overridden[np.ix_(series, steps)] = True
        return forecast.with_rows(is_omitted & is_overridden, "closed")

    def write(self, session: Session, run: Run, forecast: Forecast, periods: Periods, newest: bool) -> None:
        """In the transaction that publishes the run, once its forecasts and actuals are written."""
        if run.job.overrides:
            rows, unmatched = apply_overrides(self._in_force(session, run, newest), forecast, periods)
            self.problems |= unmatched
            bulk.insert(session, "overrides", rows.assign(origin=run.origin), periods.intraday)
        accuracy = Accuracy(run.job, session, periods, run.origin)
        previous = session.first(run.comparable(session, "origin"))
        for name, reference in self.references.items():
            if newest:
                session.delete("reference_forecasts", origin=run.stored_origin, reference=name)
            self._keep_reference(accuracy, run, name, reference, forecast)
            if previous:
                rows = rivals.reference_accuracy(
                    accuracy, name, periods.shift(pd.Timestamp(previous.origin), 1)
                )
                bulk.insert(session, "accuracy", rows.assign(origin=run.origin), periods.intraday)

    def _in_force(self, session: Session, run: Run, newest: bool) -> list[Override]:
        """An earlier origin that is run again gets the overrides of its own day, and none made with hindsight."""
        origin = session["override_sheets"].c.origin
        query = session.select("override_sheets", "content").where(origin <= run.stored_origin)
        kept = session.first(query.order_by(origin.desc()))
        if self.overrides is None or not newest:
            return _SHEET.validate_json(kept.content) if kept else []
        if (content := _SHEET.dump_json(self.overrides).decode()) != (kept and kept.content):
            session.delete("override_sheets", origin >= run.stored_origin)
            session.insert("override_sheets", origin=run.stored_origin, content=content)
        return self.overrides

    def _keep_reference(
        self, accuracy: Accuracy, run: Run, name: str, reference: pd.DataFrame, forecast: Forecast
    ) -> None:
        """Store its rows for this origin, and for recent ones that have none yet."""
        session, periods, horizon = accuracy.session, accuracy.periods, run.job.horizon
        origin, kept = session["runs"].c.origin, session["reference_forecasts"].c
        is_kept = (
            session.select("reference_forecasts", "job", reference=name).where(kept.origin == origin).exists()
        )
        first = periods.stored(periods.shift(rivals.window_start(accuracy), -horizon))
        query = runs.published(session, "origin").where(~is_kept, origin.between(first, run.stored_origin))
        if not reference.series_id.isin(forecast.attributes.index).any():
            message = f"The reference {name} has none of the job's series, such as {forecast.attributes.index[0]!r}."
            self.warnings.append(Finding("references", "warning", False, 1, message))
            return
        for lacking in map(pd.Timestamp, session.connection.scalars(query).all()):
            rows = at_origin(reference, lacking, periods.shift(lacking, horizon))
            rows = rows.sort_values(["target_time", "series_id"]).assign(reference=name)
            bulk.insert(session, "reference_forecasts", rows, periods.intraday)
