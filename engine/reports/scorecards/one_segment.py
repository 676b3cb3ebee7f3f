"""The page for one segment's manager: where it stands, what to fix, what it wins and loses on, and what changed.

It may go to someone who should see only this segment's reviews, so its quotes come from those, and its names can.
"""

from dataclasses import replace
from datetime import date
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from ...core.arrays import Array
from ...core.checked_rows import CheckedRow, Ranked
from ...core.effect_kinds import costing_kind
from ...core.errors import InputError
from ...core.record import Record, ThemeKind
from ...core.report import Estimate, Report
from ...result.filters import Filters
from ...result.fit import Fit
from ...result.selection import select
from ...result.theme_view import reviews_saying, theme_index
from ...stats.pooling import totals
from ..change import Change, ChangeReport, ThemeChange, what_changed
from ..comparison import SegmentComparison, compare
from ..dates import Period, usual_span
from ..grouping import Segments, Shrunk, measure_means
from ..own_words import with_own_words
from ..priorities import saying_counts
from ..sentences import Sentence, sentences
from ..themes import ThemeRow, themes
from .heat_map import League, ScoreRow, topic_costs
from .lookup import find_segment

FIXES, THEMES, QUOTES, DIFFERENCES, CHANGES = 3, 3, 2, 4, 3
"""As many of each as fit on one sheet."""
MOST_RIVALS = 10
FEWEST_SAYING = 2
"""What one review says is not yet a pattern."""
FEWEST_IN_A_THEME = 3
FEWEST_TO_LEAD = 5
"""A theme is listed under its topic from the first number of reviews, and heads the advice from this one."""
LEAST_PART_TO_LEAD = 0.1
"""Of the reviews that raise its topic. A rarer theme would misname the advice, whose gain is the whole topic's."""
LEAST_LEAD = 0.03
"""A difference in reach that could be chance is listed only from this size."""
QUOTABLE = 6
"""A quote is the newest of this many typical ones, so that it tells of the place as it is now."""
PLAINLY_A_COMPLAINT = -0.9
"""Clauses with a milder sentiment than this are quoted last, since more of them are misread."""


class ThemeCount(BaseModel):
    theme: str
    name: str = Field(examples=["The staff was rude"])
    reviews: int = Field(examples=[12])
    reach: float
    other_reach: float | None = Field(description="Among the rivals, or the rest.")


class ToFix(CheckedRow):
    """The figures are the whole topic's. The theme that leads it has its own, first in `themes`."""

    topic: str
    theme: str | None = Field(description="Its costliest theme that enough of these reviews say.")
    headline: str = Field(description="The name of that theme, or else the topic's.", examples=["The staff was rude"])
    name: str
    reviews: int = Field(description="Those of the segment that raise it.", examples=[21])
    reach: float
    other_reach: float | None = Field(description="Among the rivals, or the rest.")
    gain: float | None = Field(description="In average stars if it stopped, from the shrunk reach.")
    themes: list[ThemeCount] = Field(description="The one that leads, then its commonest others in this segment.")
    quotes: list[Sentence]

    def ranked(self) -> Ranked:
        return Ranked(self.topic)


class Difference(BaseModel):
    topic: str | None
    theme: str | None
    name: str
    kind: ThemeKind
    segment_reach: float
    other_reach: float
    clear: bool = Field(description="Beyond chance.")


class RatedPeriod(Period):
    rating: float | None


class SegmentScorecard(Report):
    by: str
    column: str = Field(description="The name of `by` in the review table and in filters.")
    standing: ScoreRow
    overall: ScoreRow = Field(description="All segments together.")
    ranked: int = Field(description="The segments with enough reviews for a rank.")
    textless: int = Field(description="Its reviews with only a rating. They count in its rating alone.", examples=[0])
    first_date: date | None
    last_date: date | None
    other_reviews: int = Field(description="Those of the rivals, or of the rest.")
    other_rating: float | None
    gap: Estimate | None = Field(description="Its average rating minus theirs.")
    fixes: list[ToFix] = Field(description="The costliest first.")
    wins: list[Difference] = Field(description="The clear ones first, topics before themes, complaints before praise.")
    losses: list[Difference]
    rivals: list[ScoreRow]
    baseline: RatedPeriod | None
    recent: RatedPeriod | None
    rating_change: Estimate | None = Field(description="Recent minus baseline. Null if a period has too few reviews.")
    changes: list[Change] = Field(description="The clear changes. With none, the largest, which could be chance.")
    note: str | None = Field(description="Why no change could be measured.")


