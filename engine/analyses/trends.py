"""Ratings, complaints and praise over time."""

import datetime
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from .intervals import mean_rating, rate
from .report import Estimate, Report
from .sentences import shown_places

if TYPE_CHECKING:
    from ..result import Fit

Period = Literal["month", "quarter", "year"]
LENGTHS = {"month": "1mo", "quarter": "1q", "year": "1y"}


class PeriodRow(BaseModel):
    start: datetime.date
    end: datetime.date
    reviews: int
    rating: Estimate | None


class TopicPeriod(BaseModel):
    start: datetime.date
    end: datetime.date
    topic: str
    name: str
    reviews: int
    mention: Estimate = Field(description="The share of the period's reviews that discuss the topic.")
    complaint: Estimate
    praise: Estimate


class Trends(Report):
    period: Period
    undated: int = Field(description="Reviews left out because they have no date.")
    periods: list[PeriodRow]
    topics: list[TopicPeriod]


def trends(fit: "Fit", topic: str | None = None, period: Period = "month") -> Trends:
    """The average rating and each topic's rates, for every period that has a review."""
    places = shown_places(fit, topic)
    groups = (
        fit.reviews.select(start=pl.col("date").dt.truncate(LENGTHS[period]))
        .with_row_index("rows")
        .drop_nulls()
        .group_by("start")
        .agg("rows")
        .sort("start")
        .with_columns(end=pl.col("start").dt.offset_by(LENGTHS[period]).dt.offset_by("-1d"))
    )
    ratings = fit.reviews["rating"].to_numpy()
    periods, topics = [], []
    for start, end, members in zip(groups["start"], groups["end"], groups["rows"], strict=True):
        rows = members.to_numpy()
        when = {"start": start, "end": end, "reviews": len(rows)}
        periods.append(PeriodRow(**when, rating=mean_rating(ratings[rows], fit.record.scale)))
        hits = {
            measure: getattr(fit.annotations, measure).take(rows, 0).sum(0, np.float64).tolist()
            for measure in ("mention", "complaint", "praise")
        }
        for k in places:
            rates = {measure: rate(sums[k], len(rows)) for measure, sums in hits.items()}
            topics.append(TopicPeriod(**when, topic=fit.record.topics[k].id, name=fit.record.topics[k].name, **rates))
    return Trends(period=period, undated=fit.reviews["date"].null_count(), periods=periods, topics=topics)
