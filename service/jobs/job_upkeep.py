"""Chores on job rows: recover lost jobs, record how running ones advance, and delete old ones."""

from datetime import timedelta

from sqlalchemy import ColumnElement, delete, exists, false, func, or_, select
from sqlalchemy.orm import Session

from ..kit.database import transaction
from ..kit.settings import get_settings
from ..tables import all_tables
from ..tables.base import now
from ..tables.jobs import OPEN, Job
from . import broker, jobs, processes

LOST = "its worker stopped answering, which can mean that it ran out of memory"
PACE_SECONDS = 30
KEPT = timedelta(days=30)
BATCH = 5000


def sweep(on_end: jobs.EndHook) -> None:
    """Take back jobs whose lease ran out, send the messages of jobs that have come due, and replace lost messages."""
    lapsed = (Job.status == "running", Job.lease_until < now())
    unsent = (Job.status == "queued", Job.send_at <= now())
    with transaction() as session:
        lost = session.scalars(select(Job.id).where(*lapsed).with_for_update(skip_locked=True)).all()
        never_sent = Job.send_at <= Job.run_after
        needs_message = or_(never_sent, *(_message_is_lost(session, queue) for queue in broker.QUEUES))
        waiting = session.scalars(select(Job.id).where(*unsent, needs_message).order_by(Job.created_at)).all()
    for job_id in lost:
        with transaction() as session:
            jobs.crashed(session, job_id, LOST, *lapsed, on_end=on_end)
    for job_id in waiting:
        with transaction() as session:
            if job := jobs.change(session, job_id, *unsent, send_at=jobs.lease_end()):
                jobs.wake_after_commit(session, job)


def _message_is_lost(session: Session, queue: str) -> ColumnElement[bool]:
    """A job's message is lost if a worker of its queue is idle, or has taken a job that came due after it was sent.

    Otherwise the message may still be in the queue, where copies would pile up.
    """
    in_queue = Job.queue == queue
    if processes.idle_slots(session, queue):
        return in_queue
    latest = session.scalar(select(func.max(Job.run_after)).where(in_queue, Job.status == "running"))
    lease = timedelta(seconds=get_settings().lease_seconds)  # `send_at` is one lease after the last sending.
    return in_queue & (Job.send_at < latest + lease) if latest else false()


def gather_progress() -> None:
    """A job that waits for its parts shows their mean progress."""
    with transaction() as session:
        waiting = select(Job.id).where(Job.status == "running", Job.lease_until.is_(None))
        means = select(Job.parent_id, func.avg(Job.progress)).where(Job.parent_id.in_(waiting), Job.status.in_(OPEN))
        rows = session.execute(means.group_by(Job.parent_id)).all()
    for job_id, progress in rows:
        with transaction() as session:
            jobs.change(session, str(job_id), Job.status == "running", Job.progress < progress, progress=progress)


def note_pace() -> None:
    """Record progress, for `seconds_left`. Only the last half minute is kept, since stages differ in speed."""
    with transaction() as session:
        running = select(Job.id, Job.progress, Job.pace).where(Job.status == "running")
        for job_id, progress, pace in session.execute(running.with_for_update(skip_locked=True)).all():
            time = now().timestamp()
            recent = [mark for mark in pace or [] if mark[0] > time - PACE_SECONDS]
            jobs.change(session, job_id, Job.status == "running", pace=[*recent, [time, progress]])


def prune_jobs() -> None:
    """A job stays while any other table points at it: a fit, an upload or a grid takes its status from it."""
    others = (table for table in all_tables().tables.values() if table is not Job.__table__)
    references = [key.parent for table in others for key in table.foreign_keys if key.column.table is Job.__table__]
    old = select(Job.id).where(Job.finished_at < now() - KEPT, *(~exists().where(key == Job.id) for key in references))
    with transaction() as session:
        if ids := session.scalars(old.limit(BATCH)).all():
            session.execute(delete(Job).where(Job.id.in_(ids)))
