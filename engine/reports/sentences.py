"""The sentences behind a figure."""

import datetime
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.errors import InputError
from ..core.paging import Cursor, Limit, page
from ..core.report import Report
from ..kernels.evidence import matching_mentions, well_formed
from ..reading.precision import DatePrecision, with_precisions
from ..result.filters import Filters, side_masks
from ..result.fit import Fit
from ..result.selection import origin, select
from ..result.theme_view import ThemeId, focus
from ..result.topic_lookup import asked_indices

Polarity = Literal["complaint", "praise", "neutral"]
Order = Literal["typical", "random", "strongest", "newest"]
Seed = Annotated[int, Field(ge=0, lt=2**32, description="Each seed gives another random order.")]
POLARITIES: dict[int, Polarity] = {-1: "complaint", 0: "neutral", 1: "praise"}
READABLE = 60
"""The length, in characters, of a clause that makes its point and no other."""
CLEAR = 0.5
"""Sentiment is capped at this when clauses are ranked: a stronger feeling does not make a clause more typical."""
CONTEXT = 160
"""The most characters of its sentence that are quoted on each side of a clause."""
UNDATED = -1e9


class Sentence(BaseModel):
    review: str
    start: int = Field(description="Where the clause starts in the review, in Unicode code points.")
    topic: str
    name: str
    polarity: Polarity
    sentiment: float
    probability: float = Field(description="That the clause is about the topic.")
    before: str = Field(description="The clause's sentence, up to the clause.")
    text: str = Field(description="The clause.", examples=["the staff were rude"])
    after: str
    rating: float | None
    date: datetime.date | None
    date_precision: DatePrecision = "day"
    item: str | None
    state: str | None


class SentencePage(Report):
    total: int = Field(description="Repeated texts count each time.")
    reviews: int = Field(description="How many reviews the sentences come from.")
    next_cursor: str | None
    sentences: list[Sentence]


def sentences(
    fit: Fit,
    topic: str | None = None,
    polarity: Polarity | None = None,
    order: Order | None = None,
    cursor: Cursor = None,
    limit: Limit = 20,
    segment: Filters | None = None,
    other: Filters | None = None,
    side: Literal["segment", "other"] = "segment",
    seed: Seed = 0,
    theme: ThemeId = None,
) -> SentencePage:
    """What reviewers wrote about a topic or theme, one clause a row.

    The typical ones give each text once. With no `order` they come first, and then their repeats, so that the pages
    hold every row. In random order every clause has the same chance, so the first rows are a fair sample.

    With the `segment` and `other` of a comparison, they come from one `side` of it. With no `other`, that is the rest.
    """
    if segment:
        inside, outside = side_masks(fit.reviews, segment, other, fit)
        fit = select(fit, inside if side == "segment" else outside)
    fit, topic = focus(fit, topic, theme)
    mentions = all_mentions(fit)
    rows, review = mention_rows(fit, asked_indices(fit, topic), polarity)

    def places(indices: Array | slice) -> Array:
        """A number that tells apart the mentions of one review."""
        start, topics = (mentions[column].to_numpy()[rows[indices]].astype(np.int64) for column in ("start", "topic"))
        return np.asarray(start * 256 + topics)

    def identify(indices: Array) -> tuple[pl.Series, Array]:
        return fit.reviews["id"].gather(review[indices]), places(indices)

    def wordings(indices: Array) -> pl.Series:
        return wording(clauses_at(fit, rows[indices], review[indices]))

    if order == "random":
        # A clause's place in the order depends on no other review, so pages hold when reviews come and go.
        keys = pl.DataFrame({"review": fit.reviews["id"].hash().to_numpy()[review], "place": places(slice(None))})
        scores = _uniform(keys.hash_rows(seed))
    elif order == "strongest":
        scores = np.abs(mentions["sentiment"].to_numpy()[rows])
    elif order == "newest" and fit.reviews["date"].count():
        scores = days(fit.reviews)[review]
    else:
        # The best-formed clauses tend to say the same thing, so each review's score gets a random factor from its id.
        factor = (1 + _uniform(fit.reviews["id"].hash())).astype(np.float32)
        scores = typicality(mentions, rows, lively=polarity in ("complaint", "praise")) * factor[review]

    content = wordings if order in (None, "typical") else None
    indices, following = page(scores, identify, cursor, limit, content, repeats_last=order is None)
    return SentencePage(
        total=len(rows),
        reviews=int(np.count_nonzero(review[1:] != review[:-1])) + bool(len(rows)),
        next_cursor=following,
        sentences=quote(fit, rows[indices], review[indices]),
    )


