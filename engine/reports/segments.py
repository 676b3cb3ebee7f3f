"""What reviews say in each state, or in each value of any other column."""

from typing import Annotated, get_args

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.errors import InputError
from ..core.record import MIN_REVIEWS
from ..core.report import Report
from ..reading.names import COUNTRY, EXACT
from ..reading.states import USA
from ..reading.table import EXTRA, PLACE
from ..result.fit import Fit
from ..result.theme_view import ThemeId, focus
from ..result.topic_lookup import shown_indices
from ..stats.pooling import GroupMeans
from .grouping import Direction, Measure, Segments, Shrunk, measure_bounds, measure_means, rating_means


class SegmentEstimate(BaseModel):
    segment: str = Field(description="The column's value. For a state or a country, its two-letter code.")
    name: str
    topic: str | None = Field(description="Null for the rating of all reviews.")
    measure: Measure
    estimate: float | None = Field(description="Shrunk toward the overall figure. Null if no review counts.")
    low: float | None
    high: float | None
    raw: float | None = Field(description="The plain mean of the reviews.")
    reviews: int = Field(description="For sentiment and rating, only those that discuss the topic.")
    items: int | None = Field(description="Null where reviews are not clustered by item.")
    too_few: bool = Field(description=f"Under {MIN_REVIEWS} reviews, or a state or country with a single item.")
    differs: Direction | None = Field(description="From the overall figure, beyond chance.")


class OverallFigure(BaseModel):
    topic: str | None
    measure: Measure
    estimate: float = Field(description="Over all segments, with items weighted as they are within each.")
    raw: float
    reviews: int


class SegmentReport(Report):
    by: str
    column: str = Field(description="The name of `by` in the review table and in filters.")
    reviews: int = Field(description="Reviews with text that are in a segment.")
    missing: int = Field(description="Reviews with no value in the column.")
    abroad: int | None = Field(description="Reviews from a place that is no US state. Null unless `by` is state.")
    segments: int
    estimates: list[SegmentEstimate] = Field(description="For each topic and measure, highest first, too few last.")
    overall: list[OverallFigure]


def segment_estimates(
    fit: Fit,
    by: str = "state",
    topic: str | None = None,
    measure: Measure | None = None,
    limit: Annotated[int, Field(ge=2, le=5000)] = 100,
    theme: ThemeId = None,
) -> SegmentReport:
    """Each topic by state, country, item, author or any other column, with 95% intervals.

    The measures are how often the topic comes up (mention), its share of the words, how often it draws a complaint
    or praise, and the sentiment and mean rating of the reviews that discuss it. Small segments are shrunk toward
    the overall figure, and reviews of one item do not count as independent. Past `limit` segments, the highest
    and the lowest are listed.
    """
    measures: tuple[Measure, ...] = get_args(Measure)
    if measure is not None and measure not in measures:
        raise InputError(f"There is no measure {measure!r}. Choose from {', '.join(measures)}.")
    fit, topic = focus(fit, topic, theme)
    segments = Segments.of(fit, by)
    indices = shown_indices(fit, None if topic is None else [topic])
    jobs: list[tuple[Measure, list[int] | None]] = [(each, indices) for each in measures if measure in (None, each)]
    if topic is None and measure in (None, "rating"):
        jobs.insert(0, ("rating", None))

    estimates: list[SegmentEstimate] = []
    overall: list[OverallFigure] = []
    for each, topics in jobs if segments.values and indices else ():
        means = rating_means(fit, segments) if topics is None else measure_means(fit, segments.clusters, each, topics)
        ids = [None] if topics is None else [fit.record.topics[k].id for k in topics]
        estimates += _rows(segments, means, each, ids, measure_bounds(fit, each), limit)
        sums, counts = (means.raw * means.reviews).sum(0), means.reviews.sum(0)
        overall += [
            OverallFigure(topic=name, measure=each, estimate=centre, raw=total / count, reviews=count)
            for name, centre, total, count in zip(ids, means.overall, sums, counts, strict=True)
            if count
        ]
    inside = int((segments.clusters.index >= 0).sum())
    abroad = _abroad(fit.reviews) if by == "state" else None
    return SegmentReport(
        by=segments.by,
        column=segments.column,
        reviews=inside,
        missing=fit.reviews.height - inside - (abroad or 0),
        abroad=abroad,
        segments=len(segments.values),
        estimates=estimates,
        overall=overall,
    )


def _abroad(reviews: pl.DataFrame) -> int:
    """How many reviews have no state, but some other place or a country other than the US."""
    signs = [
        pl.col(name).is_not_null() if name == PLACE else ~pl.col(name).str.contains(USA)
        for name in reviews.columns
        if name == PLACE or (name.startswith(EXTRA) and COUNTRY.match(name.removeprefix(EXTRA)) == EXACT)
    ]
    return int(reviews.select((pl.col("state").is_null() & pl.any_horizontal(False, *signs)).sum()).item())


def _rows(
    segments: Segments,
    means: GroupMeans,
    measure: Measure,
    topics: list[str] | list[None],
    bounds: tuple[float, float],
    limit: int,
) -> list[SegmentEstimate]:
    shrunk = Shrunk.of(segments, means, bounds)
    centre, too_few, differs = shrunk.centre, shrunk.too_few, shrunk.differs
    figures = centre, shrunk.low, shrunk.high, np.clip(means.raw, *bounds)
    rows = []
    for k, topic in enumerate(topics):
        if not means.reviews[:, k].any():
            continue
        order = np.lexsort((-centre[:, k], too_few[:, k]))
        enough = int((~too_few[:, k]).sum())
        if enough > limit:
            order = np.concatenate([order[: limit - limit // 2], order[enough - limit // 2 : enough]])
        order = order[:limit]
        columns = (part[order, k].tolist() for part in (*figures, means.reviews, means.clusters, too_few, differs))
        for place, estimate, low, high, raw, reviews, items, few, mark in zip(order.tolist(), *columns, strict=True):
            if not reviews:
                estimate = low = high = raw = None
            rows.append(
                SegmentEstimate(
                    segment=segments.values[place],
                    name=segments.name(place),
                    topic=topic,
                    measure=measure,
                    estimate=estimate,
                    low=low,
                    high=high,
                    raw=raw,
                    reviews=int(reviews),
                    items=int(items) if segments.clusters.by_item else None,
                    too_few=few,
                    differs=mark,
                )
            )
    return rows
