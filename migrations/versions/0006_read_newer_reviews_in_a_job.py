"""Note how far a fit with an encoder has read the reviews that came after it. No earlier release had an encoder."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("fits", sa.Column("read_revision", sa.Integer(), nullable=True))
