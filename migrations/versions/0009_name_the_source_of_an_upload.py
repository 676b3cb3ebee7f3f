"""Let an upload name the source of its reviews. Earlier uploads go by their file's name."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("uploads", sa.Column("source", sa.Text(), nullable=True))
