"""Track which fits have had deleted reviews' words erased. No earlier release erased any."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("fits", sa.Column("deletions", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("datasets", sa.Column("awaits_erasure", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE datasets SET awaits_erasure = (deletions > 0)")
