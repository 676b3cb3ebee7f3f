from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response, UploadFile

from ...engine.reading.choices import Choices, DateOrder
from ...frontend.access import EDITOR, VIEWER, Db
from ...frontend.downloads import SPREADSHEET, Format, frame_file
from ...service.datasets import deletions, reviews, undoing, uploads
from ...service.datasets.deletions import DeletionView
from ...service.datasets.reviews import ReviewIn, ReviewView
from ...service.datasets.uploads import UploadView
from ...service.jobs.jobs import Accepted
from ...service.kit.paging import USUAL_LIMIT, Page
from ..listing import listing

router = APIRouter(tags=["reviews"])

SOURCE = "A name for the site or the feed, which the `source` filter takes."


@router.post("/datasets/{dataset_id}/uploads", status_code=202, dependencies=[EDITOR])
def upload_file(
    session: Db,
    dataset_id: str,
    file: UploadFile,
    columns: Annotated[str | None, Form(description="Answers in advance, as the JSON that `/columns` takes.")] = None,
    source: Annotated[str | None, Form(description=f"{SOURCE} By default, the file's name.")] = None,
) -> Accepted:
    """Import a file of reviews. The job's status becomes `needs_input` if the file has two plausible readings."""
    choices = Choices.from_json(columns or "{}")
    return uploads.start_upload(session, dataset_id, file.file, file.filename, choices, source)


@listing(router, "/datasets/{dataset_id}/uploads", VIEWER, usual_limit=USUAL_LIMIT, without=["preview", "questions"])
def list_uploads(session: Db, page: Page, dataset_id: str) -> list[UploadView]:
    """Newest first."""
    return [UploadView.of(upload) for upload in uploads.list_uploads(session, dataset_id, page)]


@router.get("/uploads/{upload_id}", dependencies=[VIEWER])
def get_upload(session: Db, upload_id: str) -> UploadView:
    """The import report, or the open questions with a preview of the file."""
    return UploadView.of(uploads.get_upload(session, upload_id))


@router.post("/uploads/{upload_id}/columns", status_code=202, dependencies=[EDITOR])
def answer_questions(session: Db, upload_id: str, body: Choices) -> Accepted:
    """Answer the open questions. The import goes on, and the dataset remembers the answers."""
    return uploads.answer(session, upload_id, body)


@router.post("/uploads/{upload_id}/undo", dependencies=[EDITOR])
def undo_upload(session: Db, upload_id: str) -> UploadView:
    """Take back what an upload added or updated, except reviews that another upload also held."""
    return UploadView.of(undoing.undo(session, upload_id))


@router.get("/uploads/{upload_id}/first-reviews", dependencies=[VIEWER])
def get_first_reviews(session: Db, upload_id: str) -> list[ReviewView]:
    """Five of the upload's reviews, as they were read."""
    return reviews.first_reviews(session, uploads.get_upload(session, upload_id))


@router.get("/uploads/{upload_id}/{table}.{format}", dependencies=[VIEWER], **SPREADSHEET)
def download_upload_table(session: Db, upload_id: str, table: uploads.UploadTable, format: Format) -> Response:
    """The `skipped` rows, their `reasons`, what was `removed` from texts, the `first-reviews`, or a `preview`.

    Only a file with open questions has a preview.
    """
    name = "skipped-rows" if table == "skipped" else table
    return frame_file(uploads.upload_table(session, upload_id, table), name, format)


@router.post("/datasets/{dataset_id}/reviews", dependencies=[EDITOR])
def add_reviews(
    session: Db,
    dataset_id: str,
    body: list[ReviewIn],
    scale: Annotated[str | None, Query(description="Such as `1-10`. The dataset's first ratings fix it.")] = None,
    date_order: DateOrder | None = None,
    as_of: Annotated[date | None, Query(description='The day from which dates such as "3 months ago" count.')] = None,
    id: Annotated[
        uploads.SharedIdAnswer | None,
        Query(
            description="`none` ignores the batch's ids. `id` replaces the reviews that have them, even unrelated ones."
        ),
    ] = None,
    source: Annotated[str | None, Query(description=f"{SOURCE} By default, `API`.")] = None,
) -> UploadView:
    """Import up to 10,000 reviews at once."""
    choices = Choices.parse(scale=scale, date_order=date_order, as_of=as_of)
    return UploadView.of(uploads.add_reviews(session, dataset_id, body, choices, id, source))


@router.get("/datasets/{dataset_id}/reviews/{review_id:path}", dependencies=[VIEWER])
def get_review(session: Db, dataset_id: str, review_id: str) -> ReviewView:
    return reviews.get_review(session, dataset_id, review_id)


@router.delete("/datasets/{dataset_id}/reviews/{review_id:path}", status_code=204, dependencies=[EDITOR])
def delete_review(session: Db, dataset_id: str, review_id: str) -> None:
    """Delete every version of a review, from every fit's pages too. Later uploads cannot bring it back."""
    reviews.delete_review(session, dataset_id, review_id)


@listing(router, "/datasets/{dataset_id}/deletions", VIEWER, usual_limit=USUAL_LIMIT)
def list_deletions(
    session: Db,
    page: Page,
    dataset_id: str,
    review: Annotated[str | None, Query(description="Only the deletion of the review that had this id.")] = None,
) -> list[DeletionView]:
    """The deletions that keep a review out of later uploads, newest first."""
    return [DeletionView.model_validate(row) for row in deletions.list_deletions(session, dataset_id, page, review)]


@router.delete("/deletions/{deletion_id}", status_code=204, dependencies=[EDITOR])
def lift_deletion(session: Db, deletion_id: str) -> None:
    """Let a deleted review be uploaded again."""
    deletions.lift(session, deletion_id)
