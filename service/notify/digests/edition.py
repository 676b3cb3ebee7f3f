"""What one digest is written from: the filtered fit, and which of its reviews are new to the reader."""

from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Literal
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import BaseModel
from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from ....engine.core.arrays import Array
from ....engine.core.formats import day
from ....engine.reports.change import ChangeReport, what_changed
from ....engine.reports.dates import usual_span
from ....engine.reports.own_words import with_own_words
from ....engine.reports.sentences import Polarity, Sentence, sentences
from ....engine.result.filters import Filters
from ....engine.result.fit import Fit
from ....engine.result.selection import select as select_reviews
from ....engine.result.theme_view import theme_index
from ....engine.result.topic_lookup import topic_index
from ...datasets.datasets import get_dataset
from ...datasets.reviews import published, read_frame, scale_of
from ...fits.reports import open_fit, take_snapshot
from ...kit.address import dashboard_address
from ...tables.base import now
from ...tables.digests import Digest
from ...tables.reviews import Review, Upload
from .message import Quote

Every = Literal["day", "week", "month"]
DAYS = {"day": 1, "week": 7, "month": 30}
LONGEST_SENTENCE = 160
"""Of a longer sentence, or of one that has been quoted, only the clause that makes the point is quoted."""
LATE = timedelta(30)
"""A review that arrives up to this long after its date is still news. An older one is history being imported."""


class Told(BaseModel):
    """What a digest's readers have had. It moves on only when a message has gone, so a failure loses nothing."""

    revision: int
    """Reviews that came up to this revision of the dataset."""
    grave: int
    """Grave reviews up to this number."""
    grave_in_digest: int
    """The same, leaving out messages that went at once."""
    sent_at: datetime | None = None
    points: dict[str, list[str]] = {}
    """By section, the keys of the points that it should not present as news again."""


