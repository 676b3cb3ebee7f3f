from typing import Any

from sqlalchemy.orm import Mapped

from .base import Base, Created, DatasetId, Id


class MeasureRow(Base):
    """An outside measure by state. A row never changes, so reports can be cached by its id."""

    __tablename__ = "outside_measures"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    name: Mapped[str]
    values: Mapped[dict[str, Any]]
    errors: Mapped[dict[str, Any] | None]
    notes: Mapped[list[str]]
