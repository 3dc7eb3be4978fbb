"""Calendar totals, explanations, references and overrides."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0005", "0004"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
TIME = sa.TIMESTAMP()
NUMBER: sa.Double[float] = sa.Double()

RUN = (("job", NAME, "The job's name."), ("origin", TIME, "The last period whose actuals the run saw."))
TARGET = ("target_time", TIME, "The period that is forecast: a date, or UTC for finer data.")
SERIES = ("series_id", NAME, "The series: its key columns, joined by /.")
TOTAL = (
    *RUN,
    ("span", NAME, "day, week, month, quarter or year."),
    ("level", NAME, "series, all, or the columns that make the group."),
    ("group_id", NAME, "The series or the group."),
    ("first_time", TIME, "The first period in the sum."),
)
_SAME_ROW = " AND ".join(f"{{0}}.{key} = f.{key}" for key in ("job", "origin", "target_time", "series_id"))
VIEWS = {
    "forecasts_final": (
        "The latest forecasts, with the planners' overrides laid over them.",
        f"""SELECT f.*, coalesce(o.final, f.forecast) AS final, o.who, o.why
        FROM forecasts_latest f LEFT JOIN overrides o ON {_SAME_ROW.format("o")}""",
    ),
    "override_results": (
        "Whether an override helped, over its rows that have met their actuals.",
        f"""SELECT o.job, o.override, o.who, o.why, min(o.origin) AS first_origin, count(*) AS points,
            sum(f.absolute_error) AS forecast_error, sum(abs(o.final - f.actual)) AS final_error,
            CASE WHEN sum(abs(o.final - f.actual)) < sum(f.absolute_error) THEN 1 ELSE 0 END AS helped
        FROM overrides o CROSS JOIN forecast_vs_actual f WHERE {_SAME_ROW.format("o")}
        GROUP BY o.job, o.override, o.who, o.why""",
    ),
    "forecast_vs_reference": (
        "A forecast and a reference's from the same origin, beside their actual. The error columns can be summed.",
        f"""SELECT r.job, r.reference, r.series_id, r.origin, r.target_time, f.step, f.actual, f.absolute_actual,
            f.forecast, f.error, f.absolute_error, r.forecast AS reference_forecast,
            r.forecast - f.actual AS reference_error, abs(r.forecast - f.actual) AS reference_absolute_error
        FROM reference_forecasts r CROSS JOIN forecast_vs_actual f
        WHERE {_SAME_ROW.format("r")} AND NOT (f.method = 'closed' AND f.actual = 0)""",
    ),
}


def table(
    name: str, comment: str, key: tuple[Any, ...], *required: Any, optional: tuple[Any, ...] = ()
) -> None:
    columns = [
        sa.Column(
            column[0], column[1], comment=column[2], primary_key=column in key, nullable=column in optional
        )
        for column in (*key, *required, *optional)
    ]
    op.create_table(name, *columns, comment=comment, sqlite_with_rowid=False)


def upgrade() -> None:
    table(
        "calendar_totals",
        "A calendar period's total: the actuals so far, and the forecast of the rest.",
        TOTAL,
        ("last_time", TIME, "The last period in the sum."),
        ("periods", sa.Integer, "How many periods are summed."),
        ("actual_to_date", NUMBER, "The sum of its actuals up to the origin."),
        ("forecast", NUMBER, "The expected total, with the actuals so far. It adds up."),
        ("p10", NUMBER, "One total in ten falls below this. Do not sum it."),
        ("p50", NUMBER, "The median. Do not sum it."),
        ("p90", NUMBER, "One total in ten falls above this. Do not sum it."),
    )
    table(
        "calendar_total_quantiles",
        "A further quantile of a calendar total.",
        (*TOTAL, ("quantile", NUMBER, "Between 0 and 1.")),
        ("value", NUMBER, "The total at that quantile."),
    )
    table(
        "forecast_components",
        "One part of the newest forecast of one of the largest series.",
        (*RUN, SERIES, TARGET, ("component", NAME, "Such as level, trend, a season or a covariate.")),
        ("value", NUMBER, "A period's values add up to its forecast."),
    )
    table(
        "reference_forecasts",
        "A forecast that was made elsewhere, as it stood at one of the job's origins.",
        (*RUN, ("reference", NAME, "Its name in the job file."), TARGET, SERIES),
        ("forecast", NUMBER, "Its value."),
    )
    table(
        "overrides",
        "A forecast that a planner had changed when its run was published.",
        (*RUN, TARGET, SERIES),
        ("final", NUMBER, "The number that stands in for the forecast."),
        ("override", sa.Text, "The planner's row, in words."),
        optional=(("who", sa.Text, "As the planner gave it."), ("why", sa.Text, "As the planner gave it.")),
    )
    table(
        "override_sheets",
        "Internal: the planners' table as it stood from an origin on.",
        RUN,
        ("content", sa.Text, "Its good rows, as JSON."),
    )
    for name, (comment, query) in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"COMMENT ON VIEW {name} IS $${comment}$$")
