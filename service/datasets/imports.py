"""Bring a reader's batches into a dataset: store what is new or changed, then publish it all at once."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.errors import InputError, LimitError
from ...engine.reading.choices import NONE, AmbiguityError, Choices, show_scale
from ...engine.reading.limits import MAX_COLUMNS, MAX_REVIEWS
from ...engine.reading.names import compact
from ...engine.reading.reader import Reader, open_reviews
from ...engine.reading.table import REVIEW_SCHEMA, SYNTHETIC
from ..jobs.attempts import Attempt
from ..jobs.jobs import JobArguments
from ..kit import blobs
from ..kit.database import find, transaction
from ..tables.datasets import Dataset
from ..tables.jobs import Job
from ..tables.reviews import Review, Upload
from . import skipped_rows
from .datasets import get_dataset, lock_dataset
from .reviews import current_versions, insert_versions, measure_reviews, scale_of, to_versions, unchanged_prefix
from .row_numbers import Replacements, ids_by_content

TRIES = 3


class ImportJob(JobArguments):
    kind = "import"
    queue = "imports"

    upload: str


class _OvertakenError(Exception):
    """The dataset changed during the import, so what was new may be new no longer."""


def file_blob(upload_id: str) -> str:
    return f"uploads/{upload_id}/file"


def usual_choices(dataset: Dataset) -> Choices:
    return Choices.model_validate({**(dataset.answers or {}), "scale": scale_of(dataset)})


class Import:
    def __init__(self, session: Session, dataset: Dataset, upload: Upload, reader: Reader) -> None:
        self.upload, self.reader = upload, reader
        self.counts = {"added": 0, "updated": 0, "unchanged": 0}
        self._revision, self._held = dataset.revision, dataset.reviews
        self._fields: list[str] = []
        self._synthetic = False
        earlier = session.scalars(select(Upload.fields).where(Upload.dataset_id == dataset.id, ~Upload.undone))
        self._spellings = {compact(name): name for names in earlier for name in names or []}
        self._check_scale(dataset)
        answers = upload.answers or {}
        from_file = upload.job_id is not None
        self._replacements = Replacements() if from_file and "id" not in answers and reader.numbers_rows() else None
        set_aside = from_file and ((dataset.answers or {}) | answers).get("id") == NONE
        self._stored_ids = ids_by_content(session, dataset.id, dataset.revision) if set_aside else None

    def _check_scale(self, dataset: Dataset) -> None:
        mine, theirs = self.reader.report.scale, scale_of(dataset)
        if mine and theirs and mine != theirs:
            raise InputError(
                f"This dataset's ratings are on the scale {show_scale(theirs)}, and these are on {show_scale(mine)}. "
                "Convert the ratings, or add them to a new dataset."
            )

    def batches(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Rows to store, and skipped rows. A column takes the dataset's spelling of its name."""
        for table, skipped in self.reader.batches():
            own = table.columns[len(REVIEW_SCHEMA) :]
            distinct = len({compact(name) for name in own}) == len(own)
            self._fields = [self._spellings.get(compact(name), name) for name in own] if distinct else own
            if len({*self._spellings.values(), *self._fields}) > MAX_COLUMNS:
                raise LimitError(f"The dataset would have more than the limit of {MAX_COLUMNS} columns. Send fewer.")
            table.columns = [*REVIEW_SCHEMA, *self._fields]
            if self._stored_ids is not None:
                table = table.with_columns(pl.col("id").replace(self._stored_ids["content"], self._stored_ids["id"]))
            self._synthetic |= SYNTHETIC in table and bool((table[SYNTHETIC] == "true").any())
            yield to_versions(table), skipped

    def store(self, session: Session, versions: pl.DataFrame, skipped: pl.DataFrame, known: pl.DataFrame) -> None:
        """`known` is the dataset's `current_versions`, sorted by id."""
        at = known["id"].search_sorted(versions["id"])
        found = known[at.clip(0, known.height - 1)] if known.height else known.clear(versions.height)
        exists = (found["id"] == versions["id"]).fill_null(False)
        same = exists & (found["digest"] == versions["digest"]).fill_null(False)
        for kind, rows in (("added", ~exists), ("updated", exists & ~same), ("unchanged", same)):
            self.counts[kind] += int(rows.sum())
        if self._held + self.counts["added"] > MAX_REVIEWS:
            raise LimitError(f"The dataset would have more than the limit of {MAX_REVIEWS:,} reviews. Start another.")
        if self._replacements and (exists & ~same).any():
            self._replacements.compare(session, versions.with_columns(found["key"]).filter(exists & ~same))
        insert_versions(session, self.upload, versions.filter(~same))
        skipped_rows.save(session, self.upload, skipped)
        if same.any():
            name = f"{unchanged_prefix(self.upload.id)}{self.counts['unchanged']}"
            blobs.save(
                session, self.upload.dataset_id, name, found["key"].filter(same).to_numpy().astype("<i8").tobytes()
            )

    def check_replacements(self) -> None:
        if self._replacements and (column := self.reader.report.columns.id):
            self._replacements.check(column, self.counts["updated"] + self.counts["unchanged"], self.reader.preview())

    def is_overtaken(self, dataset: Dataset) -> bool:
        return dataset.revision != self._revision

    def publish(self, session: Session, dataset: Dataset) -> None:
        """`dataset` is locked."""
        self._check_scale(dataset)
        overtaken, report = self.is_overtaken(dataset), self.reader.report
        upload = find(session, Upload, self.upload.id, "upload")
        upload.revision = dataset.revision = dataset.revision + 1
        upload.report = report.model_dump(mode="json") | self.counts
        upload.fields = self._fields
        dataset.reviews = measure_reviews(session, dataset.id)[0] if overtaken else self._held + self.counts["added"]
        dataset.synthetic |= self._synthetic
        if report.scale:
            dataset.scale_low, dataset.scale_high = report.scale
        dataset.answers = (dataset.answers or {}) | (upload.answers or {})
        session.flush()


