"""One segment or period against another, with the gap in stars explained topic by topic."""

import numpy as np
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.effect_kinds import KINDS
from ..core.errors import InputError
from ..core.formats import signed
from ..core.report import Estimate, Report
from ..result.filters import Filters, side_masks
from ..result.fit import Fit
from ..result.selection import origin
from ..result.theme_view import ThemeId
from ..result.topic_lookup import shown_indices, topic_index
from ..stats.intervals import gaps, mean_ratings, normal_interval, rating_doubt
from ..stats.pooling import Clusters, group_sizes, group_sums
from .grouping import item_numbers
from .theme_gaps import ThemeGap, theme_gaps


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
    The themes that differ most are listed too, or only the one `theme`.
    """
    if not segment:
        raise InputError("There is nothing to compare. Choose a segment, such as one state, item or period.")
    masks = side_masks(fit.reviews, segment, other)
    labels = segment.describe(), other.describe() if other else "the rest"
    for label, mask in zip(labels, masks, strict=True):
        if not mask.any():
            raise InputError(f"No review is in {label}. Widen that side of the comparison, or the filter.")

    # The rated reviews of one side, then those of the other. A review that is on both sides comes twice.
    ratings, items, scale = fit.reviews["rating"].to_numpy(), item_numbers(fit), fit.record.scale
    rated = [np.flatnonzero(mask & ~np.isnan(ratings)) for mask in masks]
    rows, side = np.concatenate(rated), np.repeat([0, 1], [len(part) for part in rated])
    # When a side is one chosen item, that item's own level is the very thing to measure, as in a ranking by item.
    chosen = (mask for mask, filters in zip(masks, (segment, other), strict=True) if filters and filters.item)
    independent = any(np.ptp(items[mask]) == 0 for mask in chosen)
    cluster_by = None if independent else items[rows]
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
    whole, own = origin(fit.annotations)
    means = {}
    for name, mask in zip(("segment", "other"), masks, strict=True):
        index = np.full(len(whole.share), -1)
        index[own[mask]] = 0
        for kind in ("complaint", "praise", "share"):
            means[f"{name}_{kind}"] = group_sums(index, 1, getattr(whole, kind))[0] / mask.sum()
    aspects = [
        AspectGap(
            topic=(topic := fit.record.topics[k]).id,
            name=topic.name,
            colour=topic.colour,
            stars=parts.get(k),
            **{name: min(1.0, float(values[k])) for name, values in means.items()},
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
        text=_describe(labels, gap, explained, aspects),
        aspects=aspects,
        themes=theme_gaps(fit, masks, None if independent else items, theme),
    )


def _explain(fit: Fit, rows: Array, side: Array, clusters: Clusters) -> tuple[dict[int, Estimate], Estimate | None]:
    """Each topic's part of the gap, by topic index, and the sum of the parts.

    An interval adds the uncertainty of the effects to that of how often each side raises the topic.
    """
    shown, effects = shown_indices(fit), fit.record.effects
    used = [(j, k, KINDS[each.kind]) for j, each in enumerate(effects) if (k := topic_index(fit, each.topic)) in shown]
    if not used:
        return {}, None
    whole, own = origin(fit.annotations)
    topics, stars = len(fit.record.topics), fit.draws["stars"].reshape(-1, len(effects))
    shares = fit.draws["topic_share"].reshape(-1, topics).mean(0)

    # Each array has a column for every topic, and a last one for their sum.
    draws, doubt = np.zeros((len(stars), topics + 1)), np.zeros(topics + 1)
    by_review = np.zeros((len(rows), topics + 1), np.float32)
    for kind in dict.fromkeys(kind for _, _, kind in used):
        values = getattr(whole, kind.name).take(own[rows], 0)
        first, second = group_sums(side, 2, values) / group_sizes(side, 2)[:, None]
        slopes = np.zeros((len(stars), topics))
        for j, k in ((j, k) for j, k, each in used if each is kind):
            slopes[:, k] = stars[:, j] * kind.slope_factor(shares[k])
        draws[:, :-1] += slopes * (first - second)
        doubt[:-1] += slopes.mean(0) ** 2 * kind.doubt
        by_review[:, :-1] += values * slopes.mean(0).astype(np.float32)
    for columns in (draws, doubt, by_review):
        columns[..., -1] = columns @ np.ones(topics + 1, columns.dtype)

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
    part = "all of it" if explained.value / gap.value >= 1 else f"{signed(explained.value)} of the {signed(gap.value)}"
    text += f" What the reviews say accounts for {part}."
    causes = [
        f"{aspect.name} ({signed(aspect.stars.value)})"
        for aspect in aspects
        if aspect.stars and min(aspect.stars.low * gap.value, aspect.stars.high * gap.value) > 0
    ]
    return f"{text} The clearest reasons: {', '.join(causes[:3])}." if causes else f"{text} No one topic stands out."
