import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, Integer, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id
from .datasets import Dataset
from .jobs import Job

Key = BigInteger().with_variant(Integer, "sqlite")
_HAS_ALIAS = text("alias IS NOT NULL")


class Upload(Base):
    """A file or a JSON batch. Its reviews stay hidden until its import succeeds, which sets `revision`."""

    __tablename__ = "uploads"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"), index=True)
    filename: Mapped[str | None]
    source: Mapped[str | None]
    """The name that was given to the site or the feed, if any."""
    created_at: Mapped[Created]
    revision: Mapped[int | None]
    undone: Mapped[bool] = mapped_column(default=False)
    answers: Mapped[dict[str, Any] | None]
    asked: Mapped[dict[str, Any] | None]
    """The open questions, the preview, the answers given before them, and whether the file `has_deleted_review`."""
    report: Mapped[dict[str, Any] | None]
    fields: Mapped[list[str] | None]
    """The review table's sub-rating and extra columns."""

    dataset: Mapped[Dataset] = relationship()
    job: Mapped[Job | None] = relationship()


def source_name(source: str | None, filename: str | None) -> str:
    """The source of an upload's reviews. A JSON batch has no file to be named after."""
    return source or filename or "API"


class Review(Base):
    """One version of a review, never changed. The current one is that of the upload with the highest revision."""

    __tablename__ = "reviews"
    __table_args__ = (
        Index(None, "dataset_id", "id"),
        Index(None, "dataset_id", "fingerprint"),
        Index(None, "dataset_id", "alias", sqlite_where=_HAS_ALIAS, postgresql_where=_HAS_ALIAS),
        {"sqlite_autoincrement": True},
    )

    key: Mapped[int] = mapped_column(Key, primary_key=True)
    upload_id: Mapped[str] = mapped_column(ForeignKey("uploads.id", ondelete="CASCADE"), index=True)
    dataset_id: Mapped[str]
    id: Mapped[str]
    alias: Mapped[str | None]
    """The id that a later upload gave to a review which first came without one. Fits and labels go on using `id`."""
    digest: Mapped[int] = mapped_column(BigInteger)
    """A hash of every column, which tells whether an upload changes the review."""
    fingerprint: Mapped[int] = mapped_column(BigInteger, server_default="0")
    """A hash of the text, rating, date, item, author and state, which finds the review without its id."""
    characters: Mapped[int]
    rating: Mapped[float | None]
    date: Mapped[datetime.date | None]
    item: Mapped[str | None]
    author: Mapped[str | None]
    state: Mapped[str | None]
    subratings: Mapped[str | None]
    """A JSON object, as is `extra`. Both are text, since polars writes and parses them a column at a time."""
    extra: Mapped[str | None]
    text: Mapped[str]


class Withdrawal(Base):
    """A version that an undo removed. A fit that saw it must not be given the earlier version in its place."""

    __tablename__ = "withdrawals"

    key: Mapped[int] = mapped_column(Key, primary_key=True, autoincrement=False)
    dataset_id: Mapped[DatasetId]
    id: Mapped[str]
    added: Mapped[int]
    withdrawn: Mapped[int]
    """The dataset's revisions at which the version was added and withdrawn."""


class Deletion(Base):
    """What keeps a deleted review out of later uploads. It holds neither the review's text nor its id."""

    __tablename__ = "deletions"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    upload_id: Mapped[str]
    review_key: Mapped[int] = mapped_column(BigInteger)
    """With `upload_id`, where the review's last version was stored."""
    had_id: Mapped[bool]
    """Whether any upload gave the review an id."""
    hashes: Mapped[bytes]
    """Hashes of the review's ids and content, as little-endian 64-bit integers."""
