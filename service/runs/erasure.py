"""The job that takes deleted reviews' words and vectors out of all that is stored about a dataset.

Until it has run, `open_fit` takes them out of each fit as it opens it, alerts wait unsent, and uploads that wait
for answers show no preview.
"""

import contextlib

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.editing.erasure import has_lost_too_many
from ...engine.fitting.clauses import FEWEST_REVIEWS
from ...engine.fitting.forgetting import forget_meanings
from ...engine.reports.summary import summary
from ..datasets import waiting_uploads
from ..datasets.datasets import get_dataset, lock_dataset
from ..datasets.removals import ErasureJob
from ..fits import cache, fits, newer_reviews, results
from ..fits.next_settings import next_settings
from ..fits.reports import AS_FITTED, open_fit
from ..jobs.attempts import Attempt
from ..kit.database import transaction
from ..kit.errors import NotFoundError
from ..notify.message_erasure import erase_from_messages
from ..tables.fits import FitRow
from ..tables.jobs import OPEN, Job
from .fit_jobs import forget_checkpointed_vectors


class _MoreToEraseError(Exception):
    """Reviews were deleted, or a fit finished, while the job ran."""


def run_erasure(attempt: Attempt, _: ErasureJob) -> None:
    assert attempt.dataset_id is not None
    while True:
        with contextlib.suppress(_MoreToEraseError):
            return _erase(attempt, attempt.dataset_id)


def _erase(attempt: Attempt, dataset_id: str) -> None:
    with transaction() as session:
        deletions, outdated = get_dataset(session, dataset_id).deletions, _outdated_fits(session, dataset_id)
    waiting_uploads.stop_those_with_new_deletions(dataset_id)
    for done, fit_id in enumerate(outdated):
        attempt.progress(done / len(outdated), "Erasing deleted reviews from the fits")
        with contextlib.suppress(NotFoundError):  # A fit that has just been deleted needs no erasing.
            _erase_from_fit(attempt, dataset_id, fit_id, deletions)
        cache.clear()
    forget_checkpointed_vectors(attempt, dataset_id)
    erase_from_messages(dataset_id)
    _replace_unsound_fit(attempt, dataset_id)
    cache.clear()
    with attempt.finishing() as session:
        dataset = lock_dataset(session, dataset_id)
        if dataset.deletions != deletions or _outdated_fits(session, dataset_id):
            raise _MoreToEraseError
        dataset.awaits_erasure = False


def _outdated_fits(session: Session, dataset_id: str) -> list[str]:
    """Newest first, since those are the likeliest to be opened."""
    outdated = FitRow.version.is_not(None), FitRow.deletions < get_dataset(session, dataset_id).deletions
    query = select(FitRow.id).where(FitRow.dataset_id == dataset_id, *outdated)
    return list(session.scalars(query.order_by(FitRow.created_at.desc())))


def _erase_from_fit(attempt: Attempt, dataset_id: str, fit_id: str, deletions: int) -> None:
    with transaction() as session:
        fit = open_fit(session, fit_id, snapshot=AS_FITTED)
        # The record counts removed reviews, so it changes whenever any other part does. Textless ones are in none.
        changed = fit.record != results.load_record(session, fit_id)
        changed |= fit.textless.height != results.load_summary(session, fits.get_fit(session, fit_id)).textless
        # A kept model has the words and vectors of edited reviews' earlier versions, which an undo may have taken.
        changed |= bool(fit.record.sample and fit.record.sample.edited)
    if changed:
        described = summary(fit)
        staged = results.stage_parts(dataset_id, forget_meanings(fit), described)
    newer_reviews.forget_deleted(attempt, fit_id)
    with attempt.transaction() as session:
        lock_dataset(session, dataset_id)
        row = fits.get_fit(session, fit_id)
        row.deletions = deletions
        if changed:
            results.replace_parts(session, row, described, staged)


def _replace_unsound_fit(attempt: Attempt, dataset_id: str) -> None:
    """The new fit starts afresh, as a warm start would carry over topics that came from the removed reviews."""
    with transaction() as session:
        dataset = get_dataset(session, dataset_id)
        current = dataset.current_fit
        if not current or dataset.reviews < FEWEST_REVIEWS or fits.get_fit(session, current).pinned:
            return
        under_way = FitRow.dataset_id == dataset_id, FitRow.previous_id.is_(None), Job.status.in_(OPEN)
        if session.scalar(select(FitRow.id).join(FitRow.job).where(*under_way).limit(1)):
            return
        if not has_lost_too_many(results.load_record(session, current)):
            return
        settings = next_settings(session, current)
    with attempt.transaction() as session:
        fits.request_fit(session, dataset_id, settings, origin="replacement")
