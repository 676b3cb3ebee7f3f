"""A finished fit in the database: its parts as blobs, and its summaries as plain tables."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.mapped import scratch_file, written_to_scratch
from ...engine.core.record import Record
from ...engine.editing.erasure import erase_deleted
from ...engine.reading import read_reviews
from ...engine.reading.items import tell_items_apart
from ...engine.reports.summary import Summary
from ...engine.result import storage
from ...engine.result.fit import Fit
from ...engine.result.scored_reviews import SCORED_FIELDS, ScoredReviews
from ...engine.result.scorer import Scorer
from ..datasets.reviews import ReviewIn, load_reviews
from ..kit import blobs
from ..kit.errors import NotFoundError
from ..tables.datasets import Dataset
from ..tables.fits import FitDriver, FitRow, FitState, FitTopic, FitWord
from . import cache
from .encoders import prepare_to_read
from .fits import finished_fit

SUMMARY = "summary.json"
SCORED_BYTES = 500_000
"""Of text at a time. Scoring takes many times as much memory, and a caller chooses the length of its reviews."""


def _prefix(row: FitRow) -> str:
    return f"fits/{row.id}/parts/"


def newer_blob(fit_id: str) -> str:
    return f"fits/{fit_id}/newer"


def stage_parts(dataset_id: str, fit: Fit, summary: Summary) -> dict[str, str]:
    """Store the parts where nobody sees them until `publish`. This is slow, so it runs outside any transaction."""
    staged = {name: blobs.stage(dataset_id, written_to_scratch(write)) for name, write in storage.writers(fit).items()}
    return staged | {SUMMARY: blobs.stage(dataset_id, io.BytesIO(summary.model_dump_json().encode()))}


def publish(session: Session, row: FitRow, fit: Fit, summary: Summary, staged: dict[str, str]) -> None:
    row.version, row.reviews = fit.record.version, fit.every_review.height
    row.read_revision = row.revision if fit.scorer.meaning else None
    if summary.holdout:
        row.rmse, row.r2 = summary.holdout.rmse, summary.holdout.r2
    replace_parts(session, row, summary, staged)


def replace_parts(session: Session, row: FitRow, summary: Summary, staged: dict[str, str]) -> None:
    """A caller that replaces earlier parts must increase `row.deletions`, which tells readers that they changed."""
    blobs.remove(session, _prefix(row))
    for name, blob in staged.items():
        blobs.publish(session, blob, _prefix(row) + name)
    row.verdict = summary.verdict.level
    for table in (FitTopic, FitWord, FitDriver, FitState):
        session.execute(delete(table).where(table.fit_id == row.id))
    for topic in summary.topics:
        session.add(FitTopic(fit_id=row.id, topic=topic.id, name=topic.name, share=topic.share))
        session.add_all(
            FitWord(fit_id=row.id, topic=topic.id, rank=n, word=word) for n, word in enumerate(topic.words, 1)
        )
    for driver in summary.drivers:
        figures = driver.model_dump(include={"topic", "kind", "stars", "low", "high", "reach"})
        session.add(FitDriver(fit_id=row.id, **figures))
    for state in summary.states:
        for topic_id, found in state.topics.items():
            figures = found.model_dump(include={"share", "sentiment"})
            session.add(FitState(fit_id=row.id, topic=topic_id, state=state.state, reviews=state.reviews, **figures))
    session.flush()


def _load_parts(session: Session, row: FitRow, names: Iterable[str]) -> storage.Parts:
    parts = {name: scratch_file() for name in names}
    for name, file in parts.items():
        if not blobs.copy_to(session, _prefix(row) + name, file):
            raise NotFoundError("This fit has just been deleted. Choose another.")
        file.seek(0)
    return parts


def read_fit(session: Session, row: FitRow) -> Fit:
    """For `reports.open_fit`, which everything else calls. Deleted reviews and their words are left out."""
    erased = select(FitRow.deletions).where(FitRow.id == row.id)
    while True:
        deletions = session.scalar(erased)
        names = {name.removeprefix(_prefix(row)) for name in blobs.names(session, _prefix(row))}
        parts = _load_parts(session, row, names | {*storage.SCORER_PARTS})
        if session.scalar(erased) == deletions:  # Otherwise the parts were replaced while they were being read.
            break
    table = tell_items_apart(load_reviews(session, row.dataset_id, as_of=row.revision).table)
    fit = storage.from_parts(parts, table)
    up_to_date = session.scalar(select(Dataset.deletions).where(Dataset.id == row.dataset_id)) == deletions
    return fit if up_to_date else erase_deleted(fit, table)


def load_newer(session: Session, row: FitRow, fit: Fit) -> ScoredReviews:
    """The newer reviews that have been read for a fit with an encoder."""
    if data := blobs.load(session, newer_blob(row.id)):
        return ScoredReviews.from_bytes(data)
    nothing = np.empty(0, np.int64)
    return ScoredReviews(nothing, fit.annotations.take(nothing))


def load_record(session: Session, fit_id: str) -> Record:
    """The record as stored. It may still hold words of deleted reviews, so show `reports.fit_record` instead."""
    return storage.record_from_parts(_load_parts(session, finished_fit(session, fit_id), ["record.json"]))


def load_scorer(session: Session, fit_id: str) -> Scorer:
    row = finished_fit(session, fit_id)
    key = "scorer", row.id, row.deletions
    return cache.get(key, lambda: storage.scorer_from_parts(_load_parts(session, row, storage.SCORER_PARTS)))


def load_summary(session: Session, row: FitRow) -> Summary:
    """For `reports.fit_summary`. The summary as stored, which may still hold words of deleted reviews."""
    return Summary.model_validate_json(_load_parts(session, row, [SUMMARY])[SUMMARY].read())


def score(session: Session, fit_id: str, reviews: Sequence[ReviewIn]) -> list[dict[str, Any]]:
    """One result per review, in order. Nothing is stored."""
    scorer = load_scorer(session, fit_id)
    if not reviews:
        return []
    rows = [review.model_dump(include=set(SCORED_FIELDS), exclude_none=True) for review in reviews]
    given = {field for row in rows for field in row}
    named: dict[str, Any] = {role: role if role in given else "none" for role in SCORED_FIELDS if role != "id"}
    table = read_reviews(rows, for_scoring=True, **named).table
    prepare_to_read(scorer, table["text"])
    batch_numbers = table["text"].str.len_bytes().fill_null(0).cum_sum() // SCORED_BYTES
    return [row for _, batch in table.group_by(batch_numbers, maintain_order=True) for row in scorer.score(batch)]
