"""The first schema. The code reflects its tables from the database, so migrations alone define them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0001", None

# Without a zone, so that no client can shift a daily time to the day before.
TIME = sa.TIMESTAMP()
# Compared byte by byte, which is quicker, and the same order in every database.
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NUMBER: sa.Double[float] = sa.Double()


def key(name: str, kind: Any, comment: str) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False, comment=comment)


def required(name: str, kind: Any, comment: str) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, comment=comment)


def optional(name: str, kind: Any, comment: str) -> sa.Column[Any]:
    return sa.Column(name, kind, comment=comment)


def table(name: str, comment: str, *parts: Any, keyed: bool = True) -> None:
    op.create_table(name, *parts, comment=comment, sqlite_with_rowid=not keyed)


JOB = ("job", NAME, "The job's name.")
ORIGIN = ("origin", TIME, "The last period whose actuals the run saw.")
SERIES = ("series_id", NAME, "The series: its key columns, joined by /.")
TARGET = ("target_time", TIME, "The period that is forecast: a date, or UTC for finer data.")
QUANTILE = ("quantile", NUMBER, "Between 0 and 1.")
METRIC = ("metric", NAME, "What is measured.")
TOTAL = (
    JOB,
    ORIGIN,
    ("level", NAME, "series, all, or the columns that make the group."),
    ("group_id", NAME, "The series or the group."),
    ("first_time", TIME, "The first period in the sum."),
    ("periods", sa.Integer, "How many periods are summed."),
)


def predicted() -> list[sa.Column[Any]]:
    return [
        required("forecast", NUMBER, "The expected value. It adds up."),
        required("p10", NUMBER, "One actual in ten falls below this. Do not sum it."),
        required("p50", NUMBER, "The median. Do not sum it."),
        required("p90", NUMBER, "One actual in ten falls above this. Do not sum it."),
    ]


def _facts() -> None:
    table(
        "forecasts",
        "One series' forecast of one period, from one origin.",
        *(required(*column) for column in (JOB, SERIES, ORIGIN, TARGET)),
        required("step", sa.Integer, "Periods from the origin to the target."),
        *predicted(),
        required("method", sa.Text, "forest, or the fallback that stood in for it."),
        required("target_date", sa.Date, "The target's date in the job's time zone."),
        optional("target_local", TIME, "The target on the local clock, for data finer than daily."),
        sa.PrimaryKeyConstraint("job", "origin", "target_time", "series_id"),
    )
    table(
        "forecast_quantiles",
        "A further quantile of a forecast.",
        *(key(*column) for column in (JOB, ORIGIN, SERIES, TARGET, QUANTILE)),
        required("value", NUMBER, "The forecast at that quantile."),
    )
    table(
        "forecast_totals",
        "The forecast of a sum over periods, series or both.",
        *(key(*column) for column in TOTAL),
        required("last_time", TIME, "The last period in the sum."),
        *predicted(),
    )
    table(
        "forecast_total_quantiles",
        "A further quantile of a total.",
        *(key(*column) for column in (*TOTAL, QUANTILE)),
        required("value", NUMBER, "The total at that quantile."),
    )
    table(
        "actuals",
        "What was ingested and accepted.",
        key(*JOB),
        key(*SERIES),
        key("time", TIME, "The period: a date, or UTC for finer data."),
        required("value", NUMBER, "The actual."),
    )
    table(
        "series",
        "A series, as of the job's newest origin.",
        key(*JOB),
        key(*SERIES),
        *(optional(f"key_{n}", sa.Text, f"The value of series column {n}.") for n in range(1, 5)),
        required("attributes", sa.JSON, "All series and static columns, by name."),
        required("state", sa.Text, "active, new, stale or retired."),
        required("first_time", TIME, "The period of its first actual."),
        required("last_time", TIME, "The period of its last actual."),
    )


def _records() -> None:
    table(
        "jobs",
        "A job that has run in this store.",
        key(*JOB),
        optional("latest_origin", TIME, "The newest published origin."),
        optional("pinned_origin", TIME, "The run whose params the job is pinned to."),
        optional("history", sa.JSON, "Internal: which copy of the sources is accepted."),
        required("history_version", sa.Integer, "Internal: counts the changes of history."),
    )
    table(
        "actual_checksums",
        "Internal: tells which periods of actuals need writing again.",
        key(*JOB),
        key("time", TIME, "The period."),
        required("checksum", sa.BigInteger, "Of its series and values."),
    )
    table(
        "runs",
        "One attempt.",
        key("run_id", NAME, "Unique, and ordered by start."),
        required(*JOB),
        optional(*ORIGIN),
        required("status", sa.Text, "running, published, replaced, skipped or failed."),
        optional("decision", sa.Text, "search or reuse."),
        optional("reason", sa.Text, "Why, in words; for a failed run, the cause."),
        optional("failed_step", sa.Text, "Where a failed run stopped."),
        optional("drift", sa.Text, "The worst job-level drift status: ok, warn or alert."),
        optional("series", sa.Integer, "How many series were forecast."),
        optional("params", sa.JSON, "The forest's params."),
        optional("incumbent_loss", NUMBER, "After a search: on the latest dates, which it never saw."),
        optional("challenger_loss", NUMBER, "The same, for the search's winner."),
        required("started_at", TIME, "UTC."),
        optional("finished_at", TIME, "UTC."),
        optional("timings", sa.JSON, "Seconds by step."),
        optional("versions", sa.JSON, "Of the package and its main libraries."),
        optional("airflow_run_id", sa.Text, "The DAG run, if there was one."),
        optional("state", sa.JSON, "Internal: what the next run starts from."),
    )
    op.create_index("runs_by_origin", "runs", ["job", "origin"])
    op.create_index("runs_by_start", "runs", ["job", "run_id"])
    published: dict[str, Any] = dict.fromkeys(
        ["sqlite_where", "postgresql_where"], sa.text("status = 'published'")
    )
    op.create_index("runs_published_once", "runs", ["job", "origin"], unique=True, **published)
    table(
        "accuracy",
        "Earlier forecasts against the actuals that were new at an origin.",
        required(*JOB),
        required(*ORIGIN),
        optional("series_id", NAME, "NULL for the whole job."),
        optional("step", sa.Integer, "NULL for all steps together."),
        required(*METRIC),
        optional("value", NUMBER, "NULL where it is undefined."),
        required("points", sa.Integer, "How many forecasts were scored."),
        keyed=False,
    )
    table(
        "drift_metrics",
        "A drift statistic against its threshold.",
        required(*JOB),
        required(*ORIGIN),
        optional("series_id", NAME, "NULL for the whole job."),
        required(*METRIC),
        required("value", NUMBER, "The statistic."),
        required("threshold", NUMBER, "Where it stops being acceptable."),
        required("status", sa.Text, "ok, warn or alert."),
        keyed=False,
    )
    for name, more in (("accuracy", [sa.text("coalesce(step, 0)")]), ("drift_metrics", [])):
        whole_job = sa.text("coalesce(series_id, '')")
        op.create_index(f"{name}_key", name, ["job", "origin", whole_job, "metric", *more], unique=True)
        op.create_index(f"{name}_by_series", name, ["job", "series_id", "origin"])
    table(
        "validation_results",
        "One check of one attempt.",
        required(*JOB),
        optional(*ORIGIN),
        key("run_id", NAME, "The attempt."),
        key("number", sa.Integer, "The check's place in the suite."),
        required("check_name", sa.Text, "What was checked."),
        required("severity", sa.Text, "error, warning or info."),
        required("passed", sa.Boolean, "Whether the data met it."),
        required("failures", sa.Integer, "How many rows did not; for info, how many it counts."),
        required("message", sa.Text, "What was found, and where."),
        required("examples", sa.JSON, "A few of the rows."),
    )
    table(
        "search_trials",
        "One candidate of a search.",
        key(*JOB),
        key(*ORIGIN),
        key("stage", NAME, "coarse or fine. Their losses are not comparable."),
        key("number", sa.Integer, "Its place in the stage."),
        required("iteration", sa.Integer, "The swarm's iteration."),
        required("params", sa.JSON, "The candidate."),
        optional("loss", NUMBER, "The mean over the folds; NULL if it failed."),
    )
    table(
        "feature_importance",
        "How much a run's forest used one feature.",
        key(*JOB),
        key(*ORIGIN),
        key("feature", NAME, "Its name."),
        required("importance", NUMBER, "Its share of the fall in squared error."),
    )


_TYPICAL_SIZES = (
    ("forecasts", "10000000 5000000 30000 1000 1"),
    ("actuals", "2000000 1000000 1000 1"),
    ("jobs", "2 1"),
)
_SAME_PERIOD = "a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time"
VIEWS = {
    "forecasts_latest": (
        "The forecasts from each job's newest published origin.",
        "SELECT f.* FROM jobs j CROSS JOIN forecasts f WHERE f.job = j.job AND f.origin = j.latest_origin",
    ),
    "forecast_vs_actual": (
        "A forecast beside its actual. The error columns can be summed.",
        f"""SELECT f.*, a.value AS actual, abs(a.value) AS absolute_actual, f.forecast - a.value AS error,
            abs(f.forecast - a.value) AS absolute_error,
            (f.forecast - a.value) * (f.forecast - a.value) AS squared_error,
            CASE WHEN a.value BETWEEN f.p10 AND f.p90 THEN 1 ELSE 0 END AS covered
        FROM forecasts f JOIN actuals a ON {_SAME_PERIOD}""",
    ),
    "timeline": (
        "One row per series and period: the actual, and the forecast of the last run before it.",
        # Going by `runs` finds each forecast by its key, and never reads those that a later run overtook.
        f"""SELECT a.job, a.series_id, a.time, a.value AS actual, f.origin, f.step, f.forecast, f.p10, f.p50, f.p90
        FROM actuals a LEFT JOIN forecasts f ON {_SAME_PERIOD} AND f.origin = (
            SELECT max(r.origin) FROM runs r WHERE r.job = a.job AND r.status = 'published' AND r.origin < a.time)
        UNION ALL
        SELECT f.job, f.series_id, f.target_time, NULL, f.origin, f.step, f.forecast, f.p10, f.p50, f.p90
        FROM (SELECT job, origin, lead(origin, 1, '9999-12-31') OVER (PARTITION BY job ORDER BY origin) AS next_origin
            FROM runs WHERE status = 'published') r CROSS JOIN forecasts f
        WHERE f.job = r.job AND f.origin = r.origin AND f.target_time <= r.next_origin
            AND NOT EXISTS (SELECT 1 FROM actuals a WHERE {_SAME_PERIOD})""",
    ),
}


def upgrade() -> None:
    _facts()
    _records()
    if op.get_bind().dialect.name == "sqlite":
        # With statistics, SQLite finds one series by skipping along the key. An index by series would make
        # each run rewrite several pages for every series.
        op.execute("ANALYZE sqlite_master")
        for name, rows_by_prefix in _TYPICAL_SIZES:
            op.execute(f"INSERT INTO sqlite_stat1 VALUES ('{name}', '{name}', '{rows_by_prefix}')")
    else:
        # PostgreSQL stores a repeated key once, so this index is small, and quick to add to.
        op.create_index("forecasts_by_series", "forecasts", ["series_id", "job"])
    for name, (comment, query) in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"COMMENT ON VIEW {name} IS $${comment}$$")
