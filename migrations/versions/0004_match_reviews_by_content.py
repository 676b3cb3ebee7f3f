"""Match reviews by their content, and keep deleted ones out."""

import polars as pl
import sqlalchemy as sa
from alembic import op

from whystars.engine.reading.identity import hash_rows

revision = "0004"
down_revision = "0003"

CONTENT = {
    "text": pl.String,
    "rating": pl.Float64,
    "date": pl.Date,
    "item": pl.String,
    "author": pl.String,
    "state": pl.String,
}


def upgrade() -> None:
    op.add_column("reviews", sa.Column("alias", sa.Text(), nullable=True))
    op.add_column("reviews", sa.Column("fingerprint", sa.BigInteger(), nullable=False, server_default="0"))
    _fill_fingerprints()
    op.create_index("ix_reviews_dataset_id_fingerprint", "reviews", ["dataset_id", "fingerprint"])
    has_alias = sa.text("alias IS NOT NULL")
    op.create_index(
        "ix_reviews_dataset_id_alias",
        "reviews",
        ["dataset_id", "alias"],
        sqlite_where=has_alias,
        postgresql_where=has_alias,
    )
    op.create_table(
        "deletions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("upload_id", sa.Text(), nullable=False),
        sa.Column("review_key", sa.BigInteger(), nullable=False),
        sa.Column("had_id", sa.Boolean(), nullable=False),
        sa.Column("hashes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_deletions_dataset_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_deletions"),
    )
    op.create_index("ix_deletions_dataset_id", "deletions", ["dataset_id"])


def _fill_fingerprints() -> None:
    columns = [sa.column(name, sa.Date if name == "date" else None) for name in CONTENT]
    reviews = sa.table("reviews", sa.column("key"), sa.column("fingerprint"), *columns)
    fill = reviews.update().where(reviews.c.key == sa.bindparam("row")).values(fingerprint=sa.bindparam("hash"))
    batch = sa.select(reviews.c.key, *columns).order_by(reviews.c.key).limit(5000)
    connection, last = op.get_bind(), -1
    while rows := connection.execute(batch.where(reviews.c.key > last)).all():
        hashes = hash_rows(pl.DataFrame([row[1:] for row in rows], CONTENT, orient="row"), list(CONTENT))
        connection.execute(fill, [{"row": row.key, "hash": value} for row, value in zip(rows, hashes, strict=True)])
        last = rows[-1].key
