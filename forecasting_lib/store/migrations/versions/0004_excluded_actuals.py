"""Actuals that the job says are not demand stay in `actuals`, and are left out of `forecast_vs_actual`."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0004", "0003"

_VIEW = """VIEW forecast_vs_actual AS
    SELECT f.*, a.value AS actual, abs(a.value) AS absolute_actual, f.forecast - a.value AS error,
        abs(f.forecast - a.value) AS absolute_error,
        (f.forecast - a.value) * (f.forecast - a.value) AS squared_error,
        CASE WHEN a.value BETWEEN f.p10 AND f.p90 THEN 1 ELSE 0 END AS covered
    FROM forecasts f JOIN actuals a ON a.job = f.job AND a.series_id = f.series_id AND a.time = f.target_time
    WHERE NOT a.excluded"""


def upgrade() -> None:
    comment = "By the job's exclude or columns.available: it is not demand, and no forecast is scored on it."
    op.add_column(
        "actuals",
        sa.Column("excluded", sa.Boolean(), nullable=False, server_default=sa.false(), comment=comment),
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW forecast_vs_actual")
        op.execute(f"CREATE {_VIEW}")
    else:  # which keeps the grants, and the views that users have built on it
        op.execute(f"CREATE OR REPLACE {_VIEW}")
