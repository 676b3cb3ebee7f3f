"""Did a fix work? Its places after it, against a forecast from their own past and from the untouched places."""

import datetime
from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.formats import counted, day, percent, signed
from ..core.report import Estimate, Report
from ..reading.precision import precisions
from ..result.filters import NO_FILTERS, Filters
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import focus, theme_index
from ..result.topic_lookup import asked_indices
from ..stats.fix_test import EARLIER_EDGES, LONGEST_AFTER, Answer, FixTest, Followed
from ..stats.pooling import codes
from .dates import usual_span

FEWEST_REVIEWS = 20
"""At the fixed places before the fix. Untouched places need as many, to serve for comparison."""
MONTHLY_REVIEWS = 25
"""With fewer at the fixed places, the chart goes by quarter."""


class Fix(BaseModel):
    """Something that was done to stop a complaint."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    topic: str | None = Field(None, max_length=200, description="Give a topic or a theme.", examples=["service"])
    theme: str | None = Field(None, max_length=200)
    where: Filters = Field(
        NO_FILTERS, description="The places that were fixed. By default, all.", examples=[{"item": ["Harbour Inn"]}]
    )
    start: datetime.date = Field(description="The first day with the fix in place.", examples=["2026-03-01"])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.topic) == bool(self.theme):
            raise InputError("A fix is aimed at one complaint. Give either its topic or its theme.")
        places = self.where.model_dump(include={"state", "country", "item", "extra"})
        if Filters(**places) != self.where:
            raise InputError(
                "A fix is made at places. Say where only by item, state, country or a column of your own."
            )
        return self


class FixPeriod(BaseModel):
    start: datetime.date
    end: datetime.date
    fixed: bool = Field(description="Whether this is of the fixed places, or of the untouched ones.")
    reviews: int
    complaint: float = Field(description="The share of the reviews with the complaint.")


class FixResult(Report):
    subject: str = Field(description="The id of the topic or theme.", examples=["service"])
    name: str
    start: datetime.date
    answer: Answer
    finding: str = Field(examples=["It worked. 4.6% of the 612 reviews since complain."])
    caveat: str | None = None
    reviews_before: int = Field(description="With text, at the fixed places, in the year before.")
    reviews_after: int
    untouched_reviews: int = Field(description="In both periods. Zero where there were too few to compare with.")
    before: float | None = Field(None, description="The share of reviews with the complaint.")
    after: float | None = None
    expected: float | None = Field(None, description="What `after` would have been without the fix.")
    complaints: Estimate | None = Field(None, description="`after` less `expected`.")
    stars: Estimate | None = Field(None, description="The same for the average rating, whatever moved it.")
    more_reviews: int | None = Field(None, description="If too early: about how many more would show a halving.")
    periods: list[FixPeriod] = Field([])


def fix_result(fit: Fit, fix: Fix, other_fixes: Sequence[Fix] = ()) -> FixResult:
    """Whether a fix cut its complaint. Places where one of `other_fixes` had the same aim are not untouched."""
    if fix.theme and fit.record.themes[theme_index(fit.record, fix.theme)].kind == "praise":
        raise InputError("That theme is one of praise. Choose the complaint that the fix should stop.")
    view, topic = focus(fit, fix.topic, fix.theme)
    (index,) = asked_indices(view, topic)
    table, written = fit.every_review, fit.reviews.height
    days, fixed = _days_since(table, fix.start), fix.where.mask(table)
    followed = (days >= EARLIER_EDGES[0]) & (days < LONGEST_AFTER)
    for other in other_fixes:
        if (other.topic, other.theme) == (fix.topic, fix.theme) and abs((other.start - fix.start).days) < LONGEST_AFTER:
            followed &= fixed | ~other.where.mask(table)
    has_text = np.arange(table.height) < written
    if (followed & has_text & ~fixed & (days < 0)).sum() < FEWEST_REVIEWS:
        followed &= fixed

    own, complains = followed & has_text & fixed, topic_columns(view.annotations, "complaint", [index])[:, 0]
    before, after = (complains[(own & period)[:written]] for period in (days < 0, days >= 0))
    result = FixResult(
        subject=view.record.topics[index].id,
        name=view.record.topics[index].name,
        start=fix.start,
        answer="too early",
        finding=f"There is too little to compare with: {counted(len(before), 'dated review')} with text from there in "
        f"the year before {day(fix.start)}, where {FEWEST_REVIEWS} are needed. Add older reviews, or more places.",
        reviews_before=len(before),
        reviews_after=len(after),
        untouched_reviews=int((followed & has_text & ~fixed).sum()),
    )
    if len(before) < FEWEST_REVIEWS:
        return result

    places = _places(table, fix.where)

    def test(rows: Array, values: Array, is_rate: bool) -> FixTest:
        return FixTest(Followed(days[rows].astype(int), places[rows], fixed[rows]).panel(values[rows], is_rate))

    rows, ratings = np.flatnonzero(followed & has_text), table["rating"].to_numpy()
    of_complaints, rated = test(rows, complains.astype(float), is_rate=True), followed & ~np.isnan(ratings)
    result.answer, result.before = of_complaints.answer(), float(before.mean())
    if len(after):
        result.after, result.expected = of_complaints.seen, max(of_complaints.expected.mean, 0)
        result.complaints = of_complaints.change()
    if (rated & fixed & (days < 0)).any() and (rated & fixed & (days >= 0)).any():
        result.stars = test(np.flatnonzero(rated), ratings, is_rate=False).change()
    if result.answer == "too early" and (more := of_complaints.more_reviews(int(days[rows].min()))):
        result.more_reviews = int(float(f"{more:.2g}"))
    result.finding, result.caveat = _finding(result), None if result.untouched_reviews else _ALONE
    result.periods = _periods(table["date"][rows], fixed[rows], complains[rows])
    return result


_ALONE = (
    "There are no untouched places to compare with. So it takes more reviews to tell, and a strong season, or anything "
    "else that changed at the same time, could pass for the fix."
)


def _days_since(table: pl.DataFrame, start: datetime.date) -> Array:
    """NaN where the date is unknown, stray, or known only by its year."""
    dates = table["date"].set(precisions(table) == "year", None)
    if span := usual_span(dates):
        dates = dates.set(~dates.is_between(*span).fill_null(True), None)
    return (dates - start).dt.total_days().cast(pl.Float64).to_numpy()


def _places(table: pl.DataFrame, where: Filters) -> Array:
    """A number for each review, which reviews of one place share: by item, or failing that as the fix was placed."""
    column = "item" if table["item"].count() or not where else where.to_query()[0][0]
    return np.asarray(codes(table[column])[0] + 1)


def _finding(result: FixResult) -> str:
    opening = {"worked": "It worked.", "did not work": "It did not work."}.get(result.answer) or (
        f"Too early: about {counted(result.more_reviews, 'more review')} would show whether the complaint has halved."
        if result.more_reviews
        else "Too early, and at this pace even two years may not tell. Follow a commoner complaint, or more places."
    )
    if result.after is None:
        return f"{opening} No review has come since."
    stars = ""
    if result.stars and result.answer != "too early":
        stars = (
            f" The rating is {signed(result.stars.value)} stars from what was to be expected "
            f"({signed(result.stars.low)} to {signed(result.stars.high)})."
        )
    return (
        f"{opening} The complaint is in {percent(result.after)} of {counted(result.reviews_after, 'review')} since, "
        f"where {percent(result.expected)} was to be expected without the fix. It was in {percent(result.before)} in "
        f"the year before.{stars}"
    )


def _periods(dates: pl.Series, fixed: Array, complains: Array) -> list[FixPeriod]:
    length = "1mo" if fixed.sum() >= MONTHLY_REVIEWS * dates.dt.truncate("1mo").n_unique() else "1q"
    reviews = pl.DataFrame({"start": dates.dt.truncate(length), "fixed": fixed, "complaint": complains})
    periods = reviews.group_by("fixed", "start").agg(pl.mean("complaint"), reviews=pl.len()).sort("start", "fixed")
    periods = periods.with_columns(end=pl.col("start").dt.offset_by(length).dt.offset_by("-1d"))
    return [FixPeriod(**row) for row in periods.iter_rows(named=True)]
