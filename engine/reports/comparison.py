"""One segment or period against another, with the gap in stars explained topic by topic."""

from datetime import date

import numpy as np
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.effect_kinds import KINDS
from ..core.errors import InputError
from ..core.formats import percent, signed, times_as_common
from ..core.record import ThemeKind
from ..core.report import Estimate, Report
from ..result.filters import Filters, side_masks
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import ThemeId
from ..result.topic_lookup import shown_indices, topic_index
from ..stats.design_effects import GapDesign
from ..stats.intervals import gaps, mean_ratings, normal_interval, rating_doubt
from ..stats.outcomes import Computed
from ..stats.period_test import PeriodTest
from ..stats.pooling import Clusters, discoveries, group_sizes, group_sums, totals
from .grouping import FALSE_DISCOVERY_RATE, every_item_number
from .theme_gaps import ThemeGap, theme_gaps

MOST_NAMED = 3
LEAST_PART = 0.005
"""A smaller part of the gap would be shown as 0.00, and is no reason for it."""


class Side(BaseModel):
    label: str
    reviews: int
    rating: Estimate | None


class AspectGap(BaseModel):
    topic: str
    name: str
    colour: int
    stars: Estimate | None = Field(description="Its part of the gap. Null for a topic that is no driver.")
    segment_complaint: float
    other_complaint: float
    segment_praise: float
    other_praise: float
    segment_share: float
    other_share: float
    complaint_differs: bool = Field(description="Beyond chance, given how many topics there are.")
    praise_differs: bool
    complaint_p_value: float = Field(description="Of this topic alone.", examples=[0.01])

    def rates(self, kind: ThemeKind) -> tuple[float, float]:
        """The share of reviews with its complaint or praise: the segment's, then the other side's."""
        return getattr(self, f"segment_{kind}"), getattr(self, f"other_{kind}")


class SegmentComparison(Report):
    segment: Side
    other: Side
    gap: Estimate | None = Field(description="The segment's average rating minus the other side's.")
    explained: Estimate | None = Field(description="The sum of the topics' parts.")
    unexplained: float | None
    text: str
    aspects: list[AspectGap]
    themes: list[ThemeGap] = Field([], description="Those that differ most, or the one asked for.")


