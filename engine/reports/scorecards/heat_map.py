"""Segments by themes or topics, ranked by the stars that each loses to all complaints together."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from ...core.arrays import Array
from ...core.checked_rows import CheckedRow, Ranked
from ...core.effect_kinds import costing_kind
from ...core.record import MIN_REVIEWS
from ...core.report import Estimate, Report
from ...result.fit import Fit
from ...result.selection import topic_columns
from ...result.theme_view import reviews_saying, shown_themes
from ...result.topic_lookup import shown_indices, topic_index
from ...stats.intervals import normal_interval
from ...stats.outcomes import Computed, Outcomes
from ...stats.pooling import group_means, totals
from ..drivers import drivers
from ..grouping import Direction, Segments, Shrunk, rating_means

Across = Literal["themes", "topics"]
RankBy = Literal["per_review", "total"]


class ScoreRow(BaseModel):
    segment: str = Field(description="The column's value.")
    name: str = Field(examples=["California"])
    rank: int | None = Field(description="1 loses the most. Null if it has too few reviews.")
    reviews: int = Field(description="Those with text, which the losses are taken over.")
    too_few: bool = Field(description=f"Under {MIN_REVIEWS} reviews, or a state with a single item.")
    rating: float | None = Field(description="The plain mean, of reviews with and without text.")
    stars_lost: Estimate | None = Field(description="By its average review, to all topics. Null without ratings.")
    complaints: Estimate = Field(description="The topics that its average review complains about.")
    total: float = Field(
        description="The stars lost by all its reviews together. Without ratings, their complaints.", examples=[84.2]
    )
    differs: Direction | None = Field(description="From the overall loss, beyond chance.")


class ScoreColumn(CheckedRow):
    id: str = Field(description="A theme's or a topic's.", examples=["h4"])
    name: str
    topic: str | None
    reach: float = Field(description="Over all segments.")
    cost: float | None = Field(description="The stars that a review loses by it. Null without ratings.")

    def ranked(self) -> Ranked:
        return Ranked(self.id, is_theme=self.id != self.topic)


class ScoreCell(BaseModel):
    segment: str
    id: str = Field(description="The theme's or topic's.", examples=["h4"])
    name: str
    reach: Estimate = Field(description="Shrunk toward the overall figure.")
    raw: float = Field(description="The plain share.", examples=[0.16])
    stars_lost: float | None = Field(description="By the segment's average review: reach times cost.")
    differs: Direction | None = Field(description="From the overall reach, beyond chance.")


class Scorecard(Report):
    by: str
    column: str = Field(description="The name of `by` in the review table and in filters.")
    across: Across
    rank_by: RankBy
    segments: int
    ranked: int = Field(description="The segments with enough reviews for a rank.")
    overall: ScoreRow | None = Field(description="All segments together. Null if there is none.")
    rows: list[ScoreRow] = Field(description="The greatest loss first, and those with too few reviews last.")
    columns: list[ScoreColumn] = Field(description="The costliest first.")
    cells: list[ScoreCell]


def scorecard(
    fit: Fit,
    by: str = "item",
    across: Across | None = None,
    limit: Annotated[int, Field(ge=1, le=5000)] = 100,
    width: Annotated[int, Field(ge=1, le=30)] = 10,
    rank_by: RankBy = "total",
) -> Scorecard:
    """The first `limit` segments by the `width` costliest complaint themes, or by topics in a fit that has no themes.

    Segments are ranked by the stars that all their reviews lose to complaints about all topics, not only to
    those in the columns, or with `rank_by="per_review"` by what their average review loses. Without ratings they are
    ranked by complaints. Every estimate is shrunk as in `segment_estimates`.
    """
    segments = Segments.of(fit, by)
    themed = None if across == "topics" else _theme_columns(fit, width)
    columns, values = themed or _topic_columns(fit, width)
    shared = {"by": segments.by, "column": segments.column, "across": "themes" if themed else "topics"}
    shared |= {"rank_by": rank_by}
    if (segments.clusters.index < 0).all():
        return Scorecard(**shared, segments=0, ranked=0, overall=None, rows=[], columns=[], cells=[])
    table = League.of(fit, segments, rank_by)
    listed, cells = table.order[:limit].tolist(), []
    if columns:
        reach = Shrunk.of(segments, group_means(segments.clusters, values), (0, 1))
        for column, overall in zip(columns, reach.means.overall, strict=True):
            column.reach = overall
        cells = [
            ScoreCell(
                segment=segments.values[place],
                id=column.id,
                name=column.name,
                reach=(estimate := reach.estimate(place, k)),
                raw=reach.means.raw[place, k],
                stars_lost=None if column.cost is None else estimate.value * column.cost,
                differs=reach.differs[place, k],
            )
            for place in listed
            for k, column in enumerate(columns)
        ]
    return Scorecard(
        **shared,
        segments=len(table.order),
        ranked=table.ranked,
        overall=table.overall(),
        rows=[table.row(place) for place in listed],
        columns=columns,
        cells=cells,
    )


def topic_costs(fit: Fit) -> dict[int, float]:
    """By index, the stars that each costly topic takes for one unit of its regressor. Without ratings, 1 for each."""
    reasons = [k for k in shown_indices(fit) if not fit.record.topics[k].restates_verdict]
    if not fit.record.effects:
        return dict.fromkeys(reasons, 1.0)
    kind, shares = costing_kind(fit.record), fit.draws["topic_share"].mean((0, 1))
    stars = {topic_index(fit, driver.topic): driver.stars for driver in drivers(fit).costs()}
    return {k: -stars[k] * kind.slope_factor(shares[k]) for k in reasons if k in stars}


@dataclass(frozen=True)
class League:
    """Every segment's loss, and its place by that."""

    segments: Segments
    losses: Shrunk
    """Two outcomes: stars lost, then complaints."""
    ratings: Array
    """(segments + 1,) the plain means, with that of all segments last. NaN where no review is rated."""
    totals: Array
    """(segments,) the stars lost by all of a segment's reviews. Without ratings, their complaints."""
    order: Array
    """The places of the segments that have a review with text."""
    is_rated: bool

    @staticmethod
    def of(fit: Fit, segments: Segments, rank_by: RankBy) -> "League":
        costs, weights = topic_costs(fit), np.zeros((2, len(fit.record.topics)), np.float32)
        weights[0, list(costs)] = list(costs.values())
        weights[1, [k for k in shown_indices(fit) if not fit.record.topics[k].restates_verdict]] = 1
        said = [topic_columns(fit.annotations, name) for name in (costing_kind(fit.record).name, "complaint")]
        by_review = Computed(lambda costly, every: np.column_stack([costly @ weights[0], every @ weights[1]]), said)
        losses = Shrunk.of(segments, group_means(segments.clusters, by_review), (0, np.inf))
        rated = rating_means(fit, segments)
        sums, counts = (np.append(part, part.sum()) for part in (rated.raw * rated.reviews, rated.reviews))
        is_rated = bool(fit.record.effects)
        per_review = losses.centre[:, 0 if is_rated else 1]
        in_all = per_review * losses.means.reviews[:, 0]
        order = np.lexsort((-(in_all if rank_by == "total" else per_review), losses.too_few[:, 0]))
        order = order[losses.means.reviews[order, 0] > 0]
        return League(segments, losses, sums / np.where(counts, counts, np.nan), in_all, order, is_rated)

    @property
    def ranked(self) -> int:
        return int((~self.losses.too_few[:, 0]).sum())

    def row(self, place: int) -> ScoreRow:
        too_few = self.losses.too_few[place, 0]
        return ScoreRow(
            segment=self.segments.values[place],
            name=self.segments.name(place),
            rank=None if too_few else int(np.argmax(self.order == place)) + 1,
            reviews=self.losses.means.reviews[place, 0],
            too_few=too_few,
            rating=self._rating(place),
            stars_lost=self.losses.estimate(place, 0) if self.is_rated else None,
            complaints=self.losses.estimate(place, 1),
            total=self.totals[place],
            differs=self.losses.differs[place, 0],
        )

    def overall(self) -> ScoreRow:
        means = self.losses.means
        lost, complaints = map(normal_interval, means.overall, 1 / means.precision.sum(0))
        return ScoreRow(
            segment="",
            name="All",
            rank=None,
            reviews=means.reviews[:, 0].sum(),
            too_few=False,
            rating=self._rating(-1),
            stars_lost=lost if self.is_rated else None,
            complaints=complaints,
            total=self.totals[self.order].sum(),
            differs=None,
        )

    def _rating(self, place: int) -> float | None:
        return None if np.isnan(self.ratings[place]) else float(self.ratings[place])


