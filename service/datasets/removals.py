"""What follows when a dataset loses reviews. The request only takes note, and `runs/erasure.py` does the slow part."""

from sqlalchemy import String, cast, select
from sqlalchemy.orm import Session

from ...engine.reading.report import without_examples
from ..jobs import jobs
from ..kit.database import transaction
from ..tables.datasets import Dataset
from ..tables.jobs import OPEN, Job
from ..tables.reviews import Upload
from .datasets import lock_dataset


class ErasureJob(jobs.JobArguments):
    """It has no arguments, since the job's row names the dataset."""

    kind = "erasure"
    queue = "fits"


def note_removal(session: Session, dataset: Dataset) -> None:
    """Call this with the dataset locked, in the transaction that deletes reviews or undoes an upload."""
    dataset.revision += 1
    dataset.deletions += 1
    quoting = Upload.dataset_id == dataset.id, cast(Upload.report, String).contains('"before"')
    for upload in session.scalars(select(Upload).where(*quoting)):
        upload.report = without_examples(upload.report or {})
    request_erasure(session, dataset)


def request_erasure(session: Session, dataset: Dataset) -> None:
    """Queue an erasure unless one is open.

    The caller must have locked `dataset`: a job ends only once it finds nothing left under that lock, so one job is
    enough.
    """
    dataset.awaits_erasure = True
    is_open = Job.dataset_id == dataset.id, Job.kind == ErasureJob.kind, Job.status.in_(OPEN)
    if not session.scalar(select(Job.id).where(*is_open).limit(1)):
        jobs.enqueue(session, ErasureJob(), dataset_id=dataset.id)


def resume_erasures() -> None:
    """Queue the erasures that are still due: after a failed or cancelled job, or deletions under an earlier release."""
    with transaction() as session:
        waiting = session.scalars(select(Dataset.id).where(Dataset.awaits_erasure)).all()
    for dataset_id in waiting:
        with transaction() as session:
            request_erasure(session, lock_dataset(session, dataset_id))
