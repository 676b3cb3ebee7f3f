"""Note the pace of jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("pace", sa.JSON(none_as_null=True), nullable=True))
