"""A dataset: a named, growing set of reviews with one current fit."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from ..kit.database import find, locked
from ..kit.errors import NotFoundError
from ..kit.names import Name
from ..kit.paging import Page, page_of
from ..tables.datasets import Dataset
from ..tables.jobs import OPEN, Job

IS_ABANDONED = (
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
    if dataset.provisional and dataset.reviews and not dataset.revision:  # As a deletion in steps leaves it.
        raise NotFoundError("This dataset is being deleted.")
    return dataset


def lock_dataset(session: Session, dataset_id: str) -> Dataset:
    return locked(session, get_dataset, dataset_id)


def list_datasets(session: Session, page: Page | None = None) -> list[Dataset]:
    return page_of(session, select(Dataset).where(~IS_ABANDONED), page, Dataset.created_at, Dataset.id, descending=True)
