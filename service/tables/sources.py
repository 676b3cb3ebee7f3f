from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id
from .jobs import Job


class Source(Base):
    """A place that a dataset pulls reviews from."""

    __tablename__ = "sources"
    __table_args__ = (UniqueConstraint("dataset_id", "name"),)

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    kind: Mapped[str]
    name: Mapped[str]
    target: Mapped[str]
    """What it reads, in words that hold no secret."""
    settings: Mapped[str]
    """Its `Connection` as JSON, encrypted."""
    paused: Mapped[bool] = mapped_column(default=False)
    position: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """How far it has been read. This is committed together with the reviews that were read."""
    gaps: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Each `Gap`, under a key that lets a later pull replace or close it."""
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"), index=True)
    """The latest pull. `added` and `updated` count its reviews."""
    added: Mapped[int] = mapped_column(default=0)
    updated: Mapped[int] = mapped_column(default=0)
    pulled_at: Mapped[datetime | None]
    """When a pull last succeeded."""
    error: Mapped[str | None]
    """Why pulls have failed since then."""

    job: Mapped[Job | None] = relationship()
