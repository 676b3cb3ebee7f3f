"""Add spot checks, and let a sample's raters say which aspects are complaints and praise."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("gold_samples", sa.Column("polarity", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("gold_samples", sa.Column("revision", sa.Integer(), nullable=True))
    op.add_column("gold_labels", sa.Column("polarities", sa.JSON(none_as_null=True), nullable=True))
    op.create_table(
        "spot_checks",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column(
            "dataset_id", sa.Text(), sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("fit_id", sa.Text(), sa.ForeignKey("fits.id", ondelete="SET NULL"), index=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("is_theme", sa.Boolean(), nullable=False),
        sa.Column("claim", sa.Text(), nullable=False),
        sa.Column("parts", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("topics", sa.JSON(none_as_null=True), nullable=False),
    )
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "spot_sentences",
        sa.Column("check_id", sa.Text(), sa.ForeignKey("spot_checks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("review_key", key, sa.ForeignKey("reviews.key", ondelete="CASCADE"), nullable=False, index=True),
        *(
            sa.Column(name, sa.Integer(), nullable=False)
            for name in ("start", "stop", "sentence_start", "sentence_stop")
        ),
        sa.Column("answer", sa.Text(), nullable=True),
    )
