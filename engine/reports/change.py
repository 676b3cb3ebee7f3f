"""Which complaints rose or fell between two periods, read by one model."""

from datetime import date, timedelta
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.record import MIN_REVIEWS
from ..core.report import Report
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.topic_lookup import shown_indices
from ..stats.period_test import PeriodTest, compare_periods
from ..stats.pooling import Clusters, discoveries
from .dates import Span, usual_span
from .grouping import Segments, item_numbers

WINDOW_DAYS = (30, 91, 182, 365)
ENOUGH_REVIEWS = 200
"""The default periods are the shortest window with this many reviews in each."""


class Period(BaseModel):
    start: date
    end: date = Field(description="The last day that counts.")
    reviews: int


class Change(BaseModel):
    """The share of reviews that complain about a topic, in the baseline and in the recent period."""

    topic: str
    name: str
    by: str | None = Field(description="The segment's column, as filters name it. Null for all reviews.")
    segment: str | None
    direction: Literal["rose", "fell"]
    before: float
    after: float
    difference: float
    low: float
    high: float
    reviews_before: int
    reviews_after: int
    p_value: float
    alert: bool = Field(description="Beyond chance, given how many changes were tested.")
    message: str


class ChangeReport(Report):
    recent: Period | None = None
    baseline: Period | None = None
    note: str | None = Field(None, description="Why nothing could be compared.")
    level: float = Field(description="The false discovery rate of the alerts.")
    tests: int = 0
    alerts: list[Change] = Field([], description="Rises first; overall before segments; then the surest first.")
    overall: list[Change] = Field([], description="Every topic over all reviews, the largest rise first.")


def what_changed(
    fit: Fit,
    start: date | None = None,
    end: date | None = None,
    baseline_start: date | None = None,
    baseline_end: date | None = None,
    by: tuple[str, ...] = ("state", "item"),
    level: Annotated[float, Field(gt=0, le=0.5)] = 0.05,
) -> ChangeReport:
    """Complaints that rose or fell from a baseline to a recent period, overall and in each segment of `by`.

    The recent period runs from `start` to `end`, by default the latest review whose date is no stray. The baseline
    is as long and comes just before. With no `start`, the periods are the shortest of 30, 91, 182 and 365 days with
    200 reviews in each, or else the two halves of the reviews. At most `level` of the alerts are expected to be false.
    """
    if not 0 < level <= 0.5:
        raise InputError(f"The level {level} is no false discovery rate. Give a number above 0, up to 0.5.")
    dates = fit.reviews["date"]
    spans = _spans(dates.drop_nulls().sort(), start, end, baseline_start, baseline_end)
    if spans is None:
        return ChangeReport(level=level, note="These reviews have fewer than two different dates.")
    earlier, later = (dates.is_between(*span).fill_null(False).to_numpy() for span in spans)
    baseline, recent = (
        Period(start=span[0], end=span[1], reviews=int(rows.sum()))
        for span, rows in zip(spans, (earlier, later), strict=True)
    )
    inside, indices = earlier | later, shown_indices(fit)
    everything = Segments("", "", [""], Clusters.of(np.where(inside, 0, -1), 1, item_numbers(fit)))
    scopes = [everything, *(Segments.of(fit, column, inside) for column in dict.fromkeys(by))]
    if min(baseline.reviews, recent.reviews) < MIN_REVIEWS:
        note = f"Each period needs {MIN_REVIEWS} reviews, and these have {baseline.reviews:,} and {recent.reviews:,}."
        return ChangeReport(level=level, baseline=baseline, recent=recent, note=note)

    complaints = topic_columns(fit.annotations, "complaint", indices)
    families = []
    for scope in scopes:
        test = compare_periods(scope.clusters, later.astype(np.int64), complaints)
        tested = np.broadcast_to(test.reviews.min(0) >= MIN_REVIEWS, test.p_values.shape)
        # A segment that holds every review would only repeat the overall test.
        tested = tested & ((test.reviews.sum(0) < inside.sum()) | (scope is everything))
        if tested.any():
            families.append((scope, test, tested))

    alerts, overall = [], []
    for scope, test, tested in families:
        # Each scope has its own part of the level, so that thousands of items cannot drown out an overall change.
        found = discoveries(test.p_values.reshape(-1, 1), tested.reshape(-1, 1), level / len(families))
        found = found.reshape(tested.shape)
        listed = np.argwhere(found | (scope is everything))
        changes = [_change(fit, indices[k], scope, test, (s, k), found) for s, k in listed.tolist()]
        alerts += [change for change in changes if change.alert]
        if scope is everything:
            overall = changes
    return ChangeReport(
        level=level,
        baseline=baseline,
        recent=recent,
        tests=sum(int(tested.sum()) for _, _, tested in families),
        alerts=sorted(alerts, key=lambda change: (change.direction != "rose", change.by is not None, change.p_value)),
        overall=sorted(overall, key=lambda change: -change.difference),
    )


