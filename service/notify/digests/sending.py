"""Sends each digest once.

Neither SMTP nor Slack can be asked whether a message arrived. So a delivery is marked `sending`, for good, just before
the last bytes go. A crash before that mark leads to another try. A crash after it leaves the delivery `unconfirmed`,
and it is not sent again.
"""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...datasets.datasets import get_dataset, lock_dataset
from ...fits.fits import awaits_reading, get_fit
from ...jobs import jobs
from ...jobs.attempts import Attempt
from ...kit.database import transaction
from ...kit.encryption import decrypt
from ...kit.errors import ConflictError
from ...tables.base import new_id, now
from ...tables.digests import DeliveryStatus, Digest, DigestDelivery, Occasion
from ...tables.jobs import Job
from ...tables.watch import Watch
from ...watch.watches import is_behind
from .digests import lock_digest, next_digest
from .edition import Edition
from .mail import send_mail
from .message import Message, NotSentError, UnconfirmedError
from .sections import write
from .slack import post_to_slack

RETRY_SECONDS = (5, 30, 300, 1800, 7200, 28800)
LONGEST_WAIT = timedelta(hours=1)
"""For the pulls and fits that are under way when a digest is due. It then goes with what there is."""
BRINGING_NEWS = ("pull", "import", "scheduled run", "fit")
"""The kinds of job that a digest waits for."""
KEPT = timedelta(400)
UNDER_WAY: tuple[DeliveryStatus, ...] = ("waiting", "sending")
BROKE_OFF = "The worker stopped just as the message went out, so it is not known whether it arrived."


class DigestJob(jobs.JobArguments):
    kind = "digest"
    queue = "imports"

    delivery: str
    failures: int = 0


class _OutdatedError(Exception):
    """Since the message was written, reviews were deleted, the digest was changed, or another message went."""


def send_now(session: Session, digest_id: str, *, is_test: bool) -> jobs.Accepted:
    """A test changes nothing, so the next digest says the same again."""
    digest = lock_digest(session, digest_id)
    if not is_test and _is_under_way(session, digest, "digest"):
        raise ConflictError("This digest is already on its way. See its deliveries.")
    return _queue(session, digest, "test" if is_test else "digest")


def queue_due_digests() -> None:
    """Ticks that were missed, or that come while a digest is still being tried, come to one digest."""
    with transaction() as session:
        due = session.scalars(select(Digest.id).where(Digest.next_run_at <= now())).all()
    for digest_id in due:
        with transaction() as session:
            digest = lock_digest(session, digest_id)
            if digest.next_run_at and digest.next_run_at <= now():
                digest.next_run_at = next_digest(digest)
                if not _is_under_way(session, digest, "digest"):
                    _queue(session, digest, "digest")


def queue_grave_reviews() -> None:
    wanted = select(Digest.id, Watch.last_number).join(Watch, Watch.dataset_id == Digest.dataset_id)
    wanted = wanted.where(
        Digest.grave_at_once, Digest.next_run_at.is_not(None), Watch.last_number > Digest.grave_queued
    )
    with transaction() as session:
        found = session.execute(wanted).all()
    for digest_id, number in found:
        with transaction() as session:
            digest = lock_digest(session, digest_id)
            if number > digest.grave_queued and not _is_under_way(session, digest, "grave"):
                digest.grave_queued = number
                _queue(session, digest, "grave")


def _is_under_way(session: Session, digest: Digest, occasion: Occasion) -> bool:
    ours = DigestDelivery.digest_id == digest.id, DigestDelivery.occasion == occasion
    return bool(session.scalar(select(DigestDelivery.id).where(*ours, DigestDelivery.status.in_(UNDER_WAY)).limit(1)))


def _queue(session: Session, digest: Digest, occasion: Occasion) -> jobs.Accepted:
    old = DigestDelivery.digest_id == digest.id, DigestDelivery.finished_at < now() - KEPT
    session.execute(delete(DigestDelivery).where(*old))
    session.add(delivery := DigestDelivery(id=new_id(), digest_id=digest.id, occasion=occasion))
    job = jobs.enqueue(session, DigestJob(delivery=delivery.id), dataset_id=digest.dataset_id)
    return jobs.Accepted(id=delivery.id, job=job.id)


def deliver(attempt: Attempt, arguments: DigestJob) -> None:
    with transaction() as session:
        delivery = session.get(DigestDelivery, arguments.delivery)
        if delivery and delivery.status == "sending":
            raise UnconfirmedError(BROKE_OFF)
        if delivery is None or delivery.status != "waiting":
            return
        digest = delivery.digest
        must_wait = delivery.occasion == "digest" and now() - delivery.created_at < LONGEST_WAIT
        if not (must_wait := must_wait and _awaits_news(session, digest.dataset_id)):
            edition = Edition(session, digest)
            message = write(edition, delivery.occasion)
    if must_wait:
        pause = max((now() - delivery.created_at).total_seconds() / 10, 1)
        _try_later(attempt, arguments, pause, "Waiting for new reviews to be pulled and read.")
    elif _is_worth_sending(message, delivery):
        _send(attempt, arguments, delivery, edition, message)
    else:
        _skip(attempt, delivery)


