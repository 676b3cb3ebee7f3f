"""The grave reviews that have been found, and what people have done about them."""

import datetime
import json
import re
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, exists, select, update
from sqlalchemy.orm import Session, aliased

from ...engine.core.grave_kinds import GRAVE_KINDS
from ...engine.reading.items import tell_items_apart
from ...engine.reading.precision import PRECISION, DatePrecision, precisions
from ...engine.reading.table import EXTRA
from ...engine.result.filters import NO_FILTERS, Filters
from ...engine.text.languages import with_languages
from ..datasets.datasets import get_dataset, lock_dataset
from ..datasets.reviews import load_reviews
from ..fits.fits import current_fit_id
from ..fits.reports import open_fit
from ..kit.database import find
from ..kit.paging import Page, page_rows
from ..tables.reviews import Review, Upload
from ..tables.watch import GraveRow, Watch
from .watches import built_in_watch

Status = Literal["open", "handled", "mistaken"]


class GraveReview(BaseModel):
    """One kind of grave matter in one review."""

    id: str
    number: int = Field(description="Rises with each find in the dataset, and stays when the review is edited.")
    kind: str = Field(description=f"One of {', '.join(GRAVE_KINDS)}, or the id of a watch of your own.")
    name: str = Field(description="The kind in words.")
    status: Status
    is_news: bool = Field(description="Whether it was announced. A find among old reviews is not.")
    found_at: datetime.datetime
    review: str = Field(description="The review's id.")
    quote: str
    date: datetime.date | None
    date_precision: DatePrecision
    rating: float | None
    item: str | None
    state: str | None


class GraveMark(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"status": "handled"}]})

    status: Status


def list_grave_reviews(
    session: Session,
    dataset_id: str,
    filters: Filters = NO_FILTERS,
    status: Status | None = None,
    page: Page | None = None,
) -> list[GraveReview]:
    """The last to be found comes first."""
    query = _current(session, dataset_id, filters)
    query = query.where(GraveRow.status == status) if status else query
    return [_view(*row[:3]) for row in page_rows(session, query, page, GraveRow.number, descending=True)]


def untold(session: Session, dataset_id: str, after: int, filters: Filters = NO_FILTERS) -> list[GraveReview]:
    """The open news for someone who has been told of all up to the number `after`, in the order of their numbers.

    A new listener starts from `last_number`. After telling, keep the highest number that was returned.
    """
    query = _current(session, dataset_id, filters, after).where(GraveRow.is_news, GraveRow.status == "open")
    return [_view(*row) for row in session.execute(query.order_by(GraveRow.number))]


def last_number(session: Session, dataset_id: str) -> int:
    watch = built_in_watch(session, dataset_id)
    return watch.last_number if watch else 0


def get_grave_review(session: Session, grave_id: str) -> GraveReview:
    row = find(session, GraveRow, grave_id, "grave review")
    return _view(row, session.get_one(Review, row.review_key), session.get_one(Watch, row.watch_id).sentence)


def mark(session: Session, grave_id: str, status: Status) -> GraveReview:
    row = find(session, GraveRow, grave_id, "grave review")
    lock_dataset(session, row.dataset_id)
    every_version = GraveRow.dataset_id == row.dataset_id, GraveRow.number == row.number
    session.execute(update(GraveRow).where(*every_version).values(status=status))
    return get_grave_review(session, grave_id)


def _current(session: Session, dataset_id: str, filters: Filters, after: int = 0) -> Select[*tuple[Any, ...]]:
    """Each find in a review's present version, with that review and the watch's sentence."""
    later, later_upload = aliased(Review), aliased(Upload)
    is_replaced = exists().where(
        later.dataset_id == GraveRow.dataset_id,
        later.id == GraveRow.review_id,
        later_upload.id == later.upload_id,
        later_upload.revision > Upload.revision,
    )
    ours = GraveRow.dataset_id == get_dataset(session, dataset_id).id, GraveRow.number > after
    query = (
        select(GraveRow, Review, Watch.sentence)
        .select_from(GraveRow)
        .join(Review, Review.key == GraveRow.review_key)
        .join(Upload, Upload.id == Review.upload_id)
        .join(Watch, Watch.id == GraveRow.watch_id)
        .where(*ours, ~is_replaced)
    )
    if not filters:
        return query
    found = list(session.scalars(select(GraveRow.review_id).where(*ours).distinct()))
    return query.where(GraveRow.review_id.in_(_passing(session, dataset_id, found, filters)))


def _passing(session: Session, dataset_id: str, ids: list[str], filters: Filters) -> list[str]:
    """The current fit is at hand, and has most reviews. The whole dataset is loaded only if it lacks one of these."""
    if not ids:
        return []
    fit_id = current_fit_id(session, dataset_id)
    fit = open_fit(session, fit_id)
    if fit.reviews["id"].is_in(ids).sum() == len(ids):
        passed = open_fit(session, fit_id, filters).reviews["id"]
    else:
        table = tell_items_apart(load_reviews(session, dataset_id).table)
        table = with_languages(table.filter(table["id"].is_in(ids)))
        passed = table["id"].filter(filters.mask(table, fit.follow(table) if filters.about else None))
    return passed.filter(passed.is_in(ids)).to_list()


def _quote(text: str, start: int, stop: int) -> str:
    """A long sentence was cut by counting characters, so it is cut again between words."""
    quote = text[start:stop]
    if start and text[start - 1 : start + 1].isalnum():
        quote = "…" + re.sub(r"^\w{,20} ", "", quote)
    if stop < len(text) and text[stop - 1 : stop + 1].isalnum():
        quote = re.sub(r" \w{,20}$", "", quote) + "…"
    return quote


def _view(row: GraveRow, review: Review, sentence: str | None) -> GraveReview:
    extra = json.loads(review.extra or "{}")
    given = pl.DataFrame({PRECISION: [extra.get(PRECISION.removeprefix(EXTRA))]}, {PRECISION: pl.String})
    return GraveReview(
        **{name: getattr(row, name) for name in ("id", "number", "kind", "status", "is_news", "found_at")},
        **{name: getattr(review, name) for name in ("date", "rating", "item", "state")},
        name=sentence or GRAVE_KINDS[row.kind],
        date_precision=precisions(given).item(),
        review=row.review_id,
        quote=_quote(review.text, row.start, row.stop),
    )
