"""The addresses that an admin has set, and the messages that are queued for them, in the Standard Webhooks format."""

import base64
import json
import secrets
from datetime import datetime
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, HttpUrl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ..jobs import jobs
from ..kit.database import find
from ..kit.paging import USUAL_LIMIT, Page, page_of
from ..tables.base import new_id, now
from ..tables.jobs import Job, Status
from ..tables.webhooks import Webhook

Event = Literal[
    "fit.succeeded",
    "fit.failed",
    "fit.promoted",
    "alert.raised",
    "alert.theme_raised",
    "alert.new_theme",
    "alert.grave_review",
]
EVENTS: tuple[Event, ...] = get_args(Event)
ALERTS: tuple[Event, ...] = "alert.raised", "alert.theme_raised", "alert.new_theme"
"""What the job in `alerts.py` looks for."""
FROM_REVIEWS: tuple[Event, ...] = *ALERTS, "alert.grave_review", "fit.succeeded"
"""Messages that can hold words or details of reviews, which a deletion must take out of them."""


class WebhookJob(jobs.JobArguments):
    kind = "webhook"
    queue = "imports"

    webhook: str
    message: str
    """The message's id."""
    body: str
    failures: int = 0
    result: str | None = None
    """What the last try came to."""


class NewWebhook(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"url": "https://example.com/whystars"}]})

    url: HttpUrl
    events: list[Event] = Field(list(EVENTS), min_length=1)


class WebhookView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    url: str
    events: list[Event]
    created_at: datetime
    last_tried_at: datetime | None
    last_result: str | None
    disabled_at: datetime | None = Field(description="When it answered 410 Gone. Nothing is sent to it after that.")


class CreatedWebhook(WebhookView):
    secret: str = Field(description="Verifies the signatures. It is shown only here.")


class Delivery(BaseModel):
    """One message to one address, over all its tries."""

    id: str = Field(description="Its `webhook-id` header.")
    type: Event
    dataset_id: str
    status: Status
    failures: int = Field(description="Tries that failed.")
    last_result: str | None
    created_at: datetime
    next_try_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, job: Job) -> Self:
        values = {name: getattr(job, name) for name in ("dataset_id", "status", "created_at", "finished_at")}
        arguments = WebhookJob.of(job)
        return cls(
            id=arguments.message,
            type=json.loads(arguments.body)["type"],
            failures=arguments.failures,
            last_result=arguments.result,
            next_try_at=job.run_after if job.status == "queued" else None,
            **values,
        )


def create_webhook(session: Session, new: NewWebhook) -> Webhook:
    try:
        (new.url.host or "").encode("idna")
    except UnicodeError as error:
        raise InputError("A part of the host name is empty or over 63 characters. Check the address.") from error
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    row = Webhook(url=str(new.url), secret=secret, events=[event for event in EVENTS if event in new.events])
    session.add(row)
    session.flush()
    return row


def list_webhooks(session: Session, event: Event | None = None, page: Page | None = None) -> list[Webhook]:
    """With an event, only those that are to hear of it."""
    rows = page_of(session, select(Webhook), page, Webhook.created_at, Webhook.id)
    return [row for row in rows if event is None or (event in row.events and not row.disabled_at)]


def list_deliveries(session: Session, webhook_id: str, page: Page | None = None) -> list[Delivery]:
    """Newest first, and by default the newest hundred."""
    webhook = find(session, Webhook, webhook_id, "webhook")
    query = select(Job).where(Job.kind == WebhookJob.kind, Job.arguments["webhook"].as_string() == webhook.id)
    rows = page_of(session, query, page or Page(limit=USUAL_LIMIT), Job.created_at, Job.id, descending=True)
    return [Delivery.of(job) for job in rows]


def delete_webhook(session: Session, webhook_id: str) -> None:
    session.delete(find(session, Webhook, webhook_id, "webhook"))


def announce(session: Session, event: Event, data: dict[str, Any]) -> None:
    """Queue one message per listener. They go out only if the session commits."""
    body = json.dumps({"type": event, "timestamp": now().isoformat(), "data": data})
    for row in list_webhooks(session, event):
        arguments = WebhookJob(webhook=row.id, message=f"msg_{new_id()}", body=body)
        jobs.enqueue(session, arguments, dataset_id=data["dataset"])
