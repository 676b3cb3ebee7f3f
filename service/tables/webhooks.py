from datetime import date, datetime

from sqlalchemy.orm import Mapped

from .base import Base, Created, DatasetId, Id


class Webhook(Base):
    __tablename__ = "webhooks"

    id: Mapped[Id]
    created_at: Mapped[Created]
    url: Mapped[str]
    secret: Mapped[str]
    """Kept as it is, since signing needs it."""
    events: Mapped[list[str]]
    last_tried_at: Mapped[datetime | None]
    last_result: Mapped[str | None]
    disabled_at: Mapped[datetime | None]
    """When it answered 410 Gone."""


class RaisedAlert(Base):
    """A change that was announced, so that the next runs do not announce it again."""

    __tablename__ = "raised_alerts"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    subject: Mapped[str]
    """A hash of the topic, the segment and the direction."""
    period_end: Mapped[date]
