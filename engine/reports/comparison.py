"""One segment or period against another, with the gap in stars explained topic by topic."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.formats import signed
from ..core.record import SHARE_STEP
from ..core.report import Estimate, Report
from ..result.filters import Filters, side_masks
from ..result.selection import origin
from ..result.topic_lookup import shown_places, topic_place
from ..stats.intervals import Z, mean_rating, rating_error
from ..stats.pooling import group_sums, totals

if TYPE_CHECKING:
    from ..result.fit import Fit

BLOCK = 1024
"""Reviews are added up so many at a time, which stay in the processor's cache."""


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


class Comparison(Report):
    segment: Side
    other: Side
    gap: Estimate | None = Field(description="The segment's average rating minus the other side's.")
    explained: Estimate | None = Field(description="The sum of the topics' parts.")
    unexplained: float | None
    text: str
    aspects: list[AspectGap]


def compare(fit: "Fit", segment: Filters, other: Filters | None = None) -> Comparison:
    """Why one segment or period is rated differently from another, by default from the rest.

    A topic's part of the gap is its effect in stars times the difference in how often the two sides raise it.
    """
    if not segment:
        raise InputError("There is nothing to compare. Choose a segment, such as one state, item or period.")
    masks = side_masks(fit.reviews, segment, other)
    labels = segment.describe(), other.describe() if other else "the rest"
    ratings = fit.reviews["rating"].to_numpy()
    sides = [
        Side(label=label, reviews=int(mask.sum()), rating=mean_rating(ratings[mask], fit.record.scale))
        for label, mask in zip(labels, masks, strict=True)
    ]
    for side in sides:
        if not side.reviews:
            raise InputError(f"No review is in {side.label}. Widen that side of the comparison, or the filter.")

    rated = [mask & ~np.isnan(ratings) for mask in masks]
    gap = explained = None
    parts: dict[int, Estimate] = {}
    if fit.record.scale and all(mask.any() for mask in rated):
        gap = _rating_gap(ratings, rated, fit.record.scale)
        parts, explained = _explain(fit, rated)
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
        for k in shown_places(fit)
    ]
    aspects.sort(key=lambda a: (-abs(a.stars.value) if a.stars else 0, -abs(a.segment_share - a.other_share)))
    return Comparison(
        segment=sides[0],
        other=sides[1],
        gap=gap,
        explained=explained,
        unexplained=gap.value - explained.value if gap and explained else None,
        text=_describe(labels, gap, explained, aspects),
        aspects=aspects,
    )


def _interval(value: float, variance: float) -> Estimate:
    return Estimate(value=value, low=value - Z * variance**0.5, high=value + Z * variance**0.5)


def _rating_gap(ratings: Array, sides: list[Array], scale: tuple[float, float]) -> Estimate:
    first, second = (ratings[side] for side in sides)
    return _interval(first.mean() - second.mean(), rating_error(first, scale) ** 2 + rating_error(second, scale) ** 2)


def _explain(fit: "Fit", sides: list[Array]) -> tuple[dict[int, Estimate], Estimate | None]:
    """Each topic's part by place, and their sum. Intervals add the effects' uncertainty to that of the rates."""
    shown = shown_places(fit)
    terms = [
        (j, k, term.kind) for j, term in enumerate(fit.record.effects) if (k := topic_place(fit, term.topic)) in shown
    ]
    if not terms:
        return {}, None
    places = np.array([k for _, k, _ in terms])
    effects = fit.draws["stars"].reshape(-1, len(fit.record.effects))[:, [j for j, _, _ in terms]].astype(np.float64)
    shares = fit.draws["topic_share"].reshape(-1, len(fit.record.topics)).mean(0)
    # Against the other topics, as a share driver is stated, is 1 / (1 - share) times against the average topic.
    effects *= [(1 - shares[k]) / SHARE_STEP if kind == "share" else 1 for _, k, kind in terms]

    shift, covariance = np.zeros(len(terms)), np.zeros((len(terms), len(terms)))
    for sign, side in zip((1, -1), sides, strict=True):
        rows = np.flatnonzero(side)
        mean, products = _moments(fit, [(kind, k) for _, k, kind in terms], rows)
        # As for ratings, an imagined review keeps a small side that never raises a topic from seeming certain.
        scatter = products + np.diag([SHARE_STEP**2 if kind == "share" else 0.5 for _, _, kind in terms])
        shift += sign * mean
        covariance += scatter / (len(rows) * max(len(rows) - 1, 1))

    def part(chosen: Array) -> Estimate:
        draws, weights = effects @ (shift * chosen), effects.mean(0) * chosen
        return _interval(draws.mean(), draws.var() + max(0, weights @ covariance @ weights))

    return {int(k): part(places == k) for k in set(places)}, part(np.ones(len(terms)))


def _moments(fit: "Fit", columns: list[tuple[str, int]], rows: Array) -> tuple[Array, Array]:
    """The means of these columns of the annotations, and their sums of centred products, over these rows."""
    whole, own = origin(fit.annotations)
    kinds, width = sorted({kind for kind, _ in columns}), len(fit.record.topics)
    picked = [kinds.index(kind) * width + k for kind, k in columns]
    sums, products = np.zeros(len(kinds) * width), np.zeros((len(kinds) * width,) * 2)
    for start in range(0, len(rows), BLOCK):
        values = np.hstack([getattr(whole, kind).take(own[rows[start : start + BLOCK]], 0) for kind in kinds])
        sums += totals(values)
        products += values.T @ values
    return sums[picked] / len(rows), (products - np.outer(sums, sums) / len(rows))[np.ix_(picked, picked)]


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