def _spans(
    dates: pl.Series, start: date | None, end: date | None, baseline_start: date | None, baseline_end: date | None
) -> tuple[Span, Span] | None:
    """The baseline and the recent period. `dates` is sorted."""
    usual = usual_span(dates)
    if usual is None or dates[0] == dates[-1]:
        return None
    first, last = usual
    end = end or (last if start is None or start <= last else max(dates[-1], start))
    if start is None and baseline_end is not None:
        start = _moved(baseline_end, 1)
    if start is None:
        dates = dates.filter(dates.is_between(baseline_start or first, end))
        windows = ([_moved(end, 1 - days * k) for k in (2, 1, 0)] for days in WINDOW_DAYS)
        start = next((edges[1] for edges in windows if _fewest(dates, edges) >= ENOUGH_REVIEWS), None)
    if start is None:
        if dates.is_empty() or dates[0] == dates[-1]:
            return None
        start = max(dates[len(dates) // 2], _moved(dates[0], 1))
        baseline_start = baseline_start or dates[0]
    baseline_end = baseline_end or _moved(start, -1)
    baseline_start = baseline_start or _moved(baseline_end, (start - end).days)
    if not baseline_start <= baseline_end < start <= end:
        raise InputError(
            f"The baseline runs from {baseline_start} to {baseline_end} and the recent period from {start} to {end}. "
            "Give periods that start before they end, with the baseline first and no overlap."
        )
    return (baseline_start, baseline_end), (start, end)


def _moved(day: date, days: int) -> date:
    """The date this many days later, clamped to the range of `date`."""
    return day + timedelta(min(max(days, (date.min - day).days), (date.max - day).days))


def _fewest(dates: pl.Series, edges: list[date]) -> int:
    """The number of reviews in the emptiest of the periods between these edges."""
    return int(np.diff(dates.search_sorted(pl.Series(edges), side="left").to_numpy()).min())


def _change(fit: Fit, index: int, scope: Segments, test: PeriodTest, at: tuple[int, int], found: Array) -> Change:
    topic = fit.record.topics[index]
    before, after = (float(rates[at]) for rates in test.rates)
    direction: Literal["rose", "fell"] = "rose" if after > before else "fell"
    where = {"": "", "state": " in ", "item": " at "}.get(scope.by, f" for {scope.by} ") + scope.name(at[0])
    return Change(
        topic=topic.id,
        name=topic.name,
        by=scope.column or None,
        segment=scope.values[at[0]] if scope.by else None,
        direction=direction,
        before=before,
        after=after,
        difference=after - before,
        low=test.low[at],
        high=test.high[at],
        reviews_before=int(test.reviews[0, at[0], 0]),
        reviews_after=int(test.reviews[1, at[0], 0]),
        p_value=test.p_values[at],
        alert=bool(found[at]),
        message=f"Complaints about {topic.name}{where} {direction} from {before:.1%} to {after:.1%} of reviews.",
    )
