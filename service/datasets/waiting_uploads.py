"""An upload that waits for answers keeps its whole file. It is stopped if that would keep a deleted review."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.scratch import Scratch
from ..jobs import jobs
from ..kit import blobs
from ..kit.database import transaction
from ..tables.base import now
from ..tables.jobs import Job
from ..tables.reviews import Upload
from . import deletions
from .copies import file_has_copy
from .import_jobs import ImportJob, file_blob, import_ended

LONGEST_WAIT = timedelta(days=1)
"""For a file that came after the deletion. Stopping it at once would leave no way to answer its questions."""
STOPPED = (
    "This file holds the text of a deleted review, so it could not be kept while it waited for answers. "
    "Upload it again and answer its questions. The deleted review will be left out."
)

_IS_WAITING = Job.status == "needs_input"
_WAITING = select(Upload).join(Upload.job).where(_IS_WAITING)


def stop_those_with_new_deletions(dataset_id: str) -> None:
    """Stop each waiting upload whose file holds a review that was deleted after the file came."""
    with transaction() as session:
        waiting = session.scalars(_WAITING.where(Upload.dataset_id == dataset_id)).all()
    for upload in waiting:
        with Scratch() as scratch:
            file = scratch.new_file()
            with transaction() as session:
                deleted = deletions.load_hashes(session, dataset_id, since=upload.created_at)["hash"]
                if deleted.is_empty() or not blobs.copy_to(session, file_blob(upload.id), file):
                    continue
            if file_has_copy(file, deleted, (upload.answers or {}).get("encoding")):
                _stop(upload)


def stop_overdue() -> None:
    with transaction() as session:
        old = session.scalars(_WAITING.where(Upload.created_at < now() - LONGEST_WAIT)).all()
    for upload in old:
        if upload.asked and upload.asked.get("has_deleted_review"):
            _stop(upload)


def _stop(upload: Upload) -> None:
    """An upload that has just been answered goes on. Its import drops the file, or searches it before it asks again."""

    def drop_file(session: Session, job: Job) -> None:
        import_ended(session, job, ImportJob.of(job))

    with transaction() as session:
        jobs.end(session, str(upload.job_id), "failed", _IS_WAITING, on_end=drop_file, error=STOPPED)
