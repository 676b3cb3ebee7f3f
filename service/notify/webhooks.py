"""Signed messages to the addresses that an admin has set, in the Standard Webhooks format."""

import asyncio
import base64
import json
import logging
import random
import secrets
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Any, Literal, Self, get_args

import httpx
from pydantic import BaseModel, ConfigDict, Field, HttpUrl
from sqlalchemy import select, update
from sqlalchemy.orm import Session
from standardwebhooks import Webhook as Signer

from ...engine.core.errors import InputError, WhystarsError
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..jobs.runner import Lane
from ..kit.database import find, transaction
from ..kit.network import asked_pause
from ..kit.paging import USUAL_LIMIT, Page, page_of
from ..tables.base import new_id, now
from ..tables.datasets import Dataset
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
TIMEOUT_SECONDS = 15
"""From the start of connecting to the end of the answer's headers."""
RETRY_SECONDS = (5, 30, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24)))
JITTER = 0.2
"""Each pause is up to this much longer, so that messages that failed together are not sent again together."""
THREADS_PER_ADDRESS = 4
GONE = "It answered 410 Gone, so nothing more is sent to it. To start again, delete this webhook and add it anew."
ERASURE_WAIT_SECONDS = 10

# httpx logs each address, and an address can hold a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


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


@dataclass(frozen=True)
class Fault:
    """What went wrong with one try."""

    text: str
    is_gone: bool = False
    asked_pause: float = 0

    def pause_after(self, earlier_failures: int) -> float | None:
        """The seconds until the next try, or None if there is to be none."""
        if self.is_gone or earlier_failures >= len(RETRY_SECONDS):
            return None
        return max(RETRY_SECONDS[earlier_failures], self.asked_pause) * random.uniform(1, 1 + JITTER)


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


def lane_of(arguments: WebhookJob) -> Lane:
    return Lane(f"webhook {arguments.webhook}", THREADS_PER_ADDRESS)


def deliver(attempt: Attempt, arguments: WebhookJob) -> None:
    """A message keeps its id over all its tries, so that a receiver can drop one that it has had."""
    with transaction() as session:
        row = session.get(Webhook, arguments.webhook)
        awaits_erasure = session.scalar(select(Dataset.awaits_erasure).where(Dataset.id == attempt.dataset_id))
        arguments = _stored(session, attempt)
    if row is None:
        return
    if awaits_erasure and json.loads(arguments.body)["type"] in FROM_REVIEWS:
        with attempt.transaction() as session:
            attempt.retry_in(session, ERASURE_WAIT_SECONDS, _stored(session, attempt))
        return
    if row.disabled_at:
        raise WhystarsError(GONE)
    fault = _post(row, arguments.message, arguments.body)
    pause = fault and fault.pause_after(arguments.failures)
    with attempt.transaction() as session:
        result = fault.text if fault else "Delivered."
        tried = update(Webhook).where(Webhook.id == row.id, Webhook.disabled_at.is_(None))
        disabled_at = now() if fault and fault.is_gone else None
        session.execute(tried.values(last_tried_at=now(), last_result=result, disabled_at=disabled_at))
        noted = _stored(session, attempt).model_copy(
            update={"failures": arguments.failures + bool(fault), "result": result}
        )
        if pause:
            attempt.retry_in(session, pause, noted)
        else:
            jobs.change(session, attempt.job_id, arguments=noted.model_dump())
    if fault and not pause:
        raise WhystarsError(GONE if fault.is_gone else f"The webhook was tried {noted.failures} times. {fault.text}")


def _stored(session: Session, attempt: Attempt) -> WebhookJob:
    """The message as it is now. The erasure of deleted reviews can reword an alert at any time."""
    return WebhookJob.of(jobs.get_job(session, attempt.job_id))


def _post(row: Webhook, message: str, body: str) -> Fault | None:
    """None if the message was delivered."""
    sent = now()
    headers = {
        "content-type": "application/json",
        "webhook-id": message,
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": Signer(row.secret).sign(message, sent, body),
    }
    try:
        with ThreadPoolExecutor(1) as own_thread:  # The caller's thread may already have an event loop running.
            answer = own_thread.submit(asyncio.run, _answer_in_time(row.url, body, headers)).result()
    except TimeoutError:
        return Fault(f"It did not answer within {TIMEOUT_SECONDS} seconds.")
    except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Fault("Its certificate is not trusted, has expired or is for another name.")
        return Fault(f"It did not answer ({type(error).__name__}).")
    if answer.is_success:
        return None
    if answer.status_code == HTTPStatus.GONE:
        return Fault(GONE, is_gone=True)
    text = f"It answered {answer.status_code}." + (" Redirects are not followed." * answer.is_redirect)
    return Fault(text, asked_pause=asked_pause(answer, longest=max(RETRY_SECONDS)) or 0)


async def _answer_in_time(url: str, body: str, headers: dict[str, str]) -> httpx.Response:
    """The status and headers alone. httpx's own timeouts start again at each byte, so they set no deadline."""
    async with (
        httpx.AsyncClient(timeout=None, follow_redirects=False) as client,
        asyncio.timeout(TIMEOUT_SECONDS),
        client.stream("POST", url, content=body, headers=headers) as answer,
    ):
        return answer
