"""Ratings, complaints and praise over time."""

import datetime
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.report import Estimate, Report
from ..result.selection import topic_columns
from ..result.topic_lookup import asked_places
from ..stats.intervals import mean_rating, rate
from ..stats.pooling import codes, group_sums

if TYPE_CHECKING:
    from ..result.fit import Fit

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
    places = asked_places(fit, topic)
    day, days = codes(fit.reviews["date"])
    of_day, starts = codes(pl.Series(days, dtype=pl.Date).dt.truncate(LENGTHS[period]))
    index = np.append(of_day, -1)[day]
    ends = pl.Series(starts, dtype=pl.Date).dt.offset_by(LENGTHS[period]).dt.offset_by("-1d")
    hits = {
        measure: group_sums(index, len(starts), topic_columns(fit.annotations, measure, places)).tolist()
        for measure in ("mention", "complaint", "praise")
    }
    by_period = pl.DataFrame({"index": index, "rating": fit.reviews["rating"]}).partition_by("index", as_dict=True)
    shown = [fit.record.topics[k] for k in places]
    periods, topics = [], []
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        ratings = by_period[at,]["rating"].to_numpy()
        when = {"start": start, "end": end, "reviews": len(ratings)}
        periods.append(PeriodRow(**when, rating=mean_rating(ratings, fit.record.scale)))
        for k, each in enumerate(shown):
            rates = {measure: rate(sums[at][k], len(ratings)) for measure, sums in hits.items()}
            topics.append(TopicPeriod(**when, topic=each.id, name=each.name, **rates))
    return Trends(period=period, undated=fit.reviews["date"].null_count(), periods=periods, topics=topics)
