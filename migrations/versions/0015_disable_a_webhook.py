"""Note when a webhook's address answered that it is gone."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("disabled_at", sa.DateTime(timezone=True)))
