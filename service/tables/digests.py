from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id

Occasion = Literal["digest", "grave", "test"]
DeliveryStatus = Literal["waiting", "sending", "sent", "unconfirmed", "failed", "skipped"]


class Digest(Base):
    """Who is told about which reviews, and when."""

    __tablename__ = "digests"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    name: Mapped[str]
    to: Mapped[list[str]]
    slack_url: Mapped[str | None]
    """Encrypted. A digest has either this or `to`."""
    filters: Mapped[dict[str, Any]]
    every: Mapped[str]
    weekday: Mapped[str]
    hour: Mapped[int]
    timezone: Mapped[str]
    quotes: Mapped[bool]
    grave_at_once: Mapped[bool]
    next_run_at: Mapped[datetime | None] = mapped_column(index=True)
    """Null while paused."""
    told: Mapped[dict[str, Any]]
    """A `Told`: what its readers have had so far."""
    grave_queued: Mapped[int] = mapped_column(default=0)
    """The number of the last grave review for which a message was queued."""


class DigestDelivery(Base):
    """One message over all its tries. It is written anew for each try, so no review's text is stored here."""

    __tablename__ = "digest_deliveries"

    id: Mapped[Id]
    digest_id: Mapped[str] = mapped_column(ForeignKey("digests.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[Created]
    occasion: Mapped[Occasion] = mapped_column(Text)
    status: Mapped[DeliveryStatus] = mapped_column(Text, default="waiting")
    note: Mapped[str | None]
    told: Mapped[dict[str, Any] | None]
    """What the digest's `told` becomes once this has gone."""
    finished_at: Mapped[datetime | None]

    digest: Mapped[Digest] = relationship()