def segment_scorecard(
    fit: Fit,
    segment: str,
    by: str = "item",
    rival: Annotated[tuple[str, ...], Field(max_length=MOST_RIVALS)] = (),
    own_names: bool = False,
) -> SegmentScorecard:
    """One row of the scorecard in full, against each `rival`, or else against all other reviews.

    Its quotes come from that segment's reviews alone. With `own_names`, so do the automatic names of its topics and
    themes, for a reader who should see nothing of other reviews.
    """
    segments = Segments.of(fit, by)
    place, league = find_segment(segments, segment), League.of(fit, segments, "per_review")
    rivals = list(dict.fromkeys(find_segment(segments, name) for name in rival))
    if place in rivals:
        raise InputError(f"{segment[:80]!r} cannot be its own rival. Choose another.")
    inside = segments.clusters.review_groups() == place
    own = select(fit, segments.every_cluster.review_groups() == place)
    own = with_own_words(own) if own_names else own
    others = np.isin(segments.clusters.review_groups(), rivals) if rivals else ~inside

    def group(*places: int) -> Filters:
        return Filters.from_query([(segments.column, segments.values[at]) for at in places])

    versus = None if inside.all() else compare(replace(fit, record=own.record), group(place), group(*rivals))
    wins, losses = _differences(own.record, versus) if versus else ([], [])
    first, last = usual_span(own.reviews["date"]) or (None, None)
    changes = what_changed(own, by=())
    largest = sorted(changes.overall, key=lambda change: -abs(change.fairest.value))
    clear = [one for one in changes.theme_alerts if _is_named(own.record, one.theme)]
    return SegmentScorecard(
        by=segments.by,
        column=segments.column,
        standing=league.row(place),
        overall=league.overall(),
        ranked=league.ranked,
        textless=own.textless.height,
        first_date=first,
        last_date=last,
        other_reviews=versus.other.reviews if versus else 0,
        other_rating=versus.other.rating.value if versus and versus.other.rating else None,
        gap=versus.gap if versus else None,
        fixes=_fixes(fit, own, segments, place, versus, _theme_reach(fit, others)),
        wins=wins,
        losses=losses,
        rivals=[league.row(at) for at in rivals],
        baseline=_rated(own, changes.baseline),
        recent=_rated(own, changes.recent),
        rating_change=_rating_change(own, group(place), changes),
        changes=[*changes.alerts, *map(_as_change, clear)][:CHANGES] or largest[:1],
        note=changes.note,
    )


def _fixes(
    fit: Fit, own: Fit, segments: Segments, place: int, versus: SegmentComparison | None, elsewhere: dict[str, float]
) -> list[ToFix]:
    """Topics are ranked, since one segment has too few reviews to rank hundreds of themes. Themes then say what."""
    kind, topics = costing_kind(fit.record), own.record.topics
    saying = saying_counts(own, kind.evidence)
    sure = [k for k, topic in enumerate(topics) if not (topic.hidden or topic.is_in_doubt)]
    costs = {k: cost for k, cost in topic_costs(fit).items() if k in sure and saying[k] >= FEWEST_SAYING}
    if not costs:
        return []
    reach = Shrunk.of(segments, measure_means(fit, segments.clusters, kind.name, list(costs)), (0, 1))
    losses = dict(zip(costs, reach.centre[place] * list(costs.values()), strict=True))
    plain = dict(zip(costs, reach.means.raw[place], strict=True))
    theirs = {one.topic: getattr(one, f"other_{kind.name}") for one in versus.aspects} if versus else {}
    said = sorted(themes(own, kind="complaint").themes, key=lambda row: -row.reviews)
    said = [row for row in said if row.reviews >= FEWEST_IN_A_THEME and _is_named(own.record, row.id)]
    fixes: list[ToFix] = []
    for k in sorted(costs, key=lambda k: -losses[k])[:FIXES]:
        topic = topics[k].id
        rows = [row for row in said if row.topic == topic]
        leader = _leader(rows, max(FEWEST_TO_LEAD, LEAST_PART_TO_LEAD * saying[k]))
        under = [
            ThemeCount(
                theme=row.id, name=row.name, reviews=row.reviews, reach=row.reach, other_reach=elsewhere.get(row.id)
            )
            for row in sorted(rows, key=lambda row: row is not leader)
        ]
        quoted = under[:1] * QUOTES if leader else under[:QUOTES]
        fixes.append(
            ToFix(
                topic=topic,
                theme=leader.id if leader else None,
                headline=leader.name if leader else topics[k].name,
                name=topics[k].name,
                reviews=saying[k],
                reach=plain[k],
                other_reach=theirs.get(topic),
                gain=losses[k] * own.written_share if kind.has_gain and fit.record.effects else None,
                themes=under[:THEMES],
                quotes=_quotes(
                    own, topic, [one.theme for one in quoted], [quote for fix in fixes for quote in fix.quotes]
                ),
            )
        )
    return fixes