def compare(fit: Fit, segment: Filters, other: Filters | None = None, theme: ThemeId = None) -> SegmentComparison:
    """Why one segment or period is rated differently from another, by default from the rest.

    A topic's part of the gap is its effect in stars times the difference in how often the two sides raise it.
    Reviews of one item do not count as independent, unless a side is a single item chosen by name.
    Topics whose complaints or praise differ beyond chance are marked. Two periods may not overlap.
    The themes that differ most are listed too, or only the one `theme`.
    """
    if not segment:
        raise InputError("There is nothing to compare. Choose a segment, such as one state, item or period.")
    _refuse_overlap(segment, other)
    # Ratings are those of every review. All else is read from the reviews with text, which come first.
    every_mask, written = side_masks(fit.every_review, segment, other, fit), slice(fit.reviews.height)
    masks = every_mask[0][written], every_mask[1][written]
    labels = segment.describe(), other.describe() if other else "the rest"
    for label, mask in zip(labels, masks, strict=True):
        if not mask.any():
            raise InputError(f"No review is in {label}. Widen that side of the comparison, or the filter.")

    # The rated reviews of one side, then those of the other. A review that is on both sides comes twice.
    ratings, items, scale = fit.every_review["rating"].to_numpy(), every_item_number(fit), fit.record.scale
    rated = [np.flatnonzero(mask & ~np.isnan(ratings)) for mask in every_mask]
    rows, side = np.concatenate(rated), np.repeat([0, 1], [len(part) for part in rated])
    # When a side is one chosen item, that item's own level is the very thing to measure, as in a ranking by item.
    chosen = (mask for mask, filters in zip(every_mask, (segment, other), strict=True) if filters and filters.item)
    independent = any(np.ptp(items[mask]) == 0 for mask in chosen)
    cluster_by, written_items = (None, None) if independent else (items[rows], items[written])
    averages = mean_ratings(Clusters.of(side, 2, cluster_by), ratings[rows], scale)
    sides = [
        Side(label=label, reviews=int(mask.sum()), rating=average)
        for label, mask, average in zip(labels, masks, averages, strict=True)
    ]
    gap = explained = None
    parts: dict[int, Estimate] = {}
    if scale and all(averages):
        clusters = Clusters.of(np.zeros_like(side), 1, cluster_by)
        (difference,), (variance,) = gaps(clusters, side, ratings[rows, None], rating_doubt(scale))
        gap = normal_interval(difference, variance)
        parts, explained = _explain(fit, rows, side, clusters)
    tests = _rate_tests(fit, masks, written_items)
    p_values = {kind: test.p_values for kind, test in tests.items()}
    means: dict[str, Array] = {}
    for at, (name, own) in enumerate(zip(("segment", "other"), map(np.flatnonzero, masks), strict=True)):
        means |= {f"{name}_{kind}": test.rates[at] for kind, test in tests.items()}
        means[f"{name}_share"] = totals(topic_columns(fit.annotations, "share")[own]) / len(own)
    tested = np.array([[not (topic.hidden or topic.restates_verdict)] for topic in fit.record.topics])
    differs = {kind: discoveries(p[:, None], tested, FALSE_DISCOVERY_RATE)[:, 0] for kind, p in p_values.items()}
    aspects = [
        AspectGap(
            topic=(topic := fit.record.topics[k]).id,
            name=topic.name,
            colour=topic.colour,
            stars=parts.get(k),
            **{name: min(1.0, float(values[k])) for name, values in means.items()},
            complaint_differs=differs["complaint"][k],
            praise_differs=differs["praise"][k],
            complaint_p_value=p_values["complaint"][k],
        )
        for k in shown_indices(fit)
    ]
    aspects.sort(key=lambda a: (-abs(a.stars.value) if a.stars else 0, -abs(a.segment_share - a.other_share)))
    return SegmentComparison(
        segment=sides[0],
        other=sides[1],
        gap=gap,
        explained=explained,
        unexplained=gap.value - explained.value if gap and explained else None,
        text=_describe(labels, gap, explained, aspects)
        + _describe_complaints(labels[0], [one for one in aspects if tested[topic_index(fit, one.topic), 0]]),
        aspects=aspects,
        themes=theme_gaps(fit, masks, written_items, theme),
    )


def _refuse_overlap(segment: Filters, other: Filters | None) -> None:
    """Two periods of the same reviews must share no day, or some reviews would be compared with themselves."""
    if segment == other:
        raise InputError(f"Both sides are {segment.describe()}. Change one, or leave the second out to use the rest.")
    undated = {"date_from": None, "date_to": None}
    if not other or segment.model_copy(update=undated) != other.model_copy(update=undated):
        return
    first = max(side.date_from or date.min for side in (segment, other))
    last = min(side.date_to or date.max for side in (segment, other))
    if first <= last and all(side.date_from or side.date_to for side in (segment, other)):
        shared = Filters(date_from=first if first > date.min else None, date_to=last if last < date.max else None)
        raise InputError(f"The two periods overlap: {shared.describe()}. End one before the other starts.")


def _rate_tests(fit: Fit, masks: tuple[Array, Array], items: Array | None) -> dict[str, PeriodTest]:
    """For complaints and for praise, the test of whether both sides have each topic equally often."""
    sizes = np.array([mask.sum() for mask in masks])
    rows, side = np.concatenate([np.flatnonzero(mask) for mask in masks]), np.repeat([0, 1], sizes)
    clusters = Clusters.of(np.zeros_like(side), 1, None if items is None else items[rows])
    found = {}
    for kind in ("complaint", "praise"):
        design = GapDesign(clusters, side, topic_columns(fit.annotations, kind)[rows])
        found[kind] = PeriodTest(np.minimum(design.means[:, 0], 1), sizes[:, None] / design.effects())
    return found


