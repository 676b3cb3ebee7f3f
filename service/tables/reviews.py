import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, Integer
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id
from .jobs import Job

Key = BigInteger().with_variant(Integer, "sqlite")


class Upload(Base):
    """A file or a JSON batch. Its reviews are seen by nobody until it has a revision."""

    __tablename__ = "uploads"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"), index=True)
    filename: Mapped[str | None]
    created_at: Mapped[Created]
    revision: Mapped[int | None]
    undone: Mapped[bool] = mapped_column(default=False)
    answers: Mapped[dict[str, Any] | None]
    asked: Mapped[dict[str, Any] | None]
    """The open questions, the preview, and the answers given before them."""
    report: Mapped[dict[str, Any] | None]
    fields: Mapped[list[str] | None]
    """The review table's sub-rating and extra columns."""

    job: Mapped[Job | None] = relationship()


class Review(Base):
    """One version of a review, never changed. The current one is that of the upload with the highest revision."""

    __tablename__ = "reviews"
    __table_args__ = (Index(None, "dataset_id", "id"), {"sqlite_autoincrement": True})

    key: Mapped[int] = mapped_column(Key, primary_key=True)
    upload_id: Mapped[str] = mapped_column(ForeignKey("uploads.id", ondelete="CASCADE"), index=True)
    dataset_id: Mapped[str]
    id: Mapped[str]
    digest: Mapped[int] = mapped_column(BigInteger)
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
    """The revisions at which it came and went."""
