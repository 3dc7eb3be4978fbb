"""What a job's page shows. Each query reads a bounded part of an index, however many series and runs there are."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import sqlalchemy as sa

from forecasting_lib.config import Job
from forecasting_lib.drift.metric import MEANINGS, STATUSES
from forecasting_lib.evaluation.published import Accuracy, Ranking
from forecasting_lib.monitor.charts import Chart, chart
from forecasting_lib.monitor.labels import SCORE_METRICS, feature_label, metric_label
from forecasting_lib.monitor.status import Status
from forecasting_lib.periods import Periods
from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import Session

_RUNS_CHARTED, _RUNS_LISTED, _MATCHES, _WORST, _FEATURES = 90, 30, 20, 10, 12
_NOT_SCORED = "This appears once a forecast has met its actuals."


@dataclass(frozen=True)
class Sections:
    """`history` and `findings` are always there. The rest needs a published run."""

    job: Job
    session: Session
    status: Status

    def _rows(self, query: sa.Select[Any]) -> list[sa.Row[Any]]:
        return list(self.session.connection.execute(query))

    @property
    def _origin(self) -> Any:
        assert self.status.run
        return self.status.run.origin

    @property
    def _periods(self) -> Periods:
        assert self.status.periods
        return self.status.periods

    @property
    def _zone(self) -> str | None:
        """Of the clock that times of day are shown on."""
        return self.job.timezone if self._periods.intraday else None

    @cached_property
    def _accuracy(self) -> Accuracy:
        return Accuracy(self.job, self.session, self._periods, pd.Timestamp(self._origin))

    @cached_property
    def worst(self) -> Ranking | None:
        return self._accuracy.worst_series(_WORST)

    def history(self) -> list[sa.Row[Any]]:
        columns = (
            "origin",
            "status",
            "decision",
            "reason",
            "failed_step",
            "drift",
            "started_at",
            "finished_at",
        )
        return self._rows(runs.attempts(self.session, *columns).limit(_RUNS_LISTED))

    def findings(self) -> list[sa.Row[Any]]:
        return sorted(self.status.findings, key=lambda row: (row.passed, row.severity, row.number))

    def matches(self, text: str, count: int = _MATCHES) -> list[str]:
        """The series whose id has this text in it, whatever its case, accents or escapes. The closest comes first."""
        series = self.session.select("series", "series_id").order_by("series_id")
        if not text:
            return [row.series_id for row in self._rows(series.limit(count))]
        # SQL's own case folding differs between databases, and SQLite's knows only ASCII.
        wanted = _folded(text)
        found = [name for name in bulk.fetch(self.session, series).series_id if wanted in _folded(name)]
        return sorted(found, key=lambda name: (name != text, _folded(name) != wanted))[:count]

    def series_chart(self, series: str) -> Chart:
        session, periods, horizon = self.session, self._periods, self.job.horizon
        origin, back = pd.Timestamp(self._origin), min(max(4 * horizon, 60), 600)
        grid = periods.between(periods.shift(origin, -back), periods.shift(origin, horizon))
        times, key = list(map(periods.stored, grid)), session["forecasts"].c
        actuals = session.frame(
            session.select("actuals", "time", "value", series_id=series).where(
                session["actuals"].c.time.between(times[0], times[-1])
            )
        )
        query = session.select(
            "forecasts", "target_time", "origin", "step", "forecast", "p10", "p90", "method", series_id=series
        )
        # Naming the origins and the targets finds each row by its key, however many runs the store holds.
        reaching = session["runs"].c.origin.between(
            periods.stored(periods.shift(grid[0], -horizon)), self._origin
        )
        origins = runs.published(session, "origin").where(reaching)
        forecasts = session.frame(query.where(key.origin.in_(origins), key.target_time.in_(times)))
        forecasts = forecasts.set_index("target_time")
        current = forecasts[forecasts.origin == self._origin]
        earlier = forecasts[
            (forecasts.origin < self._origin) & (forecasts.index <= self._origin)
        ].sort_values("step")
        earlier = earlier.forecast.groupby(level=0)
        lines = {
            "p90": current.p90,
            "p10": current.p10,
            "Earliest forecast": earlier.last()[earlier.size() > 1],
            "Last forecast": earlier.first(),
            "Actual": actuals.set_index("time").value,
            "Forecast": current.forecast,
        }
        table = pd.DataFrame({name: _dated(line) for name, line in lines.items()}, grid)
        styles = {
            "p90": "band",
            "p10": "band",
            "Earliest forecast": "violet dashed",
            "Last forecast": "orange",
            "Actual": "ink",
            "Forecast": "blue",
        }
        fallbacks = ", ".join(sorted(set(current.method) - {"forest"}))
        title = f"{series} ({fallbacks})" if fallbacks else series
        return chart(
            title,
            table.loc[table.first_valid_index() :],
            f"Time ({self._zone})" if self._zone else "Date",
            self.job.columns.target,
            styles,
            zone=self._zone,
            empty="It has no recent rows.",
        )

    def accuracy_charts(self) -> list[Chart]:
        dated = self._accuracy.by_date(self._accuracy.sums(self._accuracy.chart_start))
        errors = pd.DataFrame({"Forecast": dated.wape, "Seasonal naive": dated.naive_wape})
        styles = {"Forecast": "blue", "Seasonal naive": "grey", "Aim": "grey dashed"}
        date, error = "Date that was forecast", "Error (WAPE)"
        return [
            chart(title, lines, x, y, styles, percent=True, zero=True, empty=_NOT_SCORED)
            for title, lines, x, y in (
                ("Error over time", errors, date, error),
                ("Error by step", self._accuracy.by_step().wape.to_frame("Forecast"), "Periods ahead", error),
                ("Bias", _with_aim(dated.bias, 0), date, "Forecast above actuals"),
                ("Coverage", _with_aim(dated.coverage, 0.8), date, "Actuals inside p10–p90"),
            )
        ]

    @cached_property
    def _drift(self) -> pd.DataFrame:
        session, table = self.session, self.session["drift_metrics"].c
        origins = runs.published(session, "origin").where(session["runs"].c.origin <= self._origin)
        oldest = self._rows(origins.limit(_RUNS_CHARTED))[-1].origin
        query = session.select(
            "drift_metrics", "origin", "metric", "value", "threshold", "status", series_id=None
        )
        return session.frame(query.where(table.origin.between(oldest, self._origin)))

    def drift_chart(self) -> Chart:
        colours = {"bias_high": "blue", "bias_low": "violet", "error": "orange"}
        rows = self._drift[self._drift.metric.isin(colours)]
        shares = rows.assign(share=rows.value / rows.threshold).pivot(
            index="origin", columns="metric", values="share"
        )
        lines = (
            _dated(shares).reindex(columns=list(colours)).rename(columns=metric_label).assign(Threshold=1.0)
        )
        styles = dict(zip(lines, (*colours.values(), "red dashed"), strict=True))
        axis = f"Origin ({self._zone})" if self._zone else "Origin"
        options = {"zero": True, "percent": True, "zone": self._zone, "empty": _NOT_SCORED}
        return chart("Drift against its threshold", lines, axis, "Share of the threshold", styles, **options)

    def drift_metrics(self) -> list[dict[str, Any]]:
        rows = self._drift[self._drift.origin == self._origin].to_dict("records")
        order = list(MEANINGS)
        rows = [row | {"kind": row["metric"].partition(" ")[0]} for row in rows]
        rows.sort(key=lambda row: (-STATUSES.index(row["status"]), order.index(row["kind"]), row["metric"]))
        return [
            row
            | {"label": metric_label(row["metric"]), "meaning": MEANINGS[row["kind"]]}
            | {"share": row["kind"] not in SCORE_METRICS}
            for row in rows
        ]

    def drifting_series(self) -> list[dict[str, Any]]:
        assert self.status.run
        return [series for series in self.status.run.state.get("worst", []) if series["drifting"]][:_WORST]

    def search(self) -> tuple[sa.Row[Any] | None, list[Chart]]:
        """The latest search, and how each of its stages converged."""
        session = self.session
        query = runs.published(
            session, "origin", "reason", "params", "incumbent_loss", "challenger_loss", decision="search"
        )
        if (run := session.first(query.where(session["runs"].c.origin <= self._origin))) is None:
            return None, []
        trials = session.frame(session.select("search_trials", "stage", "number", "loss", origin=run.origin))
        charts = []
        for stage, own in trials.sort_values("number").groupby("stage"):
            losses = own.set_index(own.number + 1).loss.astype(float)
            lines = pd.DataFrame({"Candidate": losses, "Best so far": losses.cummin()})
            charts.append(
                chart(
                    f"{str(stage).capitalize()} stage",
                    lines,
                    "Trial",
                    "Loss",
                    {"Candidate": "grey dots", "Best so far": "blue"},
                )
            )
        return run, charts

    def importance(self) -> list[tuple[str, float]]:
        """Features that share a label count together."""
        query = self.session.select("feature_importance", "feature", "importance", origin=self._origin)
        rows, columns = self.session.frame(query), self.job.columns.covariates
        shares = rows.importance.astype(float).groupby(
            [feature_label(name, columns) for name in rows.feature]
        )
        return list(shares.sum().nlargest(_FEATURES).items()) if len(rows) else []


def _folded(text: str) -> str:
    plain = text.replace("\\", "").strip().casefold()
    if plain.isascii():
        return plain
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(letter)
    )


def _with_aim(values: pd.Series, aim: float) -> pd.DataFrame:
    return pd.DataFrame({"Forecast": values, "Aim": aim}, values.dropna().index)


def _dated(rows: pd.DataFrame | pd.Series) -> Any:
    return rows.set_axis(pd.DatetimeIndex([pd.Timestamp(time) for time in rows.index]))