def discard(session: Session, upload: Upload) -> None:
    """Remove what an unpublished import has stored."""
    session.execute(delete(Review).where(Review.upload_id == upload.id))
    skipped_rows.remove(session, upload)
    blobs.remove(session, unchanged_prefix(upload.id))


def import_ended(session: Session, job: Job, arguments: ImportJob) -> None:
    """The file and its preview are dropped, so that deleting a review leaves no copy of it."""
    upload = find(session, Upload, arguments.upload, "upload")
    upload.asked = None
    blobs.remove(session, file_blob(upload.id))
    if upload.revision is None:
        discard(session, upload)


def run_import(attempt: Attempt, arguments: ImportJob) -> None:
    attempt.progress(0.02, "Reading the file")
    with tempfile.TemporaryDirectory(prefix="whystars-") as folder:
        path = Path(folder) / "upload"
        with transaction() as session, path.open("wb") as file:
            upload = find(session, Upload, arguments.upload, "upload")
            blobs.copy_to(session, file_blob(upload.id), file)
        for tries_left in reversed(range(TRIES)):
            try:
                _import_file(attempt, upload, path, may_retry=tries_left > 0)
                return
            except _OvertakenError:
                continue
            except InputError as error:
                _ask(attempt, upload, error)
                return


def _ask(attempt: Attempt, upload: Upload, error: InputError) -> None:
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
    with attempt.asking() as session:
        row = find(session, Upload, upload.id, "upload")
        row.asked, row.answers = asked, asked["answers"]
        discard(session, row)


def _import_file(attempt: Attempt, upload: Upload, path: Path, may_retry: bool) -> None:
    with attempt.transaction() as session:
        discard(session, upload)
        dataset = get_dataset(session, upload.dataset_id)
    with open_reviews(path, Choices.model_validate(upload.answers or {}), usual_choices(dataset)) as reader:
        with transaction() as session:
            dataset = get_dataset(session, upload.dataset_id)
            run = Import(session, dataset, upload, reader)
            known = current_versions(session, dataset.id, as_of=dataset.revision).sort("id").rechunk()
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
        run.check_replacements()
        with attempt.finishing() as session:
            dataset = lock_dataset(session, upload.dataset_id)
            if may_retry and run.is_overtaken(dataset):
                raise _OvertakenError
            run.publish(session, dataset)
