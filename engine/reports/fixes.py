"""Did a fix work? Its places after it, against a forecast from their own past and from the untouched places."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.formats import counted, day, percent, signed
from ..core.report import Estimate, Report
from ..reading.precision import precisions
from ..result.column_codes import column_codes
from ..result.filters import NO_FILTERS, Filters
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import focus, theme_index
from ..result.topic_lookup import after_merges, asked_indices
from ..stats.fix_test import EARLIER_EDGES, LONGEST_AFTER, Answer, FixTest, Followed
from .dates import moved, usual_span

FEWEST_REVIEWS = 20
"""At the fixed places before the fix. Untouched places need as many, and so does a change with its interval."""
TOGETHER_DAYS = 30
"""Fixes at one place that start this close together cannot be told apart."""
PERIOD_REVIEWS = 60
"""A chart's periods are a month to half a year long, so as to have about this many at the fixed places."""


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
            raise InputError("A fix is made at places. Say where only by item, state, country or a column of your own.")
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
    complaints: Estimate | None = Field(None, description="`after` less `expected`. Null with few reviews since.")
    stars: Estimate | None = Field(None, description="The same for the average rating, whatever moved it.")
    more_reviews: int | None = Field(None, description="If too early: about how many more would show a halving.")
    periods: list[FixPeriod] = Field([])


def fix_result(fit: Fit, fix: Fix, other_fixes: Sequence[Fix] = ()) -> FixResult:
    """Whether a fix cut its complaint. It gets no credit for what one of `other_fixes` did."""
    if fix.theme and fit.record.themes[theme_index(fit.record, fix.theme)].kind == "praise":
        raise InputError("That theme is one of praise. Choose the complaint that the fix should stop.")
    view, topic = focus(fit, fix.topic, fix.theme)
    (index,) = asked_indices(view, topic)
    table, written = fit.every_review, fit.reviews.height
    days, fixed = _days_since(table, fix.start), fix.where.mask(table)
    followed, is_over, caveats = _clear_of_others(fit, fix, other_fixes, days, fixed)
    has_text = np.arange(table.height) < written
    since, untouched = followed & has_text & (days >= 0), followed & has_text & ~fixed
    are_silent = since.sum() >= FEWEST_REVIEWS and not (since & untouched).any()
    if are_silent or (untouched & (days < 0)).sum() < FEWEST_REVIEWS:
        followed &= fixed

    own, complains = followed & has_text & fixed, topic_columns(view.annotations, "complaint", [index]).dense()[:, 0]
    before, after = (complains[(own & period)[:written]] for period in (days < 0, days >= 0))
    result = FixResult(
        subject=view.record.topics[index].id,
        name=view.record.topics[index].name,
        start=fix.start,
        answer="too early",
        finding=f"There is too little to compare with: {counted(len(before), 'dated review')} with text from there in "
        f"the year before {day(fix.start)}, where {FEWEST_REVIEWS} are needed. Check the date, or add reviews.",
        caveat=" ".join(caveats) or None,
        reviews_before=len(before),
        reviews_after=len(after),
        untouched_reviews=int((followed & has_text & ~fixed).sum()),
    )
    if len(before) < FEWEST_REVIEWS:
        if (dated := days[~np.isnan(days)]).size and dated.max() < 0:
            result.finding = f"Too early: the latest review is from {day(moved(fix.start, int(dated.max())))}."
        return result

    places = _places(table, fix.where)

    def test(rows: Array, values: Array, is_rate: bool) -> FixTest:
        return FixTest(Followed(days[rows].astype(int), places[rows], fixed[rows]).panel(values[rows], is_rate))

    rows, ratings = np.flatnonzero(followed & has_text), table["rating"].to_numpy()
    of_complaints, rated = test(rows, complains.astype(float), is_rate=True), followed & ~np.isnan(ratings)
    result.answer, result.before = of_complaints.answer(), float(before.mean())
    if len(after):
        result.after, result.expected = of_complaints.seen, float(np.clip(of_complaints.expected.mean, 0, 1))
    if len(after) >= FEWEST_REVIEWS:
        change, seen = of_complaints.change().model_dump(), of_complaints.seen
        result.complaints = Estimate(**{name: min(max(value, seen - 1), seen) for name, value in change.items()})
    if min((rated & fixed & period).sum() for period in (days < 0, days >= 0)) >= FEWEST_REVIEWS:
        result.stars = test(np.flatnonzero(rated), ratings, is_rate=False).change()
    if result.answer == "too early" and not is_over and (more := of_complaints.more_reviews(int(days[rows].min()))):
        result.more_reviews = int(float(f"{more:.2g}"))
    result.finding = _finding(result, is_over)
    result.caveat = " ".join(caveats if result.untouched_reviews else [_ALONE, *caveats]) or None
    result.periods = _periods(fix.start, days[rows], fixed[rows], complains[rows])
    return result