def _leader(rows: list[ThemeRow], fewest: float) -> ThemeRow | None:
    """The costliest of the themes with enough reviews. Without ratings, the commonest."""
    able = [row for row in rows if row.reviews >= fewest and (row.gain is None or row.gain > 0)]
    return max(able, key=lambda row: row.gain or row.reach, default=None)


def _theme_reach(fit: Fit, among: Array) -> dict[str, float]:
    """By theme, the share of these reviews that say it."""
    if not among.any():
        return {}
    reach = totals(reviews_saying(fit)[np.flatnonzero(among)]) / among.sum()
    return dict(zip((theme.id for theme in fit.record.themes), reach.tolist(), strict=True))


def _quotes(own: Fit, topic: str, quoted: list[str], taken: list[Sentence]) -> list[Sentence]:
    """One for each of the `quoted` themes, and any more for the topic. No wording is quoted twice on a page.

    A theme that comes twice gets its most typical quote first, to show what its name stands for.
    """
    chosen: list[Sentence] = []
    full_marks = own.record.scale[1] if own.record.scale else np.inf  # A complaint that cost nothing convinces nobody.

    def flaws(quote: Sentence) -> tuple[bool, ...]:
        """The worst comes first."""
        is_quoted_above = any(one.review == quote.review for one in taken)
        return quote.rating == full_marks, quote.sentiment > PLAINLY_A_COMPLAINT, is_quoted_above

    for theme in [*quoted, *[None] * QUOTES]:
        wordings, reviews = {one.text.casefold() for one in (*taken, *chosen)}, {one.review for one in chosen}
        found = sentences(own, topic, "complaint", "typical", theme=theme).sentences
        fresh = [one for one in found if one.text.casefold() not in wordings and one.review not in reviews][:QUOTABLE]
        if chosen or theme not in quoted[1:]:
            fresh.sort(key=lambda one: one.date or date.min, reverse=True)
        chosen += sorted(fresh, key=flaws)[:1]
        if len(chosen) == QUOTES:
            break
    return chosen


def _differences(record: Record, versus: SegmentComparison) -> tuple[list[Difference], list[Difference]]:
    """The wins, and the losses."""
    kinds: tuple[ThemeKind, ...] = "complaint", "praise"
    general = {topic.id for topic in record.topics if topic.restates_verdict}
    found = [
        Difference(
            topic=one.topic,
            theme=None,
            name=one.name,
            kind=kind,
            segment_reach=one.rates(kind)[0],
            other_reach=one.rates(kind)[1],
            clear=getattr(one, f"{kind}_differs"),
        )
        for one in versus.aspects
        for kind in kinds
        if one.topic not in general
    ]
    found += [
        Difference(**dict(one), clear=True)
        for one in versus.themes
        if one.differs and one.topic and _is_named(record, one.theme)
    ]

    def lead(one: Difference) -> float:
        return (one.segment_reach - one.other_reach) * (1 if one.kind == "praise" else -1)

    least = max(LEAST_LEAD, FEWEST_SAYING / min(versus.segment.reviews, versus.other.reviews))
    found = [one for one in found if one.clear or abs(lead(one)) >= least]
    found.sort(key=lambda one: -abs(lead(one)) / np.sqrt(one.segment_reach + one.other_reach))
    found.sort(key=lambda one: (not one.clear, bool(one.theme), one.kind == "praise"))
    return [one for one in found if lead(one) > 0][:DIFFERENCES], [one for one in found if lead(one) < 0][:DIFFERENCES]


def _is_named(record: Record, theme: str) -> bool:
    """With no clause fit to quote, a theme is known by its id or a list of words, which tell a manager nothing."""
    named = record.themes[theme_index(record, theme)]
    return not named.named_automatically or not (named.name == f"Theme {theme}" or "," in named.name)


def _as_change(change: ThemeChange) -> Change:
    return Change(**dict(change) | {"topic": change.topic or change.theme})


def _rating_change(own: Fit, segment: Filters, changes: ChangeReport) -> Estimate | None:
    if changes.note or not (changes.recent and changes.baseline):
        return None
    recent, baseline = (
        segment.model_copy(update={"date_from": period.start, "date_to": period.end})
        for period in (changes.recent, changes.baseline)
    )
    return compare(own, recent, baseline).gap


def _rated(own: Fit, period: Period | None) -> RatedPeriod | None:
    if period is None:
        return None
    table = own.every_review
    return RatedPeriod(**dict(period), rating=table["rating"].filter(period.holds(table["date"])).mean())
