"""When a dataset is fitted again. `schedule_runs` does the firing."""

from datetime import datetime
from typing import Any, Self

from cronsim import CronSim
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.settings import FitSettings
from ...engine.reading.limits import MAX_REVIEWS
from ..datasets.datasets import get_dataset
from ..fits.fits import accepted_settings
from ..kit.cron import check_timezone, next_run
from ..kit.database import find
from ..kit.paging import Page, page_of
from ..tables.base import now
from ..tables.schedules import Schedule


class ScheduleChange(BaseModel):
    """Fields that are left out stay as they are."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"paused": True}]})

    cron: str = Field("0 3 * * *", max_length=200, description="Minute, hour, day of month, month and day of week.")
    timezone: str = Field("UTC", max_length=100, description="An IANA name, such as America/New_York.")
    min_new_reviews: int = Field(
        1,
        ge=0,
        le=MAX_REVIEWS,
        description="A run with fewer added, changed or removed since the current fit is skipped.",
    )
    fit: FitSettings | None = Field(None, description="Settings that are left out follow the current fit's.")
    paused: bool = False


class NewSchedule(ScheduleChange):
    """Only `cron` is required."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"cron": "0 3 * * *", "timezone": "America/New_York"}]})

    cron: str = Field(max_length=200, description=ScheduleChange.model_fields["cron"].description)


class ScheduleView(BaseModel):
    id: str
    dataset_id: str
    cron: str
    description: str
    timezone: str
    min_new_reviews: int
    fit: dict[str, Any]
    paused: bool
    next_run_at: datetime | None

    @classmethod
    def of(cls, row: Schedule) -> Self:
        values = {"description": CronSim(row.cron, now()).explain(), "paused": row.next_run_at is None}
        return cls.model_validate({name: getattr(row, name, None) for name in cls.model_fields} | values)


def create_schedule(session: Session, dataset_id: str, new: NewSchedule) -> Schedule:
    row = Schedule(dataset_id=get_dataset(session, dataset_id).id)
    _apply(row, new, set(NewSchedule.model_fields))
    session.add(row)
    session.flush()
    return row


def change_schedule(session: Session, schedule_id: str, change: ScheduleChange) -> Schedule:
    row = get_schedule(session, schedule_id)
    _apply(row, change, change.model_fields_set)
    return row


def _apply(row: Schedule, change: ScheduleChange, fields: set[str]) -> None:
    cron = " ".join((change.cron if "cron" in fields else row.cron).split())
    timezone = change.timezone if "timezone" in fields else row.timezone
    check_timezone(timezone)
    due = next_run(cron, timezone, now())
    settings = accepted_settings(change.fit) if change.fit else None
    paused = change.paused if "paused" in fields else row.next_run_at is None
    if paused or row.next_run_at is None or (cron, timezone) != (row.cron, row.timezone):
        row.next_run_at = None if paused else due
    row.cron, row.timezone = cron, timezone
    if "min_new_reviews" in fields:
        row.min_new_reviews = change.min_new_reviews
    if "fit" in fields:
        row.fit = settings.model_dump(mode="json", exclude_unset=True) if settings else {}


def get_schedule(session: Session, schedule_id: str) -> Schedule:
    return find(session, Schedule, schedule_id, "schedule")


def list_schedules(session: Session, dataset_id: str, page: Page | None = None) -> list[Schedule]:
    query = select(Schedule).where(Schedule.dataset_id == get_dataset(session, dataset_id).id)
    return page_of(session, query, page, Schedule.created_at, Schedule.id)


def delete_schedule(session: Session, schedule_id: str) -> None:
    session.delete(get_schedule(session, schedule_id))