def _topic_columns(fit: Fit, width: int) -> tuple[list[ScoreColumn], Outcomes]:
    """The columns, whose reach is still to be filled in, and (reviews, columns) of what each review says."""
    costs, measure, topics = topic_costs(fit), costing_kind(fit.record).name, fit.record.topics
    said = totals(topic_columns(fit.annotations, measure))
    chosen = sorted(costs, key=lambda k: -costs[k] * said[k])[:width]
    rated = bool(fit.record.effects)
    columns = [
        ScoreColumn(id=topics[k].id, name=topics[k].name, topic=topics[k].id, reach=0, cost=costs[k] if rated else None)
        for k in chosen
    ]
    return columns, topic_columns(fit.annotations, measure, chosen)


def _theme_columns(fit: Fit, width: int) -> tuple[list[ScoreColumn], Outcomes] | None:
    """The same for themes. One under no topic is left out, since it is often a verdict and nothing to fix."""
    said, rated = reviews_saying(fit), "theme_stars" in fit.draws
    costs = -fit.draws["theme_stars"].mean((0, 1)) if rated else np.ones(len(fit.record.themes))
    losses = totals(said) * costs
    themes = {
        k: theme
        for k, theme in shown_themes(fit.record).items()
        if theme.kind == "complaint" and theme.topic and losses[k] > 0
        if theme.rated_reviews >= MIN_REVIEWS or not rated
    }
    chosen = sorted(themes, key=lambda k: -losses[k])[:width]
    columns = [
        ScoreColumn(**themes[k].model_dump(include={"id", "name", "topic"}), reach=0, cost=costs[k] if rated else None)
        for k in chosen
    ]
    return (columns, said.of_columns(chosen)) if chosen else None
