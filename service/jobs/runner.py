"""Runs and ends jobs, given the list of their kinds. The service's own list is in `registry.py`."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import structlog
from sqlalchemy import func
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from ...engine.core.errors import ScratchError, WhystarsError
from ..kit import disk
from ..kit.database import transaction
from ..kit.errors import DiskFullError
from ..tables.base import now
from ..tables.jobs import Job
from . import job_upkeep, jobs
from .attempts import Attempt, Interrupted, Superseded
from .processes import own_name

Arguments = TypeVar("Arguments", bound=jobs.JobArguments)

log = structlog.get_logger()


class Lane(NamedTuple):
    """Jobs that share some threads of a worker, and can hold up no other job."""

    name: str
    threads: int = 16


@dataclass(frozen=True)
class Kind(Generic[Arguments]):
    arguments: type[Arguments]
    handler: Callable[[Attempt, Arguments], None]
    on_end: Callable[[Session, Job, Arguments], None] | None = None
    """Called once, in the transaction in which the job succeeds, fails or is cancelled."""
    lane: Callable[[Arguments], Lane] | None = None
    """For a job that only waits on the network. It runs on a thread of this lane, and leaves its queue's slot free."""


def _waits_for_room(attempt: Attempt) -> bool:
    try:
        disk.check_room()
    except DiskFullError as error:
        attempt.wait(str(error))
        return True
    return False


class Runner:
    def __init__(self, kinds: Iterable[Kind[Any]]) -> None:
        self.kinds = {kind.arguments.kind: kind for kind in kinds}

    def run_job(
        self, job_id: str, stopping: Callable[[], bool] = lambda: False, on_stuck: Callable[[], None] = lambda: None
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
        attempt, done, started = Attempt(job, stopping, self.on_end), threading.Event(), time.monotonic()
        heart = threading.Thread(target=attempt.beat_until, args=[done, on_stuck], daemon=True)
        heart.start()
        with structlog.contextvars.bound_contextvars(job=job.id, kind=job.kind, attempt=job.attempt):
            log.info("attempt started")
            try:
                self._run_handler(job, attempt)
            finally:
                done.set()
                heart.join()
                log.info("attempt over", seconds=round(time.monotonic() - started, 2))

    def _run_handler(self, job: Job, attempt: Attempt) -> None:
        """The one place where an error becomes a job's status."""
        try:
            kind = self.kinds[job.kind]
            if not kind.lane and _waits_for_room(attempt):
                return
            kind.handler(attempt, kind.arguments.of(job))
            with transaction() as session:
                jobs.end(session, job.id, "succeeded", *attempt.held, on_end=self.on_end)
        except Superseded:
            log.info("attempt superseded")
        except Interrupted:
            attempt.hand_back()
        except WhystarsError as error:
            is_full = disk.is_full(error) and not isinstance(error, ScratchError)
            self._fail(attempt, disk.FULL if is_full else str(error).replace("\0", ""))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in polars is not an Exception.
            log.exception("attempt crashed")
            if disk.is_full(error):
                self._fail(attempt, disk.FULL)
                return
            reason = f"it met an unexpected {type(error).__name__}"
            with transaction() as session:
                jobs.crashed(session, job.id, reason, *attempt.held, on_end=self.on_end)

    def _fail(self, attempt: Attempt, message: str) -> None:
        """Ending a job deletes what it stored. If the disk has no room for that, the job waits."""
        try:
            if message == disk.FULL:
                disk.release_reserve()
            with transaction() as session:
                jobs.end(session, attempt.job_id, "failed", *attempt.held, on_end=self.on_end, error=message)
        except OperationalError as error:
            if not disk.is_full(error):
                raise
            attempt.wait(disk.FULL)
        if message == disk.FULL:
            disk.give_back()

    def on_end(self, session: Session, job: Job) -> None:
        kind = self.kinds[job.kind]
        if kind.on_end:
            kind.on_end(session, job, kind.arguments.of(job))

    def lane_of(self, job_id: str) -> Lane | None:
        with transaction() as session:
            job = session.get(Job, job_id)
        kind = job and self.kinds.get(job.kind)
        return kind.lane(kind.arguments.of(job)) if job and kind and kind.lane else None

    def cancel(self, session: Session, job_id: str) -> Job:
        return jobs.cancel(session, job_id, self.on_end)

    def sweep(self) -> None:
        job_upkeep.sweep(self.on_end)