def all_mentions(fit: Fit) -> pl.DataFrame:
    """The table that `mention_rows` points into. Under a filter it also has the clauses of other reviews."""
    return origin(fit.annotations)[0].mentions


def mention_rows(fit: Fit, indices: Sequence[int], polarity: Polarity | None = None) -> tuple[Array, Array]:
    """The rows of `all_mentions` that are evidence for these topics and this polarity, and their reviews' rows."""
    if polarity and polarity not in POLARITIES.values():
        raise InputError(f"There is no polarity {polarity!r}. Choose from: {', '.join(POLARITIES.values())}.")
    wanted = np.zeros((len(fit.record.topics), len(POLARITIES)), bool)
    wanted[list(indices)] = [not polarity or polarity == POLARITIES[sign] for sign in (-1, 0, 1)]
    whole, reviews = origin(fit.annotations)
    topic, probability, sign = (whole.mentions[name].to_numpy() for name in ("topic", "probability", "polarity"))
    return matching_mentions(reviews, whole.mention_start, topic, probability, sign, wanted, LIKELY)


def typicality(mentions: pl.DataFrame, rows: Array, lively: bool = False) -> Array:
    """High for a clause that is surely on its topic and of a readable length; if `lively`, clear in its feeling too."""
    start, stop, probability = (mentions[name].to_numpy() for name in ("start", "stop", "probability"))
    scores = well_formed(rows, start, stop, probability, READABLE)
    return scores * np.abs(mentions["sentiment"].to_numpy()[rows]).clip(0, CLEAR) if lively else scores


def clauses_at(fit: Fit, rows: Array, review_rows: Array) -> pl.Series:
    """The texts of some of the rows that `mention_rows` gave."""
    start, stop = (all_mentions(fit)[name].gather(rows) for name in ("start", "stop"))
    return fit.reviews["text"].gather(review_rows).str.slice(start, stop - start)


def wording(texts: pl.Series) -> pl.Series:
    """Texts that differ only in capitals, spacing and punctuation become equal."""
    return texts.str.to_lowercase().str.replace_all(r"[\p{P}\s]+", "")


def _uniform(hashes: pl.Series) -> Array:
    return np.asarray(hashes.to_numpy() / 2.0**64)


def days(table: pl.DataFrame) -> Array:
    return table["date"].cast(pl.Int32).cast(pl.Float64).fill_null(UNDATED).to_numpy()


def quote(fit: Fit, rows: Array, review_rows: Array) -> list[Sentence]:
    """The sentences at some of the rows that `mention_rows` gave."""
    mentions = all_mentions(fit)[rows]
    reviews = with_precisions(fit.reviews, review_rows, ["id", "text", "rating", "date", "item", "state"])
    quoted = []
    for mention, review in zip(mentions.iter_rows(named=True), reviews.iter_rows(named=True), strict=True):
        text, topic = review.pop("text"), fit.record.topics[mention["topic"]]
        before, after = _shortened(
            text[mention["sentence_start"] : mention["start"]], text[mention["stop"] : mention["sentence_stop"]]
        )
        quoted.append(
            Sentence(
                review=review.pop("id"),
                start=mention["start"],
                topic=topic.id,
                name=topic.name,
                polarity=POLARITIES[mention["polarity"]],
                sentiment=round(mention["sentiment"], 4),
                probability=round(mention["probability"], 4),
                before=before,
                text=text[mention["start"] : mention["stop"]],
                after=after,
                **review,
            )
        )
    return quoted


def _shortened(before: str, after: str) -> tuple[str, str]:
    """The rest of a sentence on each side of a clause, cut at a word where it is long."""
    if len(before) > CONTEXT:
        before = "…" + before[-CONTEXT:].split(" ", 1)[-1]
    if len(after) > CONTEXT:
        after = after[:CONTEXT].rsplit(" ", 1)[0] + "…"
    return before.lstrip(), after.rstrip()
