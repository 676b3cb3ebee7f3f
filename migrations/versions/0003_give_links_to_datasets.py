"""Give share links to their datasets, and make each a snapshot of the reviews that it shows now."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("shares", sa.Column("dataset_id", sa.Text(), nullable=True))
    op.add_column("shares", sa.Column("revision", sa.Integer(), nullable=True))
    op.add_column("shares", sa.Column("edits", sa.JSON(none_as_null=True), nullable=True))
    # A current fit shows the reviews that came after it too, unless there are over 100,000 of them.
    op.execute(
        """
        UPDATE shares SET (dataset_id, revision) = (
            SELECT datasets.id,
                CASE WHEN datasets.current_fit = fits.id AND datasets.reviews <= fits.reviews + 100000
                THEN datasets.revision ELSE fits.revision END
            FROM fits JOIN datasets ON datasets.id = fits.dataset_id
            WHERE fits.id = shares.fit_id
        )
        """
    )
    with op.batch_alter_table("shares") as shares:
        shares.alter_column("dataset_id", existing_type=sa.Text(), nullable=False)
        shares.alter_column("fit_id", existing_type=sa.Text(), nullable=True)
        shares.create_index(op.f("ix_shares_dataset_id"), ["dataset_id"])
        shares.create_foreign_key(op.f("fk_shares_dataset_id"), "datasets", ["dataset_id"], ["id"], ondelete="CASCADE")
