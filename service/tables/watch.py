import datetime

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, DatasetId, Id
from .reviews import Key


class Watch(Base):
    """Something that a dataset's reviews are read for, and how far the reading has come."""

    __tablename__ = "watches"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    sentence: Mapped[str | None]
    """A user's own. Null in the one row that stands for all the built-in kinds."""
    history_revision: Mapped[int]
    """Uploads up to this revision were there before the watch began."""
    history_start: Mapped[datetime.date | None]
    """Of those, reviews from before this day are not read."""
    read_revision: Mapped[int] = mapped_column(default=0)
    read_key: Mapped[int] = mapped_column(BigInteger, default=0)
    """Uploads up to `read_revision` have been read, and any next one up to the review with this key."""
    last_number: Mapped[int] = mapped_column(default=0)
    """In the built-in row, the highest `GraveRow.number` that the dataset has given."""


class GraveRow(Base):
    """What a watch found in one version of a review. It holds no text, and is deleted with that version."""

    __tablename__ = "grave_reviews"
    __table_args__ = (UniqueConstraint("review_key", "kind"), Index(None, "dataset_id", "review_id"))

    id: Mapped[Id]
    dataset_id: Mapped[str]
    watch_id: Mapped[str] = mapped_column(ForeignKey("watches.id", ondelete="CASCADE"), index=True)
    review_key: Mapped[int] = mapped_column(Key, ForeignKey("reviews.key", ondelete="CASCADE"))
    review_id: Mapped[str]
    kind: Mapped[str]
    """A built-in kind, or the id of a user's watch."""
    start: Mapped[int]
    stop: Mapped[int]
    """The quote is `text[start:stop]`."""

    # The rest is the same in every version of the review, so that an edit neither alerts again nor undoes a mark.
    number: Mapped[int]
    found_at: Mapped[Created]
    is_news: Mapped[bool]
    status: Mapped[str] = mapped_column(default="open")