def _explain(fit: Fit, rows: Array, side: Array, clusters: Clusters) -> tuple[dict[int, Estimate], Estimate | None]:
    """Each topic's part of the gap, by topic index, and the sum of the parts.

    An interval adds the uncertainty of the effects to that of how often each side raises the topic.
    """
    shown, effects = shown_indices(fit), fit.record.effects
    used = [(j, k, KINDS[each.kind]) for j, each in enumerate(effects) if (k := topic_index(fit, each.topic)) in shown]
    if not used:
        return {}, None
    topics, stars = len(fit.record.topics), fit.draws["stars"].reshape(-1, len(effects))
    shares = fit.draws["topic_share"].reshape(-1, topics).mean(0)

    # Each array has a column for every topic, and a last one for their sum.
    draws, doubt = np.zeros((len(stars), topics + 1)), np.zeros(topics + 1)
    has_text, said, weights = rows < fit.reviews.height, [], []
    for kind in dict.fromkeys(kind for _, _, kind in used):
        said.append(topic_columns(fit.annotations, kind.name)[np.where(has_text, rows, 0)])
        first, second = group_sums(np.where(has_text, side, -1), 2, said[-1]) / group_sizes(side, 2)[:, None]
        slopes = np.zeros((len(stars), topics))
        for j, k in ((j, k) for j, k, each in used if each is kind):
            slopes[:, k] = stars[:, j] * kind.slope_factor(shares[k])
        draws[:, :-1] += slopes * (first - second)
        doubt[:-1] += slopes.mean(0) ** 2 * kind.doubt
        weights.append(np.column_stack([np.diag(slopes.mean(0)), slopes.mean(0)]).astype(np.float32))
    for columns in (draws, doubt):
        columns[..., -1] = columns.sum(-1)

    def stars_of(is_written: Array, *values: Array) -> Array:
        """A review with only a rating says nothing."""
        return np.asarray(sum(map(np.matmul, values, weights)) * is_written)

    by_review = Computed(stars_of, [has_text[:, None], *said])
    variances = draws.var(0) + gaps(clusters, side, by_review, doubt)[1]
    parts = [normal_interval(value, variance) for value, variance in zip(draws.mean(0), variances, strict=True)]
    return {k: parts[k] for _, k, _ in used}, parts[-1]


def _describe(
    labels: tuple[str, str], gap: Estimate | None, explained: Estimate | None, aspects: list[AspectGap]
) -> str:
    if gap is None:
        return "One side has no ratings, so only what is written can be compared."
    pair = f"{labels[0]} against {labels[1]}"
    if gap.low <= 0 <= gap.high:
        return f"Ratings do not clearly differ for {pair}: the gap is {signed(gap.low)} to {signed(gap.high)} stars."
    text = f"Ratings are {abs(gap.value):.2f} stars {'higher' if gap.value > 0 else 'lower'} for {pair}."
    if explained is None:
        return text
    if abs(explained.value) < LEAST_PART:
        text += " On balance, what the reviews say does not explain it."
    elif explained.value * gap.value < 0:
        text += f" On balance, what the reviews say points the other way ({signed(explained.value)})."
    elif explained.value / gap.value >= 1:
        text += " What the reviews say accounts for all of it."
    else:
        text += f" What the reviews say accounts for {signed(explained.value)} of the {signed(gap.value)}."
    causes = [
        f"{aspect.name} ({signed(aspect.stars.value)})"
        for aspect in aspects
        if aspect.stars and abs(aspect.stars.value) > LEAST_PART
        if min(aspect.stars.low * gap.value, aspect.stars.high * gap.value) > 0
    ]
    reasons = ", ".join(causes[:MOST_NAMED])
    return f"{text} The clearest reasons: {reasons}." if causes else f"{text} No one topic clearly explains it."


def _describe_complaints(label: str, aspects: list[AspectGap]) -> str:
    """Complaints can differ greatly where the ratings do not, so they are told in either case.

    One hotel has few reviews. So a multiple of the other side's rate is told, with a warning, on its own test alone.
    """
    told = [
        (aspect, *aspect.rates("complaint"))
        for aspect in aspects
        if aspect.complaint_differs
        or (aspect.complaint_p_value < FALSE_DISCOVERY_RATE and aspect.segment_complaint > 2 * aspect.other_complaint)
    ]
    told.sort(key=lambda one: (one[1] < one[2], one[0].complaint_p_value))
    text = ""
    for aspect, own, other in told[:MOST_NAMED]:
        how = times_as_common(own, other) or ("more common" if own > other else "less common")
        doubt = "" if aspect.complaint_differs else ", which could be chance"
        text += (
            f" Complaints about {aspect.name} are {how}{'' if text else f' for {label}'}: "
            f"{percent(own)} of reviews against {percent(other)}{doubt}."
        )
    return text
