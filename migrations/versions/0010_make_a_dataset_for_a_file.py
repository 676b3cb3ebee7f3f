"""Mark a dataset that was made for a file, so that it can go if the file is refused."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("provisional", sa.Boolean(), nullable=False, server_default=sa.false()))
