"""Charts and tables of explanations, comparisons and backtests."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from forecasting_lib.config import Job
from forecasting_lib.evaluation import rivals
from forecasting_lib.evaluation.backtests import Backtest
from forecasting_lib.evaluation.comparisons import PAIRED_SUMS, paired_figures
from forecasting_lib.evaluation.published import Accuracy
from forecasting_lib.monitor.charts import Chart, chart
from forecasting_lib.periods import Periods
from forecasting_lib.store.database import Session

_LISTED = 20  # rows of a table
_OVERRIDDEN_ROWS = 200_000  # with more, their results take too long to sum for a page
_CHARTED = 4  # series of a backtest


def _time_axis(periods: Periods) -> dict[str, Any]:
    return (
        {"x": f"Time ({periods.timezone})", "zone": periods.timezone} if periods.intraday else {"x": "Date"}
    )


def explanation_chart(job: Job, periods: Periods, rows: pd.DataFrame) -> Chart:
    """Of one series' rows from `explain`."""
    parts = rows.pivot_table("value", pd.to_datetime(rows.target_time), "component", "sum", sort=False)
    parts = parts[sorted(parts, key=lambda name: (name != "level", -parts[name].abs().sum()))]
    total = "Forecast" if "Forecast" not in parts else "Forecast (total)"
    lines = pd.concat([parts.sum(axis=1).rename(total), parts], axis=1)
    title, styles = f"Why: {rows.series_id.iloc[0]}", {total: "blue", "level": "ink dashed"}
    colours = ("orange", "violet", "teal", "green", "red", "grey")
    for place, name in enumerate(name for name in parts if name != "level"):
        styles[name] = colours[place % len(colours)] + " dashed" * (place >= len(colours))
    return chart(title, lines, y=job.columns.target, styles=styles, zero=True, **_time_axis(periods))


def comparison_charts(name: str, sums: pd.DataFrame, periods: Periods) -> list[Chart]:
    """From `paired_sums`."""
    dates = periods.local(pd.DatetimeIndex(sums.target_time)).normalize()
    charts, styles = [], {"Forecast": "blue", name: "orange"}
    for title, key, x in (
        ("over time", dates, "Date that was forecast"),
        ("by step", "step", "Periods ahead"),
    ):
        found = paired_figures(sums.groupby(key)[list(PAIRED_SUMS)].sum().astype(float))
        lines = found[["wape", "other_wape"]].set_axis(["Forecast", name], axis=1)
        charts.append(
            chart(f"Beside {name}, {title}", lines, x, "Error (WAPE)", styles, percent=True, zero=True)
        )
    return charts if len(sums) else []


@dataclass(frozen=True)
class Planning:
    """The parts of a job's page, at one published origin."""

    job: Job
    session: Session
    periods: Periods
    origin: Any

    def explanations(self, series: list[str]) -> dict[str, Chart]:
        """Of those of these series that the run explained."""
        query = self.session.select("forecast_components", origin=self.origin)
        rows = self.session.frame(query.where(self.session["forecast_components"].c.series_id.in_(series)))
        return {
            str(name): explanation_chart(self.job, self.periods, own)
            for name, own in rows.groupby("series_id")
        }

    def references(self) -> list[dict[str, Any]]:
        accuracy, shown = Accuracy(self.job, self.session, self.periods, pd.Timestamp(self.origin)), []
        for name in self.job.references:
            found, sums, sample = rivals.with_reference(accuracy, name)
            shown.append(
                {"found": found, "charts": comparison_charts(name, sums, self.periods), "sample": sample}
            )
        return shown

    def calendar_totals(self) -> list[Any]:
        """Of the whole job: the first few of each span."""
        if not self.job.totals.calendar:
            return []
        level = "all" if self.job.columns.series or self.job.columns.static else "series"
        rows = self.session.frame(self.session.select("calendar_totals", origin=self.origin, level=level))
        rows = rows.sort_values("first_time").groupby("span").head(3)
        return list(rows.sort_values(["span", "first_time"], key=self._in_order).itertuples())

    def _in_order(self, column: pd.Series) -> pd.Series:
        return (
            column.map(["day", "week", "month", "quarter", "year"].index) if column.name == "span" else column
        )

    def overrides(self) -> list[dict[str, Any]]:
        """Those that this run applied, and then the latest ones that have met their actuals."""
        if not self.job.overrides:
            return []
        session, key = self.session, ["override", "who", "why"]
        applied = session.frame(
            session.select("overrides", *key, origin=self.origin).distinct().limit(_LISTED)
        )
        results = session.select("override_results").order_by(
            session["override_results"].c.first_origin.desc()
        )
        if session.first(session.select("overrides", "job").offset(_OVERRIDDEN_ROWS)):
            results = results.where(sa.false())
        rows = applied.assign(applied=True).merge(session.frame(results), "outer", key)
        rows = rows.sort_values(["applied", "first_origin"], ascending=False).head(_LISTED).astype(object)
        return rows.where(rows.notna(), None).to_dict("records")


def backtest_sections(found: Backtest) -> dict[str, Any]:
    """What the backtest's template shows."""
    periods, job, by_origin, by_step = found.panel.periods, found.job, found.by("origin"), found.by("step")
    styles, charts = {"Forecast": "blue", "Aim": "grey dashed"}, []
    for name, label, aim in (
        ("wape", "Error (WAPE)", None),
        ("bias", "Bias", 0),
        ("coverage", "Inside p10–p90", 0.8),
    ):
        for what, figures, axis in (
            ("origin", by_origin, _time_axis(periods)),
            ("step", by_step, {"x": "Periods ahead"}),
        ):
            lines = figures[name].to_frame("Forecast").assign(Aim=aim)
            charts.append(
                chart(f"{label} by {what}", lines, y=label, styles=styles, percent=True, zero=True, **axis)
            )
    tables = {
        "series": found.by("series_id"),
        **{"/".join(group): found.by(*group) for group in found.groups},
    }
    tables = {name: table.sort_values("share", ascending=False) for name, table in tables.items()}
    return {
        "charts": charts,
        "series_charts": [_series_chart(found, name) for name in tables["series"].index[:_CHARTED]],
        "tables": {name: (table.head(_LISTED), len(table)) for name, table in tables.items()},
        "references": [
            {"found": each, "charts": comparison_charts(each.other, found.paired(each.other), periods)}
            for each in found.comparisons
        ],
        "periods": periods,
        "job": job,
    }


def _series_chart(found: Backtest, series: str) -> Chart:
    """Each period has the forecast of the last origin before it."""
    rows = found.rows[found.rows.series_id == series].drop_duplicates("target_time", keep="last")
    names = {"p90": "p90", "p10": "p10", "actual": "Actual", "forecast": "Forecast"}
    lines = rows.set_index("target_time")[list(names)].rename(columns=names)
    lines = lines.reindex(found.panel.periods.between(lines.index.min(), lines.index.max()))
    styles = {"p90": "band", "p10": "band", "Actual": "ink", "Forecast": "blue"}
    return chart(series, lines, y=found.job.columns.target, styles=styles, **_time_axis(found.panel.periods))