_ALONE = (
    "There are no untouched places to compare with. So it takes more reviews to tell, and a strong season, or anything "
    "else that changed at the same time, could pass for the fix."
)


class _Clear(NamedTuple):
    followed: Array
    """(reviews,) bool: those that count."""
    is_over: bool
    """Whether later fixes keep every new review from counting."""
    caveats: list[str]


def _clear_of_others(fit: Fit, fix: Fix, others: Sequence[Fix], days: Array, fixed: Array) -> _Clear:
    """The reviews around a fix, without those that another fix of the same complaint may have moved."""
    followed, still_open, caveats = (days >= EARLIER_EDGES[0]) & (days < LONGEST_AFTER), fixed.copy(), []
    for other in sorted(others, key=lambda other: other.start):
        lag, began = (other.start - fix.start).days, day(other.start)
        if not EARLIER_EDGES[0] < lag < LONGEST_AFTER or (there := _places_if_same_aim(fit, fix, other)) is None:
            continue
        untouched, both = followed & ~fixed, there & fixed
        takes_the_rest = untouched.any() and not (untouched & ~there).any()
        if takes_the_rest and lag > TOGETHER_DAYS:  # A trial that was then rolled out. It is judged up to that day.
            caveats.append(f"Reviews count only up to {began}, when the other places had a fix of this complaint too.")
            return _Clear(followed & (days < lag), True, caveats)
        if takes_the_rest and there[fixed].all():  # What it did everywhere is allowed for, as a season is.
            continue
        followed &= fixed | ~there
        if not (both & still_open).any():
            continue
        if abs(lag) <= TOGETHER_DAYS:
            caveats.append(f"Another fix of this complaint began there on {began}, so the answer is for both.")
        else:
            followed &= ~both | ((days < lag) if lag > 0 else (days >= lag))
            still_open &= ~both | (lag < 0)
            side = "later" if lag > 0 else "earlier"
            caveats.append(f"Where another fix of this complaint began on {began}, {side} reviews are left out.")
    return _Clear(followed, not still_open.any(), list(dict.fromkeys(caveats)))


def _places_if_same_aim(fit: Fit, fix: Fix, other: Fix) -> Array | None:
    """The other fix's reviews, as a mask. A topic's complaints include those of its themes, and merges are followed."""

    def aim(one: Fix) -> tuple[str, str | None]:
        theme = fit.record.themes[theme_index(fit.record, one.theme)] if one.theme else None
        return after_merges(fit.record, (theme.topic if theme else one.topic) or ""), theme.id if theme else None

    try:
        (topic, theme), (other_topic, other_theme) = aim(fix), aim(other)
        is_same = theme == other_theme if theme and other_theme else topic == other_topic
        return other.where.mask(fit.every_review) if is_same else None
    except InputError:  # The fit has lost the other fix's theme or column.
        return None


def _days_since(table: pl.DataFrame, start: datetime.date) -> Array:
    """NaN where the date is unknown, stray, or known only by its year."""
    dates = table["date"].set(precisions(table) == "year", None)
    if span := usual_span(dates):
        dates = dates.set(~dates.is_between(*span).fill_null(True), None)
    return (dates - start).dt.total_days().cast(pl.Float64).to_numpy()


def _places(table: pl.DataFrame, where: Filters) -> Array:
    """A number for each review, which reviews of one place share: by item, or failing that as the fix was placed."""
    column = "item" if table["item"].count() or not where else where.to_query()[0][0]
    return np.asarray(column_codes(table, column)[0] + 1)


def _finding(result: FixResult, is_over: bool) -> str:
    opening = {"worked": "It worked.", "did not work": "It did not work."}.get(result.answer) or (
        f"Too early: about {counted(result.more_reviews, 'more review')} would show whether the complaint has halved."
        if result.more_reviews
        else "It cannot be told, since the next fix came too early."
        if is_over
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


def _periods(start: datetime.date, days: Array, fixed: Array, complains: Array) -> list[FixPeriod]:
    """Periods count from the fix, so that none has reviews from both sides of it."""
    yearly = 365 * fixed.sum() / (np.ptp(days) + 1)
    length = 365 / next((parts for parts in (12, 6, 4) if yearly / parts >= PERIOD_REVIEWS), 2)
    edges = np.round(np.arange(EARLIER_EDGES[0], LONGEST_AFTER + 1, length))
    period = np.searchsorted(edges, days, side="right") - 1
    first, last = np.maximum(edges[period], days.min()), np.minimum(edges[period + 1] - 1, days.max())
    reviews = pl.DataFrame({"first": first, "last": last, "fixed": fixed, "complaint": complains})
    periods = reviews.group_by("first", "last", "fixed").agg(pl.mean("complaint"), reviews=pl.len())
    return [
        FixPeriod(start=moved(start, int(row.pop("first"))), end=moved(start, int(row.pop("last"))), **row)
        for row in periods.sort("first", "fixed").iter_rows(named=True)
    ]
