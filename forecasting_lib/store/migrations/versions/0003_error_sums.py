"""Sums of `forecast_vs_actual`, so that a large job's page need not read millions of rows."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0003", "0002"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_SUMS = {
    "points": "How many rows there are.",
    "error": "The sum of that column.",
    "absolute_error": "The sum of that column.",
    "absolute_actual": "The sum of that column.",
    "covered": "The sum of that column.",
    "compared_error": "The absolute error of the rows that seasonal naive can forecast.",
    "naive_error": "Seasonal naive's absolute error.",
}


def upgrade() -> None:
    op.create_table(
        "error_sums",
        sa.Column("job", NAME, primary_key=True, comment="The job's name."),
        sa.Column("target_time", sa.TIMESTAMP(), primary_key=True, comment="The period that is forecast."),
        sa.Column("origin", sa.TIMESTAMP(), primary_key=True, comment="The origin of the forecasts."),
        sa.Column(
            "digest", sa.BigInteger(), nullable=False, comment="Of the run and the actuals that were summed."
        ),
        *(sa.Column(name, sa.Double(), nullable=False, comment=comment) for name, comment in _SUMS.items()),
        comment="Internal: a cache of forecast_vs_actual, summed over the series. Rows may be out of date.",
        sqlite_with_rowid=False,
    )
