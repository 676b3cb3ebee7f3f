"""Chores on job rows: record how fast running jobs advance, and delete old jobs that nothing refers to."""

from datetime import timedelta

from sqlalchemy import delete, exists, select

from ..kit.database import transaction
from ..tables import all_tables
from ..tables.base import now
from ..tables.jobs import Job
from . import jobs

PACE_SECONDS = 30
KEPT = timedelta(days=30)
BATCH = 5000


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
