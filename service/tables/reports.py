"""What analysts add to fits: topic edits and share links."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, DatasetId, FitId, Id


class TopicEditRow(Base):
    """It belongs to the dataset, and names topics by id and top words, so that it finds them in any of its fits."""

    __tablename__ = "topic_edits"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    topic: Mapped[dict[str, Any]]
    name: Mapped[str | None]
    hidden: Mapped[bool]
    merge_into: Mapped[dict[str, Any] | None]
    seeds: Mapped[list[str] | None]


class MergedEffects(Base):
    """The draws of the effects after a set of merges, so that every process shows the same and none estimates twice."""

    __tablename__ = "merged_effects"

    fit_id: Mapped[str] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True)
    merges: Mapped[str] = mapped_column(primary_key=True)
    draws: Mapped[bytes]


class ShareRow(Base):
    __tablename__ = "shares"

    id: Mapped[Id]
    fit_id: Mapped[FitId]
    digest: Mapped[str] = mapped_column(unique=True)
    filters: Mapped[dict[str, Any]]
    created_at: Mapped[Created]
    expires_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]
