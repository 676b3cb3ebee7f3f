"""A finished fit in the database: its parts as blobs, and its summaries as plain tables."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl
from sqlalchemy import delete, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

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
from ..tables.datasets import Dataset
from ..tables.fits import FitDriver, FitRow, FitState, FitTopic, FitWord
from . import cache, stored_parts
from .encoders import prepare_to_read
from .fits import finished_fit
from .stored_parts import StagedParts, StoredParts

Read = TypeVar("Read")

SUMMARY = "summary.json"
SCORED_BYTES = 500_000
"""Of text at a time. Scoring takes many times as much memory, and a caller chooses the length of its reviews."""


def newer_blob(fit_id: str) -> str:
    return f"fits/{fit_id}/newer"


def stage_parts(dataset_id: str, fit: Fit, summary: Summary) -> StagedParts:
    described = summary.model_dump_json().encode()
    return stored_parts.stage(dataset_id, storage.writers(fit) | {SUMMARY: lambda file: file.write(described)})


def publish(session: Session, row: FitRow, fit: Fit, summary: Summary, staged: StagedParts) -> None:
    row.version, row.reviews = fit.record.version, fit.every_review.height
    row.read_revision = row.revision if fit.scorer.meaning else None
    if summary.holdout:
        row.rmse, row.r2 = summary.holdout.rmse, summary.holdout.r2
    replace_parts(session, row, summary, staged)


def replace_parts(session: Session, row: FitRow, summary: Summary, staged: StagedParts) -> None:
    """A caller that replaces earlier parts must increase `row.deletions`, which tells readers that they changed."""
    stored_parts.publish(session, row, staged)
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


def _read_parts(session: Session, row: FitRow, read: Callable[[storage.Parts], Read]) -> tuple[Read, int | None]:
    """What `read` makes of the parts, and their `FitRow.deletions`. It starts again if an erasure replaces them."""
    erased = select(FitRow.deletions).where(FitRow.id == row.id)
    while True:
        deletions = session.scalar(erased)
        try:
            found = read(StoredParts(session, row))
        except SQLAlchemyError:
            raise
        except Exception:  # Parts from before and after an erasure need not fit together.
            if session.scalar(erased) == deletions:
                raise
        else:
            if session.scalar(erased) == deletions:
                return found, deletions


def read_fit(session: Session, row: FitRow) -> Fit:
    """For `reports.open_fit`, which everything else calls. Deleted reviews and their words are left out."""

    def read(parts: storage.Parts) -> tuple[Fit, pl.DataFrame]:
        table = tell_items_apart(load_reviews(session, row.dataset_id, as_of=row.revision).table)
        return storage.from_parts(parts, table), table

    (fit, table), deletions = _read_parts(session, row, read)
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
    return storage.record_from_parts(StoredParts(session, finished_fit(session, fit_id)))


def load_scorer(session: Session, fit_id: str) -> Scorer:
    row = finished_fit(session, fit_id)
    key = "scorer", row.id, row.deletions
    return cache.get(key, lambda: _read_parts(session, row, storage.scorer_from_parts)[0])


def load_summary(session: Session, row: FitRow) -> Summary:
    """For `reports.fit_summary`. The summary as stored, which may still hold words of deleted reviews."""
    return Summary.model_validate_json(StoredParts(session, row)[SUMMARY].read())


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
