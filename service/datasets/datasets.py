"""A dataset: a named, growing set of reviews with one current fit."""

from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, exists, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from ..kit import blobs, disk
from ..kit.database import find, locked, transaction
from ..kit.errors import NotFoundError
from ..kit.names import Name
from ..kit.paging import Page, page_of
from ..tables.base import now
from ..tables.blobs import Blob
from ..tables.datasets import Dataset
from ..tables.digests import Digest
from ..tables.jobs import OPEN, Job
from ..tables.reports import ShareRow
from ..tables.reviews import Review
from ..tables.schedules import Schedule
from ..tables.sources import Source

REVIEWS_A_STEP = 1000
ABANDONED_AFTER = timedelta(days=1)
"""Until then a refused file's page still says why, and a slow upload may be on its way."""

_IS_ABANDONED = (
    Dataset.provisional & (Dataset.revision == 0) & ~exists().where(Job.dataset_id == Dataset.id, Job.status.in_(OPEN))
)


class DatasetName(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name = Field(examples=["Hotel reviews"])


class NewDataset(DatasetName):
    provisional: bool = Field(
        False, description="Keep it only if reviews arrive. Until then it is listed only while an import is open."
    )


class DatasetView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    reviews: int
    current_fit: str | None
    revision: int = Field(description="Rises with each change to the reviews.")
    synthetic: bool = Field(description="Whether the reviews are generated.")
    created_at: datetime


def create_dataset(session: Session, name: str, *, synthetic: bool = False, provisional: bool = False) -> Dataset:
    dataset = Dataset(name=name, synthetic=synthetic, provisional=provisional)
    session.add(dataset)
    session.flush()
    return dataset


def get_dataset(session: Session, dataset_id: str) -> Dataset:
    dataset = find(session, Dataset, dataset_id, "dataset")
    if dataset.provisional and dataset.reviews and not dataset.revision:  # As `_delete_in_steps` leaves it.
        raise NotFoundError("This dataset is being deleted.")
    return dataset


def lock_dataset(session: Session, dataset_id: str) -> Dataset:
    return locked(session, get_dataset, dataset_id)


def list_datasets(session: Session, page: Page | None = None) -> list[Dataset]:
    return page_of(
        session, select(Dataset).where(~_IS_ABANDONED), page, Dataset.created_at, Dataset.id, descending=True
    )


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
    old = _IS_ABANDONED, Dataset.created_at < now() - ABANDONED_AFTER
    with transaction() as session:
        half_deleted = session.scalars(select(Dataset.id).where(*old, Dataset.reviews > 0)).all()
    for dataset_id in half_deleted:
        _delete_in_steps(dataset_id)
    with transaction() as session:
        session.execute(delete(Dataset).where(*old))
