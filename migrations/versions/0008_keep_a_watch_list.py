"""Keep what each dataset is watched for, and the grave reviews that were found."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("dataset_id", sa.Text(), sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("sentence", sa.Text()),
        sa.Column("history_revision", sa.Integer(), nullable=False),
        sa.Column("history_start", sa.Date()),
        sa.Column("read_revision", sa.Integer(), nullable=False),
        sa.Column("read_key", sa.BigInteger(), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
    )
    op.create_index("ix_watches_dataset_id", "watches", ["dataset_id"])
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "grave_reviews",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("watch_id", sa.Text(), sa.ForeignKey("watches.id", ondelete="CASCADE"), nullable=False),
        sa.Column("review_key", key, sa.ForeignKey("reviews.key", ondelete="CASCADE"), nullable=False),
        sa.Column("review_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("found_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_news", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.UniqueConstraint("review_key", "kind"),
    )
    op.create_index("ix_grave_reviews_watch_id", "grave_reviews", ["watch_id"])
    op.create_index("ix_grave_reviews_dataset_id_review_id", "grave_reviews", ["dataset_id", "review_id"])