class Edition:
    """Sections read `told`, and note in `telling` what the readers will have had after this message."""

    def __init__(self, session: Session, digest: Digest) -> None:
        self.session, self.digest = session, digest
        self.dataset = get_dataset(session, digest.dataset_id)
        self.filters = Filters.model_validate(digest.filters)
        self.told = Told.model_validate(digest.told)
        self.telling = self.told.model_copy(deep=True)
        self.written_at = now()
        self.since = self.told.sent_at or min(self.written_at - timedelta(DAYS[digest.every]), digest.created_at)
        self._quoted: set[tuple[str, str]] = set()

    @cached_property
    def fit(self) -> Fit | None:
        """Under a filter, topics and themes are named from its reviews alone, since a name is in reviewers' words."""
        if (fit_id := self.dataset.current_fit) is None:
            return None
        snapshot = take_snapshot(self.session, fit_id)
        self.telling.revision = max(self.told.revision, snapshot.revision or 0)
        fit = open_fit(self.session, fit_id, self.filters, snapshot)
        return with_own_words(fit) if self.filters and fit.reviews.height else fit

    @cached_property
    def has_arrived(self) -> Array:
        """For each of `fit.every_review`, whether it came since the last digest. An edit does not count."""
        assert self.fit
        earlier, earlier_upload = aliased(Review), aliased(Upload)
        was_known = exists().where(
            earlier.dataset_id == self.dataset.id,
            earlier.id == Review.id,
            earlier_upload.id == earlier.upload_id,
            earlier_upload.revision <= self.told.revision,
        )
        query = select(Review.id).where(*published(self.dataset.id, None), Upload.revision > self.told.revision)
        arrived = read_frame(self.session, query.where(~was_known))["id"]
        return self.fit.every_review["id"].is_in(arrived.implode()).to_numpy()

    @cached_property
    def is_new(self) -> Array:
        """The same mask. A first digest also takes the last day, week or month, or else the latest with reviews."""
        assert self.fit
        dates, arrived, start = self.fit.every_review["date"], pl.Series(self.has_arrived), self.local_day(self.since)
        known = usual_span(dates.filter(~arrived))
        is_news = arrived & (dates >= min(start, known[1] if known else start) - LATE).fill_null(True)
        if self.told.sent_at:
            return is_news.to_numpy()
        if (span := usual_span(dates)) and span[1] < start:
            start = span[1] - timedelta(DAYS[self.digest.every] - 1)
        return ((dates >= start).fill_null(arrived) | (is_news & bool(known))).to_numpy()

    @cached_property
    def new(self) -> Fit | None:
        """The new reviews, if any of them has a text."""
        new = self.fit and select_reviews(self.fit, self.is_new)
        return new if new and new.reviews.height else None

    @cached_property
    def can_advise(self) -> bool:
        """With nothing new, advice would only repeat itself."""
        return bool(self.new and self.new.record.verdict.level != "unreliable")

    @cached_property
    def changes(self) -> ChangeReport | None:
        return what_changed(self.fit) if self.fit and self.can_advise else None

    def local_day(self, time: datetime) -> date:
        return time.astimezone(ZoneInfo(self.digest.timezone)).date()

    def theme_name(self, theme_id: str) -> str:
        """A digest without quotes names a theme by its topic, unless someone has renamed it."""
        assert self.fit
        record = self.fit.record
        theme = record.themes[theme_index(record, theme_id)]
        if not theme.named_automatically:
            return theme.name
        if self.digest.quotes and theme.name != f"Theme {theme.id}":
            return f"“{theme.name}”"
        about = f" about {record.topics[topic_index(self.fit, theme.topic)].name}" if theme.topic else ""
        return f"One {theme.kind}{about} (theme {theme.id})"

    def quotes(
        self, fit: Fit, polarity: Polarity, most: int, topic: str | None, theme: str | None = None
    ) -> list[Quote]:
        """Typical clauses, from different reviews, that this message has not yet quoted.

        Those whose rating agrees with them come first, since they are the least likely to have been misread.
        """
        if not self.digest.quotes:
            return []
        low, high = scale_of(self.dataset) or (0, 0)

        def drawbacks(one: Sentence) -> tuple[bool, bool]:
            disagrees = one.rating is not None and (one.rating > (low + high) / 2) == (polarity == "complaint")
            return (one.review, one.before + one.text + one.after) in self._quoted, disagrees

        found: dict[str, Quote] = {}
        for one in sorted(sentences(fit, topic, polarity, "typical", theme=theme).sentences, key=drawbacks):
            whole = one.before + one.text + one.after
            clause = "…" * bool(one.before) + one.text.rstrip(",;:") + "…" * any(map(str.isalnum, one.after))
            text = whole if len(whole) <= LONGEST_SENTENCE and (one.review, whole) not in self._quoted else clause
            if len(found) < most and one.review not in found and (one.review, clause) not in self._quoted:
                self._quoted |= {(one.review, whole), (one.review, clause)}
                found[one.review] = Quote(
                    text=text, credit=self.credit(one.rating, one.item, one.date, one.date_precision)
                )
        return list(found.values())

    def credit(self, rating: float | None, item: str | None, written: date | None, precision: str = "day") -> str:
        """The place is left out of a digest for one place."""
        scale = scale_of(self.dataset)
        stars = f"Rated {rating:g} of {scale[1]:g}" if scale and rating is not None else None
        return " · ".join(
            filter(
                None,
                [item if len(self.filters.item) != 1 else None, stars, day(written, precision) if written else None],
            )
        )

    def link(self, page: str = "", filters: Filters | None = None, **query: str | None) -> str | None:
        """A page of whichever fit is current when the link is followed, with the digest's filter."""
        pairs = [*(filters or self.filters).to_query(), *((name, one) for name, one in query.items() if one)]
        return self.dataset_link(f"results/{page}".rstrip("/") + (f"?{urlencode(pairs)}" if pairs else ""))

    def dataset_link(self, page: str) -> str | None:
        address = dashboard_address()
        return address and f"{address}/datasets/{self.dataset.id}/{page}"
