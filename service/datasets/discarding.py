"""Deletes a whole dataset: on request, on a full disk, or once it has been abandoned."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from ..kit import blobs, disk
from ..kit.database import transaction
from ..tables.base import now
from ..tables.blobs import Blob
from ..tables.datasets import Dataset
from ..tables.digests import Digest
from ..tables.jobs import OPEN, Job
from ..tables.reports import ShareRow
from ..tables.reviews import Review
from ..tables.schedules import Schedule
from ..tables.sources import Source
from .datasets import IS_ABANDONED, get_dataset

REVIEWS_A_STEP = 1000
ABANDONED_AFTER = timedelta(days=1)
"""Until then a refused file's page still says why, and a slow upload may be on its way."""


def delete_dataset(session: Session, dataset_id: str) -> None:
    """Its reviews, fits, blobs and jobs go with it. A running job stops at its next heartbeat."""
    dataset = get_dataset(session, dataset_id)
    if not disk.is_low():
        try:
            _lock_jobs(session, dataset.id)
            session.execute(delete(Dataset).where(Dataset.id == dataset.id))
            return
        except OperationalError as error:
            if not disk.is_full(error):
                raise
    session.rollback()  # Postgres would keep the deleted rows for this transaction to see.
    _delete_in_steps(dataset_id)


def _lock_jobs(session: Session, dataset_id: str) -> None:
    """Locks are taken in a worker's order: a job, then its parts, then the dataset."""
    unfinished = select(Job.id).where(Job.dataset_id == dataset_id, Job.status.in_(OPEN))
    session.execute(unfinished.order_by(Job.parent_id.is_not(None), Job.id).with_for_update()).all()


def _delete_in_steps(dataset_id: str) -> None:
    """For a disk with no room to do it at once. It first becomes abandoned, so a chore ends what a crash leaves."""
    disk.release_reserve()
    with transaction() as session:
        _lock_jobs(session, dataset_id)
        for table in (Job, Schedule, Source, Digest, ShareRow):
            session.execute(delete(table).where(table.dataset_id == dataset_id))
        abandoned = {"provisional": True, "revision": 0, "current_fit": None, "created_at": now() - ABANDONED_AFTER}
        session.execute(update(Dataset).where(Dataset.id == dataset_id).values(abandoned))
    blobs.remove_in_steps(Blob.dataset_id == dataset_id)
    disk.delete_in_steps(Review, Review.dataset_id == dataset_id, REVIEWS_A_STEP)
    disk.delete_in_steps(Dataset, Dataset.id == dataset_id, 1)
    disk.give_back()


def remove_abandoned() -> None:
    """Delete the provisional datasets that got no reviews, and what is left of any deletion that broke off."""
    old = IS_ABANDONED, Dataset.created_at < now() - ABANDONED_AFTER
    with transaction() as session:
        half_deleted = session.scalars(select(Dataset.id).where(*old, Dataset.reviews > 0)).all()
    for dataset_id in half_deleted:
        _delete_in_steps(dataset_id)
    with transaction() as session:
        session.execute(delete(Dataset).where(*old))
