"""The members of each search."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0002", "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("job", NAME, primary_key=True, comment="The job's name."),
        sa.Column("origin", sa.TIMESTAMP(), primary_key=True, comment="The origin of the run that searched."),
        sa.Column("member", NAME, primary_key=True, comment="One model of the ensemble."),
        sa.Column(
            "weight", sa.Double(), nullable=False, comment="Its share of the quantiles. These add up to 1."
        ),
        sa.Column("mean_weight", sa.Double(), nullable=False, comment="Its share of the expected value."),
        sa.Column("loss", sa.Double(), comment="Its own, out of sample; NULL if the history was too short."),
        comment="One member of the ensemble at a search.",
        sqlite_with_rowid=False,
    )
