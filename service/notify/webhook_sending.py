"""The job that signs a webhook's message, posts it, and tries again if it fails."""

import asyncio
import json
import logging
import random
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus

import httpx
from sqlalchemy import select, update
from sqlalchemy.orm import Session
from standardwebhooks import Webhook as Signer

from ...engine.core.errors import WhystarsError
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..jobs.runner import Lane
from ..kit.database import transaction
from ..kit.network import asked_pause
from ..tables.base import now
from ..tables.datasets import Dataset
from ..tables.webhooks import Webhook
from .webhooks import FROM_REVIEWS, WebhookJob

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
