"""Ratings, complaints and praise over time."""

import datetime
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.report import Estimate, Report
from ..reading.precision import has_only_year
from ..result.column_codes import column_codes
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import ThemeId, focus
from ..result.topic_lookup import asked_indices
from ..stats.intervals import mean_ratings, rates
from ..stats.pooling import Clusters, codes, group_sizes
from .dates import usual_span
from .grouping import every_item_number

Period = Literal["month", "quarter", "year"]
LENGTHS = {"month": "1mo", "quarter": "1q", "year": "1y"}


class PeriodRow(BaseModel):
    start: datetime.date
    end: datetime.date
    reviews: int = Field(description="With or without text.")
    rating: Estimate | None
    textless: int = Field(0, description="Those with only a rating.")


class TopicPeriod(BaseModel):
    start: datetime.date
    end: datetime.date
    topic: str
    name: str
    reviews: int = Field(description="The period's reviews with text, which the figures are shares of.")
    mention: Estimate = Field(description="The share of the period's reviews that discuss the topic.")
    complaint: Estimate
    praise: Estimate


class Trends(Report):
    period: Period
    undated: int = Field(description="Reviews left out because they have no date.")
    stray_dates: int = Field(description="Reviews left out because their date is impossible, or far from all others.")
    coarse_dates: int = Field(0, description="Reviews left out because only their year is known.")
    periods: list[PeriodRow]
    topics: list[TopicPeriod]


def trends(fit: Fit, topic: str | None = None, period: Period = "month", theme: ThemeId = None) -> Trends:
    """The average rating and each topic's rates, for every period that has a review.

    The intervals allow for reviews of one item being alike, and for the mix of items changing between periods.
    """
    fit, topic = focus(fit, topic, theme)
    indices = asked_indices(fit, topic)
    table = fit.every_review
    given = table["date"]
    is_coarse = has_only_year(table)
    dates = given.set(is_coarse, None) if period != "year" and is_coarse.any() else given
    day, days = column_codes(table, "date") if dates is given else codes(dates)
    calendar = pl.Series(days, dtype=pl.Date)
    if span := usual_span(dates):
        calendar = calendar.set(~calendar.is_between(*span), None)
    of_day, starts = codes(calendar.dt.truncate(LENGTHS[period]))
    index = np.append(of_day, -1)[day]
    ends = pl.Series(starts, dtype=pl.Date).dt.offset_by(LENGTHS[period]).dt.offset_by("-1d")
    sizes = group_sizes(index, len(starts))

    items, ratings, written = every_item_number(fit), table["rating"].to_numpy(), index[: fit.reviews.height]
    texts = group_sizes(written, len(starts))
    among_written = np.append(np.cumsum(texts > 0) - 1, -1)  # A period with only ratings has no rates.
    clusters = Clusters.of(among_written[written], int((texts > 0).sum()), items[: len(written)])
    found = {
        measure: rates(clusters, topic_columns(fit.annotations, measure, indices))
        for measure in ("mention", "complaint", "praise")
    }
    if (unrated := np.isnan(ratings)).any() or fit.textless.height:
        clusters = Clusters.of(np.where(unrated, -1, index), len(starts), items)
    averages = mean_ratings(clusters, ratings, fit.record.scale)

    shown = [fit.record.topics[k] for k in indices]
    periods, topics = [], []
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        when = {"start": start, "end": end, "reviews": int(texts[at])}
        every = {"reviews": int(sizes[at]), "textless": int(sizes[at] - texts[at])}
        periods.append(PeriodRow(**when | every, rating=averages[at]))
        for k, each in enumerate(shown if texts[at] else ()):
            shares = {measure: rows[among_written[at]][k] for measure, rows in found.items()}
            topics.append(TopicPeriod(**when, topic=each.id, name=each.name, **shares))
    strays = dates.count() - int(sizes.sum())
    return Trends(
        period=period,
        undated=given.null_count(),
        stray_dates=strays,
        coarse_dates=given.count() - dates.count(),
        periods=periods,
        topics=topics,
    )
