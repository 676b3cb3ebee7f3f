"""The job that reads the reviews which came after a fit with an encoder, and stores what it finds.

Reading for meaning is too slow for a request. Until the job is done, reports show the dataset as it was last read.
"""

import io
import time
from collections.abc import Sequence
from datetime import timedelta

import polars as pl
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from ...engine.core.errors import EncoderUnavailableError
from ...engine.reading.items import tell_items_apart
from ...engine.result.fit import Fit
from ...engine.result.scored_reviews import SCORED_FIELDS, ScoredReviews, score_keys
from ..datasets.datasets import get_dataset, lock_dataset
from ..datasets.reviews import load_reviews, published, read_frame
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit import blobs
from ..kit.database import transaction
from ..tables.base import now
from ..tables.datasets import Dataset
from ..tables.fits import FitRow
from ..tables.jobs import OPEN, Job
from ..tables.reviews import Review
from .fits import awaits_reading, get_fit
from .reports import AS_FITTED, open_fit
from .results import load_newer, newer_blob

BATCH_REVIEWS = 250
TURN_SECONDS = 15
"""After reading for this long the job goes to the back of its queue, so that a large upload holds up no fit."""
REST_AFTER_FAILURE = timedelta(minutes=10)


class ReadingJob(jobs.JobArguments):
    """It has no arguments, since the job's row names the dataset."""

    kind = "reading"
    queue = "fits"


def queue_readings() -> None:
    """Queue a job for each current fit that is behind its dataset, whether by an upload, an undo or a change of fit."""
    behind = (
        select(FitRow).join(Dataset, Dataset.current_fit == FitRow.id).where(FitRow.read_revision < Dataset.revision)
    )
    with transaction() as session:
        waiting = [row.dataset_id for row in session.scalars(behind) if awaits_reading(row)]
    queue_once(ReadingJob(), waiting)


def queue_once(job: jobs.JobArguments, dataset_ids: Sequence[str]) -> None:
    """Queue the job for each dataset that has no `reading_job` of its kind."""
    with transaction() as session:
        waiting = [dataset_id for dataset_id in dataset_ids if not reading_job(session, dataset_id, job.kind)]
    for dataset_id in waiting:
        with transaction() as session:
            lock_dataset(session, dataset_id)
            if not reading_job(session, dataset_id, job.kind):
                jobs.enqueue(session, job, dataset_id=dataset_id)


def reading_job(session: Session, dataset_id: str, kind: str = ReadingJob.kind) -> Job | None:
    """A reading job that is open, or that lately failed or was cancelled. Either keeps another from being queued."""
    resting = (Job.status != "succeeded") & (Job.finished_at > now() - REST_AFTER_FAILURE)
    ours = Job.dataset_id == dataset_id, Job.kind == kind
    return session.scalar(select(Job).where(*ours, or_(Job.status.in_(OPEN), resting)).limit(1))


def stalled_job(session: Session, dataset_id: str, kind: str = ReadingJob.kind) -> str | None:
    """The id of a reading job that is waiting for the encoder, or has broken off."""
    job = reading_job(session, dataset_id, kind)
    return job.id if job and (job.finished_at or job.run_after > now()) else None


def run_reading(attempt: Attempt, arguments: ReadingJob) -> None:
    assert attempt.dataset_id is not None
    with transaction() as session:
        dataset = get_dataset(session, attempt.dataset_id)
        if dataset.current_fit is None or not awaits_reading(row := get_fit(session, dataset.current_fit)):
            return
        fit = open_fit(session, row.id, snapshot=AS_FITTED)
        table = tell_items_apart(load_reviews(session, dataset.id, as_of=dataset.revision).table)
        known = load_newer(session, row, fit)
        if dataset.awaits_erasure:
            known = _without_deleted(session, dataset.id, known)
    newer = table.filter(fit.lacks(table))
    unread = newer.filter(~known.has(newer))
    try:
        scored = _read_for_a_turn(attempt, fit, known, unread)
    except EncoderUnavailableError as error:
        attempt.wait(f"Waiting for the encoder. {error}")
        return
    is_done = len(scored.keys) - len(known.keys) == unread.height
    if not (_store(attempt, row, dataset, scored, dataset.revision if is_done else row.read_revision) and is_done):
        with attempt.transaction() as session:
            attempt.retry_in(session, 0, arguments)


def _read_for_a_turn(attempt: Attempt, fit: Fit, known: ScoredReviews, unread: pl.DataFrame) -> ScoredReviews:
    parts, done, started = [known], len(known.keys), time.monotonic()
    for batch in unread.iter_slices(BATCH_REVIEWS):
        attempt.progress(done / (len(known.keys) + unread.height), "Reading newer reviews for meaning")
        parts.append(ScoredReviews(score_keys(batch), fit.scorer.annotate(batch)))
        done += batch.height
        if time.monotonic() - started > TURN_SECONDS:
            break
    return ScoredReviews.concat(parts)


def forget_deleted(attempt: Attempt, fit_id: str) -> None:
    """Drop what was stored about newer reviews that have since been deleted or undone."""
    while True:
        with transaction() as session:
            row = get_fit(session, fit_id)
            if (data := blobs.load(session, newer_blob(fit_id))) is None:
                return
            dataset = row.dataset
            scored = _without_deleted(session, dataset.id, ScoredReviews.from_bytes(data))
        if _store(attempt, row, dataset, scored, row.read_revision):
            return


def _without_deleted(session: Session, dataset_id: str, scored: ScoredReviews) -> ScoredReviews:
    """Earlier versions of a review stay, since a snapshot link may show them."""
    versions = select(*(getattr(Review, name) for name in SCORED_FIELDS)).where(*published(dataset_id, None))
    return scored.keeping_only(read_frame(session, versions))


def _store(attempt: Attempt, row: FitRow, dataset: Dataset, scored: ScoredReviews, read_revision: int | None) -> bool:
    """False, with nothing stored, if reviews were deleted or read since `row` and `dataset` were loaded."""
    staged = blobs.stage(dataset.id, io.BytesIO(scored.to_bytes()))
    with attempt.transaction() as session:
        deletions, present = lock_dataset(session, dataset.id).deletions, session.get(FitRow, row.id)
        if present is None or (deletions, present.read_revision) != (dataset.deletions, row.read_revision):
            blobs.discard(session, staged)
            return False
        blobs.publish(session, staged, newer_blob(row.id))
        present.read_revision = read_revision
        return True
