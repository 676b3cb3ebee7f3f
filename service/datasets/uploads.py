"""Uploads and JSON batches: start one, answer its questions and read its report."""

from collections.abc import Sequence
from datetime import datetime
from typing import IO, Literal

import polars as pl
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from ...engine.core.errors import LimitError
from ...engine.core.report import to_frame
from ...engine.core.scratch import Scratch
from ...engine.reading.choices import NONE, Choices, Preview, Question
from ...engine.reading.columns import chosen_columns
from ...engine.reading.reader import open_reviews
from ...engine.reading.report import ImportReport, RemovalExample
from ...engine.reading.sheet import tidy_name
from ...engine.reading.table import REVIEW_SCHEMA
from ..jobs import jobs
from ..kit import blobs
from ..kit.database import find
from ..kit.errors import ConflictError
from ..kit.paging import USUAL_LIMIT, Page, page_of
from ..tables.base import new_id
from ..tables.jobs import Status
from ..tables.reviews import Upload, source_name
from . import skipped_rows
from .datasets import get_dataset, lock_dataset
from .import_jobs import ImportJob, file_blob
from .imports import Import, usual_choices
from .reviews import MAX_BATCH, ReviewIn, ReviewView, current_versions, first_reviews

UploadTable = Literal["skipped", "reasons", "removed", "first-reviews", "preview"]
SURE_OF_SCALE = 30
"""In a JSON batch of fewer reviews, ratings that are all low are no sign of another scale."""
SharedIdAnswer = Literal["none", "id"]


class UploadView(ImportReport):
    """The import report, which is empty until the status is `succeeded`, or else the open questions."""

    id: str
    dataset_id: str
    job: str | None = Field(description="Null for a JSON batch.")
    filename: str | None
    source: str = Field(description="What the `source` filter calls the reviews that this upload added.")
    created_at: datetime
    status: Status
    error: str | None = Field(description="Why the import failed, or why the last answer did not work.")
    undone: bool
    added: int = Field(0, description="`imported` is `added` + `updated` + `unchanged` + `repeats` + `deleted`.")
    updated: int = 0
    unchanged: int = 0
    deleted: int = Field(0, description="Rows that were kept out, since their review was deleted.")
    questions: list[Question] = Field([])
    preview: Preview | None = None

    @classmethod
    def of(cls, upload: Upload) -> "UploadView":
        job = upload.job
        status = job.status if job else "failed" if upload.revision is None else "succeeded"
        asked = (upload.asked or {}) if status == "needs_input" else {}
        if asked and upload.dataset.awaits_erasure:  # That job finds out whether the file holds a deleted review.
            asked = asked | {"preview": asked["preview"] | {"rows": []}}
        own = {name: getattr(upload, name) for name in ("id", "dataset_id", "filename", "created_at", "undone")}
        state = {"job": upload.job_id, "status": status, "error": job and job.error}
        own["source"] = source_name(upload.source, upload.filename)
        return cls.model_validate({**(upload.report or {}), **own, **state, **asked})


def get_upload(session: Session, upload_id: str) -> Upload:
    return find(session, Upload, upload_id, "upload")


def list_uploads(session: Session, dataset_id: str, page: Page | None = None) -> list[Upload]:
    """Newest first, and by default the newest hundred."""
    query = select(Upload).where(Upload.dataset_id == get_dataset(session, dataset_id).id)
    query = query.options(joinedload(Upload.job))
    return page_of(session, query, page or Page(limit=USUAL_LIMIT), Upload.created_at, Upload.id, descending=True)


def upload_table(session: Session, upload_id: str, table: UploadTable) -> pl.DataFrame:
    upload = get_upload(session, upload_id)
    if table == "skipped":
        return skipped_rows.load(session, upload)
    if table == "first-reviews":
        return to_frame(ReviewView, first_reviews(session, upload))
    view = UploadView.of(upload)
    if table == "reasons":
        rows = [(reason, count, view.skipped_rows.get(reason, [])) for reason, count in view.skipped.items()]
        return pl.DataFrame(rows, {"reason": str, "rows": int, "first_rows": pl.List(pl.Int64)}, orient="row")
    if table == "removed":
        no_example = [dict.fromkeys(RemovalExample.model_fields)]
        taken = [
            {"what": kind, "rows": removal.rows, **dict(example)}
            for kind, removal in view.removed.items()
            for example in removal.examples or no_example
        ]
        return pl.DataFrame(taken, {"what": str, "rows": int, "row": int, "before": str, "after": str})
    if view.preview is None:
        raise ConflictError("Only an upload with open questions has a preview. Ask for its first-reviews instead.")
    return pl.DataFrame(view.preview.rows, dict.fromkeys(view.preview.columns, pl.String), orient="row")


