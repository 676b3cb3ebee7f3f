"""Adding, changing and describing digests."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.orm import Session

from ....engine.core.errors import InputError
from ....engine.result.filters import NO_FILTERS, Filters
from ...datasets.datasets import get_dataset
from ...fits.reports import open_fit
from ...kit.cron import check_timezone, next_run
from ...kit.database import find, locked
from ...kit.encryption import encrypt
from ...kit.names import Name
from ...kit.network import WebAddress
from ...kit.paging import USUAL_LIMIT, Page, page_of
from ...tables.base import now
from ...tables.digests import DeliveryStatus, Digest, DigestDelivery, Occasion
from ...watch.grave_reviews import last_number
from .edition import Edition, Every, Told
from .message import Message
from .sections import write

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
MailAddress = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=254, pattern=r"^[A-Za-z0-9._%+'-]+@[A-Za-z0-9][A-Za-z0-9.-]*$"),
    Field(examples=["manager@example.com"]),
]


class DigestChange(BaseModel):
    """Fields that are left out stay as they are."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"paused": True}]})

    name: Name | None = Field(None, description="It heads each message. By default, the filter or the dataset's name.")
    to: list[MailAddress] = Field([], max_length=50, description="E-mail addresses. Give these or `slack_url`.")
    slack_url: WebAddress | None = Field(None, description="An incoming webhook. It is never shown again.")
    filters: Filters = NO_FILTERS
    every: Every = "week"
    weekday: Weekday = Field("mon", description="For a weekly digest. A monthly one goes on the 1st.")
    hour: int = Field(8, ge=0, le=23)
    timezone: str = Field("UTC", max_length=100, description="An IANA name, such as America/New_York.")
    quotes: bool = Field(False, description="Whether reviewers' words may leave the server in it.")
    grave_at_once: bool = Field(False, description="Send grave reviews when they are found, and not only in a digest.")
    paused: bool = False


class NewDigest(DigestChange):
    """Only `to` or `slack_url` is required."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"to": ["manager@example.com"], "filters": {"item": ["Harbour Inn"]}, "quotes": True}]
        }
    )


class DigestView(BaseModel):
    id: str
    dataset_id: str
    name: str = Field(examples=["California"])
    channel: Literal["email", "slack"]
    to: list[MailAddress]
    filters: Filters
    description: str = Field(description="The filter in words. Empty for all reviews.")
    every: Every
    weekday: Weekday
    hour: int
    timezone: str
    quotes: bool
    grave_at_once: bool
    paused: bool
    next_run_at: datetime | None

    @classmethod
    def of(cls, row: Digest) -> Self:
        values = {
            "channel": "slack" if row.slack_url else "email",
            "description": Filters.model_validate(row.filters).describe(),
            "paused": row.next_run_at is None,
        }
        return cls.model_validate({name: getattr(row, name, None) for name in cls.model_fields} | values)


class DigestDeliveryView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    occasion: Occasion
    status: DeliveryStatus = Field(description="`unconfirmed` went out, but no answer came. It is not sent again.")
    note: str | None = Field(description="Why it waits, failed or was skipped.")
    created_at: datetime
    finished_at: datetime | None


def create_digest(session: Session, dataset_id: str, new: NewDigest) -> Digest:
    """Grave reviews that were found before now are not sent to it."""
    dataset = get_dataset(session, dataset_id)
    grave = last_number(session, dataset.id)
    told = Told(revision=dataset.revision, grave=grave, grave_in_digest=grave)
    row = Digest(dataset_id=dataset.id, told=told.model_dump(mode="json"), grave_queued=grave)
    _apply(session, row, new, set(NewDigest.model_fields))
    session.add(row)
    session.flush()
    return row


def change_digest(session: Session, digest_id: str, change: DigestChange) -> Digest:
    row = get_digest(session, digest_id)
    _apply(session, row, change, change.model_fields_set)
    return row


def _apply(session: Session, row: Digest, change: DigestChange, fields: set[str]) -> None:
    dataset, timing = get_dataset(session, row.dataset_id), (row.every, row.weekday, row.hour, row.timezone)
    if "filters" in fields:
        if change.filters and dataset.current_fit:
            open_fit(session, dataset.current_fit, change.filters)  # Refuses a column that the reviews lack.
        row.filters = change.filters.model_dump(mode="json", exclude_defaults=True)
    for name in fields & {"every", "weekday", "hour", "timezone", "quotes", "grave_at_once"}:
        setattr(row, name, getattr(change, name))
    if "name" in fields:
        row.name = change.name or Filters.model_validate(row.filters).describe()[:200] or dataset.name
    if fields & {"to", "slack_url"}:
        if bool(change.to) == bool(change.slack_url):
            raise InputError("A digest goes by e-mail or to Slack. Give either addresses in `to`, or `slack_url`.")
        row.to, row.slack_url = list(dict.fromkeys(change.to)), change.slack_url and encrypt(change.slack_url)
    check_timezone(row.timezone)
    if change.paused if "paused" in fields else row.next_run_at is None:
        row.next_run_at = None
    elif row.next_run_at is None or timing != (row.every, row.weekday, row.hour, row.timezone):
        row.next_run_at = next_digest(row)


def next_digest(row: Digest) -> datetime:
    days = {"day": "* * *", "week": f"* * {row.weekday}", "month": "1 * *"}[row.every]
    return next_run(f"0 {row.hour} {days}", row.timezone, now())


def get_digest(session: Session, digest_id: str) -> Digest:
    return find(session, Digest, digest_id, "digest")


def lock_digest(session: Session, digest_id: str) -> Digest:
    return locked(session, get_digest, digest_id)


def list_digests(session: Session, dataset_id: str, page: Page | None = None) -> list[Digest]:
    query = select(Digest).where(Digest.dataset_id == get_dataset(session, dataset_id).id)
    return page_of(session, query, page, Digest.created_at, Digest.id)


def list_deliveries(session: Session, digest_id: str, page: Page | None = None) -> list[DigestDelivery]:
    """Newest first, and by default the newest hundred."""
    query = select(DigestDelivery).where(DigestDelivery.digest_id == get_digest(session, digest_id).id)
    key = DigestDelivery.created_at, DigestDelivery.id
    return page_of(session, query, page or Page(limit=USUAL_LIMIT), *key, descending=True)


def delete_digest(session: Session, digest_id: str) -> None:
    session.delete(get_digest(session, digest_id))


def preview(session: Session, digest_id: str) -> Message:
    """What it would say if it went now."""
    return write(Edition(session, get_digest(session, digest_id)), "digest")
