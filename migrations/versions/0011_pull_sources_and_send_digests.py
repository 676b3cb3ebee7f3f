"""Keep each dataset's sources, its digests, and their deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

JSON, MOMENT = sa.JSON(none_as_null=True), sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "sources",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("dataset_id", sa.Text(), sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("position", JSON, nullable=False),
        sa.Column("gaps", JSON, nullable=False),
        sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="SET NULL")),
        sa.Column("added", sa.Integer(), nullable=False),
        sa.Column("updated", sa.Integer(), nullable=False),
        sa.Column("pulled_at", MOMENT),
        sa.Column("error", sa.Text()),
        sa.UniqueConstraint("dataset_id", "name"),
    )
    op.create_index("ix_sources_dataset_id", "sources", ["dataset_id"])
    op.create_index("ix_sources_job_id", "sources", ["job_id"])
    op.create_table(
        "digests",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("dataset_id", sa.Text(), sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("to", JSON, nullable=False),
        sa.Column("slack_url", sa.Text()),
        sa.Column("filters", JSON, nullable=False),
        sa.Column("every", sa.Text(), nullable=False),
        sa.Column("weekday", sa.Text(), nullable=False),
        sa.Column("hour", sa.Integer(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("quotes", sa.Boolean(), nullable=False),
        sa.Column("grave_at_once", sa.Boolean(), nullable=False),
        sa.Column("next_run_at", MOMENT),
        sa.Column("told", JSON, nullable=False),
        sa.Column("grave_queued", sa.Integer(), nullable=False),
    )
    op.create_index("ix_digests_dataset_id", "digests", ["dataset_id"])
    op.create_index("ix_digests_next_run_at", "digests", ["next_run_at"])
    op.create_table(
        "digest_deliveries",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("digest_id", sa.Text(), sa.ForeignKey("digests.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("occasion", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("told", JSON),
        sa.Column("finished_at", MOMENT),
    )
    op.create_index("ix_digest_deliveries_digest_id", "digest_deliveries", ["digest_id"])
