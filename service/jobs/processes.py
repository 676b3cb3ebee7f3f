"""Which worker slots and schedulers are alive. The count guides how a fit is split, and feeds the metrics."""

import os
import socket
from datetime import datetime, timedelta

import psutil
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from ..kit.database import transaction, upsert
from ..kit.settings import get_settings
from ..tables.base import now
from ..tables.jobs import Job, Process


def own_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _alive_since() -> datetime:
    return now() - timedelta(seconds=get_settings().lease_seconds)


def announce(duty: str) -> None:
    """Record that this process is alive. `duty` is a queue's name, or `scheduler`."""
    rows = upsert(Process).values(name=own_name(), duty=duty, seen_at=now())
    with transaction() as session:
        session.execute(rows.on_conflict_do_update(index_elements=["name", "duty"], set_={"seen_at": now()}))


def withdraw() -> None:
    with transaction() as session:
        session.execute(delete(Process).where(Process.name == own_name()))


def alive(session: Session, duty: str, *, here: bool = False) -> int:
    query = select(func.count()).where(Process.duty == duty, Process.seen_at > _alive_since())
    if here:
        query = query.where(Process.name.startswith(f"{socket.gethostname()}:", autoescape=True))
    return session.scalar(query) or 0


def idle_slots(session: Session, queue: str) -> int:
    """Other slots that could start a job of this queue now."""
    busy = select(Job.worker).where(Job.status == "running", Job.lease_until > now(), Job.worker.is_not(None))
    slots = select(func.count()).where(
        Process.duty == queue, Process.seen_at > _alive_since(), Process.name.not_in(busy)
    )
    return session.scalar(slots) or 0


def _died_here(name: str | None) -> bool:
    host, _, pid = (name or "").rpartition(":")
    return host == socket.gethostname() and not psutil.pid_exists(int(pid))


def forget_dead_here() -> None:
    """Delete the rows of this host's processes that were killed, and so could not withdraw."""
    with transaction() as session:
        if dead := [name for name in session.scalars(select(Process.name)) if _died_here(name)]:
            session.execute(delete(Process).where(Process.name.in_(dead)))


def hasten_recovery() -> None:
    """After a restart of everything, let the next sweep take up unfinished jobs without waiting out their leases."""
    with transaction() as session:
        leased = session.execute(select(Job.id, Job.worker).where(Job.lease_until.is_not(None))).all()
        orphans = [job_id for job_id, worker in leased if _died_here(worker)]
        session.execute(update(Job).where(Job.id.in_(orphans), Job.lease_until.is_not(None)).values(lease_until=now()))
        session.execute(update(Job).where(Job.status == "queued").values(send_at=Job.run_after))


def forget_silent() -> None:
    """Delete the rows of processes, on any host, that have not announced themselves for the length of a lease."""
    with transaction() as session:
        session.execute(delete(Process).where(Process.seen_at < _alive_since()))
