"""Reads a batch of a dataset's reviews for one watch, and stores what is grave in them."""

import datetime
from collections.abc import Sequence

import polars as pl
from sqlalchemy import func, or_, select, tuple_
from sqlalchemy.orm import Session

from ...engine.meaning.reader import RememberingEncoder
from ...engine.meaning.search.watch import find_grave, find_like
from ..datasets.reviews import published, read_frame
from ..tables.base import now
from ..tables.reviews import Review, Upload
from ..tables.watch import GraveRow, Watch

BATCH_REVIEWS = 250
FRESH = datetime.timedelta(days=7)
"""A review that was written this lately is always news."""
LATE = datetime.timedelta(days=30)
"""One that is dated this long before the newest of the earlier uploads is filling in the past."""
MOST_LATE_NEWS = 25
"""From one upload, of reviews that are not fresh."""


def next_batch(session: Session, watch: Watch, revision: int) -> pl.DataFrame:
    """The `key`, `text` and upload's `revision` of the first reviews that the watch has not read."""
    unread = tuple_(Upload.revision, Review.key) > tuple_(watch.read_revision + 1, watch.read_key)
    query = select(Review.key, Review.text, Upload.revision).where(*published(watch.dataset_id, revision), unread)
    query = query.where(Upload.revision > watch.read_revision)
    if watch.history_start:
        is_due = Upload.revision > watch.history_revision, Review.date.is_(None), Review.date >= watch.history_start
        query = query.where(or_(*is_due))
    return read_frame(session, query.order_by(Upload.revision, Review.key).limit(BATCH_REVIEWS))


def read_batch(watch: Watch, batch: pl.DataFrame, source: RememberingEncoder) -> pl.DataFrame:
    """The `key` of the review, `kind`, `start` and `stop` of each find."""
    if watch.sentence:
        found = find_like(batch["text"], watch.sentence, source).with_columns(kind=pl.lit(watch.id))
    else:
        found = find_grave(batch["text"], source)
    return found.select(batch["key"].gather(found["review"]), "kind", "start", "stop")


def store_finds(session: Session, watch: Watch, counter: Watch, finds: pl.DataFrame) -> Sequence[GraveRow]:
    """Returns those to announce. The dataset must be locked, and `counter` is its built-in watch."""
    news = []
    for key, kind, start, stop in finds.iter_rows():
        if (review := session.get(Review, key)) is None:
            continue  # It was deleted while it was being read.
        same = {"dataset_id": watch.dataset_id, "review_id": review.id, "kind": kind}
        row = GraveRow(**same, watch_id=watch.id, review_key=key, start=start, stop=stop)
        if earlier := session.scalar(select(GraveRow).filter_by(**same).limit(1)):
            row.number, row.found_at = earlier.number, earlier.found_at
            row.is_news, row.status = earlier.is_news, earlier.status
        else:
            row.number = counter.last_number = counter.last_number + 1
            row.is_news = _is_news(session, watch, review)
            news += [row] if row.is_news else []
        session.add(row)
        session.flush()
    return news


def _is_news(session: Session, watch: Watch, review: Review) -> bool:
    """Old reviews are listed without an alert, so that no import sends a flood."""
    today, revision = now().date(), session.get_one(Upload, review.upload_id).revision or 0
    if review.date and today - FRESH <= review.date <= today + FRESH:
        return True
    if revision <= watch.history_revision:
        return False
    earlier = *published(watch.dataset_id, revision - 1), Review.date <= today
    newest = review.date and session.scalar(select(func.max(Review.date)).where(*earlier))
    if review.date and newest and newest - review.date > LATE:
        return False
    told = select(func.count()).select_from(GraveRow).join(Review, Review.key == GraveRow.review_key)
    return (session.scalar(told.where(Review.upload_id == review.upload_id, GraveRow.is_news)) or 0) < MOST_LATE_NEWS