def _awaits_news(session: Session, dataset_id: str) -> bool:
    dataset = get_dataset(session, dataset_id)
    busy = Job.dataset_id == dataset.id, Job.kind.in_(BRINGING_NEWS), Job.status.in_(("queued", "running"))
    is_unread = dataset.current_fit is not None and awaits_reading(get_fit(session, dataset.current_fit))
    return bool(session.scalar(select(Job.id).where(*busy).limit(1))) or is_unread or is_behind(session, dataset)


def _is_worth_sending(message: Message, delivery: DigestDelivery) -> bool:
    """A week or a month with no news is worth knowing of. A day is not."""
    is_expected = delivery.occasion == "test" or (delivery.occasion == "digest" and delivery.digest.every != "day")
    return is_expected or any(section.headline for section in message.sections)


def _skip(attempt: Attempt, delivery: DigestDelivery) -> None:
    with attempt.finishing() as session:
        row = _locked(session, delivery.id)
        if row and row.occasion == "grave":  # They were all at other places, which is not worth a row.
            session.delete(row)
        elif row:
            _settle(row, "skipped", "Nothing was new.")


def _send(attempt: Attempt, arguments: DigestJob, delivery: DigestDelivery, edition: Edition, message: Message) -> None:
    digest, note = edition.digest, None
    try:
        if digest.slack_url:
            post_to_slack(message, decrypt(digest.slack_url), lambda: _hand_over(attempt, delivery, edition))
        else:
            note = send_mail(message, digest.to, delivery.id, lambda: _hand_over(attempt, delivery, edition))
    except _OutdatedError:
        _try_later(attempt, arguments, 1, None)
    except NotSentError as error:
        # What the other side answered is recorded even if this attempt has meanwhile lost its job.
        with transaction() as session:
            if (row := _locked(session, delivery.id)) and row.status == "sending" and delivery.status == "sending":
                row.status, row.told = "waiting", None
        if not error.is_temporary or delivery.occasion == "test" or arguments.failures >= len(RETRY_SECONDS):
            raise
        pause = max(RETRY_SECONDS[arguments.failures], error.seconds or 0)
        again = arguments.model_copy(update={"failures": arguments.failures + 1})
        _try_later(attempt, again, pause, f"{error} It will be tried again.")
    else:
        with transaction() as session:
            if row := _locked(session, delivery.id):
                _settle(row, "sent", note)


def _hand_over(attempt: Attempt, delivery: DigestDelivery, edition: Edition) -> None:
    """The last chance to stop the message. One digest's messages pass here one at a time."""
    with attempt.transaction() as session:
        deletions, row = lock_dataset(session, edition.dataset.id).deletions, _locked(session, delivery.id)
        in_flight = DigestDelivery.digest_id == delivery.digest_id, DigestDelivery.status == "sending"
        if (
            row is None
            or deletions != edition.dataset.deletions
            or _audience_and_scope(row.digest) != _audience_and_scope(edition.digest)
            or session.scalar(select(DigestDelivery.id).where(*in_flight).limit(1))
        ):
            raise _OutdatedError
        row.status = "sending"
        row.told = None if row.occasion == "test" else edition.telling.model_dump(mode="json")
    delivery.status = "sending"


def _audience_and_scope(digest: Digest) -> tuple[object, ...]:
    return digest.told, digest.to, digest.slack_url, digest.filters, digest.quotes


def _try_later(attempt: Attempt, arguments: DigestJob, seconds: float, note: str | None) -> None:
    with attempt.transaction() as session:
        if row := _locked(session, arguments.delivery):
            row.note = note
        attempt.retry_in(session, seconds, arguments)


def delivery_ended(session: Session, job: Job, arguments: DigestJob) -> None:
    if (row := _locked(session, arguments.delivery)) and row.status in UNDER_WAY:
        _settle(row, "unconfirmed" if row.status == "sending" else "failed", job.error or "It was cancelled.")


def _locked(session: Session, delivery_id: str) -> DigestDelivery | None:
    """The delivery as it is now, with its digest locked. None if the digest has been deleted."""
    digest_id = session.scalar(select(DigestDelivery.digest_id).where(DigestDelivery.id == delivery_id))
    if digest_id is None:
        return None
    lock_digest(session, digest_id)
    return session.get(DigestDelivery, delivery_id, populate_existing=True)


def _settle(delivery: DigestDelivery, status: DeliveryStatus, note: str | None) -> None:
    if delivery.told:
        delivery.digest.told = delivery.told
    delivery.status, delivery.note, delivery.told, delivery.finished_at = status, note, None, now()
