from typing import Any

from sqlalchemy import false
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, Id


class Dataset(Base):
    __tablename__ = "datasets"

    id: Mapped[Id]
    name: Mapped[str]
    created_at: Mapped[Created]
    synthetic: Mapped[bool] = mapped_column(default=False)
    provisional: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether it was made for a file, and is to be kept only if reviews arrive."""
    current_fit: Mapped[str | None]
    reviews: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int] = mapped_column(default=0)
    """Rises with each change to the reviews. A fit names its exact reviews by this number."""
    deletions: Mapped[int] = mapped_column(default=0)
    """Rises whenever reviews are deleted, so that no process goes on showing them from a cache."""
    awaits_erasure: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether its fits or alerts may still be stored with words of deleted reviews."""
    last_id_numbers: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    """By prefix, the highest number that any fit has been given for an id: {"t": 22} once there is a topic t22."""
    scale_low: Mapped[float | None]
    scale_high: Mapped[float | None]
    answers: Mapped[dict[str, Any] | None]
    """What users have said about how to read its files."""
