import math
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, Created, DatasetId, Id, now

Status = Literal["queued", "running", "needs_input", "succeeded", "failed", "cancelled"]
OPEN: tuple[Status, ...] = ("queued", "running", "needs_input")


class Job(Base):
    __tablename__ = "jobs"

    id: Mapped[Id]
    kind: Mapped[str]
    queue: Mapped[str]
    arguments: Mapped[dict[str, Any]]
    dataset_id: Mapped[DatasetId | None]
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    status: Mapped[Status] = mapped_column(Text, default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
    error: Mapped[str | None]
    attempt: Mapped[int] = mapped_column(default=0)
    """Rises with each claim. Only the holder of the latest number may write."""
    crashes: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    """Null for a running job that waits for its parts."""
    run_after: Mapped[Created]
    send_at: Mapped[Created]
    """When the sweep sends a message for it, if it is still queued by then."""
    created_at: Mapped[Created]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    pace: Mapped[list[Any] | None]
    """Recent pairs of Unix time and progress, oldest first."""

    @property
    def seconds_left(self) -> int | None:
        """The pace counts from the last mark with the oldest progress, which leaves out a wait such as compiling."""
        if self.status != "running" or not self.pace or self.progress <= (before := self.pace[0][1]):
            return None
        seconds = now().timestamp() - max(time for time, progress in self.pace if progress == before)
        return math.ceil(seconds * (1 - self.progress) / (self.progress - before)) if seconds >= 1 else None


class Process(Base):
    """A worker slot or a scheduler that has lately said it is alive."""

    __tablename__ = "processes"

    name: Mapped[str] = mapped_column(primary_key=True)
    duty: Mapped[str] = mapped_column(primary_key=True)
    """A queue's name, or `scheduler`."""
    seen_at: Mapped[Created]


class Receipt(Base):
    """The answer to a POST that came with an Idempotency-Key."""

    __tablename__ = "receipts"

    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    status: Mapped[int]
    content_type: Mapped[str | None]
    body: Mapped[bytes | None]
    """Null if the answer held a secret."""
    created_at: Mapped[Created] = mapped_column(index=True)
