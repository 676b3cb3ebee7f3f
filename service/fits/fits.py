"""Asking for a fit, and a dataset's history of fits. `runs/fit_jobs.py` does the fitting."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError
from ...engine.core.settings import NO_ENCODER, FitSettings, default_encoder
from ...engine.fitting.large.sample import check_sample
from ...engine.fitting.meaning import wanted_encoder
from ...engine.text.aspect_packs import load_pack
from ...engine.text.aspects import check_aspects
from ..datasets.datasets import get_dataset, lock_dataset
from ..jobs import jobs
from ..kit import blobs
from ..kit.database import find
from ..kit.errors import ConflictError
from ..kit.paging import Page, page_of
from ..tables.base import new_id
from ..tables.fits import FitRow
from ..tables.jobs import OPEN, Job, Status
from . import stored_parts

MOST_SCORED = 100_000
"""With more new reviews than this, reports wait for the next fit rather than have them all scored."""


class FitJob(jobs.JobArguments):
    kind = "fit"
    queue = "fits"

    fit: str


class FitView(BaseModel):
    id: str
    dataset_id: str
    job: str
    status: Status
    progress: float
    error: str | None
    current: bool
    pinned: bool
    passed_over: str | None = Field(description="Why it did not become the current fit.")
    origin: str
    settings: FitSettings
    revision: int = Field(description="The dataset's revision, which names the exact reviews.")
    awaits_reading: bool = Field(description="Whether newer reviews are yet to be read, and so to join its reports.")
    previous_id: str | None = Field(description="The fit that a re-fit started from.")
    version: str | None = Field(description="The release of whystars that ran it.")
    reviews: int | None
    verdict: str | None
    rmse: float | None
    r2: float | None
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, row: FitRow) -> Self:
        values = {name: getattr(row.job, name) for name in ("status", "progress", "error", "finished_at")}
        values |= {
            "job": row.job_id,
            "current": row.dataset.current_fit == row.id,
            "awaits_reading": awaits_reading(row),
        }
        return cls.model_validate({name: getattr(row, name, None) for name in cls.model_fields} | values)


def shows_newer_reviews(row: FitRow) -> bool:
    return row.dataset.current_fit == row.id and row.dataset.reviews <= (row.reviews or 0) + MOST_SCORED


def awaits_reading(row: FitRow) -> bool:
    return row.read_revision is not None and row.read_revision < row.dataset.revision and shows_newer_reviews(row)


def accepted_settings(settings: FitSettings) -> FitSettings:
    """The settings to store. This refuses what would fail on a worker, and any encoder but the operator's.

    That encoder's name is not stored, so the settings stay valid when the operator chooses another.
    """
    check_sample(settings)
    if isinstance(settings.aspects, dict):
        check_aspects(settings.aspects)
    elif settings.aspects not in (None, "none"):
        load_pack(settings.aspects)
    if settings.encoder in (None, NO_ENCODER):
        return settings
    if settings.encoder != default_encoder():
        raise InputError(
            "Only the server's operator can choose an encoder, with WHYSTARS_ENCODER. "
            "Leave the setting encoder out to use that one, or give none to fit from words alone."
        )
    wanted_encoder(settings)  # Refuses a model that takes no encoder.
    return settings.model_copy(update={"encoder": None})


def request_fit(
    session: Session, dataset_id: str, settings: FitSettings, *, origin: str = "manual", previous_id: str | None = None
) -> FitRow:
    """Queue a fit of the reviews that the dataset has now. Later uploads do not change it."""
    dataset = get_dataset(session, dataset_id)
    settings = accepted_settings(settings)
    if not dataset.reviews:
        raise ConflictError("This dataset has no reviews yet. Upload some, and let the import finish.")
    fit_id = new_id()
    row = FitRow(
        id=fit_id,
        dataset=dataset,
        job=jobs.enqueue(session, FitJob(fit=fit_id), dataset_id=dataset.id),
        origin=origin,
        settings=settings.model_dump(mode="json"),
        revision=dataset.revision,
        deletions=dataset.deletions,
        previous_id=previous_id,
    )
    session.add(row)
    session.flush()
    return row


def get_fit(session: Session, fit_id: str) -> FitRow:
    return find(session, FitRow, fit_id, "fit")


def finished_fit(session: Session, fit_id: str) -> FitRow:
    row = get_fit(session, fit_id)
    if row.version is None:
        remedy = "Wait for it to finish." if row.job.status in OPEN else "Start another."
        raise ConflictError(f"This fit has no results: its status is {row.job.status}. {remedy}")
    return row


def list_fits(session: Session, dataset_id: str, page: Page | None = None) -> list[FitRow]:
    """Newest first."""
    query = select(FitRow).where(FitRow.dataset_id == get_dataset(session, dataset_id).id)
    return page_of(session, query, page, FitRow.created_at, FitRow.id, descending=True)


def current_fit_id(session: Session, dataset_id: str) -> str:
    fit_id = get_dataset(session, dataset_id).current_fit
    if fit_id is None:
        raise ConflictError("This dataset has no finished fit yet. Start one, and let it finish.")
    return fit_id


def delete_fit(session: Session, fit_id: str) -> None:
    row = get_fit(session, fit_id)
    if row.job.status in OPEN:
        raise ConflictError("This fit has not ended. Cancel it first.")
    if lock_dataset(session, row.dataset_id).current_fit == row.id:
        raise ConflictError("This is the dataset's current fit. Make another one current first.")
    if session.scalar(select(FitRow.pinned).where(FitRow.id == row.id)):  # Read again, now under the lock.
        raise ConflictError("This fit is pinned. Unpin it first.")
    blobs.remove(session, f"fits/{row.id}/")
    stored_parts.remove_unused(session, row.dataset_id)
    session.execute(delete(FitRow).where(FitRow.id == row.id))
    session.execute(delete(Job).where(Job.id == row.job_id))
