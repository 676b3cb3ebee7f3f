from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, Created, DatasetId, Id
from .fits import FitRow
from .jobs import Job


class Schedule(Base):
    __tablename__ = "schedules"

    id: Mapped[Id]
    dataset_id: Mapped[DatasetId]
    created_at: Mapped[Created]
    cron: Mapped[str]
    timezone: Mapped[str]
    min_new_reviews: Mapped[int]
    fit: Mapped[dict[str, Any]]
    """Only the settings that were given. The others follow the current fit."""
    next_run_at: Mapped[datetime | None] = mapped_column(index=True)
    """Null while paused."""


class ScheduleRun(Base):
    """One tick of a schedule. It has a job unless the run before it was still going."""

    __tablename__ = "schedule_runs"
    __table_args__ = (UniqueConstraint("schedule_id", "due_at"),)

    id: Mapped[Id]
    schedule_id: Mapped[str] = mapped_column(ForeignKey("schedules.id", ondelete="CASCADE"))
    due_at: Mapped[datetime]
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"), index=True)
    fit_id: Mapped[str | None] = mapped_column(ForeignKey("fits.id", ondelete="SET NULL"), index=True)
    outcome: Mapped[str | None]
    """Null until the run has ended. It outlives the fit."""
    note: Mapped[str | None]

    job: Mapped[Job | None] = relationship()
    fit: Mapped[FitRow | None] = relationship()
