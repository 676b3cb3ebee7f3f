"""A job's row and the changes of its status. Each change is one conditional UPDATE, so it happens once."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, ClassVar, Self

import structlog
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, event, select, update
from sqlalchemy.orm import Session

from ..kit.database import find
from ..kit.errors import ConflictError
from ..kit.paging import USUAL_LIMIT, Page, page_of
from ..kit.settings import get_settings
from ..tables.base import now
from ..tables.jobs import OPEN, Job, Status
from . import broker

MAX_ATTEMPTS = 3

EndHook = Callable[[Session, Job], None]
"""Called for each job that ends, in the transaction that ends it."""

log = structlog.get_logger()


class JobArguments(BaseModel):
    """What a job is to work on. Each kind of job has a subclass, which `registry.py` pairs with its handler.

    Queued jobs outlast an upgrade, so a subclass keeps its `kind` and gives any new field a default.
    """

    model_config = ConfigDict(frozen=True)

    kind: ClassVar[str]
    queue: ClassVar[broker.QueueName]

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls.model_validate(job.arguments)


class JobView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: str
    dataset_id: str | None
    status: Status
    progress: float = Field(description="From 0 to 1.")
    seconds_left: int | None = Field(
        description="At its recent pace. Null unless it is running and has lately advanced."
    )
    stage: str | None = Field(description="What it is doing, in words.")
    error: str | None
    crashes: int = Field(description=f"Attempts that broke off. The job fails at {MAX_ATTEMPTS}.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Accepted(BaseModel):
    """The answer to a request that starts a job."""

    id: str
    job: str


def lease_end() -> datetime:
    return now() + timedelta(seconds=get_settings().lease_seconds)


def enqueue(
    session: Session, arguments: JobArguments, *, dataset_id: str | None = None, parent_id: str | None = None
) -> Job:
    """Add a job. A worker hears of it when the session commits, and never if it rolls back."""
    stored = arguments.model_dump(mode="json")
    job = Job(kind=arguments.kind, queue=arguments.queue, arguments=stored, dataset_id=dataset_id, parent_id=parent_id)
    job.send_at = lease_end()
    session.add(job)
    session.flush()
    wake_after_commit(session, job)
    return job


def wake_after_commit(session: Session, job: Job) -> None:
    session.info.setdefault("wake", []).append((job.id, job.queue))


@event.listens_for(Session, "after_commit")
def _send_messages(session: Session) -> None:
    if not session.in_nested_transaction():
        for job_id, queue in session.info.pop("wake", []):
            broker.wake(job_id, queue)


@event.listens_for(Session, "after_rollback")
def _drop_messages(session: Session) -> None:
    session.info.pop("wake", None)


def change(session: Session, job_id: str, *conditions: ColumnElement[bool], **values: Any) -> Job | None:
    """Update a job if the conditions hold. Its row then stays locked until the transaction ends."""
    statement = update(Job).where(Job.id == job_id, *conditions).values(**values).returning(Job)
    return session.scalar(statement, execution_options={"populate_existing": True, "synchronize_session": False})


def get_job(session: Session, job_id: str) -> Job:
    return find(session, Job, job_id, "job")


def list_jobs(
    session: Session, dataset_id: str | None = None, page: Page | None = None, *, only_open: bool = False
) -> list[Job]:
    """Newest first, and by default the newest hundred. The parts of split jobs are left out."""
    query = select(Job).where(Job.parent_id.is_(None))
    if dataset_id is not None:
        query = query.where(Job.dataset_id == dataset_id)
    if only_open:
        query = query.where(Job.status.in_(OPEN))
    return page_of(session, query, page or Page(limit=USUAL_LIMIT), Job.created_at, Job.id, descending=True)


def requeue(session: Session, job_id: str, *conditions: ColumnElement[bool], delay: float = 0, **values: Any) -> bool:
    due = now() + timedelta(seconds=delay)
    values |= {"status": "queued", "lease_until": None, "pace": None}
    values |= {"run_after": due, "send_at": due if delay else lease_end()}
    job = change(session, job_id, *conditions, **values)
    if job and not delay:
        wake_after_commit(session, job)
    return job is not None


def resume(session: Session, job_id: str) -> None:
    """Run a job again from its start, now that its questions have answers."""
    if not requeue(session, job_id, Job.status == "needs_input", stage=None):
        raise ConflictError(f"This job has no open question: its status is {get_job(session, job_id).status}.")


def end(
    session: Session,
    job_id: str,
    status: Status,
    *conditions: ColumnElement[bool],
    on_end: EndHook,
    error: str | None = None,
) -> bool:
    """End an open job, and pass the news on to its parts, `on_end` and its parent."""
    parent_id = lock_parent(session, job_id)
    values = {"progress": 1.0} if status == "succeeded" else {}
    job = change(
        session, job_id, Job.status.in_(OPEN), *conditions,
        status=status, error=error, stage=None, lease_until=None, pace=None, finished_at=now(), **values,
    )  # fmt: skip
    if job is None:
        return False
    log.info("job ended", job=job.id, kind=job.kind, status=status)
    for part_id in _open_parts(session, job.id):
        end(session, part_id, "cancelled", on_end=on_end)
    on_end(session, job)
    if parent_id and status != "succeeded":
        end(session, parent_id, status, on_end=on_end, error=error)
    elif parent_id and not _open_parts(session, parent_id):
        requeue(session, parent_id, Job.status == "running")
    return True


def lock_parent(session: Session, job_id: str) -> str | None:
    """Lock the parent of a job that is a part, and return the parent's id.

    Every transaction locks the parent before the part. Parts then end one at a time, so exactly one of them finds
    that it is the last, and no two transactions can deadlock.
    """
    parent_id = session.scalar(select(Job.parent_id).where(Job.id == job_id))
    if parent_id:
        change(session, parent_id, attempt=Job.attempt)
    return parent_id


def _open_parts(session: Session, job_id: str) -> list[str]:
    return list(session.scalars(select(Job.id).where(Job.parent_id == job_id, Job.status.in_(OPEN))))


def cancel(session: Session, job_id: str, on_end: EndHook) -> Job:
    """The row changes at once. The worker stops at its next heartbeat, and can write nothing more."""
    job = get_job(session, job_id)
    end(session, job_id, "cancelled", on_end=on_end)
    session.refresh(job)
    if job.status != "cancelled":
        raise ConflictError(f"This job has already {job.status}, so there is nothing to cancel.")
    return job


def crashed(session: Session, job_id: str, reason: str, *conditions: ColumnElement[bool], on_end: EndHook) -> None:
    """Count an attempt that broke off. Queue another, or fail the job at `MAX_ATTEMPTS`."""
    error = f"The job broke off {MAX_ATTEMPTS} times. The last time, {reason}. See the worker's log for job {job_id}."
    if end(session, job_id, "failed", *conditions, Job.crashes >= MAX_ATTEMPTS - 1, on_end=on_end, error=error):
        change(session, job_id, crashes=MAX_ATTEMPTS)
    elif requeue(session, job_id, *conditions, crashes=Job.crashes + 1):
        log.warning("job queued again", job=job_id, reason=reason)
