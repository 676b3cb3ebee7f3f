"""How many reviews are about a question, what its complaints cost, and when and where they are made."""

from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ...core.formats import counted, percent
from ...core.paging import Cursor, Limit
from ...core.record import MIN_REVIEWS
from ...core.report import Report
from ...result.about import LEAST_LIKENESS, USUAL_STRICTNESS, Strictness, checked_question, clauses_about
from ...result.filters import Filters
from ...result.fit import Fit
from ..drivers import CAVEAT, Driver, drivers
from ..grouping import Measure
from ..search import Match, ReviewPage
from ..segments import SegmentReport, segment_estimates
from ..sentences import Order, Polarity, Seed, Sentence, SentencePage, quote, sentences
from ..trends import Period, Trends, trends
from .view import QUESTION, question_as_topic, with_effects

Question = Annotated[str, Field(description="What the reviews should be about, in a few words.", examples=["pets"])]
QUOTES, BORDERLINE = 5, 3


class Level(BaseModel):
    strictness: int
    reviews: int = Field(description="How many reviews are about the question at this strictness.")


class BorderlineSentence(Sentence):
    strictness: int = Field(description="The highest at which it still counts.")


class Answer(Report):
    question: str
    strictness: int
    text: str = Field(description="The answer in words.")
    all_reviews: int
    reviews: int = Field(description="Those that are about the question.")
    complaints: int = Field(description="Those that complain about it.")
    praise: int
    drivers: list[Driver] = Field(description="What a complaint and praise are worth, in these reviews.")
    sentences: list[Sentence] = Field(description="Typical complaints, then typical praise.")
    levels: list[Level]
    borderline: list[BorderlineSentence] = Field(description="A few of those that each strictness adds.")
    caveat: str = CAVEAT


def ask(fit: Fit, q: Question, q_strictness: Strictness = USUAL_STRICTNESS) -> Answer:
    """The reviews that are about anything, by meaning: how many, what they say, and what that is worth in stars."""
    question = checked_question(q)
    view = _view(fit, question, q_strictness)
    reviews, complaints, praise = (
        int(getattr(view.annotations, one).sum()) for one in ("mention", "complaint", "praise")
    )
    worth = [one for one in drivers(with_effects(view, fit)).drivers if one.reach] if reviews else []
    levels, borderline = _levels(fit, question)
    typical = (sentences(view, QUESTION, polarity, "typical", limit=QUOTES) for polarity in ("complaint", "praise"))
    return Answer(
        question=question,
        strictness=q_strictness,
        text=_in_words(question, reviews, complaints, fit.reviews.height, worth),
        all_reviews=fit.reviews.height,
        reviews=reviews,
        complaints=complaints,
        praise=praise,
        drivers=worth,
        sentences=[sentence for page in typical for sentence in page.sentences],
        levels=levels,
        borderline=borderline,
    )


def ask_trends(fit: Fit, q: Question, q_strictness: Strictness = USUAL_STRICTNESS, period: Period = "month") -> Trends:
    """The share of each period's reviews that are about a question, complain about it and praise it."""
    return trends(_view(fit, q, q_strictness), QUESTION, period)


def ask_places(
    fit: Fit,
    q: Question,
    q_strictness: Strictness = USUAL_STRICTNESS,
    by: str = "state",
    measure: Measure = "complaint",
    limit: Annotated[int, Field(ge=2, le=5000)] = 100,
) -> SegmentReport:
    """A question by state, item or any other column, estimated as a topic is."""
    return segment_estimates(_view(fit, q, q_strictness), by, QUESTION, measure, limit)


def ask_sentences(
    fit: Fit,
    q: Question,
    q_strictness: Strictness = USUAL_STRICTNESS,
    polarity: Polarity | None = None,
    order: Order | None = None,
    cursor: Cursor = None,
    limit: Limit = 20,
    seed: Seed = 0,
) -> SentencePage:
    """What reviewers wrote about a question, one clause a row, as for a topic."""
    return sentences(_view(fit, q, q_strictness), QUESTION, polarity, order, cursor, limit, seed=seed)


def with_question_marked(page: ReviewPage, fit: Fit, q: str, q_strictness: int) -> ReviewPage:
    """A page of reviews whose matches include the clauses that are about the question."""
    reviews, ids = {one.id: one.model_copy(deep=True) for one in page.reviews}, fit.reviews["id"]
    on_page = pl.col("review").is_in(ids.is_in(list(reviews)).arg_true().implode())
    clauses = clauses_about(fit, q, q_strictness).filter(on_page)
    for review, start, stop in clauses.select("review", "start", "stop").iter_rows():
        reviews[ids[review]].matches.append(Match(start=start, stop=stop))
    return page.model_copy(update={"reviews": list(reviews.values())})


def question_of(filters: Filters) -> dict[str, Any]:
    """The parameters that ask these reports what a filter's `about` asks."""
    return {"q": filters.about, "q_strictness": filters.strictness or USUAL_STRICTNESS}


def _view(fit: Fit, question: str, strictness: int) -> Fit:
    return question_as_topic(fit, checked_question(question), clauses_about(fit, question, strictness))


def _levels(fit: Fit, question: str) -> tuple[list[Level], list[BorderlineSentence]]:
    """The borderline sentences are evenly spread over the reviews that a strictness has and the next one lacks."""
    clauses = clauses_about(fit, question, min(LEAST_LIKENESS))
    view = question_as_topic(fit, question, clauses)
    best = clauses.with_row_index("row").sort("likeness", "row").unique("review", keep="last", maintain_order=True)
    reached = np.sum([(best["likeness"] >= least).to_numpy() for least in LEAST_LIKENESS.values()], axis=0)
    levels, borderline = [], []
    for strictness in LEAST_LIKENESS:
        levels.append(Level(strictness=strictness, reviews=int((reached >= strictness).sum())))
        added = best.filter(pl.Series(reached == strictness))
        added = added[np.unique((np.arange(BORDERLINE) + 0.5) * added.height // BORDERLINE).astype(int)[: added.height]]
        quoted = quote(view, added["row"].to_numpy(), added["review"].to_numpy())
        borderline += [BorderlineSentence(**dict(sentence), strictness=strictness) for sentence in quoted]
    return levels, borderline


def _in_words(question: str, reviews: int, complaints: int, total: int, worth: list[Driver]) -> str:
    if not reviews:
        return f"No review was found about “{question}”. Try other words, or a lower strictness."
    text = f"“{question}” comes up in {counted(reviews, 'review')} ({percent(reviews / total, 1)}), "
    text += f"with a complaint in {complaints:,}." if complaints else "and none of them complains about it."
    cost = next((one for one in worth if one.kind == "complaint"), None)
    if cost is None:
        return text
    if not cost.supported:
        return f"{text} It takes {MIN_REVIEWS} rated complaints to say what they cost."
    if cost.high >= 0:
        return f"{text} They are not shown to cost stars ({cost.low:+.2f} to {cost.high:+.2f} each)."
    return (
        f"{text} Each of those gives {-cost.stars:.2f} stars less ({-cost.high:.2f} to {-cost.low:.2f}) than similar "
        f"reviews. Without them the average rating would be {cost.gain:.3f} higher."
    )
