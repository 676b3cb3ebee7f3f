"""An analyst's corrections of single sentences."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.orm import Session

from ...engine.core.annotations import LIKELY
from ...engine.core.errors import InputError
from ...engine.core.record import Record
from ...engine.gold.gold_sets import sentence_spans
from ...engine.models.registry import model_class
from ...engine.result.filters import Filters
from ..datasets.datasets import get_dataset
from ..datasets.reviews import current_versions
from ..fits import fits, reports
from ..kit.database import find, upsert
from ..kit.errors import ConflictError, NotFoundError
from ..kit.paging import Page, page_rows
from ..tables.base import now
from ..tables.gold import Correction
from ..tables.reviews import Review
from .fit_labels import test_reviews


class NewCorrection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    review: str = Field(description="The review's id.")
    at: int = Field(ge=0, description="The offset of any character of the sentence.")
    aspects: list[str] = Field([], description="All seeded topics that it is about.", examples=[["service"]])


class CorrectionView(BaseModel):
    id: str
    review: str
    start: int
    text: str
    aspects: list[str]
    created_at: datetime


class SentenceView(BaseModel):
    start: int
    stop: int
    text: str
    asked: list[str] = Field(description="The aspects that a correction can choose from.")
    aspects: list[str] = Field(description="From an earlier correction, or else the fit.")


class Correctable(SentenceView):
    review_key: int


def takes_corrections(record: Record) -> bool:
    has_aspects = any(topic.is_aspect for topic in record.topics)
    return has_aspects and model_class(record.settings.model).learns_from_labels == "corrections"


def find_sentence(session: Session, fit_id: str, review_id: str, at: int) -> Correctable:
    fit, dataset_id = reports.open_fit(session, fit_id), fits.get_fit(session, fit_id).dataset_id
    asked = [topic.id for topic in fit.record.topics if topic.is_aspect]
    if not takes_corrections(fit.record):
        raise ConflictError("This fit cannot learn from corrections. Make one with the default model and aspects.")
    rows = (fit.reviews["id"] == review_id).arg_true()
    if rows.is_empty():
        raise NotFoundError(f"This fit has no review with the id {review_id[:40]!r}.")
    text = fit.reviews["text"][rows[0]]
    current = current_versions(session, dataset_id, [review_id])["key"]
    key = session.scalar(select(Review.key).where(Review.key.in_(current.to_list()), Review.text == text))
    if key is None:
        raise ConflictError("The review has been edited since this fit. Fit again, then correct it.")
    if review_id in test_reviews(session, dataset_id)["review"]:
        raise ConflictError("This review is in a gold set's test split, so no fit may learn from it. Correct another.")
    spans = [span for _, *span in sentence_spans(pl.Series([text])).rows() if span[0] <= at < span[1]]
    if not spans:
        raise InputError(f"The review has no sentence at offset {at}. Give the offset of one of its words.")
    start, stop = spans[0]
    aspects = session.scalar(select(Correction.aspects).where(Correction.review_key == key, Correction.start == start))
    if aspects is None:
        inside = (pl.col("review") == rows[0]) & pl.col("start").is_between(start, stop, "left")
        found = fit.annotations.mentions.filter(inside, pl.col("probability") >= LIKELY)["topic"]
        aspects = [fit.record.topics[k].id for k in found]
    return Correctable(review_key=key, start=start, stop=stop, text=text[start:stop], asked=asked, aspects=aspects)


def correct(session: Session, fit_id: str, wanted: NewCorrection) -> CorrectionView:
    """A second correction of a sentence replaces the first."""
    sentence = find_sentence(session, fit_id, wanted.review, wanted.at)
    if unknown := set(wanted.aspects) - set(sentence.asked):
        raise InputError(f"The fit has no aspect {min(unknown)[:60]!r}. Choose from {', '.join(sentence.asked)}.")
    aspects = [name for name in sentence.asked if name in wanted.aspects]
    answer = {"aspects": aspects, "asked": sentence.asked, "created_at": now()}
    place = sentence.model_dump(include={"review_key", "start", "stop"})
    insert = upsert(Correction).values(dataset_id=fits.get_fit(session, fit_id).dataset_id, **place, **answer)
    saved = insert.on_conflict_do_update(index_elements=["review_key", "start"], set_=answer).returning(Correction.id)
    return CorrectionView.model_validate(
        {"id": session.scalar(saved), "review": wanted.review, **sentence.model_dump(), **answer}
    )


def fit_corrections(session: Session, fit_id: str, filters: Filters, page: Page | None = None) -> list[CorrectionView]:
    """The corrections of the fit's dataset. A filter keeps only those of the fit's reviews that pass it."""
    among = reports.open_fit(session, fit_id, filters).reviews["id"] if filters else None
    return list_corrections(session, fits.get_fit(session, fit_id).dataset_id, page, among)


def list_corrections(
    session: Session, dataset_id: str, page: Page | None = None, among: Iterable[str] | None = None
) -> list[CorrectionView]:
    """Newest first. `among` keeps those of the reviews with these ids."""
    excerpt = func.substr(Review.text, Correction.start + 1, Correction.stop - Correction.start).label("text")
    columns = Correction.id, Correction.start, Correction.aspects, Correction.created_at, Review.id.label("review")
    query = select(*columns, excerpt).join(Review).where(Correction.dataset_id == get_dataset(session, dataset_id).id)
    if among is not None:
        passing, corrected = set(among), session.execute(query.with_only_columns(Correction.review_key, Review.id))
        keys = [key for key, review in corrected if review in passing]
        # Written into the statement, since a database takes only so many parameters.
        query = query.where(Correction.review_key.in_(bindparam("keys", keys, expanding=True, literal_execute=True)))
    rows = page_rows(session, query, page, Correction.created_at, Correction.id, descending=True)
    return [CorrectionView(**row._mapping) for row in rows]


def delete_correction(session: Session, correction_id: str) -> None:
    session.execute(
        delete(Correction).where(Correction.id == find(session, Correction, correction_id, "correction").id)
    )