def start_upload(
    session: Session,
    dataset_id: str,
    file: IO[bytes],
    filename: str | None,
    choices: Choices | None = None,
    source: str | None = None,
) -> jobs.Accepted:
    """Store a file and queue its import. Call it before the session has written anything.

    The reviews that it adds are from `source`, or else from the file's name.
    """
    get_dataset(session, dataset_id)
    session.commit()  # While this reading is open, Postgres cannot give back the room of a file that does not fit.
    staged, upload_id = blobs.stage(dataset_id, file), new_id()
    blobs.publish(session, staged, file_blob(upload_id))
    job = jobs.enqueue(session, ImportJob(upload=upload_id), dataset_id=dataset_id)
    answers = (choices or Choices()).model_dump(exclude_none=True)
    names = {"filename": _short_name(filename) or "upload", "source": _short_name(source)}
    session.add(Upload(id=upload_id, dataset_id=dataset_id, job_id=job.id, answers=answers, **names))
    session.flush()
    return jobs.Accepted(id=upload_id, job=job.id)


def _short_name(name: str | None) -> str | None:
    return tidy_name(name or "")[:200] or None


def answer(session: Session, upload_id: str, choices: Choices) -> jobs.Accepted:
    """Go on with an import that is waiting for answers."""
    upload = get_upload(session, upload_id)
    if not upload.job_id or not upload.asked:
        raise ConflictError("This upload has no open question. To read its file another way, upload it again.")
    if columns := upload.asked["preview"]["columns"]:
        chosen_columns(columns, choices, Choices())
    jobs.resume(session, upload.job_id)
    upload.answers = (upload.answers or {}) | choices.model_dump(exclude_none=True)
    return jobs.Accepted(id=upload.id, job=upload.job_id)


def add_reviews(
    session: Session,
    dataset_id: str,
    reviews: Sequence[ReviewIn],
    choices: Choices,
    ids: SharedIdAnswer | None = None,
    source: str | None = None,
) -> Upload:
    """Import a JSON batch within the caller's transaction.

    A batch that has other reviews under known ids is refused, unless `ids` says to ignore them or to replace by them.
    """
    if len(reviews) > MAX_BATCH:
        raise LimitError(f"The request has more than the limit of {MAX_BATCH:,} reviews. Send several, or a file.")
    rows = [review.row() | ({"id": None} if ids == NONE else {}) for review in reviews]
    fields = {name: name if any(row[name] is not None for row in rows) else NONE for name in REVIEW_SCHEMA}
    answers = choices.model_dump(exclude_none=True)
    usual = usual_choices(get_dataset(session, dataset_id)).model_copy(update={"subrating": None})
    named = Choices.model_validate(fields | {"as_of": NONE} | answers)
    with open_reviews(rows, named, usual, strict=len(rows) >= SURE_OF_SCALE) as reader, Scratch() as scratch:
        dataset = lock_dataset(session, dataset_id)
        upload = Upload(dataset_id=dataset_id, answers=answers, source=_short_name(source))
        session.add(upload)
        session.flush()
        run = Import(session, dataset, upload, reader)
        run.match(session, dataset, scratch)
        for versions, skipped in run.batches():
            run.store(
                session, versions, skipped, current_versions(session, dataset_id, versions["id"].to_list()).sort("id")
            )
        if ids is None and (clash := run.shared_ids.clash(from_file=False)):
            raise ConflictError(
                f"{clash} Nothing was imported. Give these reviews ids of their own, or send the batch with ?id=none "
                "to add them as new reviews, or with ?id=id to replace the earlier ones."
            )
        run.publish(session, dataset)
    return upload
