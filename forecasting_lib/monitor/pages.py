"""Whole pages. Each carries its own scripts and styles, so it loads nothing else."""

import base64
import hashlib
import io
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import jinja2
import pandas as pd
from markupsafe import Markup

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError, ForecastError
from forecasting_lib.evaluation.backtests import Backtest
from forecasting_lib.evaluation.published import window_in_words
from forecasting_lib.evaluation.scores import percent
from forecasting_lib.monitor.advice import Door
from forecasting_lib.monitor.charts import chart
from forecasting_lib.monitor.planning import Planning, backtest_sections, explanation_chart
from forecasting_lib.monitor.sections import Sections
from forecasting_lib.monitor.status import STATES, Status, lost_file, read_status, status_of, unusable
from forecasting_lib.periods import Periods
from forecasting_lib.store import runs
from forecasting_lib.store.database import EmptyStore, Session, Store
from forecasting_lib.store.exports import export_table, write_table

if TYPE_CHECKING:
    from forecasting_lib.pipeline.comparison import Comparison

_HERE = Path(__file__).parent
_SERIES_IN_A_REPORT, _ROWS_IN_A_REPORT = 40, 20_000


def _number(value: float | None) -> str:
    if value is None or value != value:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _clock(time: datetime, zone: str) -> str:
    """A time that is stored in UTC."""
    return f"{time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}"


@cache
def _templates() -> jinja2.Environment:
    def static(*names: str) -> Markup:
        return Markup("\n".join((_HERE / "static" / name).read_text("utf-8") for name in names))

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = static("uplot/uPlot.iife.min.js", "page.js")
    templates.globals |= {
        "window": window_in_words,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "style": static("uplot/uPlot.min.css", "page.css"),
    }
    templates.filters |= {
        "number": _number,
        "percent": percent,
        "clock": _clock,
    }
    return templates


def _render(name: str, **values: Any) -> str:
    return _templates().get_template(name).render(now=datetime.now(UTC), **values)


def overview_page(statuses: Sequence[Status], base: str) -> str:
    """`base` is the path that Airflow is served under."""
    return _render(
        "overview.html",
        statuses=sorted(statuses, key=lambda status: (STATES.index(status.state), status.job)),
        base=base,
    )


def status_page(status: Status) -> str:
    return _render("job.html", status=status)


def _job_page(job: Job, sections: Sections, wanted: str, charts: int, **values: Any) -> str:
    """With charts of the wanted series, the worst ones, and then others, up to their count."""
    matches, names = [], []
    if sections.status.run:
        matches = sections.matches(wanted) if wanted else []
        worst = sections.worst.series.index if sections.worst else ()
        drifting = [series["series_id"] for series in sections.drifting_series()]
        names = list(dict.fromkeys([*matches[:1], *worst, *drifting, *sections.matches("", charts)]))
    charted = {name: sections.series_chart(name) for name in names[:charts]}
    shown = {"status": sections.status, "sections": sections, "charted": charted, "matches": matches}
    if run := sections.status.run:
        assert sections.status.periods
        planning = Planning(job, sections.session, sections.status.periods, run.origin)
        values |= {"planning": planning, "explained": planning.explanations(list(charted))}
    return _render("job.html", job=job, wanted=wanted, **shown, **values)


def job_page(
    job: Job, download: str, wanted: str = "", airflow_run_id: str | None = None, *, has_run: bool = False
) -> str:
    """As Airflow shows it. `download` is the address of the forecast's file."""
    try:
        with Store.of(job).reading() as session:
            sections = Sections(job, session, read_status(job, session, airflow_run_id))
            return _job_page(job, sections, wanted, 1, download=download, live=True)
    except EmptyStore:
        return status_page(status_of(job, airflow_run_id=airflow_run_id, has_run=has_run))
    except ForecastError as error:
        return status_page(unusable(job.name, "unreachable", error))


def _door(session: Session) -> Door:
    last = session.first(runs.attempts(session, "airflow_run_id"))
    return "airflow" if last and last.airflow_run_id else "cli"


def report_page(job: Job, series: str | None = None) -> str:
    """One file, which holds the charts of several series and, unless it is large, the forecast itself."""
    if lost := lost_file(job):
        raise EmptyStore(lost)
    with Store.of(job).reading() as session:
        status = read_status(job, session, door=_door(session))
        sections, download = Sections(job, session, status), None
        if series and status.run and not sections.matches(series):
            raise ConfigError(f"--series: no series has {series!r} in its id.")
        if status.run and status.run.series * job.horizon <= _ROWS_IN_A_REPORT:
            rows = io.BytesIO()
            write_table(export_table(session, "forecasts", origin=status.run.origin), rows, "csv")
            download = f"data:text/csv;base64,{base64.b64encode(rows.getvalue()).decode()}"
        return _job_page(job, sections, series or "", _SERIES_IN_A_REPORT, download=download, live=False)


def backtest_page(found: Backtest) -> str:
    return _render("backtest.html", found=found, **backtest_sections(found))


def explanation_page(job: Job, periods: Periods, rows: pd.DataFrame) -> str:
    """Of rows from `explain`."""
    charts = [explanation_chart(job, periods, own) for _, own in rows.groupby("series_id", sort=False)]
    return _render("explanation.html", job=job, charts=charts)


def tuning_page(job: Job, found: Comparison) -> str:
    charts = [
        chart(f"Convergence: {stage} stage", curves, "Trial", "Best loss so far")
        for stage, curves in found.convergence.items()
    ]
    charts.append(
        chart(
            "Error against tree count", found.by_tree_count.to_frame("Best params"), "Trees", "Held-out loss"
        )
    )
    styles = {"actual": "ink", "forecast": "blue"}
    charts.append(
        chart(
            "Forecast over actual, on held-out dates",
            found.held_out,
            "Date",
            f"{job.columns.target}, summed",
            styles,
        )
    )
    return _render("tuning.html", job=job, found=found, charts=charts)
