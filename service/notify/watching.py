"""The job that reads reviews for the watch list as they arrive, and announces the grave ones."""

import time

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...engine.core.errors import EncoderUnavailableError
from ...engine.core.machine import usable_cores
from ...engine.core.settings import default_encoder
from ...engine.meaning.encoder import open_encoder
from ...engine.meaning.reader import RememberingEncoder
from ..datasets.datasets import get_dataset, lock_dataset
from ..fits.fits import get_fit
from ..fits.newer_reviews import TURN_SECONDS, queue_once
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit.database import transaction
from ..tables.datasets import Dataset
from ..tables.watch import Watch
from ..watch import finding, watches
from ..watch.grave_reviews import get_grave_review
from . import webhooks

ANNOUNCED = {"id", "kind", "name", "review", "date", "date_precision", "rating", "item", "state"}
"""A message has no quote, since a webhook gets every event unless its admin chose otherwise."""


class WatchJob(jobs.JobArguments):
    """It has no arguments, since the job's row names the dataset."""

    kind = "watch"
    queue = "fits"


def queue_watching() -> None:
    """Queue a job for each dataset that has a fit, and reviews that one of its watches has not read."""
    if not watches.is_watching():
        return
    least_read = select(func.min(Watch.read_revision)).where(Watch.dataset_id == Dataset.id).scalar_subquery()
    behind = select(Dataset.id).where(Dataset.current_fit.is_not(None), func.coalesce(least_read, 0) < Dataset.revision)
    with transaction() as session:
        waiting = session.scalars(behind).all()
    queue_once(WatchJob(), waiting)


def run_watch(attempt: Attempt, arguments: WatchJob) -> None:
    assert attempt.dataset_id is not None
    if not watches.is_watching():
        return
    try:
        source = RememberingEncoder(open_encoder(default_encoder(), attempt.progress), usable_cores())
    except EncoderUnavailableError as error:
        attempt.wait(f"Waiting for the encoder. {error}")
        return
    with attempt.transaction() as session:
        dataset = lock_dataset(session, attempt.dataset_id)
        if watches.built_in_watch(session, dataset.id) is None:
            fitted = get_fit(session, dataset.current_fit).revision if dataset.current_fit else dataset.revision
            watches.begin_watch(session, dataset.id, fitted)
    started = time.monotonic()
    while _read_a_batch(attempt, attempt.dataset_id, source):
        attempt.progress(0, "Reading reviews for the watch list")
        if time.monotonic() - started > TURN_SECONDS:
            with attempt.transaction() as session:
                attempt.retry_in(session, 0, arguments)
            return


def _read_a_batch(attempt: Attempt, dataset_id: str, source: RememberingEncoder) -> bool:
    """False if there was nothing left. A batch's finds, messages and place are stored together, so none is repeated."""
    with transaction() as session:
        revision = get_dataset(session, dataset_id).revision
        behind = [row for row in watches.watch_rows(session, dataset_id) if row.read_revision < revision]
        if not behind:
            return False
        watch = min(behind, key=lambda row: (row.sentence is not None, row.read_revision, row.read_key))
        batch = finding.next_batch(session, watch, revision)
    finds = finding.read_batch(watch, batch, source)
    with attempt.transaction() as session:
        lock_dataset(session, dataset_id)
        present, counter = session.get(Watch, watch.id), watches.built_in_watch(session, dataset_id)
        if present and counter and (present.read_revision, present.read_key) == (watch.read_revision, watch.read_key):
            for row in finding.store_finds(session, present, counter, finds):
                _announce(session, dataset_id, row.id)
            is_last = batch.height < finding.BATCH_REVIEWS
            place = (revision, 0) if is_last else (batch["revision"][-1] - 1, batch["key"][-1])
            present.read_revision, present.read_key = place
    return True


def _announce(session: Session, dataset_id: str, grave_id: str) -> None:
    data = get_grave_review(session, grave_id).model_dump(mode="json", include=ANNOUNCED)
    webhooks.announce(session, "alert.grave_review", {"dataset": dataset_id} | data)
