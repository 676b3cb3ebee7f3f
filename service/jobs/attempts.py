"""One worker's attempt at a job: its heartbeat, and transactions that fail once the job is no longer its own."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import structlog
from sqlalchemy import func, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from ..kit.database import get_engine, is_embedded, transaction
from ..kit.settings import get_settings
from ..tables.jobs import Job
from . import jobs

HEARTBEAT_SECONDS = 0.4
GRACE_SECONDS = 1.0
SHORTEST_WAIT, LONGEST_WAIT = 5, 300

log = structlog.get_logger()


class Superseded(BaseException):
    """The job was cancelled or given to another worker. Not an Exception, so that no handler swallows it."""


class Interrupted(BaseException):
    """The worker is shutting down."""


class Attempt:
    """Passed to a handler, which may run again after a crash and so must write only in these transactions."""

    def __init__(self, job: Job, stopping: Callable[[], bool], on_end: jobs.EndHook) -> None:
        self.job_id = job.id
        self.dataset_id = job.dataset_id
        self.number = job.attempt
        self.held = (Job.status == "running", Job.attempt == job.attempt, Job.lease_until.is_not(None))
        self._shown: dict[str, Any] = {"progress": job.progress}
        self._stopping = stopping
        self._on_end = on_end
        self._lost = False

    def progress(self, fraction: float, stage: str | None = None) -> None:
        """Report progress. Call this often: it is cheap, and a cancelled job stops only here or at a transaction."""
        if self._lost:
            raise Superseded
        if self._stopping():
            raise Interrupted
        self._shown = {"progress": min(max(self._shown["progress"], float(fraction)), 1.0), "stage": stage}

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """A short transaction that opens only while this attempt holds the job."""
        with _transaction_with_timeout() as session:
            self._renew(session)
            yield session

    @contextmanager
    def finishing(self) -> Iterator[Session]:
        """The last transaction: its writes and the job's success are committed together or not at all."""
        with _transaction_with_timeout() as session:
            jobs.lock_parent(session, self.job_id)
            self._renew(session)
            yield session
            jobs.end(session, self.job_id, "succeeded", on_end=self._on_end)

    @contextmanager
    def asking(self) -> Iterator[Session]:
        """The last transaction of a job that needs an answer. `jobs.resume` runs the handler again."""
        with self.transaction() as session:
            yield session
            jobs.change(session, self.job_id, status="needs_input", stage=None, lease_until=None)

    def _renew(self, session: Session) -> None:
        if not jobs.change(session, self.job_id, *self.held, lease_until=jobs.lease_end()):
            raise Superseded

    def retry_in(self, session: Session, seconds: float, arguments: jobs.JobArguments) -> None:
        """Run the handler again later, with these arguments. This does not count as a crash."""
        jobs.requeue(session, self.job_id, *self.held, delay=seconds, arguments=arguments.model_dump(mode="json"))

    def wait(self, reason: str) -> None:
        """Run the handler again after a pause that doubles with each attempt. The job shows the reason meanwhile."""
        seconds = min(SHORTEST_WAIT * 2 ** (self.number - 1), LONGEST_WAIT)
        with self.transaction() as session:
            jobs.requeue(session, self.job_id, *self.held, delay=seconds, stage=reason)

    def split(self, parts: Iterable[jobs.JobArguments], stage: str) -> None:
        """Hand the work to other jobs. The last of them to succeed queues this one again; a failure fails it."""
        with self.transaction() as session:
            for arguments in parts:
                jobs.enqueue(session, arguments, dataset_id=self.dataset_id, parent_id=self.job_id)
            jobs.change(session, self.job_id, lease_until=None, stage=stage)

    def hand_back(self) -> None:
        """Queue the job again for another worker."""
        with transaction() as session:
            jobs.requeue(session, self.job_id, *self.held)

    def beat_until(self, done: threading.Event, on_stuck: Callable[[], None]) -> None:
        """Renew the lease and store the progress. Call `on_stuck` if the job is lost and its handler goes on."""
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
def _transaction_with_timeout() -> Iterator[Session]:
    """A transaction that Postgres ends if the worker freezes, since its lock would keep others off the job."""
    with transaction() as session:
        if not is_embedded():
            patience = f"{round(get_settings().lease_seconds * 2000)}ms"
            session.execute(select(func.set_config("idle_in_transaction_session_timeout", patience, True)))
        yield session
