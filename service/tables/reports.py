"""What analysts add to fits: topic edits and share links."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, DatasetId, Id


class TopicEditRow(Base):
    """An edit belongs to the dataset, and names topics by the ids that they have in all of its fits."""

    __tablename__ = "topic_edits"

    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True)
    topic: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[Created]
    edit: Mapped[dict[str, Any]]
    """The fields of a `TopicEdit` that differ from their defaults."""
    original_aspect: Mapped[dict[str, Any] | None]
    """The `Aspect` that the topic had before its seeds were edited."""


class MergedEffects(Base):
    """The effects after a set of merges. They are random draws, and are stored so that all processes show the same."""

    __tablename__ = "merged_effects"

    fit_id: Mapped[str] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True)
    merges: Mapped[str] = mapped_column(primary_key=True)
    draws: Mapped[bytes]


class ShareRow(Base):
    __tablename__ = "shares"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    fit_id: Mapped[str | None] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), index=True)
    """Null for a live link, which shows whichever fit is current."""
    revision: Mapped[int | None]
    edits: Mapped[dict[str, Any] | None]
    """With `revision`, the `Snapshot` that the link shows. Null follows the dataset."""
    digest: Mapped[str] = mapped_column(unique=True)
    filters: Mapped[dict[str, Any]]
    created_at: Mapped[Created]
    expires_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]
    scorecard: Mapped[dict[str, Any] | None]
    """A `SharedScorecard`, if the link shows that and not the report."""


class RivalSetRow(Base):
    __tablename__ = "rival_sets"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    column: Mapped[str]
    segment: Mapped[str]
    rivals: Mapped[list[str]]
