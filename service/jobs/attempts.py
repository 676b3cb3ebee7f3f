"""One worker's go at a job: the claim, the heartbeat, and the fence that keeps a late writer out."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import structlog
from sqlalchemy import func, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from ...engine.core.errors import WhystarsError
from ..kit.database import get_engine, is_embedded, transaction
from ..kit.settings import get_settings
from ..tables.base import now
from ..tables.jobs import Job
from . import jobs
from .processes import own_name

HEARTBEAT_SECONDS = 0.4
GRACE_SECONDS = 1.0

log = structlog.get_logger()


class Superseded(BaseException):
    """The job was cancelled or given to another worker. Not an Exception, so that no handler swallows it."""


class Interrupted(BaseException):
    """The worker is shutting down."""


class Attempt:
    """What a handler is given. It may be run again after a crash, so it writes only through these transactions."""

    def __init__(self, job: Job, stopping: Callable[[], bool]) -> None:
        self.job_id = job.id
        self.dataset_id = job.dataset_id
        self.arguments = job.arguments
        self.number = job.attempt
        self.held = (Job.status == "running", Job.attempt == job.attempt, Job.lease_until.is_not(None))
        self._shown: dict[str, Any] = {"progress": job.progress}
        self._stopping = stopping
        self._lost = False

    def progress(self, fraction: float, stage: str | None = None) -> None:
        """Cheap, so call it often: it is also where a cancelled job stops."""
        if self._lost:
            raise Superseded
        if self._stopping():
            raise Interrupted
        self._shown = {"progress": min(max(self._shown["progress"], float(fraction)), 1.0), "stage": stage}

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """A short transaction that opens only while this attempt holds the job."""
        with _impatient_transaction() as session:
            self._renew(session)
            yield session

    @contextmanager
    def finishing(self) -> Iterator[Session]:
        """The last transaction: its writes and the job's success are committed together or not at all."""
        with _impatient_transaction() as session:
            jobs.lock_parent(session, self.job_id)
            self._renew(session)
            yield session
            jobs.end(session, self.job_id, "succeeded")

    @contextmanager
    def asking(self) -> Iterator[Session]:
        """The last transaction of a job that needs an answer. `jobs.resume` runs the handler again."""
        with self.transaction() as session:
            yield session
            jobs.change(session, self.job_id, status="needs_input", stage=None, lease_until=None)

    def _renew(self, session: Session) -> None:
        if not jobs.change(session, self.job_id, *self.held, lease_until=jobs.lease_end()):
            raise Superseded

    def retry_in(self, session: Session, seconds: float, arguments: dict[str, Any]) -> None:
        """Run the handler again later. This counts as no crash."""
        jobs.requeue(session, self.job_id, *self.held, delay=seconds, arguments=arguments)

    def split(self, kind: str, parts: list[dict[str, Any]], stage: str) -> None:
        """Hand the work to other jobs. The last of them to succeed queues this one again; a failure fails it."""
        with self.transaction() as session:
            for arguments in parts:
                jobs.enqueue(session, kind, arguments, dataset_id=self.dataset_id, parent_id=self.job_id)
            jobs.change(session, self.job_id, lease_until=None, stage=stage)

    def hand_back(self) -> None:
        with transaction() as session:
            jobs.requeue(session, self.job_id, *self.held)

    def beat_until(self, done: threading.Event, on_stuck: Callable[[], None]) -> None:
        # No open transaction, so a worker that freezes here holds no lock.
        engine = get_engine().execution_options(isolation_level="AUTOCOMMIT")
        renewal = update(Job).where(Job.id == self.job_id, *self.held)
        while not self._lost and not done.wait(HEARTBEAT_SECONDS):
            try:
                if self._stopping():
                    self.hand_back()
                with engine.connect() as connection:
                    renewed = connection.execute(renewal.values(lease_until=jobs.lease_end(), **self._shown))
                    self._lost = renewed.rowcount == 0
            except SQLAlchemyError as error:
                log.warning("heartbeat missed", job=self.job_id, error=type(error).__name__)
        if not done.wait(GRACE_SECONDS):
            on_stuck()


@contextmanager
def _impatient_transaction() -> Iterator[Session]:
    """Postgres ends it if the worker freezes inside, since its lock would keep the job from everyone else."""
    with transaction() as session:
        if not is_embedded():
            patience = f"{round(get_settings().lease_seconds * 2000)}ms"
            session.execute(select(func.set_config("idle_in_transaction_session_timeout", patience, True)))
        yield session


def run_job(
    job_id: str, stopping: Callable[[], bool] = lambda: False, on_stuck: Callable[[], None] = lambda: None
) -> None:
    """Claim a job and run it. A message for a job that is not queued, or not yet due, does nothing.

    `on_stuck` is called from another thread if the handler goes on after the job has been taken from it.
    """
    with transaction() as session:
        job = jobs.change(
            session, job_id, Job.status == "queued", Job.run_after <= now(),
            status="running", attempt=Job.attempt + 1, worker=own_name(), lease_until=jobs.lease_end(),
            started_at=func.coalesce(Job.started_at, now()),
        )  # fmt: skip
    if job is None:
        return
    attempt, done, started = Attempt(job, stopping), threading.Event(), time.monotonic()
    heart = threading.Thread(target=attempt.beat_until, args=[done, on_stuck], daemon=True)
    heart.start()
    with structlog.contextvars.bound_contextvars(job=job.id, kind=job.kind, attempt=job.attempt):
        log.info("attempt started")
        try:
            _run_handler(job.kind, attempt)
        finally:
            done.set()
            heart.join()
            log.info("attempt over", seconds=round(time.monotonic() - started, 2))


def _run_handler(kind: str, attempt: Attempt) -> None:
    """The one place where an error becomes a job's status."""
    try:
        jobs.kind_named(kind).handler(attempt)
        with transaction() as session:
            jobs.end(session, attempt.job_id, "succeeded", *attempt.held)
    except Superseded:
        log.info("attempt superseded")
    except Interrupted:
        attempt.hand_back()
    except WhystarsError as error:
        with transaction() as session:
            jobs.end(session, attempt.job_id, "failed", *attempt.held, error=str(error).replace("\0", ""))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in polars is not an Exception.
        log.exception("attempt crashed")
        with transaction() as session:
            jobs.crashed(session, attempt.job_id, f"it met an unexpected {type(error).__name__}", *attempt.held)
