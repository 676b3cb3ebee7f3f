from typing import Any

from sqlalchemy.orm import Mapped

from .base import Base, Created, DatasetId, Id


class FixRow(Base):
    """Something that was done to stop a complaint. It belongs to the dataset, and any of its fits can judge it."""

    __tablename__ = "fixes"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    name: Mapped[str]
    fix: Mapped[dict[str, Any]]
