from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, DatasetId, Id


class Blob(Base):
    __tablename__ = "blobs"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    name: Mapped[str | None] = mapped_column(unique=True)
    """Null until its last chunk is stored."""
    created_at: Mapped[Created]


class BlobChunk(Base):
    __tablename__ = "blob_chunks"

    blob_id: Mapped[str] = mapped_column(ForeignKey("blobs.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]
