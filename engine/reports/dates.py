"""The span of days that a set of reviews covers, which no stray date may stretch."""

import calendar
from datetime import date, timedelta

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..reading.dates import EARLIEST, latest_possible

Span = tuple[date, date]

MOST_STRAYS = 19
"""At most this many reviews beyond a long gap count as misdated. More are a real period, as after a closed season."""
LONG_GAP_DAYS = 45
LONG_GAP_FACTOR = 3
NEARBY_GAPS = 20
FEWEST_LATEST, AMPLE_LATEST = 100, 1000
"""The latest years must hold half of the dated reviews, within these bounds."""


class Period(BaseModel):
    start: date
    end: date = Field(description="The last day that counts.")
    reviews: int

    @staticmethod
    def of(span: Span, dates: pl.Series) -> "Period":
        return Period(start=span[0], end=span[1], reviews=int(dates.is_between(*span).sum()))

    def holds(self, dates: pl.Series) -> Array:
        return dates.is_between(self.start, self.end).fill_null(False).to_numpy()


def usual_span(dates: pl.Series) -> Span | None:
    """The first and the last day, leaving out strays. None if there is no date.

    A date is stray if it is impossible, or if it is one of a few that a long gap cuts off from all the others.
    """
    if not dates.count():
        return None
    given = dates.drop_nulls().to_physical().to_numpy()
    counts = np.bincount(given - (first := given.min()))
    numbers, counts = np.flatnonzero(counts) + first, counts[counts > 0]
    days = pl.Series(numbers, dtype=pl.Int32).cast(pl.Date)
    if (possible := days.is_between(EARLIEST, latest_possible()).to_numpy()).any():
        days, numbers, counts = days.filter(possible), numbers[possible], counts[possible]
    return days[_stray_days(numbers, counts)], days[-1 - _stray_days(-numbers[::-1], counts[::-1])]


def latest_year_start(span: Span) -> date:
    """The first day of the last year of a span, or of its later half if it is under two years long."""
    first, last = span
    return last - timedelta(min(364, (last - first).days // 2))


def latest_years(dates: pl.Series) -> Period | None:
    """The fewest whole years, back from the latest review, that have enough reviews to rank complaints by.

    None if all reviews should count: they span two years or less, most have no date, or every year is needed.
    """
    span = usual_span(dates)
    if span is None or span[0] >= years_before(span[1], 2):
        return None
    (first, last), dated = span, Period.of(span, dates).reviews
    if 2 * dated < len(dates):
        return None
    needed = min(max(dated // 2, FEWEST_LATEST), AMPLE_LATEST)
    starts = (moved(years_before(last, years), 1) for years in range(1, last.year - first.year + 1))
    periods = (Period.of((start, last), dates) for start in starts)
    return next((period for period in periods if needed <= period.reviews < dated), None)


def nearest_month_start(day: date) -> date:
    return (moved(day, 16) if day.day > 15 else day).replace(day=1)


def month_end(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def years_before(day: date, years: int = 1) -> date:
    """The same day of an earlier year, or 28 February for the 29th. It is clamped to the range of `date`."""
    if day.year <= years:
        return date.min
    return day.replace(year=day.year - years, day=28 if (day.month, day.day) == (2, 29) else day.day)


def moved(day: date, days: int) -> date:
    """The date this many days later, clamped to the range of `date`."""
    return day + timedelta(min(max(days, (date.min - day).days), (date.max - day).days))


def _stray_days(days: Array, counts: Array) -> int:
    """How many of these rising day numbers, from the first on, are stray. `counts` are their reviews."""
    allowed = min(MOST_STRAYS, max(1, int(counts.sum()) // 10))
    gaps = np.diff(days)
    # The last few gaps may lead to strays at the other end, so they say nothing of the usual pace.
    inner = len(gaps) - int(np.searchsorted(np.cumsum(counts[::-1]), allowed, side="right"))
    for strays in range(int(np.searchsorted(np.cumsum(counts), allowed, side="right")), 0, -1):
        nearby = gaps[strays : min(strays + NEARBY_GAPS, max(inner, strays + 1))]
        if len(nearby) and gaps[strays - 1] > max(LONG_GAP_DAYS, LONG_GAP_FACTOR * nearby.max()):
            return strays
    return 0
