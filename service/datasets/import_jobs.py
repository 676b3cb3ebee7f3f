"""The job that imports an uploaded file. It asks its user where the file can be read in more than one way."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError, LimitError
from ...engine.core.scratch import Scratch
from ...engine.reading.choices import NONE, AmbiguityError, Choices, Question
from ...engine.reading.names import EXACT, REVIEW_ID
from ...engine.reading.reader import open_reviews
from ..jobs.attempts import Attempt
from ..jobs.jobs import JobArguments
from ..kit import blobs, disk
from ..kit.database import find, transaction
from ..tables.blobs import Blob
from ..tables.jobs import Job
from ..tables.reviews import Review, Upload
from . import deletions, skipped_rows
from .copies import file_has_copy
from .datasets import get_dataset, lock_dataset
from .discarding import REVIEWS_A_STEP
from .imports import Import, usual_choices
from .reviews import current_versions
from .unchanged import remove_unchanged

TRIES = 3


class ImportJob(JobArguments):
    kind = "import"
    queue = "imports"

    upload: str


class _OvertakenError(Exception):
    """The dataset changed during the import, so its rows must be compared with the stored reviews again."""


def file_blob(upload_id: str) -> str:
    return f"uploads/{upload_id}/file"


def discard(session: Session, upload: Upload) -> None:
    """Remove what an unpublished import has stored."""
    session.execute(delete(Review).where(Review.upload_id == upload.id))
    skipped_rows.remove(session, upload)
    remove_unchanged(session, upload)


def import_ended(session: Session, job: Job, arguments: ImportJob) -> None:
    """The file and its preview are dropped, so that deleting a review leaves no copy of it."""
    upload = find(session, Upload, arguments.upload, "upload")
    upload.asked = None
    blobs.remove(session, file_blob(upload.id))
    if upload.revision is None:
        discard(session, upload)


def run_import(attempt: Attempt, arguments: ImportJob) -> None:
    try:
        _import_or_ask(attempt, arguments)
    except Exception as error:
        if disk.is_full(error):  # `import_ended` would need room to delete all this in one transaction.
            disk.delete_in_steps(Review, Review.upload_id == arguments.upload, REVIEWS_A_STEP, attempt.transaction)
            blobs.remove_in_steps(Blob.name == file_blob(arguments.upload), attempt.transaction)
        raise


def _import_or_ask(attempt: Attempt, arguments: ImportJob) -> None:
    attempt.progress(0.02, "Reading the file")
    with Scratch() as scratch:
        file = scratch.new_file()
        with transaction() as session:
            upload = find(session, Upload, arguments.upload, "upload")
            blobs.copy_to(session, file_blob(upload.id), file)
        for tries in itertools.count(1):
            try:
                file.seek(0)
                _import_file(attempt, upload, file, may_retry=tries < TRIES)
                return
            except _OvertakenError:
                continue
            except InputError as error:
                with contextlib.suppress(_OvertakenError):
                    _ask(attempt, upload, file, error)
                    return


def _ask(attempt: Attempt, upload: Upload, file: IO[bytes], error: InputError) -> None:
    """Wait for answers. An answer that does not work is taken back, and its question is asked again."""
    asked: dict[str, Any]
    if isinstance(error, AmbiguityError):
        questions = [question.model_dump() for question in error.questions]
        asked = {
            "questions": questions,
            "preview": error.preview.model_dump(),
            "answers": upload.answers,
            "error": None,
        }
    elif upload.asked and not isinstance(error, LimitError):
        asked = upload.asked | {"error": str(error)}
    else:
        raise error
    with transaction() as session:
        deletions_before = get_dataset(session, upload.dataset_id).deletions
        deleted = deletions.load_hashes(session, upload.dataset_id)["hash"]
    if file_has_copy(file, deleted, (asked["answers"] or {}).get("encoding")):
        asked |= {"preview": asked["preview"] | {"rows": []}, "has_deleted_review": True}
    with attempt.asking() as session:
        if lock_dataset(session, upload.dataset_id).deletions != deletions_before:
            raise _OvertakenError
        row = find(session, Upload, upload.id, "upload")
        row.asked, row.answers = asked, asked["answers"]
        discard(session, row)


def _check_shared_ids(run: Import) -> None:
    """Ask before a file's rows replace unrelated reviews.

    Naming the id column answers the question, unless the column had to be named anyway for the reader to find it.
    """
    column, clash = run.reader.report.columns.id, run.shared_ids.clash(from_file=True)
    if column is None or clash is None:
        return
    was_asked = any(question["option"] == "id" for question in (run.upload.asked or {}).get("questions", []))
    if "id" in (run.upload.answers or {}) and (was_asked or REVIEW_ID.match(column) == EXACT):
        return
    question = f"{clash} Ignore {column!r} and add these rows as new reviews, or use it to replace the earlier ones?"
    raise AmbiguityError([Question(option="id", question=question, choices=[NONE, column])], run.reader.preview())


def _import_file(attempt: Attempt, upload: Upload, file: IO[bytes], may_retry: bool) -> None:
    with attempt.transaction() as session:
        discard(session, upload)
        dataset = get_dataset(session, upload.dataset_id)
    choices = Choices.model_validate(upload.answers or {})
    with open_reviews(file, choices, usual_choices(dataset)) as reader, Scratch() as scratch:
        with transaction() as session:
            dataset = get_dataset(session, upload.dataset_id)
            run = Import(session, dataset, upload, reader)
            known = current_versions(session, dataset.id, as_of=dataset.revision).sort("id").rechunk()
            if run.needs_matching(known):
                run.match(session, dataset, scratch, lambda: attempt.progress(0.2, "Comparing with stored reviews"))
        deletions_before = dataset.deletions
        batches, done = run.batches(), 0
        with ThreadPoolExecutor(1) as ahead:  # converts the next batch while the database stores this one
            coming = ahead.submit(lambda: next(batches, None))
            while batch := coming.result():
                coming = ahead.submit(lambda: next(batches, None))
                versions, skipped = batch
                done += versions.height + skipped.height
                attempt.progress(0.3 + 0.7 * done / reader.report.rows, "Storing reviews")
                with attempt.transaction() as session:
                    run.store(session, versions, skipped, known)
        _check_shared_ids(run)
        with attempt.finishing() as session:
            dataset = lock_dataset(session, upload.dataset_id)
            # Retries are limited, so that a steady feed cannot block a file. After a deletion there is always a retry.
            if dataset.deletions != deletions_before or (may_retry and run.is_overtaken(dataset)):
                raise _OvertakenError
            run.publish(session, dataset)
