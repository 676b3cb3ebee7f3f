"""Which complaints rose or fell between two periods, read by one model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.formats import day, listed
from ..core.record import MIN_REVIEWS, Theme, Topic
from ..core.report import Estimate, Report
from ..reading.precision import precisions, usual_precision
from ..reading.table import OWN_SOURCE, SOURCE
from ..result.fit import Fit
from ..result.selection import select, topic_columns
from ..result.theme_view import ThemeId, asked_themes, reviews_saying
from ..result.topic_lookup import shown_indices
from ..stats.period_test import PeriodTest, TwoPeriods, beyond_the_season
from ..stats.pooling import codes, discoveries
from ..stats.source_mix import site_numbers
from .dates import Period, years_before
from .grouping import Segments, item_numbers
from .periods import periods_by_day, periods_by_month

MOST_SOURCES = 100
"""A column with more values than this holds addresses or ids, whatever its name."""
THEME_SHARE = 0.25
"""Of the false discovery rate. Themes are many, and in one family with the topics they would drown those out."""
FEWEST_SAYING, MOST_THEMES = 8, 100
"""The commonest themes of both periods together are tested. That choice is blind to any change between them."""

Mix = Literal["languages", "sources", "items", "months"]
Complaints = Callable[[Array], Array]
"""For some rows of the reviews, (rows, topics + themes): the probability that each makes each complaint."""


class LikeForLike(Estimate):
    """The change in the share that complain, with both periods weighted to one mix of reviews."""

    before: float
    after: float


class Change(BaseModel):
    """The share of reviews that complain about a topic, in the baseline and in the recent period."""

    topic: str
    name: str
    by: str | None = Field(description="The segment's column, as filters name it. Null for all reviews.")
    segment: str | None
    direction: Literal["rose", "fell"] = Field(description="Like for like, where that is known.")
    before: float = Field(description="As counted, like the four figures that follow.")
    after: float
    difference: float
    low: float
    high: float
    reviews_before: int
    reviews_after: int
    p_value: float = Field(description="Of a change that is neither one of mix nor of season.")
    alert: bool = Field(description="Beyond chance, given how many changes were tested.")
    message: str
    like_for_like: LikeForLike | None = Field(description="Null if the periods have too few like reviews.")
    beyond_season: Estimate | None = Field(description="The like-for-like change against a year before.")
    could_be: Literal["mix", "season"] | None = Field(description="Why a change that is clear as counted is no alert.")

    @property
    def fairest(self) -> LikeForLike:
        """The change like for like, or as counted where that is not known."""
        counted = self.model_dump(include={"before", "after", "low", "high"})
        return self.like_for_like or LikeForLike(value=self.difference, **counted)


class ThemeChange(Change):
    """The share of reviews that have a theme, in the baseline and in the recent period."""

    topic: str | None = Field(description="The topic that the theme stands under.")  # type: ignore[assignment]
    theme: str
    new: bool = Field(description="The fit before this one did not have the theme.")


class ChangeReport(Report):
    recent: Period | None = None
    baseline: Period | None = None
    year_before: Period | None = Field(None, description="The recent period's dates a year before, if they were used.")
    note: str | None = Field(None, description="Why nothing could be compared.")
    same_mix_of: list[Mix] = Field([], description="What the like-for-like figures hold equal in both periods.")
    allowances: str | None = Field(
        None, description="What was and was not allowed for.", examples=["Like for like, items have the same mix."]
    )
    level: float = Field(description="The false discovery rate of the alerts.")
    tests: int = 0
    alerts: list[Change] = Field([], description="Rises first; overall before segments; then the surest first.")
    overall: list[Change] = Field([], description="Every topic over all reviews, the largest rise first.")
    theme_alerts: list[ThemeChange] = Field([], description="Like `alerts`, for themes.")
    themes: list[ThemeChange] = Field([], description="Like `overall`, for the themes that were tested.")


def what_changed(
    fit: Fit,
    start: date | None = None,
    end: date | None = None,
    baseline_start: date | None = None,
    baseline_end: date | None = None,
    by: tuple[str, ...] = ("state", "item"),
    level: Annotated[float, Field(gt=0, le=0.5)] = 0.05,
    theme: ThemeId = None,
) -> ChangeReport:
    """Complaints that rose or fell from a baseline to a recent period, overall and in each segment of `by`.

    The recent period runs from `start` to `end`, by default the latest review whose date is no stray. The baseline
    is as long and comes just before. With no `start`, the periods are the shortest of 30, 91, 182 and 365 days with
    200 reviews in each, or else the two halves of the reviews. At most `level` of the alerts are expected to be false.

    An alert needs a change like for like: with the same mix of languages, sources and items in both periods. Given
    a year of history, it needs the same change against the same dates a year before, which rules out the season.

    Reviews of which only the year is known are left out. If many name only a month, the periods are whole months.

    Topics and the commonest complaint themes are tested, or only the one `theme`.
    """
    if not 0 < level <= 0.5:
        raise InputError(f"The level {level} is no false discovery rate. Give a number above 0, up to 0.5.")
    if (only_year := precisions(fit.reviews) == "year").any():
        fit = select(fit, ~only_year.to_numpy())
    themes, dates = asked_themes(fit.record, theme), fit.reviews["date"]
    find_spans = periods_by_month if usual_precision(fit.reviews) == "month" else periods_by_day
    spans = find_spans(dates.drop_nulls().sort(), start, end, baseline_start, baseline_end)
    if spans is None:
        is_coarse = only_year.any() or find_spans is periods_by_month
        lack = "are dated too coarsely for these periods" if is_coarse else "have fewer than two different dates"
        return ChangeReport(level=level, note=f"These reviews {lack}.")
    baseline, recent = (Period.of(span, dates) for span in spans)
    segments = [Segments.of(fit, column) for column in dict.fromkeys(by)]
    if min(baseline.reviews, recent.reviews) < MIN_REVIEWS:
        note = f"Each period needs {MIN_REVIEWS} reviews, and these have {baseline.reviews:,} and {recent.reviews:,}."
        return ChangeReport(level=level, baseline=baseline, recent=recent, note=note)

    indices, said = [] if theme else shown_indices(fit), reviews_saying(fit)
    if not theme:
        themes = _commonest(themes, (baseline.holds(dates) | recent.holds(dates)) @ said)
    topics, of_topics = [fit.record.topics[k] for k in indices], topic_columns(fit.annotations, "complaint", indices)

    def complaints(rows: Array) -> Array:
        return np.hstack([of_topics[rows], said[rows][:, list(themes)].toarray()])

    main = _Comparison.of(fit, complaints, baseline, recent)
    yearly = _with_the_year_before(fit, complaints, main, recent)
    whole = _Scope(None, main.reviews, yearly.reviews if yearly else None, None)
    scopes = [whole, *(_Scope(one, main.by(one), yearly.by(one) if yearly else None, whole) for one in segments)]
    families = [scope for scope in scopes if scope is whole or scope.tested.any()]
    # Each scope has its own part of the level, so that thousands of items cannot drown out an overall change.
    changes = [
        change for scope in families for change in scope.changes(topics, [*themes.values()], level / len(families))
    ]
    alerts = [change for change in changes if change.alert]
    alerts.sort(key=lambda change: (change.direction != "rose", change.by is not None, change.p_value))
    overall = sorted((change for change in changes if change.by is None), key=lambda change: -change.fairest.value)
    return ChangeReport(
        level=level,
        baseline=baseline,
        recent=recent,
        year_before=yearly.earlier if yearly else None,
        same_mix_of=main.alike,
        allowances=_allowances(main, yearly),
        tests=sum(int(scope.tested.sum()) for scope in families) * (len(topics) + len(themes)),
        alerts=[change for change in alerts if not isinstance(change, ThemeChange)],
        overall=[change for change in overall if not isinstance(change, ThemeChange)],
        theme_alerts=[change for change in alerts if isinstance(change, ThemeChange)],
        themes=[change for change in overall if isinstance(change, ThemeChange)],
    )


def _commonest(themes: dict[int, Theme], saying: Array) -> dict[int, Theme]:
    complaints = [k for k, one in themes.items() if one.kind == "complaint" and saying[k] >= FEWEST_SAYING]
    return {k: themes[k] for k in sorted(complaints, key=lambda k: -saying[k])[:MOST_THEMES]}


@dataclass(frozen=True)
class _Comparison:
    """The recent period against one earlier period."""

    earlier: Period
    rows: Array
    reviews: TwoPeriods
    alike: list[Mix]
    pools_small_items: bool

    @staticmethod
    def of(fit: Fit, complaints: Complaints, earlier: Period, recent: Period) -> "_Comparison":
        is_recent = recent.holds(fit.reviews["date"])
        rows = np.flatnonzero(is_recent | earlier.holds(fit.reviews["date"]))
        period, item = is_recent[rows].astype(np.int64), item_numbers(fit)[rows]
        reviews = TwoPeriods(np.zeros_like(period), 1, period, item, complaints(rows), [])
        matched, pooled = reviews.items_to_match()
        factors: list[tuple[Mix, Array]] = [*_languages_and_sources(fit.reviews, rows, period), ("items", matched)]
        if _share_their_seasons(earlier, recent):
            factors.append(("months", fit.reviews["date"].gather(rows).dt.month().to_numpy().astype(np.int64)))
        factors = [(name, kinds) for name, kinds in factors if np.ptp(kinds) or name == "months"]
        reviews = replace(reviews, factors=[kinds for _, kinds in factors])
        return _Comparison(earlier, rows, reviews, list(dict.fromkeys(name for name, _ in factors)), pooled)

    def by(self, segments: Segments) -> TwoPeriods:
        return self.reviews.grouped(segments.clusters.review_groups()[self.rows], len(segments.values))


def _languages_and_sources(table: pl.DataFrame, rows: Array, period: Array) -> list[tuple[Mix, Array]]:
    found: list[tuple[Mix, Array]] = []
    for column in table.columns:
        if column == "language" or OWN_SOURCE.fullmatch(column):
            kinds, values = codes(table[column].gather(rows))
            # A text too short to tell its language is no second language, but an unnamed source is a second source.
            if column == "language" and len(values) > 1:
                found.append(("languages", kinds))
            elif column != "language" and len(values) <= MOST_SOURCES:
                found.append(("sources", kinds))
    if SOURCE in table.columns and (sources := table[SOURCE].gather(rows)).n_unique() > 1:
        found.append(("sources", site_numbers(sources, table["date"].gather(rows), period)))
    return found


def _share_their_seasons(earlier: Period, recent: Period) -> bool:
    """Whether each month of one period can be compared with the same month of another year in the other."""

    def months(period: Period) -> set[int]:
        first, last = (12 * edge.year + edge.month for edge in (period.start, period.end))
        return {month % 12 for month in range(first, last + 1)[:12]}

    a_year_apart = earlier.start <= years_before(recent.end)
    return a_year_apart and (months(earlier) <= months(recent) or months(recent) <= months(earlier))


def _with_the_year_before(fit: Fit, complaints: Complaints, main: _Comparison, recent: Period) -> _Comparison | None:
    """None if the baseline is of the same season already, or if the year before has too few like reviews."""
    earlier = Period.of((years_before(recent.start), years_before(recent.end)), fit.reviews["date"])
    if "months" in main.alike or earlier.end >= recent.start or earlier.reviews < MIN_REVIEWS:
        return None
    yearly = _Comparison.of(fit, complaints, earlier, recent)
    return yearly if yearly.reviews.stands_beside(main.reviews)[0] else None


def _allowances(main: _Comparison, yearly: _Comparison | None) -> str:
    kinds = listed(main.alike)
    said = [f"Like for like, both periods are weighted to the same mix of {kinds}."] if kinds else []
    if not main.reviews.balance.comparable[0]:
        said = [f"The periods have too few {kinds} in common to be compared like for like."]
    elif main.pools_small_items:
        said.append("Few items are in both periods, so those with only a review or two count as a random sample.")
    if yearly:
        said.append(
            f"To rule out the season, a clear change must also hold against {day(yearly.earlier.start)} to "
            f"{day(yearly.earlier.end)}."
        )
    elif "months" not in main.alike:
        said.append("The season is not allowed for, since there are too few like reviews from a year before.")
    return " ".join(said)


@dataclass(frozen=True)
class _Scope:
    """The tests of all reviews, or those of each segment of one column. Arrays are (segments, topics + themes)."""

    segments: Segments | None
    main: TwoPeriods
    yearly: TwoPeriods | None
    whole: "_Scope | None"

    @cached_property
    def tested(self) -> Array:
        """(segments, 1)"""
        reviews = self.main.reviews
        # A segment that holds every review would only repeat the overall test.
        is_part = reviews.sum(0) < self.whole.main.reviews.sum() if self.whole else True
        return np.asarray((reviews.min(0) >= MIN_REVIEWS) & is_part)

    @cached_property
    def seasonal(self) -> PeriodTest | None:
        """The recent period against a year before. A segment with too little history borrows the overall season."""
        if self.yearly is None:
            return None
        own = self.yearly.like_for_like
        if self.whole is None or self.whole.seasonal is None:
            return own
        borrowed = beyond_the_season(self.main.like_for_like, self.whole.main.like_for_like, self.whole.seasonal)
        has_history = self.yearly.stands_beside(self.main)[:, None]
        return PeriodTest(
            np.where(has_history, own.rates, borrowed.rates), np.where(has_history, own.effective, borrowed.effective)
        )

    @cached_property
    def p_values(self) -> Array:
        """A change must pass both tests, and in one direction. The larger p-value is then valid (Berger 1982)."""
        alike = self.main.like_for_like
        if self.seasonal is None:
            return alike.p_values
        return np.where(alike.gaps * self.seasonal.gaps > 0, np.maximum(alike.p_values, self.seasonal.p_values), 1)

    def changes(self, topics: list[Topic], themes: list[Theme], level: float) -> list[Change]:
        """A segment's alerts, or every topic's and theme's change over all reviews."""
        subjects: list[Topic | Theme] = [*topics, *themes]
        if not subjects:
            return []
        is_theme = np.arange(len(subjects)) >= len(topics)
        theme_share = THEME_SHARE if topics and themes else float(bool(themes))

        def clear(p_values: Array) -> Array:
            of_topics, of_themes = (
                discoveries(p_values.reshape(-1, 1), (self.tested & family).reshape(-1, 1), share * level)
                for family, share in ((~is_theme, 1 - theme_share), (is_theme, theme_share))
            )
            return np.asarray((of_topics | of_themes).reshape(p_values.shape))

        as_counted, alike, alert = map(
            clear, (self.main.as_counted.p_values, self.main.like_for_like.p_values, self.p_values)
        )
        could_be = np.where(as_counted & ~alert, np.where(alike, "season", "mix"), np.array(None))
        listed_at = np.argwhere(alert | (self.segments is None)).tolist()
        return [self._change(subjects[k], s, k, bool(alert[s, k]), could_be[s, k]) for s, k in listed_at]

    def _change(
        self, subject: Topic | Theme, s: int, k: int, alert: bool, could_be: Literal["mix", "season"] | None
    ) -> Change:
        def figures(test: PeriodTest) -> LikeForLike:
            (before, after), (low, high) = test.rates[:, s, k], test.bounds[:, s, k]
            return LikeForLike(value=after - before, low=low, high=high, before=before, after=after)

        counted, comparable = figures(self.main.as_counted), self.main.balance.comparable[s]
        alike = figures(self.main.like_for_like) if comparable else None
        direction: Literal["rose", "fell"] = "rose" if (alike or counted).value > 0 else "fell"
        where = ""
        if segments := self.segments:
            where = {"state": " in ", "country": " in ", "item": " at "}.get(
                segments.by, f" for {segments.by} "
            ) + segments.name(s)
        fair, plain = (f"{each.before:.1%} to {each.after:.1%}" for each in (alike or counted, counted))
        course = f"{fair} of reviews" + (f", like for like ({plain} as counted)" if fair != plain else "")
        what = f"Complaints about {subject.name}"
        if isinstance(subject, Theme):
            what = f"The {'new ' * subject.new}{subject.kind} “{subject.name}”"
        change = Change(
            topic=subject.id,
            name=subject.name,
            by=segments.column if segments else None,
            segment=segments.values[s] if segments else None,
            direction=direction,
            **counted.model_dump(exclude={"value"}),
            difference=counted.value,
            reviews_before=int(self.main.reviews[0, s, 0]),
            reviews_after=int(self.main.reviews[1, s, 0]),
            p_value=self.p_values[s, k],
            alert=alert,
            message=f"{what}{where} {direction} from {course}.",
            like_for_like=alike,
            beyond_season=Estimate(**figures(self.seasonal).model_dump()) if self.seasonal and comparable else None,
            could_be=could_be,
        )
        if isinstance(subject, Topic):
            return change
        return ThemeChange(**dict(change) | {"topic": subject.topic, "theme": subject.id, "new": subject.new})
