"""Whole reviews, found by their words and topics, with each clause marked."""

import datetime
from itertools import groupby, pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.errors import LimitError
from ..core.paging import Cursor, Limit, page
from ..core.report import Report
from ..reading.precision import DatePrecision, with_precisions
from ..result.fit import Fit
from ..result.selection import origin
from ..result.theme_view import ThemeId, focus, shown_themes
from ..result.topic_lookup import asked_indices
from ..text.word_search import Term, rows_with, spans_in, terms_of
from .sentences import POLARITIES, UNDATED, Polarity, days, mention_rows

MAX_QUERY = 200


class Mark(BaseModel):
    start: int = Field(description="The clause is `text[start:stop]`, counted in Unicode code points.")
    stop: int
    topics: list[str]
    polarity: Polarity
    sentiment: float
    theme: str | None = Field(None, description="A clause can have a theme and no topic.")


class Match(BaseModel):
    start: int
    stop: int


class MarkedReview(BaseModel):
    id: str
    text: str
    rating: float | None
    predicted_rating: float | None
    date: datetime.date | None
    date_precision: DatePrecision = "day"
    item: str | None
    author: str | None
    state: str | None
    marks: list[Mark]
    matches: list[Match] = Field([], description="Where the words of the search are, counted as for `marks`.")

    def pieces(self) -> list[tuple[str, Mark | None]]:
        """The whole text in order, each piece with its mark if it has one."""
        pieces: list[tuple[str, Mark | None]] = []
        done = 0
        for mark in self.marks:
            pieces += [(self.text[done : mark.start], None), (self.text[max(done, mark.start) : mark.stop], mark)]
            done = max(done, mark.stop)
        return [piece for piece in [*pieces, (self.text[done:], None)] if piece[0]]

    def pieces_with_matches(self) -> list[tuple[list[tuple[str, bool]], Mark | None]]:
        """The same, with each piece cut into runs that say whether they match the search."""
        edges, start = {edge for match in self.matches for edge in (match.start, match.stop)}, 0
        pieces = []
        for text, mark in self.pieces():
            stop = start + len(text)
            cuts = pairwise([start, *sorted(edge for edge in edges if start < edge < stop), stop])
            runs = [(self.text[a:b], any(one.start <= a < one.stop for one in self.matches)) for a, b in cuts]
            pieces.append((runs, mark))
            start = stop
        return pieces


class ReviewPage(Report):
    total: int
    next_cursor: str | None
    reviews: list[MarkedReview]


def search_reviews(
    fit: Fit,
    q: Annotated[str, Field(description='Whole words or "phrases" that must all occur. `rat*` takes any ending.')] = "",
    topic: str | None = None,
    polarity: Polarity | None = None,
    order: Literal["newest", "lowest", "highest"] = "newest",
    review: Annotated[str | None, Field(description="One review's id.")] = None,
    cursor: Cursor = None,
    limit: Limit = 20,
    theme: ThemeId = None,
) -> ReviewPage:
    """Reviews that match a search, with their clauses marked by topic, theme and polarity."""
    if len(q) > MAX_QUERY:
        raise LimitError(f"A search can be {MAX_QUERY} characters long, and this one has {len(q):,}. Shorten it.")
    table = fit.reviews
    wanted = np.ones(table.height, bool) if not review else (table["id"] == review).to_numpy()
    if topic or theme or polarity:
        subject, topic = focus(fit, topic, theme)
        speakers = mention_rows(subject, asked_indices(subject, topic), polarity)[1]
        wanted = wanted & (np.bincount(speakers, minlength=table.height) > 0)
    terms = terms_of(q)
    rows = rows_with(table["text"], np.flatnonzero(wanted), terms)
    if order == "newest":
        scores = days(table)
    else:
        scores = (table["rating"] * (1 if order == "highest" else -1)).fill_null(UNDATED).to_numpy()
    indices, following = page(scores[rows], lambda at: (table["id"].gather(rows[at]), np.zeros(len(at))), cursor, limit)
    return ReviewPage(total=len(rows), next_cursor=following, reviews=_marked(fit, rows[indices], terms))


def _marked(fit: Fit, rows: Array, terms: list[Term]) -> list[MarkedReview]:
    (notes, own_rows), topics = origin(fit.annotations), fit.record.topics
    names = ("start", "stop", "topic", "probability", "sentiment", "polarity")
    columns = [notes.mentions[name].to_numpy() for name in names]
    themed = notes.themed.select("start", "stop", "theme", "sentiment")
    reviews = with_precisions(fit.reviews, rows, ["id", "text", "rating", "date", "item", "author", "state"])
    themes, marked = shown_themes(fit.record), []
    for row, review in zip(own_rows[rows], reviews.iter_rows(named=True), strict=True):
        own = slice(*notes.mention_start[row : row + 2])
        mentions = zip(*(column[own].tolist() for column in columns), strict=True)
        shown = sorted(each for each in mentions if each[3] >= LIKELY and not topics[each[2]].hidden)
        marks: dict[int, Mark] = {}
        for (start, stop), group in groupby(shown, key=lambda each: each[:2]):
            clause = sorted(group, key=lambda each: -each[3])
            sentiment, polarity = clause[0][4:]
            ids = [topics[each[2]].id for each in clause]
            marks[start] = Mark(
                start=start, stop=stop, topics=ids, polarity=POLARITIES[polarity], sentiment=round(sentiment, 4)
            )
        for start, stop, k, sentiment in themed[slice(*notes.themed_start[row : row + 2])].iter_rows():
            if k in themes:
                alone = Mark(start=start, stop=stop, topics=[], polarity=themes[k].kind, sentiment=round(sentiment, 4))
                marks.setdefault(start, alone).theme = themes[k].id
        predicted = None if np.isnan(notes.predicted[row]) else round(float(notes.predicted[row]), 3)
        matches = [Match(start=start, stop=stop) for start, stop in spans_in(review["text"], terms)]
        ordered = [marks[at] for at in sorted(marks)]
        marked.append(MarkedReview(**review, predicted_rating=predicted, marks=ordered, matches=matches))
    return marked
